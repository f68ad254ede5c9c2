# SPDX-License-Identifier: GPL-3.0-or-later
"""--text and --callgrind, read back by the tools that people use them with."""

import collections
import json
import os
import random
import re
import shutil
import subprocess

from lib import gmon, programs, reports
from lib.case import Case

CALLS = {
    ("main", "heavy"): 3,
    ("main", "light"): 1,
    ("heavy", "leaf"): 30,
    ("light", "leaf"): 10,
    ("main", "even"): 2,
    ("even", "odd"): 8,
    ("odd", "even"): 7,
    ("odd", "odd"): 4,
    ("main", "fib"): 1,
    ("fib", "fib"): 99,
}
SAMPLES = {"leaf": 80, "heavy": 7, "odd": 5, "fib": 3, "main": 5}
FLAT = """\
     cumulative       self             cycles     cycles
  %      cycles     cycles    calls     /call      /call  name
           (M)        (M)                (M)        (M)
75.00    300.00     300.00       10     30.00      30.00  mix
25.00    400.00     100.00                                main
"""

CALLBACK = """\
#include <stdlib.h>
int values[99];
int compare (const void *a, const void *b) { return *(int *) a - *(int *) b; }
int check (void) { return compare (values, values + 1); }
void run (void) { qsort (values, 99, sizeof *values, compare); }
int main (void) { run (); return check (); }
"""


class ExportCase(Case):
    def graph(self, calls=CALLS, samples=SAMPLES, **options):
        """Build a program with its profile, and return both."""
        profile = programs.from_graph(self.dir / "exe", calls, samples, **options)
        return "exe", self.write("gmon.out", profile.encode())

    def uncounted(self, callers=("light",)):
        """A profile in which only the code shows the callers of leaf."""
        calls = {("main", name): 1 for name in callers}
        calls.update({(name, "leaf"): 1 for name in callers})
        exe = self.dir / "exe"
        profile = programs.from_graph(
            exe, calls, {"leaf": 30, **dict.fromkeys(callers, 10)}
        )
        source = exe.with_suffix(".s")
        text = source.read_text()
        source.write_text(text.replace("leaf: call mcount@PLT", "leaf: .fill 5,1,0x90"))
        programs.compile_to(exe, source, "-g0")
        profile.arcs = profile.arcs[: len(callers)]
        return "exe", self.write("gmon.out", profile.encode())

    def namesakes(self):
        """A report with two static functions of one name."""
        calls = {("main", "a"): 1, ("main", "b"): 1, ("a", "one"): 2, ("b", "two"): 2}
        exe, profile = self.graph(calls, {"one": 30, "two": 10})
        text = reports.make(self.dir / exe, profile, "-b")
        return self.write("namesakes", re.sub(b"one|two", b"helper", text))

    def table(self, *operands):
        return json.loads(self.gp_gmon("--json", *operands).stdout)

    def export(self, option, *operands):
        self.gp_gmon(option, "export", *operands)
        return (self.dir / "export").read_text()

    def tool(self, *command):
        """Run a tool on the export.  It must have no complaint."""
        done = subprocess.run(
            [*command, self.dir / "export"], cwd="/", capture_output=True, text=True
        )
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        return done.stdout


def measured(table):
    """The functions and the counted edges of a table, in a fixed order."""
    functions = [(f["name"], f["calls"] or 0, f["self"]) for f in table["functions"]]
    edges = [
        (functions[edge["caller"]][:2], functions[edge["callee"]][:2], edge["calls"])
        for edge in table["edges"]
        if edge["calls"]
    ]
    return sorted(f for f in functions if f[1] or f[2]), sorted(edges)


