#include "convert/report_image.h"

#include "base/hash.h"

/* The bytes of a function that has lines.  Calls go to its entry.  */
enum
{
  ENTRY_BYTE,
  NO_LINE_BYTE,
  FIRST_LINE_BYTE,

  /* Room for the lines that later reports add to it.  */
  SPARE_BYTES = 1024
};

/* A row for each byte in use, or none if the function has no lines.  */
struct listed_lines
{
  VECTOR (struct line_row) rows;
};

void
report_image_deinit (struct report_image *reports)
{
  VECTOR_FOR_EACH (function, &reports->functions)
    free (function->rows.items);
  free (reports->functions.items);
  name_image_deinit (&reports->names);
  map_deinit (&reports->files);
  map_deinit (&reports->lines);
  line_table_deinit (&reports->table);
}

static struct report_line
line_of (const struct map_entry *entry)
{
  struct report_line line;
  memcpy (&line, entry->key, sizeof line);
  return line;
}

/* Return the image's number for each function of REPORT.  */
static uint32_t *
place_functions (struct report_image *reports,
                 const struct text_report *report)
{
  size_t count = report->functions.entries.count;
  uint32_t *numbers = XNEWVEC (uint32_t, count);
  AUTO_FREE uint32_t *line_counts = XCNEWVEC (uint32_t, count);
  VECTOR_FOR_EACH (line, &report->lines.entries)
    line_counts[line_of (*line).function] += report->is_by_line;
  for (size_t i = 0; i < count; i++)
    {
      const struct map_entry *name = report->functions.entries.items[i];
      const struct function *function = name_image_place (
          &reports->names, name->key, name->key_size,
          line_counts[i] ? FIRST_LINE_BYTE + line_counts[i] + SPARE_BYTES
                         : REPORT_FUNCTION_SIZE);
      numbers[i] = (uint32_t)(function - reports->names.image.functions.items);
      if (numbers[i] < reports->functions.count)
        continue;
      struct listed_lines lines = { 0 };
      for (uint64_t byte = 0; line_counts[i] && byte < FIRST_LINE_BYTE; byte++)
        VECTOR_PUSH (&lines.rows,
                     (struct line_row){ .address = function->start + byte });
      VECTOR_PUSH (&reports->functions, lines);
    }
  return numbers;
}

/* Return the byte for the line LISTED in the function NUMBER.  */
static uint64_t
place_line (struct report_image *reports, uint32_t number,
            const struct map_entry *listed)
{
  struct image *image = &reports->names.image;
  const struct function *function = &image->functions.items[number];
  struct listed_lines *lines = &reports->functions.items[number];
  const char *file = listed->key + sizeof (struct report_line);
  struct line_row row = { function->start + lines->rows.count,
                          map_insert_text (&reports->files, file)->number,
                          line_of (listed).line };
  const uint32_t key[] = { number, row.file, row.line };
  struct map_entry *entry = map_insert (&reports->lines, key, sizeof key);
  if (!entry->value && row.address < function->end)
    {
      entry->value = (void *)(uintptr_t)lines->rows.count;
      VECTOR_PUSH (&lines->rows, row);
      image->identity = hash_bytes (
          hash_bytes (image->identity, key, sizeof key), file, strlen (file));
    }
  return entry->value ? (uintptr_t)entry->value : NO_LINE_BYTE;
}

/* One report, on its way into the image.  */
struct move
{
  struct report_image *reports;
  const struct text_report *report;
  const uint32_t *numbers;
};

enum use
{
  USE_TIME,
  USE_CALLER,
  USE_CALLEE
};

static uint64_t
moved (const struct move *move, uint64_t address, enum use use)
{
  const struct map_entry *line
      = address < REPORT_FIRST_LINE
            ? NULL
            : move->report->lines.entries.items[address - REPORT_FIRST_LINE];
  uint32_t number = move->numbers[line ? line_of (line).function
                                       : report_function_at (address)];
  uint64_t start = move->reports->names.image.functions.items[number].start;
  struct listed_lines *lines = &move->reports->functions.items[number];
  if (!lines->rows.count)
    return start + (use == USE_CALLER);
  uint64_t byte = line && move->report->is_by_line
                      ? place_line (move->reports, number, line)
                      : NO_LINE_BYTE;
  if (use != USE_CALLEE)
    return start + byte;
  struct line_row *rows = lines->rows.items;
  if (!rows[ENTRY_BYTE].line)
    rows[ENTRY_BYTE]
        = (struct line_row){ start, rows[byte].file, rows[byte].line };
  return start;
}

void
report_image_add (struct report_image *reports, struct recording *recording,
                  const struct stat *status)
{
  name_image_add_source (&reports->names, "gprof-report", status);
  AUTO_FREE uint32_t *numbers = place_functions (reports, &recording->report);
  const struct move move = { reports, &recording->report, numbers };
  VECTOR_FOR_EACH (histogram, &recording->histograms)
    VECTOR_FOR_EACH (bin, &histogram->bins)
      {
        bin->start = moved (&move, bin->start, USE_TIME);
        bin->end = bin->start + 1;
      }
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      if (arc->from != ARC_FROM_OUTSIDE)
        arc->from = moved (&move, arc->from, USE_CALLER);
      arc->self = moved (&move, arc->self, USE_CALLEE);
    }
  recording_normalise (recording);
}

const struct line_table *
report_image_lines (struct report_image *reports)
{
  struct line_table *table = &reports->table;
  if (!reports->files.entries.count)
    return NULL;
  table->image = &reports->names.image;
  VECTOR_FOR_EACH (file, &reports->files.entries)
    VECTOR_PUSH (&table->files, (*file)->key);
  table->functions
      = XCNEWVEC (struct function_lines, reports->functions.count);
  VECTOR_FOR_EACH (lines, &reports->functions)
    if (lines->rows.count > FIRST_LINE_BYTE)
      table->functions[lines - reports->functions.items]
          = (struct function_lines){
              .rows = lines->rows.items,
              .row_count = (uint32_t)lines->rows.count,
              .file = lines->rows.items[FIRST_LINE_BYTE].file
            };
  return table;
}
