/* Finding profiles and programs by their content.  Only regular files are
   opened, and links to folders are followed only where they are named.  */

#ifndef GP_GMON_BATCH_SCAN_H
#define GP_GMON_BATCH_SCAN_H

#include "convert/context.h"

struct unreadable
{
  char *path;
  struct error *error;
};

/* Paths have their folders resolved, so a file has one spelling.  */
struct scan
{
  text_list profiles, programs; /* After scan_finish: sorted, each once.  */
  VECTOR (struct unreadable) unreadable;
};

void scan_deinit (struct scan *scan);

/* Look at the file PATH or at everything under the folder PATH.  */
void scan_path (struct scan *scan, const struct context *context,
                const char *path, bool want_profiles);

/* Likewise for each path in the file LIST: one on a line, or ended by NULs. */
struct error *scan_list (struct scan *scan, const struct context *context,
                         const char *list);

void scan_finish (struct scan *scan);

#endif
