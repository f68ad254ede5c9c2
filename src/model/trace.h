/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Samples as a sampler took them: in order, by thread, and with their true
   stacks, at run-time addresses in any number of modules.  */

#ifndef GP_GMON_MODEL_TRACE_H
#define GP_GMON_MODEL_TRACE_H

#include "model/uid_table.h"

/* An address has its segment selector above a 32-bit offset.  */
static inline uint32_t
trace_offset (uint64_t address)
{
  return (uint32_t)address;
}

/* Where a part of a module was loaded.  The parts of a PE file are its
   sections, numbered from 1; an ELF file is one part, which starts at its
   link-time address 0.  */
struct trace_part
{
  unsigned number;
  uint64_t address;
};

struct trace_module
{
  char *path;   /* As the sampler's system spells it.  */
  int64_t date; /* When the file was last modified.  */
  bool is_main;
  VECTOR (struct trace_part) parts;
};

struct trace_sample
{
  uint64_t round; /* How many periods had passed.  */
  uint64_t address;

  /* Return addresses.  The innermost is in the sampled function itself if
     that keeps track of its calls, and otherwise in the nearest caller that
     does.  */
  stack_uid stack;
  uint32_t thread; /* An index into the trace's threads.  */
};

/* A zeroed trace is none.  */
struct trace
{
  uint32_t period;                      /* In microseconds.  */
  VECTOR (struct trace_module) modules; /* In the order of loading.  */
  VECTOR (uint32_t) threads;            /* The system's ids.  */
  VECTOR (struct trace_sample) samples; /* In the order of time.  */
  struct uid_table stacks;              /* Every frame's module is 0.  */
};

static inline bool
trace_is_present (const struct trace *trace)
{
  return trace->period != 0;
}

/* Return NULL if there is none.  */
static inline const struct trace_module *
trace_main_module (const struct trace *trace)
{
  VECTOR_FOR_EACH (module, &trace->modules)
    if (module->is_main)
      return module;
  return NULL;
}

/* Such a module is one part, numbered 0, and the trace's addresses are linear:
   16 times the segment, plus the offset.  */
static inline bool
trace_module_is_real_mode (const struct trace_module *module)
{
  return module->parts.count == 1 && module->parts.items->number == 0;
}

/* The periods from the start to the end of the last sample.  */
static inline uint64_t
trace_rounds (const struct trace *trace)
{
  return trace->samples.count ? VECTOR_LAST (&trace->samples)->round + 1 : 0;
}

#endif
