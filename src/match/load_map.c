#include "match/load_map.h"

#include <strings.h>

#include "base/sort.h"
#include "program/machine/code.h"

enum
{
  /* Windows loads an image at a multiple of this.  */
  PE_ALIGNMENT = 0x10000,

  /* About one address in three starts an x86 instruction by chance.  */
  SIGNIFICANT_ADDRESSES = 6,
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
      || sampled.on_instructions >= SIGNIFICANT_ADDRESSES)
    return NULL;
  return xasprintf ("the sampled file was called %s, and nothing shows that "
                    "this is a copy of it",
                    name);
}

/* A map shows little but the name of its program.  */
static char *
map_objection (const struct trace_module *module, const struct image *image)
{
  const char *name = dos_lbasename (module->path);
  if (image->mapped_program && strcasecmp (image->mapped_program, name) != 0)
    return xasprintf ("the map is of %s, but the sampled program was %s",
                      image->mapped_program, name);
  /* A listing of nm could be of either kind.  */
  bool is_dos = image->target.system == SYSTEM_DOS;
  if (is_dos != trace_module_is_real_mode (module)
      && (is_dos || image->has_code || image->mapped_program))
    return xasprintf ("the sampled program was %sa real-mode DOS program",
                      is_dos ? "not " : "");
  return NULL;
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
  char *objection = map_objection (module, image);
  if (objection)
    return objection;
  if (!image->is_elf && image->has_code)
    objection = pe_objection (module, image, bias);
  if (given)
    *bias = *given;
  return image->is_elf ? elf_objection (trace, module, image, *bias)
                       : objection;
}

void
loaded_module_list_deinit (loaded_module_list *loaded)
{
  VECTOR_FOR_EACH (owner, loaded)
    free (owner->absence);
  free (loaded->items);
}

static void
add_ranges (struct load_map *map, const struct trace_module *module,
            const struct loaded_module *owner)
{
  VECTOR_FOR_EACH (section, &owner->image->sections)
    {
      size_t index = section->number - 1;
      uint64_t part
          = module->parts.items[index < module->parts.count ? index : 0]
                .address;
      uint64_t start = part - trace_offset (part)
                       + trace_offset (section->start + owner->bias);
      VECTOR_PUSH (
          &map->ranges,
          (struct code_range){ start, start + (section->end - section->start),
                               owner });
    }
}

static bool
is_same_module (const struct loaded_module *a, const struct loaded_module *b)
{
  return a && a->image->identity == b->image->identity && a->bias == b->bias;
}

void
load_map_init (struct load_map *map, const struct trace *trace,
               const loaded_module_list *loaded)
{
  for (size_t i = 0; i < loaded->count; i++)
    if (loaded->items[i].image && trace->modules.items[i].parts.count)
      add_ranges (map, &trace->modules.items[i], &loaded->items[i]);
  VECTOR_SORT (&map->ranges, start);

  size_t kept = 0;
  VECTOR_FOR_EACH (range, &map->ranges)
    {
      struct code_range *last = &map->ranges.items[kept ? kept - 1 : 0];
      if (!kept || range->start >= last->end)
        map->ranges.items[kept++] = *range;
      else if (!is_same_module (last->owner, range->owner))
        {
          last->end = max_u64 (last->end, range->end);
          last->owner = NULL;
          map->has_overlap = true;
        }
    }
  map->ranges.count = kept;
}

void
load_map_deinit (struct load_map *map)
{
  free (map->ranges.items);
}

const struct loaded_module *
load_map_find (const struct load_map *map, uint64_t address)
{
  size_t rank = VECTOR_RANK (&map->ranges, start, address);
  const struct code_range *range = rank ? &map->ranges.items[rank - 1] : NULL;
  return range && address < range->end ? range->owner : NULL;
}
