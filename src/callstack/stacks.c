#include "callstack/stacks.h"

#include "callstack/graph_builder.h"
#include "callstack/synth.h"

struct error *
stacks_add (const struct recording *recording, enum stack_mode mode,
            uint32_t thread, struct profile *profile, uint64_t *inferred_time)
{
  CLEANUP (graph_deinit) struct graph graph = { 0 };
  struct error *err = graph_build (&graph, recording, mode, profile);
  /* Arcs that count samples say nothing of loops, and share time as it was. */
  if (recording->arcs_are_samples)
    mode = STACKS_RECORDED;
  if (!err)
    *inferred_time += synth_stacks (&graph, mode, thread, profile);
  return err;
}
