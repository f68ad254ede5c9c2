#include "symbols/elf_symbols.h"

#include "base/file.h"
#include "symbols/identity.h"

struct elf_section
{
  uint32_t type, link;
  uint64_t flags, offset, size;
};

typedef VECTOR (struct elf_section) elf_section_list;

struct symbol_table
{
  elf_section_list sections;
  struct cursor symbols;
  const char *strings; /* Followed by a NUL, and owned by the image.  */
  uint64_t strings_size;
  struct cursor descriptors; /* The .opd section of PPC64 ELFv1.  */
  uint64_t descriptors_address;
};

static void
symbol_table_deinit (struct symbol_table *table)
{
  free (table->sections.items);
  contents_deinit (&table->symbols);
  contents_deinit (&table->descriptors);
}

struct elf_symbol
elf_symbol_read (struct cursor *table)
{
  struct elf_symbol symbol = { .name = cursor_u32 (table) };
  if (table->word_size == 4)
    {
      symbol.value = cursor_u32 (table);
      symbol.size = cursor_u32 (table);
    }
  symbol.info = cursor_u8 (table);
  cursor_u8 (table);
  symbol.section = cursor_u16 (table);
  if (table->word_size == 8)
    {
      symbol.value = cursor_u64 (table);
      symbol.size = cursor_u64 (table);
    }
  return symbol;
}

/* Append COUNT section headers to SECTIONS.  */
static struct error *
read_section_headers (const struct object *object, uint64_t count,
                      elf_section_list *sections)
{
  const struct header_table *table = &object->header.sections;
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read (
      object, table->offset, min_u64 (count, UINT32_MAX) * table->entry_size,
      "section headers", &in);
  while (!err && cursor_left (&in))
    {
      struct elf_section section;
      cursor_u32 (&in); /* Name.  */
      section.type = cursor_u32 (&in);
      section.flags = cursor_word (&in);
      cursor_word (&in); /* Address.  */
      section.offset = cursor_word (&in);
      section.size = cursor_word (&in);
      section.link = cursor_u32 (&in);
      cursor_bytes (&in, 4 + 2 * in.word_size);
      if (section.type != SHT_NULL && section.type != SHT_NOBITS
          && !object_holds (object, section.offset, section.size))
        return error_new (
            "%s: file is cut short before the end of its section %zu",
            object->path, sections->count);
      VECTOR_PUSH (sections, section);
    }
  return err;
}

static struct error *
read_sections (const struct object *object, elf_section_list *sections)
{
  uint64_t count = object->header.sections.count;
  struct error *err
      = read_section_headers (object, max_u64 (count, 1), sections);
  if (err || count || !sections->count)
    return err;
  /* A count too large for the file's header is in the first section's.  */
  sections->count = 0;
  return read_section_headers (object, sections->items[0].size, sections);
}

static struct error *
read_strings (const struct object *object, uint32_t index, struct image *image,
              struct symbol_table *table)
{
  const struct elf_section *section
      = index < table->sections.count ? &table->sections.items[index] : NULL;
  if (!section || section->type != SHT_STRTAB)
    return error_new ("%s: the names of its symbols are damaged",
                      object->path);
  char *strings = names_alloc (image, section->size + 1);
  if (!file_read_at (object->fd, section->offset, strings, section->size))
    return error_errno ("%s: cannot read the names of its symbols",
                        object->path);
  strings[section->size] = '\0';
  table->strings = strings;
  table->strings_size = section->size;
  identity_add (image, strings, section->size);
  return NULL;
}

/* Leave TABLE without symbols if OBJECT has no section of this TYPE.  */
static struct error *
read_table (const struct object *object, unsigned type, struct image *image,
            struct symbol_table *table)
{
  struct error *err = read_sections (object, &table->sections);
  if (err)
    return err;
  VECTOR_FOR_EACH (section, &table->sections)
    if (section->type == type)
      {
        if ((err = object_read (object, section->offset, section->size,
                                "symbol table", &table->symbols)))
          return err;
        identity_add (image, table->symbols.data, table->symbols.size);
        return read_strings (object, section->link, image, table);
      }
  return NULL;
}

static struct error *
read_descriptors (const struct object *program, struct symbol_table *table)
{
  asection *section = bfd_get_section_by_name (program->bfd, ".opd");
  if (!section || program->header.target.machine != EM_PPC64)
    return NULL;
  table->descriptors_address = bfd_section_vma (section);
  return object_read_section (program, ".opd", &table->descriptors);
}

