# SPDX-License-Identifier: GPL-3.0-or-later
"""What Open Watcom's linker writes: maps, and PE programs with names only in DWARF.

The files are constructed from that linker's source.  Such a program is a stripped one,
then an ELF image of DWARF 2 whose addresses count from the first section, then a
trailer.
"""

import json
import re
import struct
import subprocess

from lib import layouts, programs, targets
from lib.case import Case

GAME_MAP = (programs.TESTSUITE / "fuzz/corpus/listing/wlink").read_bytes()
UPDATE = "void far game::Core::update( int )"
BASE = 0x3EB8

# The compiler's unit has functions.  The linker's has labels, and gives the offset
# of its line table as a reference.  An opcode adds file 2, as the compilers' do.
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
.byte 0, 12, 3; .asciz "later.c"; .byte 0, 0, 0,  4, {file}
.byte 0, 5, 2; .long {start}; .byte 3, 41, 1, 2; .uleb128 {size}; .byte 0, 1, 1; 2:
"""


def with_trailer(block, vendor=0):
    return block + struct.pack("<4sIII", b"TIS", vendor, 0, len(block) + 16)


class Wlink(Case):
    def tool(self, *command):
        return subprocess.check_output(command, cwd=self.dir, text=True)

    def debug_image(self, functions, first, hot, file):
        """HOT and every other function get a label, and HOT is on line 42."""
        entries = [], []
        for number, (start, end, name) in enumerate(functions):
            start, end = start - first, end - first
            if name == hot or number % 2:
                entries[1].append(f'.byte 4; .long {start}; .byte 1; .asciz "{name}"')
            else:
                entries[0].append(f'.byte 2; .asciz "{name}"; .long {start}, {end}')
            if name == hot:
                lined = {"start": start, "size": end - start, "file": file}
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
        self.tool("strip", "-o", "stripped", target.exe)
        program = (self.dir / "stripped").read_bytes()
        self.refuse("stripped of its symbols", "stripped", target.gmon)

        other = with_trailer(b"another tool's data", vendor=7)
        for file, name, tail in (1, "shapes.c", b""), (2, "later.c", other):
            debug = with_trailer(self.debug_image(symbols.functions, first, hot, file))
            self.write("exe", program + debug + tail)
            experiment = self.convert("exe", target.gmon)
            self.assert_exact(experiment, target.exe, profile, symbols)
            for viewer in self.viewers():
                own = viewer.functions(experiment)[hot].self
                self.assertEqual(viewer.lines(experiment)[hot, 42].self, own)
                self.assertIn(f'42 in "{name}"', viewer.text([experiment], "-lines"))


class Maps(Case):
    def setUp(self):
        super().setUp()
        # Two pairs of segment and offset name one place in update.
        samples = [(BASE, 0x10)] * 60 + [(BASE, 0x310)] * 20 + [(BASE + 0x30, 0x10)] * 5
        samples += [(BASE + 0x100, 0x24)] * 10 + [(0xC000, 0x176C)] * 4
        samples += [(BASE + 0x110, 0)]
        self.trace = layouts.watcom_real_mode(b"C:\\GAME\\GAME.EXE", BASE, samples)
        self.write("run/game.smp", self.trace)
        self.wanted = {"read_key_": 60, UPDATE: 25, "play_": 10, "<Unknown>": 5}

    def samples(self, *operands):
        done = self.gp_gmon("--folded", "-", *operands, "run/game.smp")
        self.notes = done.stderr
        rows = (line.rsplit(" ", 1) for line in done.stdout.splitlines())
        return {name: int(time) / 54945 for name, time in rows}

    def assert_experiment(self, experiment):
        for viewer in self.viewers():
            rows = viewer.functions(experiment, names="long")
            shown = {n: round(row.self / 0.054945) for n, row in rows.items() if n}
            self.assertEqual(shown, {"<Total>": 100, **self.wanted})

    def test_given_as_a_listing(self):
        self.write("symbols", GAME_MAP)
        self.assert_experiment(self.convert("--symbols", "symbols", "run/game.smp"))
        self.assertEqual(self.samples("--symbols", "symbols"), self.wanted)
        self.assertIn("as in DOS or the BIOS", self.notes)
        info = self.gp_gmon("--info", "--json", "--symbols", "symbols", "run/game.smp")
        self.assertEqual(json.loads(info.stdout)["evidence"], "partial")

    def test_found_beside_the_program_or_the_profile(self):
        self.refuse("no map was found.*GAME.EXE.*--symbols", "run/game.smp")
        self.write("bin/game.exe", b"MZ" + bytes(22) + b"\x20\0" + b"\xff" * 200)
        self.refuse("game.exe: .*DOS.*wlink's map", "bin/game.exe", "run/game.smp")
        path = self.write("bin/game.map", GAME_MAP)
        for operands in ["bin/game.exe"], [path], ["--symbols", path, "bin/game.exe"]:
            self.assertEqual(self.samples(*operands), self.wanted)
        info = self.gp_gmon("--info", "--json", "run/game.smp", "bin/game.exe")
        self.assertTrue(json.loads(info.stdout)["fits"])
        path.rename(self.dir / "run/game.map")
        self.assertEqual(self.samples(), self.wanted)

    def test_in_a_batch(self):
        done = self.gp_gmon("--batch", "none", "run", status=1)
        self.assertRegex(done.stderr, "no map was found.*--exe-path")
        self.write("bin/GAME.MAP", GAME_MAP)
        subprocess.run(
            ["tar", "czf", "all.tgz", "bin", "run"], cwd=self.dir, check=True
        )
        for number, operands in enumerate([["--exe-path", "bin", "run"], ["all.tgz"]]):
            self.gp_gmon("--batch", f"out{number}", *operands)
            (experiment,) = self.dir.glob(f"out{number}/**/*.er")
            self.assert_experiment(experiment)

    def test_line_ends_make_no_difference(self):
        plain = GAME_MAP.replace(b"\r\n", b"\n")
        for text in plain, b"\xef\xbb\xbf\n" + plain.replace(b"\n", b" \n\n"):
            self.write("run/game.map", text)
            self.assertEqual(self.samples(), self.wanted)

    def test_the_class_of_code_is_in_any_letter_case(self):
        for name in b"code", b"Far_Code":
            self.write("run/game.map", GAME_MAP.replace(b" CODE ", b" %s " % name))
            self.assertEqual(self.samples(), self.wanted)

    def test_constants_and_other_tables_name_nothing(self):
        more = b"""Module: emu87.lib(initemu.asm)
            0000:0300*     FIDRQQ
            Line numbers for core.cpp
               12 0000:02f0    13 0000:0304
            |   Module Segments   |
            core.cpp        core_TEXT             CODE           0000:02f0   000006a1
            """
        self.write("run/game.map", GAME_MAP + more)
        self.assertEqual(self.samples(), self.wanted)

    def test_static_functions_are_named_or_missed_with_a_note(self):
        self.write("run/game.map", GAME_MAP)
        self.samples()
        self.assertIn("OPTION STATICS", self.notes)
        text = GAME_MAP.replace(b"locally\r\n", b"locally\r\ns = symbol is static\r\n")
        self.write("run/game.map", text + b"0100:0020s     mix_\r\n")
        self.assertEqual(self.samples()["mix_"], 10)
        self.assertNotIn("OPTION STATICS", self.notes)

    def test_unusable_maps_are_refused_with_the_cause(self):
        for old, new, cause in [
            (b"game.exe", b"other.exe", "the map is of other.exe.*was GAME.EXE"),
            (b"a DOS", b"an OS/2 LE", "only for a real-mode DOS"),
            (b"0000:02f0       0", b"0000:0000       0", "overlays"),
            (b"0000:00b6*", b"0000:00x6*", r"line \d+ of the map is damaged"),
            (b"CODE", b"DATA", "no functions are listed"),
        ]:
            self.write("bad.map", GAME_MAP.replace(old, new))
            self.refuse(cause, "--symbols", "bad.map", "run/game.smp")

    def test_a_real_mode_map_fits_no_other_profile(self):
        self.write("game.map", GAME_MAP)
        sampler = layouts.Sampler()
        sampler.load(b"game.exe", [0], main=True)
        sampler.sample(0x10)
        self.write("flat.smp", sampler.encode())
        self.refuse("not a real-mode", "--symbols", "game.map", "flat.smp")
        exe, profile = programs.example()
        self.refuse("map of a DOS program", "--symbols", "game.map", exe, profile)

    def test_a_flat_map_beside_a_stripped_windows_program(self):
        target = targets.unpack("win32", self.dir / "win32")
        subprocess.run(["strip", target.exe], check=True)
        heading = GAME_MAP[: GAME_MAP.index(b"creating")].decode()
        rows = [f"{at:08x}       {name}\n" for at, _, name in target.symbols.functions]
        self.write("win32/exe.map", "".join([heading, "|   Memory Map   |\n", *rows]))
        experiment = self.convert(target.exe, target.gmon)
        self.assert_exact(experiment, target.exe, target.profile, target.symbols)
