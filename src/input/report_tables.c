#include "input/report_tables.h"

#include <math.h>

#include "input/report_start.h"

/* What the lines above a heading have said.  */
struct preamble
{
  double sample_size, total;
  struct text_range unit;
  size_t last_line;
};

void
report_tables_deinit (struct report_tables *tables)
{
  free (tables->flat.items);
  free (tables->entries.items);
  free (tables->callers.items);
  free (tables->callees.items);
  free (tables->cut);
}

static void
note_cut (struct report_tables *tables, size_t line, const char *where)
{
  if (!tables->cut)
    tables->cut
        = xasprintf ("the report is cut short at line %zu, %s", line, where);
}

static bool
is_at_end (struct line_reader in)
{
  struct text_range line;
  return !line_reader_next (&in, &line);
}

static struct error *
bad_line (const struct line_reader *in, struct text_range line,
          const char *table)
{
  return error_new ("line %zu is not as gprof prints its %s; was the report "
                    "edited, or were its lines wrapped? It reads: %.*s",
                    in->number, table, (int)min_u64 (range_length (line), 60),
                    line.start);
}

/* Whether LINE, which is no whole row, starts like one: with two fractions,
   with nothing but numbers at the end of the text, or with the "nan" that
   gprof prints if it has no sampling rate.  */
static bool
starts_like_flat_row (struct text_range line, const struct line_reader *in)
{
  const char *at = line.start;
  while (at < line.end && *at && strchr ("0123456789. \t", *at))
    at++;
  return (at == line.end && is_at_end (*in))
         || (at - line.start > 8
             && memchr (line.start, '.', 4)
                    != memrchr (line.start, '.', (size_t)(at - line.start)))
         || range_has_prefix (line, "nan ")
         || range_has_prefix (line, "-nan ");
}

/* After other text, such as a message on standard error, the table goes on
   only where the cumulative column does.  */
static bool
continues_flat (const struct report_tables *tables, const struct row *row)
{
  double before
      = tables->flat.count ? VECTOR_LAST (&tables->flat)->cumulative : 0;
  return fabs (before + row->self - row->cumulative) <= 3 * row->self_rounding;
}

static void
add_flat_row (struct report_tables *tables, const struct row *row, size_t line)
{
  VECTOR_PUSH (&tables->flat, *row);
  tables->total = fmax (tables->total, row->cumulative);
  tables->flat_end = line;
}

static struct error *
read_flat (struct report_tables *tables, struct line_reader *in,
           struct reading *reading)
{
  struct text_range line;
  struct row row;
  struct error *err = NULL;
  for (struct line_reader ahead = *in;
       !err && line_reader_next (&ahead, &line); *in = ahead)
    if (line_read_flat_row (line, &row))
      {
        add_flat_row (tables, &row, ahead.number);
        err = reading_count (reading, 1);
      }
    else if (!starts_like_flat_row (line, &ahead))
      {
        tables->flat_is_explained = *line.start == '%';
        break;
      }
    else if (is_at_end (ahead))
      note_cut (tables, ahead.number, "in a row of the flat profile");
    else
      err = bad_line (&ahead, line, "flat profile");
  return err;
}

/* How far the reading of one entry of the call graph has come.  */
enum entry_part
{
  BETWEEN_ENTRIES,
  IN_CALLERS,
  IN_CALLEES,
  IN_CYCLE /* Its members' own entries have all that it says.  */
};

static enum entry_part
take_graph_line (struct report_tables *tables, enum entry_part part,
                 enum graph_line kind, const struct row *row)
{
  size_t entries = tables->entries.count;
  if (kind == GRAPH_RULE)
    return BETWEEN_ENTRIES;
  if (kind == GRAPH_CYCLE || part == IN_CYCLE)
    return IN_CYCLE;
  if (kind == GRAPH_PRIMARY)
    {
      VECTOR_PUSH (&tables->entries, *row);
      return IN_CALLEES;
    }
  if (kind == GRAPH_ARC && part == IN_CALLEES)
    VECTOR_PUSH (&tables->callees,
                 (struct listed_arc){ row->name, row->calls, entries - 1 });
  else if (kind == GRAPH_ARC)
    VECTOR_PUSH (&tables->callers,
                 (struct listed_arc){ row->name, row->calls, entries });
  return part == IN_CALLEES ? IN_CALLEES : IN_CALLERS;
}

