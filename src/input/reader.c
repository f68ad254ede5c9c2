#include "input/reader.h"

const uint16_t embedded_machines[]
    = { EM_ARM, EM_AARCH64, EM_RISCV,       EM_MIPS,       EM_XTENSA,
        EM_PPC, EM_68K,     EM_ARC_COMPACT, EM_MICROBLAZE, EM_NONE };

struct recording *
reading_begin (struct reading *reading, const char *format,
               const struct cursor *in)
{
  struct recording empty = { .format = format,
                             .word_size = in->word_size,
                             .big_endian = in->big_endian };
  VECTOR_PUSH (&reading->recordings, empty);
  return VECTOR_LAST (&reading->recordings);
}

struct error *
reading_count (struct reading *reading, uint64_t records)
{
  if (records > RECORD_LIMIT - reading->records)
    return error_new ("more than the limit of %d records", RECORD_LIMIT);
  reading->records += records;
  return NULL;
}

bool
reading_is_from (const struct reading *reading, const char *name,
                 bool looks_like)
{
  const char *forced = reading->hints.format;
  return forced ? strcmp (forced, name) == 0 : looks_like;
}

struct error *
cut_short (const struct cursor *in, const char *what, size_t start)
{
  return error_new ("the file is cut short at offset %zu, in the %s that "
                    "starts at offset %zu; copy it again, or run the program "
                    "again with room on the disk",
                    in->size, what, start);
}
