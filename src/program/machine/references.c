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

  /* Code refers to a std::thread's vtable at most this far before the entry's
     slot.  Two words of header and two destructors come first.  */
  THREAD_SLOT_WORDS = 4
};

struct scan
{
  struct code_reader *code;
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
scan_init (struct scan *scan, struct code_reader *code, uint64_t start,
           uint64_t end)
{
  *scan = (struct scan){ .code = code, .last_boundary = start };
  code_select (code, start, end);
}

/* The GOT's words stand for themselves, so that an IFUNC's can be seen.  Other
   words are known only if they lie among the code, as on ARM.  */
static uint64_t
take_step (struct scan *scan, struct address_step step)
{
  const struct image *image = scan->code->image;
  uint64_t base = scan->registers[step.from];
  if (step.from == scan->code->set->global_register)
    base = image->linkage.global_pointer;
  bool is_known = base || step.from == REGISTER_ZERO;
  uint64_t address = is_known ? base + step.offset : 0, value = address;
  if (image->target.word_size == 4)
    value = address &= UINT32_MAX;
  if (step.kind == STEP_LOAD && address)
    {
      const struct linked_word *word = image_linked_word (image, address);
      value = word ? word->value : code_word_at (scan->code, address);
      address = word ? address : value;
    }
  scan->registers[step.to] = value;
  return step.kind == STEP_UPPER ? 0 : address;
}

static uint64_t
address_formed (struct scan *scan, const struct instruction *instruction)
{
  const struct image *image = scan->code->image;
  if (scan->code->set->decode_step)
    {
      struct address_step step = code_step_at (scan->code, instruction);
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
  struct code_reader *code = scan->code;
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
  struct code_reader code;
  struct scan scan;
  code_reader_init (&code, image);
  scan_init (&scan, &code, resolver->start,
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

void
references_find_slots (struct code_reader *code, const struct function *stub,
                       struct slots *slots)
{
  struct scan scan;
  scan_init (&scan, code, stub->start, stub->end);
  for (struct mention mention; scan_next (&scan, &mention);)
    {
      struct stub_slot slot
          = { mention.site, image_linked_word (code->image, mention.address) };
      if (slot.word)
        VECTOR_PUSH (&slots->stubs, slot);
    }
}

/* Return the word of the GOT that ADDRESS is, or through which it jumps if it
   is in the stub TARGET.  */
static const struct linked_word *
word_behind (const struct image *image, const struct slots *slots,
             const struct function *target, uint64_t address)
{
  const struct linked_word *word = image_linked_word (image, address);
  if (word || !target || target->kind != FUNCTION_STUB)
    return word;
  size_t next = VECTOR_RANK (&slots->stubs, site, address - 1);
  return next < slots->stubs.count
                 && slots->stubs.items[next].site
                        < min_u64 (target->end, address + MAX_STUB_SIZE)
             ? slots->stubs.items[next].word
             : NULL;
}

/* Return the entry of the std::thread whose vtable USER mentions, or NULL.
   Its destructors mention that too, but start nothing.  */
static const struct function *
thread_of (const struct image *image, const struct slots *slots,
           const struct function *user, uint64_t address)
{
  uint64_t last = address + THREAD_SLOT_WORDS * image->target.word_size;
  size_t rank = VECTOR_RANK (&slots->threads, address, last);
  if (!rank || slots->threads.items[rank - 1].address <= address
      || has_suffix (user->name, "D0Ev") || has_suffix (user->name, "D1Ev")
      || has_suffix (user->name, "D2Ev"))
    return NULL;
  return slots->threads.items[rank - 1].entry;
}

/* Append what MENTION, which is in SELF, refers to.  */
static void
add_mention (const struct image *image, const struct slots *slots,
             const struct function *self, struct mention mention,
             reference_list *found)
{
  bool is_ifunc;
  const struct function *target = function_of (image, mention, &is_ifunc);
  const struct linked_word *word
      = word_behind (image, slots, target, mention.address);
  struct reference reference = { mention.site, mention.address, target,
                                 word ? word->import : NULL, mention.kind };
  if (!target && mention.kind == REFERENCE_ADDRESS)
    {
      reference.target = reference.import
                             ? NULL
                             : thread_of (image, slots, self, mention.address);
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

void
references_find (struct code_reader *code, const struct function *function,
                 const struct slots *slots, struct decoded_code *decoded)
{
  struct scan scan;
  scan_init (&scan, code, function->start, function->end);
  scan.decoded = decoded;
  for (struct mention mention; scan_next (&scan, &mention);)
    add_mention (code->image, slots, function, mention, &decoded->references);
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
