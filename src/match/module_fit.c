#include "match/module_fit.h"

#include <strings.h>

#include "base/sort.h"
#include "machine/code.h"

enum
{
  /* Windows loads an image at a multiple of this.  */
  PE_ALIGNMENT = 0x10000,

  /* About one address in three starts an x86 instruction by chance.  */
  TELLING_ADDRESSES = 6,
  STRAY_SHARE = 8
};

/* The sampler lists each section of a PE file, and all move together.  */
static char *
pe_objection (const struct trace_module *module, const struct image *image,
              uint64_t *bias)
{
  VECTOR_FOR_EACH (section, &image->sections)
    {
      size_t index = section->number - 1;
      if (index >= module->parts.count
          || module->parts.items[index].number != section->number)
        return xasprintf ("the sampled file had no section %u",
                          section->number);
      uint64_t moved
          = trace_offset (module->parts.items[index].address - section->start);
      if (section == image->sections.items)
        *bias = moved;
      if (moved != *bias || moved % PE_ALIGNMENT)
        return xasprintf ("the sampled file had its section %u elsewhere",
                          section->number);
    }
  return NULL;
}

/* The different addresses that were sampled in a file's code.  */
struct sampled_addresses
{
  size_t count, on_instructions;
};

static struct sampled_addresses
check_samples (const struct trace *trace, const struct image *image,
               uint64_t bias)
{
  AUTO_VECTOR VECTOR (struct frame) leaves = { 0 };
  VECTOR_FOR_EACH (sample, &trace->samples)
    {
      uint64_t address = trace_offset (sample->address - bias);
      if (image_section_at (image, address))
        VECTOR_PUSH (&leaves, (struct frame){ .address = address });
    }
  VECTOR_SORT (&leaves, address);

  struct sampled_addresses found = { 0 };
  struct code_reader code;
  struct instruction instruction;
  code_reader_init (&code, image);
  VECTOR_FOR_EACH (leaf, &leaves)
    if (leaf == leaves.items || leaf->address != leaf[-1].address)
      {
        code_select (&code, leaf->address, leaf->address + 1);
        found.count++;
        found.on_instructions += code_next (&code, &instruction);
      }
  return found;
}

/* Nothing is recorded of an ELF file's layout, but samples are exact.  */
static char *
elf_objection (const struct trace *trace, const struct trace_module *module,
               const struct image *image, uint64_t bias)
{
  if (image->target.word_size != 4)
    return xstrdup ("the sampled program was 32-bit");
  struct sampled_addresses sampled = { 0 };
  if (image->has_code && target_is_x86 (&image->target))
    sampled = check_samples (trace, image, bias);
  size_t strays = sampled.count - sampled.on_instructions;
  if (STRAY_SHARE * strays > sampled.count)
    return xasprintf ("%zu of %zu sampled addresses are not at an instruction",
                      strays, sampled.count);
  const char *name = dos_lbasename (module->path);
  if (strcasecmp (name, lbasename (image->path)) == 0 || !image->has_code
      || image->status.st_mtime == module->date
      || sampled.on_instructions >= TELLING_ADDRESSES)
    return NULL;
  return xasprintf ("the sampled file was called %s, and nothing shows that "
                    "this is a copy of it",
                    name);
}

char *
module_objection (const struct trace *trace, const struct trace_module *module,
                  const struct image *image, const uint64_t *given,
                  uint64_t *bias)
{
  bool is_whole = module->parts.count == 1;
  *bias = is_whole ? trace_offset (module->parts.items->address) : 0;
  if (module->parts.count == 0)
    return xstrdup ("the profile does not say where it was loaded");
  if (image->sections.count
      && VECTOR_LAST (&image->sections)->end > UINT32_MAX)
    return xstrdup ("its addresses have more than 32 bits");
  if (image->is_elf && !is_whole)
    return xstrdup ("the sampled file was not an ELF file");
  char *objection = !image->is_elf && image->has_code
                        ? pe_objection (module, image, bias)
                        : NULL;
  if (given)
    *bias = *given;
  return image->is_elf ? elf_objection (trace, module, image, *bias)
                       : objection;
}
