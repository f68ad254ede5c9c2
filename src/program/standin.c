/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/standin.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/map.h"
#include "model/demangle.h"

enum
{
  /* Code that is not at hand gets offsets from here on, past the end of the
     file, so that no other bytes are disassembled in its place.  */
  ABSENT_CODE_OFFSET = 1 << 30,
  /* gprofng keeps offsets and sizes in 32 bits, some of them signed.  */
  CODE_LIMIT = (1 << 30) - (1 << 20),
  SECTION_LIMIT = SHN_LORESERVE - 16,
  /* Spans that are no further apart than this always share a section.  */
  PADDING_LIMIT = 16,
  /* gprofng takes address 0 to mean none, so code there is moved up.  */
  ZERO_SHIFT = 0x1000,
  /* Keeps archived names below the length at which the viewer hashes them.  */
  BASE_NAME_LIMIT = 180
};

void
standin_deinit (struct standin *standin)
{
  free (standin->name);
  free (standin->sections.items);
  elf_writer_deinit (&standin->elf);
}

/* Cover SPANS with sections, which take in the gaps of up to GAP_LIMIT bytes
   between them.  Return the size of their code.  */
static uint64_t
list_sections (struct standin *standin, const struct image *image,
               const span_list *spans, uint64_t gap_limit)
{
  const struct section *original = NULL;
  uint64_t size = 0;
  standin->sections.count = 0;
  VECTOR_FOR_EACH (span, spans)
    {
      if (!original || span->start >= original->end
          || span->start - span[-1].end > gap_limit)
        {
          original = image_section_at (image, span->start);
          struct section part
              = { span->start, span->start, original->file_offset, 0 };
          if (part.file_offset != NO_ADDRESS)
            part.file_offset += span->start - original->start;
          VECTOR_PUSH (&standin->sections, part);
        }
      struct section *last = VECTOR_LAST (&standin->sections);
      size += span->end - last->end;
      last->end = span->end;
    }
  return size;
}

/* Sections keep the code at its own addresses, so that a disassembled call
   names the right function.  There is a limit to their number.  */
static struct error *
choose_sections (struct standin *standin, const struct image *image,
                 const span_list *spans)
{
  for (uint64_t gap = PADDING_LIMIT; gap <= CODE_LIMIT; gap *= 2)
    if (list_sections (standin, image, spans, gap) <= CODE_LIMIT
        && standin->sections.count <= SECTION_LIMIT)
      return NULL;
  return error_new ("%s: more code than gprofng can show (1 GiB, in 65,000 "
                    "sections)",
                    image->path);
}

/* Add the sections, and change their offsets to those in the new file.  Return
   the offset after the last.  */
static uint64_t
write_code (struct standin *standin, uint64_t shift, bool with_code)
{
  struct elf_writer *elf = &standin->elf;
  uint64_t present_end = elf->size, absent_end = ABSENT_CODE_OFFSET;
  VECTOR_FOR_EACH (section, &standin->sections)
    {
      bool absent = section->file_offset == NO_ADDRESS;
      uint64_t size = section->end - section->start;
      uint64_t *end = absent ? &absent_end : &present_end;
      if (with_code && !absent)
        elf_add_copy (elf, section->file_offset, size);
      section->file_offset = *end;
      section->number = elf->section_count;
      *end += size;
      elf_add_header (elf, ".text",
                      (struct section_header){
                          with_code && !absent ? SHT_PROGBITS : SHT_NOBITS,
                          .flags = SHF_ALLOC | SHF_EXECINSTR,
                          section->start + shift, section->file_offset,
                          size });
    }
  return absent_end > ABSENT_CODE_OFFSET ? absent_end : present_end;
}

/* gprofng pairs the functions of two builds by source file and shown name, and
   takes the first that fits.  Where those two are not enough, the name gets a
   tag, as in "hash(a.c)" or "sum(#1c9e40b7)".  Commands such as "-source sum"
   ignore what follows a parenthesis.  */
struct archived_names
{
  const struct image *image;
  const struct line_table *lines; /* May be NULL.  */
  struct map short_names; /* To the one symbol that has each; else to NULL.  */
};

/* The tags depend on the whole symbol table, so they are the same whichever
   functions ran.  */
static void
find_short_names (struct archived_names *names)
{
  AUTO_VECTOR symbol_list symbols = { 0 };
  image_list_symbols (names->image, &symbols);
  VECTOR_FOR_EACH (symbol, &symbols)
    {
      AUTO_FREE char *name = demangle (*symbol, names->image->name_style);
      size_t known = names->short_names.entries.count;
      struct map_entry *entry
          = map_insert_text (&names->short_names, name ? name : *symbol);
      entry->value = entry->number == known ? (void *)*symbol : NULL;
    }
}

/* A static function needs its file in the name only if the lines do not give
   that file: it is defined in a header, or has no lines.  */
