/* --compare: what changed between two runs, for people and for scripts.  */

#include "cli/commands.h"
#include "cli/comparison_text.h"
#include "cli/print.h"
#include "convert/convert.h"
#include "input/input.h"
#include "report/export/comparison.h"

struct inputs
{
  struct saved_table tables[SIDES];
  struct name_cache names;
};

static void
inputs_deinit (struct inputs *inputs)
{
  for (enum side side = BEFORE; side < SIDES; side++)
    saved_table_deinit (&inputs->tables[side]);
  name_cache_deinit (&inputs->names);
}

/* Write to JSON the table that converting the report FILE gives.  */
static struct error *
convert_report (struct context *context, struct profile_file *file,
                struct bytebuf *json)
{
  CLEANUP (outputs_deinit) struct outputs none = { 0 };
  CLEANUP (conversion_release)
  struct conversion *conversion = conversion_new (context, NULL, NULL, 1);
  struct error *err = conversion_add (conversion, file, ALL_PROCESSES);
  if (err || (err = conversion_write (conversion, &none)))
    return err;
  struct conversion_result result = conversion_result (conversion);
  VECTOR_FOR_EACH (warning, result.warnings)
    print_diagnostic ("note: %s", *warning);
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

static struct error *
compare (struct context *context, char *const *paths, struct inputs *inputs,
         struct comparison *comparison)
{
  for (enum side side = BEFORE; side < SIDES; side++)
    {
      struct error *err = read_side (context, paths[side], &inputs->names,
                                     &inputs->tables[side]);
      if (err)
        return err;
      comparison_add (comparison, side, paths[side], &inputs->tables[side]);
    }
  return error_advise (comparison_finish (comparison, &inputs->names),
                       "Compare runs that were profiled in the same way",
                       NULL);
}

static struct error *
write_page (struct export_files *exports, const struct comparison *comparison,
            const struct verdict *verdict, struct name_cache *names)
{
  if (!exports->files[EXPORT_HTML].name)
    return NULL;
  comparison_write_page (comparison, verdict, names,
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
command_compare (struct context *context, const struct options *options)
{
  CLEANUP (inputs_deinit) struct inputs inputs = { 0 };
  CLEANUP (comparison_deinit) struct comparison comparison = { 0 };
  CLEANUP (verdict_deinit) struct verdict verdict = { 0 };
  CLEANUP (export_files_deinit) struct export_files exports = { 0 };
  bool prints_page;
  if (!print_unless_ok (locate_page (&exports, options, &prints_page))
      || !print_unless_ok (
          compare (context, options->operands, &inputs, &comparison)))
    return EXIT_FAILURE;
  verdict_init (&verdict, &comparison, &inputs.names);
  if (options->has_threshold)
    verdict_gate (&verdict, &comparison, options->threshold);
  if (!print_unless_ok (
          write_page (&exports, &comparison, &verdict, &inputs.names)))
    return EXIT_FAILURE;
  if (options->json)
    print_json (comparison_as_json (&comparison, &verdict));
  else if (!prints_page)
    comparison_print (&comparison, &verdict);
  fflush (stdout);
  VECTOR_FOR_EACH (warning, &comparison.warnings)
    print_diagnostic ("note: %s", *warning);
  if (verdict.status != GATE_PASSED)
    print_diagnostic ("%s", verdict.reason);
  return (int)verdict.status;
}