class Text(ExportCase):
    def assert_round_trip(self, *operands, slack=0):
        text = self.export("--text", *operands)
        self.assertNotIn("export", self.gp_gmon("--json", "export").stderr)
        before, after = self.table(*operands), self.table("export")
        for key in "unit", "total", "calls", "samples":
            self.assertEqual(after[key], before[key], key)
        (functions, edges), (functions_back, edges_back) = map(
            measured, (before, after)
        )
        self.assertEqual(edges_back, edges)
        if slack:
            times = collections.Counter()
            for sign, rows in (1, functions), (-1, functions_back):
                for name, calls, time in rows:
                    times[name, calls] += sign * time
            times.pop(("<Unaccounted>", 0), None)
            self.assertLessEqual(max(map(abs, times.values())), slack)
        else:
            self.assertEqual(functions_back, functions)
        return text

    def test_flat_profile_is_as_gprof_prints_it(self):
        calls = {arc: count for arc, count in CALLS.items() if "odd" not in arc}
        exe, profile = self.graph(calls, {"leaf": 80, "heavy": 7, "main": 13})
        ours = self.export("--text", exe, profile).split("\f")[0].splitlines()
        theirs = reports.make(self.dir / exe, profile, "-b", "-p").decode().splitlines()

        def figures(lines):
            """gprof's own shares are slightly off, so only their columns count."""
            return [(line[7:35], line[54:].strip()) for line in lines[3:]]

        self.assertEqual(sorted(figures(ours)), sorted(figures(theirs)))
        self.assertEqual([ours[0], ours[2]], [theirs[0], theirs[2]])

    def test_recursion_and_cycles(self):
        operands = self.graph()
        text = self.assert_round_trip(*operands)
        self.assertRegex(text, r"5\.0 +0\.05 +0\.00 +2\+19 +<cycle 1 as a whole>")
        self.assertRegex(text, r"0\.60 +0\.00 +30/40 +leaf ")
        self.assertRegex(text, r" 1\+99 +fib ")
        self.assertIn("estimates", text.splitlines()[1])
        inclusive = [
            {f["name"]: f["inclusive"] for f in self.table(*each)["functions"]}
            for each in (operands, ["export"])
        ]
        self.assertEqual(*inclusive)

    def test_random_graphs(self):
        for seed in range(6):
            rng = random.Random(seed)
            names = [f"f{i}" for i in range(12)]
            calls = {("main", name): 1 for name in names[:3]}
            for _ in range(20):
                caller = rng.choice([callee for _, callee in calls])
                calls[caller, rng.choice(names)] = int(10 ** rng.uniform(0, 9))
            samples = {name: rng.randrange(500) for _, name in calls}
            rate = rng.choice([100, 1000, 10000])
            self.assert_round_trip(*self.graph(calls, samples, rate=rate))

    def test_functions_of_one_name(self):
        self.assert_round_trip(self.namesakes())
        self.assertEqual(
            sorted(self.gp_gmon("--folded", "-", "export").stdout.splitlines()),
            ["main;a;helper 300000", "main;b;helper 100000"],
        )

    def test_cxx_names(self):
        source = programs.SOURCES / "containers.cc"
        operands = programs.profiled(source, "-O0", compiler="g++")
        text = self.assert_round_trip(*operands, slack=0.0101)
        self.assertGreater(max(map(len, text.splitlines())), 500)

    def test_a_counter(self):
        exe, profile = self.graph(rate=1)
        unit = b"seconds\0\0\0\0\0\0\0\0s", b"cache misses\0\0\0m"
        profile.write_bytes(profile.read_bytes().replace(*unit))
        text = self.assert_round_trip(exe, profile)
        self.assertNotIn("seconds", text)
        graph = self.table(self.write("graph", text[text.index("\f") :]))
        self.assertEqual((graph["unit"], graph["total"]), ("events", 100))
        self.assertEqual(self.table("export")["unit"], "cache misses")

    def test_a_flat_profile_has_no_inclusive_figures(self):
        text = self.assert_round_trip(self.write("flat", FLAT))
        self.assertNotIn("Call graph", text)
        self.assertRegex(text, r" 10 30000000\.00 +mix\n.* 100000000\.00 +main\n")

    def test_calls_without_samples(self):
        text = self.assert_round_trip(*self.graph(samples={}))
        self.assertIn("no time accumulated", text)

    def test_uncounted_calls_are_marked(self):
        text = self.assert_round_trip(*self.uncounted())
        self.assertRegex(text, r"\n 75\.00 +0\.30 +0\.30 +leaf\n")
        self.assertRegex(text, r"0\.30 +0\.00 +0/0 +leaf <inferred> \[")

    def gprof2dot(self, *operands, layout="prof"):
        """Return the labels of the nodes, and of the edges."""
        program = os.environ.get("GP_GMON_GPROF2DOT") or shutil.which("gprof2dot")
        if not program:
            self.skipTest("no gprof2dot; see scripts/conda-program")
        self.export("--text" if layout == "prof" else "--callgrind", *operands)
        dot = self.tool(program, "-f", layout, "-n0", "-e0")
        nodes, edges = {}, {}
        for left, right, label in re.findall(
            r'^\t(\w+|".*?")(?: -> (\w+|".*?"))? \[.*\blabel="(.*?)"', dot, re.M
        ):
            lines = label.split("\\n")
            # Callgrind's nodes start with their object.
            skipped = layout != "prof" and not right
            (edges if right else nodes)[left, right] = lines[skipped:]
        return {label[0]: label[1:] for label in nodes.values()}, {
            (nodes[left, ""][0], nodes[right, ""][0]): label
            for (left, right), label in edges.items()
        }

    def test_gprof2dot(self):
        nodes, edges = self.gprof2dot(*self.graph())
        self.assertEqual(nodes["heavy"], ["67.00%", "(7.00%)", "3×"])
        self.assertEqual(nodes["fib"], ["3.00%", "(3.00%)", "100×"])
        self.assertEqual(nodes["main"][0], "100.00%")
        counts = {edge: int(label[-1][:-1]) for edge, label in edges.items()}
        self.assertEqual(counts, CALLS)

    def test_gprof2dot_with_uncounted_calls(self):
        nodes, _ = self.gprof2dot(*self.uncounted())
        self.assertEqual(nodes["leaf"], ["75.00%", "(75.00%)"])
        self.assertEqual(nodes["light"], ["100.00%", "(25.00%)", "1×"])
        nodes, _ = self.gprof2dot(*self.uncounted(["light", "heavy"]))
        self.assertEqual(nodes["main"][0], "40.00%")
        self.assertEqual(nodes["leaf"][0], "60.00%")

    def test_gprof2dot_has_our_figures_for_a_callback(self):
        exe, profile = programs.profiled(self.write("sort.c", CALLBACK), "-O0")
        start = programs.symbols(exe).address
        sampled = gmon.read(profile).sample(start["compare"] + 24, 600)
        sampled.sample(start["check"] + 24, 10).sample(start["run"] + 24, 300)
        operands = exe, self.write("sampled", sampled.encode())
        table = self.table(*operands)
        nodes, _ = self.gprof2dot(*operands, layout="callgrind")
        shown = {name.split()[0]: label[0] for name, label in nodes.items()}
        for function in table["functions"]:
            share = 100 * function["inclusive"] / table["total"]
            self.assertAlmostEqual(
                float(shown[function["name"]][:-1]), share, delta=0.01
            )
        text = self.gp_gmon("--text", "-", *operands).stdout
        self.assertIn("The calls of compare were counted only in part", text)

    def test_verilator_profcfunc(self):
        if not shutil.which("verilator_profcfunc"):
            self.skipTest("no verilator")
        step, block = "_ZN4Vtop4evalEv", "_ZN4Vtop24_sequent__PROF__alu__l12Ev"
        calls = {("main", step): 9, (step, block): 500, ("main", "other"): 7}
        self.export("--text", *self.graph(calls, {block: 75, "other": 25}))
        shown = self.tool("verilator_profcfunc")
        self.assertRegex(shown, r"75\.00 +0\.75 +0\.75 +500 .*alu:12\n")
        self.assertRegex(shown, r"25\.00 +1\.00 +0\.25 +7 .*other\n")


