# SPDX-License-Identifier: GPL-3.0-or-later
"""The evidence for a pair, the choice among builds, and the advice that follows."""

import dataclasses
import json
import os
import random
import re
import subprocess
import unittest
from pathlib import Path

from lib import gmon, programs, targets
from lib.case import SANITIZED, Case, slow

DAY = 86400

OLD_LIBRARY = """
#include <stdlib.h>
#include <sys/gmon.h>
extern char _start, etext;
int main (void) { monstartup ((long) &_start, (long) &etext); _mcleanup (); }
"""
LIBRARY = """
volatile long sink;
void spin (long turns) { for (long i = 0; i < turns; i++) sink = i; }
"""
LIBRARY_USER = """
void spin (long);
volatile long own;
void drive (void) { spin (300000000); for (int i = 0; i < 200000000; i++) own = i; }
int main (void) { drive (); }
"""


class Evidence(Case):
    def samples_only(self, exe, start="__executable_start"):
        at = programs.symbols(exe).address
        profile = gmon.Profile(at[start] & ~3, at["etext"] + 3 & ~3)
        return profile.sample(at["main"] + 8, 50)

    def test_a_program_without_profiling_code(self):
        old, plain = self.dir / "old", self.dir / "plain"
        source = self.write("old.c", OLD_LIBRARY)
        subprocess.run(["gcc", "-no-pie", "-o", old, source], check=True)
        cross = programs.WORKLOADS / "cross.c"
        subprocess.run(["gcc", "-no-pie", "-o", plain, cross], check=True)
        profile = self.write("p", self.samples_only(old, "_start").encode())
        self.convert(old, profile)
        self.refuse("no profiling code", plain, profile)

    def test_samples_alone_need_both_ends_of_the_range(self):
        exe, _ = programs.example("-no-pie")
        profile = self.samples_only(exe, "_start")
        self.convert(exe, self.write("p", profile.encode()))
        for changes, cause in [
            ({"low": profile.low + 16}, "code starts at"),
            ({"low": profile.low + 16, "high": profile.high + 4700000}, "code ends at"),
        ]:
            self.write("p", dataclasses.replace(profile, **changes).encode())
            self.refuse(cause, exe, "p")

    def test_samples_inside_an_instruction_cast_doubt(self):
        exe, _ = programs.example()
        code = programs.instructions(exe, "leaf")
        whole = programs.symbols(exe).empty_profile()
        for address, _ in code:
            whole.sample(address)
        done = self.gp_gmon(exe, self.write("p", whole.encode()))
        self.assertNotIn("no instruction", done.stderr)
        gap = min(set(range(min(whole.bins), max(whole.bins))) - set(whole.bins))
        whole.bins[gap] = 1
        done = self.gp_gmon(exe, self.write("p", whole.encode()))
        self.assertRegex(done.stderr, "samples are where .*exe has no instruction")
        self.assertRegex(self.gp_gmon("--info", "p", exe).stdout, "evidence: +partial")

    def test_equal_lengths_alone_give_no_load_bias(self):
        for flag, shift in ("-no-pie", -0x400000), ("-pie", 0x400000):
            exe, _ = programs.example(flag)
            own = self.samples_only(exe)
            other = dataclasses.replace(own, low=own.low + shift, high=own.high + shift)
            self.refuse("does not belong", exe, self.write("p", other.encode()))

    def wide_program(self):
        calls = {("main", f"f{n}"): n + 1 for n in range(60)}
        profile = programs.from_graph(self.dir / "exe", calls, {"f3": 5})
        return profile, programs.symbols(self.dir / "exe").address

    def test_a_few_strays_are_kept_and_many_refused(self):
        profile, at = self.wide_program()
        draw = random.Random(1)
        for count in range(1, 12):
            site = at["main"] + 16 * draw.randint(1, 60) + 5
            profile.call(site, at[f"f{count}"] + 2, 1000)
            self.write("p", profile.encode())
            if count > 5:
                self.refuse(f"{count} of {60 + count} called addresses", "exe", "p")
                continue
            done = self.gp_gmon("-O", "run.er", "exe", "p")
            self.assertIn(f"{count} stray arc", done.stderr)
        for each in self.viewers():
            rows = each.functions(self.dir / "run.er")
            self.assertEqual((rows["<Unknown>"].calls, rows["f1"].calls), (5000, 2))

    def test_a_moved_function_is_no_stray(self):
        profile, _ = self.wide_program()
        site, callee, count = profile.arcs.pop()
        profile.arcs.append((site, callee - 3, count))
        self.refuse("1 of 60 called", "exe", self.write("p", profile.encode()))

    def test_functions_that_moved_by_different_small_amounts(self):
        profile, _ = self.wide_program()
        profile.arcs = [
            (site, callee + 1 + i % 3, count)
            for i, (site, callee, count) in enumerate(profile.arcs)
        ]
        self.refuse("60 of 60 called", "exe", self.write("p", profile.encode()))

    def test_gmon_sum_whose_callers_lie_on_the_grid(self):
        text = ".globl main\n.section .note.GNU-stack\n.text\n.p2align 4\n"
        for name, body in [
            ("leaf", ".skip 15,0x90\nret"),
            ("before", ".skip 11,0x90\ncall leaf"),
            ("main", ".skip 20,0x90\ncall leaf\nret"),
        ]:
            text += f".type {name},@function\n{name}: {body}\n.size {name},.-{name}\n"
        exe = programs.compile_to(self.dir / "exe", self.write("a.s", text), "-g0")
        symbols = programs.symbols(exe)
        arcs = [(symbols.address["main"], symbols.address["leaf"], 7)]
        self.write("gmon.sum", symbols.empty_profile(arcs=arcs).encode())
        experiment = self.convert(exe, "gmon.sum")
        for each in self.viewers():
            self.assertEqual(each.edges(experiment, "calls")["main", "leaf"], 7)

    def test_an_empty_profile_is_empty_whatever_lies_beside_it(self):
        exe, _ = programs.example()
        other = self.write("in/other", programs.example("-O0")[0].read_bytes())
        self.write("in/p", programs.symbols(exe).empty_profile().encode())
        for operands in [other, "in/p"], ["in/p"], ["--batch", "out", "in"]:
            done = self.gp_gmon(*operands, status=1)
            self.assertIn("no samples and no calls", done.stderr)


