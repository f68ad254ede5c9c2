/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A description is built as JSON; the text form prints the same members.  */

#include "cli/commands.h"
#include "cli/print.h"
#include "convert/missing_data.h"
#include "match/match.h"
#include "match/runtime.h"

/* Where the histograms differ in rate or dimension, the first one's stands. */
static void
describe_histograms (json_object *object, const struct recording *recording)
{
  uint64_t bins = 0;
  json_set_count (object, "histograms", recording->histograms.count);
  if (recording->histograms.count == 0)
    return;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    bins += histogram->size;
  json_object *range = json_object_new_object ();
  json_set_address (range, "low", recording_range (recording).low);
  json_set_address (range, "high", recording_range (recording).high);
  json_object_object_add (object, "range", range);
  json_set_count (object, "bins", bins);
  json_set_number (object, "rate", "%.10g",
                   recording->histograms.items[0].rate);
  json_set_text (object, "dimension",
                 recording->histograms.items[0].dimension);
}

static void
describe_trace (json_object *object, const struct trace *trace)
{
  CLEANUP (text_list_deinit) text_list paths = { 0 };
  VECTOR_FOR_EACH (module, &trace->modules)
    text_list_add (&paths, "%s", module->path);
  json_set_count (object, "period_us", trace->period);
  json_set_count (object, "threads", trace->threads.count);
  json_set_texts (object, "modules", &paths);
}

static void
describe_fit (json_object *object, const struct match *match)
{
  static const char *const strengths[] = { [FIT_NO_EVIDENCE] = "none",
                                           [FIT_LIKELY] = "partial",
                                           [FIT_CERTAIN] = "full" };
  const struct image *image = match->image;
  json_set_text (object, "executable", image->path);
  json_object_object_add (object, "fits",
                          json_object_new_boolean (!match->fit.objection));
  if (match->fit.objection)
    json_set_text (object, "reason", match->fit.objection);
  else
    {
      json_set_text (object, "evidence", strengths[match->fit.verdict]);
      json_set_address (object, "load_bias", match->fit.bias);
      struct address_range range = range_at_link_time (
          recording_range (match->recording), match->fit.bias);
      if (match->recording->range_rule == RANGE_TO_ETEXT
          && range_misses_main (range, image))
        json_set_text (object, "unmeasured", "main");
    }
  json_object_object_add (object, "stripped",
                          json_object_new_boolean (image->stripped));
}

static void
describe_layout (json_object *object, const struct recording *recording)
{
  json_set_count (object, "word_size", 8 * recording->word_size);
  json_set_text (object, "byte_order",
                 recording->big_endian ? "big" : "little");
  if (trace_is_present (&recording->trace))
    describe_trace (object, &recording->trace);
  else
    describe_histograms (object, recording);
}

static void
describe_report (json_object *object, const struct recording *recording)
{
  const struct text_report *report = &recording->report;
  json_object_object_add (object, "flat",
                          json_object_new_boolean (report->has_flat_profile));
  json_object_object_add (object, "call_graph",
                          json_object_new_boolean (report->has_call_graph));
  json_set_count (object, "functions", report->functions.entries.count);
  json_set_text (object, "dimension", recording->histograms.items->dimension);
  if (report->cut)
    json_set_text (object, "problem", report->cut);
}

static json_object *
describe (const char *path, const struct recording *recording)
{
  struct totals totals = recording_totals (recording);
  json_object *object = json_object_new_object ();
  json_set_text (object, "profile", path);
  if (recording->process)
    json_set_text (object, "process", recording->process);
  json_set_text (object, "format", recording->format);
  (report_is_present (&recording->report)
       ? describe_report
       : describe_layout) (object, recording);
  json_set_totals (object, &totals);
  json_set_count (object, "arcs", recording->arcs.count);
  if (totals.block_runs)
    json_set_count (object, "block_runs", totals.block_runs);
  if (recording->warnings.count)
    json_set_texts (object, "notes", &recording->warnings);
  return object;
}

static const char *
member_text (json_object *object, const char *key)
{
  return json_object_get_string (json_object_object_get (object, key));
}

static void
print_member (const char *key, json_object *value)
{
  AUTO_FREE char *label = concat (key, ":", NULL);
  for (char *gap = label; (gap = strchr (gap, '_'));)
    *gap = ' ';
  if (json_object_is_type (value, json_type_array))
    for (size_t i = 0; i < json_object_array_length (value); i++)
      print_line (
          stdout, "%-12s%s", label,
          json_object_get_string (json_object_array_get_idx (value, i)));
  else if (json_object_is_type (value, json_type_object))
    print_line (stdout, "%-12s%s to %s", label, member_text (value, "low"),
                member_text (value, "high"));
  else if (json_object_is_type (value, json_type_boolean))
    print_line (stdout, "%-12s%s", label,
                json_object_get_boolean (value) ? "yes" : "no");
  else
    print_line (stdout, "%-12s%s%s", label, json_object_get_string (value),
                strcmp (key, "word_size") == 0 ? " bits" : "");
}

static void
print_text (json_object *object)
{
  json_object_object_foreach (object, key, value) print_member (key, value);
  json_object_put (object);
}

static struct error *
load_program (struct context *context, const struct options *options,
              struct image **image)
{
  const char *path = options->operand_count > 1 ? options->operands[1] : NULL;
  if (path && input_is_profile (path))
    return error_advise (
        error_new ("%s is a profile, so the operands may be swapped", path),
        "Give --info the PROFILE and then its EXE", NULL);
  return path || options->symbols ? image_cache_get (&context->images, path,
                                                     options->symbols, image)
                                  : NULL;
}

static void
print_process (const struct programs *programs, struct profile_file *file,
               struct recording *recording, bool as_json)
{
  json_object *object = describe (file->path, recording);
  CLEANUP (match_deinit) struct match match = { 0 };
  if (programs->named && !report_is_present (&recording->report))
    {
      match_named (programs, file, recording, &match);
      describe_fit (object, &match);
    }
  (as_json ? print_json : print_text) (object);
}

bool
command_info (struct context *context, const struct options *options)
{
  const char *path
      = options->operand_count ? options->operands[0] : DEFAULT_PROFILE;
  struct programs programs = { .bias = context->settings.bias };
  CLEANUP (profile_file_deinit) struct profile_file file = { 0 };
  recording_list *recordings = NULL;
  struct error *err;
  if ((err = load_program (context, options, &programs.named))
      || (err = why_no_file (
              programs.named, path,
              profile_file_read (&file, path, path, &context->settings.hints)))
      || (err = profile_file_parse (&file, programs.named, &recordings)))
    return print_unless_ok (err);
  VECTOR_FOR_EACH (recording, recordings)
    {
      if (recording != recordings->items && !options->json)
        putchar ('\n');
      print_process (&programs, &file, recording, options->json);
    }
  return true;
}
