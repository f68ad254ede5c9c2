/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "check.h"

#include "base/bytebuf.h"
#include "base/map.h"
#include "model/demangle.h"
#include "model/name_cache.h"

#define ALL_SHORT (NAMES_SHORT | NAMES_ADA | NAMES_FORTRAN)

static const struct
{
  unsigned style;
  const char *symbol, *name;
} examples[] = {
  { 0, "_Znwm@plt", "operator new(unsigned long)@plt" },
  { NAMES_SHORT, "_Znwm@plt", "operator new@plt" },
  { NAMES_SHORT, "_ZN1n1fIiEEvT_.isra.0.cold", "n::f.isra.0.cold" },
  { NAMES_SHORT, "_ZNSsC1Ev", "std::basic_string::basic_string" },
  { NAMES_SHORT, "_ZlsIiEvRT_i", "operator<<" },
  { NAMES_SHORT, "_ZZ1fIiEvDTsr1AE1xEEN1B1gEv", "f::B::g" },
  { NAMES_SHORT, "_ZZ1fIiEvDTsr1A1xEEN1B1gEv", "f::B::g" },
  { NAMES_SHORT, "_ZThn8_N1AIiED1Ev", "non-virtual thunk to A::~A" },
  { NAMES_SHORT, "_Z3getILi3EERA5_cv.cold", "get.cold" },
  { NAMES_SHORT, "_ZN1A1fB5cxx11Ev", "A::f" },
  { NAMES_SHORT, "_ZN1AcvPFviEEv", "A::operator void (*)(int)" },
  { NAMES_SHORT, "_ZGTtNKSt9exception4whatEv",
    "transaction clone for std::exception::what" },
  { NAMES_SHORT, "long operator-<int, long>(P<int, long> const&)",
    "operator-" },
  { NAMES_SHORT, "bool operator==<int, long>(P<int, long> const&, int)",
    "operator==" },
  { NAMES_SHORT, "A& operator>><int>(A&, int) [clone .part.0]",
    "operator>>.part.0" },
  { NAMES_SHORT, "void f<&A::operator> >(int)", "f" },
  { NAMES_SHORT, "A::operator unsigned long() const",
    "A::operator unsigned long" },
  { NAMES_SHORT, "A::{unnamed type#1}::f() &&", "A::{unnamed type#1}::f" },
  { NAMES_SHORT, "operator()<int*, std::less<int> >", "operator()" },
  { NAMES_SHORT, "sort<main()::<lambda(int, int)> >@inlined", "sort@inlined" },
  { NAMES_SHORT, "<(A, B<u8>) as T<fn() -> u8>>::f::<u8>",
    "<(A, B) as T>::f" },
  { NAMES_SHORT, "<static>@0x10", "<static>@0x10" },
  { NAMES_SHORT, "-[View(Extras) draw:]", "-[View(Extras) draw:]" },
  { NAMES_SHORT, "f<int, cut off", "f<int, cut off" },
  { NAMES_SHORT, "_ZN1r2id17h0123456789abcdefE", "r::id" },
  { NAMES_SHORT, "_RINvCs1234_1r2idhEB2_", "r::id" },
  { NAMES_SHORT, "__solver_MOD_step.part.0", "solver::step.part.0" },
  { NAMES_SHORT, "_QMsolverPstep", "solver::step" },
  { NAMES_SHORT, "solver_mp_step_", "solver_mp_step_" },
  { NAMES_SHORT, "stbi__load", "stbi__load" },
  { ALL_SHORT, "solver_mp_step_", "solver::step" },
  { ALL_SHORT, "dgemm_.cold", "dgemm.cold" },
  { ALL_SHORT, "solver__step__2.1.isra.0", "solver.step.isra.0" },
  { ALL_SHORT, "vectors__Oadd", "vectors.\"+\"" },
  { ALL_SHORT, "__libc_start_main", "__libc_start_main" },
};

static void
known_symbols_get_their_names (void)
{
  for (size_t i = 0; i < ARRAY_SIZE (examples); i++)
    {
      AUTO_FREE char *name = demangle (examples[i].symbol, examples[i].style);
      puts (name ? name : examples[i].symbol);
      CHECK (strcmp (name ? name : examples[i].symbol, examples[i].name) == 0);
    }
}

/* This is "expand (P<T35, T> *...)", where each type doubles the last.  */
static void
a_huge_pack_expansion_is_not_searched (void)
{
  static const char references[] = "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  CLEANUP (bytebuf_deinit) struct bytebuf symbol = { 0 };
  bytebuf_text (&symbol, "_Z6expandIJiEEvDpP1PIS0_I");
  for (const char *each = references; *each; each++)
    bytebuf_text (&symbol, "S0_I");
  bytebuf_text (&symbol, "iiE");
  for (const char *each = references; *each; each++)
    bytebuf_bytes (&symbol, (char[]){ 'S', *each, '_', 'E' }, 4);
  bytebuf_string (&symbol, "T_E");
  AUTO_FREE char *name = demangle ((char *)symbol.data, 0);
  CHECK (name && has_prefix (name, "expand [#"));
}

