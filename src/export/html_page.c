#include "export/html_page.h"

#include <inttypes.h>
#include <printbuf.h>

#include "base/demangle.h"

/* The files of export/html, which the build turns into strings.  */
extern const char html_head_html[], html_style_css[], html_common_js[],
    html_profile_html[], html_stacks_js[], html_flame_js[], html_profile_js[],
    html_overview_html[], html_overview_js[];

char *
html_label (const struct name *name)
{
  AUTO_FREE char *label = demangle (name->symbol, NAMES_SHORT);
  return text_printable (label ? label : name->readable);
}

const char *
html_program (const struct profile *profile)
{
  return profile->modules.count ? profile->modules.items[0]->path : "";
}

json_object *
json_printable (const char *text)
{
  AUTO_FREE char *printable = text_printable (text);
  return json_object_new_string (printable);
}

json_object *
json_new_list (json_object *object, const char *key)
{
  json_object *list = json_object_new_array ();
  json_object_object_add (object, key, list);
  return list;
}

/* The parameters are those that json-c asks for.  */
static int
write_numbers (json_object *holder, struct printbuf *out, int level, int flags)
{
  (void)level, (void)flags;
  const number_list *list = json_object_get_userdata (holder);
  int status = printbuf_strappend (out, "[");
  for (size_t i = 0; status >= 0 && i < list->count; i++)
    status = sprintbuf (out, i ? ",%" PRIu64 : "%" PRIu64, list->items[i]);
  if (status < 0)
    xmalloc_failed (list->count);
  return printbuf_strappend (out, "]");
}

static void
free_numbers (json_object *holder, void *list)
{
  (void)holder;
  free (((number_list *)list)->items);
  free (list);
}

number_list *
json_new_numbers (json_object *object, const char *key)
{
  number_list *list = XCNEW (number_list);
  json_object_set_serializer (json_new_list (object, key), write_numbers, list,
                              free_numbers);
  return list;
}

const char *
json_text (json_object *object)
{
  const char *text
      = json_object_to_json_string_ext (object, JSON_C_TO_STRING_PLAIN);
  if (!text)
    xmalloc_failed (0);
  return text;
}

/* Only "</" and "<!" mean anything to HTML in a script, and json-c escapes the
   slash.  */
static void
write_data (json_object *data, struct bytebuf *out)
{
  const char *text = json_text (data);
  for (const char *comment; (comment = strstr (text, "<!"));
       text = comment + 1)
    {
      bytebuf_bytes (out, text, (size_t)(comment - text));
      bytebuf_text (out, "\\u003c");
    }
  bytebuf_text (out, text);
}

void
html_page_write (enum html_page page, json_object *data, struct bytebuf *out)
{
  static const struct
  {
    const char *body, *scripts[5];
  } pages[] = {
    [PAGE_PROFILE]
    = { html_profile_html,
        { html_common_js, html_stacks_js, html_flame_js, html_profile_js } },
    [PAGE_OVERVIEW]
    = { html_overview_html, { html_common_js, html_overview_js } },
  };
  bytebuf_text (out, html_head_html);
  bytebuf_text (out, "<style>\n");
  bytebuf_text (out, html_style_css);
  bytebuf_text (out, "</style>\n");
  bytebuf_text (out, pages[page].body);
  bytebuf_text (out, "<script id=\"data\" type=\"application/json\">");
  write_data (data, out);
  bytebuf_text (out, "</script>\n<script>\n");
  for (const char *const *script = pages[page].scripts; *script; script++)
    bytebuf_text (out, *script);
  bytebuf_text (out, "</script>\n");
}
