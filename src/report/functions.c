#include "report/functions.h"

#include <inttypes.h>

#include "base/sort.h"

/* A function's first frame, and what decides its place in the list.  */
struct tally
{
  uint64_t self, calls;
  struct frame frame;
  uint32_t number; /* In the order of discovery.  */
};

struct builder
{
  const struct profile *profile;
  struct uid_table numbers; /* Of each module and start address.  */
  VECTOR (struct tally) tallies;
};

static void
builder_deinit (struct builder *builder)
{
  uid_table_deinit (&builder->numbers);
  free (builder->tallies.items);
}

/* Return FRAME moved to the start of its function.  All addresses outside the
   modules' code are one unknown function.  */
static struct frame
function_start (const struct profile *profile, struct frame frame)
{
  if (frame.module == NO_MODULE)
    return (struct frame){ .address = frame.address == TRUNCATED_ADDRESS
                                          ? TRUNCATED_ADDRESS
                                          : 0,
                           .module = NO_MODULE };
  const struct image *image = profile->modules.items[frame.module];
  if (!image_section_at (image, frame.address))
    return (struct frame){ .module = NO_MODULE };
  return (struct frame){ .address = image_span_at (image, frame.address).start,
                         .module = frame.module };
}

static uint32_t
number_of (struct builder *builder, struct frame frame)
{
  frame = function_start (builder->profile, frame);
  uint32_t number = uid_table_push (&builder->numbers, STACK_EMPTY,
                                    frame.module, frame.address)
                    - STACK_FIRST;
  if (number == builder->tallies.count)
    VECTOR_PUSH (&builder->tallies,
                 (struct tally){ .frame = frame, .number = number });
  return number;
}

static void
count_samples (struct builder *builder, struct function_list *functions,
               uint32_t metric)
{
  const struct profile *profile = builder->profile;
  VECTOR_FOR_EACH (sample, &profile->samples)
    {
      uint32_t *leaf = &functions->of_leaf[sample->leaf];
      if (*leaf == NO_FUNCTION)
        *leaf = number_of (builder, profile_sample_frame (profile, sample));
      if (sample->metric == metric)
        builder->tallies.items[*leaf].self += sample->value;
      else if (sample->metric == METRIC_CALLS)
        builder->tallies.items[*leaf].calls += sample->value;
      for (stack_uid stack = sample->callers;
           stack != STACK_EMPTY && functions->of_stack[stack] == NO_FUNCTION;
           stack = profile_stack_frame (profile, stack).parent)
        functions->of_stack[stack]
            = number_of (builder, profile_stack_frame (profile, stack));
    }
}

/* Ties go by address, so that the order does not depend on the samples'.  */
static int
compare_tallies (const void *first, const void *second)
{
  const struct tally *a = first, *b = second;
  if (a->self != b->self)
    return compare_u64 (b->self, a->self);
  if (a->calls != b->calls)
    return compare_u64 (b->calls, a->calls);
  if (a->frame.module != b->frame.module)
    return compare_u64 (a->frame.module, b->frame.module);
  return compare_u64 (a->frame.address, b->frame.address);
}

/* These names are gprofng's.  */
static char *
name_of_gap (struct frame frame)
{
  if (frame.module != NO_MODULE)
    return xasprintf ("<static>@0x%" PRIx64, frame.address);
  return xstrdup (frame.address == TRUNCATED_ADDRESS ? "<Truncated-stack>"
                                                     : "<Unknown>");
}

/* IMAGE is the one that holds FRAME, or NULL.  */
static void
set_symbol (struct function_list *functions, struct table_function *function,
            const struct image *image, struct frame frame)
{
  const struct function *named
      = image ? image_function_at (image, frame.address) : NULL;
  function->names = image ? image_shown_names (image) : &functions->names;
  if (!named)
    {
      VECTOR_PUSH (&functions->gap_symbols, name_of_gap (frame));
      function->symbol = *VECTOR_LAST (&functions->gap_symbols);
      return;
    }
  function->symbol = named->name;
  function->name_style = image->name_style;
  function->qualifying_file = image_qualifying_file (image, named);
}

static struct table_function
describe (struct function_list *functions, const struct profile *profile,
          const struct tally *tally)
{
  struct frame frame = tally->frame;
  const struct image *image = frame.module == NO_MODULE
                                  ? NULL
                                  : profile->modules.items[frame.module];
  struct table_function function = { .module = frame.module,
                                     .start = frame.address,
                                     .is_inlined = image && image->is_inlined,
                                     .self = tally->self,
                                     .calls = tally->calls };
  set_symbol (functions, &function, image, frame);
  const struct line_row *row
      = profile_chain_at (profile, frame.module, frame.address, false).row;
  if (row)
    {
      function.file = profile_line_path (profile, frame.module, row);
      function.line = row->line;
    }
  return function;
}

static uint32_t *
new_indexes (size_t count)
{
  return memset (XNEWVEC (uint32_t, count), 0xff, count * sizeof (uint32_t));
}

static void
renumber (uint32_t *indexes, size_t count, const uint32_t *places)
{
  for (size_t i = 0; i < count; i++)
    if (indexes[i] != NO_FUNCTION)
      indexes[i] = places[indexes[i]];
}

void
function_list_init (struct function_list *functions,
                    const struct profile *profile, uint32_t metric)
{
  CLEANUP (builder_deinit) struct builder builder = { .profile = profile };
  stack_uid leaves = uid_table_end (&profile->leaves),
            stacks = uid_table_end (&profile->stacks);
  functions->of_leaf = new_indexes (leaves);
  functions->of_stack = new_indexes (stacks);
  count_samples (&builder, functions, metric);
  VECTOR_QSORT (&builder.tallies, compare_tallies);

  AUTO_FREE uint32_t *places = XNEWVEC (uint32_t, builder.tallies.count);
  VECTOR_FOR_EACH (tally, &builder.tallies)
    {
      places[tally->number] = (uint32_t)functions->count;
      VECTOR_PUSH (functions, describe (functions, profile, tally));
    }
  renumber (functions->of_leaf, leaves, places);
  renumber (functions->of_stack, stacks, places);
}

void
function_list_deinit (struct function_list *functions)
{
  text_list_deinit (&functions->gap_symbols);
  name_cache_deinit (&functions->names);
  free (functions->items);
  free (functions->of_leaf);
  free (functions->of_stack);
}

const char *
function_export_name (const struct table_function *function)
{
  if (!function->is_outside_range)
    return function_name (function);
  AUTO_FREE char *marked
      = concat (function_name (function), " [self time unknown]", NULL);
  return name_cache_name (function->names, marked, 0);
}

void
function_unmeasured_symbols (const struct table_function *function,
                             const struct profile *profile, text_list *symbols)
{
  const struct library_call *calls = profile->library_calls.items;
  if (function->module != 0)
    return;
  for (size_t i
       = VECTOR_RANK (&profile->library_calls, caller, function->start);
       i-- > 0 && calls[i].caller == function->start;)
    {
      AUTO_FREE char *symbol
          = xstrndup (calls[i].stub, strcspn (calls[i].stub, "@"));
      VECTOR_PUSH (symbols, text_printable (symbol));
    }
  text_list_sort_unique (symbols);
}

void
function_unmeasured_calls (const struct table_function *function,
                           const struct profile *profile, text_list *names)
{
  function_unmeasured_symbols (function, profile, names);
  name_cache_shorten_all (function->names, names);
}
