/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A page that needs nothing else: a style sheet, markup, scripts, and the data
   that the scripts show.  Users' text is only ever in the data, and the
   scripts only ever set it as text.  */

#ifndef GP_GMON_REPORT_EXPORT_HTML_PAGE_H
#define GP_GMON_REPORT_EXPORT_HTML_PAGE_H

#include "base/bytebuf.h"
#include "base/json.h"

/* Append a run of numbers to a number_list.  Scripts read such a list with
   records().  */
#define PUSH_RUN(list, ...)                                                   \
  do                                                                          \
    {                                                                         \
      const uint64_t run[] = { __VA_ARGS__ };                                 \
      for (size_t field = 0; field < ARRAY_SIZE (run); field++)               \
        VECTOR_PUSH (list, run[field]);                                       \
    }                                                                         \
  while (0)

/* The files of report/html, which the build turns into strings.  */
extern const struct html_asset
{
  const char *file, *text;
} html_assets[];

#define PAGE_PROFILE "profile"
#define PAGE_COMPARE "compare"
#define PAGE_OVERVIEW "overview"

/* Write the page that html/PAGE.html, PAGE.css and PAGE.js make up.  Scripts
   are modules, and import html/NAME.js as '#NAME'.  */
void html_page_write (const char *page, json_object *data,
                      struct bytebuf *out);

#endif
