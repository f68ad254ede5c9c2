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

uint64_t
trace_rounds (const struct trace *trace)
{
  return trace->samples.count ? VECTOR_LAST (&trace->samples)->round + 1 : 0;
}
