#include "program/linkage_reader.h"

#include "base/sort.h"

/* Not "@plt": gprofng drops a function of that name from its stacks.  */
#define UNNAMED_STUB "<plt>"

enum
{
  /* x86 stubs are 8 or 16 bytes long.  */
  STUB_ALIGNMENT = 8,
  NAME_LIMIT = 1 << 10
};

struct relocation
{
  uint64_t address;
  uint64_t addend;       /* NO_ADDRESS if it is in the word itself.  */
  uint32_t type, symbol; /* SYMBOL is an index into .dynsym, or 0.  */
};

typedef VECTOR (struct relocation) relocation_list;

static struct error *
read_relocations (const struct object *program, const char *name,
                  relocation_list *relocations)
{
  bool has_addends = has_prefix (name, ".rela");
  unsigned type_bits = program->target.word_size == 8 ? 32 : 8;
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (program, name, &in);
  while (cursor_left (&in))
    {
      struct relocation each = { .address = cursor_word (&in) };
      uint64_t info = cursor_word (&in);
      each.type = (uint32_t)(info & (((uint64_t)1 << type_bits) - 1));
      each.symbol = (uint32_t)(info >> type_bits);
      each.addend = has_addends ? cursor_word (&in) : NO_ADDRESS;
      VECTOR_PUSH (relocations, each);
    }
  return err;
}

/* The global offset table.  */

static const struct processor
{
  uint16_t machine;
  uint32_t relative, irelative; /* Types of relocation.  */
  uint32_t pointer_offset;      /* Of the global pointer, into the GOT.  */
} processors[] = {
  { EM_X86_64, R_X86_64_RELATIVE, R_X86_64_IRELATIVE, 0 },
  { EM_386, R_386_RELATIVE, R_386_IRELATIVE, 0 },
  { EM_AARCH64, R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE, 0 },
  { EM_ARM, R_ARM_RELATIVE, R_ARM_IRELATIVE, 0 },
  { EM_RISCV, R_RISCV_RELATIVE, R_RISCV_IRELATIVE, 0 },
  { EM_MIPS, UINT32_MAX, UINT32_MAX, 0x7ff0 },
  { EM_PPC, R_PPC_RELATIVE, R_PPC_IRELATIVE, 0 },
  { EM_PPC64, R_PPC64_RELATIVE, R_PPC64_IRELATIVE, 0x8000 },
  { EM_S390, R_390_RELATIVE, R_390_IRELATIVE, 0 },
};

static struct error *
read_words (const struct object *program, const char *name,
            struct linkage *linkage)
{
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  const asection *section = object_section (program, name);
  struct error *err = object_read_section (program, name, &in);
  while (section && cursor_left (&in))
    {
      struct linked_word word = { .address = section->vma + in.offset };
      word.value = cursor_word (&in);
      VECTOR_PUSH (&linkage->words, word);
    }
  return err;
}

/* Apply those RELOCATIONS that point into the program itself.  */
static void
relocate (const struct processor *processor,
          const relocation_list *relocations, struct linkage *linkage)
{
  AUTO_VECTOR VECTOR (struct linked_word) outside_tables = { 0 };
  VECTOR_SORT (&linkage->words, address);
  VECTOR_FOR_EACH (each, relocations)
    {
      bool is_ifunc = each->type == processor->irelative
                      || (processor->machine == EM_PPC64
                          && each->type == R_PPC64_JMP_IREL);
      if (!is_ifunc && each->type != processor->relative)
        continue;
      linkage->has_ifuncs |= is_ifunc;
      bool has_addend = each->addend != NO_ADDRESS;
      struct linked_word changed
          = { each->address, has_addend ? each->addend : 0, is_ifunc };
      size_t rank = VECTOR_RANK (&linkage->words, address, each->address);
      struct linked_word *word = rank ? &linkage->words.items[rank - 1] : NULL;
      if (word && word->address == each->address)
        {
          word->value = has_addend ? each->addend : word->value;
          word->is_ifunc = is_ifunc;
        }
      else if (is_ifunc)
        VECTOR_PUSH (&outside_tables, changed);
    }
  VECTOR_APPEND (&linkage->words, &outside_tables);
  VECTOR_SORT (&linkage->words, address);
}

