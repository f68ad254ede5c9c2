/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From symbols, whatever their source, to an image's functions and
   landmarks.  */

#ifndef GP_GMON_PROGRAM_LABELS_H
#define GP_GMON_PROGRAM_LABELS_H

#include "model/image.h"

/* Of several labels at one address, the highest rank gives the name.  */
enum label_rank
{
  LABEL_LOCAL,
  LABEL_GLOBAL,
  LABEL_FUNCTION, /* Of function type, but not one that gprofng names.  */
  LABEL_DECLARED, /* As FUNCTION_DECLARED.  */
  LABEL_STUB
};

struct label
{
  uint64_t address;
  uint64_t size;    /* 0 if unknown.  */
  const char *name; /* Lives as long as the image.  */
  uint32_t unit;
  enum label_rank rank;
};

typedef VECTOR (struct label) label_list;

/* Return a copy of NAME and SUFFIX that lives as long as IMAGE.  */
char *names_join (struct image *image, const char *name, const char *suffix);

/* Return the number of a new unit, for the local symbols of the file NAME.  */
uint32_t names_add_unit (struct image *image, const char *name);

/* Mix BYTES into IMAGE's identity, a hash of all that it was loaded from.  */
void identity_add (struct image *image, const void *bytes, size_t size);

/* Remove what 32-bit Windows compilers add to a name: "_f", "_f@8" and "@f@8"
   all become "f".  NAME is changed, and the result points into it.  */
char *pe_undecorate (char *name);

/* Take note of LABEL, which may lie anywhere, if it is a landmark.  */
void label_note_landmark (const struct label *label, struct image *image);

/* Whether LABEL only marks a place, and is no name for the code there.  */
bool label_is_marker (const struct label *label);

/* Sort LABELS, and leave only the best one at each address.  */
void labels_merge (label_list *labels);

/* Return one of the sorted LABELS that is at ADDRESS, or NULL.  */
const struct label *labels_find (const label_list *labels, uint64_t address);

/* Make IMAGE's functions from LABELS, in any order.  Its sections must be
   there; labels outside them are ignored.  */
void labels_to_functions (label_list *labels, struct image *image);

#endif
