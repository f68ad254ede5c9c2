/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One program, with all that is ever read from it or made of it.  Its image
   has the file, the symbols and their shown names.  The decoded code, the
   lines and the stand-in are each made on first use, under the image's lock,
   so any number of conversions and threads share them.  All is freed together.

   Most code needs only the image, which leads back to its program.  */

#ifndef GP_GMON_PROGRAM_PROGRAM_H
#define GP_GMON_PROGRAM_PROGRAM_H

#include "model/profile.h"
#include "program/dwarf/debug_info.h"
#include "program/inlined_image.h"
#include "program/machine/references.h"
#include "program/standin.h"

/* The lines of all of a program's functions, or of some.  */
struct program_lines
{
  struct line_table table;
  struct inlined_image inlined; /* Has no rows if nothing was inlined.  */
  text_list warnings;
};

/* Hashes of the questions about the code that had the answer "yes".  Runs of
   one program mostly have the same arcs, so few need decoding again.  Any
   thread may use it, and a check that finds no room is just repeated.  */
struct passed_checks
{
  _Atomic uint64_t *hashes;
  size_t mask; /* One less than their number, which is a power of 2.  */
};

static inline bool
check_has_passed (struct passed_checks checks, uint64_t hash)
{
  return checks.hashes[hash & checks.mask] == hash;
}

static inline void
check_set_passed (struct passed_checks checks, uint64_t hash)
{
  atomic_store_explicit (&checks.hashes[hash & checks.mask], hash,
                         memory_order_relaxed);
}

/* The image's arena owns what the other members point to.  */
struct program
{
  struct image image;
  struct code_cache code;
  struct debug_info *debug[DETAIL_COUNT];    /* Only if it is large.  */
  struct program_lines *lines[DETAIL_COUNT]; /* Only if it is small.  */
  struct map standins;
  struct passed_checks checks;
  unsigned check_rounds;    /* How often they were asked for.  */
  uint64_t code_hash;       /* 0 until it is needed.  */
  atomic_bool is_converted; /* Whether its stand-in was asked for.  */
};

/* Prepare the zeroed PROGRAM, which must not move afterwards.  Its image is
   then filled, as by symbols_load.  */
void program_init (struct program *program);
void program_deinit (struct program *program);

/* Return IMAGE's decoded code, or NULL if it cannot be decoded.  */
struct code_cache *program_code (const struct image *image);

/* Return the table that all of IMAGE's profiles share.  */
struct passed_checks program_checks (const struct image *image);

/* Return image_hash_code for IMAGE, reading its code only once.  */
uint64_t program_hash_code (const struct image *image);

/* Set *LINES for PROFILE's MODULE, which has debug information.  gprofng reads
   a build's lines from the first experiment that it loads, so all profiles of
   a small program share the lines of every function.  Those of a large program
   are trimmed to the functions in PROFILE's stacks, and belong to PROFILE.  */
struct error *program_lines (struct profile *profile, uint32_t module,
                             enum line_detail detail,
                             struct program_lines **lines);

/* Set *STANDIN for PROFILE's MODULE.  It is trimmed as the lines are, and
   belongs to ARENA unless the program keeps it.  */
struct error *program_standin (const struct profile *profile, uint32_t module,
                               bool with_code, struct arena *arena,
                               struct standin **standin);

#endif
