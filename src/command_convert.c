#include <inttypes.h>

#include "base/bytebuf.h"
#include "commands.h"
#include "print.h"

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

static void
print_summary (const struct job *job, const struct outcome *outcome)
{
  const struct totals *totals = &outcome->totals;
  CLEANUP (text_list_deinit) text_list outputs = { 0 };
  if (outcome->experiment)
    text_list_add (&outputs, "%s", outcome->experiment);
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    if (job->exports[i] && strcmp (job->exports[i], "-") != 0)
      text_list_add (&outputs, "%s", job->exports[i]);
  if (outputs.count == 0)
    return;

  AUTO_FREE char *names = text_list_join (&outputs, ", ");
  print_line (stdout, "%s: %.2f s in %" PRIu64 " sample%s, %" PRIu64 " call%s",
              names, totals->seconds, totals->samples,
              plural (totals->samples), totals->calls, plural (totals->calls));
  AUTO_FREE char *word
      = outcome->experiment ? shell_word (outcome->experiment) : NULL;
  if (word)
    print_line (stdout, "gprofng display text -functions %s", word);
}

bool
command_convert (struct context *context, const struct options *options)
{
  CLEANUP (outcome_deinit) struct outcome outcome = { 0 };
  if (!print_unless_ok (convert (context, &options->job, &outcome)))
    return false;
  VECTOR_FOR_EACH (warning, &outcome.warnings)
    print_diagnostic ("note: %s", *warning);
  if (isatty (STDOUT_FILENO))
    print_summary (&options->job, &outcome);
  return true;
}
