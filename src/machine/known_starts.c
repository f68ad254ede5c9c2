#include "machine/known_starts.h"

enum
{
  BLOCK_SIZE = 16,

  /* A damaged symbol may claim any size.  */
  LONGEST_MARKED = 1 << 20
};

/* For each block of FUNCTION: one more than the offset in it of some
   instruction, or 0 if none is known.  */
static atomic_uchar *
known_starts (const struct image *image, const struct function *function)
{
  struct code_memo *memo = image_memo (image, function);
  if (!memo->starts)
    {
      atomic_uchar *none = NULL,
                   *fresh = XCNEWVEC (
                       atomic_uchar,
                       1 + (function->end - function->start) / BLOCK_SIZE);
      if (!atomic_compare_exchange_strong (&memo->starts, &none, fresh))
        free (fresh);
    }
  return memo->starts;
}

/* Move on to the last known instruction that is not past the selection's
   start.  */
static void
skip_to_known_start (struct code_reader *code, const atomic_uchar *starts)
{
  uint64_t base = code->span.start, least = (code->next - base) / BLOCK_SIZE;
  for (uint64_t block = (code->start - base) / BLOCK_SIZE; block > least;
       block--)
    {
      unsigned mark = starts[block];
      uint64_t address = base + block * BLOCK_SIZE + mark - 1;
      if (mark && address <= code->start)
        {
          code->next = address;
          return;
        }
    }
}

bool
code_first_in (struct code_reader *code, uint64_t start, uint64_t end,
               struct instruction *instruction)
{
  code_select (code, start, end);
  const struct function *function = code->span.function;
  if (!code->set || code->set->step || !function
      || function->end - function->start > LONGEST_MARKED)
    return code_next (code, instruction);
  atomic_uchar *starts = known_starts (code->image, function);
  skip_to_known_start (code, starts);
  bool is_found = code_next (code, instruction);
  uint64_t offset = code->boundary - function->start;
  if (offset <= start - function->start && !starts[offset / BLOCK_SIZE])
    starts[offset / BLOCK_SIZE] = (unsigned char)(offset % BLOCK_SIZE + 1);
  return is_found;
}
