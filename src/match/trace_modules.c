/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "match/trace_modules.h"

#include <strings.h>

#include "base/sort.h"
#include "program/machine/code.h"
#include "program/wlink_map.h"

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

/* Work out the BIAS if IMAGE is TRACE's MODULE, unless one is GIVEN.  Return
   NULL, or the evidence that it is not.  */
static char *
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

/* One of a trace's modules, as a search wants it.  */
struct wanted_module
{
  const struct trace *trace;
  const struct trace_module *module;
  uint16_t machine; /* Of the trace's program, or 0.  */
};

static struct fit
judge_module (const void *context, const struct image *image,
              struct bias given)
{
  const struct wanted_module *wanted = context;
  struct fit fit = { .verdict = FIT_CERTAIN };
  bool is_given = given.is_given && wanted->module->is_main;
  fit.objection
      = wanted->machine && wanted->machine != image->target.machine
            ? xstrdup ("it is for another processor")
            : module_objection (wanted->trace, wanted->module, image,
                                is_given ? &given.value : NULL, &fit.bias);
  if (fit.objection)
    fit.verdict = FIT_REFUSED;
  else if (image->mapped_program && !image->has_code)
    fit.verdict = FIT_LIKELY;
  return fit;
}

struct fit
trace_judge_module (const struct trace *trace,
                    const struct trace_module *module,
                    const struct image *image, struct bias given)
{
  return judge_module (&(struct wanted_module){ trace, module, 0 }, image,
                       given);
}

/* The path is in the spelling of Unix, DOS or Windows.  A real-mode program is
   known only by its map.  */
static char *
path_to_search_for (const struct trace_module *module)
{
  AUTO_FREE char *path = xstrdup (module->path);
  for (char *c = path; (c = strchr (c, '\\'));)
    *c = '/';
  return trace_module_is_real_mode (module) ? wlink_map_name (path)
                                            : xstrdup (path);
}

static struct error *
find_module (struct programs *programs, struct wanted wanted,
             const struct wanted_module *which, struct loaded_module *loaded)
{
  const struct trace_module *module = which->module;
  AUTO_FREE char *path = path_to_search_for (module);
  wanted.recorded
      = &(struct recorded_file){ path, module->date, judge_module, which };
  CLEANUP (found_deinit) struct found found = { 0 };
  struct error *err = search_program (programs, &wanted, &found);
  *loaded = (struct loaded_module){ found.image, found.fit.bias, NULL };
  const char *cause
      = found.rival ? "different builds have its name" : found.nearest;
  if (!found.image)
    loaded->absence = cause ? xasprintf ("%s (%s)", module->path, cause)
                            : xstrdup (module->path);
  return err;
}

struct error *
trace_find_modules (struct programs *programs, struct profile_file *file,
                    struct recording *recording, uint64_t named_bias,
                    loaded_module_list *modules)
{
  struct wanted wanted = { .file = file, .recording = recording };
  struct wanted_module which = { .trace = &recording->trace };
  struct error *err = NULL;
  VECTOR_FOR_EACH (module, &recording->trace.modules)
    {
      which.module = module;
      struct loaded_module loaded = { programs->named, named_bias, NULL };
      if (!err && (!module->is_main || !programs->named))
        err = find_module (programs, wanted, &which, &loaded);
      if (module->is_main && loaded.image)
        which.machine = loaded.image->target.machine;
      if (loaded.image && loaded.image->lacks_statics)
        text_list_add (&recording->warnings,
                       "The map lists no static functions, so the time of any "
                       "is under the function before it. Link with OPTION "
                       "STATICS to list them.");
      VECTOR_PUSH (modules, loaded);
    }
  return err;
}

struct error *
trace_check_modules (const struct trace *trace,
                     const loaded_module_list *modules)
{
  VECTOR_FOR_EACH (module, modules)
    if (module->image)
      return NULL;
  if (modules->count == 0)
    return error_advise (error_new ("names no program that was sampled"),
                         "Sample the program again", NULL);
  const char *absence = modules->items->absence;
  if (trace_module_is_real_mode (trace->modules.items))
    return error_advise (
        error_new ("no map was found for its program %s", absence),
        "Put wlink's map in the profile's folder, or give it with --symbols",
        "Name the folder that has wlink's map with --exe-path");
  return error_advise (
      error_new ("its program %s was not found", absence),
      "Name it before the profile, or put it in the profile's folder",
      "Name the folder that has it with --exe-path");
}

const char *
trace_explain_outside (const struct trace *trace)
{
  return trace->modules.count
                 && trace_module_is_real_mode (trace->modules.items)
             ? " They are outside the program's code, as in DOS or the BIOS."
             : " They are outside the code of every module; if the program "
               "was "
               "moved when it was loaded, give --load-bias.";
}
