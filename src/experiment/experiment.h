/* SPDX-License-Identifier: GPL-3.0-or-later */
/* gprofng experiments; doc/architecture.md says what is written and why.  */

#ifndef GP_GMON_EXPERIMENT_EXPERIMENT_H
#define GP_GMON_EXPERIMENT_EXPERIMENT_H

#include "experiment/archive.h"

#define EXPERIMENT_SUFFIX ".er"
#define LOG_FILE "log.xml"

/* The table of its functions, as --json prints it.  */

/* In an experiment of a batch: what it was made from.  */
#define ORIGIN_FILE "gp-gmon.origin"

/* In a batch with an overview: the profile's page.  Versions 2.0 and 3.0 also
   wrote the figures of its row.  */
#define PAGE_FILE "gp-gmon.html"
#define SUMMARY_FILE "gp-gmon.json"

/* Write PROFILE's files into the empty directory DIR.  Unless SHARED is -1, it
   is an open folder through which experiments share their archived files, by
   hard links.  */
struct error *experiment_write (const struct profile *profile, bool with_code,
                                int dir, int shared);

#endif
