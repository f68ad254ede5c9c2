/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/symbol_tables.h"

#include <errno.h>
#include <limits.h>

#include "base/file.h"
#include "program/dwarf/dwarf_file.h"

/* Add NAME's length to *TOTAL, and fail if that is now more than a real file
   of this size could hold.  Any number of symbols can share one long name.  */
static bool
count_name (const struct object *object, const char *name, uint64_t *total)
{
  *total += strlen (name);
  return *total / 8 <= object->size;
}

/* ELF.  */

struct symbol_table
{
  VECTOR (GElf_Shdr) sections;
  Elf_Data *symbols;   /* NULL if there are none.  */
  const char *strings; /* Followed by a NUL, and owned by the image.  */
  uint64_t strings_size;
  struct cursor descriptors; /* The .opd section of PPC64 ELFv1.  */
  uint64_t descriptors_address;
};

static void
symbol_table_deinit (struct symbol_table *table)
{
  free (table->sections.items);
  contents_deinit (&table->descriptors);
}

static struct error *
read_sections (const struct object *object, struct symbol_table *table)
{
  size_t count;
  errno = 0;
  if (elf_getshdrnum (object->elf, &count) != 0)
    return object_error (object, "section headers");
  for (size_t i = 0; i < count; i++)
    {
      GElf_Shdr section;
      if (!gelf_getshdr (elf_getscn (object->elf, i), &section))
        return object_error (object, "section headers");
      if (section.sh_type != SHT_NULL && section.sh_type != SHT_NOBITS
          && !object_holds (object, section.sh_offset, section.sh_size))
        return error_new (
            "%s: file is cut short before the end of its section %zu",
            object->path, i);
      VECTOR_PUSH (&table->sections, section);
    }
  return NULL;
}

static struct error *
read_strings (const struct object *object, uint32_t index, struct image *image,
              struct symbol_table *table)
{
  const GElf_Shdr *section
      = index < table->sections.count ? &table->sections.items[index] : NULL;
  if (!section || section->sh_type != SHT_STRTAB)
    return error_new ("%s: the names of its symbols are damaged",
                      object->path);
  char *strings = ARENA_NEW (&image->arena, char, section->sh_size + 1);
  if (!file_read_at (object->fd, section->sh_offset, strings,
                     section->sh_size))
    return error_errno ("%s: cannot read the names of its symbols",
                        object->path);
  table->strings = strings;
  table->strings_size = section->sh_size;
  identity_add (image, strings, section->sh_size);
  return NULL;
}

/* Leave TABLE without symbols if OBJECT has no section of this TYPE.  */
static struct error *
read_table (const struct object *object, unsigned type, struct image *image,
            struct symbol_table *table)
{
  struct error *err = read_sections (object, table);
  if (err)
    return err;
  VECTOR_FOR_EACH (section, &table->sections)
    if (section->sh_type == type)
      {
        size_t index = (size_t)(section - table->sections.items);
        table->symbols = elf_getdata (elf_getscn (object->elf, index), NULL);
        if (!table->symbols)
          return object_error (object, "symbol table");
        identity_add (image, table->symbols->d_buf, table->symbols->d_size);
        return read_strings (object, section->sh_link, image, table);
      }
  return NULL;
}

