/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A trace's samples, moved to link-time addresses.  Their order, threads and
   stacks stay as they were measured.  */

#include "convert/steps.h"

#include <inttypes.h>

#include "base/sort.h"
#include "program/machine/code.h"

enum
{
  /* A stack that is too deep starts again from this many inner frames.  */
  FRAMES_KEPT = 64
};

struct code_range
{
  uint64_t start, end;
  const struct loaded_module *owner; /* NULL if several modules had it.  */
};

/* The code at run-time addresses.  No unloading is recorded, so an address
   that two modules had in turn belongs to neither.  */
struct load_map
{
  VECTOR (struct code_range) ranges;
  bool has_overlap;
};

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

static void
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

/* Return the module whose code holds ADDRESS, or NULL.  */
static const struct loaded_module *
load_map_find (const struct load_map *map, uint64_t address)
{
  size_t rank = VECTOR_RANK (&map->ranges, start, address);
  const struct code_range *range = rank ? &map->ranges.items[rank - 1] : NULL;
  return range && address < range->end ? range->owner : NULL;
}

/* One of the trace's stacks, or just its innermost frame, in the profile.  */
struct translated_stack
{
  struct frame frame;
  stack_uid uid;
  uint32_t depth;
};

struct translation
{
  const struct trace *trace;
  const loaded_module_list *loaded;
  struct profile *profile;
  struct load_map map;
  uint32_t *modules; /* The profile's module for each of LOADED.  */
  struct translated_stack *stacks; /* For each of the trace's UIDs.  */
};

static void
translation_deinit (struct translation *translation)
{
  free (translation->map.ranges.items);
  free (translation->modules);
  free (translation->stacks);
}

/* A library joins the profile only when an address is in it.  */
static uint32_t
module_for (struct translation *translation, const struct loaded_module *owner)
{
  struct profile *profile = translation->profile;
  uint32_t *module = &translation->modules[owner - translation->loaded->items];
  if (*module != NO_MODULE)
    return *module;
  for (*module = 0; *module < profile->modules.count; ++*module)
    if (profile->modules.items[*module]->identity == owner->image->identity)
      return *module;
  VECTOR_PUSH (&profile->modules, owner->image);
  return *module;
}

static struct frame
locate (struct translation *translation, uint64_t address)
{
  const struct loaded_module *owner
      = load_map_find (&translation->map, address);
  if (!owner)
    return (struct frame){ .module = NO_MODULE };
  return (struct frame){ .address = trace_offset (address - owner->bias),
                         .module = module_for (translation, owner) };
}

/* Turn return addresses into calls, in the order that decodes code once.  */
static void
find_calls (struct translation *translation)
{
  AUTO_VECTOR VECTOR (struct frame) returns = { 0 };
  VECTOR_FOR_EACH (frame, &translation->trace->stacks.frames)
    {
      stack_uid uid = STACK_FIRST + (stack_uid)returns.count;
      VECTOR_PUSH (&returns, (struct frame){ frame->address, 0, uid });
    }
  VECTOR_SORT (&returns, address);

  struct code_reader code = { 0 };
  struct frame found = { 0 };
  VECTOR_FOR_EACH (each, &returns)
    {
      struct instruction call;
      if (each == returns.items || each->address != each[-1].address)
        {
          found = locate (translation, each->address - 1);
          const struct image *image
              = found.module == NO_MODULE
                    ? NULL
                    : translation->profile->modules.items[found.module];
          if (image && image != code.image)
            code_reader_init (&code, image);
          if (image && code_call_before (&code, found.address + 1, &call))
            found.address = call.address;
        }
      translation->stacks[each->parent].frame = found;
    }
}

static void
push_frame (struct translation *translation, struct translated_stack *stack,
            struct frame frame)
{
  stack->uid = uid_table_push (&translation->profile->stacks, stack->uid,
                               frame.module, frame.address);
  stack->depth++;
}

/* Replace all but STACK's inner frames by the mark of truncation.  */
static void
truncate_stack (struct translation *translation,
                struct translated_stack *stack)
{
  struct frame inner[FRAMES_KEPT];
  for (size_t i = 0; i < FRAMES_KEPT; i++)
    {
      inner[i] = *uid_table_frame (&translation->profile->stacks, stack->uid);
      stack->uid = inner[i].parent;
    }
  stack->uid = STACK_TRUNCATED;
  stack->depth = 1;
  for (size_t i = FRAMES_KEPT; i-- > 0;)
    push_frame (translation, stack, inner[i]);
}

