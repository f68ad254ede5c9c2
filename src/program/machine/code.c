/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/machine/code.h"

enum
{
  NONE = REGISTER_COUNT
};

static const struct
{
  uint16_t machine;
  struct instruction_set set;
} processors[] = {
  { EM_X86_64, { 0, decode_x86, NULL, NONE, true } },
  { EM_386, { 0, decode_x86, NULL, NONE, true } },
  { EM_AARCH64, { 4, decode_aarch64, step_aarch64, NONE, true } },
  { EM_ARM, { 2, decode_arm, step_arm, NONE, false } },
  { EM_RISCV, { 2, decode_riscv, step_riscv, NONE, false } },
  { EM_PPC, { 4, decode_powerpc, step_powerpc, NONE, false } },
  { EM_PPC64, { 4, decode_powerpc, step_powerpc, POWERPC_TOC, false } },
  { EM_S390, { 2, decode_s390, step_s390, NONE, false } },
};

/* The ELF header's flags tell the four kinds of MIPS apart.  */
static const struct instruction_set *
mips_set (uint32_t flags)
{
  static const uint32_t HAS_MICROMIPS = 0x02000000, ARCH_32R6 = 0x90000000;
  static const struct instruction_set sets[2][2] = {
    { { 4, decode_mips, step_mips, MIPS_GP, false },
      { 4, decode_mips_r6, step_mips, MIPS_GP, false } },
    { { 2, decode_micromips, step_micromips, MIPS_GP, false },
      { 2, decode_micromips_r6, step_micromips, MIPS_GP, false } },
  };
  return &sets[(flags & HAS_MICROMIPS) != 0]
              [(flags & EF_MIPS_ARCH) >= ARCH_32R6];
}

const struct instruction_set *
instruction_set_of (const struct image *image)
{
  if (!image->has_code)
    return NULL;
  if (image->target.machine == EM_MIPS)
    return mips_set (image->linkage.processor_flags);
  for (size_t i = 0; i < ARRAY_SIZE (processors); i++)
    if (processors[i].machine == image->target.machine)
      return &processors[i].set;
  return NULL;
}

enum
{
  SHORT_READ_SIZE = 1024,
  X86_CALL_OPCODE = 0xe8
};

void
code_reader_init (struct code_reader *code, const struct image *image)
{
  memset (code, 0, offsetof (struct code_reader, buffer));
  code->window = code->buffer;
  code->image = image;
  code->set = instruction_set_of (image);
}

void
code_select (struct code_reader *code, uint64_t start, uint64_t end)
{
  if (start < code->span.start || start >= code->span.end)
    code->span = image_span_at (code->image, start);

  code->start = start;
  code->end = code->set ? end : 0;
  if (code->set && code->set->step)
    code->next = round_down (start, code->set->step);
  else if (code->boundary >= code->span.start && code->boundary <= start)
    code->next = code->boundary;
  else
    code->next = code->span.start;
}

static bool
move_window (struct code_reader *code)
{
  const struct section *section = image_section_at (code->image, code->next);
  if (!section)
    return false;
  const struct image *image = code->image;
  if (image->code && image->code[section - image->sections.items])
    {
      code->window = image->code[section - image->sections.items];
      code->window_start = section->start;
      code->window_end = section->end;
      return true;
    }
  /* A little of what comes before, as selections overlap.  */
  uint64_t start
      = code->next
        - min_u64 (code->next - section->start, 2 * DECODER_LOOKAHEAD);
  /* A full window pays only when the code is read in order.  */
  size_t wanted
      = code->next - code->window_start < 2 * (uint64_t)CODE_WINDOW_SIZE
            ? CODE_WINDOW_SIZE
            : SHORT_READ_SIZE;
  size_t size = min_u64 (section->end - start, wanted + DECODER_LOOKAHEAD);
  code->window_end = 0;
  code->window = code->buffer;
  if (!image_read_code (image, start, code->buffer, size))
    return false;
  memset (code->buffer + size, 0, DECODER_LOOKAHEAD);
  code->window_start = start;
  code->window_end = start + min_u64 (size, wanted);
  return true;
}

/* Make the window hold the instruction at NEXT.  */
static inline bool
load_window (struct code_reader *code)
{
  return (code->next >= code->window_start && code->next < code->window_end)
         || move_window (code);
}

/* ADDRESS is in the window.  */
static struct cursor
bytes_at (const struct code_reader *code, uint64_t address)
{
  const struct target *target = &code->image->target;
  return (struct cursor){
    .data = code->window + (address - code->window_start),
    .size = DECODER_LOOKAHEAD,
    .big_endian = target->big_endian,
    .word_size = target->machine == EM_X86_64 ? 8 : target->word_size
  };
}

