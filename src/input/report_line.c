#include "input/report_line.h"

#include <libiberty/safe-ctype.h>

enum
{
  /* Longer lines are not headings, in any language.  */
  HEADING_LIMIT = 300,
  DIGIT_LIMIT = 19,
  COLUMN_LIMIT = 6
};

/* A number, and the one that a "+" or "/" joins to it.  */
struct column
{
  double value, rounding;
  uint64_t whole, joined;
  bool has_point;
  char joint;
};

struct columns
{
  struct column items[COLUMN_LIMIT];
  size_t count;
};

static struct text_range
trim (struct text_range range)
{
  while (range.start < range.end && ISSPACE (*range.start))
    range.start++;
  while (range.start < range.end && ISSPACE (range.end[-1]))
    range.end--;
  return range;
}

static char
first_of (struct text_range range)
{
  return *(range.start < range.end ? range.start : "");
}

static char
last_of (struct text_range range)
{
  return *(range.start < range.end ? range.end - 1 : "");
}

static const char *
find_first (struct text_range range, char wanted)
{
  return memchr (range.start, wanted, range_length (range));
}

static const char *
find_last (struct text_range range, char wanted)
{
  return memrchr (range.start, wanted, range_length (range));
}

/* Return the part of RANGE from its first digit on.  */
static struct text_range
from_digit (struct text_range range)
{
  while (range.start < range.end && !ISDIGIT (*range.start))
    range.start++;
  return range;
}

static bool
skip (struct text_range *range, char wanted)
{
  bool is_there = first_of (*range) == wanted;
  range->start += is_there;
  return is_there;
}

struct line_reader
line_reader_over (struct text_range text)
{
  return (struct line_reader){ text, find_first (text, '\n') ? '\n' : '\r',
                               0 };
}

bool
line_reader_next (struct line_reader *reader, struct text_range *line)
{
  struct text_range *rest = &reader->rest;
  while (rest->start < rest->end)
    {
      const char *end = find_first (*rest, reader->separator);
      *line = trim ((struct text_range){ rest->start, end ? end : rest->end });
      rest->start = end ? end + 1 : rest->end;
      reader->number++;
      if (line->start < line->end)
        return true;
    }
  return false;
}

static size_t
count_digits (struct text_range range)
{
  const char *end = range.start;
  while (end < range.end && ISDIGIT (*end))
    end++;
  return (size_t)(end - range.start);
}

static bool
read_digits (struct text_range *range, size_t count, uint64_t *value)
{
  if (count == 0 || count > DIGIT_LIMIT)
    return false;
  for (*value = 0; count; count--)
    *value = *value * 10 + (uint64_t)(*range->start++ - '0');
  return true;
}

static bool
read_whole (struct text_range *range, uint64_t *value)
{
  return read_digits (range, count_digits (*range), value);
}

/* No gprof prints more than three decimals, and most print two.  So any more
   digits, or a second point, belong to a column that has run into this.  */
static bool
read_decimals (struct text_range *range, struct column *column)
{
  static const double scales[] = { 1, 10, 100, 1000 };
  size_t count = count_digits (*range);
  struct text_range after = { range->start + count, range->end };
  uint64_t digits;
  if (count > 3 || (count == 3 && first_of (after) == '.'))
    count = 2;
  if (!read_digits (range, count, &digits))
    return false;
  column->value += (double)digits / scales[count];
  column->rounding = 0.5 / scales[count];
  return true;
}

static bool
read_column (struct text_range *range, struct column *column)
{
  *column = (struct column){ 0 };
  if (!read_whole (range, &column->whole))
    return false;
  column->value = (double)column->whole;
  column->has_point = skip (range, '.');
  if (column->has_point && !read_decimals (range, column))
    return false;
  char next = first_of (*range);
  if (!column->has_point && (skip (range, '+') || skip (range, '/')))
    {
      column->joint = next;
      return read_whole (range, &column->joined);
    }
  return skip (range, '%') || !next || ISSPACE (next) || ISDIGIT (next);
}

/* Read the numbers with which LINE starts, and leave the rest of it.  */
static void
read_columns (struct text_range *line, struct columns *columns)
{
  columns->count = 0;
  for (struct text_range rest = *line;
       columns->count < COLUMN_LIMIT
       && read_column (&rest, &columns->items[columns->count]);
       columns->count++)
    *line = rest = trim (rest);
}

