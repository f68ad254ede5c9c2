# SPDX-License-Identifier: GPL-3.0-or-later
"""The callers that mcount misses, and the range of every inclusive time."""

import collections
import itertools
import json
import random
import re
import subprocess

from lib import gmon, layouts, programs, tools
from lib.browser import needs_browser, pages
from lib.case import Case, slow

CALLERS = programs.SOURCES / "callers.c"


class TableCase(Case):
    def table(self, *args, stderr="^$"):
        """Return {name: function}, with values as per cent of the total."""
        done = self.gp_gmon("--json", *args)
        self.assertRegex(done.stderr, stderr)
        self.json = json.loads(done.stdout)
        self.notes = " ".join(self.json["notes"])
        for function in self.json["functions"]:
            # Code outside the profiled range has only lower bounds.
            total = self.json["total"]
            unknown = {"inclusive_min": 0, "inclusive": 0, "inclusive_max": total}
            low, estimate, high = (
                round(
                    100 * (value if function[key] is None else function[key]) / total, 6
                )
                for key, value in unknown.items()
            )
            self.assertTrue(low <= estimate <= high, function)
            function.update(share=estimate, range=(low, high))
        return {function["name"]: function for function in self.json["functions"]}

    def resampled(self, program, *names, offset=None):
        """The real arcs, with 100 samples at the end of each function."""
        exe, path = program
        profile, symbols = gmon.read(path), programs.symbols(exe)
        profile.bins.clear()
        for name in names:
            into = symbols.size[name] - 4 if offset is None else offset
            profile.sample(symbols.address[name] + into, 100)
        return exe, self.write("sampled", profile.encode())

    def from_graph(self, calls, samples):
        profile = programs.from_graph(self.dir / "exe", calls, samples)
        return self.dir / "exe", self.write("gmon.out", profile.encode())


