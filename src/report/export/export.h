/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Formats for other viewers, made from the same stacks as an experiment.  */

#ifndef GP_GMON_REPORT_EXPORT_EXPORT_H
#define GP_GMON_REPORT_EXPORT_EXPORT_H

#include "base/bytebuf.h"
#include "report/table.h"

enum
{
  EXPORT_FOLDED,
  EXPORT_PPROF,
  EXPORT_HTML,
  EXPORT_JSON,
  EXPORT_TEXT,
  EXPORT_CALLGRIND,
  EXPORT_COUNT
};

/* These formats spell out every stack, so they can outgrow their input.  */
#define EXPORT_SIZE_LIMIT ((size_t)1 << 30)

/* These show that a file is an earlier export, which may be replaced.  */
#define TEXT_MARK "Flat profile:\n Written by gp-gmon."
#define CALLGRIND_MARK "\ncreator: gp-gmon\n"

typedef struct error *export_writer (const struct table *table,
                                     struct bytebuf *out);

struct export_format
{
  export_writer *write;
  bool needs_lines;   /* Whether to load the modules' line tables first.  */
  bool holds_sources; /* Whether it quotes the profile's source files.  */
  bool is_binary;
};

extern const struct export_format export_formats[EXPORT_COUNT];

export_writer folded_write, pprof_write, html_write, json_write, text_write,
    callgrind_write;

/* Write each of TABLE's notes on a line that starts with PREFIX.  */
void export_write_notes (const struct table *table, const char *prefix,
                         struct bytebuf *out);

/* Write an experiment's TABLE_FILE, for which nothing is demangled.  */
export_writer json_write_symbols;

#endif
