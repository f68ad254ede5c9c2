/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A flat profile and a call graph in the layout of GNU gprof, so that scripts
   written for gprof can read them.  */

#include <inttypes.h>
#include <math.h>

#include "base/sort.h"
#include "callstack/cycles.h"
#include "report/export/export.h"

#define RULE "-----------------------------------------------\n"

/* An entry of the call graph: a function, or a cycle as a whole.  */
struct entry
{
  const char *name;    /* NULL for a cycle.  */
  struct entry *whole; /* A function's cycle, or else the function itself.  */
  uint64_t self, inclusive;
  uint64_t calls, recursive_calls; /* From outside it, and from within.  */
  uint32_t callers;                /* Outside it; counted only for a whole.  */
  uint32_t cycle;                  /* From 1; 0 if it is in none.  */
  uint32_t index;                  /* As printed, from 1.  */
};

/* The places of an entry's lines, in the order in which they are printed.  */
enum
{
  ABOVE,
  PRIMARY,
  BELOW
};

/* A line of the call graph.  It is in the entry with the index OWNER.  */
struct line
{
  uint64_t owner, place, order;
  const struct entry *named;
  const struct table_edge *edge; /* NULL unless it shows a call.  */
};

typedef VECTOR (struct line) line_list;

struct writer
{
  const struct table *table;
  struct bytebuf *out;
  const char *unit;
  double per_unit; /* How many of the table's values make one unit.  */
  int decimals;
  double decimal_scale; /* Ten to that power.  */

  struct entry *entries; /* The functions, and then the cycles.  */
  size_t count;
};

/* Readers of this layout rely on its cycles being marked.  */
static void
add_cycles (struct writer *writer)
{
  CLEANUP (graph_deinit) struct graph graph = { 0 };
  CLEANUP (adjacency_deinit) struct adjacency adjacency = { 0 };
  CLEANUP (components_deinit) struct components components = { 0 };
  while (graph.nodes.count < writer->table->functions.count)
    VECTOR_PUSH (&graph.nodes, (struct span){ 0 });
  VECTOR_FOR_EACH (edge, &writer->table->edges)
    VECTOR_PUSH (&graph.edges, (struct edge){ .share = 1,
                                              .caller = edge->caller,
                                              .callee = edge->callee });
  adjacency_init (&adjacency, &graph);
  components_init (&components, &adjacency);
  for (uint32_t i = 0, number = 0; i < components.count; i++)
    {
      struct cycle cycle = components_cycle (&components, i);
      if (cycle.size == 1)
        continue;
      struct entry *whole = &writer->entries[writer->count++];
      *whole = (struct entry){ .whole = whole, .cycle = ++number };
      for (uint32_t j = 0; j < cycle.size; j++)
        {
          struct entry *member = &writer->entries[cycle.nodes[j]];
          member->whole = whole;
          member->cycle = number;
          whole->self += member->self;
          whole->calls += member->calls;
        }
    }
}

/* A stack that has several members of a cycle counts once for it.  */
static void
sum_cycles (struct writer *writer)
{
  const struct call_tree *tree = &writer->table->tree;
  AUTO_FREE uint32_t *groups = XNEWVEC (uint32_t, tree->nodes.count);
  for (size_t i = 1; i < tree->nodes.count; i++)
    groups[i] = writer->entries[tree->nodes.items[i].function].cycle;
  AUTO_FREE uint64_t *sums
      = call_tree_sum_groups (tree, groups, writer->count);
  for (size_t i = writer->table->functions.count; i < writer->count; i++)
    writer->entries[i].inclusive = sums[writer->entries[i].cycle];
}

static bool
is_recursive (const struct writer *writer, const struct table_edge *edge)
{
  return writer->entries[edge->caller].whole
         == writer->entries[edge->callee].whole;
}

static void
count_as_recursive (struct entry *entry, uint64_t calls)
{
  entry->calls -= calls;
  entry->recursive_calls += calls;
}