class LibraryCallers(TableCase):
    def setUp(self):
        super().setUp()
        self.program = programs.profiled(CALLERS, "-O2", "-fopenmp", "-lm")

    def check(self, sampled, true_caller, other_caller, least, **options):
        rows = self.table(*self.resampled(self.program, sampled, **options))
        self.assertGreaterEqual(rows[true_caller]["share"], least)
        self.assertEqual(rows[true_caller]["range"], (0, 100))
        self.assertEqual(rows[other_caller]["range"], (0, 100))
        self.assertIn(f"`{true_caller}`", self.notes)
        return rows

    def test_a_thread_calls_a_library_without_arcs(self):
        rows = self.check("checksum", "worker", "read_config", 95)
        self.assertEqual(rows["start_worker"]["share"], rows["worker"]["share"])
        self.assertIsNone(rows["checksum"]["calls"])

    def test_an_openmp_loop_calls_a_library_without_arcs(self):
        self.check("kernel", "solve", "setup", 95)

    def test_a_comparator_also_has_a_recorded_call(self):
        rows = self.check("compare", "sort_records", "check_ends", 99)
        self.assertEqual(rows["compare"]["calls"], 1)
        self.assertTrue(rows["compare"]["uncounted_calls"])
        self.assertNotIn("uncounted_calls", rows["check_ends"])
        names = list(rows)
        kinds = {
            names[edge["caller"]]: edge["kind"]
            for edge in self.json["edges"]
            if names[edge["callee"]] == "compare"
        }
        self.assertEqual(kinds, {"sort_records": "inferred", "check_ends": "recorded"})

    def test_a_threads_function_also_has_a_recorded_call(self):
        self.check("share", "run_parallel", "do_remainder", 75)

    def test_a_threads_function_ends_in_a_jump(self):
        self.check("behind_jump", "run_parallel", "do_remainder", 75)

    def test_main_is_in_no_arc(self):
        source = self.write(
            "a.c",
            """#include <pthread.h>
            volatile int sink;
            __attribute__ ((no_instrument_function)) void library (void) { sink++; }
            void step (void) { sink++; }
            void *other (void *p) { step (); return p; }
            void *work (void *p) { library (); return p; }
            int main (void) {
              pthread_t t;
              pthread_create (&t, 0, other, 0); pthread_join (t, 0);
              pthread_create (&t, 0, work, 0); return pthread_join (t, 0);
            }""",
        )
        exe = programs.compile_to(self.dir / "exe", source)
        rows = self.table(*self.resampled((exe, programs.run(exe)), "library"))
        self.assertEqual(rows["work"]["range"], (100, 100))
        self.assertEqual(rows["main"]["range"], (100, 100))

    def test_a_trampoline_runs_the_function_that_it_is_given(self):
        source = self.write(
            "a.c",
            """#include <assert.h>
            #include <pthread.h>
            volatile int sink;
            void leaf (void) { assert (sink >= 0); sink++; }
            void work (void) { sink++; }
            void *trampoline (void *f) { ((void (*) (void)) f) (); return 0; }
            int main (void) {
              pthread_t t;
              leaf ();
              pthread_create (&t, 0, trampoline, work); return pthread_join (t, 0);
            }""",
        )
        exe = programs.compile_to(self.dir / "exe", source)
        rows = self.table(*self.resampled((exe, programs.run(exe)), "work", "leaf"))
        self.assertEqual(rows["trampoline"]["share"], 50)
        self.assertNotIn("uncounted_calls", rows["work"])
        self.assertEqual(rows["leaf"]["range"], (50, 50))

    def test_std_thread(self):
        source = programs.SOURCES / "std_threads.cc"
        for flags in ["-O2", "-finline"], ["-O0"]:
            program = programs.profiled(source, *flags, compiler="g++")
            # Without optimisation, the calls within each thread are recorded.
            least = 75 if "-O2" in flags else 50
            for kind, other in ("pointer", "lambda"), ("lambda", "pointer"):
                with self.subTest(flags=flags, kind=kind):
                    rows = self.table(*self.resampled(program, f"by_{kind}"))
                    self.assertGreaterEqual(rows[f"start_{kind}"]["share"], least)
                    self.assertEqual(rows[f"start_{other}"]["share"], 0)
                    self.assertEqual(rows["do_remainder"]["range"], (0, 100))

    def test_a_stored_handler_may_have_any_caller(self):
        rows = self.table(*self.resampled(self.program, "handler"))
        self.assertEqual(rows["call_stored"]["share"], 100)
        self.assertEqual(rows["call_stored"]["range"], (0, 100))
        self.assertNotIn("uncounted_calls", rows["handler"])

    def test_time_in_a_prologue_shows_unrecorded_calls(self):
        rows = self.check("handler", "install", "call_stored", 99, offset=4)
        self.assertTrue(rows["handler"]["uncounted_calls"])

    def test_a_neighbours_samples_show_no_calls(self):
        flags = "-O2", "-falign-functions=1", "-fopenmp", "-lm"
        program = programs.profiled(CALLERS, *flags)
        rows = self.table(*self.resampled(program, "handler", offset=0))
        self.assertGreater(rows["handler"]["share"], 0)
        self.assertNotIn("uncounted_calls", rows["handler"])

    def test_a_thread_loses_the_arc_of_a_call_through_a_pointer(self):
        source = self.write(
            "a.c",
            """#include <pthread.h>
            volatile int sink;
            void work (void) { sink++; }
            void (*volatile pointer) (void) = work;
            void step (void) { sink++; }
            void *worker (void *p) { step (); if (sink < 0) pointer (); return p; }
            int main (void) {
              pthread_t t;
              pointer ();
              pthread_create (&t, 0, worker, 0); return pthread_join (t, 0);
            }""",
        )
        exe = programs.compile_to(self.dir / "exe", source)
        rows = self.table(*self.resampled((exe, programs.run(exe)), "work"))
        self.assertEqual(rows["worker"]["range"], (0, 100))

    def test_a_comparator_with_one_user_is_exact(self):
        rows = self.table(*self.resampled(self.program, "only_sorted_by", "react"))
        self.assertEqual(rows["sort_records"]["range"], (50, 50))
        self.assertEqual(rows["react"]["range"], (50, 50))
        self.assertNotIn("Uncertain", self.notes)

    def test_recorded_stacks_still_allow_for_the_true_caller(self):
        sampled = self.resampled(self.program, "compare", "only_sorted_by")
        rows = self.table("--stacks", "recorded", *sampled)
        self.assertEqual(rows["check_ends"]["share"], 50)
        self.assertEqual(rows["check_ends"]["range"], (0, 50))
        self.assertEqual(rows["sort_records"]["range"], (0, 100))

    def test_without_code_any_function_may_be_the_caller(self):
        exe, profile = self.resampled(self.program, "checksum", "react")
        listing = self.write("symbols", subprocess.check_output(["nm", "-S", exe]))
        rows = self.table("--symbols", listing, profile)
        self.assertEqual(rows["setup"]["range"], (0, 50))
        self.assertEqual(rows["react"]["range"], (50, 100))

    def test_calls_into_shared_libraries_are_listed(self):
        rows = self.table(*self.resampled(self.program, "react"))
        self.assertEqual(rows["react"]["unmeasured_calls"], ["exp", "pow"])
        self.assertNotIn("unmeasured_calls", rows["check_ends"])
        program = programs.profiled(CALLERS, "-O2", "-fno-plt", "-fopenmp", "-lm")
        rows = self.table(*self.resampled(program, "react"))
        self.assertEqual(rows["react"]["unmeasured_calls"], ["exp", "pow"])
        self.assertNotIn("unmeasured_calls", rows["check_ends"])


