/* How much of the machine a batch may use.  Job schedulers limit a process's
   cores, open files and address space.  */

#ifndef GP_GMON_BATCH_RESOURCE_LIMITS_H
#define GP_GMON_BATCH_RESOURCE_LIMITS_H

struct resource_limits
{
  unsigned threads; /* At least 1.  */
  long open_programs;
};

/* WANTED_THREADS is 0 for one on each usable core.  */
struct resource_limits resource_limits_find (unsigned wanted_threads);

#endif
