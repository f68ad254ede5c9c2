/* --compare: what changed between two runs, for people and for scripts.  */

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "base/content.h"
#include "cli/commands.h"
#include "cli/print.h"
#include "cli/signals.h"
#include "convert/export_files.h"
#include "experiment/experiment.h"
#include "report/export/comparison.h"

enum
{
  /* Of the functions in which only the calls changed.  */
  CALL_CHANGES_SHOWN = 10
};

static struct error *
missing_table (const char *folder)
{
  AUTO_FREE char *log = concat (folder, "/log.xml", NULL);
  if (access (log, F_OK) != 0)
    return error_advise (
        error_new ("%s: this folder is not an experiment", folder),
        "Give a NAME.er, or a file that --json wrote", NULL);
  return error_advise (
      error_new ("%s: the experiment has no table to compare, which only "
                 "gp-gmon 3.0 and later write",
                 folder),
      "Convert its profile again", NULL);
}

static struct error *
read_side (struct comparison *comparison, enum side side, const char *path)
{
  struct stat status;
  bool is_folder = strcmp (path, "-") != 0 && stat (path, &status) == 0
                   && S_ISDIR (status.st_mode);
  AUTO_FREE char *file = concat (path, is_folder ? "/" TABLE_FILE : "", NULL);
  if (is_folder && access (file, F_OK) != 0 && errno == ENOENT)
    return missing_table (path);
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  struct error *err = content_read (file, file, &text, &status);
  return err ? err : comparison_read (comparison, side, path, &text);
}

/* Enough digits to show one sample of the finer side, up to microseconds.  */
static int
decimals_for (const struct comparison *comparison)
{
  const struct change *total = &comparison->total;
  double finest = fmin (total->before.sample_value, total->after.sample_value);
  int means = total->before.runs > 1 || total->after.runs > 1;
  return (int)fmin (fmax (ceil (-log10 (finest) - 1e-6) + means, 0), 6);
}

/* A mean of calls need not be whole.  */
static char *
format_calls (double calls)
{
  return isnan (calls) ? xstrdup ("-")
                       : xasprintf ("%.*f", calls != floor (calls), calls);
}

#define CALL_COLUMNS "%13s %13s  %s%s"

static void
print_row (const struct comparison *comparison,
           const struct compared_function *row)
{
  const struct change *self = &row->self;
  int decimals = decimals_for (comparison);
  if (comparison->has_values)
    printf ("%9.*f %9.*f %+10.*f %8.*f ", decimals, self->before.mean,
            decimals, self->after.mean, decimals, self->difference, decimals,
            self->margin);
  AUTO_FREE char *before = format_calls (row->calls[BEFORE]);
  AUTO_FREE char *after = format_calls (row->calls[AFTER]);
  const char *remark = !row->is_present[BEFORE]  ? " (new)"
                       : !row->is_present[AFTER] ? " (gone)"
                                                 : "";
  print_line (stdout, CALL_COLUMNS, before, after, row->name, remark);
}

static void
print_heading (const struct comparison *comparison)
{
  for (enum side which = BEFORE; which < SIDES; which++)
    {
      const struct comparison_side *side = &comparison->sides[which];
      uint32_t runs = side->total.runs;
      print_line (stdout,
                  "%s %s, %s%" PRIu32 " run%s with %" PRIu64 " sample%s",
                  which == BEFORE ? "Before:" : "After: ", side->name,
                  runs > 1 ? "the mean of " : "", runs, plural (runs),
                  side->samples, plural (side->samples));
    }
  if (comparison->has_values)
    {
      print_line (stdout,
                  "Exclusive values, in %s:", comparison->sides[BEFORE].unit);
      printf ("\n%9s %9s %10s %8s ", "Before", "After", "Change", "Margin");
    }
  else
    putchar ('\n');
  print_line (stdout, CALL_COLUMNS, "Calls before", "Calls after", "Function",
              "");
}

static void
print_call_changes (const struct comparison *comparison)
{
  const struct compared_function *functions = comparison->functions.items;
  size_t first = comparison->significant_count, end = first;
  while (end < comparison->functions.count
         && compared_calls_growth (&functions[end]) != 0)
    end++;
  if (end > first && comparison->has_values)
    puts ("\nThe calls of these changed, but not their values beyond noise:");
  for (size_t i = first; i < min_u64 (end, first + CALL_CHANGES_SHOWN); i++)
    print_row (comparison, &functions[i]);
  if (end > first + CALL_CHANGES_SHOWN)
    printf ("and %zu more, which --json lists.\n",
            end - first - CALL_CHANGES_SHOWN);
}

static const struct compared_function *
hottest_function (const struct comparison *comparison)
{
  const struct compared_function *hottest = NULL;
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (function->self.before.mean > (hottest ? hottest->self.before.mean : 0))
      hottest = function;
  return hottest;
}

