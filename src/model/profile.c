/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/profile.h"

#include <inttypes.h>

#include "base/map.h"
#include "base/sort.h"

void
profile_deinit (struct profile *profile)
{
  arena_deinit (&profile->arena);
  free (profile->modules.items);
  free (profile->lines.items);
  text_list_deinit (&profile->counters);
  uid_table_deinit (&profile->stacks);
  uid_table_deinit (&profile->leaves);
  free (profile->samples.items);
  free (profile->times.items);
  map_deinit (&profile->runs.functions);
  note_list_deinit (&profile->notes);
  free (profile->facts.items);
  free (profile->library_calls.items);
  text_list_deinit (&profile->files);
  free (profile->file_of_thread.items);
  free (profile->file_ranges.items);
  free (profile->sources.items);
}

void
profile_add_sample (struct profile *profile, struct frame place,
                    uint32_t thread, uint32_t metric, uint64_t value)
{
  struct sample sample
      = { .value = value,
          .leaf = uid_table_push (&profile->leaves, STACK_EMPTY, place.module,
                                  place.address),
          .callers = place.parent,
          .thread = thread & LAST_THREAD,
          .metric = metric & (METRIC_LIMIT - 1U) };
  VECTOR_PUSH (&profile->samples, sample);
}

struct error *
counter_metric (text_list *counters, const char *title, uint32_t *metric)
{
  uint32_t index = 0;
  while (index < counters->count
         && strcmp (counters->items[index], title) != 0)
    index++;
  *metric = METRIC_FIRST_COUNTER + index;
  if (*metric == METRIC_LIMIT)
    return error_new ("more than the limit of %" PRIu32 " different counters",
                      index);
  if (index == counters->count)
    text_list_add (counters, "%s", title);
  return NULL;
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
        duration
            = max_u64 (duration, profile->has_timeline
                                     ? profile_sample_time (profile, sample)
                                           + sample->value
                                     : thread_time);
      }
  return duration;
}

static void
add_span (const struct image *image, uint64_t address, struct map *seen,
          span_list *spans)
{
  struct span span = image_span_at (image, address);
  if (image_section_at (image, address)
      && map_insert (seen, &span.start, sizeof span.start)->number
             == spans->count)
    VECTOR_PUSH (spans, span);
}

void
profile_used_spans (const struct profile *profile, uint32_t module,
                    span_list *spans)
{
  const struct image *image = profile->modules.items[module];
  CLEANUP (map_deinit) struct map seen = { 0 };
  VECTOR_FOR_EACH (leaf, &profile->leaves.frames)
    if (leaf->module == module)
      add_span (image, leaf->address, &seen, spans);
  VECTOR_FOR_EACH (frame, &profile->stacks.frames)
    if (frame->module == module)
      add_span (image, frame->address, &seen, spans);
  VECTOR_SORT (spans, start);
}

const struct line_row *
profile_line_at (const struct profile *profile, uint32_t module,
                 uint64_t address)
{
  const struct line_table *table = profile_line_table (profile, module);
  const struct function *function
      = table ? image_function_at (table->image, address) : NULL;
  if (!function)
    return NULL;
  const struct function_lines *lines = line_table_function (table, function);
  return line_chain_shown (table, lines, line_chain_at (lines, address));
}

struct line_chain
profile_chain_at (const struct profile *profile, uint32_t module,
                  uint64_t address, bool is_sample)
{
  const struct line_table *table = profile_line_table (profile, module);
  const struct function *function
      = table ? image_function_at (table->image, address) : NULL;
  if (!function)
    return (struct line_chain){ 0 };
  struct line_chain chain
      = line_chain_at (line_table_function (table, function), address);
  return is_sample || address != function->start
             ? chain
             : (struct line_chain){ line_chain_outermost (chain), NULL };
}

const struct function_facts *
profile_facts_at (const struct profile *profile, uint64_t start)
{
  size_t rank = VECTOR_RANK (&profile->facts, start, start);
  return rank && profile->facts.items[rank - 1].start == start
             ? &profile->facts.items[rank - 1]
             : NULL;
}

uint32_t
profile_main_metric (const struct profile *profile)
{
  return profile->counters.count && profile_total (profile, METRIC_TIME) == 0
             ? METRIC_FIRST_COUNTER
             : METRIC_TIME;
}
