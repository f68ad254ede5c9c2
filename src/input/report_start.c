#include "input/report_start.h"

enum
{
  /* How many lines may lie between a table's first line and its first row.  */
  HEADING_LINES = 4,

  /* So many lines that look like callers are no accident.  */
  MANY_CALLERS = 32,

  /* A heading without rows is taken for an empty report only this near the
     start.  Further down, it is more likely a text about gprof.  */
  EMPTY_REPORT_REACH = 512
};

/* Whether callers and a primary line come next, as far as the text goes.  */
static bool
has_entry_next (struct line_reader in)
{
  struct text_range line;
  struct row row;
  for (int i = 0; i < MANY_CALLERS && line_reader_next (&in, &line); i++)
    {
      enum graph_line kind = line_read_graph (line, &row);
      if (kind == GRAPH_PRIMARY || kind == GRAPH_CYCLE)
        return true;
      if (kind != GRAPH_ARC && (i > 0 || kind != GRAPH_SPONTANEOUS))
        return strchr ("[0123456789", *line.start)
               && !line_reader_next (&in, &line);
    }
  return true;
}

bool
report_skip_to_entry (struct line_reader *in)
{
  struct line_reader ahead = *in, before = *in;
  struct text_range line;
  struct row row;
  for (int i = 0; i < HEADING_LINES && line_reader_next (&ahead, &line); i++)
    {
      enum graph_line kind = line_read_graph (line, &row);
      if (kind != GRAPH_OTHER_TEXT && kind != GRAPH_RULE)
        {
          *in = before;
          return true;
        }
      before = ahead;
    }
  return false;
}

/* Some translations of the call graph's heading cannot be told from
   other text, so the line with the total starts it too.  */
enum report_table
report_enter_table (struct text_range line, struct line_reader *in)
{
  struct line_reader ahead = *in;
  struct text_range next, unit;
  double total;
  if (*line.start == '%' && line_reader_next (&ahead, &next)
      && line_is_flat_heading (line, next))
    {
      *in = ahead;
      return TABLE_FLAT;
    }
  ahead = *in;
  if (!(line_is_graph_heading (line) || line_read_total (line, &total, &unit))
      || !report_skip_to_entry (&ahead) || !has_entry_next (ahead))
    return TABLE_NONE;
  *in = ahead;
  return TABLE_GRAPH;
}

static bool
has_flat_row_next (struct line_reader in)
{
  struct text_range line;
  struct row row;
  return line_reader_next (&in, &line) && line_read_flat_row (line, &row);
}

/* A report that is cut before its first table has only its title left.  */
static bool
starts_with_title (struct text_range text)
{
  struct line_reader in = line_reader_over (text);
  struct text_range line;
  return line_reader_next (&in, &line)
         && (range_has_prefix (line, "Flat profile:")
             || (range_has_prefix (line, "Call graph")
                 && memchr (text.start, '\t',
                            (size_t)(line.start - text.start))));
}

/* Every table starts with a line that has a "%", so only those are read.  */
bool
report_starts_in (struct text_range text)
{
  struct line_reader in = line_reader_over (text);
  struct text_range line;
  for (const char *sign;
       (sign = memchr (in.rest.start, '%', range_length (in.rest)));)
    {
      const char *before = memrchr (in.rest.start, in.separator,
                                    (size_t)(sign - in.rest.start));
      in.rest.start = before ? before + 1 : in.rest.start;
      line_reader_next (&in, &line);
      enum report_table table = report_enter_table (line, &in);
      if (table == TABLE_GRAPH
          || (table == TABLE_FLAT
              && (has_flat_row_next (in)
                  || line.start - text.start < EMPTY_REPORT_REACH)))
        return true;
    }
  return starts_with_title (text);
}
