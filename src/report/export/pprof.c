/* SPDX-License-Identifier: GPL-3.0-or-later */
/* pprof's format, with names, files and lines, so that it needs no program.

   Protocol buffers that follow one another read as one, with their repeated
   fields joined.  So each item is packed as a profile of its own as soon as it
   is known, and no tree of messages is kept.  */

#include <zlib.h>

#include "report/export/export.h"
#include "report/export/pprof.pb-c.h"

enum
{
  NANOSECONDS_PER_MICROSECOND = 1000,
  GZIP_WRAPPER = 16,
  MEMORY_LEVEL = 8,
  FRAME_LIMIT = 200000000 /* A frame takes up to 5 bytes.  */
};

struct encoder
{
  const struct profile *profile;
  const struct function_list *named;
  struct bytebuf packed;
  struct map strings; /* Numbers them.  */
  int64_t thread_key;

  /* Each of these numbers its keys, and a UID serves as pprof's id.  */
  struct uid_table locations; /* (module and use, address)  */
  struct uid_table functions; /* (module, function and file)  */

  VECTOR (Pprof__Line) lines; /* Of the current location.  */
  stack_uid *location_of; /* For each stack's innermost frame, once known.  */
  VECTOR (uint64_t) stack;
};

static void
encoder_deinit (struct encoder *encoder)
{
  bytebuf_deinit (&encoder->packed);
  uid_table_deinit (&encoder->locations);
  uid_table_deinit (&encoder->functions);
  map_deinit (&encoder->strings);
  free (encoder->location_of);
  free (encoder->stack.items);
  free (encoder->lines.items);
}

static void
pack (struct encoder *encoder, const Pprof__Profile *part)
{
  pprof__profile__pack (
      part, bytebuf_extend (&encoder->packed,
                            pprof__profile__get_packed_size (part)));
}

/* Append ITEM to the profile's repeated FIELD.  */
#define APPEND(encoder, field, item)                                          \
  do                                                                          \
    {                                                                         \
      Pprof__Profile part = PPROF__PROFILE__INIT;                             \
      __typeof__ (*part.field) only = (item);                                 \
      part.n_##field = 1;                                                     \
      part.field = &only;                                                     \
      pack (encoder, &part);                                                  \
    }                                                                         \
  while (0)

static int64_t
add_string (struct encoder *encoder, const char *text)
{
  size_t known = encoder->strings.entries.count;
  uint32_t number = map_insert_text (&encoder->strings, text)->number;
  AUTO_FREE char *printable = number == known ? text_printable (text) : NULL;
  if (printable)
    APPEND (encoder, string_table, printable);
  return number;
}

/* Give a key's UID in TABLE, and say whether the key is new.  */
static bool
is_new (struct uid_table *table, uint32_t group, uint64_t key, stack_uid *uid)
{
  stack_uid end = uid_table_end (table);
  *uid = uid_table_push (table, STACK_EMPTY, group, key);
  return *uid == end;
}

/* Give the UID of the function that has this NUMBER, for its lines in ROW's
   file, and say whether it is new.  pprof has one file for a function.  */
static bool
is_new_function (struct encoder *encoder, uint32_t module, bool is_inlined,
                 uint32_t number, const struct line_row *row, stack_uid *uid)
{
  return is_new (&encoder->functions, 2 * module + is_inlined,
                 (uint64_t)number << 32 | (row ? row->file + 1 : 0), uid);
}

/* FIRST is the function's first line, and ROW is the line at hand.  */
static void
add_function (struct encoder *encoder, stack_uid uid, uint32_t module,
              const char *name, const char *symbol,
              const struct line_row *first, const struct line_row *row)
{
  Pprof__Function function = PPROF__FUNCTION__INIT;
  function.id = uid;
  function.name = add_string (encoder, name);
  /* If the two were equal, pprof would cut out what is in angle brackets.  */
  AUTO_FREE char *printable = text_printable (symbol);
  if (strcmp (name, printable) != 0)
    function.system_name = add_string (encoder, printable);
  if (row || first)
    function.filename
        = add_string (encoder, profile_line_path (encoder->profile, module,
                                                  row ? row : first));
  function.start_line
      = first && (!row || first->file == row->file) ? first->line : 0;
  APPEND (encoder, function, &function);
}

static stack_uid
function_id (struct encoder *encoder, uint32_t number,
             const struct line_row *row)
{
  stack_uid uid;
  const struct table_function *function = &encoder->named->items[number];
  uint32_t module = function->module;
  if (is_new_function (encoder, module, false, number, row, &uid))
    add_function (
        encoder, uid, module, function_export_name (function),
        function->symbol,
        profile_chain_at (encoder->profile, module, function->start, false)
            .row,
        row);
  return uid;
}

