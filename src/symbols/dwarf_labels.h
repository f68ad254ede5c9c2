/* The functions of a program that has debug information but no symbols.  */

#ifndef GP_GMON_SYMBOLS_DWARF_LABELS_H
#define GP_GMON_SYMBOLS_DWARF_LABELS_H

#include "symbols/labels.h"

struct error *dwarf_read_labels (struct image *image, label_list *labels);

#endif
