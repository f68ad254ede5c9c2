/* From one recording's bins and arcs, and its program's code, to its stacks
   and to what it proves about them.  doc/stacks.md gives the model.  */

#ifndef GP_GMON_CALLSTACK_ESTIMATE_H
#define GP_GMON_CALLSTACK_ESTIMATE_H

#include "callstack/proved_ranges.h"
#include "callstack/synth.h"

struct estimate
{
  struct stack_list stacks;
  struct proved_ranges ranges;
  uint64_t mcount; /* See call_sites_mcount.  */
  uint64_t
      calls_without_site; /* The code has no call where their arcs start.  */
};

/* Fill the zeroed ESTIMATE from RECORDING, which is of IMAGE and may be
   changed. See proved_ranges_init for ONE_OF_MANY.  */
struct error *estimate_init (struct estimate *estimate,
                             struct recording *recording,
                             const struct image *image, enum stack_mode mode,
                             bool one_of_many);
void estimate_deinit (struct estimate *estimate);

#endif
