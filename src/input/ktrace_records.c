#include "input/ktrace_records.h"

#include "base/sort.h"

enum
{
  TYPE_USER = 9,
  TYPE_LIMIT = 64, /* Far above the types that exist.  */
  LABEL_SIZE = 20
};

/* The type of a record that starts tracing, in either byte order.  */
static const char start_type[] = "KTR";
static const char gmon_label[] = "_openbsd_libc_gmon";

/* Where the fields of a record's header are.  Its length follows its name.  */
struct layout
{
  unsigned size, date_offset, name_offset, length_size;
};

static const struct layout layouts[] = {
  { 64, 16, 32, 8 }, /* 64-bit processors.  */
  { 64, 16, 32, 4 }, /* armv7 and powerpc.  */
  { 52, 12, 24, 4 }, /* i386.  */
};

void
ktrace_deinit (struct ktrace *trace)
{
  free (trace->records.items);
  error_free (trace->fault);
}

bool
ktrace_has_signature (struct cursor file)
{
  return starts_with (file, start_type, sizeof start_type);
}

bool
ktrace_has_gmon_label (struct cursor file)
{
  return memmem (file.data, file.size, gmon_label, sizeof gmon_label);
}

/* Read one record.  Its text is empty unless it is a gmon record.  */
static struct error *
next_record (struct cursor *in, const struct layout *layout,
             struct ktrace_record *record)
{
  size_t start = in->offset;
  bool is_start = ktrace_has_signature (*in);
  uint32_t type = cursor_u32 (in);
  *record = (struct ktrace_record){ .pid = cursor_u32 (in) };
  cursor_seek (in, start + layout->date_offset);
  record->date = cursor_u64 (in);
  cursor_seek (in, start + layout->name_offset);
  record->program = (const char *)cursor_bytes (in, KTRACE_NAME_SIZE);
  uint64_t length = cursor_uint (in, layout->length_size);
  cursor_seek (in, start + layout->size);
  if (!in->overrun && (is_start ? length > 0 : !type || type >= TYPE_LIMIT))
    return error_new ("the file is damaged: no trace record starts at offset "
                      "%zu",
                      start);

  struct cursor payload
      = { .data = cursor_bytes (in, length), .size = length };
  if (in->overrun)
    return cut_short (in, "trace record", start);
  if (type == TYPE_USER
      && starts_with (payload, gmon_label, sizeof gmon_label))
    {
      cursor_bytes (&payload, LABEL_SIZE);
      record->text = payload;
    }
  return NULL;
}

/* The file states no layout: the right one leads through the most records.  */
static const struct layout *
find_layout (struct cursor *file)
{
  const struct layout *best = layouts;
  size_t most = 0;
  for (size_t i = 0; i < 2 * ARRAY_SIZE (layouts); i++)
    {
      struct cursor in = *file;
      struct ktrace_record record;
      struct error *err = NULL;
      size_t count = 0;
      in.big_endian = i % 2;
      while (cursor_left (&in)
             && !(err = next_record (&in, &layouts[i / 2], &record)))
        count++;
      if (count > most || !err)
        {
          best = &layouts[i / 2];
          most = count;
          file->big_endian = in.big_endian;
        }
      if (!err)
        break;
      error_free (err);
    }
  return best;
}

struct error *
ktrace_collect (struct cursor file, struct reading *reading,
                struct ktrace *trace)
{
  const struct layout *layout = find_layout (&file);
  struct ktrace_record record;
  trace->big_endian = file.big_endian;
  while (cursor_left (&file)
         && !(trace->fault = next_record (&file, layout, &record)))
    if (cursor_left (&record.text))
      {
        struct error *err = reading_count (reading, 1);
        if (err)
          return err;
        VECTOR_PUSH (&trace->records, record);
      }
  VECTOR_SORT (&trace->records, pid);
  return NULL;
}
