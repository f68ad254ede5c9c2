#include "program/program.h"

#include <fcntl.h>

#include "base/file.h"

enum
{
  /* A byte of DWARF's line tables becomes about this much memory, in rows,
     inlined calls and the stand-in.  */
  MEMORY_PER_LINE_BYTE = 8
};

static void
lines_free (struct program_lines *lines)
{
  if (!lines)
    return;
  line_table_deinit (&lines->table);
  inlined_image_deinit (&lines->inlined);
  text_list_deinit (&lines->warnings);
  free (lines);
}

static void
debug_info_free (struct debug_info *info)
{
  if (info)
    debug_info_deinit (info);
  free (info);
}

static void
standin_free (struct standin *standin)
{
  if (standin)
    standin_deinit (standin);
  free (standin);
}

void
program_init (struct program *program)
{
  program->image.program = program;
}

void
program_deinit (struct program *program)
{
  VECTOR_FOR_EACH (entry, &program->standins.entries)
    standin_free ((*entry)->value);
  map_deinit (&program->standins);
  for (size_t i = 0; i < DETAIL_COUNT; i++)
    {
      lines_free (program->lines[i]);
      debug_info_free (program->debug[i]);
    }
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

static struct program_lines *
lines_new (struct debug_info *info, const span_list *spans)
{
  struct program_lines *lines = XCNEW (struct program_lines);
  debug_info_read (info, spans, &lines->table, &lines->warnings);
  if (info->detail == DETAIL_FRAMES)
    inlined_image_init (&lines->inlined, &lines->table);
  return lines;
}

/* An error may be transient, so it is not kept.  */
static struct error *
read_debug_info (struct program *program, enum line_detail detail)
{
  struct debug_info *info = XCNEW (struct debug_info);
  struct error *err = debug_info_init (info, &program->image, detail);
  if (err)
    {
      debug_info_free (info);
      return err;
    }
  program->debug[detail] = info;
  program->bytes += MEMORY_PER_LINE_BYTE * info->file.line_tables.size;
  if (!info->is_large)
    {
      AUTO_VECTOR span_list spans = { 0 };
      image_list_spans (&program->image, &spans);
      program->lines[detail] = lines_new (info, &spans);
      dwarf_file_deinit (&info->file);
    }
  return NULL;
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

struct error *
program_lines (const struct profile *profile, uint32_t module,
               enum line_detail detail, struct program_lines **lines)
{
  const struct image *image = profile->modules.items[module];
  struct program *program = image->program;
  image_lock (image);
  struct error *err
      = program->debug[detail] ? NULL : read_debug_info (program, detail);
  *lines = program->lines[detail];
  if (!err && !*lines)
    {
      AUTO_VECTOR span_list spans = { 0 };
      profile_used_spans (profile, module, &spans);
      *lines = lines_new (program->debug[detail], &spans);
    }
  image_unlock (image);
  if (err || (err = check_debug_file (image)))
    return err;
  return image_check_unchanged (image);
}

void
program_lines_release (struct program_lines *lines)
{
  if (lines && lines->table.is_trimmed)
    lines_free (lines);
}

static bool
is_trimmed (const struct profile *profile, uint32_t module)
{
  const struct line_table *lines = profile_line_table (profile, module);
  return lines ? lines->is_trimmed
               : program_is_large (profile->modules.items[module], 0);
}

static struct error *
standin_new (const struct profile *profile, uint32_t module, bool with_code,
             struct standin **standin)
{
  const struct image *image = profile->modules.items[module];
  AUTO_VECTOR span_list spans = { 0 };
  if (is_trimmed (profile, module))
    profile_used_spans (profile, module, &spans);
  else
    image_list_spans (image, &spans);
  *standin = XCNEW (struct standin);
  struct error *err = standin_init (*standin, image, &spans, profile_line_table (profile, module), with_code);
  if (err)
    {
      standin_free (*standin);
      *standin = NULL;
    }
  return err;
}

struct error *
program_standin (const struct profile *profile, uint32_t module,
                 bool with_code, struct standin **standin)
{
  struct program *program = profile->modules.items[module]->program;
  if (!program || is_trimmed (profile, module))
    return standin_new (profile, module, with_code, standin);

  /* The functions that were inlined into it have lines of their own.  */
  const uintptr_t key[] = { (uintptr_t)profile_line_table (profile, module), with_code };
  image_lock (&program->image);
  struct map_entry *entry = map_insert (&program->standins, key, sizeof key);
  struct error *err = NULL;
  *standin = entry->value;
  if (!*standin
      && !(err = standin_new (profile, module, with_code, standin)))
    (*standin)->is_kept = true;
  entry->value = *standin;
  image_unlock (&program->image);
  return err;
}

void
program_standin_release (struct standin *standin)
{
  if (standin && !standin->is_kept)
    standin_free (standin);
}
