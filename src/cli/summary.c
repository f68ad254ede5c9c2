#include "cli/summary.h"

#include <inttypes.h>

#include "cli/print.h"

enum
{
  FUNCTIONS_SHOWN = 5
};

/* Quote PATH so that it can be pasted into a shell as an operand.  */
static char *
shell_word (const char *path)
{
  static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTU"
                              "VWXYZ0123456789+,-./:@_";
  const char *quote = path[strspn (path, plain)] ? "'" : "";
  struct bytebuf word = { 0 };
  bytebuf_text (&word, *path == '-' ? "./" : "");
  bytebuf_text (&word, quote);
  for (; *path; path++)
    bytebuf_text (&word, *path == '\'' ? "'\\''" : (char[]){ *path, '\0' });
  bytebuf_string (&word, quote);
  return (char *)word.data;
}

static char *
format_value (const struct table *table, uint64_t value)
{
  return table->metric == METRIC_TIME
             ? xasprintf ("%.2f s", (double)value / MICROSECONDS_PER_SECOND)
             : xasprintf ("%" PRIu64, value);
}

#define ROW_FORMAT "%12s %7s %12s  %s"

static void
print_function (const struct table *table,
                const struct table_function *function)
{
  AUTO_FREE char *self = format_value (table, function->self);
  AUTO_FREE char *share = xasprintf ("%.1f%%", 100 * (double)function->self
                                                   / (double)table->total);
  AUTO_FREE char *calls = xasprintf ("%" PRIu64, function->calls);
  const char *name = function_short_name (function);
  print_line (stdout, ROW_FORMAT, self, share, function->calls ? calls : "-",
              name);
}

/* Without samples, no function is hotter than another.  */
static void
print_hottest (const struct table *table)
{
  if (table->total == 0)
    return;
  print_line (stdout, ROW_FORMAT,
              table->metric == METRIC_TIME
                  ? "Self"
                  : profile_metric_title (table->profile, table->metric),
              "Share", "Calls", "Function");
  for (size_t i = 0; i < min_u64 (table->functions.count, FUNCTIONS_SHOWN);
       i++)
    if (table->functions.items[i].self)
      print_function (table, &table->functions.items[i]);
}

bool
summary_is_wanted (const struct output_names *outputs)
{
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (outputs->exports[i] && strcmp (outputs->exports[i], "-") == 0)
      return false;
  return outputs->naming == NAMING_NEXT || isatty (STDOUT_FILENO);
}

void
summary_print (const struct table *table, const struct output_names *outputs,
               const char *experiment)
{
  CLEANUP (text_list_deinit) text_list files = { 0 };
  if (experiment)
    text_list_add (&files, "%s", experiment);
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (outputs->exports[i] && strcmp (outputs->exports[i], "-") != 0)
      text_list_add (&files, "%s", outputs->exports[i]);
  if (files.count == 0)
    return;

  AUTO_FREE char *names = text_list_join (&files, ", ");
  AUTO_FREE char *total = format_value (table, table->total);
  uint64_t samples = table->profile->sample_count;
  print_line (stdout, "%s: %s%s in %" PRIu64 " sample%s, %" PRIu64 " call%s",
              names, total, table->metric == METRIC_TIME ? "" : " events",
              samples, plural (samples), table->calls, plural (table->calls));
  print_hottest (table);
  VECTOR_FOR_EACH (note, &table->profile->notes)
    if (note->kind == NOTE_UNCERTAIN)
      print_line (stdout, "%s: %s", note_heading (note->kind), note->text);
  AUTO_FREE char *word = experiment ? shell_word (experiment) : NULL;
  if (word)
    print_line (stdout, "gprofng display text -functions %s", word);
}
