/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "program/inlined_image.h"

#include "base/ascii.h"
#include "base/hash.h"
#include "base/sort.h"
#include "model/demangle.h"

enum
{
  LINE_SIZE = 4 /* Leaves room for the byte that viewers step back by.  */
};

/* The key of a line of an inlined function.  */
struct callee_line
{
  const struct inlined_function *callee;
  uint32_t file, line;
};

struct listed_line
{
  struct callee_line key;
  const char *path, *own_path; /* Of the line, and of the callee; or empty.  */
  struct map_entry *entry;
};

typedef VECTOR (struct listed_line) line_list;

static struct callee_line
key_of (struct line_chain chain)
{
  const struct line_row *row = line_or_null (chain.row);
  return (struct callee_line){ chain.call->callee, row ? row->file : 0,
                               row ? row->line : 0 };
}

static void
add_line (struct inlined_image *inlined, struct line_chain chain,
          line_list *lines)
{
  struct callee_line key = key_of (chain);
  struct map_entry *entry = map_insert (&inlined->lines, &key, sizeof key);
  const struct line_row *definition = &key.callee->definition;
  const char **paths = inlined->table.files.items;
  if (entry->number == lines->count)
    VECTOR_PUSH (lines,
                 (struct listed_line){
                     key, key.line ? paths[key.file] : "",
                     definition->line ? paths[definition->file] : "", entry });
}

static void
add_lines (struct inlined_image *inlined, struct line_walk walk,
           line_list *lines)
{
  const struct call_row *calls = walk.lines->calls;
  while (walk.lines->call_count && line_walk_next (&walk))
    if (walk.chain.call)
      add_line (inlined, walk.chain, lines);
  for (size_t i = 0; i < walk.lines->call_count; i++)
    for (const struct inlined_call *call = calls[i].call; call && call->outer;
         call = call->outer)
      add_line (inlined, (struct line_chain){ &call->site, call->outer },
                lines);
}

/* Lines in the function's own file come first, and code without one last.  */
static unsigned
line_group (const struct listed_line *line)
{
  return !line->key.line ? 2 : line->path != line->own_path;
}

/* The numbers of files and callees depend on what was read before, so only
   text is compared.  */
static int
compare_lines (const void *first, const void *second)
{
  const struct listed_line *a = first, *b = second;
  const struct inlined_function *f = a->key.callee, *g = b->key.callee;
  int order;
  if (f != g
      && ((order = strcmp (f->name, g->name))
          || (order
              = strcmp (lbasename (a->own_path), lbasename (b->own_path)))))
    return order;
  if ((order = compare_u64 (f->definition.line, g->definition.line))
      || (order = compare_u64 (line_group (a), line_group (b)))
      || (order = strcmp (a->path, b->path)))
    return order;
  return compare_u64 (a->key.line, b->key.line);
}

/* Add the function whose lines start at FIRST.  Return the line after them. */
static const struct listed_line *
add_function (struct inlined_image *inlined, const struct listed_line *first,
              const struct listed_line *end)
{
  struct image *image = &inlined->names.image;
  uint32_t count = 0;
  while (first + count < end && first[count].key.callee == first->key.callee)
    count++;
  struct line_row *rows = inlined->rows.items + inlined->rows.count;
  inlined->rows.count += count;
  inlined->table.functions[image->functions.count] = (struct function_lines){
    .rows = rows, .row_count = count, .file = first->key.file
  };
  uint64_t address = name_image_append (
      &inlined->names, first->key.callee->name, (uint64_t)LINE_SIZE * count);
  for (uint32_t i = 0; i < count; i++, address += LINE_SIZE)
    {
      rows[i]
          = (struct line_row){ address, first[i].key.file, first[i].key.line };
      first[i].entry->value = &rows[i];
      image->identity
          = hash_bytes (image->identity, &rows[i].line, sizeof rows[i].line);
    }
  return first + count;
}

/* Return a text that is equal for functions that are shown under one name.
   That includes the variants of a constructor or destructor, such as C1 and
   C2.  The caller frees the result.  */
static char *
name_to_compare (const char *symbol, unsigned style)
{
  char *name = style ? demangle (symbol, style) : NULL;
  name = name ? name : xstrdup (symbol);
  if (has_prefix (name, "_Z"))
    for (char *c = name; (c = strpbrk (c + 1, "CD"));)
      if (is_digit (c[1]))
        c[1] = '0';
  return name;
}

/* A function may be inlined in one place and called in another.  The two get
   different names, or the real one would seem to have more time.  */
static void
mark_namesakes (struct image *image, const struct image *program)
{
  CLEANUP (map_deinit) struct map names = { 0 };
  VECTOR_FOR_EACH (function, &image->functions)
    {
      AUTO_FREE char *name
          = name_to_compare (function->name, program->name_style);
      map_insert_text (&names, name);
    }
  AUTO_VECTOR symbol_list symbols = { 0 };
  image_list_symbols (program, &symbols);
  VECTOR_FOR_EACH (symbol, &symbols)
    {
      AUTO_FREE char *name = name_to_compare (*symbol, program->name_style);
      struct map_entry *entry = map_find_text (&names, name);
      if (entry)
        entry->value = (void *)*symbol;
    }
  VECTOR_FOR_EACH (function, &image->functions)
    {
      AUTO_FREE char *name
          = name_to_compare (function->name, program->name_style);
      if (map_find_text (&names, name)->value)
        function->name = arena_keep (
            &image->arena, concat (function->name, "@inlined", NULL));
    }
}

void
inlined_image_init (struct inlined_image *inlined,
                    const struct line_table *table)
{
  const struct image *program = table->image;
  struct image *image = &inlined->names.image;
  AUTO_VECTOR line_list lines = { 0 };
  VECTOR_APPEND (&inlined->table.files, &table->files);
  VECTOR_FOR_EACH (function, &program->functions)
    add_lines (inlined, line_table_walk (table, function), &lines);
  if (!lines.count)
    return;
  VECTOR_QSORT (&lines, compare_lines);

  name_image_add_program (&inlined->names, program, ".inlined");
  image->target = program->target;
  image->name_style = program->name_style;
  image->identity = program->identity;
  image->is_inlined = true;
  image->program = program->program;
  inlined->table.image = image;
  inlined->table.functions = XCNEWVEC (struct function_lines, lines.count);
  inlined->table.program = table;
  inlined->table.is_trimmed = table->is_trimmed;
  VECTOR_RESERVE (&inlined->rows, lines.count);
  const struct listed_line *end = lines.items + lines.count;
  for (const struct listed_line *next = lines.items; next < end;)
    next = add_function (inlined, next, end);
  mark_namesakes (image, program);
}

void
inlined_image_deinit (struct inlined_image *inlined)
{
  line_table_deinit (&inlined->table);
  name_image_deinit (&inlined->names);
  map_deinit (&inlined->lines);
  free (inlined->rows.items);
}

uint64_t
inlined_image_address (const struct inlined_image *inlined,
                       struct line_chain chain)
{
  struct callee_line key = key_of (chain);
  const struct line_row *row
      = map_find (&inlined->lines, &key, sizeof key)->value;
  return row->address;
}
