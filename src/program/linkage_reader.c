/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the linker adds to an ELF program for its calls: the global offset
   table, the dynamic symbols, the IFUNCs and the stubs of the PLT.  */

#include "program/symbol_tables.h"

#include "base/file.h"
#include "base/sort.h"

enum
{
  /* x86 stubs are 8 or 16 bytes long.  */
  STUB_ALIGNMENT = 8,
  NAME_LIMIT = 1 << 10,
  RISCV_IRELATIVE = 58 /* Older versions of <elf.h> lack it.  */
};

struct relocation
{
  uint64_t address;
  uint64_t addend;       /* NO_ADDRESS if it is in the word itself.  */
  uint32_t type, symbol; /* SYMBOL is an index into .dynsym, or 0.  */
};

typedef VECTOR (struct relocation) relocation_list;

/* Read the section NAME, without its first SKIPPED entries.  */
static struct error *
read_relocations (const struct object *program, const char *name,
                  uint64_t skipped, relocation_list *relocations)
{
  const asection *section = object_section (program, name);
  if (!section
      || !object_holds (program, (uint64_t)section->filepos, section->size)
      || !(section->flags & SEC_HAS_CONTENTS))
    return NULL;
  bool has_addends = has_prefix (name, ".rela");
  unsigned word_size = program->target.word_size;
  unsigned type_bits = word_size == 8 ? 32 : 8;
  uint64_t start
      = min_u64 (skipped * word_size * (2U + has_addends), section->size);
  AUTO_FREE unsigned char *data = xmalloc (section->size - start);
  struct cursor in
      = { data, section->size - start,
          .big_endian = program->target.big_endian, .word_size = word_size };
  if (!file_read_at (program->fd, (uint64_t)section->filepos + start, data,
                     in.size))
    return error_errno ("%s: cannot read its %s", program->path, name);
  while (cursor_left (&in))
    {
      struct relocation each = { .address = cursor_word (&in) };
      uint64_t info = cursor_word (&in);
      each.type = (uint32_t)(info & (((uint64_t)1 << type_bits) - 1));
      each.symbol = (uint32_t)(info >> type_bits);
      each.addend = has_addends ? cursor_word (&in) : NO_ADDRESS;
      VECTOR_PUSH (relocations, each);
    }
  return NULL;
}

/* The dynamic symbols.  */

/* Return a bit for the number of each of glibc's versions.  IN has an entry
   for each library, and entries of the same size for the versions needed of
   it.  */
static uint64_t
glibc_versions (struct cursor in, const char *strings, size_t size)
{
  uint64_t versions = 0;
  while (cursor_left (&in))
    {
      /* A library's entry starts with 1, and a version's with its hash.  */
      bool is_library = cursor_u16 (&in) == VER_NEED_CURRENT;
      cursor_u32 (&in);
      unsigned number = cursor_u16 (&in);
      uint32_t name = cursor_u32 (&in);
      cursor_u32 (&in);
      if (!is_library && number < 64 && name < size
          && has_prefix (strings + name, "GLIBC_"))
        versions |= (uint64_t)1 << number;
    }
  return versions;
}

static struct dynamic_symbol
read_symbol (struct cursor *in, const char *strings, size_t size)
{
  struct dynamic_symbol symbol
      = { strings + min_u64 (cursor_u32 (in), size - 1), .address = 0 };
  /* The value and the size come first in a 32-bit file, and else last.  */
  if (in->word_size == 4)
    symbol.address = cursor_u32 (in);
  cursor_bytes (in, in->word_size == 4 ? 4 : 0);
  unsigned info = cursor_u8 (in), type = ELF64_ST_TYPE (info);
  cursor_u8 (in);
  symbol.is_export = cursor_u16 (in) != SHN_UNDEF;
  if (in->word_size == 8)
    symbol.address = cursor_u64 (in);
  cursor_bytes (in, in->word_size == 8 ? 8 : 0);

  /* A weak symbol that no library defined has no type.  */
  symbol.is_import = !symbol.is_export
                     && (type == STT_FUNC || type == STT_GNU_IFUNC
                         || info == ELF64_ST_INFO (STB_GLOBAL, STT_NOTYPE));
  /* An import has a value only if its stub stands for it in pointers.  */
  symbol.is_address_taken = symbol.is_import && symbol.address;
  return symbol;
}

