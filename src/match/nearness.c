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

int
nearness_compare (struct nearness a, struct nearness b)
{
  if (a.distance && b.distance && a.shared_names != b.shared_names)
    return a.shared_names > b.shared_names ? -1 : 1;
  return (a.distance > b.distance) - (a.distance < b.distance);
}
