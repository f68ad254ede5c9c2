/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/functions.h"

#include <inttypes.h>

#include "base/sort.h"

struct builder
{
  struct function_list *functions;
  const struct profile *profile;
  struct uid_table numbers; /* Of each module and start address.  */
};

/* These names are gprofng's.  */
static char *
name_of_gap (const struct table_function *gap)
{
  if (gap->module != NO_MODULE)
    return xasprintf ("<static>@0x%" PRIx64, gap->start);
  return xstrdup (gap->start == TRUNCATED_ADDRESS ? "<Truncated-stack>"
                                                  : "<Unknown>");
}

/* IMAGE and NAMED are the image and the function at START, or NULL.  */
static void
add_function (struct builder *builder, uint32_t module, uint64_t start,
              const struct image *image, const struct function *named)
{
  struct function_list *functions = builder->functions;
  const struct line_row *row
      = profile_chain_at (builder->profile, module, start, false).row;
  struct table_function function = {
    .module = module,
    .start = start,
    .names = image ? image_shown_names (image) : &functions->names,
    .name_style = named ? image->name_style : 0,
    .qualifying_file = named ? image_qualifying_file (image, named) : NULL,
    .file = row ? profile_line_path (builder->profile, module, row) : NULL,
    .line = row ? row->line : 0,
    .is_inlined = image && image->is_inlined
  };
  if (!named)
    VECTOR_PUSH (&functions->gap_symbols, name_of_gap (&function));
  function.symbol
      = named ? named->name : *VECTOR_LAST (&functions->gap_symbols);
  VECTOR_PUSH (functions, function);
}

/* Return the index of FRAME's function, in the order of discovery.  All
   addresses outside the modules' code are one unknown function.  */
static uint32_t
number_of (struct builder *builder, struct frame frame)
{
  const struct image *image
      = frame.module == NO_MODULE
            ? NULL
            : builder->profile->modules.items[frame.module];
  struct span span
      = image ? image_span_at (image, frame.address) : (struct span){ 0 };
  if (!image || (!span.function && !image_section_at (image, frame.address)))
    {
      span.start = !image && frame.address == TRUNCATED_ADDRESS
                       ? TRUNCATED_ADDRESS
                       : 0;
      frame.module = NO_MODULE;
      image = NULL;
    }
  uint32_t number
      = uid_table_number (&builder->numbers, frame.module, span.start);
  if (number == builder->functions->count)
    add_function (builder, frame.module, span.start, image, span.function);
  return number;
}

static void
count_samples (struct builder *builder, uint32_t metric)
{
  struct function_list *functions = builder->functions;
  const struct profile *profile = builder->profile;
  VECTOR_FOR_EACH (sample, &profile->samples)
    {
      uint32_t *leaf = &functions->of_leaf[sample->leaf];
      if (*leaf == NO_FUNCTION)
        *leaf = number_of (builder, profile_sample_frame (profile, sample));
      if (sample->metric == metric)
        functions->items[*leaf].self += sample->value;
      else if (sample->metric == METRIC_CALLS)
        functions->items[*leaf].calls += sample->value;
      for (stack_uid stack = sample->callers;
           stack != STACK_EMPTY && functions->of_stack[stack] == NO_FUNCTION;
           stack = profile_stack_frame (profile, stack).parent)
        functions->of_stack[stack]
            = number_of (builder, profile_stack_frame (profile, stack));
    }
}

/* Ties go by address, so that the order does not depend on the samples'.  */
static int
compare_functions (const void *first, const void *second)
{
  const struct table_function *a = first, *b = second;
  if (a->self != b->self)
    return compare_u64 (b->self, a->self);
  if (a->calls != b->calls)
    return compare_u64 (b->calls, a->calls);
  return a->module != b->module ? compare_u64 (a->module, b->module)
                                : compare_u64 (a->start, b->start);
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
  struct builder builder = { .functions = functions, .profile = profile };
  stack_uid leaves = uid_table_end (&profile->leaves),
            stacks = uid_table_end (&profile->stacks);
  functions->of_leaf = new_indexes (leaves);
  functions->of_stack = new_indexes (stacks);
  count_samples (&builder, metric);
  VECTOR_QSORT (functions, compare_functions);

  AUTO_FREE uint32_t *places = XNEWVEC (uint32_t, functions->count);
  VECTOR_FOR_EACH (function, functions)
    places[uid_table_number (&builder.numbers, function->module,
                             function->start)]
        = (uint32_t)(function - functions->items);
  uid_table_deinit (&builder.numbers);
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
function_unmeasured_calls (const struct table_function *function,
                           const struct profile *profile, bool as_symbols,
                           text_list *symbols)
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
  if (!as_symbols)
    name_cache_shorten_all (function->names, symbols);
  else if (symbols->count > 1)
    text_list_sort_unique (symbols);
}