static void
print_sensitivity (const struct comparison *comparison)
{
  const struct change *total = &comparison->total;
  const struct compared_function *hottest = hottest_function (comparison);
  if (!change_is_testable (total) || !hottest || total->before.mean == 0)
    {
      puts ("These runs have too few samples to show a change; run for "
            "longer.");
      return;
    }
  print_line (stdout,
              "These runs could show a change of about %.1f%% in the total, "
              "or %.1f%% in %s.",
              100 * total->margin / total->before.mean,
              100 * hottest->self.margin / hottest->self.before.mean,
              hottest->name);
}

static void
print_verdict (const struct comparison *comparison)
{
  const struct change *total = &comparison->total;
  size_t count = comparison->significant_count;
  if (!total->is_significant && !count)
    {
      puts ("\nNothing changed beyond noise.");
      print_sensitivity (comparison);
      return;
    }
  printf ("\nThe total %s, and %zu function%s changed beyond noise.\n",
          !total->is_significant  ? "is within its margin"
          : total->difference > 0 ? "grew"
                                  : "fell",
          count, plural (count));
  if (total->before.runs == 1 && total->after.runs == 1)
    puts ("One run a side cannot show the machine's own noise; to be sure, "
          "add up several runs.");
}

static void
print_text (const struct comparison *comparison)
{
  const struct comparison_side *sides = comparison->sides;
  print_heading (comparison);
  print_row (comparison,
             &(struct compared_function){
                 .name = "<Total>",
                 .self = comparison->total,
                 .calls = { sides[BEFORE].calls, sides[AFTER].calls },
                 .is_present = { true, true } });
  for (size_t i = 0; i < comparison->significant_count; i++)
    print_row (comparison, &comparison->functions.items[i]);
  print_call_changes (comparison);
  if (comparison->has_values)
    print_verdict (comparison);
}

static struct error *
compare (struct comparison *comparison, const struct options *options)
{
  struct error *err = NULL;
  for (enum side side = BEFORE; !err && side < SIDES; side++)
    err = read_side (comparison, side, options->operands[side]);
  return err ? err
             : error_advise (comparison_finish (comparison),
                             "Compare runs that were profiled in the same way",
                             NULL);
}

static struct error *
write_page (struct export_files *exports, const struct comparison *comparison,
            const text_list *regressions)
{
  if (!exports->files[EXPORT_HTML].name)
    return NULL;
  comparison_write_page (comparison, regressions,
                         &exports->files[EXPORT_HTML].content);
  struct error *err = export_files_stage (exports);
  return err ? err : export_files_commit (exports, false);
}

/* A page on standard output takes the place of the text.  */
static struct error *
locate_page (struct export_files *exports, const struct options *options,
             bool *is_printed)
{
  const char *names[EXPORT_COUNT]
      = { [EXPORT_HTML] = options->outputs.exports[EXPORT_HTML] };
  CLEANUP (text_list_deinit) text_list inputs = { 0 };
  for (enum side side = BEFORE; side < SIDES; side++)
    text_list_add (&inputs, "%s", options->operands[side]);
  struct error *err = export_files_init (exports, names, NULL, &inputs);
  const char *name = exports->files[EXPORT_HTML].name;
  *is_printed = name && strcmp (name, "-") == 0;
  if (err || !*is_printed || !options->json)
    return err;
  return error_advise (
      error_new ("--json and --html cannot both have standard output"),
      "Name a file for the page", NULL);
}

int
command_compare (const struct options *options)
{
  CLEANUP (comparison_deinit) struct comparison comparison = { 0 };
  CLEANUP (text_list_deinit) text_list regressions = { 0 };
  CLEANUP (export_files_deinit) struct export_files exports = { 0 };
  bool prints_page;
  /* So that a signal leaves no half-written page.  */
  signals_catch ();
  if (!print_unless_ok (locate_page (&exports, options, &prints_page))
      || !print_unless_ok (compare (&comparison, options)))
    return EXIT_FAILURE;
  if (options->has_threshold)
    comparison_find_regressions (&comparison, options->threshold,
                                 &regressions);
  if (!print_unless_ok (write_page (&exports, &comparison, &regressions)))
    return EXIT_FAILURE;
  if (options->json)
    print_json (comparison_as_json (&comparison, &regressions));
  else if (!prints_page)
    print_text (&comparison);
  fflush (stdout);
  VECTOR_FOR_EACH (warning, &comparison.warnings)
    print_diagnostic ("note: %s", *warning);
  VECTOR_FOR_EACH (reason, &regressions)
    print_diagnostic ("over the threshold of %g%%: %s", options->threshold,
                      *reason);
  return regressions.count ? EXIT_REGRESSION : EXIT_SUCCESS;
}
