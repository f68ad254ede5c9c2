#include "convert/forks.h"

#include <inttypes.h>

#include "base/sort.h"
#include "convert/inherited_calls.h"

enum
{
  GROUP_FILES = 256,
  GROUP_RECORDS = 1 << 19,

  /* If only a library could fork, a group stays small enough for the cache. */
  SMALL_GROUP_RECORDS = 1 << 15
};

/* A member, with the keys that put parents before their children.  */
struct ranked_member
{
  uint64_t samples_below_limit, calls;
  struct group_member *member;
};

typedef VECTOR (struct group_member *) member_list;

static void
member_deinit (struct group_member *member)
{
  recording_deinit (&member->process.recording);
  free (member->name);
}

static void
relatives_deinit (struct relatives *relatives)
{
  free (relatives->child);
  free (relatives->parent);
}

void
fork_filter_deinit (struct fork_filter *filter)
{
  VECTOR_FOR_EACH (member, &filter->group)
    member_deinit (member);
  free (filter->group.items);
  fork_sites_deinit (&filter->sites);
  relatives_deinit (&filter->shown);
  relatives_deinit (&filter->likely);
}

bool
fork_filter_add (struct fork_filter *filter, const struct image *image,
                 const char *name, uint32_t number,
                 struct recording *recording)
{
  struct totals totals = recording_totals (recording);
  bool is_report = report_is_present (&recording->report);
  filter->records += recording_size (recording);
  VECTOR_PUSH (&filter->group,
               (struct group_member){ .process = { .recording = *recording,
                                                   .samples = totals.samples,
                                                   .calls = totals.calls },
                                      .name = xstrdup (name),
                                      .number = number });
  *recording = (struct recording){ 0 };

  /* One profile alone does not pay for the look through the symbols.  Nor do
     reports, which are not compared.  */
  if (++filter->files == 2 && !is_report)
    fork_sites_init (&filter->sites, image);
  size_t limit = filter->sites.can_fork ? GROUP_RECORDS : SMALL_GROUP_RECORDS;
  return filter->files % GROUP_FILES == 0
         || (filter->files > 1 && filter->records > limit);
}

static void
note_relatives (struct relatives *relatives, const struct group_member *child,
                const struct group_member *parent)
{
  if (relatives->count++)
    return;
  relatives->child = xstrdup (child->name);
  relatives->parent = xstrdup (parent->name);
}

static void
note_removed (struct totals *removed, const struct totals *before,
              const struct totals *after)
{
  removed->samples += before->samples - after->samples;
  removed->calls += before->calls - after->calls;
  removed->seconds += before->seconds - after->seconds;
}

static void
remove_repeats (struct fork_filter *filter, struct group_member *child,
                struct group_member *parent)
{
  struct recording *copy = &child->process.recording;
  struct totals before = recording_totals (copy);
  if (!filter->keeps_calls)
    inherited_calls_remove (copy, &parent->process.recording, &filter->sites);
  copy->histograms.items->bins.count = 0;
  struct totals after = recording_totals (copy);
  note_removed (&filter->removed, &before, &after);
  note_relatives (&filter->shown, child, parent);
  child->is_child = parent->stays = true;
}

/* Of the PARENTS that could be CHILD's, the last has the fewest samples, and
   so the least that CHILD does not share.  */
static void
find_parent (struct fork_filter *filter, struct group_member *child,
             const member_list *parents)
{
  const struct group_member *likely = NULL;
  for (size_t i = parents->count; i-- > 0;)
    {
      struct group_member *parent = parents->items[i];
      enum kinship kinship = fork_evidence_weigh (
          &child->process, &parent->process, parents->count, filter->files);
      if (kinship == KINSHIP_SHOWN)
        {
          remove_repeats (filter, child, parent);
          return;
        }
      if (kinship == KINSHIP_LIKELY)
        likely = parent;
    }
  if (likely && !child->may_be_child)
    note_relatives (&filter->likely, child, likely);
  child->may_be_child |= likely != NULL;
}

static void
find_parents (struct fork_filter *filter)
{
  AUTO_VECTOR VECTOR (struct ranked_member) ranked = { 0 };
  VECTOR_FOR_EACH (member, &filter->group)
    {
      struct process_profile *process = &member->process;
      process->reached_fork
          = fork_sites_were_reached (&filter->sites, &process->recording);
      VECTOR_PUSH (&ranked,
                   (struct ranked_member){ UINT64_MAX - process->samples,
                                           process->calls, member });
    }
  VECTOR_SORT_THEN (&ranked, samples_below_limit,
                    offsetof (struct ranked_member, calls));

  AUTO_VECTOR member_list parents = { 0 };
  VECTOR_FOR_EACH (each, &ranked)
    {
      find_parent (filter, each->member, &parents);
      if (!each->member->is_child)
        VECTOR_PUSH (&parents, each->member);
    }
}

void
fork_filter_settle (struct fork_filter *filter, bool is_last)
{
  if (filter->sites.image)
    find_parents (filter);
  VECTOR_FOR_EACH (member, &filter->group)
    {
      member->stays |= member == VECTOR_LAST (&filter->group);
      member->stays &= !is_last && !member->is_child;
    }
}

void
fork_filter_next_group (struct fork_filter *filter)
{
  size_t kept = 0;
  VECTOR_FOR_EACH (member, &filter->group)
    if (member->stays)
      {
        member->stays = false;
        filter->group.items[kept++] = *member;
      }
    else
      member_deinit (member);
  filter->group.count = kept;
  filter->records = 0;
}

static char *
name_children (const struct relatives *relatives)
{
  uint32_t others = relatives->count - 1;
  return others ? xasprintf ("%s, like %" PRIu32 " other file%s,",
                             relatives->child, others, plural (others))
                : xstrdup (relatives->child);
}

void
fork_filter_describe (const struct fork_filter *filter, text_list *warnings)
{
  const struct totals *removed = &filter->removed;
  if (filter->shown.count)
    {
      AUTO_FREE char *children = name_children (&filter->shown);
      text_list_add (
          warnings,
          "%s is from a forked child, and repeats what %s has from before the "
          "fork. That is counted once: %" PRIu64 " sample%s (%.2f s) and "
          "%" PRIu64 " call%s were left out. Other calls may be repeated too, "
          "and a child's own time is never sampled.",
          children, filter->shown.parent, removed->samples,
          plural (removed->samples), removed->seconds, removed->calls,
          plural (removed->calls));
    }
  if (filter->likely.count)
    {
      AUTO_FREE char *children = name_children (&filter->likely);
      text_list_add (
          warnings,
          "%s may be from a forked child that repeats what %s has from before "
          "the fork, but a run of its own could look the same. So it is "
          "counted in full. A child's own time is never sampled; for true "
          "times, convert only the parents' files.",
          children, filter->likely.parent);
    }
}
