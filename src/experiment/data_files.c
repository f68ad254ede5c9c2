/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "experiment/data_files.h"

#include "base/file.h"

enum
{
  /* These files may be far larger than the profile, so they are written in
     pieces.  */
  PIECE_SIZE = 256 << 10,

  STATE_ON_CPU = 10,

  /* The viewer multiplies ticks by their length in 32 bits.  */
  TICK_LIMIT = INT32_MAX,

  UID_PACKET = 17, /* A stack that can only be linked to, and not sampled.  */
  FRAME_HEADER_SIZE = 16,
  STACK_HEADER_SIZE = 16,
  STACK_INFO = 1,
  LINK_SIZE = 8,
  TRUNCATION_MARKER = -2
};

static const uint32_t HAS_LINK = 1U << 31;

enum use
{
  UNUSED,
  LINKED,
  SAMPLED
};

/* VIRTPC is the PC of a precise counter event.  The viewer puts it in place of
   the leaf, so that no version moves the leaf off its instruction.  */
#define COMMON_FIELDS                                                         \
  { VALUE_THREAD, 4, { "THRID", "LWPID" } }, { VALUE_TIME, 8, { "TSTAMP" } }, \
      { VALUE_LEAF, 8, { "LEAFPC", "VIRTPC" } },                              \
  {                                                                           \
    VALUE_STACK, 8, { "FRINFO" }                                              \
  }

static const struct packet_field clock_fields[] = {
  COMMON_FIELDS,
  { VALUE_AMOUNT, 4, { "NTICK" } },
  { VALUE_CLASS, 4, { "MSTATE" } },
  { VALUE_CPU, 4, { "CPUID" } },
  { 0 },
};

static const struct packet_field counter_fields[] = {
  COMMON_FIELDS,
  { VALUE_AMOUNT, 8, { "HWCINT" } },
  { VALUE_CLASS, 4, { "HWCTAG" } },
  { VALUE_CPU, 4, { "CPUID" } },
  { 0 },
};

const struct packet_field *
packet_fields (enum packet_kind kind)
{
  return kind == PACKET_CLOCK ? clock_fields : counter_fields;
}

struct data_file
{
  const char *name;
  int fd;
  struct bytebuf piece;
  struct error *error; /* The first failure.  */
};

static void
flush_if_full (struct data_file *file)
{
  if (file->piece.size < PIECE_SIZE)
    return;
  if (!file->error)
    file->error = file_write (file->fd, file->name, &file->piece);
  file->piece.size = 0;
}

/* The viewer treats UID 0 as none, and hashes from bit 4 up.  */
static uint64_t
viewer_uid (stack_uid stack)
{
  return ((uint64_t)stack + 1) << 4;
}

static void
write_packet (struct bytebuf *out, enum packet_kind kind,
              const uint64_t *values)
{
  size_t start = out->size;
  bytebuf_uint (out, 0, 2);
  bytebuf_uint (out, kind, 2);
  /* With a constant size, each is one store.  */
  for (const struct packet_field *field = packet_fields (kind); field->size;
       field++)
    if (field->size == 4)
      bytebuf_uint (out, values[field->value], 4);
    else
      bytebuf_uint (out, values[field->value], 8);
  bytebuf_patch (out, start, out->size - start, 2);
}

/* Without a timeline, every packet has the time of the END of the run.  */
static void
write_sample (const struct profile *profile, const struct sample *sample,
              uint64_t pc, uint64_t end, struct bytebuf *out)
{
  bool is_time = sample->metric == METRIC_TIME;
  uint64_t values[VALUE_COUNT] = {
    [VALUE_THREAD] = sample->thread,
    [VALUE_LEAF] = pc,
    [VALUE_STACK] = viewer_uid (sample->callers),
    [VALUE_CLASS] = is_time ? STATE_ON_CPU : counter_tag (sample->metric),
  };
  for (uint64_t written = 0; written < sample->value;)
    {
      values[VALUE_AMOUNT]
          = is_time ? min_u64 (sample->value - written, TICK_LIMIT)
                    : sample->value;
      written += values[VALUE_AMOUNT];
      /* A packet is stamped with the end of its ticks.  */
      values[VALUE_TIME] = time_stamp (
          !profile->has_timeline ? end
                                 : profile_sample_time (profile, sample)
                                       + (is_time ? written : 0));
      write_packet (out, is_time ? PACKET_CLOCK : PACKET_COUNTER, values);
    }
}