class Libraries(TableCase):
    """`run` makes a library call `work`, which `check` also calls, but only once."""

    LIBRARY = """void work (void) __attribute__ ((weak));
        void by_name (void) { work (); }
        double relax (double x) { return x / 2; }
        double settle (double x) { return x / 3; }"""

    def rows(self, text, *flags, name="a.c", hot="work", **options):
        compiler = "g++" if name.endswith(".cc") else "gcc"
        source = self.write(name, "volatile int sink;\n" + text)
        exe = programs.compile_to(self.dir / "exe", source, *flags, compiler=compiler)
        return self.table(*self.resampled((exe, programs.run(exe)), hot), **options)

    def library(self, *flags):
        path, source = self.dir / "libwork.so", self.write("work.c", self.LIBRARY)
        subprocess.run(
            ["gcc", "-shared", "-fPIC", *flags, "-o", path, source], check=True
        )
        return path

    def assert_undecided(self, rows, *names):
        for name in names:
            self.assertEqual(rows[name]["range"], (0, 100), name)

    def test_an_exported_function(self):
        text = """#include <stdio.h>
            void by_name (void);
            void work (void) { sink++; }
            void check (void) { work (); sink++; }
            void run (void) { by_name (); sink++; }
            void print (void) { printf ("%d", sink); }
            int main (void) { check (); run (); print (); return 0; }"""
        for flags in [], ["-fno-plt"], ["-no-pie", "-fno-pic"], ["-rdynamic"]:
            with self.subTest(flags):
                rows = self.rows(text, self.library(), *flags)
                self.assert_undecided(rows, "run", "check")
                self.assertEqual(rows["print"]["range"], (0, 0))
                is_marked = rows["work"].get("uncounted_calls", False)
                self.assertEqual(is_marked, flags != ["-rdynamic"])

    def test_a_replaced_operator_new(self):
        text = """#include <cstdlib>
            #include <string>
            void *operator new (size_t n) { sink++; return malloc (n); }
            int *volatile kept;
            void check () { kept = new int; }
            void run () { std::string s; s.reserve (100); }
            int main () { check (); run (); }"""
        rows = self.rows(
            text,
            "-finline",
            "-fno-inline-functions-called-once",
            name="a.cc",
            hot="_Znwm",
        )
        self.assert_undecided(rows, "run()", "check()")

    def test_a_replaced_malloc(self):
        text = """#include <string.h>
            void *__libc_malloc (size_t), *volatile kept;
            void *malloc (size_t n) { void *p = __libc_malloc (n); sink++; return p; }
            void check (void) { kept = malloc (1); }
            void run (void) { kept = strdup (kept = "text"); }
            int main (void) { check (); run (); return 0; }"""
        rows = self.rows(text, "-fno-builtin", hot="malloc")
        self.assert_undecided(rows, "run", "check")

    def test_a_virtual_function_that_the_program_also_calls(self):
        text = """#include <ostream>
            struct Sink : std::streambuf
            { int overflow (int c) override { sink++; return c; } } buffer;
            std::ostream *out;
            void run () { *out << "text"; }
            void check () { out->rdbuf ()->sputc ('x'); }
            int main () { out = new std::ostream (&buffer); run (); check (); }"""
        rows = self.rows(text, "-O0", name="a.cc", hot="_ZN4Sink8overflowEi")
        self.assert_undecided(rows, "run()", "check()")

    def test_the_c_librarys_own_calls_and_their_tail_calls(self):
        head = """int work (void) { sink++; return sink < 0; }
            int (*volatile pointer) (void) = work;
            void check (void) { pointer (); sink++; }
            int relay (void) { return work (); }
            """
        plain = "int main (void) { check (); return sink < 0; }"
        for text in (
            "int main (void) { check (); return work (); }",
            "int main (void) { check (); return relay (); }",
            "int main (void) { check (); return pointer (); }",
            "__attribute__ ((constructor)) void early (void) { work (); }" + plain,
            "__attribute__ ((destructor)) void late (void) { work (); }" + plain,
            "__attribute__ ((constructor)) int work (void);" + plain,
        ):
            for flags in [], ["-no-pie", "-fno-pic"], ["-fuse-ld=lld"]:
                with self.subTest(text, flags=flags):
                    rows = self.rows(head + text, "-O2", "-fno-ipa-icf", *flags)
                    self.assert_undecided(rows, "check")
                    if "pointer" not in text:
                        self.assertTrue(rows["work"]["uncounted_calls"])

    def test_a_globals_destructor_ends_in_a_jump(self):
        text = """void work () { sink = sink + 1; }
            void check () { work (); sink = 0; }
            struct Log { ~Log (); } journal;
            Log::~Log () { work (); }
            int main () { check (); return sink; }"""
        rows = self.rows(text, "-O2", name="a.cc", hot="_Z4workv")
        self.assert_undecided(rows, "check()")

    def test_a_call_that_was_made_while_counting_was_off(self):
        text = """void moncontrol (int);
            void work (void) { moncontrol (1); sink++; }
            void run (void) { work (); sink++; }
            void check (void) { work (); sink++; }
            int main (void) { moncontrol (0); run (); check (); return 0; }"""
        self.assert_undecided(self.rows(text), "check")

    POINTERS = """#include <math.h>
        #include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        int work (const void *a, const void *b) { return sink++; }
        __typeof__ (work) *volatile pointer = work;
        __typeof__ (qsort) *volatile sort;
        char pair[2];
        void idle (int number) {}
        void check (void) { pointer (0, 0); sink++; }
        void run (void) { %s; sink++; }
        int main (void) { run (); check (); return 0; }"""

    def test_the_c_library_calls_back_only_where_it_is_known_to(self):
        ranges = {
            'printf ("%f", exp (sink))': ((0, 0), (100, 100)),
            "if (sink) exit (1)": ((0, 0), (100, 100)),
            "qsort (pair, 2, 1, pointer)": ((0, 100), (0, 100)),
            "sort = qsort; sort (pair, 2, 1, pointer)": ((0, 100), (0, 100)),
            "signal (SIGINT, (void *) pointer)": ((0, 0), (0, 100)),
            "signal (SIGINT, (void *) work)": ((0, 0), (0, 100)),
            "signal (SIGINT, idle)": ((0, 0), (100, 100)),
            "atexit ((void *) idle); if (sink) exit (1)": ((0, 0), (100, 100)),
            "atexit ((void *) work); if (sink) exit (1)": ((0, 100), (0, 100)),
            "atexit ((void *) pointer)": ((0, 0), (0, 100)),
            "atexit ((void *) pointer); if (sink) exit (1)": ((0, 100), (0, 100)),
        }
        variants = [[], ["-fno-plt"], ["-no-pie", "-fno-pic"]]
        for (call, due), flags in itertools.product(ranges.items(), variants):
            with self.subTest(call, flags=flags):
                rows = self.rows(self.POINTERS % call, "-lm", *flags)
                self.assertEqual((rows["run"]["range"], rows["check"]["range"]), due)

    def test_no_plt_changes_nothing(self):
        text = self.POINTERS % "qsort (pair, 2, 1, work)"
        for flags in [], ["-fno-plt"], ["-fno-plt", "-fuse-ld=lld"]:
            rows = self.rows(text, *flags)
            self.assertGreater(rows["run"]["share"], 99)
            self.assertEqual(rows["run"]["unmeasured_calls"], ["qsort"])
            self.assertTrue(rows["work"]["uncounted_calls"])

    def test_calls_into_a_library_that_counts_them(self):
        text = """double relax (double), settle (double);
            void work (void) { sink = relax (sink); }
            void rest (void) { sink = settle (sink); }
            int main (void) { work (); work (); rest (); return 0; }"""
        named = {"relax@plt": 2, "settle@plt": 1}
        for flags, due in (
            ([], named),
            (["-no-pie"], named),
            (["-fno-plt"], {"<plt>": 3}),
        ):
            rows = self.rows(
                text, self.library("-pg"), *flags, stderr="shared libraries"
            )
            self.assertNotIn("<Unknown>", rows)
            self.assertEqual({name: rows[name]["calls"] for name in due}, due)
            self.assertEqual({rows[name]["self"] for name in due}, {None})
        experiment = self.convert(self.dir / "exe", "sampled")
        for viewer in self.viewers():
            self.assertEqual(viewer.functions(experiment)["<plt>"].calls, 3)