static void
translate_stacks (struct translation *translation)
{
  const struct uid_table *table = &translation->trace->stacks;
  translation->stacks
      = XCNEWVEC (struct translated_stack, uid_table_end (table));
  find_calls (translation);
  for (stack_uid uid = STACK_FIRST; uid < uid_table_end (table); uid++)
    {
      struct frame frame = translation->stacks[uid].frame;
      struct translated_stack stack
          = translation->stacks[uid_table_frame (table, uid)->parent];

      /* The sampled instruction is a frame too.  */
      if (stack.depth + 1 == STACK_DEPTH_LIMIT)
        truncate_stack (translation, &stack);
      push_frame (translation, &stack, frame);
      stack.frame = frame;
      translation->stacks[uid] = stack;
    }
}

/* The innermost frame is no caller if it is the sampled function's own.  */
static stack_uid
callers_of (const struct translation *translation, struct frame leaf,
            stack_uid uid)
{
  const struct translated_stack *stack = &translation->stacks[uid];
  if (uid == STACK_EMPTY || leaf.module != stack->frame.module)
    return stack->uid;
  if (leaf.module != NO_MODULE)
    {
      struct span span = image_span_at (
          translation->profile->modules.items[leaf.module], leaf.address);
      if (stack->frame.address < span.start
          || stack->frame.address >= span.end)
        return stack->uid;
    }
  return uid_table_frame (&translation->profile->stacks, stack->uid)->parent;
}

/* Return how many samples are in no known module.  */
static uint64_t
translate_samples (struct translation *translation, uint32_t first_thread,
                   uint64_t start)
{
  uint64_t unknown = 0, period = translation->trace->period;
  VECTOR_FOR_EACH (taken, &translation->trace->samples)
    {
      struct frame leaf = locate (translation, taken->address);
      leaf.parent = callers_of (translation, leaf, taken->stack);
      profile_add_sample (translation->profile, leaf,
                          first_thread + taken->thread, METRIC_TIME, period);
      VECTOR_PUSH (&translation->profile->times,
                   start + taken->round * period);
      unknown += leaf.module == NO_MODULE;
    }
  return unknown;
}

static void
warn_of_unknown (const struct translation *translation, const char *name,
                 uint64_t count, text_list *warnings)
{
  const struct trace *trace = translation->trace;
  AUTO_VECTOR text_list absent = { 0 };
  VECTOR_FOR_EACH (owner, translation->loaded)
    if (owner->absence)
      VECTOR_PUSH (&absent, owner->absence);
  AUTO_FREE char *names = text_list_abridge (&absent);
  AUTO_FREE char *missing
      = absent.count ? concat (" Not found: ", names,
                               ". Put these in the profile's folder.", NULL)
                     : xstrdup ("");
  const char *other_cause
      = translation->map.has_overlap
            ? " Different modules had the same addresses in turn."
        : absent.count ? ""
                       : trace_explain_outside (trace);
  text_list_add (warnings,
                 "%s: %" PRIu64 " of %zu samples are shown as <Unknown>.%s%s",
                 name, count, trace->samples.count, other_cause, missing);
}

/* Only the recorded date can show that an ELF file was rebuilt.  */
static void
warn_of_files (const struct translation *translation, const char *name,
               text_list *warnings)
{
  for (size_t i = 0; i < translation->loaded->count; i++)
    {
      const struct trace_module *module
          = &translation->trace->modules.items[i];
      const struct image *image = translation->loaded->items[i].image;
      if (translation->modules[i] == NO_MODULE)
        continue;
      if (module->is_main && image->stripped)
        text_list_add (warnings,
                       "%s is stripped of its symbols. Name it before the "
                       "profile, with a debug file or listing for --symbols.",
                       image->path);
      if (module->date && image->has_code
          && image->status.st_mtime != module->date)
        note_add (&translation->profile->notes, NOTE_REMARK,
                  "%s does not have the date that %s records; if it is "
                  "another build, its names and lines are wrong.",
                  image->path, name);
    }
}

void
trace_add_to_profile (const struct match *match, uint32_t first_thread,
                      uint64_t start, struct profile *profile,
                      text_list *warnings)
{
  const struct trace *trace = &match->recording->trace;
  const loaded_module_list *loaded = &match->modules;
  CLEANUP (translation_deinit)
  struct translation translation
      = { .trace = trace, .loaded = loaded, .profile = profile };
  translation.modules = XNEWVEC (uint32_t, loaded->count);
  for (size_t i = 0; i < loaded->count; i++)
    {
      translation.modules[i] = NO_MODULE;
      if (trace->modules.items[i].is_main && loaded->items[i].image)
        module_for (&translation, &loaded->items[i]);
    }

  load_map_init (&translation.map, trace, loaded);
  translate_stacks (&translation);
  uint64_t unknown = translate_samples (&translation, first_thread, start);
  if (unknown)
    warn_of_unknown (&translation, match->name, unknown, warnings);
  warn_of_files (&translation, match->name, warnings);
  profile->has_timeline = true;
}
