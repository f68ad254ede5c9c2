/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Bins that cover several functions and are wider than a typical one.  Sharing
   them by overlap would give time to functions that never ran.  */

#ifndef GP_GMON_CONVERT_WIDE_BINS_H
#define GP_GMON_CONVERT_WIDE_BINS_H

#include "model/name_image.h"
#include "model/profile.h"
#include "model/recording.h"

/* A zeroed one has seen no such bin.  */
struct wide_bins
{
  struct name_image ranges; /* Called FIRST..LAST.  */
  uint64_t widest;
  uint64_t narrowed_samples, range_samples;
};

void wide_bins_deinit (struct wide_bins *bins);

/* Narrow each wide bin of RECORDING to the functions that other evidence shows
   to have run.  Without any, move it to an address that stands for its range.
   RECORDING is normalised, at link-time addresses.  */
void wide_bins_resolve (struct wide_bins *bins, struct recording *recording,
                        const struct image *image);

/* Give the samples at those addresses their names, and warn of both kinds.  */
void wide_bins_finish (struct wide_bins *bins, struct profile *profile,
                       text_list *warnings);

#endif
