#include "convert/convert.h"

#include "convert/profile_builder.h"
#include "convert/profile_lines.h"
#include "convert/sources.h"
#include "report/certainty.h"

struct conversion
{
  struct context *context;
  struct programs programs;
  struct profile_builder builder;
  struct table table;
};

struct conversion *
conversion_new (struct context *context, struct image *named,
                const struct program_finder *finder, unsigned threads)
{
  struct conversion *conversion = XCNEW (struct conversion);
  conversion->context = context;
  conversion->programs = (struct programs){ .images = &context->images,
                                            .named = named,
                                            .finder = finder,
                                            .bias = context->settings.bias };
  profile_builder_init (&conversion->builder, context, threads);
  return conversion;
}

void
conversion_release (struct conversion **pointer)
{
  struct conversion *conversion = *pointer;
  table_deinit (&conversion->table);
  profile_builder_deinit (&conversion->builder);
  programs_deinit (&conversion->programs);
  free (conversion);
}

struct conversion_result
conversion_result (const struct conversion *conversion)
{
  const struct profile *profile = &conversion->builder.profile;
  const struct notes *notes = &conversion->builder.notes;
  bool has_program = profile->modules.count && notes->kind != KIND_REPORT;
  return (struct conversion_result){ .program = has_program
                                                    ? profile->modules.items[0]
                                                    : NULL,
                                     .totals = &notes->totals,
                                     .warnings = &notes->warnings,
                                     .table = &conversion->table };
}

/* A mismatch is only a warning under --force, or if a later process of the
   file may match.  */
static struct error *
add_mismatch (struct conversion *conversion, const struct match *match,
              bool is_last_chance)
{
  bool force = conversion->context->settings.force;
  struct error *err = image_check_unchanged (match->image);
  if (err)
    return err;
  AUTO_FREE char *verdict
      = xasprintf ("%s does not belong to %s: %s", match->name,
                   match->image->path, match->fit.objection);
  bool is_older = match->image->status.st_mtime < match->recording->date;
  if (is_last_chance && !force)
    return error_advise (
        error_new ("%s%s", verdict,
                   is_older ? "" : ". Was the program rebuilt?"),
        "Give the executable that wrote the profile, or use --force", NULL);
  text_list_add (&conversion->builder.notes.warnings, "%s. %s", verdict,
                 force ? "Converted by --force: names and lines may be wrong."
                       : "That process is left out.");
  return force ? profile_builder_add (&conversion->builder, match) : NULL;
}

static struct error *
add_process (struct conversion *conversion, struct profile_file *file,
             size_t process, bool is_last_chance)
{
  CLEANUP (match_deinit) struct match match = { 0 };
  const struct image *named = conversion->programs.named;
  recording_list *list;
  struct error *err = profile_file_parse (file, named, &list);
  if (err)
    return err;
  if (report_is_present (&list->items[process].report))
    return profile_builder_add_report (&conversion->builder, file,
                                       &list->items[process], named);
  err = match_process (&conversion->programs, file, process, &match);
  if (!err && !conversion->context->settings.force)
    err = match_check_names (&match);
  if (err)
    return err;
  if (match.image && process == 0)
    notes_add_date (&conversion->builder.notes, file->path, &file->status,
                    match.image);
  if (match.image && match.fit.objection)
    return add_mismatch (conversion, &match, is_last_chance);
  if (match.image)
    {
      library_signs_add (&conversion->builder.notes.library_signs,
                         match.recording, match.image, match.fit.bias);
      recording_reconcile (match.recording, match.image, &match.fit);
    }
  return profile_builder_add (&conversion->builder, &match);
}

struct error *
conversion_add (struct conversion *conversion, struct profile_file *file,
                size_t process)
{
  recording_list *recordings = NULL;
  struct error *err = context_check_cancel (conversion->context);
  if (err)
    return err;
  if (process != ALL_PROCESSES)
    return add_process (conversion, file, process, true);

  const struct notes *notes = &conversion->builder.notes;
  uint32_t added_before = notes->count;
  err = profile_file_parse (file, conversion->programs.named, &recordings);
  for (size_t i = 0; !err && i < recordings->count; i++)
    err = add_process (conversion, file, i,
                       i + 1 == recordings->count
                           && notes->count == added_before);
  return err;
}

void
conversion_start_run (struct conversion *conversion, uint64_t cpu_time)
{
  profile_builder_start_run (&conversion->builder, cpu_time);
}

void
conversion_add_empty (struct conversion *conversion, const char *path)
{
  profile_builder_add_empty (&conversion->builder, path);
}

static struct error *
add_lines (struct conversion *conversion, struct output_needs needs)
{
  const struct settings *settings = &conversion->context->settings;
  struct profile *profile = &conversion->builder.profile;
  text_list *warnings = &conversion->builder.notes.warnings;
  if (!needs.lines && !settings->inline_frames)
    return NULL;
  enum line_detail detail
      = needs.inlined_callees ? DETAIL_CALLEES : DETAIL_LINES;
  struct error *err = profile_lines_add (
      settings->inline_frames ? DETAIL_FRAMES : detail, profile, warnings);
  if (!err && needs.sources && settings->archive == ARCHIVE_SOURCES)
    sources_choose (profile, warnings);
  return err;
}

struct error *
conversion_finish (struct conversion *conversion, struct output_needs needs)
{
  struct context *context = conversion->context;
  struct profile_builder *builder = &conversion->builder;
  struct error *err = profile_builder_finish (builder);
  if (!err)
    err = add_lines (conversion, needs);
  if (err || (err = context_check_cancel (context)))
    return err;
  note_add_each (&builder->profile.notes, NOTE_WARNING,
                 &builder->notes.warnings);
  table_init (&conversion->table, &builder->profile);
  if (conversion->table.has_inclusive)
    certainty_describe (&conversion->table.functions, conversion->table.total,
                        &builder->profile.notes);
  return NULL;
}

static struct output_needs
needs_of (const struct outputs *outputs)
{
  const struct export_file *files = outputs->exports.files;
  bool has_experiment = outputs->experiment.path;
  struct output_needs needs = { .lines = has_experiment,
                                .inlined_callees = files[EXPORT_PPROF].name,
                                .sources = has_experiment };
  for (size_t i = 0; i < EXPORT_COUNT; i++)
    {
      needs.lines |= files[i].name && export_formats[i].needs_lines;
      needs.sources |= files[i].name && export_formats[i].holds_sources;
    }
  return needs;
}

struct error *
conversion_write (struct conversion *conversion, struct outputs *outputs)
{
  const struct context *context = conversion->context;
  struct error *err = conversion_finish (conversion, needs_of (outputs));
  if (err
      || (err = outputs_stage (outputs, &conversion->table,
                               context->settings.archive != ARCHIVE_OFF))
      || (err = context_check_cancel (context)))
    return err;
  return outputs_commit (outputs, &conversion->builder.notes.warnings);
}
