/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "duktape.h"
#include <stdio.h>
#include <stdlib.h>
static duk_ret_t
js_print (duk_context *c)
{
  puts (duk_safe_to_string (c, 0));
  return 0;
}
int
main (int argc, char **argv)
{
  static char src[1 << 16];
  FILE *f = argc > 2 ? fopen (argv[1], "r") : NULL;
  if (!f)
    return 2;
  src[fread (src, 1, sizeof src - 1, f)] = 0;
  fclose (f);
  duk_context *c = duk_create_heap_default ();
  duk_push_c_function (c, js_print, 1);
  duk_put_global_string (c, "print");
  duk_push_int (c, atoi (argv[2]));
  duk_put_global_string (c, "ROUNDS");
  if (duk_peval_string (c, src))
    {
      puts (duk_safe_to_string (c, -1));
      return 1;
    }
  duk_destroy_heap (c);
  return 0;
}
