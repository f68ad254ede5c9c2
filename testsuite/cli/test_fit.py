# SPDX-License-Identifier: GPL-3.0-or-later
"""Profiles that are no good, and programs that they do not belong to."""

import dataclasses
import gzip
import json
import os
import subprocess

from lib import gmon, programs, targets
from lib.case import Case, slow


def moved(profile, bias):
    arcs = [(site + bias, callee + bias, count) for site, callee, count in profile.arcs]
    return dataclasses.replace(
        profile, low=profile.low + bias, high=profile.high + bias, arcs=arcs
    )


class BadInput(Case):
    def test_each_cause_is_named(self):
        exe, real = programs.example()
        data = real.read_bytes()
        nothing = programs.symbols(exe).empty_profile().encode()
        for content, pattern in [
            (b"", "empty"),
            (data[:-3], r"cut short.*\d{4}|\d{4}.*cut short"),
            (b"hello, world\n" * 9, "not a"),
            (nothing, "no samples and no calls"),
        ]:
            self.refuse(f"bad: .*({pattern})", exe, self.write("bad", content).name)
        self.refuse("missing: No such file", exe, "missing")
        self.refuse("missing: .*No such file", "missing", real)
        self.refuse("a.out: .*No such file")
        self.refuse(r"\.: .*directory", exe, ".")

    @slow
    def test_size_limit_holds_after_gunzip_too(self):
        os.truncate(self.write("large", b"gmon"), 2**30 + 1)
        self.write("large.gz", gzip.compress(bytes(2**20)) * 1025)
        for name in ["large", "large.gz"]:
            done = self.gp_gmon(programs.example()[0], name, status=1)
            self.assertIn(f"{name}: larger than the limit of 1024 MiB", done.stderr)

    def test_swapped_operands(self):
        exe, profile = programs.example()
        self.refuse("swapped", profile, exe)
        self.refuse("Name its executable before it", profile)
        self.refuse("swapped", "--info", exe, profile)

    def test_stripped(self):
        exe, profile = programs.example()
        subprocess.run(["strip", "-o", self.dir / "bare", exe], check=True)
        self.refuse("bare: stripped.*--symbols", "bare", profile)
        for viewer in self.viewers():
            total = viewer.functions(self.convert("--force", "bare", profile))[
                "<Total>"
            ]
            self.assertAlmostEqual(total.self, gmon.read(profile).seconds)


class WrongProgram(Case):
    def test_every_other_build_is_refused(self):
        flags = [
            (),
            ("-O0",),
            ("-no-pie",),
            ("-static",),
            ("-fuse-ld=gold",),
            ("-fuse-ld=lld",),
        ]
        builds = [programs.example(*each) for each in flags]
        for exe, own in builds:
            for _, profile in builds:
                if profile != own:
                    self.refuse(
                        "gmon.out does not belong to .*exe: .*0x.*--force", exe, profile
                    )

    def test_program_without_pg(self):
        subprocess.run(
            ["gcc", "-O1", "-o", self.dir / "plain", programs.WORKLOADS / "cross.c"],
            check=True,
        )
        self.refuse("does not belong", "plain", programs.example()[1])

    def test_a_larger_stripped_program_does_not_fit(self):
        source = self.write("big.c", 'int main () { asm (".fill 65536, 1, 0x90"); }')
        exe = programs.compile_to(self.dir / "big", source, "-s")
        info = self.gp_gmon("--info", programs.example()[1], exe).stdout
        self.assertRegex(info, "fits: +no\nreason: +the profiled code ends")

    def test_rebuild_of_equal_size(self):
        parts = [
            "void small (void) { sink++; }",
            "void large (void) { " + "sink++; " * 20 + "}",
        ]
        for name, order in [("old", parts), ("new", parts[::-1])]:
            text = (
                "volatile int sink;\n"
                + "\n".join(order)
                + "\nint main () { small (); large (); }"
            )
            programs.compile_to(self.dir / name, self.write(f"{name}.c", text))
        ends = {
            programs.symbols(self.dir / name).address["etext"]
            for name in ["old", "new"]
        }
        self.assertEqual(len(ends), 1)
        self.refuse("1 of 2 called addresses", "new", programs.run(self.dir / "old"))

    def test_rebuild_that_moves_most_functions_by_a_few_bytes(self):
        pad = 'asm ("nop; nop");'
        for name, first, last in [("old", pad, ""), ("new", "", pad)]:
            text = "volatile int sink;\n"
            for i in range(8):
                text += f"void f{i} (void) {{ sink = {i}; {'' if i else first} }}\n"
            calls = "".join(f"f{i} (); " for i in range(8))
            text += f"int main () {{ {calls} {last} }}"
            programs.compile_to(self.dir / name, self.write(f"{name}.c", text), "-O0")
        for exe, writer in [("new", "old"), ("old", "new")]:
            profile = programs.run(self.dir / writer)
            self.refuse(f"belong to {exe}: 7 of 8 called addresses", exe, profile)

    def test_a_range_given_to_monstartup_need_not_end_at_etext(self):
        source = self.write(
            "own.c",
            """#include <sys/gmon.h>
            extern char __executable_start;
            volatile int sink;
            __attribute__ ((noinline)) void inner (void) { sink++; }
            __attribute__ ((noinline)) void outer (void) { inner (); sink++; }
            int main (void) {
              monstartup ((long) &__executable_start, (long) main + 256);
              outer (); outer (); _mcleanup (); }""",
        )
        programs.compile_to(self.dir / "own.o", source, "-c")
        for flag in ["-pie", "-static"]:
            subprocess.run(["gcc", flag, "own.o"], cwd=self.dir, check=True)
            experiment = self.convert("a.out", programs.run(self.dir / "a.out"))
            for viewer in self.viewers():
                self.assertEqual(viewer.functions(experiment)["inner"].calls, 2)

    def test_other_word_size_and_byte_order(self):
        exe, _ = programs.example()
        other = (
            gmon.Profile(0, 0x800, word=4, order=">").sample(0x700).call(0x600, 0x650)
        )
        self.refuse(
            "32-bit.*64-bit.*big-endian", exe, self.write("other", other.encode())
        )

    def test_another_word_size_alone_is_a_reason(self):
        exe, real = programs.example()
        narrow = programs.symbols(exe).empty_profile(word=4, arcs=gmon.read(real).arcs)
        self.refuse("word size differs", exe, self.write("narrow", narrow.encode()))

    def test_force(self):
        exe, profile = programs.example("-O0")[0], programs.example()[1]
        self.assertIn(
            "--force", self.gp_gmon("--force", "-o", "run.er", exe, profile).stderr
        )
        for viewer in self.viewers():
            total = viewer.functions(self.dir / "run.er")["<Total>"]
            self.assertEqual(
                (total.self, total.calls),
                (round(gmon.read(profile).seconds, 3), 141000),
            )
            self.assertIn("does not belong", viewer.header(self.dir / "run.er"))


