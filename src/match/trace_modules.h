/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The modules of a trace: which file each is, and where it was loaded.  */

#ifndef GP_GMON_MATCH_TRACE_MODULES_H
#define GP_GMON_MATCH_TRACE_MODULES_H

#include "match/search.h"

struct loaded_module
{
  struct image *image; /* Or NULL.  */
  uint64_t bias;       /* Of the offsets, modulo 2^32.  */
  char *absence;       /* Without an image: the module's name, and why.  */
};

typedef VECTOR (struct loaded_module) loaded_module_list;

void loaded_module_list_deinit (loaded_module_list *loaded);

/* Judge whether IMAGE is TRACE's MODULE.  */
struct fit trace_judge_module (const struct trace *trace,
                               const struct trace_module *module,
                               const struct image *image, struct bias given);

/* Fill the empty MODULES with an item for each module of RECORDING's trace.
   The program that the user named, if any, was loaded with NAMED_BIAS.  */
struct error *trace_find_modules (struct programs *programs,
                                  struct profile_file *file,
                                  struct recording *recording,
                                  uint64_t named_bias,
                                  loaded_module_list *modules);

/* Fail, with a next step, if none of MODULES was found.  */
struct error *trace_check_modules (const struct trace *trace,
                                   const loaded_module_list *modules);

/* A blank and a sentence on samples that are in none of TRACE's modules.  */
const char *trace_explain_outside (const struct trace *trace);

#endif
