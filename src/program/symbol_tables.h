/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The tables of an object file that say where its functions are.  Each reader
   appends to LABELS, and keeps the names in IMAGE.  */

#ifndef GP_GMON_PROGRAM_SYMBOL_TABLES_H
#define GP_GMON_PROGRAM_SYMBOL_TABLES_H

#include "program/labels.h"
#include "program/object.h"

/* Read SOURCE's symbol table, and mix it into IMAGE's identity.  PROGRAM is
   SOURCE, or the file that SOURCE was split from.  */
struct error *symtab_read_labels (const struct object *source,
                                  const struct object *program,
                                  struct image *image, label_list *labels);

/* Likewise for the ELF table of this TYPE, SHT_SYMTAB or SHT_DYNSYM.  */
struct error *elf_read_labels (const struct object *source,
                               const struct object *program, unsigned type,
                               struct image *image, label_list *labels);

/* For a program that has debug information but no symbols.  */
struct error *dwarf_read_labels (struct image *image, label_list *labels);

/* Even a stripped program has these.  They have sizes, but no names.  */
struct error *unwind_read_labels (const struct object *program,
                                  const struct image *image,
                                  label_list *labels);

/* Fill IMAGE's linkage.  */
struct error *linkage_read (const struct object *program, struct image *image);

/* Add labels that cover PROGRAM's sections of stubs.  */
struct error *plt_read_labels (const struct object *program,
                               struct image *image, label_list *labels);

#endif
