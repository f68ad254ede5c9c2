#include "program/machine/code_cache.h"

#include "base/sort.h"

enum
{
  DATA_PIECE_SIZE = 1 << 16
};

static void
add_pointer (struct code_cache *cache, uint64_t address, uint64_t value)
{
  const struct image *image = cache->image;
  value = target_code_address (&image->target, value);
  const struct function *function = image_function_at (image, value);
  if (!function || function->start != value)
    return;
  bool *is_in_table = &cache->is_in_table[function - image->functions.items];
  if (*is_in_table)
    return;
  /* libstdc++ starts a std::thread at this virtual function.  */
  if (has_prefix (function->name, "_ZNSt6thread11_State_impl")
      && has_suffix (function->name, "6_M_runEv"))
    VECTOR_PUSH (&cache->slots.threads,
                 (struct thread_slot){ address, function });
  else
    *is_in_table = true;
}

/* Any aligned word that equals a function's entry counts as a pointer.  */
static void
scan_data (struct code_cache *cache, const struct data_section *section)
{
  const struct image *image = cache->image;
  uint64_t low = image->functions.items[0].start,
           high = VECTOR_LAST (&image->functions)->end;
  unsigned word_size = image->target.word_size;
  AUTO_FREE unsigned char *piece = xmalloc (DATA_PIECE_SIZE);
  uint64_t previous = 0, before_previous = 0;
  for (uint64_t done = -section->start % word_size; done < section->size;
       done += DATA_PIECE_SIZE)
    {
      struct cursor in
          = { .data = piece,
              .size = min_u64 (section->size - done, DATA_PIECE_SIZE),
              .big_endian = image->target.big_endian,
              .word_size = word_size };
      if (!image_read (image, section->file_offset + done, piece, in.size))
        return;
      while (cursor_left (&in) >= word_size)
        {
          /* A relocation is an address, a type and a value.  */
          uint64_t address = section->has_relocations
                                 ? before_previous
                                 : section->start + done + in.offset;
          before_previous = previous;
          previous = cursor_word (&in);
          if (previous >= low && previous < high)
            add_pointer (cache, address, previous);
        }
    }
}

void
code_cache_init (struct code_cache *cache, const struct image *image)
{
  struct code_reader code;
  code_reader_init (&code, image);
  cache->image = image;
  if (!code.set || !image->functions.count)
    return;
  cache->functions
      = xcalloc (image->functions.count, sizeof *cache->functions);
  cache->is_in_table = XCNEWVEC (bool, image->functions.count);
  VECTOR_FOR_EACH (section, &image->data_sections)
    scan_data (cache, section);
  VECTOR_SORT (&cache->slots.threads, address);
  VECTOR_FOR_EACH (function, &image->functions)
    if (function->kind == FUNCTION_STUB)
      references_find_slots (&code, function, &cache->slots);
}

static void
decoded_code_free (struct decoded_code *decoded)
{
  if (!decoded)
    return;
  free (decoded->references.items);
  free (decoded->boundaries.items);
  free (decoded);
}

void
code_cache_deinit (struct code_cache *cache)
{
  for (size_t i = 0; cache->functions && i < cache->image->functions.count;
       i++)
    decoded_code_free (cache->functions[i]);
  free (cache->functions);
  free (cache->is_in_table);
  free (cache->slots.threads.items);
  free (cache->slots.stubs.items);
}

static const struct decoded_code *
decoded_function (struct code_cache *cache, struct code_reader *code,
                  const struct function *function)
{
  _Atomic (struct decoded_code *) *slot
      = &cache->functions[function - cache->image->functions.items];
  struct decoded_code *known = *slot;
  if (known)
    return known;
  struct decoded_code *decoded = XCNEW (struct decoded_code);
  references_find (code, function, &cache->slots, decoded);
  if (atomic_compare_exchange_strong (slot, &known, decoded))
    return decoded;
  decoded_code_free (decoded); /* Another thread was quicker.  */
  return known;
}

const reference_list *
code_cache_references (struct code_cache *cache, struct code_reader *code,
                       const struct function *function)
{
  static const reference_list none;
  return cache->functions && function && function->kind != FUNCTION_STUB
             ? &decoded_function (cache, code, function)->references
             : &none;
}

void
code_cache_seek (struct code_cache *cache, struct code_reader *code,
                 uint64_t address)
{
  if (!cache->functions || code->set->step)
    return;
  const struct function *function = image_function_at (cache->image, address);
  if (!function)
    return;
  const struct decoded_code *decoded
      = decoded_function (cache, code, function);
  const uint64_t *boundaries = decoded->boundaries.items;
  size_t rank = rank_by_key (boundaries, decoded->boundaries.count,
                             sizeof *boundaries, 0, address);
  if (rank)
    code->boundary = boundaries[rank - 1];
}
