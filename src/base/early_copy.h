/* A copy of a file, made on another core while the caller works.  It has no
   name until it is claimed, so it can never be left behind.  */

#ifndef GP_GMON_BASE_EARLY_COPY_H
#define GP_GMON_BASE_EARLY_COPY_H

#include <pthread.h>
#include <stdbool.h>
#include <sys/stat.h>

/* A zeroed one has not been started.  */
struct early_copy
{
  bool is_running, is_whole;
  pthread_t thread;
  int source, fd;
  const struct stat *original;
};

/* Start copying the open file SOURCE, which ORIGINAL describes, to the file
   system of FOLDER, unless it is too small for that to pay or there is no
   other core.  */
void early_copy_start (struct early_copy *copy, const char *folder, int source,
                       const struct stat *original);
void early_copy_deinit (struct early_copy *copy);

/* Name the copy of SOURCE, as file_create_from would have made it.  Return
   false if there is none.  */
bool early_copy_claim (struct early_copy *copy, int source, int dir,
                       const char *name);

#endif