class Shifted(Case):
    def test_a_build_whose_code_is_one_page_further_on(self):
        builds = []
        for size in 16, 16 + 4096:
            pad = self.write("pad.s", f".skip {size}\n.section .note.GNU-stack\n")
            source = programs.WORKLOADS / "cross.c"
            builds.append(programs.compile_to(self.dir / f"{size}/exe", pad, source))
        for own, other in builds, builds[::-1]:
            self.refuse("does not belong", other, programs.run(own, "100"))


class Choice(Case):
    def build(self, name, mark=None, date=None, flags=()):
        """Copy the example; with a mark, as a different build that fits too."""
        exe = self.write(name, programs.example(*flags)[0].read_bytes())
        if mark:
            programs.change_code(exe, mark)
        if date:
            os.utime(exe, (date, date))

    def chosen(self, profile, date=None):
        path = self.write(profile, programs.example()[1].read_bytes())
        if date:
            os.utime(path, (date, date))
        done = self.gp_gmon(
            "--batch", "out", "--json", "--exe-path", ".", profile, status=None
        )
        self.result = json.loads(done.stdout)
        found = self.result["executable"]
        return os.path.relpath(found, self.dir) if found else self.result["error"]

    def test_of_the_same_code_the_one_with_lines(self):
        self.build("a/plain", flags=["-g0"])
        self.build("far/away/debug")
        self.assertEqual(self.chosen("a/gmon.out"), "far/away/debug")
        self.assertEqual([n for n in self.result["notes"] if "chosen" in n], [])

    def test_the_same_among_many_builds_of_one_size(self):
        for number in range(1, 40):
            self.build(f"builds/{number}/prog", number)
        self.build("a/plain", flags=["-g0"])
        self.build("far/away/debug")
        self.assertEqual(self.chosen("a/gmon.out"), "far/away/debug")
        self.assertEqual(self.chosen("builds/7/gmon.out"), "builds/7/prog")

    def test_matching_folder_names(self):
        for month in "2025-02", "2025-03/bin", "2025-04":
            self.build(f"builds/{month}/prog", month)
        chosen = self.chosen("runs/2025-03/gmon.out")
        self.assertEqual(chosen, "builds/2025-03/bin/prog")
        self.assertIn("by the folder names", self.result["notes"][0])
        self.assertIn("ambiguous", self.chosen("runs/2025-05/gmon.out"))

    def test_the_last_build_before_the_run(self):
        for day in 10, 20, 30:
            self.build(f"builds/prog{day}", day, day * DAY)
        self.assertEqual(self.chosen("runs/a", 25 * DAY), "builds/prog20")
        self.assertEqual(self.chosen("runs/b", 11 * DAY), "builds/prog10")
        self.assertIn("ambiguous", self.chosen("runs/c", 5 * DAY))
        self.build("builds/again", "again", 20 * DAY + 2)
        self.assertIn("ambiguous", self.chosen("runs/d", 25 * DAY))

    def test_a_build_older_than_the_run_beats_a_nearer_one(self):
        self.build("runs/prog", "rebuilt", 11 * DAY)
        self.assertEqual(self.chosen("runs/a", 10 * DAY), "runs/prog")
        self.build("builds/old/prog", "old", 9 * DAY)
        self.assertEqual(self.chosen("runs/b", 10 * DAY), "builds/old/prog")
        self.assertRegex(self.result["notes"][0], "by the dates.*runs/prog fits too")
        self.assertEqual(self.chosen("runs/c", 11 * DAY - 5), "runs/prog")

    def test_a_rebuild_with_swapped_functions_is_passed_over(self):
        """It is nearer, and the dates say nothing."""
        calls = {("main", "solver"): 1, ("solver", "hot"): 1, ("main", "cold"): 1}
        self.write("runs/source", "")
        self.write("builds/source", "")
        profile = programs.from_graph(
            self.dir / "builds/prog", calls, {"hot": 9, "cold": 1}
        )
        programs.from_graph(self.dir / "runs/prog", calls, {"cold": 1, "hot": 9})
        self.write("runs/gmon.out", profile.encode())
        done = self.gp_gmon("--batch", "none", "runs", status=1)
        self.assertRegex(done.stderr, "no executable fits.*the code at .* calls")
        done = self.gp_gmon("--batch", "out", "--json", "--exe-path", "builds", "runs")
        self.assertRegex(json.loads(done.stdout)["executable"], "builds/prog$")

    def test_among_many_look_alikes(self):
        for number in range(1, 50):
            self.build(f"builds/{number}/prog", number, number * DAY)
        self.assertEqual(self.chosen("runs/23/gmon.out"), "builds/23/prog")
        self.assertEqual(self.chosen("runs/a", 17 * DAY + 9), "builds/17/prog")

    def test_the_only_one_of_many_that_fits_is_found_without_a_hint(self):
        exe = programs.example()[0]
        leaf = programs.symbols(exe).address["leaf"]
        for number in range(50):
            data = bytearray(exe.read_bytes())
            data[leaf : leaf + 32] = b"\x90" * 31 + bytes([number])
            self.write(f"builds/{number}/prog", data)
        self.assertIn("no executable fits", self.chosen("runs/a"))
        self.build("builds/23/right", date=DAY)
        self.assertEqual(self.chosen("runs/b"), "builds/23/right")

    def test_a_rebuilt_program_is_named_and_not_its_library(self):
        old = targets.unpack("win64", self.dir / "old")
        new = targets.unpack("win64-second", self.dir / "new")
        library = programs.TESTSUITE / "fuzz/corpus/program/win64"
        self.write("in/gmon.out", old.gmon.read_bytes())
        self.write("in/main.exe", new.exe.read_bytes())
        for name in "a.dll", "z.dll":
            self.write(f"in/{name}", library.read_bytes())
        done = self.gp_gmon("--batch", "out", "in", status=1)
        self.assertRegex(
            done.stderr, r"For the nearest, \S*main.exe, the profiled code"
        )

    def test_a_damaged_program_is_named(self):
        self.write("runs/prog", programs.example()[0].read_bytes()[:5000])
        self.assertRegex(self.chosen("runs/gmon.out"), "runs/prog: file is cut short")

    def test_a_far_program_that_sets_its_own_range(self):
        exe, real = programs.example("-Wl,-u,monstartup")
        self.write("builds/far/prog", exe.read_bytes())
        self.build("runs/decoy", flags=["-O0"])
        own = gmon.Profile(0x1000, 0x2000, arcs=gmon.read(real).arcs)
        self.write("runs/p", own.encode())
        done = self.gp_gmon("--batch", "out", "--json", "runs", "builds")
        self.assertRegex(json.loads(done.stdout)["executable"], "far/prog$")


