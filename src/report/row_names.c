/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "report/row_names.h"

#include <unistr.h>
#include <uniwidth.h>

#include "base/ascii.h"
#include "base/map.h"
#include "model/demangle.h"
#include "model/short_name.h"

#define ELLIPSIS "..."

enum
{
  LEAST_WIDTH = 12
};

size_t
display_width (const char *text)
{
  return (size_t)u8_strwidth ((const uint8_t *)text, "UTF-8");
}

/* Return the longest end of TEXT that fits WIDTH.  */
static const char *
end_within (const char *text, size_t width)
{
  for (size_t left = display_width (text); left > width;)
    {
      ucs4_t character;
      text = (const char *)u8_next (&character, (const uint8_t *)text);
      int columns = uc_width (character, "UTF-8");
      left -= columns > 0 ? (size_t)columns : 0;
    }
  return text;
}

char *
cut_to_width (const char *text, size_t width)
{
  AUTO_FREE char *stem = text_printable (text);
  if (display_width (stem) > width)
    stem[name_stem_length (stem)] = '\0';
  const char *rest = stem;
  size_t room = width - strlen (ELLIPSIS), whole = display_width (stem);
  for (const char *scope;
       whole > (rest == stem ? width : room) && (scope = strstr (rest, "::"));)
    whole = display_width (rest = scope + strlen ("::"));
  if (whole <= width)
    return concat (rest != stem && whole <= room ? ELLIPSIS : "", rest, NULL);
  AUTO_FREE char *start
      = xstrndup (rest, (size_t)(end_within (rest, whole - room / 2) - rest));
  return concat (
      start, ELLIPSIS,
      end_within (rest, room - min_u64 (display_width (start), room)), NULL);
}

char *
short_name_within (const char *name, size_t width)
{
  AUTO_FREE char *brief = demangle (name, NAMES_SHORT);
  const char *text = brief && *brief ? brief : name,
             *hash = strstr (text, HASH_MARK);
  AUTO_FREE char *plain = xstrndup (
      text, hash && hash > text ? (size_t)(hash - text) : strlen (text));
  return cut_to_width (plain, width);
}

static bool
is_in_word (char byte)
{
  return is_name_char (byte) || byte & 0x80;
}

/* Return where the word or sign starts in which NAME first differs from OTHER.
 */
static size_t
first_difference (const char *name, const char *other)
{
  size_t at = 0;
  while (name[at] && name[at] == other[at])
    at++;
  while (at && is_in_word (name[at - 1])
         && (is_in_word (name[at]) || is_in_word (other[at])))
    at--;
  return at;
}

typedef VECTOR (struct fitted_name *) row_group;

/* Return the words that tell ROW from the rest of GROUP.  */
static char *
telling_words (const struct fitted_name *row, const row_group *group)
{
  const char *name = row->name;
  size_t length = strlen (name);
  AUTO_FREE bool *is_telling = XCNEWVEC (bool, length + 1);
  bool has_namesake = false;
  VECTOR_FOR_EACH (other, group)
    if (strcmp (name, (*other)->name) != 0)
      is_telling[first_difference (name, (*other)->name)] = true;
    else
      has_namesake |= *other != row;

  CLEANUP (text_list_deinit) text_list words = { 0 };
  for (size_t i = 0; i < length; i++)
    if (is_telling[i])
      {
        const char *word = name + i + strspn (name + i, " ,<([");
        int size = 0;
        while (is_in_word (word[size])
               || (word[size] && strchr (":*&#", word[size])))
          size++;
        if (size)
          text_list_add (&words, "%.*s", size, word);
      }
  if (has_namesake && row->file)
    text_list_add (&words, "%s", lbasename (row->file));
  return text_list_join (&words, " ");
}

/* Return a text for ROW that ends in TAG.  Its scopes give way to the tag, but
   its own name does only to leave the tag a third.  */
static char *
with_tag (const struct fitted_name *row, const char *tag, size_t width)
{
  const char *scope = strrchr (row->text, ':');
  size_t room = width - strlen (" []"),
         own = display_width (scope ? scope + 1
                                    : row->text + strspn (row->text, ".")),
         least = max_u64 (room / 3, sizeof ELLIPSIS);
  AUTO_FREE char *cut_tag = cut_to_width (
      tag, room - min_u64 (max_u64 (own, sizeof ELLIPSIS), room - least));
  AUTO_FREE char *name
      = short_name_within (row->name, room - display_width (cut_tag));
  return concat (name, " [", cut_tag, "]", NULL);
}

static void
tell_apart (const row_group *group, size_t width, struct arena *arena)
{
  CLEANUP (map_deinit) struct map fitting = { 0 };
  VECTOR_FOR_EACH (member, group)
    if (display_width ((*member)->name) <= width)
      map_insert_text (&fitting, (*member)->name);
  bool uses_names = fitting.entries.count == group->count;
  VECTOR_FOR_EACH (member, group)
    {
      struct fitted_name *row = *member;
      AUTO_FREE char *words = telling_words (row, group);
      if (uses_names)
        row->text = row->name;
      else if (*words)
        row->text = arena_keep (arena, with_tag (row, words, width));
    }
}

/* The last resort, for names that are equal or have no room to differ.  */
static void
number_repeats (fitted_name_list *rows, size_t width, struct arena *arena)
{
  CLEANUP (map_deinit) struct map taken = { 0 };
  VECTOR_FOR_EACH (row, rows)
    {
      const char *text = row->text;
      for (size_t number = 2; map_find_text (&taken, row->text); number++)
        {
          AUTO_FREE char *tag = xasprintf (" #%zu", number);
          AUTO_FREE char *name = cut_to_width (text, width - strlen (tag));
          row->text = arena_keep (arena, concat (name, tag, NULL));
        }
      map_insert_text (&taken, row->text);
    }
}

void
row_names_fit (fitted_name_list *rows, size_t width, struct arena *arena)
{
  CLEANUP (map_deinit) struct map texts = { 0 };
  AUTO_FREE row_group *groups = XCNEWVEC (row_group, rows->count);
  width = max_u64 (width, LEAST_WIDTH);
  VECTOR_FOR_EACH (row, rows)
    {
      row->text = arena_keep (arena, short_name_within (row->name, width));
      VECTOR_PUSH (&groups[map_insert_text (&texts, row->text)->number], row);
    }
  for (size_t i = 0; i < texts.entries.count; i++)
    {
      if (groups[i].count > 1)
        tell_apart (&groups[i], width, arena);
      free (groups[i].items);
    }
  number_repeats (rows, width, arena);
}
