/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Images from object files and symbol listings.  These functions may be called
   from several threads: they take turns, since libbfd is not thread-safe.  */

#ifndef GP_GMON_PROGRAM_SYMBOLS_H
#define GP_GMON_PROGRAM_SYMBOLS_H

#include "model/image.h"

/* Fill the zeroed IMAGE from the executable or library at PATH.  SYMBOLS_PATH
   names a debug file or a listing to take the symbols from; without it, a
   debug link or build id is followed if the file lacks symbols or lines.
   Either path may be NULL.  A stripped file is no error: see the image's
   STRIPPED.  Errors name the file.  */
struct error *symbols_load (const char *path, const char *symbols_path,
                            struct image *image);

/* Load only as much of PATH as shows which profiles it can have written.  For
   most programs, IMAGE then has just the dynamic symbols.  SYMBOL_KINDS gets a
   bit each for lines, a symbol table and a debug link.  */
struct error *symbols_load_outline (const char *path, struct image *image,
                                    unsigned *symbol_kinds);

/* Whether PATH starts like an ELF, PE or DOS file, or is a map that stands for
   a program.  After an I/O error this is true, so that loading reports it.  */
bool symbols_is_program (const char *path);

/* Whether a file that starts with HEAD is worth loading in a search.  */
bool symbols_may_be_in (const struct bytebuf *head);

#endif
