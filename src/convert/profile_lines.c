#include "convert/profile_lines.h"

#include <fcntl.h>

#include "base/file.h"
#include "convert/inlined_image.h"

enum
{
  /* Viewers fail on much deeper stacks, so inlined calls are not expanded
   * beyond this depth. */
  EXPANDED_DEPTH_LIMIT = 4 * STACK_DEPTH_LIMIT
};

struct module_lines
{
  struct line_table table;
  struct inlined_image inlined; /* Has no rows if nothing was inlined.  */
  text_list warnings;
};

struct cached_program
{
  pthread_mutex_t lock; /* For the rest, so that one load blocks no other.  */
  bool is_loaded;
  struct debug_info info;
  struct module_lines *whole; /* NULL if the program is large.  */
};

static struct module_lines *
module_lines_new (struct debug_info *info, const span_list *spans)
{
  struct module_lines *lines = XCNEW (struct module_lines);
  debug_info_read (info, spans, &lines->table, &lines->warnings);
  if (info->detail == DETAIL_FRAMES)
    inlined_image_init (&lines->inlined, &lines->table);
  return lines;
}

static void
module_lines_free (struct module_lines *lines)
{
  line_table_deinit (&lines->table);
  inlined_image_deinit (&lines->inlined);
  text_list_deinit (&lines->warnings);
  free (lines);
}

void
line_cache_deinit (struct line_cache *cache)
{
  VECTOR_FOR_EACH (entry, &cache->programs.entries)
    {
      struct cached_program *program = (*entry)->value;
      if (program->whole)
        module_lines_free (program->whole);
      debug_info_deinit (&program->info);
      free (program);
    }
  map_deinit (&cache->programs);
}

static struct cached_program *
find_program (struct line_cache *cache, const struct image *image,
              enum line_detail detail)
{
  const uintptr_t key[] = { (uintptr_t)image, detail };
  pthread_mutex_lock (&cache->lock);
  struct map_entry *entry = map_insert (&cache->programs, key, sizeof key);
  if (!entry->value)
    entry->value
        = XDUP (struct cached_program,
                &(struct cached_program){ .lock = PTHREAD_MUTEX_INITIALIZER });
  struct cached_program *program = entry->value;
  pthread_mutex_unlock (&cache->lock);
  return program;
}

/* An error may be transient, so it is not cached.  */
static struct error *
load_program (struct cached_program *program, const struct image *image,
              enum line_detail detail)
{
  struct error *err = debug_info_init (&program->info, image, detail);
  program->is_loaded = !err;
  if (!err && !program->info.is_large)
    {
      AUTO_VECTOR span_list spans = { 0 };
      image_list_spans (image, &spans);
      program->whole = module_lines_new (&program->info, &spans);
    }
  if (!program->info.is_large)
    dwarf_file_deinit (&program->info.file);
  return err;
}

/* A debug file stays mapped after its descriptor is closed.  One that has been
   replaced or removed since is still intact.  */
static struct error *
check_debug_file (const struct image *image)
{
  if (image->line_source != LINES_IN_SYMBOLS)
    return NULL;
  struct stat now;
  AUTO_CLOSE int fd = open (image->symbols_path, O_PATH);
  return fstat (fd, &now) == 0 && file_is_same (&now, &image->symbols_status)
             ? file_check_unchanged (fd, image->symbols_path,
                                     &image->symbols_status)
             : NULL;
}

static struct error *
get_lines (struct profile_lines *owner, struct cached_program *program,
           const struct profile *profile, uint32_t module,
           enum line_detail detail, struct module_lines **lines)
{
  const struct image *image = profile->modules.items[module];
  pthread_mutex_lock (&program->lock);
  struct error *err
      = program->is_loaded ? NULL : load_program (program, image, detail);
  *lines = program->whole;
  if (!err && !*lines)
    {
      AUTO_VECTOR span_list spans = { 0 };
      profile_used_spans (profile, module, &spans);
      *lines = VECTOR_PUSH (&owner->trimmed,
                            module_lines_new (&program->info, &spans));
    }
  pthread_mutex_unlock (&program->lock);
  if (err || (err = check_debug_file (image)))
    return err;
  return image_check_unchanged (image);
}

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
profile_lines_add (struct profile_lines *lines, struct line_cache *cache,
                   enum line_detail detail, struct profile *profile,
                   text_list *warnings)
{
  bool has_lines = false;
  AUTO_FREE struct inlined_module *inlined
      = XCNEWVEC (struct inlined_module, profile->modules.count);
  for (uint32_t i = 0; i < profile->modules.count; i++)
    {
      const struct image *image = profile->modules.items[i];
      VECTOR_PUSH (&profile->lines, NULL);
      if (image->line_source == LINES_NONE)
        continue;
      struct module_lines *found;
      struct error *err
          = get_lines (lines, find_program (cache, image, detail), profile, i,
                       detail, &found);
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
        "functions. It needs a program that was compiled with -g.");
  add_inlined_frames (inlined, profile);
  return NULL;
}

void
profile_lines_deinit (struct profile_lines *lines)
{
  VECTOR_FOR_EACH (each, &lines->trimmed)
    module_lines_free (*each);
  free (lines->trimmed.items);
}
