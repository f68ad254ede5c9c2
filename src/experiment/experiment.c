/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "experiment/experiment.h"

#include "base/file.h"
#include "experiment/data_files.h"

/* A record of usage is Solaris's prusage: two ints, times, then counts.  */
enum
{
  TIME_STAMP = 0,
  ELAPSED_TIME = 3,
  USER_TIME = 4,
  TIME_FIELDS = 20,
  COUNT_FIELDS = 22
};

static void
write_usage (struct bytebuf *out, unsigned word_size, uint64_t elapsed,
             uint64_t cpu_time)
{
  uint64_t nanoseconds[TIME_FIELDS] = {
    [TIME_STAMP] = time_stamp (elapsed),
    [ELAPSED_TIME] = 1000 * elapsed,
    [USER_TIME] = 1000 * cpu_time,
  };
  bytebuf_zeros (out, 2 * sizeof (uint32_t));
  for (size_t i = 0; i < TIME_FIELDS; i++)
    {
      bytebuf_uint (out, nanoseconds[i] / NANOSECONDS_PER_SECOND, word_size);
      bytebuf_uint (out, nanoseconds[i] % NANOSECONDS_PER_SECOND, word_size);
    }
  bytebuf_zeros (out, COUNT_FIELDS * word_size);
}

/* The file "overview" has the resource usage at the start and at the end.  The
   viewer takes the duration and its statistics from it.  */
static struct error *
write_overview (const struct address_space *space, struct bytebuf *out)
{
  out->big_endian = space->dialect.big_endian;
  write_usage (out, space->dialect.word_size, 0, 0);
  write_usage (out, space->dialect.word_size,
               profile_duration (space->profile),
               profile_total (space->profile, METRIC_TIME));
  return NULL;
}

/* log.xml comes last: without it no viewer opens the directory.  */
static const struct
{
  const char *name;
  struct error *(*write) (const struct address_space *, struct bytebuf *);
} small_files[] = {
  { "map.xml", map_xml_write },
  { "overview", write_overview },
  { LOG_FILE, log_xml_write },
};

struct error *
experiment_write (const struct profile *profile, bool with_code, int dir,
                  int shared)
{
  static const enum packet_kind kinds[]
      = { PACKET_FRAME, PACKET_CLOCK, PACKET_COUNTER };
  CLEANUP (address_space_deinit) struct address_space space = { 0 };
  struct error *err = error_advise (
      address_space_init (&space, profile, with_code),
      "Write only an export, such as --html or --pprof",
      "Convert it without --batch, to an export such as --html");
  VECTOR_FOR_EACH (mapping, &space.mappings)
    err = err ? err : archive_add_object (dir, mapping, shared);
  VECTOR_FOR_EACH (source, &profile->sources)
    err = err ? err : archive_add_source (dir, source, shared);
  for (size_t i = 0; !err && i < ARRAY_SIZE (kinds); i++)
    err = data_file_write (&space, kinds[i],
                           file_open_new (dir, data_file_name (kinds[i])));
  for (size_t i = 0; !err && i < ARRAY_SIZE (small_files); i++)
    {
      CLEANUP (bytebuf_deinit) struct bytebuf content = { 0 };
      if (!(err = small_files[i].write (&space, &content)))
        err = file_create (dir, small_files[i].name, &content);
    }
  return err;
}
