/* How many samples lie in a range of code, for each run of the program.  */

#ifndef GP_GMON_CALLSTACK_SAMPLE_DENSITY_H
#define GP_GMON_CALLSTACK_SAMPLE_DENSITY_H

#include "callstack/graph.h"

struct sample_density
{
  const weight_list *weights;
  uint64_t *before; /* The sum of the weights before each, and of all.  */
  double sample_size;
};

/* Use the first metric that GRAPH, made from RECORDING, has weights for.  */
void sample_density_init (struct sample_density *density,
                          const struct graph *graph,
                          const struct recording *recording);
void sample_density_deinit (struct sample_density *density);

/* START is less than END.  */
double samples_between (const struct sample_density *density, uint64_t start,
                        uint64_t end);

#endif
