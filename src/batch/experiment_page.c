#include "batch/experiment_page.h"

#include <fcntl.h>

#include "base/file.h"
#include "experiment/experiment.h"
#include "report/export/export.h"

static void
add_functions (const struct table *table, json_object *summary)
{
  CLEANUP (text_list_deinit) text_list called = { 0 };
  json_object *values = json_object_new_object ();
  bool has_inlined = false;
  VECTOR_FOR_EACH (function, &table->functions)
    {
      const char *name = function_short_name (function);
      uint64_t namesakes
          = json_object_get_uint64 (json_object_object_get (values, name));
      if (function->self)
        json_set_count (values, name, namesakes + function->self);
      if (function->calls)
        text_list_add (&called, "%s", name);
      has_inlined |= function->is_inlined;
    }
  text_list_sort_unique (&called);
  AUTO_FREE char *lines = text_list_join (&called, "\n");
  json_object_object_add (summary, "functions", values);
  json_set_text (summary, "called", lines);
  json_object_object_add (summary, "inlined",
                          json_object_new_boolean (has_inlined));
}

static json_object *
summarize (const struct table *table)
{
  const struct profile *profile = table->profile;
  json_object *summary = json_object_new_object ();
  json_set_text (summary, "program", profile_program (profile));
  json_object_object_add (summary, "date",
                          json_object_new_int64 (profile->date));
  json_set_text (summary, "counter",
                 table->metric == METRIC_TIME
                     ? ""
                     : profile_metric_title (profile, table->metric));
  json_set_number (summary, "sample_value", "%.6g",
                   profile->runs.sample_value);
  add_functions (table, summary);
  return summary;
}

struct error *
experiment_page_write (const struct table *table, int dir)
{
  CLEANUP (bytebuf_deinit) struct bytebuf page = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  struct error *err = html_write (table, &page);
  const struct profile *profile = table->profile;
  struct file_part all = { .data = page.data, .size = page.size };
  if (!err)
    err = profile->sources.count
              ? file_create_from (dir, PAGE_FILE,
                                  &(file_part_list){ &all, 1, 1 }, -1,
                                  &profile->source_readers)
              : file_create (dir, PAGE_FILE, &page);
  if (err)
    return err;
  AUTO_JSON json_object *summary = summarize (table);
  bytebuf_text (&text, json_serialize (summary, JSON_C_TO_STRING_PLAIN));
  return file_create (dir, SUMMARY_FILE, &text);
}

static bool
has_member (json_object *object, const char *key, json_type type)
{
  return json_object_is_type (json_object_object_get (object, key), type);
}

json_object *
experiment_page_summary (const char *experiment)
{
  AUTO_CLOSE int dir = open (experiment, O_PATH | O_DIRECTORY);
  AUTO_CLOSE int fd = openat (dir, SUMMARY_FILE, O_RDONLY | O_NONBLOCK);
  if (fd < 0 || faccessat (dir, PAGE_FILE, F_OK, 0) != 0)
    return NULL;
  AUTO_JSON json_object *summary = json_object_from_fd (fd);
  bool is_whole = has_member (summary, "program", json_type_string)
                  && has_member (summary, "counter", json_type_string)
                  && has_member (summary, "functions", json_type_object);
  return is_whole ? json_object_get (summary) : NULL;
}
