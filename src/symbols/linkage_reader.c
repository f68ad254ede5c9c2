#include "symbols/linkage_reader.h"

#include "base/sort.h"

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

struct linkage_reader
{
  const struct object *program;
  const struct processor *processor;
  struct linkage *linkage;
  size_t sorted; /* How many words came from the tables.  */
};

static const asection *
section_named (const struct linkage_reader *reader, const char *name)
{
  return bfd_get_section_by_name (reader->program->bfd, name);
}

static struct error *
read_words (struct linkage_reader *reader, const char *name)
{
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  const asection *section = section_named (reader, name);
  struct error *err = object_read_section (reader->program, name, &in);
  while (section && cursor_left (&in))
    {
      struct linked_word word = { .address = section->vma + in.offset };
      word.value = cursor_word (&in);
      VECTOR_PUSH (&reader->linkage->words, word);
    }
  return err;
}

/* Without an addend, a relocation's value is in the word itself.  */
static void
relocate (struct linkage_reader *reader, struct linked_word change,
          bool has_addend)
{
  struct linked_word *words = reader->linkage->words.items;
  size_t rank
      = rank_by_key (words, reader->sorted, sizeof *words,
                     offsetof (struct linked_word, address), change.address);
  if (rank && words[rank - 1].address == change.address)
    {
      change.value = has_addend ? change.value : words[rank - 1].value;
      words[rank - 1] = change;
    }
  else if (change.is_ifunc)
    VECTOR_PUSH (&reader->linkage->words, change);
}

static struct error *
read_relocations (struct linkage_reader *reader, const char *name)
{
  const struct processor *processor = reader->processor;
  bool has_addends = has_prefix (name, ".rela");
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (reader->program, name, &in);
  while (cursor_left (&in))
    {
      struct linked_word change = { .address = cursor_word (&in) };
      uint64_t type
          = cursor_word (&in) & (in.word_size == 8 ? UINT32_MAX : 0xff);
      change.value = has_addends ? cursor_word (&in) : 0;
      change.is_ifunc
          = type == processor->irelative
            || (processor->machine == EM_PPC64 && type == R_PPC64_JMP_IREL);
      reader->linkage->has_ifuncs |= change.is_ifunc;
      if (change.is_ifunc || type == processor->relative)
        relocate (reader, change, has_addends);
    }
  return err;
}

static struct error *
read_tables (struct linkage_reader *reader)
{
  static const char *const tables[] = { ".got", ".got.plt", ".toc", ".opd" };
  static const char *const relocations[]
      = { ".rela.plt", ".rel.plt",  ".rela.iplt",
          ".rel.iplt", ".rela.dyn", ".rel.dyn" };
  /* The last two can take megabytes.  x86 linkers turn loads of the program's
     own addresses into constants, and only lld, whose stubs are in .iplt, puts
     the stubs' IFUNCs there.  */
  bool needs_all = !target_is_x86 (&reader->program->header.target)
                   || section_named (reader, ".iplt");
  struct error *err = NULL;
  for (size_t i = 0; !err && i < ARRAY_SIZE (tables); i++)
    err = read_words (reader, tables[i]);
  VECTOR_SORT (&reader->linkage->words, address);
  reader->sorted = reader->linkage->words.count;
  for (size_t i = 0; !err && i < ARRAY_SIZE (relocations); i++)
    if (needs_all || !has_suffix (relocations[i], ".dyn"))
      err = read_relocations (reader, relocations[i]);
  VECTOR_SORT (&reader->linkage->words, address);
  return err;
}

static uint64_t
global_pointer (const struct linkage_reader *reader)
{
  const asection *table = section_named (reader, ".got");
  if (reader->processor->machine == EM_386)
    {
      const asection *lazy_table = section_named (reader, ".got.plt");
      table = lazy_table ? lazy_table : table;
    }
  else if (!reader->processor->pointer_offset)
    return 0;
  return table ? table->vma + reader->processor->pointer_offset : 0;
}

struct error *
linkage_read (const struct object *program, struct linkage *linkage)
{
  struct linkage_reader reader = { .program = program, .linkage = linkage };
  for (size_t i = 0; i < ARRAY_SIZE (processors); i++)
    if (processors[i].machine == program->header.target.machine)
      reader.processor = &processors[i];
  if (!reader.processor)
    return NULL;
  linkage->global_pointer = global_pointer (&reader);
  GElf_Ehdr header;
  if (gelf_getehdr (program->elf, &header))
    linkage->processor_flags = header.e_flags;
  return read_tables (&reader);
}
