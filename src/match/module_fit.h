/* The evidence on whether a file is one of the modules that a trace names.  */

#ifndef GP_GMON_MATCH_MODULE_FIT_H
#define GP_GMON_MATCH_MODULE_FIT_H

#include "model/image.h"
#include "model/trace.h"

/* Work out the BIAS if IMAGE is TRACE's MODULE, unless one is GIVEN.  Return
   NULL, or the evidence that it is not, which the caller frees.  */
char *module_objection (const struct trace *trace,
                        const struct trace_module *module,
                        const struct image *image, const uint64_t *given,
                        uint64_t *bias);

#endif
