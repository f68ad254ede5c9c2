/* What the linker adds to an ELF program for its calls: the global offset
   table, the dynamic symbols, the IFUNCs and the stubs of the PLT.  */

#ifndef GP_GMON_PROGRAM_LINKAGE_READER_H
#define GP_GMON_PROGRAM_LINKAGE_READER_H

#include "program/labels.h"
#include "program/object.h"

/* Fill IMAGE's linkage.  */
struct error *linkage_read (const struct object *program, struct image *image);

/* Add labels that cover PROGRAM's sections of stubs.  */
struct error *plt_read_labels (const struct object *program,
                               struct image *image, label_list *labels);

#endif