static struct error *
read_tables (const struct object *program, const struct processor *processor,
             struct linkage *linkage)
{
  static const char *const tables[] = { ".got", ".got.plt", ".toc", ".opd" };
  static const char *const sections[]
      = { ".rela.plt", ".rel.plt",  ".rela.iplt",
          ".rel.iplt", ".rela.dyn", ".rel.dyn" };
  /* The last two can take megabytes.  x86 linkers turn loads of the program's
     own addresses into constants, and only lld, whose stubs are in .iplt, puts
     the stubs' IFUNCs there.  */
  bool needs_all
      = !target_is_x86 (&program->target) || object_section (program, ".iplt");
  AUTO_VECTOR relocation_list relocations = { 0 };
  struct error *err = NULL;
  for (size_t i = 0; !err && i < ARRAY_SIZE (tables); i++)
    err = read_words (program, tables[i], linkage);
  for (size_t i = 0; !err && i < ARRAY_SIZE (sections); i++)
    if (needs_all || !has_suffix (sections[i], ".dyn"))
      err = read_relocations (program, sections[i], &relocations);
  relocate (processor, &relocations, linkage);
  return err;
}

/* Return the address that code adds its offsets into the GOT to, or 0.  */
static uint64_t
global_pointer (const struct object *program, uint32_t offset)
{
  bool is_i386 = program->target.machine == EM_386;
  const asection *table
      = is_i386 ? object_section (program, ".got.plt") : NULL;
  if (!table && (is_i386 || offset))
    table = object_section (program, ".got");
  return table ? table->vma + offset : 0;
}

struct error *
linkage_read (const struct object *program, struct linkage *linkage)
{
  for (size_t i = 0; i < ARRAY_SIZE (processors); i++)
    if (processors[i].machine == program->target.machine)
      {
        linkage->global_pointer
            = global_pointer (program, processors[i].pointer_offset);
        linkage->processor_flags = program->elf_header.e_flags;
        return read_tables (program, &processors[i], linkage);
      }
  return NULL;
}

/* The stubs.  Only on x86 are they named after their targets.  */

struct stub_reader
{
  const struct object *program;
  struct image *image;
  relocation_list slots; /* The words that the stubs jump through.  */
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
read_names (struct stub_reader *reader, const label_list *labels)
{
  bool has_addends = reader->image->target.machine == EM_X86_64;
  struct error *err = read_relocations (
      reader->program, has_addends ? ".rela.plt" : ".rel.plt", &reader->slots);
  if (err || !reader->slots.count)
    return err;
  VECTOR_SORT (&reader->slots, address);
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
target_of (const struct stub_reader *reader, const struct relocation *slot)
{
  if (!slot->symbol)
    {
      /* The addend is the resolver of an IFUNC.  */
      const struct label *resolver
          = labels_find (&reader->resolvers, slot->addend);
      return resolver ? resolver->name : "";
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
  const struct relocation *slot = rank ? &reader->slots.items[rank - 1] : NULL;
  const char *name
      = slot && slot->address == slot_address ? target_of (reader, slot) : "";
  return *name && strnlen (name, NAME_LIMIT) < NAME_LIMIT
             ? names_join (reader->image, name, "@plt")
             : UNNAMED_STUB;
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
  return opcode == JUMP_FROM_EBX && is_i386
             ? (uint32_t)(reader->image->linkage.global_pointer + operand)
             : NO_ADDRESS;
}

/* Each label runs to the section's end, until the next one cuts it short.  */
static struct error *
add_stubs (const struct stub_reader *reader, const asection *section,
           label_list *labels)
{
  struct label label
      = { section->vma, section->size, UNNAMED_STUB, 0, LABEL_STUB };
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
      asection *section = object_section (program, names[i]);
      if (section && section->flags & SEC_CODE && section->size)
        err = add_stubs (&reader, section, labels);
    }
  return err;
}
