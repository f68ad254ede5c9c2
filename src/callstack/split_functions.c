#include "callstack/split_functions.h"

#include "base/hash.h"
#include "base/sort.h"
#include "program/machine/code.h"

/* Evidence that a function is a part's parent; more is better.  A parent that
   was inlined leaves its name on the part, and perhaps an unused copy.  */
enum
{
  SAME_UNIT = 1,
  SAME_NAME = 2,
  HAS_RUN = 4,
  REFERS_TO_PART = 8
};

/* How many parts that left no trace may lie between a part and a function.  */
enum
{
  NESTING_LIMIT = 4
};

struct part
{
  uint64_t start;
  const struct function *function;
  size_t name_length; /* Of the parent's name, with which the part's starts. */
  bool is_parallel;
  unsigned evidence;
  uint64_t site;
};

struct part_name
{
  uint64_t hash;
  struct part *part;
};

struct parent_search
{
  const struct ran_functions *ran;
  struct code_reader code;
  VECTOR (struct part) parts; /* By address.  */
};

static uint64_t
hash_name (const char *name, size_t length)
{
  return hash_bytes (0, name, length);
}

/* NAME._omp_fn.0.cold is a part of NAME._omp_fn.0.  */
static void
add_if_part (struct parent_search *search, uint64_t address)
{
  const struct function *function
      = image_function_at (search->code.image, address);
  if (!function || !strchr (function->name, '.'))
    return;
  const char *cold = strstr (function->name, ".cold");
  const char *suffix = cold && (cold[5] == '\0' || cold[5] == '.')
                           ? cold
                           : strstr (function->name, "._omp_fn.");
  if (suffix)
    VECTOR_PUSH (
        &search->parts,
        (struct part){ .start = function->start,
                       .function = function,
                       .name_length = (size_t)(suffix - function->name),
                       .is_parallel = suffix != cold });
}

static struct part *
part_at (const struct parent_search *search, uint64_t address)
{
  size_t rank = VECTOR_RANK (&search->parts, start, address);
  struct part *part = rank ? &search->parts.items[rank - 1] : NULL;
  return part && address < part->function->end ? part : NULL;
}

static bool
is_named_after (const struct part *part, const struct function *parent)
{
  return strncmp (part->function->name, parent->name, part->name_length) == 0
         && parent->name[part->name_length] == '\0';
}

static void
consider (const struct parent_search *search, struct part *part,
          const struct function *parent, uint64_t site, unsigned evidence)
{
  if (is_named_after (part, parent))
    evidence
        |= SAME_NAME | (parent->unit == part->function->unit ? SAME_UNIT : 0);
  else if (!part->is_parallel)
    return;
  /* A local function of another source file only shares the name.  */
  if (!(evidence & (REFERS_TO_PART | SAME_UNIT)) && parent->unit != 0)
    return;
  evidence |= ran_functions_calls (search->ran, parent->start) ? HAS_RUN : 0;
  if (parent != part->function && evidence > part->evidence)
    {
      part->evidence = evidence;
      part->site = site;
    }
}

/* The jump to a cold part, or the taking of a parallel body's address, is the
   nearest thing to a call site.  */
static void
find_references (struct parent_search *search, const struct function *parent)
{
  struct instruction instruction;
  code_select (&search->code, parent->start, parent->end);
  while (code_next (&search->code, &instruction))
    {
      struct part *part
          = instruction.target ? part_at (search, instruction.target) : NULL;
      if (part && (!part->is_parallel || instruction.target == part->start))
        consider (search, part, parent, instruction.address, REFERS_TO_PART);
    }
}

static void
search_by_name (struct parent_search *search)
{
  AUTO_VECTOR VECTOR (struct part_name) names = { 0 };
  VECTOR_RESERVE (&names, search->parts.count);
  VECTOR_FOR_EACH (part, &search->parts)
    VECTOR_PUSH (&names, (struct part_name){ hash_name (part->function->name,
                                                        part->name_length),
                                             part });
  VECTOR_SORT (&names, hash);

  VECTOR_FOR_EACH (function, &search->code.image->functions)
    {
      uint64_t hash = hash_name (function->name, strlen (function->name));
      size_t last = VECTOR_RANK (&names, hash, hash), rank = last;
      for (; rank > 0 && names.items[rank - 1].hash == hash; rank--)
        if (is_named_after (names.items[rank - 1].part, function))
          consider (search, names.items[rank - 1].part, function,
                    function->start, 0);
      if (rank != last)
        find_references (search, function);
    }
}

static void
search_for_inlined_parents (struct parent_search *search)
{
  bool needed = false;
  VECTOR_FOR_EACH (part, &search->parts)
    needed |= part->is_parallel && part->evidence < (REFERS_TO_PART | HAS_RUN);
  if (needed && target_is_x86 (&search->code.image->target))
    VECTOR_FOR_EACH (function, &search->code.image->functions)
      find_references (search, function);
}

/* Sort the parts, and keep the first of any that were added again.  */
static void
sort_parts (struct parent_search *search)
{
  size_t kept = 0;
  VECTOR_SORT (&search->parts, start);
  VECTOR_FOR_EACH (part, &search->parts)
    if (kept == 0 || part->start != search->parts.items[kept - 1].start)
      search->parts.items[kept++] = *part;
  search->parts.count = kept;
}

/* A part has run if it has samples, or if a call was traced to it.  */
static void
add_parts_that_ran (struct parent_search *search, const link_list *links)
{
  struct span caller = { 0 };
  VECTOR_FOR_EACH (span, &search->ran->spans)
    add_if_part (search, span->start);
  VECTOR_FOR_EACH (link, links)
    if (link->site != ARC_FROM_OUTSIDE
        && (link->site < caller.start || link->site >= caller.end))
      {
        caller = image_span_at (search->code.image, link->site);
        add_if_part (search, link->site);
      }
  sort_parts (search);
}

/* A parent may be a part in its turn.  Return whether any such is new.  */
static bool
add_parents (struct parent_search *search)
{
  size_t known = search->parts.count;
  for (size_t i = 0; i < known; i++)
    if (search->parts.items[i].evidence)
      add_if_part (search, search->parts.items[i].site);
  sort_parts (search);
  return search->parts.count > known;
}

void
split_functions_link (const struct ran_functions *ran, link_list *links)
{
  struct parent_search search = { .ran = ran };
  code_reader_init (&search.code, ran->image);
  add_parts_that_ran (&search, links);
  if (search.parts.count == 0)
    return;
  for (unsigned depth = 0; depth < NESTING_LIMIT; depth++)
    {
      search_by_name (&search);
      search_for_inlined_parents (&search);
      if (!add_parents (&search))
        break;
    }

  VECTOR_FOR_EACH (link, links)
    {
      const struct part *part = part_at (&search, link->callee);
      if (part && part->evidence)
        link->share = 0;
    }
  VECTOR_FOR_EACH (part, &search.parts)
    if (part->evidence)
      VECTOR_PUSH (links, (struct link){ part->site, part->start, 0, 1 });
  free (search.parts.items);
}
