/* Reads a program's lines and makes its stand-in on another thread, while the
   profiles are read.  The results wait in the context's caches.  */

#ifndef GP_GMON_CONVERT_READ_AHEAD_H
#define GP_GMON_CONVERT_READ_AHEAD_H

#include "convert/context.h"

struct read_ahead
{
  struct context *context;
  struct image *image;
  enum line_detail detail;
  bool is_running;
  pthread_t thread;
};

/* Fill the zeroed AHEAD, which must then stay where it is.  */
void read_ahead_start (struct read_ahead *ahead, struct context *context,
                       struct image *image, enum line_detail detail);

/* Wait for the thread, if there is one.  */
void read_ahead_finish (struct read_ahead *ahead);

#endif
