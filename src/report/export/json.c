/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The table as one JSON object.  Every experiment has one, so it is written
   straight to its buffer: a tree of json-c's objects would take as long as the
   rest of a conversion.  */

#include "base/json.h"
#include "report/export/export.h"

enum
{
  /* About what a function of C++ and an edge take.  */
  FUNCTION_SIZE = 400,
  EDGE_SIZE = 100
};

/* A TEXT of NULL is written as null.  */
static void
write_text (const char *key, const char *text, struct bytebuf *out)
{
  bytebuf_text (out, key);
  json_write_text (text, out);
}

/* Time is in seconds, and a counter in events.  Most values are 0.  */
static inline void
write_value (const struct table *table, const char *key, uint64_t value,
             struct bytebuf *out)
{
  bytebuf_text (out, key);
  if (!value && table->metric == METRIC_TIME)
    bytebuf_text (out, "0.000000");
  else
    bytebuf_decimal (out, value,
                     table->metric == METRIC_TIME ? MICROSECOND_DIGITS : 0);
}

static void
write_if_known (const struct table *table, const char *key, bool is_known,
                uint64_t value, struct bytebuf *out)
{
  if (is_known)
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
write_cpu_time (const struct run_statistics *runs, struct bytebuf *out)
{
  double deviation = moments_deviation (&runs->cpu, runs->count);
  bytebuf_text (out, ",\"cpu_seconds\":");
  if (runs->cpu.sum > 0)
    bytebuf_decimal (out, (uint64_t)runs->cpu.sum, MICROSECOND_DIGITS);
  else
    bytebuf_text (out, "null");
  if (deviation > 0)
    bytebuf_printf (out, ",\"cpu_deviation\":%.6g",
                    deviation / MICROSECONDS_PER_SECOND);
}

static void
write_header (const struct table *table, bool with_symbols,
              struct bytebuf *out)
{
  const struct profile *profile = table->profile;
  write_count ("{\"" TABLE_VERSION_KEY "\":",
               with_symbols ? SYMBOL_TABLE_VERSION : TABLE_VERSION, out);
  write_text (",\"program\":", profile_program (profile), out);
  write_count_or_null (
      ",\"date\":", profile->date > 0 ? (uint64_t)profile->date : 0, out);
  write_count (",\"samples\":", profile->sample_count, out);
  bytebuf_text (out, ",\"seconds\":");
  bytebuf_decimal (out, profile_total (profile, METRIC_TIME),
                   MICROSECOND_DIGITS);
  write_cpu_time (&profile->runs, out);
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

/* JSON cannot hold any bytes, and a symbol with escapes would demangle to
   another name.  So only an ASCII symbol stands for its name and key.  */
static void
write_names (const struct table_function *function, bool with_symbols,
             struct bytebuf *out)
{
  if (with_symbols && !json_needs_escaping (function->symbol))
    {
      bytebuf_text (out, "{\"symbol\":\"");
      bytebuf_text (out, function->symbol);
      bytebuf_text (out, "\"");
      if (function->name_style)
        write_count (",\"style\":", function->name_style, out);
      if (function->qualifying_file)
        write_text (",\"scope\":", function->qualifying_file, out);
      return;
    }
  write_text ("{\"name\":", function_name (function), out);
  write_text (",\"key\":",
              name_cache_key (function->names, function->symbol,
                              function->qualifying_file),
              out);
}

static void
write_function (const struct table *table,
                const struct table_function *function, bool with_symbols,
                struct bytebuf *out)
{
  write_names (function, with_symbols, out);
  write_text (",\"file\":", function->file, out);
  write_count_or_null (",\"line\":", function->line, out);
  write_if_known (table,
                  ",\"self\":", function->self || !function->is_outside_range,
                  function->self, out);
  write_statistic (table, ",\"deviation\":", table_deviation (table, function),
                   out);
  write_count_or_null (",\"calls\":", function->calls, out);
  bool is_known = table_knows_inclusive (table, function);
  write_if_known (table, ",\"inclusive\":", is_known, function->inclusive,
                  out);
  write_if_known (table, ",\"inclusive_min\":", is_known,
                  function->inclusive_min, out);
  write_if_known (
      table, ",\"inclusive_max\":", is_known && !function->is_outside_range,
      function->inclusive_max, out);
  if (function->is_outside_range)
    bytebuf_text (out, ",\"outside_range\":true");
  if (function->has_uncounted_calls)
    bytebuf_text (out, ",\"uncounted_calls\":true");
  if (function->is_inlined)
    bytebuf_text (out, ",\"inlined\":true");
  CLEANUP (text_list_deinit) text_list unmeasured = { 0 };
  function_unmeasured_calls (function, table->profile, with_symbols,
                             &unmeasured);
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

static void
write_table (const struct table *table, bool with_symbols, struct bytebuf *out)
{
  out->data = vector_grow (out->data, &out->capacity,
                           FUNCTION_SIZE * table->functions.count
                               + EDGE_SIZE * table->edges.count,
                           1);
  write_header (table, with_symbols, out);
  bytebuf_text (out, ",\"functions\":[");
  VECTOR_FOR_EACH (function, &table->functions)
    {
      bytebuf_text (out, function == table->functions.items ? "" : ",");
      write_function (table, function, with_symbols, out);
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
}

struct error *
json_write (const struct table *table, struct bytebuf *out)
{
  write_table (table, false, out);
  return NULL;
}

struct error *
json_write_symbols (const struct table *table, struct bytebuf *out)
{
  write_table (table, true, out);
  return NULL;
}
