/* SPDX-License-Identifier: GPL-3.0-or-later */
// Two kinds of std::thread use a zlib that was built without -pg.  The main
// thread runs one of their functions too, on a small remainder.

#include <cstdlib>
#include <thread>
#include <vector>
#include <zlib.h>

using bytes = std::vector<unsigned char>;

static bytes text (8 << 20);
static volatile unsigned long sink;

__attribute__ ((noinline)) void
fill ()
{
  for (auto &byte : text)
    byte = 'a' + rand () % 16;
}

__attribute__ ((noinline)) void
pack (size_t size)
{
  bytes packed (compressBound (size));
  uLongf length = packed.size ();
  compress (packed.data (), &length, text.data (), size);
  sink = length;
}

__attribute__ ((noinline)) void
pack_in_parallel ()
{
  std::vector<std::thread> threads;
  for (int i = 0; i < 2; i++)
    threads.emplace_back (pack, text.size ());
  for (auto &thread : threads)
    thread.join ();
}

__attribute__ ((noinline)) void
pack_remainder ()
{
  pack (1000);
  sink = crc32 (0, text.data (), 1000);
}

__attribute__ ((noinline)) void
check_in_background ()
{
  std::thread thread ([] {
    for (int round = 0; round < 200; round++)
      sink = crc32 (0, text.data (), text.size ());
  });
  thread.join ();
}

int
main ()
{
  fill ();
  pack_in_parallel ();
  pack_remainder ();
  check_in_background ();
}
