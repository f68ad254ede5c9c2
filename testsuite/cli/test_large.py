# SPDX-License-Identifier: GPL-3.0-or-later
"""A large program, which is trimmed to the functions that are in a stack."""

import os
import re
import shutil
import stat
import subprocess

from lib import programs
from lib.case import GP_GMON, slow, tree
from test_lines import COUNT, SOURCES, WORK, LinesCase, line_with, tool

FUNCTION_LIMIT, LINE_TABLE_LIMIT = 20000, 2 << 20
NO_STACK = '.section .note.GNU-stack,"",@progbits\n'
MIX = "_Z3mixj"


def idle_functions(count):
    """Assembly for functions of 32 bytes that have no lines."""
    return (
        f"{NO_STACK}.text\n.macro one\n.type idle\\@,@function\n"
        "idle\\@: .fill 32, 1, 0x90\n.size idle\\@,32\n.endm\n"
        f".rept {count}\none\n.endr\n"
    )


def shown(viewer, experiment):
    """The rows of the functions, without the heading and the total."""
    rows = viewer.functions(experiment)
    return {name: rows[name] for name in rows.keys() - {"", "<Total>"}}


class LargeCase(LinesCase):
    def assemble(self, text):
        tool("as", "-o", self.dir / "extra.o", self.write("extra.s", text))
        return self.dir / "extra.o"

    def line_padding(self, size):
        return self.assemble(f"{NO_STACK}.section .debug_line\n.fill {size}\n")

    def build_large(self, *flags, compiler="g++"):
        """The program of test_lines, with line tables that are over the limit."""
        padding = self.line_padding(LINE_TABLE_LIMIT)
        return self.build("-O2", *flags, compiler=compiler, objects=[padding])

    def standin(self, experiment):
        (path,) = (self.dir / experiment).glob("archives/exe_*")
        return path

    def archived_functions(self, experiment):
        names = programs.symbols(self.standin(experiment)).address
        return {name for name in names if not name.startswith("<static>")}


class Rule(LargeCase):
    def archived_with(self, extra):
        """Link EXTRA, an object, to a tiny program.  Only main is sampled."""
        main = self.write("main.c", "int main (void) { return 0; }\n")
        exe = programs.compile_to(self.dir / "exe", main, extra)
        profile = self.sample_all(exe, only=["main"])
        experiment = self.convert("--stacks", "recorded", exe, profile)
        return self.archived_functions(experiment)

    def test_the_limit_of_functions(self):
        """The C library adds a few."""
        whole = self.archived_with(self.assemble(idle_functions(FUNCTION_LIMIT - 50)))
        self.assertGreater(len(whole), FUNCTION_LIMIT - 50)
        trimmed = self.archived_with(self.assemble(idle_functions(FUNCTION_LIMIT)))
        self.assertEqual(trimmed - {"idle0"}, {"main"})  # They may share a bin.

    def test_the_limit_of_line_tables(self):
        whole = self.archived_with(self.line_padding(0))
        headers = tool("objdump", "-h", self.dir / "exe")
        used = int(re.search(r"\.debug_line +(\w+)", headers)[1], 16)
        room = LINE_TABLE_LIMIT - used
        self.assertEqual(self.archived_with(self.line_padding(room)), whole)
        self.assertEqual(self.archived_with(self.line_padding(room + 1)), {"main"})


