#include "output/experiment_page.h"

#include <fcntl.h>

#include "base/file.h"
#include "experiment/experiment.h"
#include "export/export.h"

/* The summary has the page's size, by which a page that was cut is noticed. */
struct error *
experiment_page_write (const struct profile *profile, int dir)
{
  CLEANUP (bytebuf_deinit) struct bytebuf page = { 0 };
  CLEANUP (bytebuf_deinit) struct bytebuf text = { 0 };
  struct error *err = html_write (profile, &page);
  if (err || (err = file_create (dir, PAGE_FILE, &page)))
    return err;
  AUTO_JSON json_object *summary = html_summary (profile);
  json_object_object_add (summary, "pageSize",
                          json_object_new_uint64 (page.size));
  bytebuf_text (&text, json_text (summary));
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
  struct stat page;
  AUTO_CLOSE int dir = open (experiment, O_PATH | O_DIRECTORY);
  AUTO_CLOSE int fd = openat (dir, SUMMARY_FILE, O_RDONLY | O_NONBLOCK);
  if (fd < 0 || fstatat (dir, PAGE_FILE, &page, 0) != 0)
    return NULL;
  AUTO_JSON json_object *summary = json_object_from_fd (fd);
  bool is_whole
      = has_member (summary, "program", json_type_string)
        && has_member (summary, "counter", json_type_string)
        && has_member (summary, "functions", json_type_object)
        && json_object_get_int64 (json_object_object_get (summary, "pageSize"))
               == page.st_size;
  return is_whole ? json_object_get (summary) : NULL;
}

bool
experiment_page_is_whole (const char *experiment)
{
  AUTO_JSON json_object *summary = experiment_page_summary (experiment);
  return summary != NULL;
}