static void
add_entries (struct writer *writer)
{
  VECTOR_FOR_EACH (function, &writer->table->functions)
    {
      struct entry *entry = &writer->entries[writer->count++];
      *entry = (struct entry){ .name = function_export_name (function),
                               .whole = entry,
                               .self = function->self,
                               .inclusive = function->inclusive,
                               .calls = function->calls };
    }
  add_cycles (writer);
  sum_cycles (writer);
  VECTOR_FOR_EACH (edge, &writer->table->edges)
    {
      struct entry *callee = &writer->entries[edge->callee];
      if (edge->caller == edge->callee)
        count_as_recursive (callee, edge->calls);
      if (!is_recursive (writer, edge))
        callee->whole->callers++;
      else if (callee->cycle)
        count_as_recursive (callee->whole, edge->calls);
    }
}

/* Of two with equal values, the one with less of its own is the caller.  */
static int
compare_entries (const void *first, const void *second)
{
  const struct entry *a = *(struct entry *const *)first;
  const struct entry *b = *(struct entry *const *)second;
  if (a->inclusive != b->inclusive)
    return compare_u64 (b->inclusive, a->inclusive);
  if (a->self != b->self)
    return compare_u64 (a->self, b->self);
  return a->calls != b->calls ? compare_u64 (a->calls, b->calls)
                              : (a > b) - (a < b);
}

static void
number_entries (struct writer *writer)
{
  AUTO_FREE struct entry **sorted = XNEWVEC (struct entry *, writer->count);
  for (size_t i = 0; i < writer->count; i++)
    sorted[i] = &writer->entries[i];
  qsort (sorted, writer->count, sizeof (struct entry *), compare_entries);
  for (uint32_t i = 0; i < writer->count; i++)
    sorted[i]->index = i + 1;
}

/* As in gprof, the largest caller and the largest callee are next to the
   primary line, and a cycle lists its members below it.  */
static void
list_lines (const struct writer *writer, line_list *lines)
{
  for (size_t i = 0; i < writer->count; i++)
    {
      const struct entry *entry = &writer->entries[i];
      VECTOR_PUSH (lines,
                   (struct line){ entry->index, PRIMARY, 0, entry, NULL });
      if (entry->whole != entry)
        VECTOR_PUSH (lines, (struct line){ entry->whole->index, BELOW,
                                           entry->index, entry, NULL });
    }
  VECTOR_FOR_EACH (edge, &writer->table->edges)
    {
      const struct entry *caller = &writer->entries[edge->caller],
                         *callee = &writer->entries[edge->callee];
      uint64_t rest = writer->table->total - edge->inclusive;
      VECTOR_PUSH (lines, (struct line){ callee->index, ABOVE, edge->inclusive,
                                         caller, edge });
      VECTOR_PUSH (lines,
                   (struct line){ caller->index, BELOW, rest, callee, edge });
    }
  VECTOR_SORT_THEN (lines, owner, offsetof (struct line, place),
                    offsetof (struct line, order));
}

static double
in_units (const struct writer *writer, uint64_t value)
{
  return (double)value / writer->per_unit;
}

static void
write_blanks (struct bytebuf *out, size_t count)
{
  memset (bytebuf_extend (out, count), ' ', count);
}

/* Write a blank, and then NUMBER right-aligned in WIDTH.  printf would make
   the whole conversion of a C++ program a sixth slower.  */
static void
write_number (struct bytebuf *out, uint64_t number, int decimals, size_t width)
{
  size_t start = out->size;
  bytebuf_decimal (out, number, (unsigned)decimals);
  size_t length = out->size - start;
  size_t blanks = 1 + width - min_u64 (width, length);
  bytebuf_extend (out, blanks);
  memmove (out->data + start + blanks, out->data + start, length);
  memset (out->data + start, ' ', blanks);
}

static void
write_value (struct writer *writer, uint64_t value, size_t width)
{
  double scaled = in_units (writer, value) * writer->decimal_scale;
  if (scaled < 0x1p53)
    write_number (writer->out, (uint64_t)round (scaled), writer->decimals,
                  width);
  else
    bytebuf_printf (writer->out, " %.2f", in_units (writer, value));
}

static void
write_flat_heading (struct writer *writer, const char *prefix)
{
  const struct table *table = writer->table;
  AUTO_FREE char *per_call = concat (
      prefix, table->metric == METRIC_TIME ? "s" : "1", "/call", NULL);
  bytebuf_text (writer->out, TEXT_MARK);
  bytebuf_text (writer->out,
                table->has_inclusive
                    ? " Total/call, children and callers' shares are "
                      "estimates.\n"
                    : "\n");
  if (table->total)
    bytebuf_printf (writer->out, "Each sample counts as %g %s.\n",
                    in_units (writer, table_sample_size (table)),
                    writer->unit);
  else
    bytebuf_text (writer->out, " no time accumulated\n");
  bytebuf_printf (writer->out,
                  "  %%   cumulative   self              self     total\n"
                  " time %9.10s %9.8s    calls %8s %8s  name\n",
                  writer->unit, writer->unit, per_call, per_call);
}

