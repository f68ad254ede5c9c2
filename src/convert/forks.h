/* A forked child's profile starts as a copy of its parent's.  Profiles that
   are added up pass through here, so that what they repeat is counted once.

   They are compared in groups of neighbours, which keeps time linear and
   memory bounded.  The parents of one group stay for the next. */

#ifndef GP_GMON_CONVERT_FORKS_H
#define GP_GMON_CONVERT_FORKS_H

#include "convert/fork_evidence.h"
#include "convert/fork_sites.h"

struct group_member
{
  struct process_profile process;
  char *name;
  uint32_t number; /* Its place among all the profiles, from 1.  */
  bool is_child, may_be_child;
  bool stays; /* For the next group, which may have children of it.  */
};

/* Profiles that are related in one way, and the first such pair.  */
struct relatives
{
  uint32_t count;
  char *child, *parent;
};

/* A zeroed filter is empty.  */
struct fork_filter
{
  bool keeps_calls; /* Take only samples from the children.  */
  struct fork_sites sites;
  VECTOR (struct group_member) group;
  size_t records; /* Added since the last group was settled.  */
  uint32_t files;
  struct relatives shown, likely;
  struct totals removed;
};

void fork_filter_deinit (struct fork_filter *filter);

/* Take over RECORDING, which is normalised and at the link-time addresses of
   IMAGE, and leave it zeroed.  Return whether the group is now full.  */
bool fork_filter_add (struct fork_filter *filter, const struct image *image,
                      const char *name, uint32_t number,
                      struct recording *recording);

/* Take from the group's children what they repeat.  The caller then adds the
   members that do not stay, and starts the next group.  None stays if the
   group IS_LAST.  */
void fork_filter_settle (struct fork_filter *filter, bool is_last);
void fork_filter_next_group (struct fork_filter *filter);

/* Add to WARNINGS what was found.  */
void fork_filter_describe (const struct fork_filter *filter,
                           text_list *warnings);

#endif
