/* The file data.frameinfo: each stack as one PC and a link to its tail.  */

#ifndef GP_GMON_EXPERIMENT_FRAMEINFO_H
#define GP_GMON_EXPERIMENT_FRAMEINFO_H

#include "experiment/objects.h"

#define FRAMEINFO_FILE "data.frameinfo"

/* The viewer takes 0 for no UID, and hashes from bit 4 up.  */
static inline uint64_t
frameinfo_uid (stack_uid stack)
{
  return ((uint64_t)stack + 1) << 4;
}

void frameinfo_write (struct address_space *space, struct bytebuf *out);

#endif