struct address_step
code_step_at (const struct code_reader *code, const struct instruction *latest)
{
  struct cursor in = bytes_at (code, latest->address);
  return code->set->decode_step (&in, latest->address);
}

uint64_t
code_word_at (const struct code_reader *code, uint64_t address)
{
  unsigned char bytes[sizeof (uint64_t)] = { 0 };
  bool is_near = address >= code->window_start && address < code->window_end
                 && code->window_end - address >= sizeof bytes;
  struct cursor in = bytes_at (code, is_near ? address : code->window_start);
  if (is_near)
    return cursor_word (&in);
  in.data = bytes;
  return image_read_code (code->image, address, bytes, in.word_size)
             ? cursor_word (&in)
             : 0;
}

static struct instruction
decode_next (struct code_reader *code)
{
  struct cursor in = bytes_at (code, code->next);
  struct instruction found = code->set->decode (&in, code->next);
  if (code->image->target.word_size == 4)
    found.target &= UINT32_MAX;
  return found;
}

bool
code_next (struct code_reader *code, struct instruction *instruction)
{
  while (code->next < code->end)
    {
      /* Padding may decode into an instruction that overlaps a function.  */
      if (code->next >= code->span.end)
        {
          code->next = code->span.end;
          code->span = image_span_at (code->image, code->next);
          continue;
        }
      if (!load_window (code))
        {
          code->next = code->span.end;
          continue;
        }
      *instruction = decode_next (code);
      if (code->next <= code->start)
        code->boundary = code->next;
      code->next
          = code->set->step ? code->next + code->set->step : instruction->end;
      if (code->next
          < instruction->address) /* The end of the address space.  */
        code->next = code->end;
      if (instruction->address >= code->start)
        return true;
    }
  return false;
}

void
code_select_calls (struct code_reader *code, uint64_t start, uint64_t end)
{
  code_select (code, start - min_u64 (start, MAX_CALL_SIZE), end);
  code->first_return = start;
}

bool
code_next_call (struct code_reader *code, struct instruction *call)
{
  while (code_next (code, call))
    if (instruction_is_call (call) && call->end >= code->first_return
        && call->end < code->end)
      return true;
  return false;
}

/* Move to a byte in the window that could start a direct call, or else to the
   last byte before END or the window's end.  Return what starts there.  */
static struct instruction
skip_to_x86_call (struct code_reader *code, uint64_t end)
{
  const unsigned char *here = code->window + (code->next - code->window_start);
  size_t size = min_u64 (end, code->window_end) - code->next;
  const unsigned char *found = memchr (here, X86_CALL_OPCODE, size);
  code->next += found ? (size_t)(found - here) : size - 1;
  if (!found)
    return (struct instruction){ .kind = INSTRUCTION_OTHER };
  uint32_t offset;
  memcpy (&offset, found + 1, sizeof offset);
  uint64_t after = code->next + 1 + sizeof offset,
           target = after + sign_extend (le32toh (offset), 32);
  return (struct instruction){ code->next, after,
                               code->image->target.word_size == 4
                                   ? target & UINT32_MAX
                                   : target,
                               INSTRUCTION_CALL, false };
}

size_t
code_direct_calls (struct code_reader *code, uint64_t start, uint64_t end,
                   struct instruction *calls, size_t room)
{
  size_t count = 0;
  if (!code->set || end > NO_ADDRESS - MAX_CALL_SIZE)
    return 0;
  uint64_t step = max_u64 (code->set->step, 1);
  for (code->next = round_down (start - min_u64 (start, MAX_CALL_SIZE), step);
       code->next < end && count < room; code->next += step)
    if (load_window (code))
      {
        calls[count] = code->set->step ? decode_next (code)
                                       : skip_to_x86_call (code, end);
        count += calls[count].kind == INSTRUCTION_CALL
                 && calls[count].end >= start && calls[count].end < end;
      }
  return count;
}

bool
code_call_before (struct code_reader *code, uint64_t address,
                  struct instruction *call)
{
  /* The usual x86 forms, direct and through a slot, are unlikely by chance. */
  for (uint64_t length = 5; length <= 6 && code->set && !code->set->step;
       length++)
    {
      code->next = address - length;
      if (load_window (code) && (*call = decode_next (code)).end == address
          && instruction_is_call (call))
        return true;
    }

  /* Staying inside the function saves decoding the one before it.  */
  uint64_t first = image_span_at (code->image, address - 1).start;
  code_select (code,
               max_u64 (first, address - min_u64 (address, MAX_CALL_SIZE)),
               address + 1);
  code->first_return = address;
  return code_next_call (code, call);
}
