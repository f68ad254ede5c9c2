/* SPDX-License-Identifier: GPL-3.0-or-later */
/* 4.4BSD profiles that OpenBSD processes wrote, as text, into a ktrace file.
   Each writes a set of records: gmonhdr, kcount..., rawarc..., footer.  */

#include <inttypes.h>

#include "base/ascii.h"
#include "base/bytebuf.h"
#include "base/sort.h"
#include "input/reader.h"

enum
{
  KTRACE_NAME_SIZE = 24,

  TYPE_USER = 9,
  TYPE_LIMIT = 64, /* Far above the types that exist.  */
  LABEL_SIZE = 20,

  VERSION_44 = 0x51879,
  BIN_WIDTH = 4,
  PROCESS_LIMIT = 1 << 16,

  /* The binary header that is counted, but not sent.  */
  HEADER_SIZE_32 = 32,
  HEADER_SIZE_64 = 40
};

/* The strings are in the file, and need not end with a null byte.  */
struct ktrace_record
{
  uint64_t pid;
  uint64_t date;
  const char *program; /* KTRACE_NAME_SIZE bytes.  */
  struct cursor text;  /* What follows the label.  */
};

struct ktrace
{
  VECTOR (struct ktrace_record) records; /* By process, then in order.  */
  bool big_endian;
  struct error *failure; /* Why the rest of the file was not read, or NULL.  */
  size_t incomplete_sets;
  char *first_incomplete; /* Its process.  */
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

static void
ktrace_deinit (struct ktrace *trace)
{
  free (trace->records.items);
  error_free (trace->failure);
  free (trace->first_incomplete);
}

static bool
ktrace_has_signature (struct cursor file)
{
  return starts_with (file, start_type, sizeof start_type);
}

static bool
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

/* The file states no layout: the right one parses the most records.  */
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

/* Fill the zeroed TRACE with as much of FILE as can be read.  */
static struct error *
ktrace_collect (struct cursor file, struct reading *reading,
                struct ktrace *trace)
{
  const struct layout *layout = find_layout (&file);
  struct ktrace_record record;
  trace->big_endian = file.big_endian;
  while (cursor_left (&file)
         && !(trace->failure = next_record (&file, layout, &record)))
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

struct set
{
  struct histogram histogram;
  unsigned word_size;
  struct bytebuf counters;
  VECTOR (struct arc) arcs;
};

static void
set_deinit (struct set *set)
{
  bytebuf_deinit (&set->counters);
  free (set->arcs.items);
}

static bool
take_word (struct cursor *text, const char *word)
{
  return starts_with (*text, word, strlen (word))
         && cursor_bytes (text, strlen (word));
}

/* Read a space and a hexadecimal number of at most LIMIT.  Anything else
   counts as an overrun.  */
static uint64_t
take_number (struct cursor *text, uint64_t limit)
{
  uint64_t value = 0;
  size_t digits = 0;
  bool spaced = take_word (text, " ");
  for (; cursor_left (text) && is_xdigit (text->data[text->offset]); digits++)
    value = value << 4 | hex_value (cursor_u8 (text));
  text->overrun |= !spaced || !digits || digits > 16 || value > limit;
  return value;
}

static bool
is_consumed (const struct cursor *text)
{
  return !text->overrun && !cursor_left (text);
}

static bool
read_header (struct cursor text, struct set *set)
{
  struct histogram *histogram = &set->histogram;
  if (!take_word (&text, "gmonhdr"))
    return false;
  *histogram = (struct histogram){ .dimension = "seconds" };
  histogram->low = take_number (&text, UINT64_MAX);
  histogram->high = take_number (&text, UINT64_MAX);
  histogram->size = histogram_span (histogram) / BIN_WIDTH;
  uint64_t header_size = take_number (&text, UINT32_MAX) - 2 * histogram->size;
  uint64_t version = take_number (&text, UINT32_MAX);
  histogram->rate = (uint32_t)take_number (&text, UINT32_MAX);
  set->word_size = header_size == HEADER_SIZE_32 ? 4 : 8;
  return is_consumed (&text) && version == VERSION_44
         && (header_size == HEADER_SIZE_32 || header_size == HEADER_SIZE_64);
}

static bool
read_data (struct cursor text, struct set *set)
{
  if (take_word (&text, "kcount"))
    while (cursor_left (&text))
      bytebuf_uint (&set->counters, take_number (&text, UINT16_MAX), 2);
  else if (take_word (&text, "rawarc"))
    {
      struct arc arc = { .from = take_number (&text, UINT64_MAX) };
      arc.self = take_number (&text, UINT64_MAX);
      arc.count = take_number (&text, UINT64_MAX);
      VECTOR_PUSH (&set->arcs, arc);
    }
  return is_consumed (&text);
}

/* Return whether the records from FIRST to LAST are a complete set.  */
static bool
read_set (const struct ktrace_record *first, const struct ktrace_record *last,
          struct set *set)
{
  struct cursor footer = last->text;
  if (!take_word (&footer, "footer") || !read_header (first->text, set))
    return false;
  for (const struct ktrace_record *each = first + 1; each < last; each++)
    if (!read_data (each->text, set))
      return false;
  return set->counters.size == 2 * set->histogram.size;
}

static char *
process_name (const struct ktrace_record *record)
{
  return xasprintf ("%.*s, pid %" PRIu64, KTRACE_NAME_SIZE, record->program,
                    record->pid);
}

static struct error *
add_process (const struct set *set, const struct ktrace_record *last,
             bool big_endian, struct reading *reading)
{
  if (reading->recordings.count == PROCESS_LIMIT)
    return error_new ("more than the limit of %d processes", PROCESS_LIMIT);
  struct cursor layout
      = { .big_endian = big_endian, .word_size = set->word_size };
  struct recording *recording = reading_begin (reading, "ktrace", &layout);
  recording->process = process_name (last);
  recording->date = last->date <= UINT32_MAX ? (int64_t)last->date : 0;
  recording->range_rule = RANGE_TO_ETEXT;
  VECTOR_APPEND (&recording->arcs, &set->arcs);
  arcs_set_bucket (recording, set->histogram.low, BIN_WIDTH,
                   2 * set->word_size);
  struct counters counters = { .data = set->counters.data,
                               .width = 2,
                               .grid = grid_of_width (BIN_WIDTH) };
  return histogram_add (reading, &set->histogram, &counters);
}

/* A process id can be used again, so one id may have several sets.  */
static const struct ktrace_record *
last_of_set (const struct ktrace_record *last, const struct ktrace_record *end)
{
  while (last + 1 < end && last[1].pid == last->pid
         && !starts_with (last->text, "footer", strlen ("footer"))
         && !starts_with (last[1].text, "gmonhdr", strlen ("gmonhdr")))
    last++;
  return last;
}

static struct error *
read_sets (struct ktrace *trace, struct reading *reading)
{
  struct error *err = NULL;
  for (size_t next = 0; !err && next < trace->records.count;)
    {
      const struct ktrace_record *all = trace->records.items;
      const struct ktrace_record *last
          = last_of_set (all + next, all + trace->records.count);
      CLEANUP (set_deinit) struct set set = { 0 };
      if (read_set (all + next, last, &set))
        err = add_process (&set, last, trace->big_endian, reading);
      else if (trace->incomplete_sets++ == 0)
        trace->first_incomplete = process_name (last);
      next = (size_t)(last - all) + 1;
    }
  return err;
}

static struct error *
explain_losses (const struct ktrace *trace, recording_list *recordings)
{
  if (recordings->count == 0 && trace->failure)
    return error_new ("%s", trace->failure->message);
  if (recordings->count == 0 && trace->incomplete_sets)
    return error_advise (error_new ("the gmon records of %s are incomplete",
                                    trace->first_incomplete),
                         "Keep tracing until the process has exited", NULL);
  if (recordings->count == 0)
    return error_advise (error_new ("this ktrace file holds no gmon records"),
                         "Trace a program built with -pg, with 'ktrace -tu'",
                         NULL);

  text_list *warnings = &recordings->items[0].warnings;
  if (trace->incomplete_sets)
    text_list_add (warnings,
                   "%zu incomplete set%s of gmon records left out, starting "
                   "with that of %s.",
                   trace->incomplete_sets,
                   trace->incomplete_sets == 1 ? " was" : "s were",
                   trace->first_incomplete);
  if (trace->failure)
    text_list_add (warnings, "Later processes may be missing, because %s.",
                   trace->failure->message);
  return NULL;
}

static struct error *
read_ktrace (struct cursor file, struct reading *reading)
{
  CLEANUP (ktrace_deinit) struct ktrace trace = { 0 };
  struct error *err = ktrace_collect (file, reading, &trace);
  if (err || (err = read_sets (&trace, reading)))
    return err;
  return explain_losses (&trace, &reading->recordings);
}

const struct input_format ktrace_format = {
  .names = (const char *const[]){ "ktrace", NULL },
  .has_signature = ktrace_has_signature,
  .confirms_signature = ktrace_has_gmon_label,
  .read = read_ktrace,
};
