/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Two OpenMP loops and a serial set-up call a BLAS that was built without
   -pg.  */

#include <stdlib.h>

enum
{
  ORDER = 200,
  BLOCKS = 16
};

void dgemm_ (const char *, const char *, const int *, const int *, const int *,
             const double *, const double *, const int *, const double *,
             const int *, const double *, double *, const int *);
double dnrm2_ (const int *, const double *, const int *);

static double a[BLOCKS][ORDER * ORDER], c[BLOCKS][ORDER * ORDER];
static double norms[BLOCKS];
static const double one = 1, zero = 0;
static const int order = ORDER, small = 4, size = ORDER * ORDER, step = 1;

__attribute__ ((noinline)) void
set_up (void)
{
  for (int block = 0; block < BLOCKS; block++)
    for (int i = 0; i < size; i++)
      a[block][i] = drand48 ();
  dgemm_ ("N", "N", &small, &small, &small, &one, *a, &order, *a, &order,
          &zero, *c, &order);
  *norms = dnrm2_ (&small, *c, &step);
}

__attribute__ ((noinline)) void
multiply (void)
{
#pragma omp parallel for num_threads(2)
  for (int block = 0; block < BLOCKS; block++)
    dgemm_ ("N", "N", &order, &order, &order, &one, a[block], &order, a[block],
            &order, &zero, c[block], &order);
}

__attribute__ ((noinline)) void
measure (void)
{
#pragma omp parallel for num_threads(2)
  for (int block = 0; block < BLOCKS; block++)
    for (int round = 0; round < 20; round++)
      norms[block] += dnrm2_ (&size, c[block], &step);
}

int
main (void)
{
  set_up ();
  for (int round = 0; round < 20; round++)
    {
      multiply ();
      measure ();
    }
  return *norms < 0;
}