class OneExperiment(LargeCase):
    def test_lines_and_inlined_frames(self):
        self.assert_inlines(self.check(self.build_large()))

    @slow
    def test_lines_of_other_builds(self):
        self.check(self.build_large("-flto"))
        self.check(self.build_large("-ffunction-sections", compiler="clang++"))

    def check_same_as_whole(self, *flags):
        profile = self.sample_all(self.build("-O2", *flags))
        os.utime(profile, (2**31, 2**31))  # Not older than the second build.
        arguments = "--inline", "--json", "exe", profile
        wanted = self.gp_gmon(*arguments).stdout
        self.assertIn('"helper"', wanted)
        self.build_large(*flags)
        self.assertEqual(self.gp_gmon(*arguments).stdout, wanted)

    @slow
    def test_split_dwarf(self):
        self.check_same_as_whole("-gsplit-dwarf")

    def test_units_that_declare_only_part_of_their_code(self):
        self.check_same_as_whole("-gdwarf-2", "-gstrict-dwarf")

    def test_a_real_run_keeps_its_figures_and_has_no_other_functions(self):
        exe = self.build_large()
        profile = programs.run(exe)
        experiment = self.convert(exe, profile)
        self.assert_exact(experiment, exe, profile)
        for viewer in self.viewers():
            names = set(shown(viewer, experiment))
            self.assertEqual(self.archived_functions(experiment), names)

    def test_code_keeps_its_addresses_and_the_targets_of_its_calls(self):
        exe = self.build_large()
        experiment = self.convert(exe, self.sample_all(exe, only=["main", COUNT]))
        symbols = programs.symbols(exe)
        for function in "main", COUNT:
            copy, original = (
                [
                    (at, text.split()[0])
                    for at, text in programs.instructions(f, function)
                ]
                for f in (self.standin(experiment), exe)
            )
            self.assertEqual(copy, original)
        for viewer in self.viewers():
            listing = viewer.text(experiment, "-name", "mangled", "-disasm", "main")
            self.assertIn(f" {symbols.address['main']:x}:", listing)
            if viewer.version >= (2, 44):
                self.assertEqual(re.findall(r"call +(\w+) \[", listing), [COUNT])

    def test_code_without_a_symbol_and_samples_outside_the_code(self):
        exe = self.build_large()
        symbols = programs.symbols(exe)
        start = symbols.address[COUNT]
        tool("objcopy", "-N", COUNT, exe)
        for address, name in (start + 32, "<static>@0x"), (64, "<Unknown>"):
            profile = symbols.empty_profile()
            profile.sample(address, 100)
            experiment = self.convert(exe, self.write("gmon.out", profile.encode()))
            for viewer in self.viewers():
                ((found, row),) = shown(viewer, experiment).items()
                self.assertEqual((found[: len(name)], row.self), (name, 1))

    def test_only_the_units_that_ran_are_read(self):
        exe = self.build_large()
        headers, data = tool("objdump", "-h", exe), bytearray(exe.read_bytes())
        table = int(re.search(r"\.debug_line +\w+ +\w+ +\w+ +(\w+)", headers)[1], 16)
        data[table + 4] = 99  # The version of the table that has WORK.
        exe.write_bytes(data)
        for function, is_read in (COUNT, False), (WORK, True):
            profile = self.sample_all(exe, only=[function])
            done = self.gp_gmon("--stacks", "recorded", "-O", "run.er", exe, profile)
            self.assertEqual("is damaged" in done.stderr, is_read, done.stderr)

    @slow
    def test_more_separate_functions_than_a_file_can_have_sections(self):
        main = self.write("main.c", "int main (void) { return 0; }\n")
        extra = self.assemble(idle_functions(140000))
        exe = programs.compile_to(self.dir / "exe", main, extra)
        symbols = programs.symbols(exe)
        profile = symbols.empty_profile()
        names = {f"idle{n}" for n in range(0, 140000, 2)}
        for name in names:
            profile.sample(symbols.address[name] + 16, 1)
        experiment = self.convert(exe, self.write("gmon.out", profile.encode()))
        self.assertEqual(self.archived_functions(experiment), names)
        for viewer in self.viewers():
            self.assertEqual(set(shown(viewer, experiment)), names)