static void
write_samples (const struct address_space *space, enum packet_kind kind,
               struct data_file *file)
{
  const struct profile *profile = space->profile;
  uint64_t end = profile_duration (profile);
  VECTOR_FOR_EACH (sample, &profile->samples)
    if ((sample->metric == METRIC_TIME) == (kind == PACKET_CLOCK))
      {
        uint64_t pc = address_space_pc (
            space, uid_table_frame (&profile->leaves, sample->leaf), false);
        write_sample (profile, sample, pc, end, &file->piece);
        flush_if_full (file);
      }
}

static void
write_frame_header (struct bytebuf *out, stack_uid stack, unsigned stack_size)
{
  bytebuf_uint (out, FRAME_HEADER_SIZE + stack_size, 2);
  bytebuf_uint (out, PACKET_FRAME, 2);
  bytebuf_uint (out, FRAME_HEADER_SIZE, 4);
  bytebuf_uint (out, viewer_uid (stack), 8);
}

static void
write_stack (struct bytebuf *out, unsigned word_size, stack_uid stack,
             enum use use, uint64_t pc, stack_uid parent)
{
  uint32_t link_flag = parent == STACK_EMPTY ? 0 : HAS_LINK;
  unsigned size = STACK_HEADER_SIZE + word_size + (link_flag ? LINK_SIZE : 0);
  if (use == SAMPLED)
    {
      write_frame_header (out, stack, size);
      bytebuf_uint (out, size, 4);
      bytebuf_uint (out, STACK_INFO | link_flag, 4);
    }
  else
    {
      bytebuf_uint (out, size, 2);
      bytebuf_uint (out, UID_PACKET, 2);
      bytebuf_uint (out, link_flag, 4);
    }
  bytebuf_uint (out, viewer_uid (stack), 8);
  bytebuf_uint (out, pc, word_size == 4 ? 4 : 8);
  if (link_flag)
    {
      uint64_t link = htole64 (viewer_uid (parent)); /* In any byte order.  */
      bytebuf_bytes (out, &link, LINK_SIZE);
    }
}

static unsigned char *
find_uses (const struct profile *profile)
{
  stack_uid end = uid_table_end (&profile->stacks);
  unsigned char *uses = XCNEWVEC (unsigned char, end);
  VECTOR_FOR_EACH (sample, &profile->samples)
    uses[sample->callers] = SAMPLED;
  for (stack_uid stack = end - 1; stack >= STACK_FIRST; stack--)
    {
      stack_uid parent = uid_table_frame (&profile->stacks, stack)->parent;
      if (uses[stack] != UNUSED && uses[parent] == UNUSED)
        uses[parent] = LINKED;
    }
  return uses;
}

static void
write_stacks (const struct address_space *space, struct data_file *file)
{
  const struct profile *profile = space->profile;
  AUTO_FREE unsigned char *uses = find_uses (profile);
  if (uses[STACK_EMPTY] == SAMPLED)
    write_frame_header (&file->piece, STACK_EMPTY, 0);
  for (stack_uid stack = STACK_TRUNCATED;
       stack < uid_table_end (&profile->stacks); stack++)
    if (uses[stack] != UNUSED)
      {
        struct frame frame = profile_stack_frame (profile, stack);
        uint64_t pc = stack == STACK_TRUNCATED
                          ? (uint64_t)TRUNCATION_MARKER
                          : address_space_pc (space, &frame, true);
        write_stack (&file->piece, space->dialect.word_size, stack,
                     uses[stack], pc, frame.parent);
        flush_if_full (file);
      }
}

struct error *
data_file_write (const struct address_space *space, enum packet_kind kind,
                 int fd)
{
  struct data_file file = { .name = data_file_name (kind),
                            .fd = fd,
                            .piece.big_endian = space->dialect.big_endian };
  if (fd >= 0 && kind == PACKET_FRAME)
    write_stacks (space, &file);
  else if (fd >= 0)
    write_samples (space, kind, &file);
  if (file.error)
    close (fd);
  else
    file.error = file_write_and_close (fd, file.name, &file.piece);
  bytebuf_deinit (&file.piece);
  return file.error;
}
