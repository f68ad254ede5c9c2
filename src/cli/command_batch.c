/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/overview/overview.h"
#include "cli/commands.h"
#include "cli/print.h"

#define CLEAR_LINE "\r\033[K"

enum
{
  PROGRESS_STEPS = 200,
  NOTES_SHOWN = 10 /* An archive of short runs has a note for each.  */
};

struct messages
{
  text_list shown;
  size_t count, limit;
};

struct report
{
  bool json, show_progress;
  size_t results, counts[BATCH_STATUS_COUNT];
  size_t step; /* Of the progress last shown.  */
  struct messages notes, kept, failures;
  struct overview *overview;
};

static void
print_result (const struct batch_result *result, const char *failure)
{
  static const char *const statuses[] = { [BATCH_CONVERTED] = "converted",
                                          [BATCH_CURRENT] = "skipped",
                                          [BATCH_KEPT] = "skipped",
                                          [BATCH_FAILED] = "failed" };
  json_object *line = json_object_new_object ();
  json_set_text (line, "profile", result->profile);
  json_set_text (line, "status", statuses[result->status]);
  json_set_text (line, "experiment", result->experiment);
  json_set_text (line, "executable", result->program);
  if (result->totals)
    json_set_totals (line, result->totals);
  if (result->notes)
    json_set_texts (line, "notes", result->notes);
  if (failure)
    json_set_text (line, "error", failure);
  print_json (line);
}

static void
show_progress (struct report *report, const struct batch_result *result)
{
  size_t step
      = result->files_done
            ? result->files_done * PROGRESS_STEPS / result->file_count + 1
            : 0;
  if (step != report->step)
    fprintf (stderr, CLEAR_LINE "%zu/%zu profiles, %zu failed",
             result->files_done, result->file_count,
             report->counts[BATCH_FAILED]);
  report->step = step;
}

/* Start each message with its profile.  */
static void
keep_message (struct messages *list, const char *profile, const char *message)
{
  if (list->count++ >= list->limit)
    return;
  if (has_prefix (message, profile))
    text_list_add (&list->shown, "%s", message);
  else
    text_list_add (&list->shown, "%s: %s", profile, message);
}

static void
take_result (void *data, const struct batch_result *result)
{
  struct report *report = data;
  overview_add (report->overview, result);
  report->results++;
  report->counts[result->status]++;
  AUTO_FREE char *failure
      = result->error ? error_describe (result->error, true) : NULL;
  if (failure)
    keep_message (&report->failures, result->profile, failure);
  if (report->json)
    print_result (result, failure);
  else if (result->notes)
    VECTOR_FOR_EACH (note, result->notes)
      keep_message (result->status == BATCH_KEPT ? &report->kept
                                                 : &report->notes,
                    result->profile, *note);
  if (report->show_progress)
    show_progress (report, result);
}

/* Threads finish in any order; sorting makes the report repeatable.  */
static void
print_messages (struct messages *list, const char *kind, const char *rest)
{
  text_list_sort_unique (&list->shown);
  VECTOR_FOR_EACH (message, &list->shown)
    print_diagnostic ("%s%s", kind, *message);
  if (list->count > list->limit)
    print_diagnostic ("%sand %zu more, which %s", kind,
                      list->count - list->limit, rest);
  text_list_deinit (&list->shown);
}

static void
print_counts (const struct report *report, bool is_interrupted)
{
  const size_t *counts = report->counts;
  AUTO_FREE char *kept = xasprintf ("%zu kept, ", counts[BATCH_KEPT]);
  print_line (report->json ? stderr : stdout,
              "%zu converted, %zu skipped as up to date, %s%zu failed%s",
              counts[BATCH_CONVERTED], counts[BATCH_CURRENT],
              counts[BATCH_KEPT] ? kept : "", counts[BATCH_FAILED],
              is_interrupted ? "; interrupted, run again to resume" : "");
}

bool
command_batch (struct context *context, const struct options *options)
{
  CLEANUP (overview_deinit) struct overview overview = { 0 };
  if (!print_unless_ok (overview_init (&overview, &options->batch,
                                       options->outputs.exports[EXPORT_HTML],
                                       options->series)))
    return false;
  struct report report = { .json = options->json,
                           .overview = &overview,
                           .notes.limit = NOTES_SHOWN,
                           .kept.limit = NOTES_SHOWN,
                           .failures.limit = SIZE_MAX };
  report.show_progress
      = isatty (STDERR_FILENO) && !(options->json && isatty (STDOUT_FILENO));
  bool started = print_unless_ok (
      batch_run (context, &options->batch, take_result, &report));
  if (report.step)
    fputs (CLEAR_LINE, stderr);
  print_messages (&report.notes, "note: ", "are in the experiments' headers");
  print_messages (&report.kept, "note: ", "--json lists");
  print_messages (&report.failures, "", "");
  /* A list may be one worker's share of an archive, and hold no profile.  */
  bool is_empty = started && !*context->cancel && report.results == 0;
  bool needs_profiles = options->batch.lists.count == 0;
  if (is_empty)
    print_diagnostic ("%s", needs_profiles
                                ? "no profile was found. Name the folders, or "
                                  "the tar or zip files, that hold them"
                                : "note: no profile was found");
  if (started)
    print_counts (&report, *context->cancel);
  if (started && !*context->cancel
      && !print_unless_ok (overview_finish (&overview)))
    return false;
  VECTOR_FOR_EACH (line, &overview.lines)
    print_line (options->json ? stderr : stdout, "%s", *line);
  return started && report.counts[BATCH_FAILED] == 0
         && !(is_empty && needs_profiles);
}
