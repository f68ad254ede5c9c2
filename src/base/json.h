/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Building JSON with json-c.  Any bytes may be given as text.  */

#ifndef GP_GMON_BASE_JSON_H
#define GP_GMON_BASE_JSON_H

#include <json.h>

#include "base/bytebuf.h"
#include "base/text.h"

#define AUTO_JSON CLEANUP (json_release)

static inline void
json_release (json_object **object)
{
  json_object_put (*object);
}

/* Return a string in which any bytes of TEXT are printable.  */
json_object *json_printable (const char *text);

/* Add a member to OBJECT.  TEXT may be NULL, for null.  */
void json_set_text (json_object *object, const char *key, const char *text);
void json_set_texts (json_object *object, const char *key,
                     const text_list *texts);
void json_set_count (json_object *object, const char *key, uint64_t count);
void json_set_number (json_object *object, const char *key, const char *format,
                      double number);
void json_set_address (json_object *object, const char *key, uint64_t address);

/* Add an empty array to OBJECT, and return it.  */
json_object *json_new_list (json_object *object, const char *key);

/* Add an array of numbers to OBJECT, and return it to be filled.  It takes
   far less memory than json-c's own, but can only be written out.  */
typedef VECTOR (uint64_t) number_list;
number_list *json_new_numbers (json_object *object, const char *key);

/* Return OBJECT on one line, formatted by json-c's FLAGS.  The result belongs
   to OBJECT.  */
const char *json_serialize (json_object *object, int flags);

/* Whether TEXT has more than printable ASCII that JSON takes as it is.  */
bool json_needs_escaping (const char *text);

/* Append TEXT as a JSON string, or null if it is NULL.  */
void json_write_text (const char *text, struct bytebuf *out);

#endif
