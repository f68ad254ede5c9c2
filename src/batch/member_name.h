/* The names of a container's members, made safe to use as paths below a
   folder.  The caller frees each result.  */

#ifndef GP_GMON_BATCH_MEMBER_NAME_H
#define GP_GMON_BATCH_MEMBER_NAME_H

#include <archive_entry.h>

/* Return ENTRY's name as a relative path, with "__" in place of each "..".
   Return NULL if that is empty, or if it is part of an experiment.  */
char *member_name (struct archive_entry *entry);

/* If ENTRY, which is called NAME, is a link that stays inside its container,
   return the name that it leads to.  Otherwise return NULL.  */
char *member_link_target (struct archive_entry *entry, const char *name);

#endif
