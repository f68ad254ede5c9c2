#include "match/load_map.h"

#include "base/sort.h"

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
