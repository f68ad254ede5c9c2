# SPDX-License-Identifier: GPL-3.0-or-later
"""Callers that the profile does not record, read from the program's code."""

import collections
import re
import subprocess

from lib import gmon, layouts, programs
from lib.case import Case

NO_ARCS = programs.SOURCES / "no_arcs.c"
LIBRARY_TIME = programs.TESTSUITE.parent / "bench/accuracy/inputs/library_time.c"
FIXED, MOVABLE = ("-fno-pic", "-static"), ("-fPIE", "-pie")
IFUNC = "-DWITH_IFUNC"


class FoldedCase(Case):
    def folded(self, *args):
        """{stack: its share of the time}"""
        lines = self.gp_gmon("--folded", "-", *args).stdout.splitlines()
        stacks = {stack: float(n) for stack, n in (x.rsplit(" ", 1) for x in lines)}
        return {stack: n / sum(stacks.values()) for stack, n in stacks.items()}

    def link(self, target, source, *flags):
        """Return the program, and an empty run whose range is no C library's."""
        exe = self.dir / "exe"
        subprocess.run(
            ["clang", f"--target={target}", "-O2", "-nostdlib", "-fuse-ld=lld", "-w"]
            + ["-Wl,-e,main", *flags, "-o", exe, source],
            check=True,
        )
        header = exe.read_bytes()[:6]
        self.address = {
            name: address & ~1 if re.match("thumb|mips", target) else address
            for name, address in programs.symbols(exe).address.items()
        }
        functions = programs.symbols(exe).functions
        low, high = functions[0][0] & ~15, (functions[-1][1] + 15) & ~15
        order = "<" if header[5] == 1 else ">"
        return exe, layouts.Run(low, high, word=4 * header[4], order=order)


class Processors(FoldedCase):
    def check(self, target, *flags):
        with self.subTest(target=target, flags=flags):
            exe, run = self.link(target, NO_ARCS, *flags)
            expected = {
                "main;calls;called",
                "main;jumps;jumped_to",
                "main;hands_over;callback",
                "main;chosen_variant",
                "in_table",
                "in_table;below_table",
            }
            for stack in expected:
                run.samples[self.address[stack.split(";")[-1]] + 8] = 10
            profile = self.write("gmon.out", layouts.gnu(run))
            # On PowerPC, lld makes each stub a function of its own.
            found = {
                s.replace("__plt_indirect;", "")
                for s in self.folded("--force", exe, profile)
            }
            self.assertEqual(found, expected)

    def check_both(self, target, *flags):
        self.check(target, *flags, *FIXED)
        self.check(target, *flags, *MOVABLE)

    def test_x86(self):
        self.check_both("x86_64-linux-gnu", IFUNC)
        self.check_both("i686-linux-gnu", IFUNC)

    def test_aarch64(self):
        self.check_both("aarch64-linux-gnu", IFUNC)

    def test_arm(self):
        self.check_both("armv7-linux-gnueabihf", IFUNC)
        self.check_both("thumbv7-linux-gnueabihf", IFUNC)
        self.check("thumbv7m-none-eabi")
        self.check("thumbv6m-none-eabi")

    def test_riscv(self):
        self.check_both("riscv64-linux-gnu", IFUNC, "-mno-relax")
        self.check("riscv32-none-elf", "-mno-relax")

    def test_mips(self):
        self.check_both("mips-linux-gnu")
        self.check_both("mipsisa32r6el-linux-gnu")
        self.check_both("mipsel-linux-gnu", "-mmicromips", "-mno-relax-pic-calls")
        self.check("mips64el-linux-gnuabi64", *MOVABLE)

    def test_powerpc(self):
        self.check_both("powerpc64le-linux-gnu", IFUNC)
        self.check("powerpc-linux-gnu", *FIXED)