class TwoExperiments(LargeCase):
    """Their profiles have main and MIX in common, and one function each."""

    def setUp(self):
        super().setUp()
        self.exe = self.build_large()
        self.profiles = [
            self.sample_all(self.exe, f"in/{n}.gmon", only=[f, "main", MIX], count=n)
            for n, f in [(12, WORK), (24, COUNT)]
        ]

    def convert_each(self, *options):
        return [
            self.convert(*options, self.exe, profile, name=f"{profile.name}.er")
            for profile in self.profiles
        ]

    def check_pair(self, *options):
        parts = self.convert_each(*options)
        self.assertNotEqual(*map(self.archived_functions, parts))
        for viewer in self.viewers():
            for view in "-functions", "-lines":
                first, second = (viewer.rows(part, view) for part in parts)
                together = viewer.rows(parts, view)
                self.assertEqual(together.keys(), first.keys() | second.keys())
                for name, row in together.items():
                    wanted = sum(t[name].self for t in (first, second) if name in t)
                    self.assertAlmostEqual(row.self, wanted, delta=0.003, msg=name)

            alone = [shown(viewer, part) for part in parts]
            compare = "-compare", "on", "-functions"
            for order in 1, -1:
                rows = viewer.table(parts[::order], *compare, metrics="e.totalcpu")
                for name in {*alone[0], *alone[1]}:
                    wanted = [t[name].self if name in t else 0 for t in alone[::order]]
                    self.assertEqual([r for n, r in rows if n == name], [wanted], name)
        return parts

    def test_they_add_up_and_compare(self):
        self.check_pair()

    def test_with_inlined_frames(self):
        self.check_pair("--inline")

    def test_without_code(self):
        self.check_pair("-a", "off")

    def test_with_sources(self):
        parts = self.check_pair("-a", "src")
        stored = [{p.name[:-12] for p in part.glob("archives/*")} for part in parts]
        self.assertEqual([SOURCES[1].name in each for each in stored], [False, True])
        for viewer in self.viewers():
            lines = self.source_lines(viewer, parts[::-1], WORK)
            self.assertGreater(lines[line_with("// Sum.")][0], 0)

    def test_a_pprof_export_changes_nothing(self):
        plain = list(map(tree, self.convert_each()))
        self.assertTrue(list(map(tree, self.convert_each("--pprof", "p"))) == plain)

    def test_a_batch_writes_the_same_whatever_it_read_before(self):
        shutil.copy(self.profiles[0], self.dir / "in/36.gmon")
        for number, options in enumerate([[], ["--inline"]]):
            out = self.dir / f"out{number}"
            self.gp_gmon("--batch", out, "-j1", *options, "in", self.exe)
            first, second = self.convert_each(*options)
            for name, single in (12, first), (24, second), (36, first):
                (made,) = out.glob(f"**/{name}.gmon.er")
                self.assertTrue(tree(made / "archives") == tree(single / "archives"))


class Failures(LargeCase):
    def setUp(self):
        super().setUp()
        self.exe = self.build_large()
        self.operands = self.exe, self.sample_all(self.exe)

    def test_a_failed_copy_leaves_nothing(self):
        wrapper = ["prlimit", "--fsize=512"]
        self.refuse("File too large", *self.operands, wrapper=wrapper)

    def test_the_program_shrinks_before_its_lines_are_read(self):
        """The profile is opened after the symbols are read."""
        os.mkfifo(self.dir / "fifo")
        command = [GP_GMON, "-o", "run.er", self.exe, "fifo"]
        run = subprocess.Popen(command, cwd=self.dir, stderr=subprocess.PIPE)
        with open(self.dir / "fifo", "wb") as pipe:
            os.truncate(self.exe, 100)
            pipe.write(self.operands[1].read_bytes())
        self.assertIn(b"exe: the file changed while", run.communicate()[1])
        self.assertEqual(run.returncode, 1)
        self.assertEqual(list(self.dir.glob("*.er")), [])
        self.assertEqual(list(self.dir.glob(".gp-gmon-*")), [])

    def test_a_private_debug_file_keeps_the_stand_ins_private(self):
        debug = self.dir / "exe.debug"
        tool("objcopy", "--only-keep-debug", self.exe, debug)
        debug.chmod(0o600)
        experiment = self.convert("--inline", "--symbols", debug, *self.operands)
        modes = [stat.S_IMODE(p.stat().st_mode) for p in experiment.glob("archives/*")]
        self.assertEqual(modes, [0o600, 0o600])
