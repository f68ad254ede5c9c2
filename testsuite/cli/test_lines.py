# SPDX-License-Identifier: GPL-3.0-or-later
"""Each sample's line and inlined frames, against llvm-symbolizer."""

import collections
import fcntl
import os
import re
import shutil
import subprocess
from pathlib import Path

from lib import clients, programs, symbolizer
from lib.case import Case, slow

SOURCES = [programs.SOURCES / "inlined.cc", programs.SOURCES / "inlined_parts.cc"]
NO_LINE = ("<no line>", 1)
PLACE = re.compile(r', line (\d+) in (?:alternate source context )?"([^"]*)"?$')
WORK, COUNT = "_Z4workRKSt6vectorIjSaIjEE", "_ZN7Counter5countEj"


def tool(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def compiled(source, compiler, *flags):
    """Return an object file that all tests share."""
    folder = Path(os.environ["GP_GMON_SCRATCH"])
    flags = [flag for flag in flags if not flag.startswith(("-fuse-ld", "-Wl,"))]
    path = folder / f"{source.stem}-{compiler}{''.join(flags)}.o"
    with open(path.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            tool(compiler, "-g", "-pg", *flags, "-c", "-o", path, source, cwd=folder)
    return path


def place_of(frame):
    return (os.path.basename(frame.path), frame.line) if frame.line else NO_LINE


def place_in(name):
    """The (file, line) in the name of a row of -pcs or -lines."""
    match = PLACE.search(name)
    return (match[2], int(match[1])) if match else NO_LINE


def hash_of(symbol):
    """How a name that is too long ends."""
    value = 0
    for byte in symbol.encode():
        value = (67 * value + byte - 113) % 2**32
    return f"[#{value:08x}]"


def demangled(names):
    names = list(names)
    plain = tool("c++filt", "-i", input="\n".join(names) + "\n").splitlines()
    return {
        name: text if len(text) <= 1024 else hash_of(name)
        for name, text in zip(names, plain)
    }


def as_known(name, known):
    """llvm-symbolizer gives no scopes to a function that has no linkage name."""
    name = name.removesuffix("@inlined")
    tails = [name] + [name[scope.end() :] for scope in re.finditer("::", name)]
    return next((tail for tail in tails if tail in known), name)


def line_with(text, source=SOURCES[0]):
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


class LinesCase(Case):
    def build(self, *flags, compiler="g++", sources=SOURCES, objects=()):
        """The usual sources are compiled once for all tests."""
        if sources is SOURCES and "-gsplit-dwarf" not in flags:
            sources = [compiled(source, compiler, *flags) for source in sources]
        command = [compiler, "-g", "-pg", *flags, "-o", "exe", *sources, *objects]
        tool(*command, cwd=self.dir)
        return self.dir / "exe"

    def sample_all(self, exe, name="gmon.out", only=None, count=1):
        """Write a profile with a sample in every bin of the functions."""
        symbols = programs.symbols(exe)
        profile = symbols.empty_profile()
        for start, end, function in symbols.functions:
            if only is None or function in only:
                for address in range(start, end, 4):
                    profile.sample(address, count)
        return self.write(name, profile.encode())

    def sampled_places(self, viewer, experiments):
        """{address: (samples, place)}, as the viewer shows them."""
        (archived,) = (experiments[0] / "archives").iterdir()
        sections = re.findall(
            r"\.text +(\w+) +(\w+) +\w+ +(\w+)", tool("objdump", "-h", archived)
        )
        sections = [[int(field, 16) for field in each] for each in sections]
        view = ["-metrics", "e.totalcpu:address", "-printmode", "|", "-pcs"]
        text, found = viewer.text(experiments, "-name", "mangled", *view), {}
        for time, at, name in re.findall(
            r'^"([\d.]+)"\|"\d+:(\w+)"\|"(.*)"', text, re.M
        ):
            for size, address, offset in sections:
                if float(time) and 0 <= int(at, 16) - offset < size:
                    address += int(at, 16) - offset
                    found[address] = 100 * float(time), place_in(name)
        return found

    def wanted_places(self, exe, addresses):
        """The innermost line of each chain that is in the function's own file."""
        chains, places = symbolizer.chains(exe, sorted(addresses)), {}
        for address, chain in chains.items():
            own = chain[-1].definition
            lined = [frame for frame in chain if frame.line]
            shown = [frame for frame in lined if frame.path == own] or lined[-1:]
            places[address] = place_of(shown[0]) if chain[0].line else NO_LINE
        return places, chains

    def check(self, exe, oracle=None):
        """Check lines and inlined frames; return the chains that were seen."""
        oracle = oracle or exe
        # Functions that share a bin of 12 samples each get whole ones.
        profile = self.sample_all(oracle, count=12)
        done = self.gp_gmon("-O", "run.er", exe, profile)
        self.assertNotRegex(done.stderr, "debug information|dwo")
        wanted = None
        for viewer in self.viewers():
            shown = self.sampled_places(viewer, [self.dir / "run.er"])
            if not wanted:
                wanted, chains = self.wanted_places(oracle, shown)
            self.assertEqual(shown.keys(), wanted.keys())
            wrong = [
                (hex(a), shown[a][1], wanted[a])
                for a in shown
                if shown[a][1] != wanted[a]
            ]
            self.assertEqual(wrong[:10], [], f"{len(wrong)} of {len(shown)}")
        self.assertGreater(len(set(wanted.values())), 5)
        weights = {address: samples for address, (samples, _) in shown.items()}
        self.check_frames(exe, profile, oracle, chains, weights)
        return chains

    def check_frames(self, exe, profile, oracle, chains, weights):
        options = ["--inline", "--folded", "folded", "--pprof", "pprof"]
        experiment = self.convert(*options, exe, profile, name="inline.er")
        plain = demangled({frame.name for c in chains.values() for frame in c})
        real = set(demangled(programs.symbols(oracle).address).values())
        stacks, places = collections.Counter(), collections.Counter()
        for address, chain in chains.items():
            places[place_of(chain[0])] += weights[address]
            if len(chain) > 1:
                names = tuple(plain[frame.name] for frame in reversed(chain[:-1]))
                stacks[names] += weights[address]

        found, known = collections.Counter(), set(plain.values())
        folded = clients.folded_stacks((self.dir / "folded").read_text())
        for stack, value in folded.items():
            stack = [re.sub(r".* (?=\[#)", "", name) for name in stack]
            last = max(i for i, n in enumerate(stack) if n in real or n[0] == "<")
            names = stack[last + 1 :]
            if names:
                found[tuple(as_known(n, known) for n in names)] += value / 1e4
        self.assert_close(found, stacks)

        for viewer in self.viewers():
            found = collections.Counter()
            for name, row in viewer.table(experiment, "-lines"):
                found[place_in(name)] += 100 * row[0] * (name != "<Total>")
            self.assert_close(found, places)

        raw = clients.pprof(self.dir / "pprof", "-raw").split("\nLocations\n")[1]
        locations = re.findall(r"(0x\w+) M=1 (.*\n(?: {8}.*\n)*)", raw)
        self.assertGreaterEqual(len(locations), len(chains))
        for address, lines in locations:
            if chain := chains.get(int(address, 16)):
                numbers = [int(n) for n in re.findall(r":(\d+)(?::0)? s=", lines)]
                self.assertEqual(numbers, [frame.line for frame in chain], address)

    def assert_close(self, found, wanted):
        for key in found.keys() | wanted.keys():
            self.assertAlmostEqual(found[key], wanted[key], delta=0.5, msg=key)

    def assert_inlines(self, chains):
        self.assertGreater(max(map(len, chains.values())), 2)

    def source_lines(self, viewer, experiment, function):
        """{line: (seconds, text)} from -source."""
        setup = ["-name", "mangled", "-metrics", "e.totalcpu"]
        text = viewer.text(experiment, *setup, "-source", function)
        found = re.findall(r"^(?:##)? *([\d.]+) +(\d+)\. (.*)", text, re.M)
        return {int(line): (float(time), code) for time, line, code in found}


class Compilers(LinesCase):
    def test_gcc_unoptimised(self):
        self.check(self.build("-O0"))

    def test_gcc(self):
        self.assert_inlines(self.check(self.build("-O2")))

    def test_gcc_lto(self):
        self.assert_inlines(self.check(self.build("-O2", "-flto")))

    @slow
    def test_clang_unoptimised(self):
        self.check(self.build("-O0", compiler="clang++"))

    def test_clang_with_code_on_line_0(self):
        chains = self.check(self.build("-O2", compiler="clang++"))
        self.assertTrue(any(c[-1].line and not c[0].line for c in chains.values()))

    @slow
    def test_clang_lto(self):
        exe = self.build("-O2", "-flto", "-fuse-ld=lld", compiler="clang++")
        self.assert_inlines(self.check(exe))

    def check_fortran(self, *flags):
        text = (programs.WORKLOADS / "heat.f90").read_text()
        start = re.search(r"^program", text, re.M).start()
        parts = self.write("a.f90", text[:start]), self.write("b.f90", text[start:])
        self.check(self.build(*flags, compiler="gfortran", sources=parts))

    def test_gfortran_unoptimised(self):
        self.check_fortran("-O0")

    def test_gfortran(self):
        self.check_fortran("-O2")

    @slow
    def test_gfortran_lto(self):
        self.check_fortran("-O2", "-flto")

    @slow
    def test_image_codecs(self):
        sources = [programs.WORKLOADS / "images.c", "-lm"]
        exe = self.build("-O2", compiler="gcc", sources=sources)
        self.assert_inlines(self.check(exe))


class KindsOfDwarf(LinesCase):
    def check_changed(self, change, *flags, **options):
        """The original is the oracle for a copy that CHANGE rewrites."""
        exe = self.build("-O2", *flags, **options)
        original = shutil.copy(exe, self.dir / "original")
        subprocess.run(change, shell=True, cwd=self.dir, check=True)
        self.assert_inlines(self.check(exe, original))

    def test_version_2(self):
        # GCC 14's own line tables leave out some cold parts altogether.
        whole = "-fno-reorder-blocks-and-partition"
        self.check(self.build("-O2", "-gdwarf-2", "-gno-as-loc-support", whole))

    @slow
    def test_version_3(self):
        self.check(self.build("-O2", "-gdwarf-3"))

    def test_zlib(self):
        self.check_changed("objcopy --compress-debug-sections=zlib exe")

    def test_zstd(self):
        self.check_changed("objcopy --compress-debug-sections=zstd exe")

    def test_separate_file(self):
        self.check_changed(
            "objcopy --only-keep-debug exe debug; strip exe;"
            "objcopy --add-gnu-debuglink=debug exe"
        )

    def test_dwz(self):
        """It moves the compiler's folder into the common file."""
        (self.dir / "src").symlink_to(programs.SOURCES)
        self.check_changed(
            "cp exe other; dwz -m common exe other",
            "-gdwarf-4",
            sources=[f"src/{source.name}" for source in SOURCES],
        )
        for viewer in self.viewers():
            listing = viewer.text(self.dir / "run.er", "-source", "main")
            self.assertRegex(listing, f"Source file: .*{self.dir.name}/src/inlined.cc")
        (self.dir / "common").unlink()
        self.assertRegex(self.gp_gmon("exe").stderr, "dwz split from .* is missing")

    def test_dwz_in_other_forms(self):
        exe = self.build("-O2")
        original, profile = shutil.copy(exe, self.dir / "whole"), self.sample_all(exe)
        arguments = "--inline", "--folded", "-", "exe", profile
        expected = self.gp_gmon(*arguments).stdout
        for change in [
            "dwz -5 -m common exe other",
            "dwz -m common exe other; objcopy --compress-debug-sections=zstd exe",
        ]:
            shutil.copy(original, exe)
            tool("sh", "-ec", f"cp exe other; {change}", cwd=self.dir)
            self.assertEqual(self.gp_gmon(*arguments).stdout, expected)
            (self.dir / "common").unlink()
            self.assertIn("dwz split from", self.gp_gmon(*arguments).stderr)

    def test_dwz_keeps_the_files_of_definitions(self):
        """Its common file lists them in a table that has no opcodes."""
        text = """#include <vector>
            std::vector<int> all;
            int main (int n, char **) { while (n--) all.push_back (n); }"""
        exe = self.build("-O2", sources=[self.write("grow.cc", text)])
        profile, made = self.sample_all(exe), []
        for change in "true", "cp exe other; dwz -m common exe other":
            tool("sh", "-ec", change, cwd=self.dir)
            (path,) = self.convert("--inline", exe, profile).glob("*/exe.inlined*")
            made.append(path.read_bytes())
        self.assertTrue(made[0] == made[1])

    def test_each_lambda_is_a_function_of_its_own(self):
        text = """volatile double sum;
            int main (int n, char **) {
              auto a = [n] { for (int i = 0; i < n; i++) sum = sum / 3; };
              auto b = [n] { for (int i = 0; i < n; i++) sum = sum * 7; };
              a (); b ();
            }"""
        exe = self.build("-O2", sources=[self.write("two.cc", text)])
        folded = self.gp_gmon("--inline", "--folded", "-", exe, self.sample_all(exe))
        for number in 1, 2:
            self.assertIn(f"main;main::{{lambda#{number}}}::operator() ", folded.stdout)

    def check_split(self, *flags, compiler):
        """The code is the same when it is built in one piece."""
        whole = self.build("-O2", *flags, compiler=compiler).rename(self.dir / "whole")
        self.build("-O2", "-gsplit-dwarf", *flags, compiler=compiler)
        self.assertTrue(list(self.dir.glob("*.dwo")))
        self.assert_inlines(self.check(self.dir / "exe", whole))

    def test_split_by_gcc(self):
        self.check_split(compiler="g++")
        for each in self.dir.glob("*.dwo"):
            each.unlink()
        self.assertRegex(self.gp_gmon("exe").stderr, r"\.dwo files of exe are missing")

    @slow
    def test_split_in_version_4(self):
        self.check_split("-gdwarf-4", compiler="g++")

    def test_split_by_clang(self):
        self.check_split(compiler="clang++")

    def test_functions_come_from_dwarf_without_a_symbol_table(self):
        original, profile = programs.example("-gdwarf-5")
        tool("objcopy", "-S", "--keep-section=.debug_*", original, self.dir / "exe")
        self.assertNotIn(".symtab", tool("readelf", "-S", self.dir / "exe"))
        experiment = self.convert("exe", profile)
        self.assert_exact(experiment, original, profile)
        for viewer in self.viewers():
            self.assertEqual(viewer.lines(experiment)["leaf", 8].calls, 6000)

    def test_damage_costs_the_lines_of_one_unit(self):
        exe = self.build("-O2")
        profile = self.sample_all(exe)
        whole = exe.read_bytes()
        headers = tool("objdump", "-h", exe)
        # In each case, the version of the first unit.
        for section in "debug_line", "debug_info":
            at = int(re.search(rf"\.{section} +\w+ +\w+ +\w+ +(\w+)", headers)[1], 16)
            exe.write_bytes(whole[: at + 4] + b"\x63" + whole[at + 5 :])
            done = self.gp_gmon("-O", "run.er", exe, profile)
            self.assertRegex(done.stderr, r"is damaged or cannot be read \(1 unit\)")
            for viewer in self.viewers():
                lined = {name for name, _ in viewer.lines(self.dir / "run.er")}
                self.assertEqual(lined & {WORK, COUNT}, {COUNT})


class OwnTime(LinesCase):
    def test_source_shows_all_of_a_function_s_time(self):
        exe = self.build("-O2")
        for function in COUNT, WORK:
            experiment = self.convert(exe, self.sample_all(exe, only=[function]))
            for viewer in self.viewers():
                lines = self.source_lines(viewer, experiment, function)
                own = viewer.functions(experiment)[function].self
                total = sum(time for time, _ in lines.values())
                self.assertAlmostEqual(total, own, delta=0.002)
                self.assertGreater(own, 0.1)
        self.assertGreater(lines[line_with("// Sum.")][0], 0)
        self.assertGreater(lines[line_with("// In the helper.")][0], 0)

    def test_pprof_lists_all_of_a_function_s_time(self):
        exe = self.build("-O2")
        self.gp_gmon("--pprof", "pprof", exe, self.sample_all(exe, only=[WORK]))
        path = self.dir / "pprof"
        listing = clients.pprof(path, "-list", "^work", "-unit=us")
        total = sum(map(int, re.findall(r"(\d+)us +\d+:", listing)))
        without = clients.pprof_top(path, "cpu", "-noinlines")
        self.assertEqual(total, without[demangled([WORK])[WORK]][0])
        self.assertNotIn("helper", "".join(without))
        self.assertIn("helper", "".join(clients.pprof_top(path)))


class InlinedFrames(LinesCase):
    def test_real_functions_keep_their_totals_and_calls(self):
        exe = self.build("-O2")
        run = programs.run(exe).rename(self.dir / "run.out")
        inputs = exe, run, self.sample_all(exe)
        plain = self.convert("--pprof", "plain", *inputs, name="plain.er")
        inlined = self.convert("--inline", "--pprof", "inlined", *inputs)
        for viewer in self.viewers():
            before, after = viewer.functions(plain), viewer.functions(inlined)
            self.assertGreater(before["_Z3mixj"].calls, 0)
            for name, row in before.items():
                self.assertEqual(after[name][1:], row[1:], name)
            self.assertLess(after[WORK].self, before[WORK].self)
            self.assertGreater(after["mix(unsigned int)@inlined"].self, 0)
            edges = viewer.edges(inlined)
            self.assertEqual(edges[WORK, "helper"], after["helper"].total)
            lines = self.source_lines(viewer, inlined, "helper")
            self.assertGreater(lines[line_with("// In the helper.")][0], 0)
        stacks = [clients.pprof_stacks(self.dir / n) for n in ("plain", "inlined")]
        self.assertEqual(*stacks)

    def test_without_debug_information(self):
        exe = self.build("-O2", "-Wl,--strip-debug")
        done = self.gp_gmon("--inline", exe, self.sample_all(exe))
        self.assertIn("--inline finds no inlined functions", done.stderr)


class Sums(LinesCase):
    def check_sum(self, exe, *options):
        """Each profile is in another unit.  Return the experiments."""
        parts = [
            self.convert(
                *options, exe, self.sample_all(exe, only=[f, "main"]), name=f"{f}.er"
            )
            for f in (WORK, COUNT)
        ]
        for viewer in self.viewers():
            rows = viewer.table(parts, "-functions")
            self.assertEqual(len(rows), len(dict(rows)))
            alone = sum(viewer.functions(part)["main"].total for part in parts)
            self.assertAlmostEqual(dict(rows)["main"][1], alone, delta=0.002)
        return parts

    def test_profiles_of_different_units_add_up(self):
        exe = self.build("-O2")
        for options in [], ["--inline"]:
            parts = self.check_sum(exe, *options)
            for viewer in self.viewers():
                alone = {key for part in parts for key in viewer.lines(part)}
                self.assertEqual(viewer.lines(parts).keys(), alone)

    def test_with_and_without_code(self):
        exe, profile = programs.example()
        parts = [
            self.convert("-a", level, exe, profile, name=f"{level}.er")
            for level in ("off", "on")
        ]
        for viewer in self.viewers():
            for order in parts, parts[::-1]:
                self.assertIn(12000, dict(viewer.table(order, "-functions"))["leaf"])


class Archives(LinesCase):
    TEXTS = {
        "mix.h": "extern volatile int sink;\n"
        "static inline int mix (int value) { return value * sink; }\n",
        "work.c": '#include "mix.h"\n'
        "int work (int n) {\n"
        "  return mix (n) + sink / n; // Sum.\n"
        "}\n"
        "int main (void) { return sink; }\n",
        "count.c": "volatile int sink;\n"
        "void count (int n) {\n"
        "  while (n--) sink++; // Loop.\n"
        "}\n",
    }

    def setUp(self):
        super().setUp()
        self.dir.chmod(0o755)
        (self.dir / "sub").mkdir()
        for name, text in self.TEXTS.items():
            self.write(name, text)
        self.rebuild()

    def rebuild(self, *flags, compiler="gcc"):
        sources = ["sub/../work.c", "./count.c"]
        self.exe = self.build("-O2", *flags, compiler=compiler, sources=sources)
        self.profile = self.sample_all(self.exe, only=["work", "count"])

    def stored(self, experiment):
        files = (experiment / "archives").iterdir()
        return {path.name[:-12]: path for path in files}

    def test_off_has_names_and_lines_but_no_code(self):
        code = self.dir / "code"
        tool("objcopy", "-O", "binary", "-j", ".text", self.exe, code)
        for level, has_code in ("on", True), ("off", False):
            experiment = self.convert("-a", level, self.exe, self.profile)
            (stored,) = self.stored(experiment).values()
            self.assertEqual(code.read_bytes()[:64] in stored.read_bytes(), has_code)
        self.rebuild("-O0")
        for viewer in self.viewers():
            self.assertGreater(viewer.lines(experiment)["work", 3].self, 0)
            listing = viewer.text(experiment, "-disasm", "main")
            self.assertNotRegex(listing, r"\] +\w+: +[a-z]")

    def test_src_keeps_the_text_of_the_functions_that_ran(self):
        experiment = self.convert("-a", "src", self.exe, self.profile)
        self.assertLessEqual({"work.c", "count.c"}, set(self.stored(experiment)))
        self.assertNotIn("mix.h", self.stored(experiment))
        self.write("work.c", "// Rewritten.\n" * 50)
        (self.dir / "count.c").unlink()
        for viewer in self.viewers():
            for function, text in ("work", "// Sum."), ("count", "// Loop."):
                lines = self.source_lines(viewer, experiment, function).values()
                self.assertTrue(any(time and text in code for time, code in lines))
        self.convert(self.exe, self.profile)  # It can still be replaced.

    def test_a_source_that_changed_or_is_gone_is_named_and_not_stored(self):
        later = self.exe.stat().st_mtime + 1
        os.utime(self.dir / "work.c", (later, later))
        (self.dir / "count.c").unlink()
        done = self.gp_gmon("-a", "src", "-o", "run.er", self.exe, self.profile)
        self.assertRegex(done.stderr, r"changed after the build: \S*/work.c")
        self.assertRegex(done.stderr, r"cannot be read: \S*/count.c")
        stored = set(self.stored(self.dir / "run.er"))
        self.assertEqual(stored & {"exe", "work.c", "count.c"}, {"exe"})

    def check_digests(self, *flags):
        """Clang records each source's MD5, which counts for more than its date."""
        self.rebuild("-gdwarf-5", *flags, compiler="clang")
        os.utime(self.write("work.c", self.TEXTS["work.c"] + "\n"), (1, 1))
        os.utime(self.dir / "count.c", (2**31, 2**31))
        done = self.gp_gmon("-a", "src", "-o", "run.er", self.exe, self.profile)
        self.assertRegex(done.stderr, r"1 source file that changed.*: \S*/work.c")
        self.assertEqual(set(self.stored(self.dir / "run.er")), {"exe", "count.c"})

    def test_a_digest_decides_whether_a_source_changed(self):
        self.check_digests()

    def test_so_does_one_that_the_gnu_assembler_wrote(self):
        self.check_digests("-fno-integrated-as")

    def test_a_relative_source_is_not_taken_from_another_project(self):
        own = (self.dir / "count.c").read_bytes()
        os.utime(self.write("other/count.c", "// Unrelated.\n"), (1, 1))
        self.rebuild(f"-ffile-prefix-map={self.dir}=.")
        arguments = "-a", "src", "-o", "run.er", self.exe, self.profile
        self.gp_gmon(*arguments, wrapper=["env", "-C", "other"])
        stored = self.stored(self.dir / "other/run.er")
        self.assertEqual(stored["count.c"].read_bytes(), own)

    def test_no_copy_is_more_readable_than_its_original(self):
        (self.dir / "work.c").chmod(0o600)
        stored = self.stored(self.convert("-a", "src", self.exe, self.profile))
        self.assertEqual(stored["work.c"].stat().st_mode & 0o777, 0o600)
        self.dir.chmod(0o700)
        stored = self.stored(self.convert("-a", "src", self.exe, self.profile))
        self.assertEqual(stored["count.c"].stat().st_mode & 0o077, 0)

    def test_a_batch_shares_its_copies_and_remakes_damaged_ones(self):
        def batch(name):
            shutil.copy(self.profile, self.dir / name)
            options = ["-a", "src", "--inline", "--exe-path", "."]
            self.gp_gmon("--batch", "out", *options, name)
            return self.stored(self.dir / "out" / f"{name}.er")

        first, second = batch("1.gmon"), batch("2.gmon")
        self.assertLessEqual({"exe", "exe.inlined", "work.c"}, set(first))
        self.assertTrue(all(first[name].samefile(second[name]) for name in first))
        whole = {name: path.read_bytes() for name, path in first.items()}
        damages = [lambda b: b"", lambda b: b[:-9], lambda b: bytes(len(b))]
        for number, damage in enumerate(damages, 3):
            for path in (self.dir / "out/.gp-gmon-objects").iterdir():
                path.write_bytes(damage(path.read_bytes()))
            made = batch(f"{number}.gmon")
            self.assertEqual({n: path.read_bytes() for n, path in made.items()}, whole)