class MipsArcs(FoldedCase):
    """Each callee is at the return address of its call to mcount."""

    SOURCE = """
        #ifdef __mips_micromips
        .set micromips
        #endif
        .set noreorder
        .macro function name
        .balign 16; .type \\name,@function; \\name: nop
        .endm
        .macro end name
        nop; nop; .size \\name,.-\\name
        .endm
        .globl main
        function _mcount; end _mcount
        function leaf; nop; .space 80; CALL(_mcount); in_leaf: end leaf
        function work; nop; .space 80; CALL(_mcount); in_work: nop; nop; nop
          to_leaf: CALL(leaf); from_work: end work
        function main; CALL(work); from_main: end main
    """

    def check(self, target, call, *flags):
        source = self.write("a.S", f"#define CALL(f) {call}\n{self.SOURCE}")
        exe, run = self.link(target, source, *FIXED, "-mno-abicalls", *flags)
        at, mode = self.address, len(flags)
        run.samples[at["leaf"] + 8] = 1
        run.arcs = [
            (at["from_main"] + mode, at["in_work"] + mode, 1),
            (at["from_work"] + mode, at["in_leaf"] + mode, 5),
        ]
        args = "--stacks", "recorded", exe, self.write("gmon.out", layouts.gnu(run))
        self.assertEqual(self.folded(*args), {"main;work;leaf": 1})
        run.arcs = [(site, callee + 4, count) for site, callee, count in run.arcs]
        self.refuse("does not belong", exe, self.write("moved", layouts.gnu(run)))

    def test_release_6(self):
        for target in "mipsisa32r6-linux-gnu", "mipsisa64r6el-linux-gnuabi64":
            self.check(target, "balc f")
            self.check(target, "jialc $25,0")

    def test_micromips(self):
        for target in "mips-linux-gnu", "mipsel-linux-gnu":
            self.check(target, "jal f; sll $0,$0,0", "-mmicromips")
            self.check(target, "jals f; move $2,$2", "-mmicromips")
            self.check(target, "jalrs16 $25; move $2,$2", "-mmicromips")

    def test_micromips_release_6(self):
        self.check("mipsisa32r6el-linux-gnu", "balc f", "-mmicromips")


