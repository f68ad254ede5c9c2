#include "convert/read_ahead.h"

#include "convert/profile_lines.h"

enum
{
  /* For a smaller program, starting a thread costs more than it saves.  */
  LEAST_FILE_SIZE = 128 << 10
};

/* The conversion meets any failure again, and reports it.  */
static void *
run (void *pointer)
{
  struct read_ahead *ahead = pointer;
  CLEANUP (profile_lines_deinit) struct profile_lines lines = { 0 };
  CLEANUP (profile_deinit) struct profile empty = { 0 };
  CLEANUP (text_list_deinit) text_list warnings = { 0 };
  VECTOR_PUSH (&empty.modules, ahead->image);
  struct error *err = profile_lines_add (&lines, &ahead->context->lines,
                                         ahead->detail, &empty, &warnings);
  VECTOR_FOR_EACH (module, &empty.modules)
    if (!err && !lines.modules[0].depends_on_profile)
      object_cache_prepare (&ahead->context->objects, *module);
  error_free (err);
  return NULL;
}

void
read_ahead_start (struct read_ahead *ahead, struct context *context,
                  struct image *image, enum line_detail detail)
{
  *ahead = (struct read_ahead){ context, image, detail, .is_running = false };
  if (image->status.st_size + image->symbols_status.st_size >= LEAST_FILE_SIZE)
    ahead->is_running = pthread_create (&ahead->thread, NULL, run, ahead) == 0;
}

void
read_ahead_finish (struct read_ahead *ahead)
{
  if (ahead->is_running)
    pthread_join (ahead->thread, NULL);
  ahead->is_running = false;
}
