/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/saved_table.h"

#include <errno.h>
#include <limits.h>
#include <math.h>

#include "base/content.h"
#include "base/path.h"
#include "report/table.h"

enum
{
  /* Often, and nearly always, enough for the functions that have samples.  */
  SHORT_HEAD = 1 << 14,
  LONG_HEAD = 1 << 18
};

/* No profile holds a value outside these, and no margin overflows within.  */
static const double MIN_VALUE = 1e-12, MAX_VALUE = 0x1p63;

/* Remembers the first invalid member, so that one check is enough.  */
struct reader
{
  json_object *object;
  const char *invalid;
  struct name_cache *names; /* NULL unless the table holds symbols.  */
};

static void
require (struct reader *reader, const char *key, bool is_valid)
{
  if (!is_valid && !reader->invalid)
    reader->invalid = key;
}

/* Return NULL if the member is null or absent.  */
static json_object *
member_of (const struct reader *reader, const char *key)
{
  return json_object_object_get (reader->object, key);
}

static const char *
read_text (struct reader *reader, const char *key)
{
  bool is_text
      = json_object_is_type (member_of (reader, key), json_type_string);
  require (reader, key, is_text);
  return is_text ? json_object_get_string (member_of (reader, key)) : "";
}

static const char *
read_text_or_null (struct reader *reader, const char *key)
{
  return member_of (reader, key) ? read_text (reader, key) : NULL;
}

static bool
read_flag (const struct reader *reader, const char *key)
{
  return json_object_get_boolean (member_of (reader, key));
}

static double
read_number (struct reader *reader, const char *key)
{
  json_object *member = member_of (reader, key);
  double number = json_object_get_double (member);
  bool is_valid = (json_object_is_type (member, json_type_int)
                   || json_object_is_type (member, json_type_double))
                  && (number == 0 || number >= MIN_VALUE)
                  && number <= MAX_VALUE;
  require (reader, key, is_valid);
  return is_valid ? number : 0;
}

static double
read_number_or (struct reader *reader, const char *key, double fallback)
{
  return member_of (reader, key) ? read_number (reader, key) : fallback;
}

/* Read a whole number from LEAST up to, but not including, END.  */
static uint32_t
read_count (struct reader *reader, const char *key, uint32_t least, size_t end)
{
  double number = read_number (reader, key);
  bool is_valid
      = number >= least && number < (double)end && number == floor (number);
  require (reader, key, is_valid);
  return is_valid ? (uint32_t)number : least;
}

/* A total of 0 means that calls were not counted.  */
static double
read_calls (struct reader *reader)
{
  double calls = read_number_or (reader, "calls", 0);
  return calls > 0 ? calls : NAN;
}

/* Return the length of the array KEY, which may be absent.  */
static size_t
read_array (struct reader *reader, const char *key, json_object **array)
{
  *array = member_of (reader, key);
  bool is_array = json_object_is_type (*array, json_type_array);
  require (reader, key, is_array || !*array);
  return is_array ? json_object_array_length (*array) : 0;
}

static void
read_totals (struct reader *reader, struct saved_table *table)
{
  table->runs = read_count (reader, "runs", 1, UINT32_MAX);
  table->total = read_number (reader, "total");
  table->deviation = read_number_or (reader, "deviation", 0);
  table->sample_value = read_number_or (reader, "sample_value", 0);
  table->program = read_text (reader, "program");
  table->unit = read_text (reader, "unit");
  table->samples = (uint64_t)read_number (reader, "samples");
  table->calls = read_calls (reader);
  table->cpu_seconds = read_number_or (reader, "cpu_seconds", NAN);
  table->cpu_deviation = read_number_or (reader, "cpu_deviation", 0);
  table->date = json_object_get_int64 (member_of (reader, "date"));
}

static char *
read_unmeasured_calls (struct reader *reader)
{
  static const char key[] = "unmeasured_calls";
  CLEANUP (text_list_deinit) text_list calls = { 0 };
  json_object *array;
  for (size_t i = 0, count = read_array (reader, key, &array); i < count; i++)
    {
      json_object *call = json_object_array_get_idx (array, i);
      require (reader, key, json_object_is_type (call, json_type_string));
      text_list_add (&calls, "%s", call ? json_object_get_string (call) : "");
    }
  if (calls.count && reader->names)
    {
      name_cache_shorten_all (reader->names, &calls);
      json_set_texts (reader->object, key, &calls);
    }
  return text_list_join (&calls, ", ");
}