@unittest.skipIf(SANITIZED, "the leak checker cannot run under strace")
class LookAlikes(Case):
    """Every build has the same end of code.  Work grows as the folders do."""

    def check(self, profile, place, failure=None, counts=(40, 160), vary=False):
        exe = programs.example()[0]
        data, start = (
            bytearray(exe.read_bytes()),
            programs.symbols(exe).address["_start"],
        )
        reads, (caller, callee, _) = [], profile.arcs[0]
        for count in counts:
            for i in range(count):
                data[start : start + 2] = i.to_bytes(2, "little")
                if vary:
                    profile.arcs[0] = caller, callee + i, 1
                self.write(f"in/{i}/bin/prog", data)
                self.write(f"in/{i}/{place}/gmon.out", profile.encode())
            wrapper = ["strace", "--seccomp-bpf", "-fo", "trace", "-e", "trace=pread64"]
            operands = "--batch", f"out{count}", "-a", "off", "in"
            done = self.gp_gmon(*operands, status=int(bool(failure)), wrapper=wrapper)
            if failure:
                self.assertEqual(done.stderr.count(failure), count)
            reads.append((self.dir / "trace").read_text().count("pread64("))
        self.assertLess(reads[1], 5 * reads[0])

    @slow
    def test_each_profile_fits_them_all(self):
        self.check(gmon.read(programs.example()[1]), "run")

    @slow
    def test_no_profile_fits_any(self):
        profile = gmon.read(programs.example()[1])
        profile.arcs = [(a, callee + 40, n) for a, callee, n in profile.arcs]
        self.check(profile, "bin", "no executable fits")

    @slow
    def test_different_profiles_that_fit_none(self):
        profile = gmon.read(programs.example()[1])
        profile.arcs = [(a, callee + 40, n) for a, callee, n in profile.arcs]
        self.check(profile, "bin", "were not tried", counts=(260, 1040), vary=True)

    def test_the_right_build_is_not_crowded_out(self):
        """The constants of 300 other builds end where its code does."""
        source = self.write("a.c", "void f (void) {}\nint main () { f (); }\n")

        def link(name, padding, *options):
            text = f'.section .pad,"ax"\n.skip {padding}\n.section .note.GNU-stack\n'
            pad = self.write("pad.s", text)
            return programs.compile_to(self.dir / name, source, pad, "-O0", *options)

        def end_of_code(exe):
            return gmon.read(programs.run(exe)).high

        other = link("other", 4)
        headers = subprocess.check_output(["readelf", "-lW", other], text=True)
        start, size = re.findall(r"LOAD +\S+ (\S+) \S+ \S+ (\S+) R  ", headers)[-1]
        end = (int(start, 16) + int(size, 16) + 3) // 4 * 4
        right = link("right", 4 + end - end_of_code(other))
        self.assertEqual(end_of_code(right), end)
        address = programs.symbols(other).address
        gold = link("gold", 4, "-fuse-ld=gold")
        data = bytearray(other.read_bytes())
        for i in range(300):
            data[address["_start"] : address["_start"] + 2] = i.to_bytes(2, "little")
            self.write(f"in/bin/{i}/prog", data)
        for exe in right, gold:
            os.utime(self.write(f"in/bin/150/{exe.name}", exe.read_bytes()), (9, 9))
            self.write(f"in/runs/{exe.name}.gmon", programs.run(exe).read_bytes())
        lines = self.gp_gmon("--batch", "out", "--json", "in").stdout.splitlines()
        found = {Path(json.loads(line)["executable"]).name for line in lines}
        self.assertEqual(found, {"right", "gold"})

    @slow
    def test_profiles_with_another_end_of_code(self):
        self.check(gmon.read(programs.example("-O0")[1]), "bin", "no executable fits")


