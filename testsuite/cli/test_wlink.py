"""PE programs as Open Watcom's linker writes them, with names only in DWARF.

The files are constructed from that linker's source: a stripped program, then an ELF
image of DWARF 2 whose addresses count from the first section, then a trailer.
"""

import re
import struct
import subprocess

from lib import targets
from lib.case import Case

# The compiler's unit has functions.  The linker's has labels, and gives the offset
# of its line table as a reference.
DWARF = """
.section .debug_abbrev
.byte 1, 0x11, 1,  3, 8,  0, 0
.byte 2, 0x2e, 0,  3, 8,  0x11, 1,  0x12, 1,  0, 0
.byte 3, 0x11, 1,  3, 8,  0x10, 0x10,  0, 0
.byte 4, 0x0a, 0,  0x11, 1,  0x3f, 0x0c,  3, 8,  0, 0,  0
.macro unit code; .long 2f - 1f; 1: .short 2; .long 0; .byte 4, \\code
.asciz "shapes.c"; .endm
.section .debug_info
unit 1; {functions}; .byte 0; 2:
unit 3; .long 0; {labels}; .byte 0; 2:
.section .debug_line
.long 2f - 1f; 1: .short 2; .long 4f - 3f
3: .byte 1, 1, -1, 4, 10,  0, 1, 1, 1, 1, 0, 0, 0, 0,  0
.asciz "shapes.c"; .byte 0, 0, 0, 0; 4:
.byte 0, 5, 2; .long {start}; .byte 3, 41, 1, 2; .uleb128 {size}; .byte 0, 1, 1; 2:
"""


def with_trailer(block, vendor=0):
    return block + struct.pack("<4sIII", b"TIS", vendor, 0, len(block) + 16)


class Wlink(Case):
    def tool(self, *command):
        return subprocess.check_output(command, cwd=self.dir, text=True)

    def debug_image(self, functions, first, hot):
        """HOT and every other function get a label, and HOT is on line 42."""
        entries = [], []
        for number, (start, end, name) in enumerate(functions):
            start, end = start - first, end - first
            if name == hot or number % 2:
                entries[1].append(f'.byte 4; .long {start}; .byte 1; .asciz "{name}"')
            else:
                entries[0].append(f'.byte 2; .asciz "{name}"; .long {start}, {end}')
            if name == hot:
                lined = {"start": start, "size": end - start}
        text = DWARF.format(
            functions=";".join(entries[0]), labels=";".join(entries[1]), **lined
        )
        self.tool("as", "--32", "-o", "debug.o", self.write("debug.s", text))
        self.tool("ld", "-m", "elf_i386", "-e0", "-o", "debug", "debug.o")
        return (self.dir / "debug").read_bytes()

    def test_names_and_lines(self):
        target = targets.unpack("win32", self.dir / "win32")
        headers = self.tool("objdump", "-h", target.exe)
        first = int(re.search(r" 0 \S+ +\w+ +(\w+)", headers)[1], 16)
        profile, symbols = target.profile, target.symbols
        hot = symbols.name_at(
            profile.bin_start(max(profile.bins, key=profile.bins.get))
        )
        debug = with_trailer(self.debug_image(symbols.functions, first, hot))
        self.tool("strip", "-o", "stripped", target.exe)
        program = (self.dir / "stripped").read_bytes()
        self.refuse("stripped of its symbols", "stripped", target.gmon)

        for tail in b"", with_trailer(b"another tool's data", vendor=7):
            self.write("exe", program + debug + tail)
            experiment = self.convert("exe", target.gmon)
            self.assert_exact(experiment, target.exe, profile, symbols)
            for viewer in self.viewers():
                own = viewer.functions(experiment)[hot].self
                self.assertEqual(viewer.lines(experiment)[hot, 42].self, own)
