/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What all the conversions of one run share.  */

#ifndef GP_GMON_CONVERT_CONTEXT_H
#define GP_GMON_CONVERT_CONTEXT_H

#include <stdatomic.h>

#include "callstack/stack_mode.h"
#include "input/input.h"
#include "match/fit.h"
#include "program/image_cache.h"

/* What an experiment keeps besides names and lines.  */
enum archive_level
{
  ARCHIVE_OFF,
  ARCHIVE_CODE,
  ARCHIVE_SOURCES /* And code.  */
};

struct settings
{
  struct input_hints hints;
  struct bias bias;
  enum stack_mode stack_mode;
  enum archive_level archive;
  bool force, per_file, short_names, inline_frames;
};

struct context
{
  struct settings settings;
  const atomic_int *cancel; /* Not 0 once the run is to stop.  */
  struct image_cache images;
};

void context_init (struct context *context, const struct settings *settings,
                   const atomic_int *cancel);
void context_deinit (struct context *context);

/* Fail if the run is to stop.  */
struct error *context_check_cancel (const struct context *context);

#endif
