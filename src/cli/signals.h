/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A signal only sets a flag.  The program then cleans up, and dies by it.  */

#ifndef GP_GMON_CLI_SIGNALS_H
#define GP_GMON_CLI_SIGNALS_H

#include <signal.h>
#include <stdatomic.h>

/* Return the flag, which becomes the number of the first signal.  */
const atomic_int *signals_catch (void);

/* The signals that set the flag.  Those that were ignored still are.  */
const sigset_t *signals_handled (void);

/* Return the number of the first signal, or 0.  */
int signals_caught (void);

/* Die by the signal that was caught, if any.  */
void signals_reraise (void);

#endif
