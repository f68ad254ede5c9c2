#include "report/labels.h"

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
label_width (const char *text)
{
  return (size_t)u8_strwidth ((const uint8_t *)text, "UTF-8");
}

/* Return the longest end of TEXT that fits WIDTH.  */
static const char *
end_within (const char *text, size_t width)
{
  for (size_t left = label_width (text); left > width;)
    {
      ucs4_t character;
      text = (const char *)u8_next (&character, (const uint8_t *)text);
      int columns = uc_width (character, "UTF-8");
      left -= columns > 0 ? (size_t)columns : 0;
    }
  return text;
}

char *
label_cut (const char *text, size_t width)
{
  AUTO_FREE char *stem = text_printable (text);
  if (label_width (stem) > width)
    stem[name_stem_length (stem)] = '\0';
  const char *rest = stem;
  size_t room = width - strlen (ELLIPSIS), whole = label_width (stem);
  for (const char *scope;
       whole > (rest == stem ? width : room) && (scope = strstr (rest, "::"));)
    whole = label_width (rest = scope + strlen ("::"));
  if (whole <= width)
    return concat (rest != stem && whole <= room ? ELLIPSIS : "", rest, NULL);
  AUTO_FREE char *start
      = xstrndup (rest, (size_t)(end_within (rest, whole - room / 2) - rest));
  return concat (start, ELLIPSIS,
                 end_within (rest, room - min_u64 (label_width (start), room)),
                 NULL);
}

char *
label_of_name (const char *name, size_t width)
{
  AUTO_FREE char *brief = demangle (name, NAMES_SHORT);
  const char *text = brief && *brief ? brief : name,
             *hash = strstr (text, HASH_MARK);
  AUTO_FREE char *plain = xstrndup (
      text, hash && hash > text ? (size_t)(hash - text) : strlen (text));
  return label_cut (plain, width);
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

typedef VECTOR (struct label *) label_group;

/* Return the words that tell LABEL from the rest of GROUP.  */
static char *
telling_words (const struct label *label, const label_group *group)
{
  const char *name = label->name;
  size_t length = strlen (name);
  AUTO_FREE bool *is_telling = XCNEWVEC (bool, length + 1);
  bool has_namesake = false;
  VECTOR_FOR_EACH (other, group)
    if (strcmp (name, (*other)->name) != 0)
      is_telling[first_difference (name, (*other)->name)] = true;
    else
      has_namesake |= *other != label;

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
  if (has_namesake && label->file)
    text_list_add (&words, "%s", lbasename (label->file));
  return text_list_join (&words, " ");
}

/* Give LABEL a text that ends in TAG.  Its scopes give way to the tag, but its
   own name does only to leave the tag a third.  */
static void
add_tag (struct label *label, const char *tag, size_t width)
{
  const char *scope = strrchr (label->text, ':');
  size_t room = width - strlen (" []"),
         own = label_width (scope ? scope + 1
                                  : label->text + strspn (label->text, ".")),
         least = max_u64 (room / 3, sizeof ELLIPSIS);
  AUTO_FREE char *cut_tag = label_cut (
      tag, room - min_u64 (max_u64 (own, sizeof ELLIPSIS), room - least));
  AUTO_FREE char *name
      = label_of_name (label->name, room - label_width (cut_tag));
  label->text = reconcat (label->text, name, " [", cut_tag, "]", NULL);
}

static void
tell_apart (const label_group *group, size_t width)
{
  CLEANUP (map_deinit) struct map fitting = { 0 };
  VECTOR_FOR_EACH (member, group)
    if (label_width ((*member)->name) <= width)
      map_insert_text (&fitting, (*member)->name);
  bool uses_names = fitting.entries.count == group->count;
  VECTOR_FOR_EACH (member, group)
    {
      struct label *label = *member;
      AUTO_FREE char *words = telling_words (label, group);
      if (uses_names)
        label->text = reconcat (label->text, label->name, NULL);
      else if (*words)
        add_tag (label, words, width);
    }
}

/* The last resort, for names that are equal or have no room to differ.  */
static void
number_repeats (label_list *labels, size_t width)
{
  CLEANUP (map_deinit) struct map taken = { 0 };
  VECTOR_FOR_EACH (label, labels)
    {
      AUTO_FREE char *text = xstrdup (label->text);
      for (size_t number = 2; map_find_text (&taken, label->text); number++)
        {
          AUTO_FREE char *tag = xasprintf (" #%zu", number);
          AUTO_FREE char *name = label_cut (text, width - strlen (tag));
          label->text = reconcat (label->text, name, tag, NULL);
        }
      map_insert_text (&taken, label->text);
    }
}

void
labels_fit (label_list *labels, size_t width)
{
  CLEANUP (map_deinit) struct map texts = { 0 };
  AUTO_FREE label_group *groups = XCNEWVEC (label_group, labels->count);
  width = max_u64 (width, LEAST_WIDTH);
  VECTOR_FOR_EACH (label, labels)
    {
      free (label->text);
      label->text = label_of_name (label->name, width);
      VECTOR_PUSH (&groups[map_insert_text (&texts, label->text)->number],
                   label);
    }
  for (size_t i = 0; i < texts.entries.count; i++)
    {
      if (groups[i].count > 1)
        tell_apart (&groups[i], width);
      free (groups[i].items);
    }
  number_repeats (labels, width);
}

void
labels_deinit (label_list *labels)
{
  VECTOR_FOR_EACH (label, labels)
    free (label->text);
  free (labels->items);
}
