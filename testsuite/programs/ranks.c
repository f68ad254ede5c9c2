/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An MPI program in which each rank has more work than the one before.  */

#include <mpi.h>

static volatile unsigned sink;

void
step (void)
{
  for (unsigned i = 0; i < 20000000; i++)
    sink = sink * 3 + i;
}

int
main (int argc, char **argv)
{
  int rank;
  MPI_Init (&argc, &argv);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  for (int i = 0; i < 5 + rank; i++)
    step ();
  MPI_Finalize ();
  return 0;
}
