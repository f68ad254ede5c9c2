/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/note.h"

#include <stdarg.h>

void
note_list_deinit (note_list *notes)
{
  VECTOR_FOR_EACH (note, notes)
    free (note->text);
  free (notes->items);
}

void
note_add (note_list *notes, enum note_kind kind, const char *format, ...)
{
  va_list args;
  va_start (args, format);
  VECTOR_PUSH (notes, (struct note){ kind, xvasprintf (format, args) });
  va_end (args);
}

void
note_add_each (note_list *notes, enum note_kind kind, const text_list *texts)
{
  VECTOR_FOR_EACH (text, texts)
    note_add (notes, kind, "%s", *text);
}

const char *
note_heading (enum note_kind kind)
{
  static const char *const headings[] = {
    [NOTE_MEASURED] = "Measured",
    [NOTE_ESTIMATED] = "Estimated",
    [NOTE_INFERRED] = "Inferred",
    [NOTE_UNCERTAIN] = "Uncertain inclusive values",
    [NOTE_UNMEASURED] = "Not in the profile",
  };
  return kind < ARRAY_SIZE (headings) ? headings[kind] : NULL;
}

char *
note_sentence (const struct note *note)
{
  const char *heading = note_heading (note->kind);
  return heading ? concat (heading, ": ", note->text, NULL)
                 : xstrdup (note->text);
}
