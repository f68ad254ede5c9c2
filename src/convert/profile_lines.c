/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A profile's lines, and the frames of its inlined calls.  */

#include "convert/steps.h"

enum
{
  /* Viewers fail on much deeper stacks, so inlined calls are not expanded
     beyond this depth.  */
  EXPANDED_DEPTH_LIMIT = 4 * STACK_DEPTH_LIMIT
};

/* The functions that were inlined into a module, and their own module.  */
struct inlined_module
{
  struct inlined_image *image; /* NULL if there are none.  */
  uint32_t module;
};

struct expansion
{
  const struct profile *profile;
  const struct inlined_module *inlined; /* For each module.  */
  struct uid_table stacks, leaves;
  VECTOR (uint64_t) addresses;
};

/* Return FRAME or, if it is in inlined code, the innermost inlined frame on
   top of it.  Add the number of new frames to *DEPTH.  */
static struct frame
expand (struct expansion *expansion, struct frame frame, bool is_sample,
        uint32_t *depth)
{
  const struct inlined_image *inlined
      = frame.module == NO_MODULE ? NULL
                                  : expansion->inlined[frame.module].image;
  if (!inlined || *depth > EXPANDED_DEPTH_LIMIT)
    return frame;
  for (struct line_chain chain = profile_chain_at (
           expansion->profile, frame.module, frame.address, is_sample);
       chain.call;
       chain = (struct line_chain){ &chain.call->site, chain.call->outer })
    VECTOR_PUSH (&expansion->addresses,
                 inlined_image_address (inlined, chain));

  uint32_t module = expansion->inlined[frame.module].module;
  for (; expansion->addresses.count; ++*depth)
    frame = (struct frame){
      expansion->addresses.items[--expansion->addresses.count], module,
      uid_table_push (&expansion->stacks, frame.parent, frame.module,
                      frame.address)
    };
  return frame;
}

static void
expand_stacks (struct expansion *expansion, struct profile *profile)
{
  stack_uid end = uid_table_end (&profile->stacks);
  AUTO_FREE stack_uid *uids = XCNEWVEC (stack_uid, end);
  AUTO_FREE uint32_t *depths = XCNEWVEC (uint32_t, end);
  uids[STACK_TRUNCATED] = STACK_TRUNCATED;
  for (stack_uid stack = STACK_FIRST; stack < end; stack++)
    {
      struct frame frame = *uid_table_frame (&profile->stacks, stack);
      depths[stack] = depths[frame.parent] + 1;
      frame.parent = uids[frame.parent];
      frame = expand (expansion, frame, false, &depths[stack]);
      uids[stack] = uid_table_push (&expansion->stacks, frame.parent,
                                    frame.module, frame.address);
    }
  VECTOR_FOR_EACH (sample, &profile->samples)
    {
      uint32_t depth = depths[sample->callers];
      struct frame leaf = profile_sample_frame (profile, sample);
      leaf.parent = uids[leaf.parent];
      leaf = expand (expansion, leaf, sample->metric != METRIC_CALLS, &depth);
      sample->leaf = uid_table_push (&expansion->leaves, STACK_EMPTY,
                                     leaf.module, leaf.address);
      sample->callers = leaf.parent;
    }
  uid_table_deinit (&profile->leaves);
  profile->leaves = expansion->leaves;
  uid_table_deinit (&profile->stacks);
  profile->stacks = expansion->stacks;
}

static void
add_inlined_frames (struct inlined_module *inlined, struct profile *profile)
{
  size_t count = profile->modules.count;
  for (size_t i = 0; i < count; i++)
    if (inlined[i].image)
      {
        inlined[i].module = (uint32_t)profile->modules.count;
        VECTOR_PUSH (&profile->modules, &inlined[i].image->names.image);
        VECTOR_PUSH (&profile->lines, &inlined[i].image->table);
      }
  if (profile->modules.count == count)
    return;
  struct expansion expansion = { .profile = profile, .inlined = inlined };
  expand_stacks (&expansion, profile);
  free (expansion.addresses.items);
}

struct error *
profile_lines_add (enum line_detail detail, struct profile *profile,
                   text_list *warnings)
{
  bool has_lines = false;
  AUTO_FREE struct inlined_module *inlined
      = XCNEWVEC (struct inlined_module, profile->modules.count);
  for (uint32_t i = 0; i < profile->modules.count; i++)
    {
      const struct image *image = profile->modules.items[i];
      /* A report brings its own.  */
      if (i == profile->lines.count)
        VECTOR_PUSH (&profile->lines, NULL);
      if (image->line_source == LINES_NONE)
        continue;
      struct program_lines *found;
      struct error *err = program_lines (profile, i, detail, &found);
      if (err)
        return err;
      has_lines = true;
      profile->lines.items[i] = &found->table;
      inlined[i].image = found->inlined.rows.count ? &found->inlined : NULL;
      text_list_extend (warnings, &found->warnings);
    }
  if (detail == DETAIL_FRAMES && !has_lines)
    text_list_add (
        warnings,
        "There is no debug information, so --inline finds no inlined "
        "functions. It needs the information that -g adds to a program, or "
        "its debug file.");
  add_inlined_frames (inlined, profile);
  return NULL;
}
