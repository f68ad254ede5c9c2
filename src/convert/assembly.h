/* One profile, put together from the recordings of one program.  */

#ifndef GP_GMON_CONVERT_ASSEMBLY_H
#define GP_GMON_CONVERT_ASSEMBLY_H

#include "convert/context.h"
#include "convert/facts.h"

struct assembly
{
  struct context *context;
  struct image *image;
  struct profile profile;
  struct facts facts;
  struct recording sum;   /* What is still to be turned into stacks.  */
  uint32_t trace_threads; /* Of all traces so far.  */
  uint64_t trace_end;     /* Of the latest, in microseconds.  */
};

void assembly_init (struct assembly *assembly, struct context *context,
                    struct image *image);
void assembly_deinit (struct assembly *assembly);

/* Check the recordings of the file PATH against the image, and add them.  Of
   several processes, those of other programs are left out with a warning.
   RECORDINGS is then fit only to be released.  */
struct error *assembly_add_file (struct assembly *assembly, const char *path,
                                 recording_list *recordings);

/* Add one recording, whose load bias is known.  */
struct error *assembly_add (struct assembly *assembly, const char *path,
                            struct recording *recording, uint64_t bias);

/* Add a recording that is a trace, and so names its own modules; the image may
   be NULL.  For PROGRAMS see modules.h.  */
struct error *assembly_add_trace (struct assembly *assembly, const char *path,
                                  const struct recording *recording,
                                  const text_list *programs);

/* Complete the profile.  Fail if there is nothing in it.  */
struct error *assembly_finish (struct assembly *assembly);

/* Whether IMAGE has the symbols for RECORDING.  The dynamic linker counts only
   calls to exported functions, which even a stripped library names.  */
static inline bool
assembly_can_name (const struct image *image,
                   const struct recording *recording)
{
  return !image->stripped || recording->range_rule == RANGE_CODE_PAGES;
}

/* Fail, with the cure, if it has not.  */
struct error *assembly_check_symbols (const struct image *image,
                                      const struct recording *recording);

#endif
