/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The map of Open Watcom's linker.  Its table of segments says where the code
   is.  Its table of symbols mixes code and data, and has no sizes.  */

#ifndef GP_GMON_PROGRAM_WLINK_MAP_H
#define GP_GMON_PROGRAM_WLINK_MAP_H

#include "program/labels.h"

/* Whether a file that starts with the SIZE bytes at HEAD is such a map.  */
bool wlink_is_map (const void *head, size_t size);

/* Return the name that wlink gives PROGRAM's map.  The caller frees it.  */
char *wlink_map_name (const char *program);

/* As listing_read_labels.  The labels point into TEXT, which is changed.  */
struct error *wlink_read_map (const char *path, char *text,
                              struct image *image, label_list *labels);

#endif