static stack_uid
inlined_function_id (struct encoder *encoder, uint32_t module,
                     const struct inlined_function *callee,
                     const struct line_row *row)
{
  stack_uid uid;
  if (!is_new_function (encoder, module, true, callee->number, row, &uid))
    return uid;
  const struct image *image = encoder->profile->modules.items[module];
  const char *name = name_cache_name (image_shown_names (image), callee->name,
                                      image->name_style);
  add_function (encoder, uid, module, name, callee->name,
                line_or_null (&callee->definition), row);
  return uid;
}

/* The innermost function comes first, and the real one last.  */
static void
list_lines (struct encoder *encoder, uint32_t module, uint32_t function,
            struct line_chain chain)
{
  for (encoder->lines.count = 0;;
       chain = (struct line_chain){ line_or_null (&chain.call->site),
                                    chain.call->outer })
    {
      Pprof__Line line = PPROF__LINE__INIT;
      line.function_id
          = chain.call ? inlined_function_id (encoder, module,
                                              chain.call->callee, chain.row)
                       : function_id (encoder, function, chain.row);
      line.line = chain.row ? chain.row->line : 0;
      VECTOR_PUSH (&encoder->lines, line);
      if (!chain.call)
        return;
    }
}

/* For IS_SAMPLE, see profile_chain_at.  */
static stack_uid
location_id (struct encoder *encoder, struct frame frame, uint32_t function,
             bool is_sample)
{
  uint32_t module = frame.module;
  uint64_t address = frame.address;
  stack_uid uid;
  struct line_chain chain
      = profile_chain_at (encoder->profile, module, address, is_sample);
  if (!is_new (&encoder->locations, 2 * module + (chain.call != NULL), address,
               &uid))
    return uid;
  list_lines (encoder, module, function, chain);
  AUTO_FREE Pprof__Line **lines
      = XNEWVEC (Pprof__Line *, encoder->lines.count);
  for (size_t i = 0; i < encoder->lines.count; i++)
    lines[i] = &encoder->lines.items[i];
  Pprof__Location location = PPROF__LOCATION__INIT;
  location.id = uid;
  location.mapping_id = module == NO_MODULE ? 0 : module + 1;
  location.address = module == NO_MODULE ? 0 : address;
  location.n_line = encoder->lines.count;
  location.line = lines;
  APPEND (encoder, location, &location);
  return uid;
}

/* A location holds its inlined calls, so their own frames are left out.  */
static bool
is_inlined (const struct profile *profile, uint32_t module)
{
  return module != NO_MODULE && profile->modules.items[module]->is_inlined;
}

static void
list_stack (struct encoder *encoder, const struct sample *sample)
{
  const struct profile *profile = encoder->profile;
  struct frame frame = profile_sample_frame (profile, sample);
  uint32_t function = encoder->named->of_leaf[sample->leaf];
  while (is_inlined (profile, frame.module))
    {
      function = encoder->named->of_stack[frame.parent];
      frame = profile_stack_frame (profile, frame.parent);
    }
  encoder->stack.count = 0;
  VECTOR_PUSH (&encoder->stack, location_id (encoder, frame, function,
                                             sample->metric != METRIC_CALLS));
  for (stack_uid stack = frame.parent; stack != STACK_EMPTY;
       stack = frame.parent)
    {
      frame = profile_stack_frame (profile, stack);
      if (is_inlined (profile, frame.module))
        continue;
      if (!encoder->location_of[stack])
        encoder->location_of[stack] = location_id (
            encoder, frame, encoder->named->of_stack[stack], false);
      VECTOR_PUSH (&encoder->stack, encoder->location_of[stack]);
    }
}

static void
add_sample (struct encoder *encoder, const struct sample *sample)
{
  int64_t values[METRIC_LIMIT] = { 0 };
  values[sample->metric]
      = (int64_t)sample->value
        * (sample->metric == METRIC_TIME ? NANOSECONDS_PER_MICROSECOND : 1);
  Pprof__Label thread = PPROF__LABEL__INIT, *labels = &thread;
  thread.key = encoder->thread_key;
  thread.num = sample->thread;
  list_stack (encoder, sample);

  Pprof__Sample message = PPROF__SAMPLE__INIT;
  message.n_location_id = encoder->stack.count;
  message.location_id = encoder->stack.items;
  message.n_value = profile_metric_count (encoder->profile);
  message.value = values;
  message.n_label = encoder->thread_key != 0;
  message.label = &labels;
  APPEND (encoder, sample, &message);
}

