#include "report/key.h"

#include <inttypes.h>

#include "base/hash.h"
#include "base/text.h"
#include "model/short_name.h"

#define DIGITS "0123456789"

enum
{
  KEY_NAME_LIMIT = 200
};

/* Return NAME without clone suffixes and the numbers of unnamed things, as in
   GCC's "{lambda()#2}", Rust's "{closure#2}" and clang's "$_2".  */
static char *
without_numbers (const char *name)
{
  static const char *const marks[] = { "#", "$_", "._anon_" };
  const char *clone = strstr (name, CLONE_MARK);
  char *text = xstrndup (name, clone ? (size_t)(clone - name)
                                     : name_stem_length (name));
  char *out = text + strcspn (text, "#$.");
  for (const char *in = out; *in;)
    {
      size_t length = 0;
      for (size_t i = 0; !length && i < ARRAY_SIZE (marks); i++)
        length = has_prefix (in, marks[i]) ? strlen (marks[i]) : 0;
      size_t kept = length ? length : 1 + strcspn (in + 1, "#$.");
      memmove (out, in, kept);
      out += kept;
      in += kept + (length ? strspn (in + length, DIGITS) : 0);
    }
  *out = '\0';
  return text;
}

/* A hash stands for the parameters and template arguments.  */
char *
function_key (const struct demangled *symbol, const char *file)
{
  AUTO_FREE char *whole
      = without_numbers (symbol->text ? symbol->text : symbol->stem);
  AUTO_FREE char *brief = demangled_name (symbol, NAMES_SHORT);
  if (brief)
    brief[strcspn (brief, "@")] = '\0';
  AUTO_FREE char *name = brief ? without_numbers (brief) : xstrdup (whole);
  char hash[sizeof "#0123abcd"] = "";
  if (strcmp (name, whole) != 0 || strlen (name) > KEY_NAME_LIMIT)
    snprintf (hash, sizeof hash, "#%08" PRIx32,
              (uint32_t)hash_bytes (0, whole, strlen (whole)));
  name[strnlen (name, KEY_NAME_LIMIT)] = '\0';

  /* Another build may inline a function, or move code that has no symbol.  */
  bool drops_suffix = strcmp (symbol->suffix, "@inlined") == 0
                      || has_prefix (symbol->suffix, "@0x");
  AUTO_FREE char *suffix
      = xstrndup (symbol->suffix, drops_suffix ? 0 : KEY_NAME_LIMIT);
  AUTO_FREE char *key
      = concat (file ? file : "", file ? ":" : "", name, hash, suffix, NULL);
  return text_printable (key);
}
