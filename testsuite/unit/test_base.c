/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "base/apportion.h"
#include "base/bytebuf.h"
#include "base/cursor.h"
#include "base/path.h"
#include "base/sort.h"
#include "base/text.h"
#include "check.h"

struct item
{
  uint64_t order, key;
};

static void
sorting_is_stable_and_ranks_agree (void)
{
  for (uint64_t round = 0, seed = 1; round < 200; round++)
    {
      AUTO_VECTOR VECTOR (struct item) items = { 0 };
      uint64_t range = (uint64_t)1 << (round % 64);
      for (uint64_t i = 0; i < round; i++)
        VECTOR_PUSH (&items, (struct item){ i, random_below (&seed, range) });
      VECTOR_SORT (&items, key);
      for (size_t i = 1; i < items.count; i++)
        {
          struct item a = items.items[i - 1], b = items.items[i];
          CHECK (a.key < b.key || (a.key == b.key && a.order < b.order));
        }
      VECTOR_FOR_EACH (item, &items)
        item->order = random_below (&seed, 9);
      VECTOR_SORT_THEN (&items, order, offsetof (struct item, key));
      for (size_t i = 1; i < items.count; i++)
        {
          struct item a = items.items[i - 1], b = items.items[i];
          CHECK (a.order < b.order || (a.order == b.order && a.key <= b.key));
        }
      VECTOR_SORT (&items, key);
      uint64_t probe = random_below (&seed, range), expected = 0;
      VECTOR_FOR_EACH (item, &items)
        expected += item->key <= probe;
      CHECK_EQUAL (VECTOR_RANK (&items, key, probe), expected);
    }
}

static void
integers_survive_both_byte_orders (void)
{
  for (int big_endian = 0; big_endian < 2; big_endian++)
    {
      CLEANUP (bytebuf_deinit)
      struct bytebuf out = { .big_endian = big_endian };
      bytebuf_uint (&out, 0x0102, 2);
      bytebuf_uint (&out, 0x8877665544332211, 8);
      CHECK_EQUAL (out.data[0], big_endian ? 1 : 2);
      struct cursor in
          = { .data = out.data, .size = out.size, .big_endian = big_endian };
      CHECK_EQUAL (cursor_u16 (&in), 0x0102);
      CHECK_EQUAL (cursor_u64 (&in), 0x8877665544332211);
      CHECK (!in.overrun);
    }
}

static void
an_overrun_is_sticky (void)
{
  struct cursor in = { .data = (const unsigned char *)"abc", .size = 3 };
  CHECK_EQUAL (cursor_u32 (&in), 0);
  CHECK_EQUAL (cursor_u8 (&in), 0);
  CHECK (!cursor_has_items (&in, 0, 1));
}

static void
parts_add_up (void)
{
  struct apportion split = { .amount = UINT64_MAX, .total_weight = 7 };
  uint64_t first = apportion_next (&split, 3);
  CHECK_EQUAL (first + apportion_next (&split, 4), UINT64_MAX);
  CHECK_EQUAL (first, 7905747460161236406U);
}

static void
only_printable_text_is_left (void)
{
  AUTO_FREE char *text
      = text_printable ("caf\xc3\xa9 \x1b[2J\n\xff\xc2\x9b\xed\xa0\x80\xc3");
  CHECK (
      strcmp (text,
              "caf\xc3\xa9 \\x1b[2J\\x0a\\xff\\xc2\\x9b\\xed\\xa0\\x80\\xc3")
      == 0);
}

static bool
normalises (const char *path, enum dot_dot rule, const char *expected)
{
  AUTO_FREE char *found = path_normalise (path, rule);
  return found && expected ? strcmp (found, expected) == 0 : found == expected;
}

static void
paths_lose_their_needless_parts (void)
{
  CHECK (normalises ("//a/./b/../c/", DOT_DOT_KEPT, "/a/b/../c"));
  CHECK (normalises ("../a/..b", DOT_DOT_MASKED, "__/a/..b"));
  CHECK (normalises ("./a/b/../../c", DOT_DOT_BY_NAME, "c"));
  CHECK (normalises ("/a/../../c", DOT_DOT_BY_NAME, "/c"));
  CHECK (normalises ("a/../../c", DOT_DOT_BY_NAME, NULL));
  CHECK (normalises ("./", DOT_DOT_KEPT, NULL));
  CHECK (normalises ("/proc/self/root/../a", DOT_DOT_ON_DISK, "/a"));
}

int
main (void)
{
  RUN (sorting_is_stable_and_ranks_agree);
  RUN (integers_survive_both_byte_orders);
  RUN (an_overrun_is_sticky);
  RUN (parts_add_up);
  RUN (only_printable_text_is_left);
  RUN (paths_lose_their_needless_parts);
  return 0;
}