static struct error *
read_symbols (const struct object *program, struct image *image)
{
  CLEANUP (contents_deinit)
  struct cursor symbols = { 0 }, names = { 0 }, numbers = { 0 }, needs = { 0 };
  struct error *err;
  if ((err = object_read_section (program, ".dynsym", &symbols))
      || (err = object_read_section (program, ".dynstr", &names))
      || (err = object_read_section (program, ".gnu.version", &numbers))
      || (err = object_read_section (program, ".gnu.version_r", &needs))
      || !names.size)
    return err;
  char *strings = memcpy (ARENA_NEW (&image->arena, char, names.size),
                          names.data, names.size);
  strings[names.size - 1] = '\0';
  uint64_t versions = glibc_versions (needs, strings, names.size);
  while (cursor_left (&symbols))
    {
      struct dynamic_symbol symbol
          = read_symbol (&symbols, strings, names.size);
      unsigned number = cursor_u16 (&numbers);
      symbol.is_from_glibc = number < 64 && versions >> number & 1;
      VECTOR_PUSH (&image->linkage.symbols, symbol);
    }
  return NULL;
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
  { EM_RISCV, R_RISCV_RELATIVE, RISCV_IRELATIVE, 0 },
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

/* Apply those RELOCATIONS that point into the program, or to an import.  */
static void
relocate (const struct processor *processor,
          const relocation_list *relocations, struct image *image)
{
  struct linkage *linkage = &image->linkage;
  AUTO_VECTOR VECTOR (struct linked_word) outside_tables = { 0 };
  VECTOR_SORT (&linkage->words, address);
  VECTOR_FOR_EACH (each, relocations)
    {
      bool is_ifunc = each->type == processor->irelative
                      || (processor->machine == EM_PPC64
                          && each->type == R_PPC64_JMP_IREL);
      struct dynamic_symbol *symbol
          = each->symbol < linkage->symbols.count
                ? &linkage->symbols.items[each->symbol]
                : NULL;
      bool is_import = symbol && symbol->is_import;
      if (!is_ifunc && !is_import && each->type != processor->relative)
        continue;
      bool has_addend = each->addend != NO_ADDRESS;
      struct linked_word changed
          = { each->address, has_addend ? each->addend : 0, is_ifunc,
              is_import ? symbol : NULL };
      struct linked_word *word = image_linked_word (image, each->address);
      if (word)
        {
          changed.value = has_addend ? each->addend : word->value;
          *word = changed;
        }
      else if (is_ifunc)
        VECTOR_PUSH (&outside_tables, changed);
      else if (is_import)
        symbol->is_address_taken = true;
    }
  VECTOR_APPEND (&linkage->words, &outside_tables);
  VECTOR_SORT (&linkage->words, address);
}

/* The relative relocations come first, and can take megabytes.  x86 linkers
   turn loads of the program's own addresses into constants, so they are not
   needed there.  */
static struct error *
count_needless_relocations (const struct object *program, uint64_t *count)
{
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (program, ".dynamic", &in);
  while (cursor_left (&in) && target_is_x86 (&program->target))
    {
      uint64_t tag = cursor_word (&in), value = cursor_word (&in);
      if (tag == DT_RELACOUNT || tag == DT_RELCOUNT)
        *count = value;
    }
  return err;
}

static struct error *
read_tables (const struct object *program, const struct processor *processor,
             struct image *image)
{
  static const char *const tables[] = { ".got", ".got.plt", ".toc", ".opd" };
  static const char *const sections[]
      = { ".rela.plt", ".rel.plt",  ".rela.iplt",
          ".rel.iplt", ".rela.dyn", ".rel.dyn" };
  AUTO_VECTOR relocation_list relocations = { 0 };
  uint64_t needless = 0;
  struct error *err = count_needless_relocations (program, &needless);
  for (size_t i = 0; !err && i < ARRAY_SIZE (tables); i++)
    err = read_words (program, tables[i], &image->linkage);
  for (size_t i = 0; !err && i < ARRAY_SIZE (sections); i++)
    err = read_relocations (program, sections[i],
                            has_suffix (sections[i], ".dyn") ? needless : 0,
                            &relocations);
  relocate (processor, &relocations, image);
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
linkage_read (const struct object *program, struct image *image)
{
  struct linkage *linkage = &image->linkage;
  for (size_t i = 0; i < ARRAY_SIZE (processors); i++)
    if (processors[i].machine == program->target.machine)
      {
        linkage->global_pointer
            = global_pointer (program, processors[i].pointer_offset);
        linkage->processor_flags = program->elf_header.e_flags;
        struct error *err = read_symbols (program, image);
        return err ? err : read_tables (program, &processors[i], image);
      }
  return NULL;
}

/* The stubs.  Only on x86 are they named after their targets.  */

struct stub_reader
{
  const struct object *program;
  struct image *image;
  label_list resolvers; /* Of IFUNCs, among other labels.  */
};

static const char *
stub_name (const struct stub_reader *reader, uint64_t slot)
{
  const struct linked_word *word = image_linked_word (reader->image, slot);
  const struct label *resolver
      = word && word->is_ifunc ? labels_find (&reader->resolvers, word->value)
                               : NULL;
  const char *name = resolver               ? resolver->name
                     : word && word->import ? word->import->name
                                            : "";
  return *name && strnlen (name, NAME_LIMIT) < NAME_LIMIT
             ? names_join (reader->image, name, "@plt")
             : UNNAMED_STUB;
}

static void
skip_if_next (struct cursor *in, const char *bytes)
{
  if (starts_with (*in, bytes, strlen (bytes)))
    cursor_bytes (in, strlen (bytes));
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
      = target_is_x86 (&reader->image->target)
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
      label.name = strcmp (section->name, ".plt.got")
                       ? stub_name (reader, slot)
                       : UNNAMED_STUB;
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
  struct stub_reader reader = { .program = program, .image = image };
  VECTOR_FOR_EACH (label, labels)
    if (label->rank == LABEL_FUNCTION)
      VECTOR_PUSH (&reader.resolvers, *label);
  labels_merge (&reader.resolvers);
  struct error *err = NULL;
  for (size_t i = 0; !err && i < ARRAY_SIZE (names); i++)
    {
      asection *section = object_section (program, names[i]);
      if (section && section->flags & SEC_CODE && section->size)
        err = add_stubs (&reader, section, labels);
    }
  free (reader.resolvers.items);
  return err;
}
