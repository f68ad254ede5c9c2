/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Debian's debug build of Python, with a main that is compiled with -pg.  */

int Py_BytesMain (int argc, char **argv);

int
main (int argc, char **argv)
{
  return Py_BytesMain (argc, argv);
}
