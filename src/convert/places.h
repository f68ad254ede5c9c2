/* Where the modules of a trace were loaded, and which had a given address.  */

#ifndef GP_GMON_CONVERT_PLACES_H
#define GP_GMON_CONVERT_PLACES_H

#include "model/image.h"
#include "model/trace.h"

/* The file of one of a trace's modules, and where it was loaded.  */
struct module_place
{
  struct image *image; /* Or NULL.  */
  uint64_t bias;       /* Of the offsets, modulo 2^32.  */
  char *absence;       /* Without an image: the module's name, and why.  */
};

typedef VECTOR (struct module_place) place_list;

void place_list_deinit (place_list *places);

/* Work out the BIAS if IMAGE is MODULE.  Return NULL, or the evidence that it
   is not, which the caller frees.  */
char *module_objection (const struct trace_module *module,
                        const struct image *image, uint64_t *bias);

struct code_range
{
  uint64_t start, end;
  const struct module_place *place; /* NULL if several modules had it.  */
};

/* The code at run-time addresses.  No unloading is recorded, so an address
   that two modules had in turn belongs to neither.  */
struct code_map
{
  VECTOR (struct code_range) ranges;
  bool has_overlap;
};

/* Fill the zeroed MAP, given one of PLACES for each of TRACE's modules.  */
void code_map_init (struct code_map *map, const struct trace *trace,
                    const place_list *places);
void code_map_deinit (struct code_map *map);

/* Return the place whose code holds ADDRESS, or NULL.  */
const struct module_place *code_map_find (const struct code_map *map,
                                          uint64_t address);

#endif
