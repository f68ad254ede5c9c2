#include "report/labels.h"

#include <unistr.h>
#include <uniwidth.h>

#include "base/ascii.h"
#include "base/map.h"
#include "model/demangle.h"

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
      left -= (size_t)uc_width (character, "UTF-8");
    }
  return text;
}

char *
label_cut (const char *text, size_t width)
{
  size_t whole = label_width (text);
  if (whole <= width)
    return xstrdup (text);
  size_t room = width - strlen (ELLIPSIS);
  const char *end = end_within (text, room), *scope = strstr (end, "::");
  if (scope)
    return concat (ELLIPSIS, end, NULL);
  for (const char *next; (next = strstr (text, "::")) && next < end;)
    text = next + strlen ("::");
  if ((whole = label_width (text)) <= width)
    return concat (whole <= room ? ELLIPSIS : "", text, NULL);
  AUTO_FREE char *start
      = xstrndup (text, (size_t)(end_within (text, whole - room / 2) - text));
  return concat (start, ELLIPSIS,
                 end_within (text, room - min_u64 (label_width (start), room)),
                 NULL);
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
        const char *word = name + i + strspn (name + i, " ,<(");
        int size = 0;
        while (is_in_word (word[size])
               || (word[size] && strchr (":*&", word[size])))
          size++;
        if (size)
          text_list_add (&words, "%.*s", size, word);
      }
  if (has_namesake && label->file)
    VECTOR_PUSH (&words, text_printable (lbasename (label->file)));
  return text_list_join (&words, " ");
}

/* Append TAG to LABEL's text.  If both do not fit, each has half.  */
static void
add_tag (struct label *label, const char *tag, size_t width)
{
  size_t room = width - strlen (" []");
  AUTO_FREE char *cut_tag = label_cut (
      tag, room - min_u64 (label_width (label->text), room - room / 2));
  AUTO_FREE char *name = label_cut (
      label->text, max_u64 (room - label_width (cut_tag), sizeof ELLIPSIS));
  free (label->text);
  label->text = concat (name, " [", cut_tag, "]", NULL);
}

static void
tell_apart (const label_group *group, size_t width)
{
  VECTOR_FOR_EACH (member, group)
    {
      struct label *label = *member;
      AUTO_FREE char *words = telling_words (label, group);
      if (*words)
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
      AUTO_FREE char *brief = demangle (label->name, NAMES_SHORT);
      free (label->text);
      label->text = label_cut (brief && *brief ? brief : label->name, width);
      VECTOR_PUSH (&groups[map_insert_text (&texts, label->text)->number],
                   label);
    }
  for (size_t i = 0; i < texts.entries.count; i++)
    {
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
