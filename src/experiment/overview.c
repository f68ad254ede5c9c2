#include "experiment/overview.h"

/* A record is Solaris's prusage: two ints, times, then counts.  */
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

void
overview_write (const struct profile *profile, const struct dialect *dialect,
                struct bytebuf *out)
{
  write_usage (out, dialect->word_size, 0, 0);
  write_usage (out, dialect->word_size, profile_duration (profile),
               profile_total (profile, METRIC_TIME));
}
