#include "convert/trace.h"

#include <inttypes.h>

#include "base/sort.h"
#include "machine/code.h"

enum
{
  /* A stack that is too deep starts again from this many inner frames.  */
  FRAMES_KEPT = 64,
  NAMES_SHOWN = 8
};

/* One of the trace's stacks, or just its innermost frame, in the profile.  */
struct moved_stack
{
  struct frame frame;
  stack_uid uid;
  uint32_t depth;
};

struct mover
{
  const struct trace *trace;
  const place_list *places;
  struct profile *profile;
  struct code_map map;
  uint32_t *modules;          /* The profile's module for each place.  */
  struct moved_stack *stacks; /* For each of the trace's UIDs.  */
};

static void
mover_deinit (struct mover *mover)
{
  code_map_deinit (&mover->map);
  free (mover->modules);
  free (mover->stacks);
}

/* A library joins the profile only when an address is in it.  */
static uint32_t
module_for (struct mover *mover, const struct module_place *place)
{
  struct profile *profile = mover->profile;
  uint32_t *module = &mover->modules[place - mover->places->items];
  if (*module != NO_MODULE)
    return *module;
  for (*module = 0; *module < profile->modules.count; ++*module)
    if (profile->modules.items[*module]->identity == place->image->identity)
      return *module;
  VECTOR_PUSH (&profile->modules, place->image);
  return *module;
}

static struct frame
locate (struct mover *mover, uint64_t address)
{
  const struct module_place *place = code_map_find (&mover->map, address);
  if (!place)
    return (struct frame){ .module = NO_MODULE };
  return (struct frame){ .address = trace_offset (address - place->bias),
                         .module = module_for (mover, place) };
}

/* Turn return addresses into calls, in the order that decodes code once.  */
static void
find_calls (struct mover *mover)
{
  AUTO_VECTOR VECTOR (struct frame) returns = { 0 };
  VECTOR_FOR_EACH (frame, &mover->trace->stacks.frames)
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
          found = locate (mover, each->address - 1);
          const struct image *image
              = found.module == NO_MODULE
                    ? NULL
                    : mover->profile->modules.items[found.module];
          if (image && image != code.image)
            code_reader_init (&code, image);
          if (image && code_call_before (&code, found.address + 1, &call))
            found.address = call.address;
        }
      mover->stacks[each->parent].frame = found;
    }
}

static void
push_frame (struct mover *mover, struct moved_stack *stack, struct frame frame)
{
  stack->uid = uid_table_push (&mover->profile->stacks, stack->uid,
                               frame.module, frame.address);
  stack->depth++;
}

/* Replace all but STACK's inner frames by the mark of truncation.  */
static void
truncate_stack (struct mover *mover, struct moved_stack *stack)
{
  struct frame inner[FRAMES_KEPT];
  for (size_t i = 0; i < FRAMES_KEPT; i++)
    {
      inner[i] = *uid_table_frame (&mover->profile->stacks, stack->uid);
      stack->uid = inner[i].parent;
    }
  stack->uid = STACK_TRUNCATED;
  stack->depth = 1;
  for (size_t i = FRAMES_KEPT; i-- > 0;)
    push_frame (mover, stack, inner[i]);
}

static void
move_stacks (struct mover *mover)
{
  const struct uid_table *table = &mover->trace->stacks;
  mover->stacks = XCNEWVEC (struct moved_stack, uid_table_end (table));
  find_calls (mover);
  for (stack_uid uid = STACK_FIRST; uid < uid_table_end (table); uid++)
    {
      struct frame frame = mover->stacks[uid].frame;
      struct moved_stack stack
          = mover->stacks[uid_table_frame (table, uid)->parent];

      /* The sampled instruction is a frame too.  */
      if (stack.depth + 1 == STACK_DEPTH_LIMIT)
        truncate_stack (mover, &stack);
      push_frame (mover, &stack, frame);
      stack.frame = frame;
      mover->stacks[uid] = stack;
    }
}

