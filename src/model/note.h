/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Sentences for the reader of a result.  Each has a kind, so that no output
   has to parse its text.  */

#ifndef GP_GMON_MODEL_NOTE_H
#define GP_GMON_MODEL_NOTE_H

#include "base/text.h"

enum note_kind
{
  NOTE_MEASURED,   /* What the file holds.  */
  NOTE_ESTIMATED,  /* What follows from a model.  */
  NOTE_INFERRED,   /* What only the program's code shows.  */
  NOTE_UNCERTAIN,  /* The largest estimates whose range is wide.  */
  NOTE_UNMEASURED, /* What the file cannot hold.  */
  NOTE_COVERAGE,   /* How much of the measured CPU time the samples cover.  */
  NOTE_THREAD,     /* Which file a thread stands for.  */
  NOTE_REMARK,
  NOTE_WARNING /* The user is also told at once.  */
};

struct note
{
  enum note_kind kind;
  char *text;
};

typedef VECTOR (struct note) note_list;

void note_list_deinit (note_list *notes);

void note_add (note_list *notes, enum note_kind kind, const char *format, ...)
    PRINTF_LIKE (3);

/* Add a note of one KIND for each of TEXTS.  */
void note_add_each (note_list *notes, enum note_kind kind,
                    const text_list *texts);

/* The words that introduce such a note, such as "Measured"; or NULL.  */
const char *note_heading (enum note_kind kind);

/* Return NOTE as a sentence with its heading.  The caller frees it.  */
char *note_sentence (const struct note *note);

#endif
