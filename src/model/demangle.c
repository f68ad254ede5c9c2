/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/demangle.h"

#include DEMANGLE_HEADER
#include <setjmp.h>

#include "base/ascii.h"
#include "base/bytebuf.h"
#include "base/hash.h"
#include "model/short_name.h"

enum
{
  HASH_LENGTH = sizeof " [#0123abcd]" - 1,
  TEXT_LIMIT = 1 << 16,
  /* Each back reference in a symbol can at most double its text.  */
  HARMLESS_REFERENCES = 16,
  /* libiberty's stack grows with a symbol's length, and with the product of
     its templates and reference types.  These keep it to a few megabytes.  */
  SYMBOL_LENGTH_LIMIT = 16384,
  STACK_PRODUCT_LIMIT = 1 << 15
};

/* libiberty has no way to stop a demangler but to jump out of it.  These
   demanglers keep their state on the stack.  */
struct bounded_text
{
  struct bytebuf text;
  jmp_buf too_long;
};

static void
append (const char *piece, size_t length, void *data)
{
  struct bounded_text *out = data;
  size_t kept = min_u64 (length, TEXT_LIMIT - out->text.size);
  bytebuf_bytes (&out->text, piece, kept);
  if (kept < length)
    longjmp (out->too_long, 1);
}

static bool
fits_stack (const char *symbol)
{
  size_t length = 0, templates = 0, references = 0;
  for (; symbol[length]; length++)
    {
      templates += symbol[length] == 'I';
      references += symbol[length] == 'R' || symbol[length] == 'O';
    }
  return length <= SYMBOL_LENGTH_LIMIT
         && templates * references <= STACK_PRODUCT_LIMIT;
}

/* Rust's older symbols are also valid C++, but end in a hash.  */
static bool
may_be_rust (const char *symbol)
{
  return !has_prefix (symbol, "_Z") || strstr (symbol, "17h");
}

static bool
try_demanglers (const char *symbol, int options, struct bounded_text *out)
{
  if (may_be_rust (symbol)
      && rust_demangle_callback (symbol, options, append, out))
    return true;
  out->text.size = 0;
  return fits_stack (symbol)
         && cplus_demangle_v3_callback (
             symbol, options | DMGL_NO_RECURSE_LIMIT, append, out);
}

/* Return the text of SYMBOL, or NULL.  Set IS_HUGE if it was cut at the limit.
 */
static char *
run_demanglers (const char *symbol, int options, bool *is_huge)
{
  /* A local variable that changes would be indeterminate after the jump.  */
  AUTO_FREE struct bounded_text *out = XCNEW (struct bounded_text);
  if (setjmp (out->too_long))
    *is_huge = true;
  else if (!try_demanglers (symbol, options, out))
    {
      bytebuf_deinit (&out->text);
      return NULL;
    }
  bytebuf_string (&out->text, "");
  return xrealloc (out->text.data, out->text.size);
}

/* Point each back reference of a C++ SYMBOL, such as "S1A_", at one of its
   first parts, which are small.  Return how many there were.  */
static size_t
flatten (char *symbol)
{
  size_t count = 0;
  for (char *at = symbol; (at = strchr (at, 'S'));)
    {
      size_t length = strspn (++at, "0"), limit = length + 3;
      while (length < limit
             && (is_digit (at[length]) || is_upper (at[length])))
        length++;
      if (length && at[length] == '_')
        {
          memset (at, '0', length);
          count++;
        }
    }
  return count;
}

/* libiberty searches the pattern of a pack expansion before it prints any of
   it, so the limit on the text would come too late.  "Dp" expands a type, and
   "sp" an expression.  Most patterns are a mere parameter, as in "DpOT0_".  */
static bool
has_complex_expansion (const char *symbol)
{
  for (const char *at = symbol; (at = strstr (at, "Dp"));)
    {
      at += 2 + strspn (at + 2, "KOPRV");
      const char *end = *at == 'T' ? strchr (at, '_') : NULL;
      if (!end || end[1] == 'I')
        return true;
    }
  for (const char *at = symbol; (at = strpbrk (at, "XD")); at++)
    if (*at == 'X' || to_lower (at[1]) == 't')
      return strstr (at, "sp");
  return false;
}

static char *
text_of (const char *symbol, int options, bool *is_huge)
{
  if (*symbol != '_')
    return NULL;
  AUTO_FREE char *flat = xstrdup (symbol);
  size_t references = has_prefix (symbol, "_Z") ? flatten (flat) : 0;
  *is_huge
      = references > HARMLESS_REFERENCES && has_complex_expansion (symbol);
  char *text = *is_huge ? NULL : run_demanglers (symbol, options, is_huge);
  if (!*is_huge || !references)
    return text;
  free (text);
  return run_demanglers (flat, options, is_huge);
}

