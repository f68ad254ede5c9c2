#include "model/profile.h"

void
profile_deinit (struct profile *profile)
{
  free (profile->modules.items);
  text_list_deinit (&profile->counters);
  uid_table_deinit (&profile->stacks);
  free (profile->samples.items);
  text_list_deinit (&profile->notes);
  text_list_deinit (&profile->files);
  free (profile->file_of_thread.items);
}

uint32_t
profile_counter (struct profile *profile, const char *title)
{
  uint32_t index = 0;
  while (index < profile->counters.count
         && strcmp (profile->counters.items[index], title) != 0)
    index++;
  if (index == profile->counters.count)
    text_list_add (&profile->counters, "%s", title);
  return METRIC_FIRST_COUNTER + index;
}

uint64_t
profile_total (const struct profile *profile, uint32_t metric)
{
  uint64_t total = 0;
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->metric == metric)
      total += sample->value;
  return total;
}

uint64_t
profile_duration (const struct profile *profile)
{
  /* Without a timeline, each thread's samples stand together.  */
  uint64_t duration = 0, thread_time = 0;
  uint32_t thread = 0;
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->metric == METRIC_TIME)
      {
        thread_time
            = (sample->thread == thread ? thread_time : 0) + sample->value;
        thread = sample->thread;
        duration = max_u64 (duration, profile->has_timeline
                                          ? sample->time + sample->value
                                          : thread_time);
      }
  return duration;
}

uint32_t
profile_main_metric (const struct profile *profile)
{
  return profile->counters.count && profile_total (profile, METRIC_TIME) == 0
             ? METRIC_FIRST_COUNTER
             : METRIC_TIME;
}
