/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The Callgrind format, which KCachegrind and callgrind_annotate read.  It has
   the self value of each line, and the calls and inclusive value of each call
   site.  */

#include <inttypes.h>

#include "base/ascii.h"
#include "base/map.h"
#include "base/sort.h"
#include "report/export/export.h"

/* Callgrind's name for a file or object that is unknown.  */
#define UNKNOWN_FILE "???"

#define NO_FILE UINT32_MAX

/* The calls from one line to one function.  Calls from outside the profiled
   code have a caller of their own, which comes after the table's functions. */
struct call_site
{
  uint64_t caller, callee;
  uint64_t file, line; /* FILE is a number among the writer's files.  */
  uint64_t calls, inclusive;
};

struct writer
{
  const struct table *table;
  struct bytebuf *out;
  struct map site_numbers; /* By the first four members of a site.  */
  VECTOR (struct call_site) sites;
  uint64_t current_file;

  /* A name is written once, and then referred to by its number.  It has a
     value in its map once it is written.  */
  struct map files, objects, functions;
};

static void
writer_deinit (struct writer *writer)
{
  map_deinit (&writer->site_numbers);
  free (writer->sites.items);
  map_deinit (&writer->files);
  map_deinit (&writer->objects);
  map_deinit (&writer->functions);
}

static uint32_t
outside_caller (const struct writer *writer)
{
  return (uint32_t)writer->table->functions.count;
}

static const struct table_function *
function_at (const struct writer *writer, uint64_t number)
{
  static const struct table_function outside = { .module = NO_MODULE };
  return number == outside_caller (writer)
             ? &outside
             : &writer->table->functions.items[number];
}

static uint32_t
file_number (struct writer *writer, const char *path)
{
  return map_insert_text (&writer->files, path ? path : UNKNOWN_FILE)->number;
}

/* Add to the site at which the innermost frame of CALLERS calls CALLEE.  */
static void
add_call (struct writer *writer, stack_uid callers, uint32_t callee,
          uint64_t calls, uint64_t inclusive)
{
  const struct profile *profile = writer->table->profile;
  struct call_site site = { outside_caller (writer), callee, 0, 0, 0, 0 };
  const struct line_row *row = NULL;
  struct frame frame = { 0 };
  if (callers != STACK_EMPTY)
    {
      frame = profile_stack_frame (profile, callers);
      row = profile_line_at (profile, frame.module, frame.address);
      site.caller = writer->table->functions.of_stack[callers];
    }
  site.file = file_number (writer,
                           row ? profile_line_path (profile, frame.module, row)
                               : function_at (writer, site.caller)->file);
  site.line = row ? row->line : 0;
  uint32_t number = map_insert (&writer->site_numbers, &site,
                                offsetof (struct call_site, calls))
                        ->number;
  if (number == writer->sites.count)
    VECTOR_PUSH (&writer->sites, site);
  writer->sites.items[number].calls += calls;
  writer->sites.items[number].inclusive += inclusive;
}

/* Viewers take a function's inclusive value as the sum over the calls to it.
   So under recursion, only the outermost call carries a value.  */
static void
find_sites (struct writer *writer)
{
  const struct table *table = writer->table;
  const struct profile *profile = table->profile;
  const struct call_node *nodes = table->tree.nodes.items;
  AUTO_FREE uint32_t *functions = XNEWVEC (uint32_t, table->tree.nodes.count);
  for (size_t i = 0; i < table->tree.nodes.count; i++)
    functions[i] = nodes[i].function;
  AUTO_FREE bool *is_outermost = call_tree_find_outermost (
      &table->tree, functions, table->functions.count);

  stack_uid end = uid_table_end (&profile->stacks);
  AUTO_FREE uint64_t *values = XCNEWVEC (uint64_t, end);
  VECTOR_FOR_EACH (sample, &profile->samples)
    {
      uint32_t callee = table->functions.of_leaf[sample->leaf];
      uint32_t node
          = table->tree.node_of_sample[sample - profile->samples.items];
      if (sample->metric == METRIC_CALLS)
        add_call (writer, sample->callers, callee, sample->value, 0);
      if (!node)
        continue;
      add_call (writer, sample->callers, callee, 0,
                is_outermost[node] ? sample->value : 0);
      values[sample->callers] += sample->value;
    }
  for (stack_uid stack = end - 1; stack != STACK_EMPTY; stack--)
    if (values[stack])
      {
        stack_uid parent = profile_stack_frame (profile, stack).parent;
        uint32_t node = table->tree.node_of_stack[stack];
        add_call (writer, parent, nodes[node].function, 0,
                  is_outermost[node] ? values[stack] : 0);
        values[parent] += values[stack];
      }
}

/* The format cannot say that a count is unknown: callgrind_annotate adds the
   value of a site with 0 calls to the caller's self value.  So such a site is
   given 1 call, and the callee's name says so.  */
static const char *
uncounted_remark (const struct table_function *function)
{
  if (function->is_inlined)
    return " [inlined, calls not counted]";
  return function->calls ? " [some calls not counted]"
                         : " [calls not counted]";
}

/* Viewers would merge functions of one name, so all but the first get their
   number too.  */
static void
name_function (struct writer *writer, uint32_t number, bool has_uncounted_site)
{
  const struct table_function *function = function_at (writer, number);
  AUTO_FREE char *suffix = xasprintf (" #%" PRIu32, number + 1);
  AUTO_FREE char *name = concat (
      function->symbol ? function_export_name (function) : "<spontaneous>",
      has_uncounted_site ? uncounted_remark (function) : "", NULL);
  while (map_insert_text (&writer->functions, name)->number != number)
    name = reconcat (name, name, suffix, NULL);
}

