/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The command line.  Parsing it has no side effects.  */

#ifndef GP_GMON_CLI_OPTIONS_H
#define GP_GMON_CLI_OPTIONS_H

#include "batch/batch.h"
#include "convert/outputs.h"

enum mode
{
  MODE_CONVERT,
  MODE_BATCH,
  MODE_INFO,
  MODE_COMPARE,
  MODE_TABLE, /* --json NAME.er  */
  MODE_HELP,
  MODE_VERSION
};

struct options
{
  const char *whoami;
  enum mode mode;
  bool json, has_threshold;
  double threshold; /* In percent.  */
  struct settings settings;
  char *const *operands;
  size_t operand_count;
  char *const *command; /* What follows --run, up to a NULL; or NULL.  */
  uint32_t repeat;
  const char *symbols; /* Or NULL.  */
  const char *series;  /* Likewise.  */
  struct output_names outputs;
  struct batch_job batch;
};

/* WHOAMI is set even after a failure.  */
struct error *options_init (struct options *options, int argc, char **argv);
void options_deinit (struct options *options);

void options_print_help (const char *whoami, FILE *out);

#endif