static void
read_function (struct reader *reader, struct saved_table *table)
{
  struct saved_function function = { 0 };
  const char *symbol
      = reader->names ? read_text_or_null (reader, "symbol") : NULL;
  unsigned style = member_of (reader, "style")
                       ? read_count (reader, "style", 0, NAME_STYLE_COUNT)
                       : 0;
  function.key = symbol ? name_cache_key (reader->names, symbol,
                                          read_text_or_null (reader, "scope"))
                        : read_text (reader, "key");
  function.name = symbol ? name_cache_name (reader->names, symbol, style)
                         : read_text (reader, "name");
  function.file = read_text_or_null (reader, "file");
  function.is_outside_range = read_flag (reader, "outside_range");
  function.self = function.is_outside_range
                      ? read_number_or (reader, "self", NAN)
                      : read_number (reader, "self");
  function.deviation = read_number_or (reader, "deviation", 0);
  function.calls = read_calls (reader);
  function.inclusive = read_number_or (reader, "inclusive", NAN);
  function.is_inlined = read_flag (reader, "inlined");
  function.has_uncounted_calls = read_flag (reader, "uncounted_calls");
  function.unmeasured_calls = read_unmeasured_calls (reader);
  table->has_inlined |= function.is_inlined;
  VECTOR_PUSH (&table->functions, function);
}

static void
read_functions (struct reader *reader, struct saved_table *table,
                enum saved_extent extent)
{
  json_object *array;
  size_t count = read_array (reader, "functions", &array);
  require (reader, "functions", array);
  for (size_t i = 0; !reader->invalid && i < count; i++)
    {
      reader->object = json_object_array_get_idx (array, i);
      if (extent == SAVED_WHOLE || read_number_or (reader, "self", 0) > 0)
        read_function (reader, table);
    }
}

static void
read_edges (struct reader *reader, struct saved_table *table)
{
  json_object *array;
  reader->object = table->json;
  for (size_t i = 0, count = read_array (reader, "edges", &array); i < count;
       i++)
    {
      struct saved_edge edge;
      reader->object = json_object_array_get_idx (array, i);
      edge.caller = read_count (reader, "caller", 0, table->functions.count);
      edge.callee = read_count (reader, "callee", 0, table->functions.count);
      edge.inclusive = read_number_or (reader, "inclusive", NAN);
      const char *kind = read_text_or_null (reader, "kind");
      edge.is_inferred
          = kind && strcmp (kind, edge_kind_name (EDGE_INFERRED)) == 0;
      VECTOR_PUSH (&table->edges, edge);
    }
}

static struct error *
damaged (const char *name, const char *cause)
{
  return error_advise (
      error_new ("%s: the table is damaged (%s)", name, cause),
      "Convert its profile again", NULL);
}

/* TEXT has a null byte after its SIZE bytes.  */
static struct error *
parse_json (const char *name, const char *text, size_t size,
            json_object **json)
{
  json_tokener *tokener = json_tokener_new ();
  if (!tokener)
    xmalloc_failed (0);
  *json = json_tokener_parse_ex (tokener, text,
                                 (int)min_u64 (size + 1, INT_MAX));
  const char *problem
      = json_tokener_error_desc (json_tokener_get_error (tokener));
  size_t end = json_tokener_get_parse_end (tokener);
  json_tokener_free (tokener);

  /* json-c's strict mode would check the end, but in 0.18 it refuses all text
     that is not ASCII.  */
  if ((!*json || end < size) && strstr (text, TABLE_VERSION_KEY))
    return damaged (name, *json ? "more follows its end" : problem);
  if (!json_object_object_get (*json, TABLE_VERSION_KEY))
    return error_advise (
        error_new ("%s: not an experiment, or a table that --json wrote",
                   name),
        "Convert a profile first: gp-gmon -o NAME.er EXE PROFILE", NULL);
  return NULL;
}