class StaticLibraries(FoldedCase):
    def setUp(self):
        super().setUp()
        self.exe, self.path = programs.profiled(
            LIBRARY_TIME, "-O2", "-DCOUNT=30", "-static", "-lm"
        )

    def sampled(self, *names):
        """The real arcs, with 100 samples in each of the functions."""
        profile, symbols = gmon.read(self.path), programs.symbols(self.exe)
        profile.bins.clear()
        for name in names:
            profile.sample(symbols.address[name] + symbols.size[name] // 2, 100)
        return self.write("gmon.out", profile.encode())

    def variant(self, pattern):
        names = programs.symbols(self.exe).address
        return next(name for name in names if re.fullmatch(pattern, name))

    def test_library_time_is_under_the_function_that_caused_it(self):
        power = self.variant(r"__(ieee754_)?pow_(fma|sse2)")
        sine = self.variant(r"__sin_(fma|sse2)")
        profile = self.sampled(power, sine, "by_value", "__mcount_internal")
        experiment = self.convert(self.exe, profile)
        self.assert_exact(experiment, self.exe, profile)
        for viewer in self.viewers():
            rows = viewer.functions(experiment)
            totals = [rows[f].total for f in ("main", "energy", "angles", "order")]
            for total, due in zip(totals, [3, 1, 1, 1]):
                self.assertAlmostEqual(total, due, delta=0.02)
            self.assertRegex(
                viewer.text(experiment, "-header"),
                r"code shows, for 75\.0% of the time",
            )

    def test_the_profiler_stays_at_the_root(self):
        stacks = self.folded(self.exe, self.sampled("_mcount", "__mcount_internal"))
        self.assertEqual(
            {stack.lstrip("_") for stack in stacks},
            {"mcount", "mcount;__mcount_internal"},
        )

    def test_recorded_stacks_use_only_arcs(self):
        sine = self.variant(r"__sin_(fma|sse2)")
        args = "--stacks", "recorded", self.exe, self.sampled(sine)
        self.assertEqual(self.folded(*args), {sine: 1})
        for viewer in self.viewers():
            header = viewer.text(self.convert(*args), "-header")
            self.assertNotIn("program's code", header)

    def test_a_listing_has_no_code_to_read(self):
        sine = self.variant(r"__sin_(fma|sse2)")
        listing = self.write("symbols", subprocess.check_output(["nm", "-S", self.exe]))
        stacks = self.folded("--symbols", listing, self.sampled(sine))
        self.assertEqual(stacks, {sine: 1})

    def test_unknown_mode(self):
        self.refuse("inferred or recorded", "--stacks", "all", self.exe, self.path)


class Evidence(FoldedCase):
    """Only main, ran and never_ran call mcount."""

    SOURCE = """
        volatile int sink;
        #define PLAIN __attribute__ ((no_instrument_function, aligned (16)))
        PLAIN void library (void) { sink++; }
        PLAIN void hot (void) { library (); sink++; }
        PLAIN void wide (void) { asm (".skip 100, 0x90"); library (); sink++; }
        PLAIN void unsampled (void) { library (); sink++; }
        PLAIN void other (void) { sink++; }
        PLAIN void below_table (void) { sink++; }
        PLAIN void between (void) { below_table (); sink++; }
        PLAIN void in_table (void) { between (); sink++; }
        void never_ran (void) { other (); sink++; }
        void ran (void) { hot (); wide (); unsampled (); if (sink < 0) never_ran (); }
        int main (void) { ran (); return 0; }
    """

    def stacks(self, **samples):
        exe = programs.compile_to(self.dir / "exe", self.write("a.c", self.SOURCE))
        profile, address = gmon.read(programs.run(exe)), programs.symbols(exe).address
        profile.bins = collections.Counter()
        for name, count in samples.items():
            profile.sample(address[name] + 4, count)
        return self.folded(exe, self.write("sampled", profile.encode()))

    def test_sites_are_weighed_by_the_samples_near_them(self):
        # The sample in "other" finds no caller, which keeps the search going.
        stacks = self.stacks(library=1000, hot=2, wide=10, other=1)
        weights = {"hot": 2 + 0.05 * 2 + 0.3, "wide": 0.05 * 10 + 0.3, "unsampled": 0.1}
        for name, weight in weights.items():
            due = weight / sum(weights.values()) * 1000 / 1013
            self.assertAlmostEqual(stacks[f"main;ran;{name};library"], due, places=3)

    def test_a_function_that_counts_its_calls_and_has_none_is_no_caller(self):
        self.assertEqual(self.stacks(other=10), {"other": 1})

    def test_no_chain_is_guessed_from_a_function_that_is_in_a_table(self):
        stacks = self.stacks(in_table=1, below_table=1)
        self.assertEqual(stacks.keys(), {"in_table", "below_table"})


class Callbacks(FoldedCase):
    def stack_of(self, exe, path, name):
        profile, symbols = gmon.read(path), programs.symbols(exe)
        profile.bins.clear()
        profile.sample(symbols.address[name] + 8)
        (stack,) = self.folded(exe, self.write("sampled", profile.encode()))
        return stack

    def test_shared_c_library(self):
        source = self.write(
            "a.c",
            """#include <pthread.h>
            #include <stdlib.h>
            int v[9];
            int compare (const void *a, const void *b) { return a < b; }
            void *work (void *p) { qsort (v, 9, sizeof *v, compare); return p; }
            void start (pthread_t *t) { pthread_create (t, 0, work, 0); }
            int main (void) { pthread_t t; start (&t); return pthread_join (t, 0); }""",
        )
        exe = programs.compile_to(self.dir / "exe", source, "-pthread")
        stack = self.stack_of(exe, programs.run(exe), "compare")
        self.assertEqual(stack, "main;start;work;compare")

    def test_openmp_body_from_clang(self):
        source = self.write(
            "a.c",
            """volatile int sink;
            __attribute__ ((noinline)) void solve (void) {
            #pragma omp parallel
              for (int i = 0; i < 99; i++) sink++;
            }
            int main (void) { solve (); return sink; }""",
        )
        flags = "-Xclang", "-fopenmp", "-Wl,--unresolved-symbols=ignore-all"
        exe, run = self.link("x86_64-linux-gnu", source, *flags, *MOVABLE)
        (body,) = (name for name in self.address if "omp_outlined" in name)
        run.samples[self.address[body] + 8] = 1
        stacks = self.folded("--force", exe, self.write("gmon.out", layouts.gnu(run)))
        self.assertEqual(stacks, {f"main;solve;{body}": 1})
