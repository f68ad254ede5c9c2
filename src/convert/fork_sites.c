#include "convert/fork_sites.h"

#include "machine/code.h"

enum verdict
{
  NOT_ASKED,
  NO_FORK,
  CALLS_FORK,
  IS_FORK
};

static const char *const fork_names[]
    = { "fork", "_Fork", "__fork", "__libc_fork", "daemon", "forkpty" };

/* The name of a stub has a suffix, such as "@plt".  */
static bool
is_fork_name (const char *name)
{
  size_t length = strcspn (name, "@");
  for (size_t i = 0; i < ARRAY_SIZE (fork_names); i++)
    if (strlen (fork_names[i]) == length && has_prefix (name, fork_names[i]))
      return true;
  return false;
}

void
fork_sites_init (struct fork_sites *sites, const struct image *image)
{
  *sites = (struct fork_sites){ .image = image,
                                .verdicts
                                = XCNEWVEC (uint8_t, image->functions.count) };
  VECTOR_FOR_EACH (function, &image->functions)
    if (is_fork_name (function->name))
      {
        sites->verdicts[function - image->functions.items] = IS_FORK;
        sites->can_fork = true;
      }
  struct code_reader code;
  code_reader_init (&code, image);
  sites->shows_calls = sites->can_fork && code.set;
  VECTOR_FOR_EACH (import, &image->imports)
    sites->can_fork |= is_fork_name (*import);
}

void
fork_sites_deinit (struct fork_sites *sites)
{
  free (sites->verdicts);
}

static uint8_t *
verdict_of (const struct fork_sites *sites, const struct function *function)
{
  return &sites->verdicts[function - sites->image->functions.items];
}

static enum verdict
search_code (const struct fork_sites *sites, const struct function *function)
{
  struct code_reader code;
  struct instruction instruction;
  code_reader_init (&code, sites->image);
  code_select (&code, function->start, function->end);
  while (code_next (&code, &instruction))
    if (instruction.kind == INSTRUCTION_CALL
        || instruction.kind == INSTRUCTION_JUMP)
      {
        const struct function *target
            = image_function_at (sites->image, instruction.target);
        if (target && *verdict_of (sites, target) == IS_FORK)
          return CALLS_FORK;
      }
  return NO_FORK;
}

bool
fork_sites_has (struct fork_sites *sites, const struct function *function)
{
  if (!function || !sites->shows_calls)
    return false;
  uint8_t *verdict = verdict_of (sites, function);
  if (*verdict == NOT_ASKED)
    *verdict = (uint8_t)search_code (sites, function);
  return *verdict != NO_FORK;
}

static bool
forks_at (struct fork_sites *sites, uint64_t address)
{
  return fork_sites_has (sites, image_function_at (sites->image, address));
}

bool
fork_sites_were_reached (struct fork_sites *sites,
                         const struct recording *recording)
{
  if (!sites->shows_calls)
    return sites->can_fork;
  VECTOR_FOR_EACH (arc, &recording->arcs)
    if (forks_at (sites, arc->self) || forks_at (sites, arc->from))
      return true;
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      if (forks_at (sites, bin->start))
        return true;
  return false;
}
