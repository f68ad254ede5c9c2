#include "convert/context.h"

#include "symbols/symbols.h"

void
context_init (struct context *context, const struct settings *settings,
              const atomic_int *cancel)
{
  *context = (struct context){
    .settings = *settings,
    .cancel = cancel,
    .images = { .lock = PTHREAD_MUTEX_INITIALIZER },
    .objects = { .archive = settings->archive,
                 .load_lines = symbols_load_lines,
                 .lock = PTHREAD_MUTEX_INITIALIZER },
  };
}

void
context_deinit (struct context *context)
{
  object_cache_deinit (&context->objects);
  image_cache_deinit (&context->images);
}

struct error *
context_check_cancel (const struct context *context)
{
  return *context->cancel ? error_new ("interrupted") : NULL;
}

struct error *
context_read (const struct context *context, const char *path,
              const struct image *image, recording_list *recordings)
{
  struct input_hints hints = context->settings.hints;
  if (image)
    hints.target = image->target;
  struct error *err = context_check_cancel (context);
  return err ? err : input_read (path, &hints, recordings);
}
