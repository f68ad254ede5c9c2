#include "experiment/standin.h"

#include <inttypes.h>

#include "base/demangle.h"
#include "experiment/standin_dwarf.h"
#include "experiment/standin_elf.h"

enum
{
  /* Code that is not at hand gets offsets from here on, past the end of the
     file, so that no other bytes are disassembled in its place.  */
  ABSENT_CODE_OFFSET = 1 << 30,
  /* gprofng keeps offsets and sizes in 32 bits, some of them signed.  */
  CODE_LIMIT = (1 << 30) - (1 << 20),
  SECTION_LIMIT = SHN_LORESERVE - 16,
  /* A gap between functions that is shorter than this is probably padding.  */
  PADDING_LIMIT = 16,
  /* gprofng takes address 0 to mean none, so code there is moved up.  */
  ZERO_SHIFT = 0x1000
};

struct standin
{
  const struct image *image;
  unsigned kinds;
  placement_list sections;
  uint64_t code_end; /* The offset after the last section.  */
  uint64_t shift;    /* Added to addresses inside the file.  */
  struct elf_writer elf;
};

static void
standin_deinit (struct standin *standin)
{
  free (standin->sections.items);
  elf_writer_deinit (&standin->elf);
}

/* Add the stretches of SECTION that are of the chosen kinds to RUNS.  */
static void
find_runs (const struct standin *standin, const struct section *section,
           placement_list *runs)
{
  bool in_run = false;
  for (uint64_t address = section->start; address < section->end;)
    {
      struct span span = image_span_at (standin->image, address);
      bool chosen = standin->kinds & span_kind (&span);
      if (chosen && !in_run)
        {
          VECTOR_PUSH (runs, *section);
          VECTOR_LAST (runs)->start = address;
          if (section->file_offset != NO_ADDRESS)
            VECTOR_LAST (runs)->file_offset += address - section->start;
        }
      if (chosen)
        VECTOR_LAST (runs)->end = span.end;
      in_run = chosen;
      address = span.end;
    }
}

static struct error *
check_limits (const struct standin *standin)
{
  uint64_t size = 0;
  VECTOR_FOR_EACH (section, &standin->sections)
    size += section->end - section->start;
  if (size > CODE_LIMIT || standin->sections.count > SECTION_LIMIT)
    return error_new ("%s: more code than gprofng can show (1 GiB, in 65,000 "
                      "sections)",
                      standin->image->path);
  return NULL;
}

/* Write the sections, and change their offsets to those in the new file.  */
static struct error *
write_code (struct standin *standin)
{
  struct bytebuf *out = standin->elf.out;
  uint64_t absent_end = ABSENT_CODE_OFFSET;
  standin->code_end = out->size;
  VECTOR_FOR_EACH (section, &standin->sections)
    {
      bool absent = section->file_offset == NO_ADDRESS;
      uint64_t size = section->end - section->start;
      section->file_offset = absent ? absent_end : out->size;
      section->number = standin->elf.section_count;
      standin->code_end
          = max_u64 (standin->code_end, section->file_offset + size);
      elf_add_header (
          &standin->elf, ".text",
          (struct section_header){ absent ? SHT_NOBITS : SHT_PROGBITS,
                                   .flags = SHF_ALLOC | SHF_EXECINSTR,
                                   section->start + standin->shift,
                                   section->file_offset, size });
      if (absent)
        absent_end += size;
      else if (!image_read_code (standin->image, section->start,
                                 bytebuf_extend (out, size), size))
        return error_errno ("%s: cannot read its code", standin->image->path);
    }
  return NULL;
}

/* Padding is left out to keep the table small.  gprofng then names it itself,
   but from 2.44 on mistakes a gap that lies next to the last function.  */
static bool
is_left_out (const struct standin *standin, const struct span *span)
{
  const struct image *image = standin->image;
  if (standin->kinds != ALL_KINDS)
    return !(standin->kinds & span_kind (span));
  return !span->function && span->end - span->start < PADDING_LIMIT
         && image->functions.count >= 2
         && span->start < VECTOR_LAST (&image->functions)[-1].end;
}

static void
write_span (struct standin *standin, const struct section *section,
            const struct span *span)
{
  AUTO_FREE char *made = NULL;
  const struct function *function = span->function;
  if (is_left_out (standin, span))
    return;
  if (!function)
    made = xasprintf ("<static>@0x%" PRIx64, span->start);
  else
    made = demangle_for_viewer (function->name, standin->image->name_style);
  elf_add_function (&standin->elf, made ? made : function->name,
                    section->number, span->start + standin->shift,
                    span->end - span->start);
}

static void
write_symbols (struct standin *standin)
{
  VECTOR_FOR_EACH (section, &standin->sections)
    for (uint64_t address = section->start; address < section->end;)
      {
        struct span span = image_span_at (standin->image, address);
        write_span (standin, section, &span);
        address = span.end;
      }
}

/* Give each of RUNS its offset in the new file.  */
static void
place_runs (const struct standin *standin, placement_list *runs)
{
  const struct section *section = standin->sections.items;
  VECTOR_FOR_EACH (run, runs)
    {
      while (run->start >= section->end)
        section++;
      run->file_offset = section->file_offset + (run->start - section->start);
      run->number = section->number;
    }
}

struct error *
standin_build (const struct image *image, unsigned kinds, struct bytebuf *out,
               placement_list *places)
{
  CLEANUP (standin_deinit)
  struct standin standin = { .image = image, .kinds = kinds };
  /* Given a processor, gprofng disassembles even code that it cannot read.  */
  elf_writer_init (&standin.elf,
                   image->has_code ? image->target.machine : EM_NONE,
                   image->target.word_size == 4 ? 4 : 8, out);
  VECTOR_FOR_EACH (section, &image->sections)
    find_runs (&standin, section, places);
  if (places->count <= SECTION_LIMIT)
    VECTOR_APPEND (&standin.sections, places);
  else
    VECTOR_APPEND (&standin.sections, &image->sections);

  if (places->count && places->items[0].start == 0)
    standin.shift = ZERO_SHIFT;

  struct error *err;
  if ((err = check_limits (&standin)) || (err = write_code (&standin)))
    return err;
  write_symbols (&standin);
  standin_write_dwarf (image, kinds & ~KIND_SET (FUNCTION_STUB), standin.shift,
                       &standin.elf);
  place_runs (&standin, places);
  elf_finish (&standin.elf, standin.code_end);
  return NULL;
}