class CallInstructions(TableCase):
    def callers_of(self, callee):
        names = [function["name"] for function in self.json["functions"]]
        return {
            names[edge["caller"]]: edge["kind"]
            for edge in self.json["edges"]
            if names[edge["callee"]] == callee
        }

    def test_an_argument_is_taken_for_the_return_address(self):
        """clang up to 19 passes mcount the callee's first argument on AArch64."""
        tools.need("aarch64-linux-gnu-gcc")
        source = self.write(
            "a.c",
            """volatile int sink;
            void before (void) { sink++; }
            void neighbour (void) { before (); }
            void other (void) { sink++; }
            void apply (void (*f) (void)) { f (); sink++; }
            void step (void) { apply (other); apply (neighbour); sink++; }
            int main (void) { step (); return 0; }""",
        )
        exe = self.dir / "exe"
        programs.compile_to(exe, source, "--target=aarch64-linux-gnu", compiler="clang")
        command = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", exe]
        subprocess.run(command, cwd=self.dir, check=True)
        if len(gmon.read(self.dir / "gmon.out").arcs) > 4:
            self.skipTest("this clang passes the return address")
        sampled = self.resampled((exe, self.dir / "gmon.out"), "apply")
        rows = self.table(*sampled, stderr="clang")
        self.assertEqual(self.callers_of("apply"), {"step": "inferred"})
        self.assertEqual(rows["step"]["range"][1], 100)
        self.assertEqual(rows["apply"]["self"], self.json["total"])
        self.assertEqual(rows["apply"]["calls"], 2)
        self.assertTrue(rows["apply"]["uncounted_calls"])

    def test_a_static_programs_signal_handler(self):
        """Its return address is that of the code that ends the signal."""
        source = self.write(
            "a.c",
            """#include <signal.h>
            volatile int sink;
            void handler (int number) { sink++; }
            int main (void) { signal (SIGINT, handler); return raise (SIGINT); }""",
        )
        exe = programs.compile_to(self.dir / "exe", source, "-static")
        rows = self.table(*self.resampled((exe, programs.run(exe)), "handler"))
        self.assertEqual(self.callers_of("handler"), {})
        self.assertEqual((rows["handler"]["calls"], rows["handler"]["share"]), (1, 100))
        self.assertRegex(self.notes, "no call instruction .* 1 call, .* signal handler")


