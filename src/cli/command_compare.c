/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --compare: what changed between two runs, for people and for scripts.  */

#include "cli/commands.h"
#include "cli/print.h"
#include "convert/convert.h"
#include "input/input.h"
#include "report/export/comparison.h"
#include "report/row_names.h"

enum
{
  CALL_CHANGES_SHOWN = 10,

  /* The columns before a name, and those of " (gone)" after it.  */
  FIGURES_WIDTH = 48,
  REMARK_WIDTH = 7
};

#define VALUE_COLUMNS "%9s %8s %9s %8s %8s  %s"
#define CALL_COLUMNS "%12s %12s %11s %8s  %s"

typedef VECTOR (const struct compared_function *) row_list;

/* NAN is unknown.  */
static char *
format_figure (double value, int decimals, bool has_sign)
{
  return isnan (value) ? xstrdup ("-")
         : has_sign    ? xasprintf ("%+.*f", decimals, value)
                       : xasprintf ("%.*f", decimals, value);
}

/* A row of calls has no MARGIN.  */
static void
print_row (double before, double after, const double *margin, int decimals,
           const char *name)
{
  double percent = 100 * (after - before) / before;
  AUTO_FREE char *first = format_figure (before, decimals, false);
  AUTO_FREE char *second = format_figure (after, decimals, false);
  AUTO_FREE char *change = format_figure (after - before, decimals, true);
  AUTO_FREE char *noise
      = margin ? format_figure (*margin, decimals, false) : NULL;
  AUTO_FREE char *share
      = isfinite (percent)
            ? xasprintf ("%+.*f%%", fabs (percent) < 1000, percent)
            : xstrdup ("-");
  if (margin)
    print_line (stdout, VALUE_COLUMNS, first, second, change, share, noise,
                name);
  else
    print_line (stdout, CALL_COLUMNS, first, second, change, share, name);
}

/* There are enough digits to show STEP, up to microseconds.  */
static void
print_change (const struct change *change, double step, const char *name)
{
  print_row (change->before.mean, change->after.mean, &change->margin,
             (int)fmin (fmax (ceil (-log10 (step) - 1e-6), 0), 6), name);
}

/* A mean of calls need not be whole.  */
static void
print_calls (double before, double after, const char *name)
{
  print_row (before, after, NULL,
             before < 1000 && fmod (before, 1) + fmod (after, 1) > 0, name);
}

/* Print the values of ROWS in units of STEP; or their calls, if that is 0.  */
static void
print_functions (const row_list *rows, double step)
{
  CLEANUP (arena_deinit) struct arena arena = { 0 };
  AUTO_VECTOR fitted_name_list labels = { 0 };
  size_t taken = FIGURES_WIDTH;
  VECTOR_FOR_EACH (row, rows)
    {
      VECTOR_PUSH (&labels,
                   (struct fitted_name){ .name = (*row)->name, (*row)->file });
      if (!(*row)->first[BEFORE] || !(*row)->first[AFTER])
        taken = FIGURES_WIDTH + REMARK_WIDTH;
    }
  row_names_fit (&labels, max_u64 (terminal_width (), taken) - taken, &arena);
  for (size_t i = 0; i < rows->count; i++)
    {
      const struct compared_function *row = rows->items[i];
      AUTO_FREE char *name
          = concat (labels.items[i].text,
                    compared_is_absent (row, BEFORE)  ? " (new)"
                    : compared_is_absent (row, AFTER) ? " (gone)"
                                                      : "",
                    NULL);
      if (step > 0)
        print_change (&row->self, step, name);
      else
        print_calls (row->calls[BEFORE], row->calls[AFTER], name);
    }
}

static void
print_values (const struct comparison *comparison)
{
  AUTO_VECTOR row_list rows = { 0 };
  double step = comparison_step (comparison);
  for (size_t i = 0; i < comparison->significant_count; i++)
    VECTOR_PUSH (&rows, &comparison->functions.items[i]);
  AUTO_FREE char *title = xasprintf ("Function (self, in %s)",
                                     comparison->sides[BEFORE].latest->unit);
  putchar ('\n');
  print_line (stdout, VALUE_COLUMNS, "Before", "After", "Change", "%",
              "Margin", title);
  if (comparison->has_cpu)
    print_change (&comparison->total,
                  fmin (step, comparison->total.margin / 10), "<CPU time>");
  print_change (&comparison->sampled, step,
                comparison->has_cpu ? "<Sampled>" : "<Total>");
  print_functions (&rows, step);
}

