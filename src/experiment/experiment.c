#include "experiment/experiment.h"

#include "base/file.h"
#include "experiment/archive.h"
#include "experiment/frameinfo.h"
#include "experiment/log_xml.h"
#include "experiment/map_xml.h"
#include "experiment/overview.h"
#include "experiment/packets.h"

static const char *const member_names[MEMBER_COUNT] = {
  [MEMBER_MAP] = MAP_FILE,           [MEMBER_FRAMES] = FRAMEINFO_FILE,
  [MEMBER_CLOCK] = CLOCK_FILE,       [MEMBER_COUNTERS] = COUNTER_FILE,
  [MEMBER_OVERVIEW] = OVERVIEW_FILE, [MEMBER_LOG] = LOG_FILE,
};

struct error *
experiment_init (struct experiment *experiment, const struct profile *profile,
                 struct object_cache *cache)
{
  struct bytebuf *members = experiment->members;
  struct dialect dialect = dialect_for (profile);
  CLEANUP (address_space_deinit)
  struct address_space space = { .profile = profile,
                                 .dialect = &dialect,
                                 .cache = cache,
                                 .uncached = &experiment->uncached };
  experiment->profile = profile;
  for (size_t i = 0; i < MEMBER_COUNT; i++)
    members[i].big_endian = dialect.big_endian;

  address_space_add_program (&space);
  frameinfo_write (&space, &members[MEMBER_FRAMES]);
  packets_write (&space, &members[MEMBER_CLOCK], &members[MEMBER_COUNTERS]);
  overview_write (profile, &dialect, &members[MEMBER_OVERVIEW]);
  VECTOR_APPEND (&experiment->mappings, &space.mappings);

  struct error *err = space.error
                          ? space.error
                          : map_xml_write (&space, &members[MEMBER_MAP]);
  return err ? err : log_xml_write (profile, &dialect, &members[MEMBER_LOG]);
}

void
experiment_deinit (struct experiment *experiment)
{
  for (size_t i = 0; i < MEMBER_COUNT; i++)
    bytebuf_deinit (&experiment->members[i]);
  free (experiment->mappings.items);
  load_object_list_deinit (&experiment->uncached);
}

/* log.xml comes last: without it no viewer opens the directory.  */
struct error *
experiment_write (const struct experiment *experiment, int dir,
                  struct store *store)
{
  struct error *err = NULL;
  VECTOR_FOR_EACH (mapping, &experiment->mappings)
    err = err ? err : archive_add_object (dir, mapping, store);
  VECTOR_FOR_EACH (source, &experiment->profile->sources)
    err = err ? err : archive_add_source (dir, source, store);
  for (size_t i = 0; !err && i < MEMBER_COUNT; i++)
    err = file_create (dir, member_names[i], &experiment->members[i]);
  return err;
}