/* Choose the prefix that suits the largest time for one call.  */
static const char *
per_call_prefix (const struct writer *writer, double *scale)
{
  static const char *const prefixes[] = { "", "m", "u", "n" };
  double largest = 0;
  size_t chosen = 0;
  for (size_t i = 0; i < writer->count; i++)
    if (writer->entries[i].calls && writer->table->metric == METRIC_TIME)
      largest = fmax (largest, in_units (writer, writer->entries[i].inclusive)
                                   / (double)writer->entries[i].calls);
  for (*scale = 1; largest > 0 && largest * *scale < 1
                   && chosen + 1 < ARRAY_SIZE (prefixes);
       *scale *= 1000)
    chosen++;
  return prefixes[chosen];
}

/* A figure that is unknown is left blank.  */
static void
write_flat_profile (struct writer *writer)
{
  const struct table *table = writer->table;
  struct bytebuf *out = writer->out;
  double scale;
  uint64_t cumulative = 0;
  write_flat_heading (writer, per_call_prefix (writer, &scale));
  for (size_t i = 0; i < table->functions.count; i++)
    {
      const struct entry *entry = &writer->entries[i];
      if (!entry->self && !entry->calls)
        continue;
      double per_call = scale / (double)max_u64 (entry->calls, 1);
      bytebuf_printf (out, "%6.2f",
                      table_percent (writer->table, entry->self));
      write_value (writer, cumulative += entry->self, 9);
      write_value (writer, entry->self, 8);
      if (entry->calls)
        bytebuf_printf (out, " %8" PRIu64 " %8.2f", entry->calls,
                        in_units (writer, entry->self) * per_call);
      if (entry->calls && table->has_inclusive)
        bytebuf_printf (out, " %8.2f",
                        in_units (writer, entry->inclusive) * per_call);
      else
        write_blanks (out, entry->calls ? 9 : 27);
      bytebuf_printf (out, "  %s\n", entry->name);
    }
}

static void
write_values (struct writer *writer, uint64_t self, uint64_t inclusive)
{
  write_value (writer, self, 7);
  write_value (writer, inclusive - self, 7);
}

/* Write CALLS, JOINT and OTHER, as in "3/40".  "+0" is left out.  */
static void
write_calls (struct bytebuf *out, uint64_t calls, char joint, uint64_t other)
{
  write_number (out, calls, 0, 7);
  size_t end = out->size + 8;
  if (other || joint != '+')
    {
      bytebuf_bytes (out, &joint, 1);
      bytebuf_decimal (out, other, 0);
    }
  write_blanks (out, 1 + end - min_u64 (end, out->size));
}

static void
write_primary_figures (struct writer *writer, const struct entry *entry)
{
  AUTO_FREE char *index = xasprintf ("[%" PRIu32 "]", entry->index);
  bytebuf_printf (writer->out, "%-6s %5.1f", index,
                  table_percent (writer->table, entry->inclusive));
  write_values (writer, entry->self, entry->inclusive);
  if (entry->calls || entry->recursive_calls)
    write_calls (writer->out, entry->calls, '+', entry->recursive_calls);
  else
    write_blanks (writer->out, 17);
}

/* For a caller, a callee or a member of a cycle.  Recursive calls have only a
   count, as in gprof.  */
static void
write_relative_figures (struct writer *writer, const struct line *line)
{
  const struct table_edge *edge = line->edge;
  write_blanks (writer->out, 12);
  if (!edge)
    {
      write_values (writer, line->named->self, line->named->inclusive);
      write_calls (writer->out, line->named->calls, '+',
                   line->named->recursive_calls);
    }
  else if (is_recursive (writer, edge))
    bytebuf_printf (writer->out, "%24" PRIu64 "%9s", edge->calls, "");
  else
    {
      write_values (writer, edge->self, edge->inclusive);
      write_calls (writer->out, edge->calls, '/',
                   writer->entries[edge->callee].calls);
    }
  write_blanks (writer->out, 4);
}

