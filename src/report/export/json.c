/* The table as one JSON object.  Every experiment has one, so it is written
   straight to its buffer: a tree of json-c's objects would take as long as the
   rest of a conversion.  */

#include "base/json.h"
#include "report/export/export.h"
#include "report/key.h"

/* A TEXT of NULL is written as null.  */
static void
write_text (const char *key, const char *text, struct bytebuf *out)
{
  bytebuf_text (out, key);
  json_write_text (text, out);
}

/* Time is in seconds, and a counter in events.  */
static void
write_value (const struct table *table, const char *key, uint64_t value,
             struct bytebuf *out)
{
  bytebuf_text (out, key);
  bytebuf_decimal (out, value,
                   table->metric == METRIC_TIME ? MICROSECOND_DIGITS : 0);
}

static void
write_inclusive (const struct table *table, const char *key, uint64_t value,
                 struct bytebuf *out)
{
  if (table->has_inclusive)
    write_value (table, key, value, out);
  else
    write_text (key, NULL, out);
}

static void
write_count (const char *key, uint64_t count, struct bytebuf *out)
{
  bytebuf_text (out, key);
  bytebuf_decimal (out, count, 0);
}

/* For counts of calls and for line numbers, 0 means unknown.  */
static void
write_count_or_null (const char *key, uint64_t count, struct bytebuf *out)
{
  if (count)
    write_count (key, count, out);
  else
    write_text (key, NULL, out);
}

/* Only a sum of runs has a deviation, and only a sampled one a sample value.
 */
static void
write_statistic (const struct table *table, const char *key, double value,
                 struct bytebuf *out)
{
  if (value > 0)
    bytebuf_printf (out, "%s%.6g", key,
                    table->metric == METRIC_TIME
                        ? value / MICROSECONDS_PER_SECOND
                        : value);
}

static void
write_header (const struct table *table, struct bytebuf *out)
{
  const struct profile *profile = table->profile;
  write_count ("{\"" TABLE_VERSION_KEY "\":", TABLE_VERSION, out);
  write_text (",\"program\":", profile_program (profile), out);
  write_count_or_null (
      ",\"date\":", profile->date > 0 ? (uint64_t)profile->date : 0, out);
  write_count (",\"samples\":", profile->sample_count, out);
  bytebuf_text (out, ",\"seconds\":");
  bytebuf_decimal (out, profile_total (profile, METRIC_TIME),
                   MICROSECOND_DIGITS);
  write_count (",\"calls\":", table->calls, out);
  write_text (",\"unit\":",
              table->metric == METRIC_TIME
                  ? "seconds"
                  : profile_metric_title (profile, table->metric),
              out);
  write_value (table, ",\"total\":", table->total, out);
  write_count (",\"runs\":", profile->runs.count, out);
  write_statistic (table, ",\"sample_value\":", profile->runs.sample_value,
                   out);
  write_statistic (table, ",\"deviation\":", table_deviation (table, NULL),
                   out);
  bytebuf_text (out, ",\"notes\":[");
  VECTOR_FOR_EACH (note, &profile->notes)
    {
      AUTO_FREE char *sentence = note_sentence (note);
      write_text (note == profile->notes.items ? "" : ",", sentence, out);
    }
  bytebuf_text (out, "]");
}

static void
write_function (const struct table *table,
                const struct table_function *function, struct bytebuf *out)
{
  AUTO_FREE char *key
      = function_key (&function->demangled, function->qualifying_file);
  write_text ("{\"name\":", function->name, out);
  write_text (",\"key\":", key, out);
  write_text (",\"file\":", function->file, out);
  write_count_or_null (",\"line\":", function->line, out);
  write_value (table, ",\"self\":", function->self, out);
  write_statistic (table, ",\"deviation\":", table_deviation (table, function),
                   out);
  write_count_or_null (",\"calls\":", function->calls, out);
  write_inclusive (table, ",\"inclusive\":", function->inclusive, out);
  write_inclusive (table, ",\"inclusive_min\":", function->inclusive_min, out);
  write_inclusive (table, ",\"inclusive_max\":", function->inclusive_max, out);
  if (function->has_uncounted_calls)
    bytebuf_text (out, ",\"uncounted_calls\":true");
  if (function->is_inlined)
    bytebuf_text (out, ",\"inlined\":true");
  CLEANUP (text_list_deinit) text_list unmeasured = { 0 };
  function_unmeasured_calls (function, table->profile, &unmeasured);
  VECTOR_FOR_EACH (name, &unmeasured)
    write_text (name == unmeasured.items ? ",\"unmeasured_calls\":[" : ",",
                *name, out);
  bytebuf_text (out, unmeasured.count ? "]}" : "}");
}

static void
write_edge (const struct table *table, const struct table_edge *edge,
            struct bytebuf *out)
{
  write_count ("{\"caller\":", edge->caller, out);
  write_count (",\"callee\":", edge->callee, out);
  write_count_or_null (",\"calls\":", edge->calls, out);
  write_value (table, ",\"inclusive\":", edge->inclusive, out);
  bytebuf_text (out, ",\"kind\":\"");
  bytebuf_text (out, edge_kind_name (edge->kind));
  bytebuf_text (out, "\"}");
}

static void
write_line (const struct table *table, const struct table_line *line,
            struct bytebuf *out)
{
  write_count ("{\"function\":", line->function, out);
  write_text (",\"file\":", line->file, out);
  write_count (",\"line\":", line->line, out);
  write_value (table, ",\"self\":", line->self, out);
  bytebuf_text (out, "}");
}

struct error *
json_write (const struct table *table, struct bytebuf *out)
{
  write_header (table, out);
  bytebuf_text (out, ",\"functions\":[");
  VECTOR_FOR_EACH (function, &table->functions)
    {
      bytebuf_text (out, function == table->functions.items ? "" : ",");
      write_function (table, function, out);
    }
  bytebuf_text (out, "],\"edges\":[");
  VECTOR_FOR_EACH (edge, &table->edges)
    {
      bytebuf_text (out, edge == table->edges.items ? "" : ",");
      write_edge (table, edge, out);
    }
  bytebuf_text (out, "],\"lines\":[");
  VECTOR_FOR_EACH (line, &table->lines)
    {
      bytebuf_text (out, line == table->lines.items ? "" : ",");
      write_line (table, line, out);
    }
  bytebuf_text (out, "]}\n");
  return NULL;
}
