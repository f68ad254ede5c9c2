/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The sample files of Open Watcom's wsample: a banner, blocks, and a header
   in the last bytes.  */

#include <math.h>

#include "base/sort.h"
#include "input/reader.h"

enum
{
  HEADER_SIZE = 8,
  HEADER_MAGIC = 0xdeed,
  MAJOR_VERSION = 2,
  MINOR_VERSION = 2,
  PREFIX_SIZE = 8,
  ADDRESS_SIZE = 6,
  THREAD_IDS = 1 << 16,
  NO_STACK = 0xffff,
  MODULE_LIMIT = 4096
};

enum kind
{
  KIND_INFO = 0,
  KIND_SAMPLES = 1,
  KIND_OVERLAY_LOAD = 3,
  KIND_CODE_LOAD = 4,
  KIND_ADDRESS_MAP = 5,
  KIND_MAIN_LOAD = 6,
  KIND_LAST = 7,
  KIND_CALL_GRAPH = 9
};

/* In each period the sampler goes round the live threads, and it counts a tick
   for each sample, so with several threads the ticks run faster than the
   clock.  The file states only the tick at which each thread's run of samples
   starts.  Going round the runs in the same way gives the periods back.  */

/* COUNT (not 0) samples of one thread, from index FIRST of the trace's.  */
struct sample_run
{
  uint64_t tick;
  size_t first, count;
};

typedef VECTOR (struct sample_run) sample_run_list;

struct clock
{
  struct trace_sample *samples;
  uint64_t tick, round;
  uint64_t *next_round; /* The earliest for each thread.  */

  /* The runs that have started, in turn: a ring with room for all.  */
  struct sample_run *waiting;
  size_t room, head, count;
};

static void
take_sample (struct clock *clock, struct sample_run run)
{
  struct trace_sample *sample = &clock->samples[run.first++];
  clock->round = max_u64 (clock->round, clock->next_round[sample->thread]);
  clock->next_round[sample->thread] = clock->round + 1;
  sample->round = clock->round;
  clock->tick++;
  if (--run.count)
    clock->waiting[(clock->head + clock->count++) % clock->room] = run;
}

/* Go round the runs that have started until TICK comes or they end.  */
static void
run_until (struct clock *clock, uint64_t tick)
{
  while (clock->count && clock->tick < tick)
    {
      struct sample_run run = clock->waiting[clock->head];
      clock->head = (clock->head + 1) % clock->room;
      clock->count--;
      take_sample (clock, run);
    }
}

/* Ticks with no sample are periods in which the sampler could not record.  */
static void
skip_until (struct clock *clock, uint64_t tick)
{
  if (clock->tick >= tick)
    return;
  clock->round += tick - clock->tick + (clock->tick > 0);
  clock->tick = tick;
}

/* Set the round of each of TRACE's samples, and put them in order.  */
static void
set_rounds (struct trace *trace, sample_run_list *runs)
{
  AUTO_FREE uint64_t *next_round = XCNEWVEC (uint64_t, trace->threads.count);
  AUTO_FREE struct sample_run *waiting
      = XNEWVEC (struct sample_run, runs->count);
  struct clock clock = { .samples = trace->samples.items,
                         .next_round = next_round,
                         .waiting = waiting,
                         .room = runs->count };
  VECTOR_SORT (runs, tick);
  VECTOR_FOR_EACH (run, runs)
    {
      run_until (&clock, run->tick);
      skip_until (&clock, run->tick);
      take_sample (&clock, *run);
    }
  run_until (&clock, UINT64_MAX);
  VECTOR_SORT (&trace->samples, round);
}

/* The blocks.  */

struct reader
{
  struct reading *reading;
  struct trace *trace;
  sample_run_list runs;
  uint32_t *thread_of_id;    /* One more than the index; 0 for a new id.  */
  VECTOR (stack_uid) stacks; /* Each thread's, carried from block to block.  */
  size_t latest_samples;     /* In the block before this one.  */
  bool has_overlays;
};

static void
reader_deinit (struct reader *reader)
{
  free (reader->runs.items);
  free (reader->thread_of_id);
  free (reader->stacks.items);
}

static uint64_t
read_address (struct cursor *in)
{
  uint64_t offset = cursor_u32 (in);
  return (uint64_t)cursor_u16 (in) << 32 | offset;
}

