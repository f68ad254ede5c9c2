/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "cli/signals.h"

#include "base/util.h"

static atomic_int caught;
static sigset_t handled;

static void
remember (int number)
{
  int none = 0;
  atomic_compare_exchange_strong (&caught, &none, number);
}

const atomic_int *
signals_catch (void)
{
  static const int fatal[] = { SIGINT,  SIGTERM, SIGHUP,  SIGQUIT, SIGPIPE,
                               SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2 };

  /* Without SA_RESTART, a wait on a pipe ends too.  */
  struct sigaction action = { .sa_handler = remember }, before;
  sigemptyset (&handled);
  for (size_t i = 0; i < ARRAY_SIZE (fatal); i++)
    if (sigaction (fatal[i], NULL, &before) == 0
        && before.sa_handler != SIG_IGN)
      {
        sigaction (fatal[i], &action, NULL);
        sigaddset (&handled, fatal[i]);
      }

  /* Passing "ulimit -f" is then an ordinary failed write.  */
  signal (SIGXFSZ, SIG_IGN);
  return &caught;
}

const sigset_t *
signals_handled (void)
{
  return &handled;
}

int
signals_caught (void)
{
  return caught;
}

void
signals_reraise (void)
{
  if (caught)
    {
      signal (caught, SIG_DFL);
      raise (caught);
    }
}