class StaticProgram(TableCase):
    def test_any_caller_of_memcpy_may_have_all_its_time(self):
        source = self.write(
            "a.c",
            """#include <string.h>
            char from[99], to[99];
            volatile int size = 40;
            void snapshot (void) { memcpy (to, from, size); size++; }
            void compute (void) { memcpy (to, from, size); size--; }
            void idle (void) { size++; }
            int main (void) { snapshot (); compute (); idle (); return 0; }""",
        )
        exe = programs.compile_to(self.dir / "exe", source, "-static")
        copy = "__memmove_sse2_unaligned_erms"
        rows = self.table(*self.resampled((exe, programs.run(exe)), "compute", copy))
        self.assertLess(rows["snapshot"]["share"], 1)
        self.assertEqual(rows["snapshot"]["range"], (0, 50))
        self.assertEqual(rows["compute"]["range"], (50, 100))
        self.assertEqual(rows["idle"]["range"], (0, 0))
        self.assertNotIn("unmeasured_calls", rows["compute"])


class Graphs(TableCase):
    SHARED = {
        ("main", "lookup"): 1,
        ("main", "insert"): 1,
        ("lookup", "probe"): 99,
        ("insert", "probe"): 1,
    }

    def test_wide_estimates_are_named(self):
        args = self.from_graph(self.SHARED, {"probe": 98, "main": 2})
        note = "`lookup` 97%: between 0% and 98%; `insert` 1%: between 0% and 98%."
        self.convert(*args)
        for viewer in self.viewers():
            self.assertIn(note, viewer.text(self.dir / "run.er", "-header"))

    def test_a_tree_is_exact_and_silent(self):
        calls = {("main", "a"): 1, ("a", "b"): 9, ("b", "b"): 5, ("main", "c"): 2}
        rows = self.table(*self.from_graph(calls, {"a": 10, "b": 30, "c": 60}))
        ranges = {name: row["range"] for name, row in rows.items()}
        due = {"main": (100, 100), "a": (40, 40), "b": (30, 30), "c": (60, 60)}
        self.assertEqual(ranges, due)
        self.assertNotIn("Uncertain", self.notes)

    def test_the_cost_of_counting_calls_is_noted(self):
        for calls, is_noted in (10**9, True), (10**7, False):
            self.table(*self.from_graph({("main", "tiny"): calls}, {"tiny": 100}))
            note = f"mcount took to count {calls} calls, which was more than all"
            self.assertEqual(note in self.notes, is_noted)

    def test_a_cycle_is_dominated_by_its_entry(self):
        calls = {("main", "a"): 1, ("a", "b"): 9, ("b", "a"): 5, ("b", "c"): 2}
        rows = self.table(*self.from_graph(calls, dict.fromkeys(["main", *"abc"], 25)))
        self.assertEqual(rows["a"]["range"], (75, 75))
        self.assertEqual(rows["b"]["range"], (50, 75))

    def test_files_kept_apart_have_the_ranges_of_their_sum(self):
        exe, path = self.from_graph(self.SHARED, {"probe": 30, "lookup": 70})
        for options in [], ["--per-file"]:
            rows = self.table(*options, exe, path, path)
            self.assertEqual(rows["lookup"]["range"], (70, 100))

    def two_ranks(self):
        """Only `both` calls insert, and `one` has nine tenths of the time."""
        exe, both = self.from_graph(self.SHARED, {"probe": 10})
        profile, symbols = gmon.read(both), programs.symbols(exe)
        profile.arcs = [
            arc for arc in profile.arcs if "insert" not in map(symbols.name_at, arc[:2])
        ]
        profile.sample(symbols.address["probe"] + 2, 80)
        return (
            "--per-file",
            exe,
            both.rename(self.dir / "both"),
            self.write("one", profile.encode()),
        )

    @needs_browser
    def test_the_page_of_one_file_has_its_own_ranges(self):
        self.gp_gmon("--html", "run.html", *self.two_ranks())
        for page in pages(self, self.dir / "run.html"):
            page.click("#functions .name", "lookup")
            self.assertRegex(page.texts("#summary")[0], r"between 0?\.?90+ m?s and 1")
            both, one = page.texts("#file option")[1:]
            page.click("#file option", one)
            self.assertNotIn("between", page.texts("#summary")[0])
            page.click("#file option", both)
            self.assertRegex(page.texts("#summary")[0], r"between 0.* and 0?\.?10+ m?s")

    def test_each_file_that_is_kept_apart_proves_its_own_ranges(self):
        rows = self.table(*self.two_ranks())
        self.assertEqual(rows["insert"]["range"], (0, 10))
        self.assertEqual(rows["lookup"]["range"], (90, 100))

    @slow
    def test_a_huge_graph_gets_the_trivial_range(self):
        names = [f"f{i}" for i in range(450)]
        calls = dict.fromkeys(itertools.product(names, repeat=2), 1)
        calls["main", "f0"] = calls["main", "alone"] = 1
        rows = self.table(*self.from_graph(calls, {"f1": 60, "alone": 40}))
        self.assertEqual(rows["alone"]["range"], (40, 100))
        self.assertNotIn("`main`", self.notes)

    def test_a_text_report_has_ranges(self):
        args = self.from_graph(self.SHARED, {"probe": 30, "lookup": 70})
        report = self.write("report", subprocess.check_output(["gprof", "-b", *args]))
        self.assertEqual(self.table(report)["lookup"]["range"], (70, 100))

    def test_sampled_arcs_are_measurements(self):
        exe, path = self.from_graph(self.SHARED, {"probe": 100})
        table, profile = programs.symbols(exe), gmon.read(path)
        at = table.address
        run = layouts.Run(profile.low, profile.high)
        run.samples[at["probe"]] = 100
        run.arcs = [(at["lookup"] + 21, at["probe"], 30)]
        run.arcs += [(at["insert"] + 21, at["probe"], 70)]
        rows = self.table(
            "--rate", "100", exe, self.write("sampled", layouts.opgprof(run))
        )
        self.assertEqual(rows["lookup"]["range"][0], 30)
        self.assertEqual(rows["insert"]["range"][0], 70)
        names = list(rows)
        kinds = {(names[e["callee"]], e["kind"]) for e in self.json["edges"]}
        self.assertEqual(
            {kind for name, kind in kinds if name == "probe"}, {"recorded"}
        )

    def test_inlined_functions(self):
        source = self.write(
            "a.c",
            """#define INLINE static inline __attribute__ ((always_inline))
            volatile int sink;
            void leaf (void) { sink++; }
            INLINE void plain (void) { asm ("in_plain: .skip 16, 0x90"); }
            INLINE void calling (void) { leaf (); }
            int main (void) { plain (); calling (); leaf (); return 0; }""",
        )
        exe = programs.compile_to(self.dir / "exe", source)
        program = exe, programs.run(exe)
        args = self.resampled(program, "in_plain", "leaf", offset=8)
        rows = self.table("--inline", *args)
        self.assertEqual(rows["main"]["range"], (100, 100))
        self.assertEqual(rows["plain"]["range"], (50, 50))
        self.assertEqual(rows["calling"]["range"], (0, 50))


