#include "symbols/plt.h"

#include "base/sort.h"

/* Not "@plt": gprofng drops a function of that name from its stacks.  */
#define UNNAMED "<plt>"

enum
{
  /* x86 stubs are 8 or 16 bytes long.  */
  STUB_ALIGNMENT = 8,
  NAME_LIMIT = 1 << 10
};

/* A word of the GOT through which a stub jumps.  */
struct slot
{
  uint64_t address;
  uint64_t symbol;   /* Its index in .dynsym, or 0.  */
  uint64_t resolver; /* Without a symbol: the IFUNC that fills it.  */
};

struct stub_reader
{
  const struct object *program;
  struct image *image;
  VECTOR (struct slot) slots;
  struct cursor symbols, strings;
  label_list resolvers;
};

static void
stub_reader_deinit (struct stub_reader *reader)
{
  free (reader->slots.items);
  free (reader->resolvers.items);
  contents_deinit (&reader->symbols);
  contents_deinit (&reader->strings);
}

static struct error *
read_slots (struct stub_reader *reader)
{
  bool has_addends = reader->image->target.machine == EM_X86_64;
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (
      reader->program, has_addends ? ".rela.plt" : ".rel.plt", &in);
  while (cursor_left (&in))
    {
      struct slot slot = { .address = cursor_word (&in) };
      slot.symbol = cursor_word (&in) >> (in.word_size == 8 ? 32 : 8);
      slot.resolver = has_addends ? cursor_word (&in) : NO_ADDRESS;
      VECTOR_PUSH (&reader->slots, slot);
    }
  VECTOR_SORT (&reader->slots, address);
  return err;
}

static struct error *
read_names (struct stub_reader *reader, const label_list *labels)
{
  struct error *err;
  if ((err = read_slots (reader)) || !reader->slots.count)
    return err;
  VECTOR_FOR_EACH (label, labels)
    if (label->rank == LABEL_FUNCTION)
      VECTOR_PUSH (&reader->resolvers, *label);
  labels_merge (&reader->resolvers);
  err = object_read_section (reader->program, ".dynsym", &reader->symbols);
  return err ? err
             : object_read_section (reader->program, ".dynstr",
                                    &reader->strings);
}

static const char *
target_of (const struct stub_reader *reader, const struct slot *slot)
{
  if (!slot->symbol)
    {
      const label_list *all = &reader->resolvers;
      size_t rank = VECTOR_RANK (all, address, slot->resolver);
      return rank && all->items[rank - 1].address == slot->resolver
                 ? all->items[rank - 1].name
                 : "";
    }
  struct cursor symbols = reader->symbols, strings = reader->strings;
  /* A symbol starts with the offset of its name.  */
  cursor_seek (&symbols, gelf_fsize (reader->program->elf, ELF_T_SYM,
                                     slot->symbol, EV_CURRENT));
  cursor_seek (&strings, cursor_u32 (&symbols));
  strings.size = min_u64 (strings.size, strings.offset + NAME_LIMIT);
  return cursor_string (&strings);
}

static const char *
stub_name (const struct stub_reader *reader, uint64_t slot_address)
{
  size_t rank = VECTOR_RANK (&reader->slots, address, slot_address);
  const struct slot *slot = rank ? &reader->slots.items[rank - 1] : NULL;
  const char *name
      = slot && slot->address == slot_address ? target_of (reader, slot) : "";
  return *name && strnlen (name, NAME_LIMIT) < NAME_LIMIT
             ? names_join (reader->image, name, "@plt")
             : UNNAMED;
}

static void
skip_if_next (struct cursor *in, const char *bytes)
{
  size_t size = strlen (bytes);
  if (cursor_left (in) >= size
      && memcmp (in->data + in->offset, bytes, size) == 0)
    cursor_bytes (in, size);
}

/* Return the address of the slot through which the x86 code at IN jumps, or
   NO_ADDRESS.  IN's data is loaded at BASE.  */
static uint64_t
decode_jump (const struct stub_reader *reader, struct cursor in, uint64_t base)
{
  enum
  {
    JUMP_DIRECT = 0x25ff,
    JUMP_FROM_EBX = 0xa3ff
  };
  bool is_i386 = reader->image->target.machine == EM_386;
  skip_if_next (&in, is_i386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa");
  skip_if_next (&in, "\xf2"); /* endbr, then bnd.  */
  unsigned opcode = cursor_u16 (&in);
  uint32_t operand = cursor_u32 (&in);
  if (opcode == JUMP_DIRECT)
    return is_i386 ? operand : base + in.offset + (uint64_t)(int32_t)operand;
  if (opcode != JUMP_FROM_EBX || !is_i386)
    return NO_ADDRESS;
  asection *got = bfd_get_section_by_name (reader->program->bfd, ".got.plt");
  if (!got)
    got = bfd_get_section_by_name (reader->program->bfd, ".got");
  return got ? (uint32_t)(got->vma + operand) : NO_ADDRESS;
}

/* Each label runs to the section's end, until the next one cuts it short.  */
static struct error *
add_stubs (const struct stub_reader *reader, const asection *section,
           label_list *labels)
{
  struct label label = { section->vma, section->size, UNNAMED, 0, LABEL_STUB };
  CLEANUP (contents_deinit) struct cursor code = { 0 };
  struct error *err
      = reader->slots.count
            ? object_read_section (reader->program, section->name, &code)
            : NULL;
  VECTOR_PUSH (labels, label);
  for (; cursor_left (&code); cursor_bytes (&code, STUB_ALIGNMENT))
    {
      uint64_t slot = decode_jump (reader, code, section->vma);
      if (slot == NO_ADDRESS)
        continue;
      label.address = section->vma + code.offset;
      label.size = cursor_left (&code);
      label.name = stub_name (reader, slot);
      if (code.offset)
        VECTOR_PUSH (labels, label);
      else
        *VECTOR_LAST (labels) = label;
    }
  return err;
}

struct error *
plt_read_labels (const struct object *program, struct image *image,
                 label_list *labels)
{
  static const char *const names[]
      = { ".plt", ".plt.sec", ".plt.got", ".iplt", ".glink", ".MIPS.stubs" };
  CLEANUP (stub_reader_deinit)
  struct stub_reader reader = { .program = program, .image = image };
  struct error *err
      = target_is_x86 (&image->target) ? read_names (&reader, labels) : NULL;
  for (size_t i = 0; !err && i < ARRAY_SIZE (names); i++)
    {
      asection *section = bfd_get_section_by_name (program->bfd, names[i]);
      if (section && section->flags & SEC_CODE && section->size)
        err = add_stubs (&reader, section, labels);
    }
  return err;
}