static uint32_t
thread_index (struct reader *reader, uint16_t id)
{
  if (!reader->thread_of_id[id])
    {
      VECTOR_PUSH (&reader->trace->threads, id);
      VECTOR_PUSH (&reader->stacks, STACK_EMPTY);
      reader->thread_of_id[id] = (uint32_t)reader->stacks.count;
    }
  return reader->thread_of_id[id] - 1;
}

static struct error *
read_samples (struct reader *reader, struct cursor *in, uint32_t tick)
{
  uint16_t id = cursor_u16 (in);
  struct sample_run run = { tick, reader->trace->samples.count,
                            cursor_left (in) / ADDRESS_SIZE };
  struct error *err = reading_count (reader->reading, run.count);
  if (err || !cursor_left (in))
    return err;

  struct trace_sample sample = { .thread = thread_index (reader, id) };
  while (cursor_left (in))
    {
      sample.address = read_address (in);
      VECTOR_PUSH (&reader->trace->samples, sample);
    }
  VECTOR_PUSH (&reader->runs, run);
  return NULL;
}

/* Pop and push frames.  The addresses are listed from the innermost.  */
static struct error *
change_stack (struct reader *reader, struct cursor *in, unsigned pop,
              unsigned push, stack_uid *stack)
{
  struct uid_table *stacks = &reader->trace->stacks;
  for (; pop > 0 && *stack != STACK_EMPTY; pop--)
    *stack = uid_table_frame (stacks, *stack)->parent;

  struct cursor list = *in;
  size_t start = in->offset, known = stacks->frames.count;
  if (!cursor_bytes (in, push * ADDRESS_SIZE))
    return NULL;
  while (push-- > 0)
    {
      cursor_seek (&list, start + push * ADDRESS_SIZE);
      *stack = uid_table_push (stacks, *stack, 0, read_address (&list));
    }
  return reading_count (reader->reading, stacks->frames.count - known);
}

/* The block has an entry for each sample of the block before it.  */
static struct error *
read_call_graph (struct reader *reader, struct cursor *in)
{
  struct trace *trace = reader->trace;
  cursor_u16 (in);
  size_t count = cursor_u16 (in);
  in->overrun |= count != reader->latest_samples;

  struct error *err = NULL;
  for (; count > 0 && !err && !in->overrun; count--)
    {
      struct trace_sample *sample
          = &trace->samples.items[trace->samples.count - count];
      stack_uid *stack = &reader->stacks.items[sample->thread];
      unsigned pop = cursor_u16 (in), push = cursor_u16 (in);
      if (pop == NO_STACK && push == NO_STACK)
        continue;
      err = change_stack (reader, in, pop, push, stack);
      sample->stack = *stack;
    }
  return err;
}

static struct error *
read_load (struct trace *trace, struct cursor *in, bool is_main)
{
  if (trace->modules.count == MODULE_LIMIT)
    return error_new ("more than the limit of %d modules", MODULE_LIMIT);
  struct trace_module module = { .date = cursor_u32 (in), .is_main = is_main };
  read_address (in);
  module.path = xstrdup (cursor_string (in));
  VECTOR_PUSH (&trace->modules, module);
  return NULL;
}

/* Each entry gives a link-time address and where it was loaded.  */
static struct error *
read_address_map (struct reader *reader, struct cursor *in)
{
  struct trace *trace = reader->trace;
  in->overrun |= trace->modules.count == 0;
  struct error *err
      = reading_count (reader->reading, cursor_left (in) / (2 * ADDRESS_SIZE));
  while (!err && cursor_left (in))
    {
      uint64_t linked = read_address (in), loaded = read_address (in);
      uint64_t selector = loaded - trace_offset (loaded);
      struct trace_part part = { (unsigned)(linked >> 32),
                                 selector | trace_offset (loaded - linked) };
      VECTOR_PUSH (&VECTOR_LAST (&trace->modules)->parts, part);
    }
  return err;
}

/* An overrun of IN means that the block is malformed.  */
static struct error *
read_block (struct reader *reader, struct cursor *in, unsigned kind,
            uint32_t tick)
{
  switch (kind)
    {
    case KIND_INFO:
      reader->trace->period = cursor_u32 (in);
      return NULL;
    case KIND_SAMPLES:
      return read_samples (reader, in, tick);
    case KIND_CALL_GRAPH:
      return read_call_graph (reader, in);
    case KIND_CODE_LOAD:
    case KIND_MAIN_LOAD:
      return read_load (reader->trace, in, kind == KIND_MAIN_LOAD);
    case KIND_ADDRESS_MAP:
      return read_address_map (reader, in);
    default:
      reader->has_overlays |= kind == KIND_OVERLAY_LOAD;
      return NULL;
    }
}

