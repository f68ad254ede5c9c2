/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Open Watcom's sample files.  */

#include "profile_files.h"

enum
{
  SAMPLES = 1,
  MARK = 2,
  ADDRESS_MAP = 5,
  MAIN_LOAD = 6,
  LAST = 7,
  CALL_GRAPH = 9
};

#define PUT_BLOCK(file, kind, tick, form, ...)                                \
  put_block (file, kind, tick, form, (const uint64_t[]){ __VA_ARGS__ })

static void
put_block (struct file *file, unsigned kind, uint64_t tick, const char *form,
           const uint64_t *values)
{
  size_t start = file->out.size;
  PUT (file, "422", tick, 0, kind);
  put_values (file, form, values);
  bytebuf_patch (&file->out, start + 4, file->out.size - start, 2);
}

static struct file
smp_file (unsigned layout)
{
  struct file file = file_in (layout);
  bytebuf_string (&file.out, "WATCOM Profiler data file V2.2\r\n\x1a");
  PUT_BLOCK (&file, 0, 0, "48", 55000, 0);
  return file;
}

static void
put_end (struct file *file)
{
  PUT (file, "4222114", 0, 8, LAST, 0xdeed, 2, 2, 34);
}

static const struct trace *
finish (struct file *file)
{
  put_end (file);
  return &read_back (file, "watcom")->trace;
}

static void
modules_and_samples_are_read_in_either_order (void)
{
  for (unsigned layout = LITTLE_32; layout <= BIG_32; layout++)
    {
      TEST_FILE file = smp_file (layout);
      PUT_BLOCK (&file, MAIN_LOAD, 0, "44211", 1234, 0, 0, 'a', 0);
      PUT_BLOCK (&file, ADDRESS_MAP, 0, "4242", 0, 2, 0x401000, 0x1b);
      PUT_BLOCK (&file, MARK, 1, "42211", 0, 0, 1, 'm', 0);
      PUT_BLOCK (&file, 77, 0, "1", 0);
      PUT_BLOCK (&file, SAMPLES, 0, "24242", 900, 0x401005, 0x1b, 7, 0x1b);
      const struct trace *trace = finish (&file);

      const struct trace_module *module = trace->modules.items;
      CHECK (module->is_main && strcmp (module->path, "a") == 0);
      CHECK_EQUAL (module->date, 1234);
      CHECK_EQUAL (module->parts.items->number, 2);
      CHECK_EQUAL (module->parts.items->address, 0x1b00401000);
      CHECK_EQUAL (trace->threads.items[0], 900);
      CHECK_EQUAL (trace->samples.items[0].address, 0x1b00401005);
      CHECK (recording_totals (file.list.items).seconds == 0.11);
      check_every_cut (&file, 15, 0);
    }
}

enum
{
  THREADS = 4,
  ROUNDS = 40
};

/* Each thread's samples since the last flush.  */
struct buffer
{
  uint64_t tick, first_round, count;
};

/* A sample's address is the round in which it was taken.  */
static void
flush (struct file *file, struct buffer *buffers)
{
  for (unsigned thread = 0; thread < THREADS; thread++)
    {
      struct buffer *buffer = &buffers[thread];
      if (buffer->count)
        PUT (file, "4222", buffer->tick, 10 + 6 * buffer->count, SAMPLES,
             thread);
      for (uint64_t i = 0; i < buffer->count; i++)
        PUT (file, "42", buffer->first_round + i, 1);
      buffer->count = 0;
    }
}

/* Threads come and go, and a flush may come in the middle of a round.  */
static void
the_clock_is_recovered_from_the_ticks (void)
{
  for (uint64_t run = 0, seed = 1; run < 500; run++)
    {
      TEST_FILE file = smp_file (LITTLE_32);
      struct buffer buffers[THREADS] = { 0 };
      uint64_t birth[THREADS] = { 0 }, death[THREADS] = { ROUNDS }, tick = 0;
      for (unsigned i = 1; i < THREADS; i++)
        {
          birth[i] = birth[i - 1] + random_below (&seed, 8);
          death[i] = birth[i] + random_below (&seed, ROUNDS - birth[i]);
        }
      for (uint64_t round = 0; round < ROUNDS; round++)
        for (unsigned i = 0; i < THREADS; i++)
          if (birth[i] <= round && round < death[i])
            {
              if (!buffers[i].count)
                buffers[i] = (struct buffer){ tick, round, 0 };
              buffers[i].count++;
              tick++;
              if (random_below (&seed, 20) == 0)
                flush (&file, buffers);
            }
      flush (&file, buffers);

      const struct trace *trace = finish (&file);
      CHECK_EQUAL (trace->samples.count, tick);
      VECTOR_FOR_EACH (sample, &trace->samples)
        CHECK_EQUAL (sample->round, trace_offset (sample->address));
    }
}

