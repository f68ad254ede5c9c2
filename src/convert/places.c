#include "convert/places.h"

#include "base/sort.h"

enum
{
  /* Windows loads an image at a multiple of this.  */
  PE_ALIGNMENT = 0x10000
};

void
place_list_deinit (place_list *places)
{
  VECTOR_FOR_EACH (place, places)
    free (place->absence);
  free (places->items);
}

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

char *
module_objection (const struct trace_module *module, const struct image *image,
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
  return image->is_elf || !image->has_code
             ? NULL
             : pe_objection (module, image, bias);
}

static void
add_ranges (struct code_map *map, const struct trace_module *module,
            const struct module_place *place)
{
  VECTOR_FOR_EACH (section, &place->image->sections)
    {
      size_t index = section->number - 1;
      uint64_t part
          = module->parts.items[index < module->parts.count ? index : 0]
                .address;
      uint64_t start = part - trace_offset (part)
                       + trace_offset (section->start + place->bias);
      VECTOR_PUSH (
          &map->ranges,
          (struct code_range){ start, start + (section->end - section->start),
                               place });
    }
}

static bool
is_same_place (const struct module_place *a, const struct module_place *b)
{
  return a && a->image->identity == b->image->identity && a->bias == b->bias;
}

void
code_map_init (struct code_map *map, const struct trace *trace,
               const place_list *places)
{
  for (size_t i = 0; i < places->count; i++)
    if (places->items[i].image && trace->modules.items[i].parts.count)
      add_ranges (map, &trace->modules.items[i], &places->items[i]);
  VECTOR_SORT (&map->ranges, start);

  size_t kept = 0;
  VECTOR_FOR_EACH (range, &map->ranges)
    {
      struct code_range *last = &map->ranges.items[kept ? kept - 1 : 0];
      if (!kept || range->start >= last->end)
        map->ranges.items[kept++] = *range;
      else if (!is_same_place (last->place, range->place))
        {
          last->end = max_u64 (last->end, range->end);
          last->place = NULL;
          map->has_overlap = true;
        }
    }
  map->ranges.count = kept;
}

void
code_map_deinit (struct code_map *map)
{
  free (map->ranges.items);
}

const struct module_place *
code_map_find (const struct code_map *map, uint64_t address)
{
  size_t rank = VECTOR_RANK (&map->ranges, start, address);
  const struct code_range *range = rank ? &map->ranges.items[rank - 1] : NULL;
  return range && address < range->end ? range->place : NULL;
}