/* If NAME ends in a remark that OPEN and CLOSE enclose, return its inside.  */
static struct text_range
last_remark (struct text_range name, char open, char close)
{
  const char *start = last_of (name) == close ? find_last (name, open) : NULL;
  return start && (start == name.start || ISBLANK (start[-1]))
             ? (struct text_range){ start + 1, name.end - 1 }
             : (struct text_range){ name.end, name.end };
}

static void
drop_remark (struct text_range *name, struct text_range remark)
{
  *name = trim ((struct text_range){ name->start, remark.start - 1 });
}

/* "[12]", or "(12)" for a function whose entry was left out on request.  */
static void
take_index (struct row_name *name)
{
  bool is_square = last_of (name->text) == ']';
  struct text_range remark = is_square ? last_remark (name->text, '[', ']')
                                       : last_remark (name->text, '(', ')');
  struct text_range digits = remark;
  if (count_digits (remark) == range_length (remark)
      && read_whole (&digits, &name->index))
    {
      name->has_entry = is_square;
      drop_remark (&name->text, remark);
    }
}

/* "<cycle 2>", or "<cycle 2 as a whole>".  */
static void
drop_cycle (struct row_name *name)
{
  struct text_range remark = last_remark (name->text, '<', '>');
  if (first_of (from_digit (remark)) && find_first (remark, ' ')
      && !find_first (remark, '>'))
    drop_remark (&name->text, remark);
}

/* "(main.c:12 @ 4011d6)", or "(main.c:12)" from older versions.  */
static void
take_source_line (struct row_name *name)
{
  struct text_range remark = last_remark (name->text, '(', ')');
  const char *colon = find_last (remark, ':');
  struct text_range after = { colon ? colon + 1 : remark.end, remark.end };
  uint64_t line;
  name->is_source_line
      = read_whole (&after, &line)
        && (after.start == after.end || range_has_prefix (after, " @ "));
  if (name->is_source_line)
    drop_remark (&name->text, remark);
}

static struct row_name
read_name (struct text_range text, bool has_index)
{
  struct row_name name = { .text = text };
  if (has_index)
    {
      take_index (&name);
      drop_cycle (&name);
    }
  take_source_line (&name);
  return name;
}

/* The columns are % time, cumulative and self, and then perhaps the calls and
   two averages.  */
bool
line_read_flat_row (struct text_range line, struct row *row)
{
  struct columns columns;
  const struct column *column = columns.items;
  read_columns (&line, &columns);
  if (columns.count < 3 || !column[0].has_point || !column[1].has_point
      || !column[2].has_point || (columns.count > 3 && column[3].has_point))
    return false;
  /* Only the BSD style, whose percentage has one decimal, prints an index.  A
     C++ name can end like one.  */
  bool has_index = column[0].rounding > 0.01;
  *row = (struct row){ .name = read_name (line, has_index),
                       .percent = column[0].value,
                       .percent_rounding = column[0].rounding,
                       .cumulative = column[1].value,
                       .self = column[2].value,
                       .self_rounding = column[2].rounding,
                       .calls = columns.count > 3 ? column[3].whole : 0 };
  return first_of (row->name.text);
}

static bool
take_calls (const struct column *column, struct row *row)
{
  row->calls = column->whole;
  row->recursive_calls = column->joint == '+' ? column->joined : 0;
  return !column->has_point;
}

/* The index has six characters at most, so from 10000 on it loses its closing
   bracket.  The columns are % time, self, children, and perhaps the calls.  */
static enum graph_line
read_primary (struct text_range line, struct row *row)
{
  struct columns columns;
  uint64_t index;
  if (!read_whole (&line, &index))
    return GRAPH_OTHER_TEXT;
  skip (&line, ']');
  line = trim (line);
  read_columns (&line, &columns);
  if (columns.count < 3 || columns.count > 4)
    return GRAPH_OTHER_TEXT;
  *row = (struct row){ .name = read_name (line, true),
                       .percent = columns.items[0].value,
                       .self = columns.items[1].value,
                       .self_rounding = columns.items[1].rounding };
  if (!row->name.index
      || (columns.count == 4 && !take_calls (&columns.items[3], row)))
    return GRAPH_OTHER_TEXT;
  return first_of (row->name.text) ? GRAPH_PRIMARY : GRAPH_CYCLE;
}

