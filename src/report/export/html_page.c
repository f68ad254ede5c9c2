/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/export/html_page.h"

#include "base/map.h"

/* Return the text of html/NAME.EXTENSION, which is empty if there is none.  */
static const char *
asset_text (const char *name, const char *extension)
{
  AUTO_FREE char *file = concat (name, ".", extension, NULL);
  for (const struct html_asset *asset = html_assets; asset->file; asset++)
    if (strcmp (asset->file, file) == 0)
      return asset->text;
  return "";
}

/* A page can hold a module only as a data URL.  */
static json_object *
module_url (const char *script)
{
  CLEANUP (bytebuf_deinit) struct bytebuf url = { 0 };
  bytebuf_text (&url, "data:text/javascript,");
  for (const char *at = script; *at; at++)
    if (strchr ("%#\n", *at))
      bytebuf_printf (&url, "%%%02X", (unsigned)*at);
    else
      bytebuf_bytes (&url, at, 1);
  return json_object_new_string_len ((char *)url.data, (int)url.size);
}

/* Return the import map for the module PAGE and all that it imports.  */
static json_object *
import_map (const char *page)
{
  static const char mark[] = " from '#";
  json_object *map = json_object_new_object (),
              *imports = json_object_new_object ();
  json_object_object_add (map, "imports", imports);
  CLEANUP (map_deinit) struct map modules = { 0 };
  map_insert_text (&modules, page);
  for (size_t i = 0; i < modules.entries.count; i++)
    {
      const char *name = modules.entries.items[i]->key;
      const char *script = asset_text (name, "js");
      AUTO_FREE char *specifier = concat ("#", name, NULL);
      json_object_object_add (imports, specifier, module_url (script));
      for (const char *at = script; (at = strstr (at, mark));)
        {
          at += strlen (mark);
          map_insert (&modules, at, strcspn (at, "'"));
        }
    }
  return map;
}

/* Only "</" and "<!" mean anything to HTML in a script, and json-c escapes the
   slash.  */
static void
write_json_script (const char *attributes, json_object *content,
                   struct bytebuf *out)
{
  bytebuf_printf (out, "<script %s>", attributes);
  const char *text = json_serialize (content, JSON_C_TO_STRING_PLAIN);
  for (const char *comment; (comment = strstr (text, "<!"));
       text = comment + 1)
    {
      bytebuf_bytes (out, text, (size_t)(comment - text));
      bytebuf_text (out, "\\u003c");
    }
  bytebuf_text (out, text);
  bytebuf_text (out, "</script>\n");
}

void
html_page_write (const char *page, json_object *data, struct bytebuf *out)
{
  AUTO_JSON json_object *imports = import_map (page);
  bytebuf_printf (out, "%s<style>\n%s%s</style>\n%s%s",
                  asset_text ("head", "html"), asset_text ("style", "css"),
                  asset_text (page, "css"), asset_text ("header", "html"),
                  asset_text (page, "html"));
  write_json_script ("id=\"data\" type=\"application/json\"", data, out);
  write_json_script ("type=\"importmap\"", imports, out);
  bytebuf_printf (out, "<script type=\"module\">import '#%s';</script>\n",
                  page);
}