class Advice(Case):
    def test_a_missing_profile(self):
        self.refuse("gmon.out: No such file.*_exit", programs.example()[0])

    def test_own_libraries_and_the_cure(self):
        library = self.dir / "libspin.so"
        source = self.write("spin.c", LIBRARY)
        programs.compile_to(library, source, "-shared", "-fPIC")
        user = self.write("user.c", LIBRARY_USER)
        exe = programs.compile_to(self.dir / "exe", user, library)
        done = self.gp_gmon(exe, programs.run(exe))
        self.assertRegex(
            done.stderr, "1 call went into shared libraries.*gprofng collect"
        )

        programs.compile_to(exe, user, source, "-static")
        done = self.gp_gmon("--folded", "-", exe, programs.run(exe))
        self.assertEqual(done.stderr, "")
        self.assertRegex(done.stdout, r"drive;spin \d+")

    def test_time_in_stubs(self):
        exe, real = programs.example()
        listing = subprocess.check_output(["objdump", "-d", exe], text=True)
        stub = int(re.search(r"(\w+) <printf@plt>:", listing)[1], 16)
        leaf = programs.symbols(exe).address["leaf"] + 16
        for in_stub, expected in (2, ""), (25, "20% of the time is in the stubs"):
            profile = programs.symbols(exe).empty_profile(arcs=gmon.read(real).arcs)
            self.write(
                "p", profile.sample(leaf, 100).sample(stub + 4, in_stub).encode()
            )
            notes = self.gp_gmon(exe, "p").stderr
            self.assertEqual(re.sub(".*: note: | that call.*\n", "", notes), expected)