/* One or two words in angle brackets.  */
static bool
is_spontaneous (struct text_range line)
{
  if (!skip (&line, '<'))
    return false;
  while (line.start < line.end && !ISPUNCT (*line.start)
         && !ISDIGIT (*line.start))
    line.start++;
  return skip (&line, '>') && line.start == line.end;
}

enum graph_line
line_read_graph (struct text_range line, struct row *row)
{
  if (range_has_prefix (line, "-----"))
    return GRAPH_RULE;
  if (is_spontaneous (line))
    return GRAPH_SPONTANEOUS;
  if (skip (&line, '['))
    return read_primary (line, row);

  /* An arc within a cycle has only its calls; others have two times first.  */
  struct columns columns;
  read_columns (&line, &columns);
  if (columns.count != 1 && columns.count != 3)
    return GRAPH_OTHER_TEXT;
  *row = (struct row){ .name = read_name (line, true) };
  return take_calls (&columns.items[columns.count - 1], row) && row->name.index
                 && first_of (row->name.text)
             ? GRAPH_ARC
             : GRAPH_OTHER_TEXT;
}

/* Return how many words LINE has, or 0 if it cannot be a heading.  */
static size_t
count_heading_words (struct text_range line)
{
  size_t words = 0;
  if (range_length (line) > HEADING_LIMIT)
    return 0;
  for (const char *at = line.start; at < line.end; at++)
    {
      if (ISDIGIT (*at) || (ISPUNCT (*at) && !strchr ("%+._-", *at)))
        return 0;
      words += !ISSPACE (*at) && (at == line.start || ISSPACE (at[-1]));
    }
  return words;
}

/* Count the words that start like "s/call" or "ms/call".  */
static size_t
count_units (struct text_range line)
{
  size_t units = 0;
  for (const char *at = line.start; at + 3 < line.end; at++)
    units += ISBLANK (at[0]) && ISALPHA (at[1])
             && (at[2] == '/' || (ISALPHA (at[2]) && at[3] == '/'));
  return units;
}

/* "% cumulative self self total", over a line that has "ms/call" twice.  */
bool
line_is_flat_heading (struct text_range line, struct text_range next)
{
  return first_of (line) == '%' && count_heading_words (line) >= 5
         && range_length (next) <= HEADING_LIMIT && first_of (next) != '%'
         && count_units (next) == 2;
}

/* "index % time self children called name".  */
bool
line_is_graph_heading (struct text_range line)
{
  return first_of (line) != '%' && count_heading_words (line) >= 6
         && find_first (line, '%');
}

/* Read the first number in TEXT, as printf's %g or %f writes it.  */
static bool
read_amount (struct text_range text, double *value, struct text_range *unit)
{
  text = from_digit (text);
  AUTO_FREE char *copy = xstrndup (text.start, range_length (text));
  char *end;
  *value = strtod (copy, &end);
  *unit = trim ((struct text_range){ text.start + (end - copy), text.end });
  return end > copy && *value < 1e19;
}

bool
line_read_sample_size (struct text_range line, double *value,
                       struct text_range *unit)
{
  return range_length (line) <= HEADING_LIMIT && last_of (line) == '.'
         && read_amount ((struct text_range){ line.start, line.end - 1 },
                         value, unit);
}

/* In every language the total is the line's last number.  */
bool
line_read_total (struct text_range line, double *value,
                 struct text_range *unit)
{
  if (range_length (line) > HEADING_LIMIT || !find_first (line, ':')
      || !find_first (line, '%'))
    return false;
  const char *point = NULL;
  for (const char *at = line.start + 1; at + 2 < line.end; at++)
    if (*at == '.' && ISDIGIT (at[-1]) && ISDIGIT (at[1]))
      point = at;
  while (point && point > line.start && ISDIGIT (point[-1]))
    point--;
  return point
         && read_amount ((struct text_range){ point, line.end }, value, unit);
}
