/* SPDX-License-Identifier: GPL-3.0-or-later */
/* C++ for Windows: a template, and each calling convention of 32-bit x86.  */

static volatile unsigned sink;

#ifdef SECOND_BUILD
/* Moves every function that follows.  */
void
added (int n)
{
  while (n--)
    sink += n;
}
#endif

namespace shapes
{
struct Circle
{
  unsigned area (int n) const;
};

unsigned
Circle::area (int n) const
{
  unsigned x = sink;
  while (n--)
    x = x * 1664525 + (x >> 9) + 1;
  return x;
}

template <typename T>
void
grow (T n)
{
  for (T i = 0; i < n; i++)
    sink += i;
}
}

extern "C" void __stdcall standard_call (int n)
{
  sink = shapes::Circle ().area (n);
}

extern "C" void __fastcall fast_call (int n) { shapes::grow<short> (n); }

int
main ()
{
  for (int round = 0; round < 4000; round++)
    {
      standard_call (60000);
      fast_call (30000);
#ifdef SECOND_BUILD
      added (30000);
      standard_call (60000);
#endif
    }
  return 0;
}
