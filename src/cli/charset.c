/* SPDX-License-Identifier: GPL-3.0-or-later */
/* libarchive drops a member's name unless the locale's character set can spell
   it, and has no option to say otherwise.  A UTF-8 locale is a file, which a
   cluster or an empty root may lack.  So this definition takes the place of
   the C library's, and tells libarchive what holds for all of gp-gmon.  */

#include <langinfo.h>
#include <locale.h>

char *
nl_langinfo (nl_item item)
{
  return item == CODESET
             ? "UTF-8"
             : nl_langinfo_l (item, newlocale (LC_ALL_MASK, "C", NULL));
}
