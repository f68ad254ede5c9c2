#include "convert/convert.h"

#include "convert/assembly.h"
#include "convert/exports.h"
#include "convert/operands.h"

void
outcome_deinit (struct outcome *outcome)
{
  free (outcome->experiment);
  text_list_deinit (&outcome->warnings);
}

static void
list_inputs (const struct operands *operands, const struct image *image,
             text_list *inputs)
{
  text_list_extend (inputs, &operands->profiles);
  if (image)
    text_list_add (inputs, "%s", image->path);
  if (image && image->symbols_path)
    text_list_add (inputs, "%s", image->symbols_path);
}

static struct error *
add_profile (struct assembly *assembly, const char *path)
{
  CLEANUP (recording_list_deinit) recording_list recordings = { 0 };
  struct error *err
      = context_read (assembly->context, path, assembly->image, &recordings);
  if (!err && trace_is_present (&recordings.items->trace))
    return assembly_add_trace (assembly, path, recordings.items, NULL);
  if (!err && !assembly->image)
    err = error_new (
        "%s is a profile; name its executable before it, or give --symbols",
        path);
  return err ? err : assembly_add_file (assembly, path, &recordings);
}

static struct error *
assemble (struct assembly *assembly, const text_list *profiles)
{
  VECTOR_FOR_EACH (path, profiles)
    {
      struct error *err = add_profile (assembly, *path);
      if (err)
        return err;
    }
  return assembly_finish (assembly);
}

/* All that can go wrong at length is done before the first rename.  */
static struct error *
write_outputs (struct context *context, const struct profile *profile,
               struct destination *destination, struct exports *exports,
               struct outcome *outcome)
{
  struct error *err = exports_encode (exports, profile);
  if (!err && destination->path)
    err = destination_stage (destination, context, profile, NULL);
  if (err || (err = exports_stage (exports))
      || (err = context_check_cancel (context)))
    return err;
  if (!(err = exports_commit (exports, destination->path != NULL))
      && destination->path
      && !(err = destination_commit (destination, &outcome->warnings)))
    outcome->experiment = xstrdup (destination->path);
  if (err)
    exports_revert (exports);
  return err;
}

struct error *
convert (struct context *context, const struct job *job,
         struct outcome *outcome)
{
  CLEANUP (operands_deinit) struct operands operands = { 0 };
  struct image *image = NULL;
  struct error *err = operands_init (&operands, job->operands,
                                     job->operand_count, job->symbols != NULL);
  if (!err && (operands.program || job->symbols))
    err = image_cache_get (&context->images, operands.program, job->symbols,
                           &image);
  if (err)
    return err;

  CLEANUP (text_list_deinit) text_list inputs = { 0 };
  CLEANUP (destination_deinit) struct destination destination = { 0 };
  CLEANUP (exports_deinit) struct exports exports = { 0 };
  list_inputs (&operands, image, &inputs);
  if (job->experiment)
    err = destination_init (&destination, job->experiment, job->naming,
                            &inputs);
  if (err
      || (err
          = exports_init (&exports, job->exports, destination.path, &inputs)))
    return err;

  if (image && destination.path)
    destination_prepare (&destination, context, image);

  CLEANUP (assembly_deinit) struct assembly assembly = { 0 };
  assembly_init (&assembly, context, image);
  if ((err = assemble (&assembly, &operands.profiles)))
    return err;
  outcome->totals = assembly.facts.totals;
  text_list_extend (&outcome->warnings, &assembly.facts.warnings);
  return write_outputs (context, &assembly.profile, &destination, &exports,
                        outcome);
}