struct error *
saved_table_parse (struct saved_table *table, const char *name,
                   const struct bytebuf *text, enum saved_extent extent,
                   struct name_cache *names)
{
  CLEANUP (bytebuf_deinit) struct bytebuf string = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf copy = { 0 };
  struct cursor decoded = text_decode (
      (struct cursor){ .data = text->data, .size = text->size }, &copy);
  bytebuf_bytes (&string, decoded.data, decoded.size);
  bytebuf_string (&string, "");
  struct error *err
      = parse_json (name, (char *)string.data, decoded.size, &table->json);
  if (err)
    return err;
  struct reader reader = { .object = table->json };
  int64_t version
      = json_object_get_int64 (member_of (&reader, TABLE_VERSION_KEY));
  if (version > SYMBOL_TABLE_VERSION)
    return error_advise (
        error_new ("%s: the table is from a newer gp-gmon", name),
        "Use that version", NULL);
  reader.names = version == SYMBOL_TABLE_VERSION ? names : NULL;

  read_totals (&reader, table);
  read_functions (&reader, table, extent);
  if (extent == SAVED_WHOLE)
    read_edges (&reader, table);
  if (!reader.invalid)
    return NULL;
  AUTO_FREE char *cause
      = xasprintf ("\"%s\" is missing or invalid", reader.invalid);
  return damaged (name, cause);
}

static struct error *
missing_table (const char *folder)
{
  if (!folder_has (folder, "log.xml"))
    return error_advise (
        error_new ("%s: this folder is not an experiment", folder),
        "Give a NAME.er, or a file that --json wrote", NULL);
  return error_advise (
      error_new ("%s: the experiment has no table, which only gp-gmon 3.0 and "
                 "later write",
                 folder),
      "Convert its profile again or, if gprofng collected it, use 'gprofng "
      "display text -compare on'",
      NULL);
}

/* An experiment's functions come in order of self value, before the edges.
   Read SIZE bytes of its FILE.  If a function there has no self value, end
   TEXT with it and return true.  */
static bool
read_sampled_part (const char *file, size_t size, struct bytebuf *text)
{
  static const char *const marks[] = { ",\"self\":0.000000,", ",\"self\":0," };
  bool is_read = content_peek (file, size, text);
  for (size_t i = 0; is_read && i < ARRAY_SIZE (marks); i++)
    {
      const unsigned char *end
          = memmem (text->data, text->size, marks[i], strlen (marks[i]));
      if (end)
        {
          text->size = (size_t)(end - text->data);
          bytebuf_text (text, "}]}");
          return true;
        }
    }
  text->size = 0;
  return false;
}

struct error *
saved_table_read (struct saved_table *table, const char *path,
                  enum saved_extent extent, struct name_cache *names)
{
  struct stat status;
  AUTO_FREE char *file = concat (path, "/" TABLE_FILE, NULL);
  if (access (file, F_OK) != 0 && errno == ENOENT)
    return missing_table (path);
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  struct error *err = NULL;
  if (extent == SAVED_WHOLE
      || !(read_sampled_part (file, SHORT_HEAD, &text)
           || read_sampled_part (file, LONG_HEAD, &text)))
    err = content_read (file, file, &text, &status);
  return err ? err : saved_table_parse (table, path, &text, extent, names);
}

/* A name and a key come first, in place of what they are made from.  */
json_object *
saved_table_as_json (struct saved_table *table)
{
  json_object *array = json_object_object_get (table->json, "functions");
  for (size_t i = 0; i < table->functions.count; i++)
    {
      json_object *named = json_object_new_object ();
      json_set_text (named, "name", table->functions.items[i].name);
      json_set_text (named, "key", table->functions.items[i].key);
      json_object_object_foreach (json_object_array_get_idx (array, i), member,
                                  value)
          json_object_object_add (named, member, json_object_get (value));
      json_object_object_del (named, "symbol");
      json_object_object_del (named, "style");
      json_object_object_del (named, "scope");
      json_object_array_put_idx (array, i, named);
    }
  json_set_count (table->json, TABLE_VERSION_KEY, TABLE_VERSION);
  return json_object_get (table->json);
}

void
saved_table_deinit (struct saved_table *table)
{
  VECTOR_FOR_EACH (function, &table->functions)
    free (function->unmeasured_calls);
  free (table->functions.items);
  free (table->edges.items);
  json_object_put (table->json);
}
