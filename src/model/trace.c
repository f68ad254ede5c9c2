#include "model/trace.h"

void
trace_deinit (struct trace *trace)
{
  VECTOR_FOR_EACH (module, &trace->modules)
    {
      free (module->path);
      free (module->parts.items);
    }
  free (trace->modules.items);
  free (trace->threads.items);
  free (trace->samples.items);
  uid_table_deinit (&trace->stacks);
}

double
trace_duration (const struct trace *trace)
{
  uint64_t rounds
      = trace->samples.count ? VECTOR_LAST (&trace->samples)->round + 1 : 0;
  return (double)rounds * trace->period / 1e6;
}
