/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Output for people and for scripts, in which any text stays text.  */

#ifndef GP_GMON_CLI_PRINT_H
#define GP_GMON_CLI_PRINT_H

#include "base/json.h"
#include "model/recording.h"

/* Set the name that diagnostics start with.  */
void print_set_name (const char *name);

/* Print one line, on OUT or as a diagnostic on standard error.  */
void print_line (FILE *out, const char *format, ...) PRINTF_LIKE (2);
void print_diagnostic (const char *format, ...) PRINTF_LIKE (1);

/* Print each as a note, after all that standard output has got so far.  */
void print_notes (const text_list *notes);

/* Print TEXT on standard output, in as many lines as the width asks for.
 * Return their number.  */
size_t print_paragraph (const char *text);

/* The columns that a line on standard output should fit.  */
size_t terminal_width (void);

/* Print and free ERR, if there is one.  Return whether there was none.  */
bool print_unless_ok (struct error *err);

void json_set_totals (json_object *object, const struct totals *totals);

/* Print OBJECT on a line of standard output, and release it.  */
void print_json (json_object *object);

#endif
