/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Registers are followed straight down the code, with no regard to branches
   or to other instructions that change them.  That is enough, since only a
   value that is exactly a function's entry counts.  */

#include "program/machine/references.h"

#include "base/sort.h"

enum
{
  /* On PPC64, calls within a program skip the set-up of the global pointer. */
  LOCAL_ENTRY_OFFSET = 8,

  MAX_STUB_SIZE = 32,
  MAX_RESOLVER_SIZE = 1024,
  MAX_VARIANTS = 32,

  BOUNDARY_SPACING = 16,
  DATA_PIECE_SIZE = 1 << 16,

  /* Code refers to a std::thread's vtable at most this far before the entry's
     slot.  Two words of header and two destructors come first.  */
  THREAD_SLOT_WORDS = 4
};

struct decoded_code
{
  reference_list references;    /* In order of site.  */
  VECTOR (uint64_t) boundaries; /* The addresses of some x86 instructions.  */
};

/* The word of a vtable that points to a std::thread's ENTRY.  */
struct thread_slot
{
  uint64_t address;
  const struct function *entry;
};

struct scan
{
  struct code_reader code;
  uint64_t registers[REGISTER_COUNT]; /* 0 if unknown.  */
  struct decoded_code *decoded;       /* Takes the boundaries, unless NULL.  */
  uint64_t last_boundary;
};

/* An address that an instruction goes to, forms or loads from.  */
struct mention
{
  uint64_t site, address;
  enum reference_kind kind;
  bool is_direct; /* It is a branch to ADDRESS itself.  */
};

static void
scan_init (struct scan *scan, const struct image *image, uint64_t start,
           uint64_t end)
{
  memset (scan->registers, 0, sizeof scan->registers);
  scan->decoded = NULL;
  scan->last_boundary = start;
  code_reader_init (&scan->code, image);
  code_select (&scan->code, start, end);
}

/* The GOT's words stand for themselves, so that an IFUNC's can be seen.  Other
   words are known only if they lie among the code, as on ARM.  */
static uint64_t
take_step (struct scan *scan, struct address_step step)
{
  const struct image *image = scan->code.image;
  uint64_t base = scan->registers[step.from];
  if (step.from == scan->code.set->global_register)
    base = image->linkage.global_pointer;
  bool is_known = base || step.from == REGISTER_ZERO;
  uint64_t address = is_known ? base + step.offset : 0, value = address;
  if (image->target.word_size == 4)
    value = address &= UINT32_MAX;
  if (step.kind == STEP_LOAD && address)
    {
      const struct linked_word *word = image_linked_word (image, address);
      value = word ? word->value : code_word_at (&scan->code, address);
      address = word ? address : value;
    }
  scan->registers[step.to] = value;
  return step.kind == STEP_UPPER ? 0 : address;
}

static uint64_t
address_formed (struct scan *scan, const struct instruction *instruction)
{
  const struct image *image = scan->code.image;
  if (scan->code.set->decode_step)
    {
      struct address_step step = code_step_at (&scan->code, instruction);
      return step.kind == STEP_NONE ? 0 : take_step (scan, step);
    }
  uint64_t address = instruction->target;
  if (!instruction->is_constant || image->landmarks.base != 0)
    return address;
  /* In position-independent code a constant is no address, except that i386
     code counts from the GOT, in any register.  */
  return address && image->linkage.global_pointer
             ? (address + image->linkage.global_pointer) & UINT32_MAX
             : 0;
}

static enum reference_kind
kind_of (const struct instruction *instruction)
{
  return instruction_is_call (instruction)        ? REFERENCE_CALL
         : instruction->kind == INSTRUCTION_OTHER ? REFERENCE_ADDRESS
                                                  : REFERENCE_JUMP;
}

static bool
scan_next (struct scan *scan, struct mention *mention)
{
  struct code_reader *code = &scan->code;
  struct instruction instruction;
  while (code_next (code, &instruction))
    {
      uint64_t site = instruction.address, target = instruction.target;
      if (scan->decoded && !code->set->step
          && site - scan->last_boundary >= BOUNDARY_SPACING)
        VECTOR_PUSH (&scan->decoded->boundaries, scan->last_boundary = site);
      bool is_direct = instruction.kind == INSTRUCTION_CALL
                       || instruction.kind == INSTRUCTION_JUMP;
      uint64_t formed = is_direct && !code->set->decode_step
                            ? 0
                            : address_formed (scan, &instruction);
      enum reference_kind kind = kind_of (&instruction);
      /* Where lengths vary, the bytes may decode as both.  */
      if (is_direct && (target < code->span.start || target >= code->span.end)
          && (!formed || image_section_at (code->image, target)))
        *mention = (struct mention){ site, target, kind, true };
      else if (!is_direct && kind != REFERENCE_ADDRESS
               && !(formed && code->set->decode_step))
        *mention = (struct mention){ site, formed, kind, false };
      else if (formed)
        *mention = (struct mention){ site, formed, REFERENCE_ADDRESS, false };
      else
        continue;
      return true;
    }
  return false;
}

