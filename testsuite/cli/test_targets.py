# SPDX-License-Identifier: GPL-3.0-or-later
"""Profiles really made under qemu-user and wine, read back in every viewer."""

import collections
import re
import shutil
import subprocess

from lib import gmon, layouts, programs, targets
from lib.case import Case

AREA = "shapes::Circle::area(int) const"
GROW = "void shapes::grow<short>(short)"
SOURCES = ["-pathmap", "/src", str(programs.TESTSUITE.parent)]


class Lines:
    """Names each sampled address by its function and addr2line's line."""

    def __init__(self, target, step):
        profile = target.profile
        addresses = [
            address
            for index in profile.bins
            for address in range(profile.bin_start(index), profile.bin_start(index + 1))
            if address % step == 0
        ]
        command = ["addr2line", "-e", target.exe, *map(hex, addresses)]
        places = subprocess.check_output(command, text=True).splitlines()
        self.names = {
            address: (target.symbols.name_at(address), int(found[1]) if found else 0)
            for address, place in zip(addresses, places)
            for found in [re.search(r"(?:cross\.c|shapes\.cc):(\d+)", place)]
        }

    def name_at(self, address):
        return self.names.get(address)


class TargetCase(Case):
    def unpack(self, name):
        return targets.unpack(name, self.dir / name)

    def assert_target(self, experiment, target):
        self.assert_exact(experiment, target.exe, target.profile, target.symbols)


class EveryTarget(TargetCase):
    def check_functions_and_lines(self, name):
        target = self.unpack(name)
        experiment = self.convert(target.exe, target.gmon)
        step = 4 if name in ("aarch64", "arm", "mips", "ppc64") else 1
        least, most, _ = gmon.expected(target.profile, Lines(target, step))
        shutil.rmtree(self.dir / name)
        self.assert_target(experiment, target)

        places = [place for place in most if place[1]]
        self.assertGreater(sum(least[place] for place in places), 0.05)
        for viewer in self.viewers():
            rows = viewer.lines(experiment)
            for place in places:
                time = rows[place].self if place in rows else 0
                self.assertGreaterEqual(time, least[place] - 0.002, place)
                self.assertLessEqual(time, most[place] + 0.002, place)

    def check_callers(self, name):
        """The counts follow from the programs' sources."""
        target = self.unpack(name)
        self.gp_gmon("--folded", "stacks", target.exe, target.gmon)
        stacks = [
            line.rsplit(" ", 1)[0].split(";")
            for line in (self.dir / "stacks").read_text().splitlines()
        ]
        callers = collections.defaultdict(set)
        for stack in stacks:
            for caller, callee in zip(stack, stack[1:]):
                callers[callee].add(caller)
        if name.startswith("win"):
            wanted = {AREA: {"standard_call"}, "standard_call": {"main"}}
        else:
            wanted = {"leaf": {"light", "heavy"}, "light": {"main"}, "heavy": {"main"}}
        self.assertEqual({callee: callers[callee] for callee in wanted}, wanted)

    def check_listing_alone(self, name):
        target = self.unpack(name)
        experiment = self.convert("--symbols", target.listing, target.gmon)
        _, _, calls = gmon.expected(target.profile, target.symbols)
        for viewer in self.viewers():
            rows = viewer.functions(experiment)
            shown = {n.removeprefix("."): r.calls for n, r in rows.items() if r.calls}
            self.assertEqual(shown, {"<Total>": target.profile.calls, **calls})
            self.assertAlmostEqual(rows["<Total>"].self, target.profile.seconds, 2)


for check in "functions_and_lines", "callers", "listing_alone":
    for each in targets.NAMES:
        setattr(
            EveryTarget,
            f"test_{check}_{each}",
            lambda self, c=check, n=each: getattr(self, f"check_{c}")(n),
        )


class HostTools(TargetCase):
    """Listings from an nm that does not know the processor."""

    def listing_of(self, target):
        return self.write("listing", subprocess.check_output(["nm", "-S", target.exe]))

    def test_thumb_bits_are_cleared(self):
        target = self.unpack("thumb")
        target.profile.bins.clear()
        for name in "light", "heavy", "odd", "even", "fib":
            target.profile.sample(target.symbols.address[name], 100)
        profile = self.write("gmon.out", target.profile.encode())
        self.assertEqual(
            *(
                self.gp_gmon("--folded", "-", "--symbols", listing, profile).stdout
                for listing in (self.listing_of(target), target.listing)
            )
        )

    def test_function_descriptors_are_refused(self):
        target = self.unpack("ppc64")
        self.refuse("--synthetic", "--symbols", self.listing_of(target), target.gmon)