/* Callers that no primary line has followed belong to no function.  */
static void
drop_pending_callers (struct report_tables *tables)
{
  while (tables->callers.count
         && VECTOR_LAST (&tables->callers)->entry == tables->entries.count)
    tables->callers.count--;
}

static bool
fits_part (enum graph_line kind, enum entry_part part)
{
  bool has_primary = part == IN_CALLEES || part == IN_CYCLE;
  if (kind == GRAPH_OTHER_TEXT || kind == GRAPH_ARC)
    return kind == GRAPH_ARC;
  return kind == GRAPH_RULE ? part != IN_CALLERS : !has_primary;
}

static bool
has_graph_line_soon (struct line_reader in)
{
  return report_skip_to_entry (&in);
}

static struct error *
read_graph (struct report_tables *tables, struct line_reader *in,
            struct reading *reading)
{
  enum entry_part part = BETWEEN_ENTRIES;
  struct text_range line;
  struct row row = { 0 };
  struct error *err = NULL;
  for (struct line_reader ahead = *in;
       !err && line_reader_next (&ahead, &line); *in = ahead)
    {
      enum graph_line kind = line_read_graph (line, &row);
      if (!fits_part (kind, part))
        {
          if (part != BETWEEN_ENTRIES && has_graph_line_soon (ahead))
            err = bad_line (&ahead, line, "call graph");
          else if (part == BETWEEN_ENTRIES && is_at_end (ahead)
                   && strchr ("[0123456789", *line.start))
            note_cut (tables, ahead.number, "in an entry of the call graph");
          else if (part != BETWEEN_ENTRIES)
            tables->graph_end = ahead.number;
          break;
        }
      part = take_graph_line (tables, part, kind, &row);
      if (kind == GRAPH_CYCLE)
        drop_pending_callers (tables);
      tables->graph_end = ahead.number;
      err = reading_count (reading, 1);
    }
  drop_pending_callers (tables);
  if (part != BETWEEN_ENTRIES)
    note_cut (tables, tables->graph_end, "in an entry of the call graph");
  return err;
}

static void
read_preamble (struct preamble *preamble, struct text_range line,
               size_t number)
{
  struct preamble found = { .last_line = number };
  if (line_read_total (line, &found.total, &found.unit)
      || line_read_sample_size (line, &found.sample_size, &found.unit))
    *preamble = found;
}

/* gprof does not translate the unit, but some languages put words after it. */
static bool
means_seconds (struct text_range unit)
{
  return range_has_prefix (unit, "seconds")
         || memmem (unit.start, range_length (unit), " seconds", 8);
}

/* Only the flat profile names its unit truly; the call graph always says
   seconds.  */
static void
take_preamble (struct report_tables *tables, const struct preamble *preamble,
               enum report_table table, struct text_range heading)
{
  tables->total = fmax (tables->total, preamble->total);
  if (table != TABLE_FLAT || !preamble->last_line)
    return;
  if (means_seconds (preamble->unit) || !means_seconds (heading))
    tables->sample_size = preamble->sample_size;
  if (!means_seconds (preamble->unit) && !means_seconds (heading))
    tables->unit = preamble->unit;
}

struct error *
report_tables_read (struct report_tables *tables, struct line_reader *in,
                    struct reading *reading)
{
  struct preamble preamble = { 0 };
  struct line_reader after_tables = *in;
  struct text_range line;
  struct row row;
  struct error *err = NULL;
  while (!err && line_reader_next (in, &line))
    {
      size_t number = in->number;
      read_preamble (&preamble, line, number);
      enum report_table table = report_enter_table (line, in);
      size_t *start
          = table == TABLE_FLAT ? &tables->flat_start : &tables->graph_start;
      if (table != TABLE_NONE && *start)
        {
          *in = after_tables;
          return NULL;
        }
      if (table != TABLE_NONE)
        {
          *start = number;
          take_preamble (tables, &preamble, table,
                         (struct text_range){ line.start, in->rest.start });
          err = (table == TABLE_FLAT ? read_flat : read_graph) (tables, in,
                                                                reading);
          preamble = (struct preamble){ 0 };
          after_tables = *in;
        }
      else if (tables->flat_start > tables->graph_start
               && line_read_flat_row (line, &row)
               && continues_flat (tables, &row))
        {
          add_flat_row (tables, &row, number);
          err = read_flat (tables, in, reading);
          after_tables = *in;
        }
    }
  return err;
}
