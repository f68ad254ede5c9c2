"""The callers that mcount misses, and the range of every inclusive time."""

import collections
import itertools
import json
import random
import re
import subprocess

from lib import gmon, layouts, programs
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
            low, estimate, high = (
                round(100 * function[key] / self.json["total"], 6)
                for key in ("inclusive_min", "inclusive", "inclusive_max")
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

    def test_time_in_a_prologue_shows_unrecorded_calls(self):
        self.check("handler", "install", "call_stored", 99, offset=4)
        rows = self.table(*self.resampled(self.program, "handler"))
        self.assertEqual(rows["call_stored"]["share"], 100)
        self.assertNotIn("uncounted_calls", rows["handler"])

    def test_a_neighbours_samples_show_no_calls(self):
        flags = "-O2", "-falign-functions=1", "-fopenmp", "-lm"
        program = programs.profiled(CALLERS, *flags)
        rows = self.table(*self.resampled(program, "handler", offset=0))
        self.assertGreater(rows["handler"]["share"], 0)
        self.assertNotIn("uncounted_calls", rows["handler"])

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
    """
    CALLS = [
        *["f{0} ();"] * 6,
        "((long (*volatile *) (void)) table)[{1}] ();",
        "qsort (pair, 2, 1, AS (compare *, f{0}));",
        "{{ pthread_t t; pthread_create (&t, 0, AS (start *, f{0}), 0);"
        " pthread_join (t, 0); }}",
        "{{ size_t n = 1; lfind (pair, pair, &n, 1, AS (compare *, f{0})); }}",
    ]

    def source(self, rng):
        count = self.FUNCTIONS
        kinds = [rng.choice(["", "", "", "PLAIN"]) for _ in range(count)]
        text = [f"{kind} long f{i} (void);" for i, kind in enumerate(kinds)]
        listed = rng.sample(range(1, count), 2)
        text += [f"long (*table[]) (void) = {{ f{listed[0]}, f{listed[1]} }};"]
        for i in range(count):
            body = ""
            for _ in range(rng.randrange(3) + 2 * (i < 2)):
                is_recursive = i == count - 1 or rng.random() < 0.1
                callee = rng.randrange(1 if is_recursive else i + 1, count)
                call = rng.choice(self.CALLS).format(callee, rng.randrange(2))
                body += f"{'MAYBE' if i else ''} {call} "
            text += [f"long f{i} (void) {{ ENTER ({i}) {body} LEAVE }}"]
        text += ["int main (void) { for (int i = 0; i < 3; i++) f0 (); return 0; }"]
        return "#include <search.h>" + self.PRELUDE + "\n".join(text)

    def check(self, seed):
        rng = random.Random(seed)
        source = self.write("a.c", self.source(rng))
        flags = rng.choice(
            [["-O0"], ["-O1"], ["-O2", "-no-pie", "-fno-pic"], ["-O1", "-static"]]
        )
        exe = programs.compile_to(self.dir / "exe", source, "-w", "-g0", *flags)
        calls = subprocess.check_output([exe], cwd=self.dir, text=True).splitlines()
        profile, symbols = gmon.read(self.dir / "gmon.out"), programs.symbols(exe)
        profile.bins.clear()
        truth, total = collections.Counter(), 0
        for line in sorted(set(calls)):
            leaf, stack = map(int, line.split())
            cost = rng.choice([0, 0, 1, 10, 300]) if total else 1
            name = f"f{leaf}"
            profile.sample(symbols.address[name] + symbols.size[name] // 2, cost)
            total += cost
            truth.update(
                {f"f{i}": cost for i in range(self.FUNCTIONS) if stack >> i & 1}
            )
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
        self.check_seeds(range(8))

    @slow
    def test_many_more_programs(self):
        self.check_seeds(range(8, 40))

    def check_seeds(self, seeds):
        exact = 0
        for seed in seeds:
            with self.subTest(seed=seed):
                exact += self.check(seed)
        # A range from self time to the total would hold every truth.
        self.assertGreater(exact, len(seeds) / 2)
