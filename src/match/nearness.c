#include "match/nearness.h"

#include "base/util.h"

/* Whether PATH has a folder whose name and slash are the LENGTH bytes at NAME.
 */
static bool
has_folder (const char *path, const char *name, size_t length)
{
  for (const char *slash; (slash = strchr (path, '/')); path = slash + 1)
    if (strncmp (path, name, length) == 0)
      return true;
  return false;
}

struct nearness
nearness_between (const char *profile, const char *program)
{
  struct nearness nearness = { 0 };
  size_t common = 0;
  for (size_t i = 0; profile[i] && profile[i] == program[i]; i++)
    if (profile[i] == '/')
      common = i + 1;
  profile += common;
  program += common;
  for (const char *slash; (slash = strchr (profile, '/')); profile = slash + 1)
    {
      nearness.distance++;
      nearness.shared_names
          += has_folder (program, profile, (size_t)(slash + 1 - profile));
    }
  for (; *program; program++)
    nearness.distance += *program == '/';
  return nearness;
}

/* A name that both paths have takes back the two steps that it cost.  */
static size_t
cost_of (struct nearness nearness)
{
  size_t saved = 2 * nearness.shared_names;
  return nearness.distance > saved ? nearness.distance - saved
                                   : nearness.distance != 0;
}

int
nearness_compare (struct nearness a, struct nearness b)
{
  return (cost_of (a) > cost_of (b)) - (cost_of (a) < cost_of (b));
}
