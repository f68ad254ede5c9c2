/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "model/short_name.h"

#include DEMANGLE_HEADER

#include "base/ascii.h"
#include "base/bytebuf.h"

#define ANONYMOUS "(anonymous namespace)"
#define OPERATOR "operator"
#define LOWER_CASE_NAME "abcdefghijklmnopqrstuvwxyz0123456789_$"

/* Whether TEXT starts with a suffix that GCC or clang gives to a copy or a
   part of a function.  A nested function has only a number.  */
static bool
is_clone_suffix (const char *text)
{
  static const char *const kinds[]
      = { "cold",       "constprop",    "isra",        "part",   "lto_priv",
          "llvm",       "localalias",   "specialized", "__uniq", "_omp_fn",
          "_omp_cpyfn", "omp_outlined", "_loopfn" };
  size_t length = strcspn (++text, ".");
  for (size_t i = 0; i < ARRAY_SIZE (kinds); i++)
    if (length == strlen (kinds[i]) && has_prefix (text, kinds[i]))
      return true;
  return length && length == strspn (text, "0123456789");
}

size_t
name_stem_length (const char *name)
{
  const char *dot = name;
  while (*dot && (dot = strchr (dot + 1, '.')) && !is_clone_suffix (dot))
    continue;
  return dot ? (size_t)(dot - name) : strlen (name);
}

/* Return the length of the token at TEXT.  Brackets and spaces that are part
   of a name, as in "operator<" and "{unnamed type#1}", are inside a token.  */
static size_t
token_length (const char *text)
{
  static const char *const signs[]
      = { "()", "[]", "<=>", "<<", ">>", "->", "<", ">" };
  if (*text == '{')
    return strcspn (text, "(<}");
  if (*text == '(' && has_prefix (text, ANONYMOUS))
    return strlen (ANONYMOUS);
  size_t length = 0;
  while (is_name_char (text[length]))
    length++;
  if (length == strlen (OPERATOR) && has_prefix (text, OPERATOR))
    for (size_t i = 0; i < ARRAY_SIZE (signs); i++)
      if (has_prefix (text + length, signs[i]))
        return length + strlen (signs[i]);
  return length ? length : text[0] == '-' && text[1] == '>' ? 2 : 1;
}

/* Return the next token of TEXT that may hold a bracket.  */
static const char *
skip_to_bracket (const char *text)
{
  const char *next = text + strcspn (text, "()<>{-");
  size_t length = strlen (OPERATOR);
  return next >= text + length && memcmp (next - length, OPERATOR, length) == 0
                 && (next == text + length
                     || !is_name_char (*(next - length - 1)))
             ? next - length
             : next;
}

/* Return the end of the group that "(" or "<" opens at TEXT, or NULL if it has
   none.  Between parentheses, "<" and ">" may be comparisons.  */
static const char *
skip_group (const char *text)
{
  size_t angles = 0, parentheses = 0;
  while (*(text = skip_to_bracket (text)))
    {
      size_t length = token_length (text);
      if (length == 1 && (*text == '(' || (*text == ')' && parentheses)))
        parentheses += *text == '(' ? 1 : (size_t)-1;
      else if (!parentheses && (*text == '<' || *text == '>'))
        angles += *text == '<' ? 1 : (size_t)-1;
      text += length;
      if (!angles && !parentheses)
        return text;
    }
  return NULL;
}

static const char *
skip_qualifiers (const char *text)
{
  static const char *const qualifiers[]
      = { " const", " volatile", " restrict", " &&", " &" };
  for (size_t i = 0; i < ARRAY_SIZE (qualifiers); i++)
    if (has_prefix (text, qualifiers[i])
        && !is_name_char (text[strlen (qualifiers[i])]))
      text += strlen (qualifiers[i]);
  return text;
}

struct shortener
{
  struct bytebuf out;
  size_t start;     /* In OUT, after words such as "virtual thunk to ".  */
  size_t impls;     /* The depth in Rust's "<T as Trait>", which is kept.  */
  bool in_operator; /* As in "operator unsigned int", before its "(".  */
};

static const char *
copy (struct shortener *state, const char *text, size_t length)
{
  bytebuf_bytes (&state->out, text, length);
  return text + length;
}

/* In "operator void (*)(int)()", only the last group holds parameters.  */
static const char *
read_parameters (struct shortener *state, const char *text)
{
  const char *end = skip_group (text);
  if (end && state->in_operator && *end == '(')
    return copy (state, text, (size_t)(end - text));
  state->in_operator = false;
  return end ? skip_qualifiers (end) : NULL;
}

