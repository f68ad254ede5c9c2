/* A conversion is so short that page faults are much of its time.  */

#ifndef GP_GMON_HEAP_H
#define GP_GMON_HEAP_H

/* Make malloc reuse what is freed, and take memory in huge pages.  This is
   only advice: nothing depends on it.  */
void heap_tune (void);

#endif
