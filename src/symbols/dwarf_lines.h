/* Whole line tables, DWARF 2 to 5.  libbfd can only be asked for one address
   at a time.  */

#ifndef GP_GMON_SYMBOLS_DWARF_LINES_H
#define GP_GMON_SYMBOLS_DWARF_LINES_H

#include "model/image.h"
#include "symbols/dwarf_data.h"

/* Fill IMAGE's empty line table; its sections and functions must be there.
   Code whose table is damaged is left without lines.  */
void dwarf_read_lines (struct dwarf *dwarf, struct image *image);

#endif
