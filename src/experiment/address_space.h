/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The object files that the viewer reads names, lines and code from, and the
   PCs by which an experiment refers to them.  The viewer uses a PC only to
   find an object and an offset in it, so objects are simply laid end to end.

   Each module's object is a stand-in (standin.h).  That of a large program has
   only the functions in the profile's stacks.  */

#ifndef GP_GMON_EXPERIMENT_ADDRESS_SPACE_H
#define GP_GMON_EXPERIMENT_ADDRESS_SPACE_H

#include "model/profile.h"
#include "program/standin.h"

/* How an experiment is encoded for its architecture, so that every version of
   gprofng reads the same thing from it.  */
struct dialect
{
  const char *architecture;
  unsigned word_size;
  bool big_endian; /* Of the binary files.  */
  bool steps_back; /* Recent viewers subtract 1 from each PC in a stack.  */
};

struct mapping
{
  const struct image *image;
  struct standin *object;
  uint64_t first_pc;
};

/* One experiment's objects.  */
struct address_space
{
  const struct profile *profile;
  struct dialect dialect;
  VECTOR (struct mapping) mappings; /* One for each module.  */
  struct arena arena; /* Has the objects that no program keeps.  */
};

/* Fill the zeroed SPACE.  It refers to PROFILE.  */
struct error *address_space_init (struct address_space *space,
                                  const struct profile *profile,
                                  bool with_code);
void address_space_deinit (struct address_space *space);

/* Return the PC for FRAME, which is either a call or a sample's leaf.  */
uint64_t address_space_pc (const struct address_space *space,
                           const struct frame *frame, bool is_call);

#endif
