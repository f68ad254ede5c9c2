/* 4.4BSD profiles that OpenBSD processes wrote, as text, into a ktrace file.
   Each writes a set of records: gmonhdr, kcount..., rawarc..., footer.  */

#include <inttypes.h>

#include <libiberty/safe-ctype.h>

#include "base/bytebuf.h"
#include "input/histogram.h"
#include "input/ktrace_records.h"

enum
{
  VERSION_44 = 0x51879,
  BIN_WIDTH = 4,
  PROCESS_LIMIT = 1 << 16,

  /* The binary header that is counted, but not sent.  */
  HEADER_SIZE_32 = 32,
  HEADER_SIZE_64 = 40
};

struct set
{
  struct histogram histogram;
  unsigned word_size;
  struct bytebuf counters;
  VECTOR (struct arc) arcs;
};

/* The sets that cannot be used.  */
struct losses
{
  size_t count;
  char *first; /* Its process.  */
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
  for (; cursor_left (text) && ISXDIGIT (text->data[text->offset]); digits++)
    {
      int digit = TOLOWER (cursor_u8 (text));
      value = value << 4
              | (uint64_t)(ISDIGIT (digit) ? digit - '0' : digit - 'a' + 10);
    }
  text->overrun |= !spaced || !digits || digits > 16 || value > limit;
  return value;
}

static bool
is_used_up (const struct cursor *text)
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
  return is_used_up (&text) && version == VERSION_44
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
  return is_used_up (&text);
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
read_sets (const struct ktrace *trace, struct reading *reading,
           struct losses *losses)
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
      else if (losses->count++ == 0)
        losses->first = process_name (last);
      next = (size_t)(last - all) + 1;
    }
  return err;
}

static struct error *
report (const struct ktrace *trace, const struct losses *losses,
        recording_list *recordings)
{
  if (recordings->count == 0 && trace->fault)
    return error_new ("%s", trace->fault->message);
  if (recordings->count == 0 && losses->count)
    return error_new ("the gmon records of %s are incomplete; keep tracing "
                      "until the process has exited",
                      losses->first);
  if (recordings->count == 0)
    return error_new ("this ktrace file holds no gmon records; trace a "
                      "program built with -pg, with 'ktrace -tu'");

  text_list *warnings = &recordings->items[0].warnings;
  if (losses->count)
    text_list_add (warnings,
                   "%zu incomplete set%s of gmon records left out, starting "
                   "with that of %s.",
                   losses->count, losses->count == 1 ? " was" : "s were",
                   losses->first);
  if (trace->fault)
    text_list_add (warnings, "Later processes may be missing, because %s.",
                   trace->fault->message);
  return NULL;
}

static struct error *
read_ktrace (struct cursor file, struct reading *reading)
{
  CLEANUP (ktrace_deinit) struct ktrace trace = { 0 };
  struct losses losses = { 0 };
  struct error *err = ktrace_collect (file, reading, &trace);
  if (!err && !(err = read_sets (&trace, reading, &losses)))
    err = report (&trace, &losses, &reading->recordings);
  free (losses.first);
  return err;
}

const struct input_format ktrace_format = {
  .names = (const char *const[]){ "ktrace", NULL },
  .has_signature = ktrace_has_signature,
  .confirms_signature = ktrace_has_gmon_label,
  .read = read_ktrace,
};
