/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/program.h"

#include <fcntl.h>

#include "base/file.h"

enum
{
  ROUNDS_FOR_ONE_PROFILE = 2,
  CHECKS_PER_FUNCTION = 16,
  CHECK_LIMIT = 1 << 18
};

void
program_init (struct program *program)
{
  program->image.program = program;
}

void
program_deinit (struct program *program)
{
  map_deinit (&program->standins);
  code_cache_deinit (&program->code);
  image_deinit (&program->image);
}

struct code_cache *
program_code (const struct image *image)
{
  if (!image->program)
    return NULL;
  struct code_cache *code = &image->program->code;
  image_lock (image);
  if (!code->image)
    code_cache_init (code, image);
  image_unlock (image);
  return code->functions ? code : NULL;
}

/* The table starts with one place, as most programs meet only one profile.  */
struct passed_checks
program_checks (const struct image *image)
{
  struct program *program = image->program;
  image_lock (image);
  size_t count = 1, wanted = ++program->check_rounds > ROUNDS_FOR_ONE_PROFILE
                                 ? CHECKS_PER_FUNCTION * image->functions.count
                                 : 1;
  while (count < min_u64 (wanted, CHECK_LIMIT))
    count *= 2;
  if (!program->checks.hashes || program->checks.mask < count - 1)
    program->checks = (struct passed_checks){
      ARENA_NEW (&program->image.arena, _Atomic uint64_t, count), count - 1
    };
  struct passed_checks checks = program->checks;
  image_unlock (image);
  return checks;
}

uint64_t
program_hash_code (const struct image *image)
{
  if (!image->has_code)
    return 0;
  struct program *program = image->program;
  image_lock (image);
  if (!program->code_hash)
    program->code_hash = image_hash_code (image);
  uint64_t hash = program->code_hash;
  image_unlock (image);
  return hash;
}

static void
release_lines (void *object)
{
  struct program_lines *lines = object;
  line_table_deinit (&lines->table);
  inlined_image_deinit (&lines->inlined);
  text_list_deinit (&lines->warnings);
  free (lines);
}

static struct program_lines *
lines_new (struct arena *arena, struct debug_info *info,
           const span_list *spans)
{
  struct program_lines *lines = XCNEW (struct program_lines);
  debug_info_read (info, spans, &lines->table, &lines->warnings);
  if (info->detail == DETAIL_FRAMES)
    inlined_image_init (&lines->inlined, &lines->table);
  return arena_own (arena, lines, release_lines);
}

static void
release_debug_info (void *info)
{
  dwarf_file_deinit (&((struct debug_info *)info)->file);
  free (info);
}

/* An error may be transient, so it is not kept.  */
static struct error *
read_debug_info (struct program *program, enum line_detail detail)
{
  struct arena *arena = &program->image.arena;
  struct debug_info *info = XCNEW (struct debug_info);
  struct error *err = debug_info_init (info, &program->image, detail, arena);
  if (!err && info->is_large)
    {
      program->debug[detail] = arena_own (arena, info, release_debug_info);
      return NULL;
    }
  if (!err)
    {
      AUTO_VECTOR span_list spans = { 0 };
      image_list_spans (&program->image, &spans);
      program->lines[detail] = lines_new (arena, info, &spans);
    }
  release_debug_info (info);
  return err;
}

/* A debug file stays mapped after its descriptor is closed.  One that has been
   replaced or removed since is still intact.  */
static struct error *
check_files (const struct image *image)
{
  struct error *err = image_check_unchanged (image);
  if (err || image->line_source != LINES_IN_SYMBOLS)
    return err;
  struct stat now;
  AUTO_CLOSE int fd = open (image->symbols_path, O_PATH);
  return fstat (fd, &now) == 0 && file_is_same (&now, &image->symbols_status)
             ? file_check_unchanged (fd, image->symbols_path,
                                     &image->symbols_status)
             : NULL;
}

struct error *
program_lines (struct profile *profile, uint32_t module,
               enum line_detail detail, struct program_lines **lines)
{
  const struct image *image = profile->modules.items[module];
  struct program *program = image->program;
  struct error *err = check_files (image);
  image_lock (image);
  if (!err && !program->lines[detail] && !program->debug[detail])
    err = read_debug_info (program, detail);
  *lines = program->lines[detail];
  if (!err && !*lines)
    {
      AUTO_VECTOR span_list spans = { 0 };
      profile_used_spans (profile, module, &spans);
      *lines = lines_new (&profile->arena, program->debug[detail], &spans);
    }
  image_unlock (image);
  return err ? err : check_files (image);
}

static bool
is_trimmed (const struct profile *profile, uint32_t module)
{
  const struct line_table *lines = profile_line_table (profile, module);
  return lines ? lines->is_trimmed
               : program_is_large (profile->modules.items[module], 0);
}

static void
release_standin (void *standin)
{
  standin_deinit (standin);
  free (standin);
}

static struct error *
standin_new (const struct profile *profile, uint32_t module, bool with_code,
             struct arena *arena, struct standin **standin)
{
  const struct image *image = profile->modules.items[module];
  AUTO_VECTOR span_list spans = { 0 };
  if (is_trimmed (profile, module))
    profile_used_spans (profile, module, &spans);
  else
    image_list_spans (image, &spans);
  *standin = arena_own (arena, XCNEW (struct standin), release_standin);
  return standin_init (*standin, image, &spans,
                       profile_line_table (profile, module), with_code);
}

struct error *
program_standin (const struct profile *profile, uint32_t module,
                 bool with_code, struct arena *arena, struct standin **standin)
{
  struct program *program = profile->modules.items[module]->program;
  if (program)
    program->is_converted = true;
  if (!program || is_trimmed (profile, module))
    return standin_new (profile, module, with_code, arena, standin);

  /* The functions that were inlined into it have lines of their own.  */
  const uintptr_t key[]
      = { (uintptr_t)profile_line_table (profile, module), with_code };
  image_lock (&program->image);
  struct map_entry *entry = map_insert (&program->standins, key, sizeof key);
  *standin = entry->value;
  struct error *err = *standin ? NULL
                               : standin_new (profile, module, with_code,
                                              &program->image.arena, standin);
  entry->value = err ? NULL : *standin;
  image_unlock (&program->image);
  return err;
}
