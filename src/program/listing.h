/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Symbols listed as text: a linker's map, or the output of nm or
   a kernel's kallsyms, where each line is

     ADDRESS [SIZE] CLASS NAME [<tab> anything]  */

#ifndef GP_GMON_PROGRAM_LISTING_H
#define GP_GMON_PROGRAM_LISTING_H

#include "base/bytebuf.h"
#include "program/labels.h"

/* Fill the empty LABELS from TEXT, which came from PATH.  If IMAGE has no
   sections, give it some that cover the listed code.  */
struct error *listing_read_labels (const char *path,
                                   const struct bytebuf *text,
                                   struct image *image, label_list *labels);

/* Fail if the LISTED labels contradict a program's OWN.  Otherwise end each
   that has no size where the program has a function that is not listed.  */
struct error *listing_check (label_list *listed, label_list *own);

#endif