void
demangled_init (struct demangled *symbol, const char *text)
{
  size_t length = strcspn (text, "@");
  *symbol = (struct demangled){ .stem = xstrndup (text, length),
                                .suffix = text + length };
  symbol->text = text_of (symbol->stem, DMGL_PARAMS, &symbol->is_huge);
}

void
demangled_deinit (struct demangled *symbol)
{
  free (symbol->stem);
  free (symbol->text);
}

/* A return type can hide the name, as in "char (&f<3>()) [5]", and libiberty
   does not know every kind of parameter.  It can be told to skip both.  */
static char *
shorten_mangled (const struct demangled *symbol)
{
  bool is_huge = symbol->is_huge;
  AUTO_FREE char *name
      = symbol->text ? short_name_of_text (symbol->text) : NULL;
  if (!name)
    {
      AUTO_FREE char *bare = text_of (symbol->stem, 0, &is_huge);
      name = bare ? short_name_of_text (bare) : NULL;
      if (name)
        name = reconcat (name, name, strchr (symbol->stem, '.'), NULL);
    }
  /* Flattening also alters a name such as "TEST_f", to "TES0_f".  */
  if (name && is_huge && strstr (name, "S0"))
    return NULL;
  return name ? xstrdup (name) : NULL;
}

static char *
shorten (const struct demangled *symbol, unsigned style)
{
  if (symbol->text || has_prefix (symbol->stem, "_Z"))
    return shorten_mangled (symbol);
  if (strpbrk (symbol->stem, "(<"))
    return short_name_of_text (symbol->stem);
  char *name = short_name_of_fortran (symbol->stem, style & NAMES_FORTRAN);
  return name || !(style & NAMES_ADA) ? name
                                      : short_name_of_ada (symbol->stem);
}

static bool
is_too_long (const struct demangled *symbol)
{
  return symbol->is_huge
         || strlen (symbol->text ? symbol->text : symbol->stem)
                > NAME_LENGTH_LIMIT;
}

char *
demangled_name (const struct demangled *symbol, unsigned style)
{
  bool is_long = is_too_long (symbol);
  AUTO_FREE char *brief
      = is_long || style & NAMES_SHORT ? shorten (symbol, style) : NULL;
  const char *name = symbol->text, *suffix = symbol->suffix;
  if (style & NAMES_SHORT && brief && strlen (brief) <= NAME_LENGTH_LIMIT)
    name = brief, is_long = false;
  if (strlen (suffix) > NAME_LENGTH_LIMIT)
    suffix = "", is_long = true;
  if (!is_long)
    return name ? concat (name, suffix, NULL) : NULL;
  /* The hash keeps different functions apart.  */
  return xasprintf (
      "%.*s" HASH_MARK "%08x]%s", NAME_LENGTH_LIMIT - HASH_LENGTH,
      brief ? brief : symbol->stem, stable_hash (symbol->stem), suffix);
}

char *
demangle (const char *symbol, unsigned style)
{
  CLEANUP (demangled_deinit) struct demangled demangled;
  demangled_init (&demangled, symbol);
  return demangled_name (&demangled, style);
}

/* Whether gprofng can demangle SYMBOL cheaply, even if the name is above the
   limit.  This avoids demangling most symbols of a large program.  A back
   reference ends in "_" after a digit or a letter: in C++ a capital.  */
static bool
is_harmless (const char *symbol)
{
  size_t references = 0;
  bool is_cxx = has_prefix (symbol, "_Z");
  for (const char *end = symbol; *end && (end = strchr (end + 1, '_'));)
    references += !is_cxx || is_upper (end[-1]) || is_digit (end[-1]);
  return *symbol != '_' || references <= HARMLESS_REFERENCES;
}

char *
demangle_for_viewer (const char *symbol)
{
  /* gprofng does not demangle a symbol that has a suffix.  */
  if (strchr (symbol, '@') || strlen (symbol) > NAME_LENGTH_LIMIT)
    return demangle (symbol, 0);
  if (is_harmless (symbol))
    return NULL;
  CLEANUP (demangled_deinit) struct demangled demangled;
  demangled_init (&demangled, symbol);
  return is_too_long (&demangled) ? demangled_name (&demangled, 0) : NULL;
}

unsigned
demangle_language_shown_by (const char *symbol)
{
  if (strcmp (symbol, "adainit") == 0 || has_prefix (symbol, "__gnat_"))
    return NAMES_ADA;
  if (strcmp (symbol, "MAIN__") == 0 || has_prefix (symbol, "_gfortran_")
      || strcmp (symbol, "_QQmain") == 0)
    return NAMES_FORTRAN;
  return 0;
}