class Callgrind(ExportCase):
    def annotate(self, *options):
        if not shutil.which("callgrind_annotate"):
            self.skipTest("no valgrind")
        return self.tool("callgrind_annotate", "--threshold=100", *options)

    def values(self, *options):
        """Return {function: value}, with a function's files added up."""
        shown = self.annotate("--auto=no", "--show-percs=no", *options)
        values = collections.Counter()
        rows = shown.split("file:function")[1]
        for value, name in re.findall(
            r"^ *([\d,]+)  [^:]*:(.*?)(?: \[[^ ]*\])?$", rows, re.M
        ):
            values[name] += int(value.replace(",", ""))
        return +values

    def calls(self):
        """Return {(caller, callee): count}."""
        counts = {}
        for line in self.annotate("--auto=no", "--tree=calling").splitlines():
            if match := re.search(r" \* +[^:]*:(.*?)(?: \[[^ ]*\])?$", line):
                caller = match[1]
            elif match := re.search(r" > +[^:]*:(.*) \(([\d,]+)x\)", line):
                counts[caller, match[1]] = int(match[2].replace(",", ""))
        return counts

    def assert_values(self, *operands):
        self.export("--callgrind", *operands)
        functions = self.table(*operands)["functions"]
        for key, option in ("self", "--inclusive=no"), ("inclusive", "--inclusive=yes"):
            expected = {f["name"]: round(f[key] * 1e6) for f in functions if f[key]}
            shown = self.values(option)
            shown = {name.split(" [")[0]: value for name, value in shown.items()}
            shown.pop("<spontaneous>", None)
            self.assertEqual(shown, expected, key)

    def test_values_and_calls_with_recursion(self):
        self.assert_values(*self.graph())
        self.assertEqual(self.calls(), CALLS)
        self.assertIn("Estimated: call stacks", self.annotate())

    def test_lines(self):
        exe, profile = programs.example()
        self.assert_values(exe, profile)
        shown = self.annotate("--auto=yes", "--context=9999", "--show-percs=no")
        table = self.table(exe, profile)
        hottest = max(table["lines"], key=lambda line: line["self"])
        with open(hottest["file"]) as file:
            source = file.read().splitlines()
        value = f"{round(hottest['self'] * 1e6):,}"
        self.assertIn(f"{value}  {source[hottest['line'] - 1]}\n", shown)
        sites = re.findall(r"^(.*)\n(?:.* => .*\n)*?.* => .*:leaf \(", shown, re.M)
        self.assertTrue(sites)
        for site in sites:
            self.assertRegex(site, r"leaf \(|=>")

    def test_a_file_with_nothing_but_calls(self):
        self.write("main.c", "void spin (void);\nint main (void)\n{\n  spin ();\n}\n")
        self.write("spin.c", "void spin (void) { }\n")
        for step in ["gcc", "-g", "-pg", "main.c", "spin.c"], ["./a.out"]:
            subprocess.run(step, cwd=self.dir, check=True)
        symbols = programs.symbols(self.dir / "a.out")
        profile = symbols.empty_profile()
        profile.arcs = gmon.read(self.dir / "gmon.out").arcs
        profile.sample(symbols.address["spin"] + 8, 5)
        self.write("gmon.out", profile.encode())
        self.export("--callgrind")
        shown = self.annotate("--auto=yes", "--inclusive=yes", "--show-percs=no")
        self.assertRegex(shown, r"  spin \(\);\n *50,000  => .*spin \(1x\)")

    def test_uncounted_calls_are_marked(self):
        self.assert_values(*self.uncounted())
        self.assertEqual(
            self.calls(),
            {("main", "light"): 1, ("light", "leaf [calls not counted]"): 1},
        )

    def test_functions_of_one_name(self):
        self.export("--callgrind", self.namesakes())
        self.assertEqual(self.values(), {"helper": 300000, "helper #2": 100000})

    def test_a_flat_profile_of_a_counter(self):
        self.export("--callgrind", self.write("flat", FLAT))
        self.assertEqual(self.values(), {"mix": 300000000, "main": 100000000})
        self.assertEqual(self.calls(), {("<spontaneous>", "mix"): 10})
        self.assertRegex(self.annotate(), r"(?s)are unknown.*recorded: +cycles\n")