/* The innermost frame is no caller if it is the sampled function's own.  */
static stack_uid
callers_of (const struct mover *mover, struct frame leaf, stack_uid uid)
{
  const struct moved_stack *stack = &mover->stacks[uid];
  if (uid == STACK_EMPTY || leaf.module != stack->frame.module)
    return stack->uid;
  if (leaf.module != NO_MODULE)
    {
      struct span span = image_span_at (
          mover->profile->modules.items[leaf.module], leaf.address);
      if (stack->frame.address < span.start
          || stack->frame.address >= span.end)
        return stack->uid;
    }
  return uid_table_frame (&mover->profile->stacks, stack->uid)->parent;
}

/* Return how many samples are in no known module.  */
static uint64_t
move_samples (struct mover *mover, const struct trace_slot *slot)
{
  uint64_t unknown = 0, period = mover->trace->period;
  VECTOR_FOR_EACH (taken, &mover->trace->samples)
    {
      struct frame leaf = locate (mover, taken->address);
      struct sample sample
          = { .value = period,
              .address = leaf.address,
              .time = slot->start + taken->round * period,
              .module = leaf.module,
              .callers = callers_of (mover, leaf, taken->stack),
              .thread = slot->first_thread + taken->thread,
              .metric = METRIC_TIME };
      VECTOR_PUSH (&mover->profile->samples, sample);
      unknown += leaf.module == NO_MODULE;
    }
  return unknown;
}

static void
warn_of_unknown (const struct mover *mover, const char *name, uint64_t count,
                 text_list *warnings)
{
  AUTO_FREE char *absent = xstrdup ("");
  size_t missing = 0;
  VECTOR_FOR_EACH (place, mover->places)
    if (place->absence && ++missing <= NAMES_SHOWN + 1)
      absent = reconcat (
          absent, absent, missing == 1 ? "" : ", ",
          missing <= NAMES_SHOWN ? place->absence : "and others", NULL);
  text_list_add (
      warnings,
      "%s: %" PRIu64 " of %zu samples are shown as <Unknown>.%s%s%s%s", name,
      count, mover->trace->samples.count,
      mover->map.has_overlap
          ? " Different modules had the same addresses in turn."
          : "",
      missing ? " Not found: " : "", absent,
      missing ? ". Put these in the profile's folder."
      : mover->map.has_overlap
          ? ""
          : " They are outside the code of every module; if the program was "
            "moved when it was loaded, give --load-bias.");
}

/* Only the recorded date can show that an ELF file was rebuilt.  */
static void
warn_of_files (const struct mover *mover, const char *name,
               text_list *warnings)
{
  for (size_t i = 0; i < mover->places->count; i++)
    {
      const struct trace_module *module = &mover->trace->modules.items[i];
      const struct image *image = mover->places->items[i].image;
      if (mover->modules[i] == NO_MODULE)
        continue;
      if (module->is_main && image->stripped)
        text_list_add (warnings,
                       "%s is stripped of its symbols. Name it before the "
                       "profile, with a debug file or listing for --symbols.",
                       image->path);
      if (module->date && image->has_code
          && image->status.st_mtime != module->date)
        text_list_add (&mover->profile->notes,
                       "%s does not have the date that %s records; if it is "
                       "another build, its names and lines are wrong.",
                       image->path, name);
    }
}

void
trace_add_to_profile (const struct trace *trace, const place_list *places,
                      const struct trace_slot *slot, struct profile *profile,
                      text_list *warnings)
{
  CLEANUP (mover_deinit)
  struct mover mover
      = { .trace = trace, .places = places, .profile = profile };
  mover.modules = XNEWVEC (uint32_t, places->count);
  for (size_t i = 0; i < places->count; i++)
    {
      mover.modules[i] = NO_MODULE;
      if (trace->modules.items[i].is_main && places->items[i].image)
        module_for (&mover, &places->items[i]);
    }

  code_map_init (&mover.map, trace, places);
  move_stacks (&mover);
  uint64_t unknown = move_samples (&mover, slot);
  if (unknown)
    warn_of_unknown (&mover, slot->name, unknown, warnings);
  warn_of_files (&mover, slot->name, warnings);
  profile->has_timeline = true;
}