/* The functions whose values changed come first, as they are explained.  */
static void
print_call_changes (const struct comparison *comparison)
{
  AUTO_VECTOR row_list rows = { 0 };
  size_t count = 0;
  VECTOR_FOR_EACH (function, &comparison->functions)
    if (compared_calls_growth (function) != 0 && count++ < CALL_CHANGES_SHOWN)
      VECTOR_PUSH (&rows, function);
  if (!count)
    return;
  putchar ('\n');
  print_line (stdout, CALL_COLUMNS, "Calls before", "Calls after", "Change",
              "%", "Function");
  print_calls (comparison->sides[BEFORE].calls, comparison->sides[AFTER].calls,
               "<Total>");
  print_functions (&rows, 0);
  if (count > rows.count)
    printf ("and %zu more, which --json lists.\n", count - rows.count);
}

static void
print_comparison (const struct comparison *comparison,
                  const struct verdict *verdict)
{
  for (enum side which = BEFORE; which < SIDES; which++)
    {
      AUTO_FREE char *description
          = verdict_describe_side (&comparison->sides[which]);
      print_line (stdout, "%s %s, %s", which == BEFORE ? "Before:" : "After: ",
                  comparison->sides[which].name, description);
    }
  if (comparison->has_values)
    print_values (comparison);
  print_call_changes (comparison);
  putchar ('\n');
  print_paragraph (verdict->text);
  if (verdict->reason && verdict->status == GATE_PASSED)
    {
      AUTO_FREE char *result
          = xasprintf ("The result is %s.", verdict->reason);
      print_paragraph (result);
    }
}

/* Write to JSON the table that converting the report FILE gives.  */
static struct error *
convert_report (struct context *context, struct profile_file *file,
                struct bytebuf *json)
{
  CLEANUP (conversion_release)
  struct conversion *conversion = conversion_new (context, NULL, NULL, 1);
  struct error *err = conversion_add (conversion, file, ALL_PROCESSES);
  if (err
      || (err = conversion_finish (conversion, (struct output_needs){ 0 })))
    return err;
  struct conversion_result result = conversion_result (conversion);
  print_notes (result.warnings);
  return json_write (result.table, json);
}

/* PATH may be a pipe, so it is read only once.  */
static struct error *
read_side (struct context *context, const char *path, struct name_cache *names,
           struct saved_table *table)
{
  struct stat status;
  if (stat (path, &status) == 0 && S_ISDIR (status.st_mode))
    return saved_table_read (table, path, SAVED_WHOLE, names);
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf json = { 0 };
  struct error *err
      = profile_file_read (&file, path, path, &context->settings.hints);
  bool is_report = !err && report_is_in (file.bytes.data, file.bytes.size);
  if (err || (is_report && (err = convert_report (context, &file, &json))))
    return err;
  return saved_table_parse (table, path, is_report ? &json : &file.bytes,
                            SAVED_WHOLE, names);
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
  *is_printed = export_files_use_stdout (exports);
  if (err || !*is_printed || !options->json)
    return err;
  return error_advise (
      error_new ("--json and --html cannot both have standard output"),
      "Name a file for the page", NULL);
}

static struct error *
compare (struct context *context, const struct options *options,
         struct verdict *verdict)
{
  CLEANUP (name_cache_deinit) struct name_cache names = { 0 };
  CLEANUP (saved_table_deinit) struct saved_table before = { 0 };
  CLEANUP (saved_table_deinit) struct saved_table after = { 0 };
  CLEANUP (comparison_deinit) struct comparison comparison = { 0 };
  CLEANUP (export_files_deinit) struct export_files exports = { 0 };
  struct export_file *page = &exports.files[EXPORT_HTML];
  char *const *paths = options->operands;
  bool prints_page;
  struct error *err = locate_page (&exports, options, &prints_page);
  if (err || (err = read_side (context, paths[BEFORE], &names, &before))
      || (err = read_side (context, paths[AFTER], &names, &after)))
    return err;
  comparison_add (&comparison, BEFORE, paths[BEFORE], &before);
  comparison_add (&comparison, AFTER, paths[AFTER], &after);
  if ((err = comparison_finish (&comparison, &names)))
    return error_advise (
        err, "Compare runs that were profiled in the same way", NULL);
  verdict_init (verdict, &comparison, &names);
  if (options->has_threshold)
    verdict_gate (verdict, &comparison, options->threshold);
  if (page->name)
    comparison_write_page (&comparison, verdict, &names, &page->content);
  if ((err = export_files_stage (&exports))
      || (err = export_files_commit (&exports, false)))
    return err;
  if (options->json)
    print_json (comparison_as_json (&comparison, verdict));
  else if (!prints_page)
    print_comparison (&comparison, verdict);
  print_notes (&comparison.warnings);
  return NULL;
}

int
command_compare (struct context *context, const struct options *options)
{
  CLEANUP (verdict_deinit) struct verdict verdict = { 0 };
  if (!print_unless_ok (compare (context, options, &verdict)))
    return EXIT_FAILURE;
  if (verdict.status != GATE_PASSED)
    print_diagnostic ("%s", verdict.reason);
  return (int)verdict.status;
}
