/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/export/export.h"

const struct export_format export_formats[EXPORT_COUNT] = {
  [EXPORT_FOLDED] = { .write = folded_write },
  [EXPORT_PPROF]
  = { .write = pprof_write, .needs_lines = true, .is_binary = true },
  [EXPORT_HTML]
  = { .write = html_write, .needs_lines = true, .holds_sources = true },
  [EXPORT_JSON] = { .write = json_write, .needs_lines = true },
  [EXPORT_TEXT] = { .write = text_write },
  [EXPORT_CALLGRIND] = { .write = callgrind_write, .needs_lines = true },
};

void
export_write_notes (const struct table *table, const char *prefix,
                    struct bytebuf *out)
{
  VECTOR_FOR_EACH (note, &table->profile->notes)
    {
      AUTO_FREE char *sentence = note_sentence (note);
      AUTO_FREE char *printable = text_printable (sentence);
      bytebuf_printf (out, "%s%s\n", prefix, printable);
    }
}