static void
ticks_without_samples_still_pass (void)
{
  TEST_FILE file = smp_file (LITTLE_32);
  PUT_BLOCK (&file, SAMPLES, 9, "242", 1, 0, 1);
  PUT_BLOCK (&file, SAMPLES, 3, "24242", 1, 0, 1, 0, 1);
  const struct trace_sample *samples = finish (&file)->samples.items;
  CHECK_EQUAL (samples[0].round, 3);
  CHECK_EQUAL (samples[1].round, 4);
  CHECK_EQUAL (samples[2].round, 9);
}

/* The offsets of a sample's stack as decimal digits, the innermost first.  */
static uint64_t
digits_of (const struct trace *trace, size_t sample)
{
  uint64_t digits = 0;
  for (stack_uid uid = trace->samples.items[sample].stack; uid != STACK_EMPTY;
       uid = uid_table_frame (&trace->stacks, uid)->parent)
    digits = digits * 10
             + trace_offset (uid_table_frame (&trace->stacks, uid)->address);
  return digits;
}

static void
a_stack_carries_over_between_blocks (void)
{
  TEST_FILE file = smp_file (LITTLE_32);
  PUT_BLOCK (&file, SAMPLES, 0, "24242", 1, 0, 1, 0, 1);
  PUT_BLOCK (&file, CALL_GRAPH, 0, "222242424222", 1, 2, 0, 3, 3, 1, 2, 1, 1,
             1, 0xffff, 0xffff);
  PUT_BLOCK (&file, SAMPLES, 2, "2424242", 1, 0, 1, 0, 1, 0, 1);
  PUT_BLOCK (&file, CALL_GRAPH, 2, "222222422242", 1, 3, 0, 0, 2, 1, 5, 1, 9,
             1, 7, 1);
  const struct trace *trace = finish (&file);
  static const uint64_t expected[] = { 321, 0, 321, 51, 7 };
  for (size_t i = 0; i < ARRAY_SIZE (expected); i++)
    CHECK_EQUAL (digits_of (trace, i), expected[i]);
}

static void
malformed_blocks_are_named (void)
{
  static const struct
  {
    unsigned kind;
    const char *form;
  } cases[] = { { SAMPLES, "24" },
                { CALL_GRAPH, "2222" },
                { ADDRESS_MAP, "4242" },
                { MAIN_LOAD, "4421" } };
  for (size_t i = 0; i < ARRAY_SIZE (cases); i++)
    {
      TEST_FILE file = smp_file (LITTLE_32);
      PUT_BLOCK (&file, cases[i].kind, 0, cases[i].form, 1, 1, 1, 1);
      put_end (&file);
      CHECK_FAILS (parse (&file), "block at offset 54 is malformed");
    }
}

static void
limits_are_kept (void)
{
  TEST_FILE file = smp_file (LITTLE_32);
  for (unsigned i = 0; i <= 4096; i++)
    PUT_BLOCK (&file, MAIN_LOAD, 0, "4421", 0, 0, 0, 0);
  put_end (&file);
  CHECK_FAILS (parse (&file), "limit of 4096 modules");

  TEST_FILE late = smp_file (LITTLE_32);
  PUT_BLOCK (&late, 0, 0, "4", 1000000);
  PUT_BLOCK (&late, SAMPLES, UINT32_MAX, "242", 1, 0, 1);
  put_end (&late);
  CHECK_FAILS (parse (&late), "limit of 50 years");
}

int
main (void)
{
  RUN (modules_and_samples_are_read_in_either_order);
  RUN (the_clock_is_recovered_from_the_ticks);
  RUN (ticks_without_samples_still_pass);
  RUN (a_stack_carries_over_between_blocks);
  RUN (malformed_blocks_are_named);
  RUN (limits_are_kept);
  return 0;
}