static struct error *
read_blocks (struct reader *reader, struct cursor in)
{
  for (;;)
    {
      size_t start = in.offset, samples = reader->trace->samples.count;
      uint32_t tick = cursor_u32 (&in);
      size_t length = cursor_u16 (&in);
      unsigned kind = cursor_u16 (&in);
      struct cursor payload = in;
      payload.overrun
          = length < PREFIX_SIZE || !cursor_bytes (&in, length - PREFIX_SIZE);
      payload.size = in.offset;

      struct error *err
          = payload.overrun ? NULL : read_block (reader, &payload, kind, tick);
      if (!err && payload.overrun)
        err = error_new ("the file is damaged: the block at offset %zu is "
                         "malformed",
                         start);
      if (err || kind == KIND_LAST)
        return err;
      reader->latest_samples = reader->trace->samples.count - samples;
    }
}

static uint64_t
linear_address (uint64_t address)
{
  return (address >> 32) * 16 + trace_offset (address);
}

/* In real mode, many pairs of segment and offset name one place.  */
static void
make_addresses_linear (struct trace *trace)
{
  if (!trace->modules.count
      || !trace_module_is_real_mode (trace->modules.items))
    return;
  VECTOR_FOR_EACH (module, &trace->modules)
    VECTOR_FOR_EACH (part, &module->parts)
      part->address = linear_address (part->address);
  VECTOR_FOR_EACH (sample, &trace->samples)
    sample->address = linear_address (sample->address);
  /* No frame is added later, so the table's index may go stale.  */
  VECTOR_FOR_EACH (frame, &trace->stacks.frames)
    frame->address = linear_address (frame->address);
}

/* Narrow FILE to its blocks, and set its byte order.  */
static struct error *
read_header (struct cursor *file)
{
  struct cursor in = *file;
  cursor_seek (&in, in.size - HEADER_SIZE);
  uint16_t magic = cursor_u16 (&in);
  in.big_endian = magic != HEADER_MAGIC;
  if (magic != HEADER_MAGIC && magic != __builtin_bswap16 (HEADER_MAGIC))
    return error_advise (error_new ("the file is cut short at offset %zu, "
                                    "before the header that ends it",
                                    in.size),
                         "Let the sampler finish", NULL);

  unsigned major = cursor_u8 (&in), minor = cursor_u8 (&in);
  if (major != MAJOR_VERSION || minor > MINOR_VERSION)
    return error_new ("version %u.%u of Open Watcom's format is not supported",
                      major, minor);
  file->big_endian = in.big_endian;
  file->word_size = 4;
  file->size -= HEADER_SIZE;
  cursor_seek (file, cursor_u32 (&in));
  return NULL;
}

static struct error *
read_watcom (struct cursor file, struct reading *reading)
{
  struct error *err = read_header (&file);
  if (err)
    return err;

  struct recording *recording = reading_begin (reading, "watcom", &file);
  CLEANUP (reader_deinit)
  struct reader reader = { .reading = reading,
                           .trace = &recording->trace,
                           .thread_of_id = XCNEWVEC (uint32_t, THREAD_IDS) };
  if ((err = read_blocks (&reader, file)))
    return err;
  if (!trace_is_present (&recording->trace))
    return error_new ("the file is damaged: it states no sampling period");

  if (reading->hints.rate != 0)
    recording->trace.period
        = (uint32_t)fmax (1, round (1e6 / reading->hints.rate));
  make_addresses_linear (&recording->trace);
  set_rounds (&recording->trace, &reader.runs);
  text_list_add (&recording->notes,
                 "Open Watcom samples by elapsed time, so a thread that waits "
                 "is sampled too; it counts no calls.");
  if (reader.has_overlays)
    text_list_add (&recording->warnings,
                   "The program used overlays, which are not told apart.");
  return NULL;
}

static bool
has_watcom_signature (struct cursor file)
{
  static const char banner[] = "WATCOM Profiler";
  return starts_with (file, banner, strlen (banner));
}

const struct input_format watcom_format = {
  .names = (const char *const[]){ "watcom", NULL },
  .has_signature = has_watcom_signature,
  .read = read_watcom,
};
