#include "experiment/frameinfo.h"

enum
{
  FRAME_PACKET = 11, /* A stack that a sample can name.  */
  UID_PACKET = 17,   /* A shorter form, which can only be linked to.  */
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

static void
write_frame_header (struct bytebuf *out, stack_uid stack, unsigned stack_size)
{
  bytebuf_uint (out, FRAME_HEADER_SIZE + stack_size, 2);
  bytebuf_uint (out, FRAME_PACKET, 2);
  bytebuf_uint (out, FRAME_HEADER_SIZE, 4);
  bytebuf_uint (out, frameinfo_uid (stack), 8);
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
  bytebuf_uint (out, frameinfo_uid (stack), 8);
  bytebuf_uint (out, pc, word_size);
  if (link_flag)
    {
      uint64_t link
          = htole64 (frameinfo_uid (parent)); /* In any byte order.  */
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

void
frameinfo_write (struct address_space *space, struct bytebuf *out)
{
  const struct uid_table *stacks = &space->profile->stacks;
  unsigned word_size = space->dialect->word_size;
  AUTO_FREE unsigned char *uses = find_uses (space->profile);
  if (uses[STACK_EMPTY] == SAMPLED)
    write_frame_header (out, STACK_EMPTY, 0);
  if (uses[STACK_TRUNCATED] != UNUSED)
    write_stack (out, word_size, STACK_TRUNCATED, uses[STACK_TRUNCATED],
                 (uint64_t)TRUNCATION_MARKER, STACK_EMPTY);
  for (stack_uid stack = STACK_FIRST; stack < uid_table_end (stacks); stack++)
    if (uses[stack] != UNUSED)
      {
        const struct frame *frame = uid_table_frame (stacks, stack);
        write_stack (out, word_size, stack, uses[stack],
                     address_space_caller (space, frame), frame->parent);
      }
}