/* Keep a site that was not counted only if a viewer needs its value.  It does
   not for a function that is only ever a root.  Then name the functions.  */
static void
choose_sites (struct writer *writer)
{
  uint32_t outside = outside_caller (writer);
  size_t kept = 0;
  AUTO_FREE bool *has_caller = XCNEWVEC (bool, outside);
  AUTO_FREE bool *has_uncounted_site = XCNEWVEC (bool, outside + 1);
  VECTOR_FOR_EACH (site, &writer->sites)
    has_caller[site->callee]
        |= site->calls || (site->inclusive && site->caller != outside);
  VECTOR_FOR_EACH (site, &writer->sites)
    if (site->calls || (site->inclusive && has_caller[site->callee]))
      {
        has_uncounted_site[site->callee] |= !site->calls;
        writer->sites.items[kept++] = *site;
      }
  writer->sites.count = kept;
  for (uint32_t number = 0; number <= outside; number++)
    name_function (writer, number, has_uncounted_site[number]);
}

static void
write_name (struct writer *writer, const char *key, struct map_entry *name)
{
  AUTO_FREE char *text = name->value ? NULL : text_printable (name->key);
  bytebuf_printf (writer->out, "%s=(%" PRIu32 ")%s%s\n", key, name->number + 1,
                  text ? " " : "", text ? text : "");
  name->value = name;
}

/* KEYS are for the function's object, file and name.  A callee's file is left
   out if it is the current one; callgrind_annotate relies on that.  */
static void
write_function (struct writer *writer, const char *const keys[3],
                uint64_t number)
{
  const struct table_function *function = function_at (writer, number);
  const char *object
      = function->module == NO_MODULE
            ? UNKNOWN_FILE
            : writer->table->profile->modules.items[function->module]->path;
  uint32_t file = file_number (writer, function->file);
  write_name (writer, keys[0], map_insert_text (&writer->objects, object));
  if (file != writer->current_file)
    write_name (writer, keys[1], writer->files.entries.items[file]);
  write_name (writer, keys[2], writer->functions.entries.items[number]);
}

/* Code from another file, such as a header, is introduced by "fi".  */
static void
switch_file (struct writer *writer, uint64_t file)
{
  if (file != writer->current_file)
    write_name (writer, "fi", writer->files.entries.items[file]);
  writer->current_file = file;
}

static void
write_cost (struct writer *writer, uint64_t line, uint64_t value)
{
  bytebuf_printf (writer->out, "%" PRIu64 " %" PRIu64 "\n", line, value);
}

static void
write_site (struct writer *writer, const struct call_site *site)
{
  static const char *const keys[] = { "cob", "cfi", "cfn" };
  switch_file (writer, site->file);
  /* callgrind_annotate warns about a file that has nothing but calls.  */
  if (site->inclusive)
    write_cost (writer, site->line, 0);
  write_function (writer, keys, site->callee);
  bytebuf_printf (writer->out, "calls=%" PRIu64 " %" PRIu32 "\n",
                  max_u64 (site->calls, 1),
                  function_at (writer, site->callee)->line);
  write_cost (writer, site->line, site->inclusive);
}

/* The lines and the sites are both in the order of their functions.  */
static void
write_functions (struct writer *writer)
{
  static const char *const keys[] = { "ob", "fl", "fn" };
  const table_line_list *lines = &writer->table->lines;
  size_t line = 0, site = 0;
  for (uint32_t number = 0;
       number < outside_caller (writer) || site < writer->sites.count;
       number++)
    {
      const struct table_function *function = function_at (writer, number);
      uint32_t own_file = file_number (writer, function->file);
      uint64_t without_line = function->self;
      bytebuf_text (writer->out, "\n");
      writer->current_file = NO_FILE;
      write_function (writer, keys, number);
      writer->current_file = own_file;
      for (; line < lines->count && lines->items[line].function == number;
           line++)
        {
          const struct table_line *each = &lines->items[line];
          switch_file (writer, file_number (writer, each->file));
          write_cost (writer, each->line, each->self);
          without_line -= each->self;
        }
      while (site < writer->sites.count
             && writer->sites.items[site].caller == number)
        write_site (writer, &writer->sites.items[site++]);
      switch_file (writer, own_file);
      if (without_line)
        write_cost (writer, 0, without_line);
    }
}

static void
write_header (const struct table *table, struct bytebuf *out)
{
  const struct profile *profile = table->profile;
  AUTO_FREE char *program = text_printable (profile_program (profile));
  AUTO_FREE char *event
      = xstrdup (table->metric == METRIC_TIME
                     ? "Microseconds"
                     : profile_metric_title (profile, table->metric));
  for (char *at = event; *at; at++)
    *at = is_alnum (*at) ? *at : '_';
  bytebuf_printf (out,
                  "# callgrind format\nversion: 1" CALLGRIND_MARK "cmd: %s\n",
                  program);
  if (!table->has_inclusive)
    bytebuf_text (out, "desc: Note: There are no callers, so inclusive values "
                       "are unknown. They are shown as the self values.\n");
  export_write_notes (table, "desc: Note: ", out);
  bytebuf_printf (out, "positions: line\nevents: %s\nsummary: %" PRIu64 "\n",
                  event, table->total);
}

struct error *
callgrind_write (const struct table *table, struct bytebuf *out)
{
  CLEANUP (writer_deinit)
  struct writer writer = { .table = table, .out = out };
  find_sites (&writer);
  choose_sites (&writer);
  VECTOR_SORT_THEN (&writer.sites, caller, offsetof (struct call_site, file),
                    offsetof (struct call_site, line));
  write_header (table, out);
  write_functions (&writer);
  return NULL;
}
