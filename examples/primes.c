/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A program to profile: three ways to count primes, two of which share a
 * helper.  */

#include <stdio.h>
#include <stdlib.h>

static int
is_prime (unsigned n)
{
  for (unsigned divisor = 2; divisor * divisor <= n; divisor++)
    if (n % divisor == 0)
      return 0;
  return n > 1;
}

static unsigned
count_primes (unsigned limit)
{
  unsigned count = 0;
  for (unsigned n = 0; n < limit; n++)
    count += is_prime (n);
  return count;
}

static unsigned
count_twin_primes (unsigned limit)
{
  unsigned count = 0;
  for (unsigned n = 0; n < limit; n++)
    count += is_prime (n) && is_prime (n + 2);
  return count;
}

static unsigned
sieve (unsigned limit)
{
  char *composite = calloc (limit, 1);
  unsigned count = 0;
  for (unsigned n = 2; composite && n < limit; n++)
    if (!composite[n])
      {
        count++;
        for (unsigned multiple = 2 * n; multiple < limit; multiple += n)
          composite[multiple] = 1;
      }
  free (composite);
  return count;
}

int
main (void)
{
  printf ("%u primes, ", count_primes (4000000));
  printf ("%u twins, ", count_twin_primes (2000000));
  printf ("%u by sieve\n", sieve (40000000));
  return 0;
}