/* Copy or skip the next piece of TEXT.  Return the rest, or NULL if a bracket
   is not closed.  */
static const char *
read_piece (struct shortener *state, const char *text)
{
  size_t length = token_length (text), size = state->out.size;
  bool follows_name = size && is_name_char (state->out.data[size - 1]);
  if (has_prefix (text, CLONE_MARK) || has_prefix (text, "[abi:"))
    {
      const char *end = strchr (text, ']'), *suffix = strchr (text, '.');
      if (suffix && end && suffix < end)
        copy (state, suffix, (size_t)(end - suffix));
      return end ? end + 1 : NULL;
    }
  if (has_prefix (text, "::<") && !has_prefix (text, "::<impl "))
    return skip_group (text + 2);
  if (*text == '<' && size && !has_prefix (text, "<impl ")
      && (follows_name || !state->impls))
    return skip_group (text);
  if (*text == '<' || (*text == '>' && state->impls))
    state->impls += *text == '<' ? 1 : (size_t)-1;
  else if (*text == '(' && length == 1 && !state->impls)
    return read_parameters (state, text);
  else if (*text == ' ' && !state->impls && !state->in_operator)
    {
      /* What came before was a return type, except in "operator< <T>".  */
      state->out.size = text[1] == '<' ? size : state->start;
      return text + 1;
    }
  state->in_operator
      |= has_prefix (text, OPERATOR " ") || has_prefix (text, OPERATOR "\"");
  return copy (state, text, length);
}

/* Return the length of words such as "TLS init function for " at TEXT.  */
static size_t
introduction_length (const char *text)
{
  for (size_t i = 0; is_alpha (text[i]) || text[i] == '-' || text[i] == ' ';
       i++)
    if (has_prefix (text + i, " to ") || has_prefix (text + i, " for "))
      return i + 2 + strcspn (text + i + 1, " ");
  return 0;
}

char *
short_name_of_text (const char *text)
{
  /* Objective-C, as in "-[View(Extras) draw:]".  */
  if (*text == '-' || *text == '+')
    return NULL;
  struct shortener state = { .start = introduction_length (text) };
  text = copy (&state, text, state.start);
  while (text && *text)
    text = read_piece (&state, text);
  bytebuf_string (&state.out, "");
  AUTO_FREE char *name = (char *)state.out.data;
  /* A return type that encloses the name leaves nothing, or "[5]".  */
  bool is_name = text && !strchr ("[.", name[state.start]);
  return is_name ? xstrdup (name) : NULL;
}

/* libiberty puts a symbol that it cannot decode in angle brackets.  It sizes
   its result by the symbol, which a run of stream attributes would overflow,
   and a real symbol has at most one of those.  */
char *
short_name_of_ada (const char *symbol)
{
  const char *attribute = strchr (symbol, 'S');
  if (attribute != strrchr (symbol, 'S'))
    return NULL;
  /* A nested subprogram has a number, before any suffix such as ".cold".  */
  size_t length = strcspn (symbol, ".");
  if (symbol[length] && is_digit (symbol[length + 1]))
    length += 1 + strcspn (symbol + length + 1, ".");
  AUTO_FREE char *stem = xstrndup (symbol, length);
  AUTO_FREE char *name = ada_demangle (stem, 0);
  return *name == '<' ? NULL : concat (name, symbol + length, NULL);
}

/* Decode SYMBOL if it is PREFIX, a module, SEPARATOR and a procedure.  */
static char *
module_procedure (const char *symbol, const char *prefix,
                  const char *separator)
{
  if (!has_prefix (symbol, prefix))
    return NULL;
  const char *module = symbol + strlen (prefix),
             *end = strstr (module, separator);
  if (!end || !is_lower (*module)
      || module + strspn (module, LOWER_CASE_NAME ".") < end)
    return NULL;
  return xasprintf ("%.*s::%s", (int)(end - module), module,
                    end + strlen (separator));
}

/* The forms are those of gfortran, flang and Intel's compilers, in turn.  */
char *
short_name_of_fortran (const char *symbol, bool is_expected)
{
  char *name = module_procedure (symbol, "__", "_MOD_");
  if (name || (name = module_procedure (symbol, "_QM", "P")))
    return name;
  size_t length = strspn (symbol, LOWER_CASE_NAME);
  if (!is_expected || !is_lower (*symbol) || symbol[length - 1] != '_'
      || (symbol[length] && symbol[length] != '.'))
    return NULL;
  AUTO_FREE char *plain
      = xasprintf ("%.*s%s", (int)length - 1, symbol, symbol + length);
  name = module_procedure (plain, "", "_mp_");
  return name ? name : xstrdup (plain);
}