class Windows(TargetCase):
    def test_names_are_undecorated_and_demangled(self):
        target = self.unpack("win32")
        experiment = self.convert(target.exe, target.gmon)
        for viewer in self.viewers():
            rows = viewer.functions(experiment, names="long")
            for name in AREA, GROW, "standard_call", "fast_call":
                self.assertEqual(rows[name].calls, 4000, name)

    def test_source_and_disassembly(self):
        hot = r"[1-9].*\b28\. +x = x \* 1664525"
        for name in "win32", "win64":
            target = self.unpack(name)
            experiment = self.convert(target.exe, target.gmon)
            target.exe.unlink()
            for viewer in self.viewers():
                view = [experiment, *SOURCES, "-metrics", "e.totalcpu"]
                self.assertRegex(viewer.text(*view, "-source", AREA), hot)
                self.assertRegex(
                    viewer.text(*view, "-disasm", AREA),
                    r"\[28\] +\w+: +imul +\$0x19660d",
                )

    def test_two_builds_compare_function_by_function(self):
        both = [self.unpack("win64"), self.unpack("win64-second")]
        experiments = [
            self.convert(target.exe, target.gmon, name=f"{number}.er")
            for number, target in enumerate(both)
        ]
        for viewer in self.viewers():
            view = ["-compare", "on", "-functions"]
            rows = viewer.table(experiments, *view, metrics="e.calls", names="long")
            self.assertCountEqual(
                [row for row in rows if any(row[1])],
                [
                    ("<Total>", [16000, 28000]),
                    (AREA, [4000, 8000]),
                    ("standard_call", [4000, 8000]),
                    (GROW, [4000, 4000]),
                    ("fast_call", [4000, 4000]),
                    ("added(int)", [0, 4000]),
                ],
            )

    def test_two_runs_of_one_build_add_up(self):
        target = self.unpack("win64")
        run = layouts.from_glibc(target.profile)
        other = run.but(samples={target.symbols.address["main"] + 12: 7})
        experiments = [
            self.convert(target.exe, target.gmon, name="a.er"),
            self.convert(
                target.exe, self.write("other", layouts.mingw(other)), name="b.er"
            ),
        ]
        for viewer in self.viewers():
            rows = viewer.table(experiments, "-functions", names="long")
            self.assertEqual([n[2] for name, n in rows if name == AREA], [8000])
            self.assertEqual([n[0] for name, n in rows if name == "main"], [0.07])

    def test_the_other_build_is_refused(self):
        first, second = self.unpack("win64"), self.unpack("win64-second")
        self.refuse("does not belong", first.exe, second.gmon)

    def test_cygwin_is_known_by_its_library(self):
        """Only there is the upper half of a count more than padding."""
        target = self.unpack("win64")
        run = layouts.from_glibc(target.profile)
        site, callee, count = run.arcs[0]
        run.arcs = [(site, callee, count + (1 << 32)), *run.arcs[1:]]
        self.write("gmon.out", layouts.bsd(run))
        data = target.exe.read_bytes().replace(b"KERNEL32.dll", b"cygwin1.dll\0")
        for exe, high in (target.exe, 0), (self.write("cygwin.exe", data), 1 << 32):
            rows = next(self.viewers()).functions(self.convert(exe))
            self.assertEqual(rows["<Total>"].calls, high + 16000)

    def test_relocated_library(self):
        library = programs.TESTSUITE / "fuzz/corpus/program/win64"
        at = programs.symbols(library).address
        start, end = (at[name] + 0x7F0000 for name in ("helper", "__DTOR_LIST__"))
        run = layouts.Run(start, end + 16, {at["entry"] + 0x7F0008: 5, start + 8: 2})
        self.write("gmon.out", layouts.mingw(run))
        experiment = self.convert(library)
        for viewer in self.viewers():
            self.assertEqual(viewer.lines(experiment)["entry", 40].self, 0.05)
            self.assertEqual(viewer.functions(experiment)["helper"].self, 0.02)

    def test_debug_link(self):
        target = self.unpack("win64")
        debug = self.dir / "win64/exe.debug"
        subprocess.run(["objcopy", "--only-keep-debug", target.exe, debug], check=True)
        strip = ["objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", target.exe]
        subprocess.run(strip, check=True)
        experiment = self.convert(target.exe, target.gmon)
        debug.unlink()
        self.assert_target(experiment, target)
        self.refuse("stripped.*exe.debug was not found", target.exe, target.gmon)

    def test_stripped_with_a_listing(self):
        target = self.unpack("win32")
        subprocess.run(["strip", target.exe], check=True)
        experiment = self.convert("--symbols", target.listing, target.exe, target.gmon)
        self.assert_target(experiment, target)
