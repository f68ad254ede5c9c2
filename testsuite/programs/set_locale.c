/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Preloaded, this makes a program print its messages in the user's language.
 */

#include <locale.h>

__attribute__ ((constructor)) static void
set_locale (void)
{
  setlocale (LC_MESSAGES, "");
}