class GeneratedPrograms(TableCase):
    """Each program really runs, so that glibc decides which arcs there are.
    Instead of spending time, a call reports its cost and its true stack."""

    FUNCTIONS = 14
    PRELUDE = """
        #include <pthread.h>
        #include <stdio.h>
        #include <stdlib.h>
        #define PLAIN __attribute__ ((no_instrument_function))
        #define HOT __attribute__ ((section (".text.hot")))
        #define ENTER(f) unsigned outer = stack; stack |= 1 << f; depth++; \\
          printf ("%d %u\\n", f, stack);
        #define LEAVE stack = outer; depth--; return 0;
        #define MAYBE if (depth < 6 && rand () % 3)
        #define AS(type, f) ((type) (f))
        typedef int compare (const void *, const void *);
        typedef void *start (void *);
        unsigned stack, depth;
        char pair[2];
        pthread_t threads[9];
        void keep (long (*) (void)), call_kept (void), call_f9 (void);
    """
    LIBRARY = """
        static long (*kept) (void);
        long f9 (void);
        void keep (long (*f) (void)) { kept = f; }
        void call_kept (void) { if (kept) kept (); }
        void call_f9 (void) { f9 (); }
    """
    LIBRARY_CALLS = [
        "keep (f{0});",
        "keep (table[{1}]);",
        "call_kept ();",
        "call_f9 ();",
    ]
    CALLS = [
        *["f{0} ();"] * 6,
        "qsort (pair, 2, 1, AS (compare *, table[{1}]));",
        'printf ("%.0s", pair);',
        "((long (*volatile *) (void)) table)[{1}] ();",
        "qsort (pair, 2, 1, AS (compare *, f{0}));",
        "{{ pthread_t t; pthread_create (&t, 0, AS (start *, f{0}), 0);"
        " pthread_join (t, 0); }}",
        "{{ size_t n = 1; lfind (pair, pair, &n, 1, AS (compare *, f{0})); }}",
    ]

    def source(self, rng, calls):
        count = self.FUNCTIONS
        kinds = [rng.choice(["", "", "", "PLAIN", "HOT"]) for _ in range(count)]
        text = [f"{kind} long f{i} (void);" for i, kind in enumerate(kinds)]
        listed = rng.sample(range(1, count), 2)
        text += [f"long (*table[]) (void) = {{ f{listed[0]}, f{listed[1]} }};"]
        for i in range(count):
            body = ""
            for _ in range(rng.randrange(3) + 2 * (i < 2)):
                is_recursive = i == count - 1 or rng.random() < 0.1
                callee = rng.randrange(1 if is_recursive else i + 1, count)
                call = rng.choice(calls).format(callee, rng.randrange(2))
                body += f"{'MAYBE' if i else ''} {call} "
            text += [f"long f{i} (void) {{ ENTER ({i}) {body} LEAVE }}"]
        text += ["int main (void) { for (int i = 0; i < 3; i++) f0 (); return 0; }"]
        return "#include <search.h>" + self.PRELUDE + "\n".join(text)

    def build(self, rng):
        calls = self.CALLS + rng.choice([[], self.LIBRARY_CALLS])
        source = self.write("a.c", self.source(rng, calls))
        flags = rng.choice(
            [
                ["-O0"],
                ["-O1"],
                ["-O1", "-fno-plt"],
                ["-O2", "-no-pie", "-fno-pic"],
                ["-O1", "-static"],
            ]
        )
        library = self.dir / "library"
        kind = ["-c"] if "-static" in flags else ["-shared", "-fPIC"]
        command = ["gcc", *kind, "-o", library, self.write("library.c", self.LIBRARY)]
        subprocess.run(command, check=True)
        build = rng.choice([programs.compile_to, programs.compile_for_old_glibc])
        return build(
            self.dir / "exe", source, "-w", "-g0", *flags, "-Wl,--as-needed", library
        )

    def check(self, seed):
        rng = random.Random(seed)
        exe = self.build(rng)
        calls = subprocess.check_output([exe], cwd=self.dir, text=True).splitlines()
        profile, symbols = gmon.read(self.dir / "gmon.out"), programs.symbols(exe)
        profile.bins.clear()
        truth, total = collections.Counter(), 0
        for line in sorted(set(calls)):
            leaf, stack = map(int, line.split())
            name = f"f{leaf}"
            if symbols.address[name] < profile.low:
                continue
            cost = rng.choice([0, 0, 1, 10, 300]) if total else 1
            profile.sample(symbols.address[name] + symbols.size[name] // 2, cost)
            total += cost
            truth.update(
                {f"f{i}": cost for i in range(self.FUNCTIONS) if stack >> i & 1}
            )
        if not total:
            return 0
        exact = 0
        # A run may have no arcs, or a sample in the middle of an instruction.
        rows = self.table(exe, self.write("sampled", profile.encode()), stderr=".*")
        for name, row in rows.items():
            if not re.fullmatch(r"f\d+", name):
                continue
            due = round(100 * truth[name] / total, 6)
            low, high = row["range"]
            self.assertTrue(low <= due <= high, (name, due, low, high))
            exact += low == high
        return exact

    def test_the_truth_and_the_estimate_are_in_the_range(self):
        self.check_seeds(range(12))

    @slow
    def test_many_more_programs(self):
        self.check_seeds(range(12, 60))

    def check_seeds(self, seeds):
        exact = 0
        for seed in seeds:
            with self.subTest(seed=seed):
                exact += self.check(seed)
        # A range from self time to the total would hold every truth.
        self.assertGreater(exact, len(seeds) / 2)
