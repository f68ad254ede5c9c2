/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "input/report_line.h"

#include "base/ascii.h"

enum
{
  DIGIT_LIMIT = 19,
  DECIMAL_LIMIT = 6,
  COLUMN_LIMIT = 6
};

/* A number such as "0.25", "3/10" or "3+7".  */
struct column
{
  double value, rounding;
  uint64_t whole, after_plus;
  bool has_point;
};

struct columns
{
  struct column items[COLUMN_LIMIT];
  size_t count;
};

struct text_range
range_trim (struct text_range range)
{
  while (range.start < range.end && is_space (*range.start))
    range.start++;
  while (range.start < range.end && is_space (range.end[-1]))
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
find_last (struct text_range range, char wanted)
{
  return memrchr (range.start, wanted, range_length (range));
}

static bool
skip (struct text_range *range, char wanted)
{
  bool is_there = first_of (*range) == wanted;
  range->start += is_there;
  return is_there;
}

static size_t
count_digits (struct text_range range)
{
  const char *end = range.start;
  while (end < range.end && is_digit (*end))
    end++;
  return (size_t)(end - range.start);
}

/* Advance A and B past what they have in common.  Blanks are ignored, and all
   numbers are equal.  */
static void
skip_common (struct text_range *a, struct text_range *b)
{
  for (;;)
    {
      *a = range_trim (*a);
      *b = range_trim (*b);
      size_t in_a = count_digits (*a), in_b = count_digits (*b);
      bool are_numbers = in_a && in_b;
      if (!are_numbers && (!first_of (*a) || first_of (*a) != first_of (*b)))
        return;
      a->start += are_numbers ? in_a : 1;
      b->start += are_numbers ? in_b : 1;
    }
}

struct text_range
line_common_prefix (struct text_range line, struct text_range other)
{
  struct text_range rest = line;
  skip_common (&rest, &other);
  return (struct text_range){ line.start, rest.start };
}

static struct text_range
without_prefix (struct text_range line, struct text_range prefix)
{
  struct text_range rest = line;
  skip_common (&rest, &prefix);
  return range_length (prefix) && range_length (rest) ? range_trim (line)
                                                      : rest;
}

/* A web page may end each line with a tag.  */
static struct text_range
without_break (struct text_range line)
{
  const char *tag = last_of (line) == '>' ? find_last (line, '<') : NULL;
  struct text_range rest = { tag ? tag : line.end, line.end };
  return range_has_prefix (rest, "<br>") || range_has_prefix (rest, "<br/")
                 || range_has_prefix (rest, "<br /")
             ? range_trim ((struct text_range){ line.start, tag })
             : line;
}

struct line_scanner
line_scanner_over (struct text_range text)
{
  return (struct line_scanner){ .rest = text,
                                .separator
                                = range_find (text, "\n") ? '\n' : '\r' };
}

bool
line_scanner_next (struct line_scanner *reader, struct text_range *line)
{
  struct text_range *rest = &reader->rest;
  while (range_length (*rest))
    {
      const char *end
          = memchr (rest->start, reader->separator, range_length (*rest));
      *line = without_prefix (
          (struct text_range){ rest->start, end ? end : rest->end },
          reader->prefix);
      *line = without_break (*line);
      rest->start = end ? end + 1 : rest->end;
      reader->number++;
      if (range_length (*line))
        return true;
    }
  return false;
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

static bool
skip_point (struct text_range *range)
{
  return skip (range, '.') || skip (range, ',');
}

/* Too many decimals, or a second point, mean that the next column has run into
   this one, which then has the usual two.  */
static bool
read_decimals (struct text_range *range, struct column *column)
{
  static const double scales[] = { 1, 10, 100, 1e3, 1e4, 1e5, 1e6 };
  size_t count = count_digits (*range);
  struct text_range after = { range->start + count, range->end };
  uint64_t digits;
  if (count > DECIMAL_LIMIT || (count > 2 && skip_point (&after)))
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
  column->has_point = skip_point (range);
  if (column->has_point && !read_decimals (range, column))
    return false;
  char next = first_of (*range);
  if (!column->has_point && skip (range, '+'))
    return read_whole (range, &column->after_plus);
  if (!column->has_point && skip (range, '/'))
    return read_whole (range, &(uint64_t){ 0 });
  return skip (range, '%') || !next || is_space (next) || is_digit (next);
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
    *line = rest = range_trim (rest);
}

/* If NAME ends in a remark that OPEN and CLOSE enclose, return its inside.  */
static struct text_range
last_remark (struct text_range name, char open, char close)
{
  const char *start = last_of (name) == close ? find_last (name, open) : NULL;
  return start && (start == name.start || is_blank (start[-1]))
             ? (struct text_range){ start + 1, name.end - 1 }
             : (struct text_range){ name.end, name.end };
}

static void
drop_remark (struct text_range *name, struct text_range remark)
{
  *name = range_trim ((struct text_range){ name->start, remark.start - 1 });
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
  bool has_digit = false;
  for (const char *at = remark.start; at < remark.end; at++)
    has_digit |= is_digit (*at) != 0;
  if (has_digit && range_find (remark, " ") && !range_find (remark, ">"))
    drop_remark (&name->text, remark);
}

/* "(main.c:12 @ 4011d6)", or "(main.c:12)".  */
static void
take_file (struct row_name *name)
{
  struct text_range remark = last_remark (name->text, '(', ')');
  const char *colon = find_last (remark, ':');
  struct text_range after = { colon ? colon + 1 : remark.end, remark.end };
  uint64_t line;
  if (read_whole (&after, &line)
      && (after.start == after.end || range_has_prefix (after, " @ ")))
    {
      name->file = (struct text_range){ remark.start, colon };
      name->line = line <= INT32_MAX ? (uint32_t)line : 0;
      name->has_address = after.start != after.end;
      drop_remark (&name->text, remark);
    }
}

/* Return where a comment that a person or a web page has added starts in TEXT,
   or its end.  No name holds a tab, a closing tag or one of these marks.  */
static const char *
find_comment (struct text_range text)
{
  static const char *const marks[] = { "  ", " <--", " // ", " # " };
  const char *tab = range_find (text, "\t");
  text.end = tab ? tab : text.end;
  const char *tag = range_find (text, "</");
  text.end = tag ? tag : text.end;
  for (; (text.start = range_find (text, " ")); text.start++)
    for (size_t i = 0; i < ARRAY_SIZE (marks); i++)
      if (range_has_prefix (text, marks[i]))
        return text.start;
  return text.end;
}

/* A comment comes after the index, and may hold brackets too.  */
static struct row_name
read_name (struct text_range text, bool has_index)
{
  const char *bracket = has_index ? range_find (text, "]") : NULL;
  text.end = find_comment (
      (struct text_range){ bracket ? bracket : text.start, text.end });
  struct row_name name = { .text = range_trim (text) };
  if (has_index)
    take_index (&name);
  if (bracket && !name.index)
    {
      /* Words follow the index without a mark.  */
      struct row_name shorter
          = { .text = { text.start, find_last (text, ']') + 1 } };
      take_index (&shorter);
      name = shorter.index ? shorter : name;
    }
  if (name.index)
    drop_cycle (&name);
  take_file (&name);
  return name;
}

/* The columns are % time, cumulative and self, and then perhaps the calls and
   two averages.  */
enum flat_line
line_read_flat (struct text_range line, struct row *row)
{
  struct columns columns;
  const struct column *column = columns.items;
  /* gprof prints "nan" if it has no sampling rate.  */
  if (range_has_prefix (line, "nan ") || range_has_prefix (line, "-nan "))
    return FLAT_BROKEN_ROW;
  read_columns (&line, &columns);
  if (columns.count < 2 || !column[0].has_point || !column[1].has_point)
    return FLAT_OTHER_TEXT;
  /* Two times and a count are an arc of the call graph.  */
  if (columns.count == 3 && !column[2].has_point && range_length (line))
    return FLAT_OTHER_TEXT;
  if (columns.count < 3 || !column[2].has_point
      || (columns.count > 3 && column[3].has_point))
    return FLAT_BROKEN_ROW;
  /* Only the BSD style, whose percentage has one decimal, prints an index.  A
     C++ name can end like one.  */
  bool has_index = column[0].rounding > 0.01;
  *row = (struct row){ .name = read_name (line, has_index),
                       .percent = column[0].value,
                       .percent_rounding = column[0].rounding,
                       .cumulative = column[1].value,
                       .self = column[2].value,
                       .rounding = column[2].rounding,
                       .calls = columns.count > 3 ? column[3].whole : 0 };
  if (columns.count > 4)
    {
      row->self_per_call = column[4].value;
      row->per_call_rounding = column[4].rounding;
    }
  return first_of (row->name.text) ? FLAT_ROW : FLAT_BROKEN_ROW;
}

static bool
take_calls (const struct column *column, struct row *row)
{
  row->calls = column->whole;
  row->recursive_calls = column->after_plus;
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
  line = range_trim (line);
  read_columns (&line, &columns);
  if (columns.count < 3 || columns.count > 4)
    return GRAPH_OTHER_TEXT;
  *row = (struct row){ .name = read_name (line, true),
                       .percent = columns.items[0].value,
                       .percent_rounding = columns.items[0].rounding,
                       .self = columns.items[1].value,
                       .children = columns.items[2].value,
                       .rounding = columns.items[1].rounding };
  if (!row->name.index
      || (columns.count == 4 && !take_calls (&columns.items[3], row)))
    return GRAPH_OTHER_TEXT;
  return first_of (row->name.text) ? GRAPH_PRIMARY : GRAPH_CYCLE;
}

/* Words in angle brackets.  AIX prints some garbage before them.  */
static bool
is_spontaneous (struct text_range line)
{
  struct text_range words = last_remark (line, '<', '>');
  for (const char *at = words.start; at < words.end; at++)
    if (is_punct (*at) || is_digit (*at))
      return false;
  return range_length (words) > 0;
}

enum graph_line
line_read_graph (struct text_range line, struct row *row)
{
  if (range_has_prefix (line, "-----"))
    return GRAPH_RULE;
  if (skip (&line, '['))
    return read_primary (line, row);

  /* An arc within a cycle has only its calls; others have two times first.  */
  struct columns columns;
  read_columns (&line, &columns);
  if (columns.count == 0 && is_spontaneous (line))
    return GRAPH_SPONTANEOUS;
  if (columns.count != 1 && columns.count != 3)
    return GRAPH_OTHER_TEXT;
  *row = (struct row){ .name = read_name (line, true) };
  return take_calls (&columns.items[columns.count - 1], row) && row->name.index
                 && first_of (row->name.text)
             ? GRAPH_ARC
             : GRAPH_OTHER_TEXT;
}
