/* Symbols listed as text, by nm or in a kernel's kallsyms:

     ADDRESS [SIZE] CLASS NAME [<tab> anything]  */

#ifndef GP_GMON_SYMBOLS_LISTING_H
#define GP_GMON_SYMBOLS_LISTING_H

#include "base/bytebuf.h"
#include "symbols/labels.h"

/* Fill the empty LABELS from TEXT, which came from PATH.  If IMAGE has no
   sections, give it some that cover the listed code.  */
struct error *listing_read_labels (const char *path,
                                   const struct bytebuf *text,
                                   struct image *image, label_list *labels);

#endif