/* If *ADDRESS is that of a function descriptor, make it that of the code.  */
static bool
follow_descriptor (const struct symbol_table *table, uint64_t *address)
{
  struct cursor in = table->descriptors;
  if (*address - table->descriptors_address >= in.size)
    return false;
  cursor_seek (&in, *address - table->descriptors_address);
  *address = cursor_u64 (&in);
  return true;
}

static bool
is_in_code (const struct symbol_table *table, const struct elf_symbol *symbol)
{
  /* Addresses decide for a section whose index does not fit the symbol.  */
  if (symbol->section == SHN_XINDEX)
    return true;
  return symbol->section < min_u64 (table->sections.count, SHN_LORESERVE)
         && table->sections.items[symbol->section].flags & SHF_EXECINSTR;
}

static enum label_rank
rank_of (const struct elf_symbol *symbol)
{
  unsigned type = ELF64_ST_TYPE (symbol->info);
  if (type == STT_FUNC && symbol->size)
    return LABEL_DECLARED;
  if (type != STT_NOTYPE)
    return LABEL_FUNCTION;
  return ELF64_ST_BIND (symbol->info) == STB_LOCAL ? LABEL_LOCAL
                                                   : LABEL_GLOBAL;
}

static void
add_symbol (const struct symbol_table *table, const struct elf_symbol *symbol,
            uint32_t unit, struct image *image, label_list *labels)
{
  unsigned type = ELF64_ST_TYPE (symbol->info);
  bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
  struct label label
      = { symbol->value, symbol->size, table->strings + symbol->name,
          ELF64_ST_BIND (symbol->info) == STB_LOCAL ? unit : 0,
          rank_of (symbol) };
  label_note_landmark (&label, image);
  if (!is_function && type != STT_NOTYPE)
    return;
  if (is_in_code (table, symbol)
      || (is_function && follow_descriptor (table, &label.address)))
    {
      label.address = target_code_address (&image->target, label.address);
      if (!label_is_marker (&label))
        VECTOR_PUSH (labels, label);
    }
}

struct error *
elf_read_labels (const struct object *source, const struct object *program,
                 unsigned type, struct image *image, label_list *labels)
{
  CLEANUP (symbol_table_deinit) struct symbol_table table = { 0 };
  struct error *err;
  if ((err = read_table (source, type, image, &table))
      || (err = read_descriptors (program, &table)))
    return err;
  follow_descriptor (&table, &image->landmarks.entry);

  uint32_t files = 0, unit = 0;
  uint64_t name_bytes = 0;
  size_t count = table.symbols.size / elf_symbol_size (&table.symbols);
  VECTOR_RESERVE (labels, count);
  for (size_t i = 0; i < count; i++)
    {
      struct elf_symbol symbol = elf_symbol_read (&table.symbols);
      if (symbol.name > table.strings_size
          || !object_count_name (source, table.strings + symbol.name,
                                 &name_bytes))
        return error_new ("%s: symbol %zu is damaged", source->path, i);
      /* ld puts hidden symbols after a file symbol that has no name.  */
      if (ELF64_ST_TYPE (symbol.info) == STT_FILE)
        unit = table.strings[symbol.name] ? ++files : 0;
      else if (symbol.section == SHN_UNDEF)
        VECTOR_PUSH (&image->imports, table.strings + symbol.name);
      /* An exported label without a size would take in hidden functions.  */
      else if (symbol.size || type == SHT_SYMTAB)
        add_symbol (&table, &symbol, unit, image, labels);
    }
  return NULL;
}

struct error *
elf_read_base (const struct object *program, struct image *image)
{
  const struct header_table *table = &program->header.segments;
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read (program, table->offset,
                                   (uint64_t)table->count * table->entry_size,
                                   "program headers", &in);
  for (uint64_t at = 0; !err && at < in.size; at += table->entry_size)
    {
      cursor_seek (&in, at);
      uint32_t type = cursor_u32 (&in);
      cursor_seek (&in, at + 2 * in.word_size);
      uint64_t address = cursor_word (&in);
      if (type == PT_LOAD)
        image->landmarks.base = min_u64 (image->landmarks.base, address);
    }
  return err;
}
