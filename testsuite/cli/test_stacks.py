# SPDX-License-Identifier: GPL-3.0-or-later
"""Inclusive times and call trees, and graphs with too many paths to list."""

import collections
import itertools
import random
import re
import subprocess

from lib import gmon, programs
from lib.case import Case, slow, tree


def names(count):
    return [f"f{index}" for index in range(count)]


class GraphCase(Case):
    def convert_graph(self, calls, samples):
        self.exe = self.dir / "exe"
        self.profile = programs.from_graph(self.exe, calls, samples)
        return self.convert(self.exe, self.write("gmon.out", self.profile.encode()))


class Sharing(GraphCase):
    def setUp(self):
        super().setUp()
        rng, functions = random.Random(1), ["main", *names(30)]
        self.calls = {
            (caller, callee): rng.randrange(1, 500)
            for index, callee in enumerate(functions[1:], 1)
            for caller in rng.choices(functions[:index], k=3)
        }
        self.calls["f20", "f20"] = 70000
        self.samples = {name: rng.randrange(300) for name in functions}
        self.experiment = self.convert_graph(self.calls, self.samples)

    def by_the_rule(self):
        """The seconds that each arc carries."""
        total = collections.Counter({f: n / 100 for f, n in self.samples.items()})
        carried = {}
        for callee in reversed(self.samples):
            arcs = {a: n for a, n in self.calls.items() if a[0] != a[1] == callee}
            for arc, count in arcs.items():
                carried[arc] = total[callee] * count / sum(arcs.values())
                total[arc[0]] += carried[arc]
        return carried

    def test_each_caller_has_its_share_by_count(self):
        expected = self.by_the_rule()
        callees = ["f9", "f20", "f29"]
        for viewer, callee in ((v, f) for v in self.viewers() for f in callees):
            text = viewer.text(
                self.experiment, "-metrics", "i.totalcpu", "-csingle", callee
            )
            above = text[: text.index("Stack Fragment")]
            shown = {f: float(t) for t, f in re.findall(r"(\d\S*) +(\w+)\n", above)}
            due = {arc[0]: time for arc, time in expected.items() if arc[1] == callee}
            self.assertEqual(shown.pop(callee, 0), 0)
            self.assertEqual(shown.keys(), due.keys())
            for caller, time in due.items():
                self.assertAlmostEqual(shown[caller], time, delta=0.0011)

    def test_inclusive_times_agree_with_gprof(self):
        # gprof gives a function's first bytes to the one before it.
        self.profile.bins = {index + 3: n for index, n in self.profile.bins.items()}
        moved = self.write("moved", self.profile.encode())
        command = ["gprof", "-b", "-q", self.exe, moved]
        entries = re.findall(
            r"^\[\d+\] +\S+ +(\S+) +(\S+) .*?(\w+) \[",
            subprocess.check_output(command, text=True),
            re.M,
        )
        self.assertLessEqual(self.samples.keys(), {name for _, _, name in entries})
        for viewer in self.viewers():
            rows = viewer.functions(self.experiment)
            for own, children, name in entries:
                # gprof rounds each figure, and its bins are a little too wide.
                time = float(own) + float(children)
                self.assertAlmostEqual(rows[name].total, time, delta=0.011 + time / 400)

    def test_calls_are_under_the_callers_that_made_them(self):
        for viewer in self.viewers():
            shown = viewer.edges(self.experiment, "calls")
            self.assertEqual(shown.pop(("<Total>", "main")), self.profile.calls)
            self.assertEqual(shown.keys(), self.calls.keys())
            self.assertEqual(shown["f20", "f20"], 70000)


class Cycles(GraphCase):
    def test_the_entry_that_hands_over_the_work_has_the_time(self):
        for flags in [(), ("-no-pie", "-fno-pie"), ("-O0",)]:
            exe, path = programs.profiled(programs.SOURCES / "protected.c", *flags)
            profile = gmon.read(path)
            profile.bins.clear()
            profile.sample(programs.symbols(exe).address["execute"] + 16, 100)
            experiment = self.convert(exe, self.write("gmon.out", profile.encode()))
            for viewer in self.viewers():
                rows = viewer.functions(experiment)
                for name in "run", "work", "loop":
                    self.assertGreater(rows[name].total, 0.99, (name, flags))

    def test_a_sum_of_runs_keeps_the_handover(self):
        exe, path = programs.profiled(programs.SOURCES / "protected.c")
        profile = gmon.read(path)
        profile.bins.clear()
        profile.sample(programs.symbols(exe).address["execute"] + 16, 100)
        experiment = self.convert(exe, *[self.write("gmon.out", profile.encode())] * 3)
        for viewer in self.viewers():
            self.assertGreater(viewer.functions(experiment)["run"].total, 2.97)

    def test_record_order_does_not_matter(self):
        rng, functions = random.Random(2), names(40)
        calls = {(rng.choice(functions), f): 10 for f in functions * 4}
        calls["main", "f0"] = calls["main", "f1"] = 1
        first = tree(self.convert_graph(calls, dict.fromkeys(functions, 3)))
        rng.shuffle(self.profile.arcs)
        shuffled = self.write("shuffled", self.profile.encode())
        second = tree(self.convert(self.exe, shuffled))
        for name in "profile", "hwcounters", "data.frameinfo":
            self.assertEqual(first[name], second[name], name)


