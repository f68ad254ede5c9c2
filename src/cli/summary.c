#include "cli/summary.h"

#include <inttypes.h>

#include "cli/hot_functions.h"
#include "cli/print.h"

bool
summary_is_wanted (const struct output_names *outputs)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (outputs->exports[i] && strcmp (outputs->exports[i], "-") == 0)
      return false;
  return outputs->naming == NAMING_NEXT || isatty (STDOUT_FILENO);
}

static void
print_totals (const struct table *table, const struct output_names *outputs,
              const char *experiment)
{
  CLEANUP (text_list_deinit) text_list files = { 0 };
  if (experiment)
    text_list_add (&files, "%s", experiment);
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (outputs->exports[i])
      text_list_add (&files, "%s", outputs->exports[i]);
  AUTO_FREE char *names = text_list_join (&files, ", ");
  AUTO_FREE char *total = table_format_value (table, table->total);
  uint64_t samples = table->profile->sample_count;
  print_line (stdout, "%s: %s %s in %" PRIu64 " sample%s, %" PRIu64 " call%s",
              names, total,
              table->metric == METRIC_TIME
                  ? "s"
                  : profile_metric_title (table->profile, table->metric),
              samples, plural (samples), table->calls, plural (table->calls));
}

/* Quote PATH so that it can be pasted into a shell as an operand.  Only $'...'
   can hold the escapes by which print_line shows unprintable bytes.  */
static char *
shell_word (const char *path)
{
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTU"
                              "VWXYZ0123456789+,-./:@_";
  AUTO_FREE char *printable = text_printable (path);
  bool has_escapes = strcmp (printable, path) != 0;
  const char *quote = path[strspn (path, plain)] ? "'" : "";
  struct bytebuf word = { 0 };
  bytebuf_printf (&word, "%s%s%s", *path == '-' ? "./" : "",
                  has_escapes ? "$" : "", quote);
  for (; *path; path++)
    if (has_escapes && strchr ("\\'", *path))
      bytebuf_printf (&word, "\\%c", *path);
    else
      bytebuf_text (&word, *path == '\'' ? "'\\''" : (char[]){ *path, '\0' });
  bytebuf_string (&word, quote);
  return (char *)word.data;
}

/* gprofng shows a whole file for a function too, but takes only some forms of
   its name, and asks back if several functions have it.  Return how to name
   FILE, and count the modules that have it.  */
static const char *
name_of_source (const struct profile *profile, const char *file, size_t *count)
{
  const char *base = lbasename (file);
  bool needs_path = *base == '-';
  VECTOR_FOR_EACH (lines, &profile->lines)
    for (size_t i = 0; *lines && i < (*lines)->files.count; i++)
      if (strcmp ((*lines)->files.items[i], file) == 0)
        ++*count;
      else
        needs_path |= strcmp (lbasename ((*lines)->files.items[i]), base) == 0;
  return needs_path ? file : base;
}

static void
print_command (const struct table *table, const char *experiment)
{
  AUTO_FREE char *operand = shell_word (experiment);
  const char *file = table->total ? table->functions.items->file : NULL;
  if (!file || access (file, R_OK) != 0)
    {
      print_line (stdout, "gprofng display text %s %s",
                  table->lines.count ? "-lines" : "-functions", operand);
      return;
    }
  size_t count = 0;
  AUTO_FREE char *source
      = shell_word (name_of_source (table->profile, file, &count));
  print_line (stdout, "gprofng display text -source %s%s %s", source,
              count > 1 ? " 1" : "", operand);
}

static const char *
find_note (const struct profile *profile, enum note_kind kind)
{
  VECTOR_FOR_EACH (note, &profile->notes)
    if (note->kind == kind)
      return note->text;
  return NULL;
}

void
summary_print (const struct table *table, const struct output_names *outputs,
               const char *experiment)
{
  const struct profile *profile = table->profile;
  const char *coverage = find_note (profile, NOTE_COVERAGE);
  print_totals (table, outputs, experiment);
  if (!coverage && find_note (profile, NOTE_UNMEASURED)
      && profile->modules.count && profile->modules.items[0]->has_libraries)
    print_paragraph ("Time outside the executable is missing, maybe most "
                     "of it; --run measures it.");
  hot_functions_print (table, terminal_width ());
  if (experiment)
    print_command (table, experiment);
}