static const char *
file_tag (const struct archived_names *names, const struct function *function)
{
  const struct line_table *table = names->lines;
  const char *file = image_qualifying_file (names->image, function);
  if (!file || !table)
    return file;
  const struct function_lines *lines = line_table_function (table, function);
  bool is_shown
      = lines->row_count
        && strcmp (lbasename (table->files.items[lines->file]), file) == 0;
  return is_shown ? NULL : file;
}

/* Of a trimmed program's inlined functions, only those that ran are known.  */
static bool
may_be_shared (const struct archived_names *names, const char *symbol,
               const char *short_name)
{
  if (names->image->is_inlined && names->lines && names->lines->is_trimmed)
    return strcmp (symbol, short_name) != 0;
  return !map_find_text (&names->short_names, short_name)->value;
}

static char *
add_tag (char *name, const char *tag)
{
  bool has_parameters = strchr (name, '(');
  return reconcat (name, name, has_parameters ? " [" : "(", tag,
                   has_parameters ? "]" : ")", NULL);
}

/* Return NULL for FUNCTION's own symbol.  The caller frees the result.  */
static char *
archived_name_of (const struct archived_names *names,
                  const struct function *function)
{
  const char *symbol = function->name, *file = file_tag (names, function);
  unsigned style = names->image->name_style;
  if (!style && !file)
    return demangle_for_viewer (symbol);
  char *name = demangle (symbol, style);
  name = name ? name : xstrdup (symbol);
  if (style && may_be_shared (names, symbol, name))
    {
      AUTO_FREE char *hash = xasprintf ("#%08x", stable_hash (symbol));
      name = add_tag (name, hash);
    }
  return file ? add_tag (name, file) : name;
}

static void
write_symbols (struct standin *standin, const struct archived_names *names,
               const span_list *spans, uint64_t shift)
{
  struct elf_writer *elf = &standin->elf;
  const struct section *section = standin->sections.items;
  VECTOR_FOR_EACH (span, spans)
    {
      section += span->start >= section->end;
      const struct function *function = span->function;
      AUTO_FREE char *name
          = function ? archived_name_of (names, function)
                     : xasprintf ("<static>@0x%" PRIx64, span->start);
      elf_add_function (elf, function && !name ? function->name : name,
                        section->number, span->start + shift,
                        span->end - span->start);
    }
}

/* The viewer takes objects with equal paths for the same build, and compares
   those with equal base names.  It reads no symbols if a path has a "`".  */
static char *
choose_path (const struct image *image, const struct line_table *lines,
             const struct elf_writer *elf)
{
  /* This is equal if each offset is in the same function.  */
  uint64_t layout = hash_bytes (
      hash_bytes (image->has_code, elf->symbols.data, elf->symbols.size),
      elf->symbol_names.data, elf->symbol_names.size);
  const uint64_t facts[] = { layout, lines && lines->inline_frames };
  char *name = xasprintf ("/gp-gmon/%016" PRIx64 "/%.*s",
                          hash_bytes (image->identity, facts, sizeof facts),
                          BASE_NAME_LIMIT, lbasename (image->path));
  for (char *quote = name; (quote = strchr (quote, '`'));)
    *quote = '\'';
  return name;
}

static void
measure (struct standin *standin)
{
  VECTOR_FOR_EACH (part, &standin->elf.parts)
    if (part->data)
      standin->content = hash_bytes (standin->content, part->data, part->size);
  uint64_t first = NO_ADDRESS, end = 0;
  VECTOR_FOR_EACH (place, &standin->sections)
    {
      first = min_u64 (first, place->file_offset);
      end = max_u64 (end, place->file_offset + (place->end - place->start));
    }
  standin->first_offset = min_u64 (first, end);
  standin->size = max_u64 (end - standin->first_offset, 1);
}

struct error *
standin_init (struct standin *standin, const struct image *image,
              const span_list *spans, const struct line_table *lines,
              bool with_code)
{
  struct error *err = choose_sections (standin, image, spans);
  if (err)
    return err;
  /* Given a processor, gprofng disassembles even code that it cannot read.  */
  elf_writer_init (&standin->elf,
                   with_code && image->has_code ? image->target.machine
                                                : EM_NONE,
                   image->target.word_size == 4 ? 4 : 8, false);
  uint64_t shift = image_section_at (image, 0) ? ZERO_SHIFT : 0;
  uint64_t code_end = write_code (standin, shift, with_code);
  struct archived_names names = { .image = image, .lines = lines };
  if (image->name_style)
    find_short_names (&names);
  write_symbols (standin, &names, spans, shift);
  map_deinit (&names.short_names);
  standin->name = choose_path (image, lines, &standin->elf);
  if (lines)
    standin_write_dwarf (lines, spans, shift, &standin->elf);
  elf_finish (&standin->elf, code_end);
  measure (standin);
  return NULL;
}
