/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "batch/overview/run_name.h"

#include "base/ascii.h"
#include "base/bytebuf.h"

#define MONTH "(0[1-9]|1[0-2])"
#define DAY "(0[1-9]|[12][0-9]|3[01])"
#define DATE "(19|20)[0-9]{2}(-" MONTH "-" DAY "|" MONTH DAY ")"
#define TIME                                                                  \
  "([-_T ]?([01][0-9]|2[0-3])([-_:.]?[0-5][0-9]){1,2}(Z|[-+][0-9]{2}:00)?)?"
#define HASH "([-_.+@/]g?[0-9a-f]{7,})?"
#define WORD_END "($|[^[:alnum:]])"
#define COMPRESSED "(\\.(gz|xz|bz2|zst|lz4|lz|lzma|Z))?"

/* The part itself is the second group.  The others are its surroundings.  */
static const char *const expressions[] = {
  [PART_DAY] = "(^|[^0-9])(" DATE ")" WORD_END,
  [PART_DATE] = "(^|[^0-9])(" DATE TIME ")" WORD_END,
  [PART_DATE_AND_HASH] = "(^|[^0-9])(" DATE TIME HASH ")" WORD_END,
  [PART_CONTAINER] = "()(\\.(tar" COMPRESSED "|tgz|txz|tbz2|zip))/",
  [PART_ENDING] = "()((\\.[0-9]+)?" COMPRESSED ")$",
  [PART_NUMBERS] = "(^)([^0-9]*[0-9]+([-_.:/][0-9]+)*)" WORD_END,
  /* As in 31-12-2025, 12.31.25 and 31122025.  */
  [PART_DAY_FIRST] = "^[^0-9]*(([0-9]{1,2}[-_./]){2}20[0-9]{2}|([0-9]{2}[-_./]"
                     "){2}[0-9]{2}|([0-3][0-9]){2}20[0-9]{2})",
};

struct error *
name_rule_init (struct name_rule *rule, const char *custom)
{
  rule->part = custom ? PART_CUSTOM : PART_DATE_AND_HASH;
  for (; rule->count < PART_CUSTOM + (custom != NULL); rule->count++)
    {
      regex_t *regex = &rule->regexes[rule->count];
      const char *text
          = rule->count == PART_CUSTOM ? custom : expressions[rule->count];
      int code = regcomp (regex, text, REG_EXTENDED);
      if (code == 0)
        continue;
      char cause[128];
      regerror (code, regex, cause, sizeof cause);
      return error_advise (
          error_new ("--series takes an extended regular expression, "
                     "not '%s': %s",
                     text, cause),
          "An example is 'build-[0-9]+'", NULL);
    }
  return NULL;
}

void
name_rule_deinit (struct name_rule *rule)
{
  while (rule->count)
    regfree (&rule->regexes[--rule->count]);
}

static bool
has_part (const struct name_rule *rule, enum path_part part, const char *text)
{
  return regexec (&rule->regexes[part], text, 0, NULL, 0) == 0;
}

/* Find the first PART of TEXT that starts at FROM or later, and is not empty.
   MATCH gets its offsets in TEXT.  */
static bool
find_part (const struct name_rule *rule, enum path_part part, const char *text,
           regoff_t from, regmatch_t *match)
{
  regmatch_t groups[3];
  for (; (size_t)from < strlen (text)
         && regexec (&rule->regexes[part], text + from, ARRAY_SIZE (groups),
                     groups, from ? REG_NOTBOL : 0)
                == 0;
       from = match->rm_eo + 1)
    {
      regmatch_t found = groups[part == PART_CUSTOM ? 0 : 2];
      *match = (regmatch_t){ from + found.rm_so, from + found.rm_eo };
      if (found.rm_eo > found.rm_so)
        return true;
    }
  return false;
}

/* Return TEXT with MARK in place of each PART.  Unless TAKEN is NULL, append
   those parts to it, with slashes between them.  */
static char *
replace_parts (const struct name_rule *rule, enum path_part part,
               const char *text, const char *mark, struct bytebuf *taken)
{
  struct bytebuf out = { 0 };
  regoff_t done = 0;
  for (regmatch_t match; find_part (rule, part, text, done, &match);
       done = match.rm_eo)
    {
      bytebuf_printf (&out, "%.*s%s", match.rm_so - done, text + done, mark);
      if (taken)
        bytebuf_printf (taken, "%s%.*s", taken->size ? "/" : "",
                        match.rm_eo - match.rm_so, text + match.rm_so);
    }
  bytebuf_string (&out, text + done);
  return (char *)out.data;
}

/* Return PATH without its containers.  But one stays if it has the run's name
   and the path within it has none.  */
static char *
without_containers (const struct name_rule *rule, enum path_part part,
                    const char *path)
{
  struct bytebuf out = { 0 };
  for (const char *end; (end = strchr (path, '/')); path = end + 1)
    {
      AUTO_FREE char *folder = xstrndup (path, (size_t)(end + 1 - path));
      if (!strchr (folder, '.') || !has_part (rule, PART_CONTAINER, folder)
          || (has_part (rule, part, folder) && !has_part (rule, part, end)))
        bytebuf_text (&out, folder);
    }
  bytebuf_string (&out, path);
  return (char *)out.data;
}

/* Dates are padded to one length, since only some may have a time.  */
static char *
order_key_of (const struct name_rule *rule, const char *name)
{
  char key[] = "date 0000000000000000000000000000000000000000";
  char *digit = strchr (key, '0');
  regmatch_t match = { 0 };
  while (find_part (rule, PART_DATE, name, match.rm_eo, &match))
    for (regoff_t i = match.rm_so; i < match.rm_eo && *digit; i++)
      if (is_digit (name[i]))
        *digit++ = name[i];
  if (match.rm_eo)
    return xstrdup (key);
  bool has_order = !has_part (rule, PART_DAY_FIRST, name)
                   && find_part (rule, PART_NUMBERS, name, 0, &match);
  return xstrndup (name, has_order ? (size_t)match.rm_eo : 0);
}

void
run_name_init (struct run_name *name, const struct name_rule *rule,
               enum path_part part, const char *path)
{
  struct bytebuf text = { 0 };
  AUTO_FREE char *loose = without_containers (rule, part, path);
  AUTO_FREE char *masked = replace_parts (rule, part, loose, "*", &text);
  AUTO_FREE char *plain
      = replace_parts (rule, PART_CONTAINER, masked, "", NULL);
  bytebuf_string (&text, "");
  name->text = (char *)text.data;
  name->pattern = replace_parts (rule, PART_ENDING, plain, "", NULL);
  name->order_key = order_key_of (rule, name->text);
}

void
run_name_deinit (struct run_name *name)
{
  free (name->text);
  free (name->pattern);
  free (name->order_key);
}