/* Return the function that MENTION leads to, or NULL.  It may lead through a
   word of the GOT and a function descriptor.  */
static const struct function *
function_of (const struct image *image, struct mention mention, bool *is_ifunc)
{
  *is_ifunc = false;
  for (int i = 0; i < 2; i++)
    {
      const struct linked_word *word
          = image_linked_word (image, mention.address);
      if (!word)
        break;
      *is_ifunc |= word->is_ifunc;
      mention.address = word->value;
    }
  uint64_t address = target_code_address (&image->target, mention.address);
  /* Most mentions are small offsets, or addresses of data.  */
  if (!image->functions.count || address < image->functions.items[0].start
      || address >= VECTOR_LAST (&image->functions)->end)
    return NULL;
  const struct function *function = image_function_at (image, address);
  if (!function || address == function->start)
    return function;
  bool is_local_entry = image->target.machine == EM_PPC64
                        && address == function->start + LOCAL_ENTRY_OFFSET;
  return mention.is_direct
                 && (is_local_entry || function->kind == FUNCTION_STUB)
             ? function
             : NULL;
}

/* A resolver takes the address of each variant that it may choose.  Each is
   reached in the way that USE says.  */
static void
add_variants (const struct image *image, struct mention use,
              const struct function *resolver, reference_list *found)
{
  struct scan scan;
  scan_init (&scan, image, resolver->start,
             min_u64 (resolver->end, resolver->start + MAX_RESOLVER_SIZE));
  size_t limit = found->count + MAX_VARIANTS;
  for (struct mention mention;
       found->count < limit && scan_next (&scan, &mention);)
    {
      bool is_ifunc;
      const struct function *variant = function_of (image, mention, &is_ifunc);
      if (variant && variant != resolver && mention.kind == REFERENCE_ADDRESS)
        VECTOR_PUSH (found, (struct reference){ use.site, use.address, variant,
                                                NULL, use.kind });
    }
}

/* Return the word of the GOT that ADDRESS is, or through which it jumps if it
   is in the stub TARGET.  */
static const struct linked_word *
word_behind (const struct code_cache *cache, const struct function *target,
             uint64_t address)
{
  const struct linked_word *word = image_linked_word (cache->image, address);
  if (word || !target || target->kind != FUNCTION_STUB)
    return word;
  size_t next = VECTOR_RANK (&cache->stubs, site, address - 1);
  return next < cache->stubs.count
                 && cache->stubs.items[next].site
                        < min_u64 (target->end, address + MAX_STUB_SIZE)
             ? cache->stubs.items[next].word
             : NULL;
}

/* Return the entry of the std::thread whose vtable USER mentions, or NULL.
   Its destructors mention that too, but start nothing.  */
static const struct function *
thread_of (const struct code_cache *cache, const struct function *user,
           uint64_t address)
{
  uint64_t last = address + THREAD_SLOT_WORDS * cache->image->target.word_size;
  size_t rank = VECTOR_RANK (&cache->threads, address, last);
  if (!rank || cache->threads.items[rank - 1].address <= address
      || has_suffix (user->name, "D0Ev") || has_suffix (user->name, "D1Ev")
      || has_suffix (user->name, "D2Ev"))
    return NULL;
  return cache->threads.items[rank - 1].entry;
}

/* Append what MENTION, which is in SELF, refers to.  */
static void
add_mention (const struct code_cache *cache, const struct function *self,
             struct mention mention, reference_list *found)
{
  const struct image *image = cache->image;
  bool is_ifunc;
  const struct function *target = function_of (image, mention, &is_ifunc);
  const struct linked_word *word
      = word_behind (cache, target, mention.address);
  struct reference reference = { mention.site, mention.address, target,
                                 word ? word->import : NULL, mention.kind };
  if (!target && mention.kind == REFERENCE_ADDRESS)
    {
      reference.target
          = reference.import ? NULL : thread_of (cache, self, mention.address);
      reference.kind = reference.import ? REFERENCE_IMPORT : REFERENCE_THREAD;
      if (!reference.target && !reference.import)
        return;
    }
  /* Under -fno-plt, most processors call a library through a register.  */
  if (!mention.address && found->count
      && VECTOR_LAST (found)->kind == REFERENCE_IMPORT)
    reference.import = VECTOR_LAST (found)->import;
  if (target && is_ifunc)
    add_variants (image, mention, target, found);
  else if (target != self)
    VECTOR_PUSH (found, reference);