/* gprof2dot shares time by counts, and would give all of it to each caller
   that has none.  It skips a line whose index is in parentheses.  */
static bool
cannot_share (const struct writer *writer, const struct table_edge *edge)
{
  return edge && !edge->calls && !is_recursive (writer, edge)
         && writer->entries[edge->callee].whole->callers > 1;
}

static void
write_name (struct writer *writer, const struct line *line)
{
  const struct entry *entry = line->named;
  struct bytebuf *out = writer->out;
  if (entry->name)
    bytebuf_text (out, entry->name);
  else
    bytebuf_printf (out, "<cycle %" PRIu32 " as a whole>", entry->cycle);
  if (line->edge && line->edge->kind != EDGE_RECORDED)
    bytebuf_printf (out, " <%s>", edge_kind_name (line->edge->kind));
  if (entry->whole != entry)
    bytebuf_printf (out, " <cycle %" PRIu32 ">", entry->cycle);
  bool is_skipped = cannot_share (writer, line->edge);
  bytebuf_text (out, is_skipped ? " (" : " [");
  bytebuf_decimal (out, entry->index, 0);
  bytebuf_text (out, is_skipped ? ")\n" : "]\n");
}

static void
write_graph_heading (struct writer *writer)
{
  const struct table *table = writer->table;
  bytebuf_text (writer->out, "\f\n\t\t\tCall graph\n\n\ngranularity: ");
  if (table->total)
    bytebuf_printf (writer->out, "each sample counts for %.2f%% of %.*f %s",
                    table_percent (writer->table, table_sample_size (table)),
                    writer->decimals, in_units (writer, table->total),
                    writer->unit);
  else
    bytebuf_text (writer->out, "no time propagated");
  bytebuf_printf (writer->out,
                  "\n\nindex %% %4s    self  children    called     name\n",
                  table->metric == METRIC_TIME ? "time" : "");
}

static void
write_call_graph (struct writer *writer)
{
  AUTO_VECTOR line_list lines = { 0 };
  number_entries (writer);
  list_lines (writer, &lines);
  write_graph_heading (writer);
  VECTOR_FOR_EACH (line, &lines)
    {
      bool is_first = line == lines.items || line[-1].owner != line->owner;
      if (is_first && line->place == PRIMARY && line->named->name)
        bytebuf_printf (writer->out, "%49s<spontaneous>\n", "");
      if (line->place == PRIMARY)
        write_primary_figures (writer, line->named);
      else
        write_relative_figures (writer, line);
      write_name (writer, line);
      if (line == VECTOR_LAST (&lines) || line[1].owner != line->owner)
        bytebuf_text (writer->out, RULE);
    }
}

static void
write_notes (const struct table *table, struct bytebuf *out)
{
  bytebuf_text (out, "\f\nNotes:\n\nWhere a count of calls is blank, it is "
                     "unknown.\n");
  if (table->has_inclusive)
    bytebuf_text (out, "A count of 0 is unknown too, as on the lines marked "
                       "<inferred> or <inlined>.\n");
  VECTOR_FOR_EACH (function, &table->functions)
    if (function->has_uncounted_calls)
      bytebuf_printf (out,
                      "The calls of %s were counted only in part, so its "
                      "time per call is too high.\n",
                      function_name (function));
  export_write_notes (table, "", out);
}

struct error *
text_write (const struct table *table, struct bytebuf *out)
{
  bool is_time = table->metric == METRIC_TIME;
  AUTO_FREE char *unit = text_printable (
      is_time ? "seconds"
              : profile_metric_title (table->profile, table->metric));
  /* There are fewer cycles than functions.  */
  AUTO_FREE struct entry *entries
      = XNEWVEC (struct entry, 2 * table->functions.count);
  struct writer writer = { .table = table,
                           .out = out,
                           .unit = unit,
                           .per_unit = is_time ? MICROSECONDS_PER_SECOND : 1,
                           .decimals = table_decimals (table),
                           .decimal_scale = pow (10, table_decimals (table)),
                           .entries = entries };
  add_entries (&writer);
  write_flat_profile (&writer);
  if (table->has_inclusive)
    write_call_graph (&writer);
  write_notes (table, out);
  return NULL;
}
