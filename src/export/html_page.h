/* A page that needs nothing else: a style sheet, markup, scripts, and the data
   that the scripts show.  Users' text is only ever in the data, and the
   scripts only ever set it as text.  */

#ifndef GP_GMON_EXPORT_HTML_PAGE_H
#define GP_GMON_EXPORT_HTML_PAGE_H

#include <json.h>

#include "base/bytebuf.h"
#include "export/names.h"

#define AUTO_JSON CLEANUP (json_release)

enum html_page
{
  PAGE_PROFILE,
  PAGE_OVERVIEW
};

void html_page_write (enum html_page page, json_object *data,
                      struct bytebuf *out);

/* Return the short, printable name by which pages show a function.  The caller
   frees it.  */
char *html_label (const struct name *name);

/* The path of PROFILE's program; empty if it has none.  */
const char *html_program (const struct profile *profile);

static inline void
json_release (json_object **object)
{
  json_object_put (*object);
}

/* Return a string in which any bytes of TEXT are printable.  */
json_object *json_printable (const char *text);

/* The result belongs to OBJECT.  */
const char *json_text (json_object *object);

/* Add an empty array to OBJECT, and return it.  */
json_object *json_new_list (json_object *object, const char *key);

/* Add an array of numbers to OBJECT, and return it to be filled.  It takes
   far less memory than json-c's own, but can only be written out.  */
typedef VECTOR (uint64_t) number_list;
number_list *json_new_numbers (json_object *object, const char *key);

#endif
