/* SPDX-License-Identifier: GPL-3.0-or-later */
/* gp-gmon: gprof profiles to gprofng experiments.

   This program is free software: you can redistribute it and/or modify it
   under the terms of the GNU General Public License as published by the Free
   Software Foundation, either version 3 of the License, or (at your option)
   any later version.  It comes with no warranty; see the file COPYING.  */

#include "cli/commands.h"
#include "cli/print.h"
#include "cli/signals.h"
#include "report/saved_table.h"

static int
run_command (const struct options *options)
{
  CLEANUP (context_deinit) struct context context = { 0 };
  context_init (&context, &options->settings, signals_catch ());
  if (options->mode == MODE_COMPARE)
    return command_compare (&context, options);
  command *chosen = options->mode == MODE_BATCH  ? command_batch
                    : options->mode == MODE_INFO ? command_info
                                                 : command_convert;
  return chosen (&context, options) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int
print_table (const char *experiment)
{
  CLEANUP (name_cache_deinit) struct name_cache names = { 0 };
  CLEANUP (saved_table_deinit) struct saved_table table = { 0 };
  if (!print_unless_ok (
          saved_table_read (&table, experiment, SAVED_WHOLE, &names)))
    return EXIT_FAILURE;
  print_json (saved_table_as_json (&table));
  return EXIT_SUCCESS;
}

static int
run (const struct options *options)
{
  switch (options->mode)
    {
    case MODE_HELP:
      options_print_help (options->whoami, stdout);
      return EXIT_SUCCESS;
    case MODE_VERSION:
      puts (PACKAGE_STRING "\nLicense GPLv3+: GNU GPL version 3 or later.  "
                           "There is no warranty.");
      return EXIT_SUCCESS;
    case MODE_TABLE:
      return print_table (options->operands[0]);
    default:
      return run_command (options);
    }
}

int
main (int argc, char **argv)
{
  CLEANUP (options_deinit) struct options options = { 0 };
  struct error *err = options_init (&options, argc, argv);
  print_set_name (options.whoami);
  xmalloc_set_program_name (options.whoami);
  int status = print_unless_ok (error_advise (err, "See --help", NULL))
                   ? run (&options)
                   : EXIT_FAILURE;
  if (fflush (stdout) != 0 || ferror (stdout))
    {
      print_unless_ok (error_errno ("cannot write standard output"));
      status = EXIT_FAILURE;
    }
  signals_reraise ();
  return status;
}