class CallSites(Case):
    """Two functions of one size change places, so every address stays valid."""

    def builds(self, main, *flags):
        functions = [
            f"double {name} (long n) {{ double x = 2; while (n--) x = {top} / x; "
            "return x; }\n"
            for name, top in [("hot", 3), ("cold", 5)]
        ]
        for name, order in ("old", functions), ("new", functions[::-1]):
            source = self.write(f"{name}.c", "".join(order) + main)
            programs.compile_to(self.dir / name, source, *flags)
        return programs.run(self.dir / "old")

    def check(self, main, *flags):
        profile = self.builds(main, *flags)
        self.convert("old", profile)
        cause = "belong to new: the code at 0x.* calls hot, but .* from there to cold"
        self.refuse(cause, "new", profile)

    def test_both_ran(self):
        main = """double solver (int c) { return hot (c) + 1; }
            double logger (int c) { return cold (c) + 1; }
            int main (int c, char **v) { return solver (c) + logger (c) < 0; }"""
        for flags in ["-O1"], ["-O0", "-no-pie"], ["-Os", "-static"]:
            self.check(main, *flags)

    def test_the_other_never_ran(self):
        for flags in [], ["-mfentry"]:
            self.check("int main (int c, char **v) { return hot (c) < 0; }", *flags)

    def test_beside_a_call_that_agrees(self):
        self.check(
            """void idle (void) { asm (""); }
            int main (void) { asm (".p2align 4"); idle (); return hot (1) < 0; }"""
        )

    def test_a_lost_call_before_a_tail_call_is_no_evidence(self):
        """Threads lose calls, and then only the tail call's arc is left."""
        source = programs.SOURCES / "lost_calls.c"
        for flags in (
            [],
            ["-static"],
            ["-mindirect-branch=thunk"],
            ["-mindirect-branch=thunk-inline"],
        ):
            exe = programs.compile_to(self.dir / "exe", source, "-O2", *flags)
            whole, symbols = gmon.read(programs.run(exe)), programs.symbols(exe)
            arcs = [arc for arc in whole.arcs if symbols.name_at(arc[1]) == "last"]
            self.assertEqual(len(arcs), 4)
            self.write("lossy", dataclasses.replace(whole, arcs=arcs).encode())
            info = self.gp_gmon("--info", "lossy", exe).stdout
            self.assertRegex(info, "evidence: +full")

    def test_a_coroutine_with_a_made_up_return_address(self):
        """That of on_return, whose call of fatal is in the same bucket."""
        text = """#include <stdlib.h>
            volatile int sink;
            __attribute__ ((noipa)) void fatal (void) { sink = 0; }
            void on_return (void) { fatal (); sink++; }
            void task (void) { exit (0); }
            void *stack[8192];
            int main (void) {
              stack[8188] = task; stack[8189] = on_return;
              asm ("mov %0, %%rsp; ret" : : "r" (stack + 8188) : "memory"); }"""
        exe = programs.compile_to(self.dir / "exe", self.write("a.c", text), "-O2")
        info = self.gp_gmon("--info", programs.run(exe), exe).stdout
        self.assertRegex(info, "(?s)calls: +1\n.*evidence: +full")

    def test_on_other_processors(self):
        for name in "aarch64", "arm", "thumb", "riscv64", "s390x", "i686":
            target = targets.unpack(name, self.dir / name)
            profile, name_at = target.profile, target.symbols.name_at
            place = {name_at(callee): callee for _, callee, _ in profile.arcs}
            other = {place["leaf"]: place["odd"], place["odd"]: place["leaf"]}
            profile.arcs = [(a, other.get(b, b), n) for a, b, n in profile.arcs]
            self.write("p", profile.encode())
            self.refuse(f"{name}/exe: the code at .* calls", target.exe, "p")


