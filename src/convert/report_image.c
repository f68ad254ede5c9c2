/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "convert/report_image.h"

#include "base/hash.h"
#include "base/sort.h"

/* The bytes of a function that has lines.  */
enum
{
  ENTRY_BYTE, /* Calls go here.  */
  NO_LINE_BYTE,
  FIRST_LINE_BYTE,
  LINED_FUNCTION_SIZE = 4096
};

enum use
{
  USE_TIME,
  USE_CALLER,
  USE_CALLEE
};

void
report_image_deinit (struct report_image *reports)
{
  name_image_deinit (&reports->names);
  map_deinit (&reports->files);
  map_deinit (&reports->lines);
  free (reports->rows.items);
  free (reports->bytes_used.items);
  line_table_deinit (&reports->table);
}

/* Return the address for LINE of FILE in the function NUMBER.  */
static uint64_t
place_line (struct report_image *reports, uint32_t number, const char *file,
            uint32_t line, bool is_entry)
{
  struct image *image = &reports->names.image;
  uint64_t start = image->functions.items[number].start;
  uint32_t *used = &reports->bytes_used.items[number];
  uint32_t file_number = map_insert_text (&reports->files, file)->number;
  const uint32_t key[] = { number, file_number, line };
  /* A function has only one entry.  */
  size_t key_size = is_entry ? sizeof *key : sizeof key;
  const struct map_entry *known = map_find (&reports->lines, key, key_size);
  if (known)
    return reports->rows.items[known->number].address;
  if (!is_entry && *used == LINED_FUNCTION_SIZE)
    return start + NO_LINE_BYTE;
  struct line_row row
      = { start + (is_entry ? ENTRY_BYTE : (*used)++), file_number, line };
  map_insert (&reports->lines, key, key_size);
  VECTOR_PUSH (&reports->rows, row);
  image->identity = hash_bytes (hash_bytes (image->identity, &row, sizeof row),
                                file, strlen (file));
  return row.address;
}

/* Return the image's address for the ADDRESS of REPORT, whose functions have
   these NUMBERS in the image.  */
static uint64_t
moved (struct report_image *reports, const struct text_report *report,
       const uint32_t *numbers, uint64_t address, enum use use)
{
  struct report_line place = { report_function_at (address), 0 };
  const char *key = NULL;
  if (address >= REPORT_FIRST_LINE)
    {
      key = report->lines.entries.items[address - REPORT_FIRST_LINE]->key;
      memcpy (&place, key, sizeof place);
    }
  uint32_t number = numbers[place.function];
  uint64_t start = reports->names.image.functions.items[number].start;
  if (!reports->bytes_used.items[number])
    return start + (use == USE_CALLER);
  if (!key || !report->is_by_line)
    return start + (use == USE_CALLEE ? ENTRY_BYTE : NO_LINE_BYTE);
  return place_line (reports, number, key + sizeof place, place.line,
                     use == USE_CALLEE);
}

void
report_image_add (struct report_image *reports, struct recording *recording,
                  const struct stat *status)
{
  const struct text_report *report = &recording->report;
  name_image_add_source (&reports->names, "gprof-report", status);
  AUTO_FREE uint32_t *numbers
      = XNEWVEC (uint32_t, report->functions.entries.count);
  VECTOR_FOR_EACH (name, &report->functions.entries)
    {
      const struct function *function = name_image_place (
          &reports->names, (*name)->key, (*name)->key_size,
          report->is_by_line ? LINED_FUNCTION_SIZE : REPORT_FUNCTION_SIZE);
      size_t number
          = (size_t)(function - reports->names.image.functions.items);
      numbers[(*name)->number] = (uint32_t)number;
      if (number == reports->bytes_used.count)
        VECTOR_PUSH (&reports->bytes_used,
                     report->is_by_line ? FIRST_LINE_BYTE : 0);
    }

  VECTOR_FOR_EACH (bin, &recording->histograms.items->bins)
    {
      bin->start = moved (reports, report, numbers, bin->start, USE_TIME);
      bin->end = bin->start + 1;
    }
  VECTOR_FOR_EACH (arc, &recording->arcs)
    {
      if (arc->from != ARC_FROM_OUTSIDE)
        arc->from = moved (reports, report, numbers, arc->from, USE_CALLER);
      arc->self = moved (reports, report, numbers, arc->self, USE_CALLEE);
    }
  recording_normalise (recording);
}

const struct line_table *
report_image_lines (struct report_image *reports)
{
  struct line_table *table = &reports->table;
  const struct image *image = table->image = &reports->names.image;
  VECTOR_FOR_EACH (file, &reports->files.entries)
    VECTOR_PUSH (&table->files, (*file)->key);
  table->functions = XCNEWVEC (struct function_lines, image->functions.count);
  for (size_t i = 0; i < reports->bytes_used.count; i++)
    if (reports->bytes_used.items[i])
      VECTOR_PUSH (
          &reports->rows,
          (struct line_row){ .address = image->functions.items[i].start
                                        + NO_LINE_BYTE });
  VECTOR_SORT (&reports->rows, address);
  VECTOR_FOR_EACH (row, &reports->rows)
    {
      struct function_lines *lines = line_table_function (
          table, image_function_at (image, row->address));
      if (!lines->rows && row->line)
        *lines = (struct function_lines){ .rows = row, .file = row->file };
      lines->row_count += lines->rows != NULL;
    }
  return table->files.count ? table : NULL;
}
