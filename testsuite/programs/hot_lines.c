/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Two loops with a line each, reached from known lines.  */

static volatile unsigned sink;

void
spin (long rounds)
{
  for (long i = 0; i < 2 * rounds; i++)
    sink = 99999999 / (sink | 1); /* first loop */
  for (long i = 0; i < rounds / 3; i++)
    sink ^= 3;
}

int
main (void)
{
  for (int i = 0; i < 3; i++)
    spin (30000000); /* repeated call */
  sink = 12345;
  sink = 23456;
  spin (30000000); /* single call */
  return 0;
}