  /* A stub leaves no frame, so what it jumps to is reached from this site.  */
  if (target && !is_ifunc && word && word->is_ifunc
      && (target = function_of (
              image, (struct mention){ .address = word->address }, &is_ifunc)))
    add_variants (image, mention, target, found);
}

static void
add_pointer (struct code_cache *cache, uint64_t address, uint64_t value)
{
  const struct image *image = cache->image;
  value = target_code_address (&image->target, value);
  const struct function *function = image_function_at (image, value);
  if (!function || function->start != value)
    return;
  if (address >= image->hooks_start && address < image->hooks_end)
    VECTOR_PUSH (&cache->hooks, function);
  bool *is_in_table = &cache->is_in_table[function - image->functions.items];
  if (*is_in_table)
    return;
  /* libstdc++ starts a std::thread at this virtual function.  */
  if (has_prefix (function->name, "_ZNSt6thread11_State_impl")
      && has_suffix (function->name, "6_M_runEv"))
    VECTOR_PUSH (&cache->threads, (struct thread_slot){ address, function });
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

/* STUB may be a whole section of them.  */
static void
scan_stub (struct code_cache *cache, const struct function *stub)
{
  struct scan scan;
  scan_init (&scan, cache->image, stub->start, stub->end);
  for (struct mention mention; scan_next (&scan, &mention);)
    {
      struct stub_slot slot
          = { mention.site,
              image_linked_word (cache->image, mention.address) };
      if (slot.word)
        VECTOR_PUSH (&cache->stubs, slot);
    }
}

void
code_cache_init (struct code_cache *cache, const struct image *image)
{
  cache->image = image;
  cache->set = image->functions.count ? instruction_set_of (image) : NULL;
  if (!cache->set)
    return;
  cache->functions
      = xcalloc (image->functions.count, sizeof *cache->functions);
  cache->is_in_table = XCNEWVEC (bool, image->functions.count);
  VECTOR_FOR_EACH (section, &image->data_sections)
    scan_data (cache, section);
  VECTOR_SORT (&cache->threads, address);
  VECTOR_FOR_EACH (function, &image->functions)
    if (function->kind == FUNCTION_STUB)
      scan_stub (cache, function);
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
  free (cache->hooks.items);
  free (cache->threads.items);
  free (cache->stubs.items);
}

/* Its buffer is large, so this is kept out of the callers' frames.  */
static __attribute__ ((noinline)) struct decoded_code *
decode_function (const struct code_cache *cache,
                 const struct function *function)
{
  struct scan scan;
  scan_init (&scan, cache->image, function->start, function->end);
  scan.decoded = XCNEW (struct decoded_code);
  for (struct mention mention; scan_next (&scan, &mention);)
    add_mention (cache, function, mention, &scan.decoded->references);
  return scan.decoded;
}

static const struct decoded_code *
decoded_function (struct code_cache *cache, const struct function *function)
{
  _Atomic (struct decoded_code *) *slot
      = &cache->functions[function - cache->image->functions.items];
  struct decoded_code *known = *slot;
  if (known)
    return known;
  struct decoded_code *decoded = decode_function (cache, function);
  if (atomic_compare_exchange_strong (slot, &known, decoded))
    return decoded;
  decoded_code_free (decoded); /* Another thread was quicker.  */
  return known;
}

const reference_list *
references_of (struct code_cache *cache, const struct function *function)
{
  static const reference_list none;
  return cache->set && function && function->kind != FUNCTION_STUB
             ? &decoded_function (cache, function)->references
             : &none;
}

const struct reference *
reference_at (struct code_cache *cache, const struct function *function,
              uint64_t site)
{
  const reference_list *references = references_of (cache, function);
  size_t rank = VECTOR_RANK (references, site, site);
  return rank ? &references->items[rank - 1] : NULL;
}

void
code_cache_seek (struct code_cache *cache, struct code_reader *code,
                 uint64_t address)
{
  const struct function *function = image_function_at (cache->image, address);
  if (!function || !cache->set || cache->set->step)
    return;
  const struct decoded_code *decoded = decoded_function (cache, function);
  const uint64_t *boundaries = decoded->boundaries.items;
  size_t rank = rank_by_key (boundaries, decoded->boundaries.count,
                             sizeof *boundaries, 0, address);
  if (rank)
    code->boundary = boundaries[rank - 1];
}

bool
reference_leaves_image (const struct reference *reference,
                        const struct image *image)
{
  return reference->target
             ? reference->target->kind == FUNCTION_STUB
             : reference->import
                   || image_linked_word (image, reference->operand);
}