@slow
class Bounded(GraphCase):
    def check(self, calls, samples, megabytes):
        """Convert, and return what each viewer lists, having checked it."""
        experiment = self.convert_graph(calls, samples)
        sizes = {p.name: p.stat().st_size for p in experiment.iterdir() if p.is_file()}
        functions = {"main", *samples, *(name for arc in calls for name in arc)}
        table_size = sizes.pop("gp-gmon.table.json")
        self.assertLess(table_size, 2000 + 200 * len(functions) + 100 * len(calls))
        self.assertLess(sum(sizes.values()), megabytes * 1e6)

        called = collections.Counter()
        for (_, callee), count in calls.items():
            called[callee] += count
        expected = {
            f: (samples.get(f, 0) / 100, called[f]) for f in {*called, *samples}
        }
        listings = [viewer.functions(experiment) for viewer in self.viewers()]
        for rows in listings:
            self.assertEqual(
                {f: (rows[f].self, rows[f].calls) for f in expected}, expected
            )
            self.assertEqual(rows["<Total>"].self, sum(samples.values()) / 100)
        return listings

    def test_ladder_with_2_to_the_60_paths(self):
        rungs = [["main"], *([f"left{i}", f"right{i}"] for i in range(60)), ["foot"]]
        calls = {
            arc: 1000
            for above, below in itertools.pairwise(rungs)
            for arc in itertools.product(above, below)
        }
        for rows in self.check(calls, {"foot": 60000}, megabytes=2):
            self.assertEqual(rows["main"].total, 600)
            self.assertEqual({rows[f].total for r in rungs[1:-1] for f in r}, {300})

    def test_200_layers_lose_no_time(self):
        rng = random.Random(4)
        layers = [[f"f{depth}_{i}" for i in range(50)] for depth in range(200)]
        calls = {("main", callee): 400 for callee in layers[0]}
        for above, below in itertools.pairwise(layers):
            for callee in below:
                for caller in rng.sample(above, 6):
                    calls[caller, callee] = rng.randrange(40, 100)
        samples = {rng.choice(layer): 3 for layer in layers}
        for rows in self.check(calls, samples, megabytes=12):
            self.assertEqual(rows["main"].total, 6)
            self.assertNotIn("<Truncated-stack>", rows)

    def test_complete_graph(self):
        calls = dict.fromkeys(itertools.product(names(100), repeat=2), 7)
        calls["main", "f0"] = 1
        for rows in self.check(calls, dict.fromkeys(names(100), 5), megabytes=2):
            self.assertEqual(rows["main"].total, 5)

    def test_cycle_with_no_entry(self):
        calls = {("a", "b"): 9, ("b", "c"): 9, ("c", "a"): 8}
        for rows in self.check(calls, {"a": 10, "b": 20, "c": 30}, megabytes=0.1):
            self.assertEqual(rows["a"].total, 0.6)

    def test_chain_of_100000_functions(self):
        chain = ["main", *names(100_000)]
        calls = dict.fromkeys(itertools.pairwise(chain), 1)
        samples = {"f1000": 30, "f99999": 70}
        for rows in self.check(calls, samples, megabytes=12):
            self.assertEqual(rows["main"].total, 0.3)
            self.assertEqual(rows["<Truncated-stack>"].total, 0.7)

    def test_cycle_of_10000_functions_and_100000_arcs(self):
        rng, functions = random.Random(3), names(10_000)
        calls = {("main", "f0"): 1}
        for index, caller in enumerate(functions):
            for callee in [functions[index - 1], *rng.sample(functions, 9)]:
                calls[caller, callee] = rng.randrange(1, 1000)
        for rows in self.check(calls, dict.fromkeys(functions, 2), megabytes=12):
            self.assertEqual(rows["main"].total, 200)
