/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "experiment/address_space.h"

#include <limits.h>

#include "base/sort.h"
#include "program/program.h"

enum
{
  UNKNOWN_PC = 0x1000, /* In no object; 0 would mean no PC at all.  */
  FIRST_PC = 0x10000,
  OBJECT_SPACING = 0x1000
};

void
address_space_deinit (struct address_space *space)
{
  arena_deinit (&space->arena);
  free (space->mappings.items);
}

static struct dialect
dialect_for (const struct profile *profile)
{
  struct target target = profile->modules.count
                             ? profile->modules.items[0]->target
                             : (struct target){ 0 };
  struct dialect dialect = { .architecture = target_name (&target),
                             .word_size = target.word_size == 4 ? 4 : 8,
                             .steps_back = target_is_x86 (&target) };

  /* Up to 2.44, an architecture that the viewer does not know is treated as
     SPARC, and its files are read as big-endian.  2.44 knows "riscv64" and
     2.40 does not, so that exact name cannot serve both.  */
  dialect.big_endian
      = !target_is_x86 (&target) && target.machine != EM_AARCH64;
  if (strcmp (dialect.architecture, "riscv64") == 0)
    dialect.architecture = "riscv64 (RISC-V)";
  return dialect;
}

struct error *
address_space_init (struct address_space *space, const struct profile *profile,
                    bool with_code)
{
  space->profile = profile;
  space->dialect = dialect_for (profile);
  uint64_t pc = FIRST_PC;
  for (uint32_t i = 0; i < profile->modules.count; i++)
    {
      const struct image *image = profile->modules.items[i];
      struct mapping mapping = { .image = image, .first_pc = pc };
      struct error *err = program_standin (profile, i, with_code,
                                           &space->arena, &mapping.object);
      if (err)
        return err;
      VECTOR_PUSH (&space->mappings, mapping);

      /* The viewer reads a mapping's size as an int.  */
      if (pc + mapping.object->size > INT_MAX)
        return error_new ("%s: more code than the limit of 2 GiB",
                          image->path);
      pc = round_up (pc + mapping.object->size + 1, OBJECT_SPACING);
    }
  return NULL;
}

static bool
can_step (const struct image *image, uint64_t address)
{
  struct span span = image_span_at (image, address);
  return address != span.start && address + 1 < span.end;
}

uint64_t
address_space_pc (const struct address_space *space, const struct frame *frame,
                  bool is_call)
{
  uint64_t address = frame->address;
  const struct mapping *mapping = frame->module == NO_MODULE
                                      ? NULL
                                      : &space->mappings.items[frame->module];
  if (!mapping || !image_section_at (mapping->image, address))
    return UNKNOWN_PC;
  const struct standin *standin = mapping->object;
  const struct section *place
      = &standin->sections
             .items[VECTOR_RANK (&standin->sections, start, address) - 1];
  /* A call's second byte is in the call whether or not the viewer steps back.
   */
  if (is_call && space->dialect.steps_back
      && can_step (mapping->image, address))
    address++;
  return mapping->first_pc
         + (place->file_offset - mapping->object->first_offset)
         + (address - place->start);
}