static struct error *
read_descriptors (const struct object *program, struct symbol_table *table)
{
  asection *section = object_section (program, ".opd");
  if (!section || program->target.machine != EM_PPC64)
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
is_in_code (const struct symbol_table *table, const GElf_Sym *symbol)
{
  /* Addresses decide for a section whose index does not fit the symbol.  */
  if (symbol->st_shndx == SHN_XINDEX)
    return true;
  return symbol->st_shndx < min_u64 (table->sections.count, SHN_LORESERVE)
         && table->sections.items[symbol->st_shndx].sh_flags & SHF_EXECINSTR;
}

static enum label_rank
rank_of (const GElf_Sym *symbol)
{
  unsigned type = ELF64_ST_TYPE (symbol->st_info);
  if (type == STT_FUNC && symbol->st_size)
    return LABEL_DECLARED;
  if (type != STT_NOTYPE)
    return LABEL_FUNCTION;
  return ELF64_ST_BIND (symbol->st_info) == STB_LOCAL ? LABEL_LOCAL
                                                      : LABEL_GLOBAL;
}

static void
add_symbol (const struct symbol_table *table, const GElf_Sym *symbol,
            uint32_t unit, struct image *image, label_list *labels)
{
  unsigned type = ELF64_ST_TYPE (symbol->st_info);
  bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
  struct label label
      = { symbol->st_value, symbol->st_size, table->strings + symbol->st_name,
          ELF64_ST_BIND (symbol->st_info) == STB_LOCAL ? unit : 0,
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

  uint32_t unit = 0;
  uint64_t name_bytes = 0;
  GElf_Sym symbol;
  if (table.symbols)
    VECTOR_RESERVE (labels, table.symbols->d_size / sizeof symbol);
  for (int i = 0;
       table.strings && i < INT_MAX && gelf_getsym (table.symbols, i, &symbol);
       i++)
    {
      if (symbol.st_name > table.strings_size
          || !count_name (source, table.strings + symbol.st_name, &name_bytes))
        return error_new ("%s: symbol %d is damaged", source->path, i);
      /* ld puts hidden symbols after a file symbol that has no name.  */
      if (ELF64_ST_TYPE (symbol.st_info) == STT_FILE)
        unit = table.strings[symbol.st_name]
                   ? names_add_unit (image, table.strings + symbol.st_name)
                   : 0;
      else if (symbol.st_shndx == SHN_UNDEF)
        VECTOR_PUSH (&image->imports, table.strings + symbol.st_name);
      /* An exported label without a size would take in hidden functions.  */
      else if (symbol.st_size || type == SHT_SYMTAB)
        add_symbol (&table, &symbol, unit, image, labels);
    }
  return NULL;
}

/* The COFF symbols of PE files, which have no sizes.  */

static void
add_pe_symbol (const asymbol *symbol, uint32_t unit, struct image *image,
               label_list *labels)
{
  bool is_local = symbol->flags & BSF_LOCAL;
  struct label label
      = { bfd_asymbol_value (symbol), 0, symbol->name, is_local ? unit : 0,
          symbol->flags & BSF_FUNCTION ? LABEL_FUNCTION
          : is_local                   ? LABEL_LOCAL
                                       : LABEL_GLOBAL };
  label_note_landmark (&label, image);
  /* Names that start with a dot are of sections and the assembler's own.  */
  if (!(symbol->section->flags & SEC_CODE) || *label.name == '.'
      || label_is_marker (&label))
    return;
  char *name = names_join (image, label.name, "");
  label.name = image->target.machine == EM_386 ? pe_undecorate (name) : name;
  VECTOR_PUSH (labels, label);
}

static struct error *
pe_read_labels (const struct object *source, struct image *image,
                label_list *labels)
{
  errno = 0;
  long size = bfd_get_symtab_upper_bound (source->bfd);
  AUTO_FREE asymbol **symbols = size < 0 ? NULL : xmalloc ((size_t)size);
  long count = symbols ? bfd_canonicalize_symtab (source->bfd, symbols) : -1;
  if (count < 0)
    return object_error (source, "symbol table");

  uint64_t name_bytes = 0;
  uint32_t unit = 0;
  for (long i = 0; i < count; i++)
    {
      if (!symbols[i]->name)
        continue;
      if (!count_name (source, symbols[i]->name, &name_bytes))
        return error_new ("%s: its symbol table is damaged", source->path);
      if (symbols[i]->flags & BSF_FILE)
        unit = names_add_unit (image, symbols[i]->name);
      else if (!bfd_is_und_section (symbols[i]->section))
        add_pe_symbol (symbols[i], unit, image, labels);
    }
  return NULL;
}

struct error *
symtab_read_labels (const struct object *source, const struct object *program,
                    struct image *image, label_list *labels)
{
  return source->elf
             ? elf_read_labels (source, program, SHT_SYMTAB, image, labels)
             : pe_read_labels (source, image, labels);
}

/* DWARF.  */

struct dwarf_reader
{
  struct dwarf_file file;
  struct image *image;
  label_list *labels;
  uint32_t unit;
  uint64_t name_room; /* Any number of entries can point to one long name.  */
};

static void
add_dwarf_label (struct dwarf_reader *reader, Dwarf_Die *die,
                 const char *suffix, struct label label)
{
  label.address = dwarf_file_address (&reader->file, label.address);
  if (!image_section_at (reader->image, label.address) || !reader->name_room
      || !(label.name = dwarf_file_function_name (die))
      || label_is_marker (&label))
    return;
  reader->name_room -= min_u64 (reader->name_room, strlen (label.name));
  label.name = names_join (reader->image, label.name, suffix);
  label.unit = die_attribute (die, DW_AT_external, &(Dwarf_Attribute){ 0 })
                   ? 0
                   : reader->unit;
  VECTOR_PUSH (reader->labels, label);
}

/* Open Watcom's linker describes code without debug information by labels.  A
   function's ranges after the first are the parts that rarely run.  */
static void
add_dwarf_entry (void *reader, Dwarf_Die *die)
{
  Dwarf_Addr base, low, high;
  const char *suffix = "";
  if (dwarf_tag (die) == DW_TAG_label)
    {
      if (dwarf_lowpc (die, &low) == 0)
        add_dwarf_label (
            reader, die, suffix,
            (struct label){ .address = low, .rank = LABEL_GLOBAL });
      return;
    }
  for (ptrdiff_t next = 0;
       (next = dwarf_ranges (die, next, &base, &low, &high)) > 0;
       suffix = ".cold")
    if (low < high)
      add_dwarf_label (
          reader, die, suffix,
          (struct label){ low, high - low, .rank = LABEL_DECLARED });
}

struct error *
dwarf_read_labels (struct image *image, label_list *labels)
{
  struct dwarf_reader reader = { .image = image, .labels = labels };
  struct error *err = dwarf_file_open (&reader.file, image);
  reader.name_room
      = 64 * (uint64_t)(image->status.st_size + image->symbols_status.st_size);
  VECTOR_FOR_EACH (unit, &reader.file.units)
    {
      Dwarf_Die root;
      if (!dwarf_file_unit_root (unit, &root))
        continue;
      const char *name = dwarf_diename (&root);
      reader.unit = names_add_unit (image, name ? name : "");
      dwarf_file_visit_functions (&root, true, add_dwarf_entry, &reader);
    }
  dwarf_file_deinit (&reader.file);
  return err;
}

/* Nearly all toolchains store a range of the unwind table as a 32-bit offset
   and a 32-bit size.  Any other encoding gives one that is not in the code. */
struct error *
unwind_read_labels (const struct object *program, const struct image *image,
                    label_list *labels)
{
  CLEANUP (contents_deinit) struct cursor in = { 0 };
  struct error *err = object_read_section (program, ".eh_frame", &in);
  while (cursor_left (&in))
    {
      uint64_t length = cursor_u32 (&in);
      struct cursor entry = in;
      bool is_common = cursor_u32 (&entry) == 0;
      struct label label = { .name = "", .rank = LABEL_DECLARED };
      label.address
          = object_section (program, ".eh_frame")->vma + entry.offset;
      label.address += (uint64_t)(int32_t)cursor_u32 (&entry);
      label.size = cursor_u32 (&entry);
      const struct section *code = image_section_at (image, label.address);
      if (!is_common && length && code
          && label.size <= code->end - label.address)
        VECTOR_PUSH (labels, label);
      cursor_bytes (&in, length);
    }
  return err;
}