class LoadBias(Case):
    def check(self, profile, bias, *options):
        exe, _ = programs.example()
        experiment = self.convert(
            *options, exe, self.write("gmon.out", moved(profile, bias).encode())
        )
        self.assert_exact(experiment, exe, profile)
        for viewer in self.viewers():
            self.assertIn(f"load bias of {bias:#x}", viewer.header(experiment))

    def profile(self, low, high=None):
        exe, real = programs.example()
        symbols, raw = programs.symbols(exe), gmon.read(real)
        profile = gmon.Profile(
            symbols.address[low] // 16 * 16, high or raw.high, arcs=raw.arcs
        )
        return profile.sample(symbols.address["leaf"] + 16, 40)

    def test_old_glibc_pie(self):
        self.check(self.profile("_start"), 0x55D0C8A4B000)

    def test_without_arcs(self):
        self.check(dataclasses.replace(self.profile("_start"), arcs=[]), 0x55D0C8A4B000)

    def test_range_of_the_programs_own_choice(self):
        exe, real = programs.example("-Wl,-u,monstartup")
        leaf = programs.symbols(exe).address["leaf"]
        own = gmon.Profile(leaf // 16 * 16, 0x2000, arcs=gmon.read(real).arcs)
        self.write("gmon.out", moved(own.sample(leaf + 16, 40), 0x20000000).encode())
        self.assert_exact(self.convert(exe), exe, own)
        self.refuse("does not belong", programs.example()[0], "gmon.out")

    def test_a_shift_within_a_page_is_another_build(self):
        self.write("gmon.out", moved(self.profile("_start"), 0x3FFFE0).encode())
        self.refuse("does not belong", programs.example()[0], "gmon.out")

    def test_callees_just_past_their_entries_are_no_sign_of_a_bias(self):
        text = ".globl _start\n" + "".join(
            f".type {name}, @function\n{name}: .fill 32, 1, 0x90\n.size {name}, 32\n"
            for name in ["_start", "a", "b", "c"]
        )
        command = ["gcc", "-nostdlib", "-static", self.write("bare.s", text)]
        subprocess.run(command, cwd=self.dir, check=True)
        at = programs.symbols(self.dir / "a.out").address
        profile = gmon.Profile(at["_start"], at["c"] + 32 + 8).sample(at["b"] + 4, 100)
        for name in "abc":
            profile.call(at["_start"] + 21, at[name] + 8)
        experiment = self.convert("a.out", self.write("gmon.out", profile.encode()))
        for viewer in self.viewers():
            self.assertEqual(viewer.functions(experiment)["b"].self, 1)
            self.assertNotIn("load bias", viewer.header(experiment))

    def test_given_bias(self):
        self.check(self.profile("_start"), 0x1230, "--load-bias", "0x1230")
        self.refuse("does not belong", "--load-bias=0x1000", *programs.example())


class Info(Case):
    def test_json(self):
        exe, profile = programs.example()
        raw = gmon.read(profile)
        info = json.loads(self.gp_gmon("--info", "--json", profile, exe).stdout)
        expected = {
            "format": "gnu",
            "word_size": 64,
            "byte_order": "little",
            "rate": 100,
            "range": {"low": "0x0", "high": hex(raw.high)},
            "samples": sum(raw.bins.values()),
            "arcs": len(raw.arcs),
            "calls": raw.calls,
            "fits": True,
        }
        self.assertEqual({key: info[key] for key in expected}, expected)
        self.assertEqual(list(self.dir.iterdir()), [])

    def test_text(self):
        _, profile = programs.example()
        self.assertNotIn("fits", self.gp_gmon("--info", profile).stdout)
        text = self.gp_gmon("--info", profile, programs.example("-O0")[0]).stdout
        self.assertRegex(
            text,
            r"(?s)format: +gnu\n.*calls: +141000\n.*fits: +no\nreason: +the",
        )
