#include "convert/info.h"

#include "convert/places.h"

static struct info_fit
fit_of (const struct recording *recording, const struct image *image,
        struct bias given)
{
  struct info_fit fit = { 0 };
  VECTOR_FOR_EACH (module, &recording->trace.modules)
    if (module->is_main)
      {
        fit.objection = module_objection (module, image, &fit.bias);
        return fit;
      }
  fit.objection = match_objection (recording, image, given, &fit.bias);
  return fit;
}

struct error *
info_init (struct info *info, struct context *context, const char *profile,
           const char *program, const char *symbols)
{
  struct image *image = NULL;
  if (program && input_is_profile (program))
    return error_new ("%s is a profile; the operands of --info are PROFILE "
                      "and then EXE, and they may be swapped",
                      program);
  struct error *err
      = program || symbols
            ? image_cache_get (&context->images, program, symbols, &image)
            : NULL;
  if (err || (err = context_read (context, profile, image, &info->recordings)))
    return err;
  info->profile = profile;
  info->image = image;
  for (size_t i = 0; image && i < info->recordings.count; i++)
    VECTOR_PUSH (&info->fits, fit_of (&info->recordings.items[i], image,
                                      context->settings.bias));
  return NULL;
}

void
info_deinit (struct info *info)
{
  recording_list_deinit (&info->recordings);
  VECTOR_FOR_EACH (fit, &info->fits)
    free (fit->objection);
  free (info->fits.items);
}
