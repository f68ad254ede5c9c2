/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/context.h"

void
context_init (struct context *context, const struct settings *settings,
              const atomic_int *cancel)
{
  *context = (struct context){
    .settings = *settings,
    .cancel = cancel,
    .images = { .lock = PTHREAD_MUTEX_INITIALIZER,
                .short_names = settings->short_names },
  };
}

void
context_deinit (struct context *context)
{
  image_cache_deinit (&context->images);
}

struct error *
context_check_cancel (const struct context *context)
{
  return *context->cancel ? error_new ("interrupted") : NULL;
}
