# SPDX-License-Identifier: GPL-3.0-or-later
# Print an XML document of nested sections.
function section(depth,  i) {
  printf "<section id=\"s%d\" level=\"%d\"><title>Part %d</title>\n", ++id, depth, id
  for (i = 0; i < 3; i++)
    printf "<p n=\"%d\">Text &amp; <em>word%d</em> more</p>\n", (id * 7 + i) % 100, id % 37
  for (i = 0; depth < 6 && i < 5; i++) section(depth + 1)
  print "</section>"
}
BEGIN { section(0) }