static int64_t
add_sample_type (struct encoder *encoder, const char *name, const char *unit)
{
  Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
  type.type = add_string (encoder, name);
  type.unit = add_string (encoder, unit);
  APPEND (encoder, sample_type, &type);
  return type.type;
}

/* The flags tell pprof that it needs the file only to disassemble.  */
static void
add_mapping (struct encoder *encoder, uint32_t module)
{
  const struct image *image = encoder->profile->modules.items[module];
  Pprof__Mapping mapping = PPROF__MAPPING__INIT;
  mapping.id = module + 1;
  if (image->sections.count)
    {
      const struct section *first = image->sections.items;
      mapping.memory_start = first->start;
      mapping.memory_limit = VECTOR_LAST (&image->sections)->end;
      mapping.file_offset
          = first->file_offset == NO_ADDRESS ? 0 : first->file_offset;
    }
  mapping.filename = add_string (encoder, image->path);
  mapping.has_functions = mapping.has_filenames = mapping.has_line_numbers
      = mapping.has_inline_frames = true;
  APPEND (encoder, mapping, &mapping);
}

static void
add_header (struct encoder *encoder)
{
  const struct profile *profile = encoder->profile;
  add_string (encoder, "");
  Pprof__Profile header = PPROF__PROFILE__INIT;
  header.time_nanos
      = (int64_t)((uint64_t)profile->date * MICROSECONDS_PER_SECOND
                  * NANOSECONDS_PER_MICROSECOND);
  header.duration_nanos
      = (int64_t)profile_duration (profile) * NANOSECONDS_PER_MICROSECOND;
  header.default_sample_type = add_sample_type (encoder, "cpu", "nanoseconds");
  add_sample_type (encoder, "calls", "count");
  VECTOR_FOR_EACH (title, &profile->counters)
    {
      int64_t type = add_sample_type (encoder, *title, "count");
      if (title == profile->counters.items
          && profile_main_metric (profile) != METRIC_TIME)
        header.default_sample_type = type;
    }
  pack (encoder, &header);

  for (uint32_t module = 0; module < profile->modules.count; module++)
    if (!is_inlined (profile, module))
      add_mapping (encoder, module);
  VECTOR_FOR_EACH (note, &profile->notes)
    {
      AUTO_FREE char *sentence = note_sentence (note);
      APPEND (encoder, comment, add_string (encoder, sentence));
    }
  VECTOR_FOR_EACH (sample, &profile->samples)
    if (sample->thread != 1 && !encoder->thread_key)
      encoder->thread_key = add_string (encoder, "thread");
}

static uint64_t
count_frames (const struct profile *profile)
{
  stack_uid end = uid_table_end (&profile->stacks);
  AUTO_FREE uint32_t *depths = XCNEWVEC (uint32_t, end);
  for (stack_uid stack = STACK_TRUNCATED; stack < end; stack++)
    depths[stack] = depths[profile_stack_frame (profile, stack).parent] + 1;
  uint64_t count = 0;
  VECTOR_FOR_EACH (sample, &profile->samples)
    count += depths[sample->callers] + 1;
  return count;
}

/* DATA is below 4 GiB.  */
static void
gzip_compress (const struct bytebuf *data, struct bytebuf *out)
{
  z_stream stream = { .next_in = data->data, .avail_in = (uInt)data->size };
  if (deflateInit2 (&stream, Z_BEST_SPEED, Z_DEFLATED,
                    MAX_WBITS + GZIP_WRAPPER, MEMORY_LEVEL, Z_DEFAULT_STRATEGY)
      != Z_OK)
    xmalloc_failed (sizeof stream);
  stream.avail_out = (uInt)deflateBound (&stream, data->size);
  stream.next_out = bytebuf_extend (out, stream.avail_out);
  deflate (&stream, Z_FINISH);
  out->size -= stream.avail_out;
  deflateEnd (&stream);
}

struct error *
pprof_write (const struct table *table, struct bytebuf *out)
{
  const struct profile *profile = table->profile;
  if (count_frames (profile) > FRAME_LIMIT)
    return error_new (
        "the stacks have more frames in all than the limit of %d",
        FRAME_LIMIT);
  CLEANUP (encoder_deinit)
  struct encoder encoder
      = { .profile = profile,
          .named = &table->functions,
          .location_of
          = XCNEWVEC (stack_uid, uid_table_end (&profile->stacks)) };
  add_header (&encoder);
  VECTOR_FOR_EACH (sample, &profile->samples)
    add_sample (&encoder, sample);
  if (encoder.packed.size > EXPORT_SIZE_LIMIT)
    return error_new ("the pprof profile is larger than the limit of 1 GiB");
  gzip_compress (&encoder.packed, out);
  return NULL;
}