/* libiberty refuses a symbol of over 1,024 bytes unless it is told not to.  */
static void
a_long_symbol_is_shortened (void)
{
  CLEANUP (bytebuf_deinit) struct bytebuf symbol = { 0 };
  bytebuf_text (&symbol, "_ZN1AI");
  for (int i = 0; i < 500; i++)
    bytebuf_text (&symbol, "4Type");
  bytebuf_string (&symbol, "E6TEST_fEv");
  AUTO_FREE char *name = demangle ((char *)symbol.data, 0);
  CHECK (name && has_prefix (name, "A::TEST_f [#"));
}

static char *
key_of (const char *text)
{
  CLEANUP (name_cache_deinit) struct name_cache names = { 0 };
  return xstrdup (name_cache_key (&names, text, NULL));
}

/* Symbols are spliced from pieces of the examples, some of them repeated.  */
static void
any_name_is_bounded (void)
{
  uint64_t seed = 1;
  for (int round = 0; round < 20000; round++)
    {
      CLEANUP (bytebuf_deinit) struct bytebuf symbol = { 0 };
      for (int piece = 0; piece < 4; piece++)
        {
          const char *text
              = examples[random_below (&seed, ARRAY_SIZE (examples))].symbol;
          text += piece ? random_below (&seed, strlen (text)) : 0;
          size_t length = random_below (&seed, strcspn (text, "@") + 1);
          for (uint64_t n = round % 50 ? 1 : random_below (&seed, 999); n; n--)
            bytebuf_bytes (&symbol, text, length);
        }
      bytebuf_string (&symbol, "");
      const char *text = (char *)symbol.data;
      unsigned style = random_below (&seed, 2) ? ALL_SHORT : 0;
      AUTO_FREE char *name = demangle (text, style);
      AUTO_FREE char *archived = demangle_for_viewer (text);
      AUTO_FREE char *full = demangle (text, 0);
      AUTO_FREE char *key = key_of (text);
      CHECK (strlen (key) <= NAME_LENGTH_LIMIT);
      CHECK (strlen (name ? name : text) <= NAME_LENGTH_LIMIT);
      CHECK (archived ? full && strcmp (archived, full) == 0
                      : strlen (text) <= NAME_LENGTH_LIMIT);
    }
}

/* The symbols of a row share a key, which no other row has.  */
static void
keys_survive_renumbering (void)
{
  static const char *const rows[][8] = {
    { "f", "f.isra.0", "f.constprop.1.isra.2", "f.part.3.cold", "f.7",
      "f._omp_fn.2", "f.lto_priv.0", "f@inlined" },
    { "f@plt" },
    { "f.g", "f.g.llvm.123", "f.g.__uniq.456" },
    { "_Z1fi", "_ZL1fi.isra.0", "_Z1fi.llvm.98", "f(int)",
      "f(int) [clone .cold]" },
    { "_Z1fl" },
    { "_Z1fIiEvv" },
    { "_Z1fIlEvv" },
    { "_ZN12_GLOBAL__N_11fEi", "_ZN12_GLOBAL__N_11fEi.part.0" },
    { "_ZN1AC1Ev", "_ZN1AC2Ev" },
    { "_ZZ4mainENKUlvE_clEv", "_ZZ4mainENKUlvE9_clEv.isra.0" },
    { "_ZZ4mainENKUliE_clEi" },
    { "_ZZ4mainENK3$_0clEv", "_ZZ4mainENK4$_12clEv" },
    { "_ZN1r2id17h0123456789abcdefE", "_ZN1r2id17hfedcba9876543210E",
      "_ZN1r2id17h0123456789abcdefE.llvm.42", "_RNvCs1234_1r2id",
      "_RNvCs5678_1r2id.llvm.42" },
    { "<static>@0x10", "<static>@0x20" },
  };
  CLEANUP (map_deinit) struct map keys = { 0 };
  for (size_t row = 0; row < ARRAY_SIZE (rows); row++)
    for (size_t i = 0; i < ARRAY_SIZE (*rows) && rows[row][i]; i++)
      {
        AUTO_FREE char *key = key_of (rows[row][i]);
        puts (key);
        CHECK (map_insert_text (&keys, key)->number == row);
      }
}

/* Stored tables hold keys, so a later release must give the same.  */
static void
keys_do_not_change (void)
{
  AUTO_FREE char *key = key_of ("_Z3sumIlET_l");
  CHECK (strcmp (key, "sum#ae4d17fd") == 0);
}

int
main (void)
{
  RUN (known_symbols_get_their_names);
  RUN (a_huge_pack_expansion_is_not_searched);
  RUN (a_long_symbol_is_shortened);
  RUN (any_name_is_bounded);
  RUN (keys_survive_renumbering);
  RUN (keys_do_not_change);
  return 0;
}
