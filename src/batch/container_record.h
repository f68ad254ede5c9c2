/* What became of each profile in a container, kept in the output tree so that
   an unchanged container need not be read again.  A record that is missing or
   damaged costs only that reading.  */

#ifndef GP_GMON_BATCH_CONTAINER_RECORD_H
#define GP_GMON_BATCH_CONTAINER_RECORD_H

#include "batch/mirror.h"
#include "batch/scan.h"

struct member_outcome
{
  struct profile_facts member;
  char *failure; /* Empty if it has an experiment.  */
};

typedef VECTOR (struct member_outcome) container_record;

void container_record_deinit (container_record *record);

/* FAILURE may be NULL.  */
void container_record_add (container_record *record,
                           struct profile_facts member,
                           const struct error *failure);

/* PROGRAMS is a hash of the programs that the batch can choose from.  A
   failure stands only as long as they are the same.  */
void container_record_save (container_record *record,
                            const struct mirror *mirror,
                            const struct found_file *container,
                            uint64_t programs);

/* Fill the empty RECORD, and return whether all of it is still true.  */
bool container_record_load (container_record *record,
                            const struct mirror *mirror,
                            const struct found_file *container,
                            uint64_t programs);

#endif
