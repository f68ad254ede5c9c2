"""Several profiles in one experiment."""

import dataclasses
import os
import random

from lib import gmon, programs
from lib.case import Case, tree


def packets(experiment):
    return {name: data for name, data in tree(experiment).items() if name != "log.xml"}


class Sums(Case):
    def setUp(self):
        super().setUp()
        self.exe, real = programs.example()
        self.raw, self.symbols = gmon.read(real), programs.symbols(self.exe)

    def rank(self, name, samples, **fields):
        profile = self.symbols.empty_profile(**{"arcs": self.raw.arcs, **fields})
        return self.write(
            name, profile.sample(self.symbols.address["leaf"] + 16, samples).encode()
        ).name

    def test_past_16_and_32_bits_and_across_rates(self):
        arcs = [(site, callee, 3000000000) for site, callee, _ in self.raw.arcs]
        files = [
            self.rank(f"g{i}", 40000, rate=rate, arcs=arcs)
            for i, rate in enumerate([100, 100, 1000])
        ]
        experiment = self.convert(self.exe, *files)
        for viewer in self.viewers():
            rows = viewer.functions(experiment)
            self.assertEqual(rows["leaf"].self, 840)
            self.assertEqual(rows["<Total>"].calls, 9000000000 * len(arcs))

    def test_per_file(self):
        files = [
            self.rank(f"gmon.out.{pid}", 100 * n)
            for n, pid in enumerate([70, 8, 900], 1)
        ]
        self.assertEqual(
            self.gp_gmon("--per-file", "-o", "run.er", self.exe, *files).stderr, ""
        )
        experiment = self.dir / "run.er"
        for viewer in self.viewers():
            threads = dict(viewer.table(experiment, "-threads", metrics="e.totalcpu"))
            for number, name in enumerate(files, 1):
                self.assertEqual(threads[f"Process 1, Thread {number}"], [number])
                self.assertIn(f"Thread {number} is {name}\n", viewer.header(experiment))
            one = viewer.rows(experiment, "-filters", "THRID==2", "-functions")
            self.assertEqual(
                (one["leaf"].self, one["<Total>"].calls), (2, self.raw.calls)
            )

    def test_a_file_of_another_build_stops_the_run(self):
        self.write("stale", programs.example("-O0")[1].read_bytes())
        self.refuse(
            "stale does not belong",
            self.exe,
            self.rank("a", 1),
            "stale",
            self.rank("b", 1),
        )

    def test_an_empty_rank_is_no_failure(self):
        experiment = self.convert(
            self.exe, self.rank("idle", 0, arcs=[]), programs.example()[1]
        )
        self.assert_exact(experiment, self.exe, self.raw)

    def test_fork_is_noticed(self):
        exe = programs.compile_to(self.dir / "forks", programs.SOURCES / "forks.c")
        programs.run(exe, env={**os.environ, "GMON_OUT_PREFIX": "p"})
        files = sorted(path.name for path in self.dir.glob("p.*"))
        child, parent = sorted(
            files, key=lambda name: gmon.read(self.dir / name).seconds
        )
        for order in (files, files[::-1]):
            self.assertIn(
                f"{child} seems to repeat data of {parent}",
                self.gp_gmon("-O", "run.er", exe, *order).stderr,
            )
        for viewer in self.viewers():
            self.assertIn("before the fork", viewer.header(self.dir / "run.er"))

    def test_forks_of_other_shapes(self):
        exe = programs.compile_to(self.dir / "forks", programs.SOURCES / "forks.c")
        symbols = programs.symbols(exe)

        def process(name, samples, callees):
            profile = symbols.empty_profile()
            for callee in callees:
                profile.call(symbols.address["main"], symbols.address[callee])
            profile.sample(symbols.address["before"] + 16, samples)
            return self.write(name, profile.encode())

        for parent, child, is_fork in [
            ((30, ["before", "in_child"]), (30, ["before", "in_child"]), True),
            ((30, ["before", "in_parent"]), (30, ["before"]), True),
            ((60, ["before"]), (30, ["before", "in_child"]), True),
            ((60, ["before"]), (0, ["before", "in_child"]), True),
            ((60, ["before"]), (30, ["before"]), False),
        ]:
            files = [process("parent", *parent), process("child", *child)]
            for order in (files, files[::-1]):
                notes = self.gp_gmon("-O", "run.er", exe, *order).stderr
                self.assertEqual("before the fork" in notes, is_fork, (parent, child))

    def test_ranks_that_tie_are_not_taken_for_forks(self):
        more = [(site, callee, count + 1) for site, callee, count in self.raw.arcs]
        files = [self.rank("a", 50), self.rank("b", 50, arcs=more)]
        self.assertEqual(self.gp_gmon(self.exe, *files).stderr, "")

    def test_independent_runs_are_not_taken_for_forks(self):
        exe = self.write("exe", self.exe.read_bytes())
        exe.chmod(0o755)
        files = [
            programs.run(exe, str(n)).rename(self.dir / f"{i}")
            for i, n in enumerate([900, 1000, 1000, 3000])
        ]
        self.assertEqual(self.gp_gmon(exe, *files, files[-1]).stderr, "")


class Properties(Case):
    def random_profiles(self, seed):
        """Three profiles of one random program with cycles."""
        rng = random.Random(seed)
        names = ["main"] + [f"f{i}" for i in range(25)]
        calls = {(rng.choice(names), rng.choice(names[1:])): 1 for _ in range(60)}
        shape = programs.from_graph(self.dir / "exe", calls, dict.fromkeys(names, 1))
        for rate in rng.choices([100, 250, 1000], k=3):
            bins = {index: rng.randrange(999) for index in shape.bins}
            arcs = [
                (a, b, rng.randrange(10 ** rng.randrange(1, 9)))
                for a, b, _ in shape.arcs
            ]
            yield dataclasses.replace(shape, rate=rate, bins=bins, arcs=arcs)

    def files(self, profiles):
        return [
            self.write(f"g{i}", profile.encode()) for i, profile in enumerate(profiles)
        ]

    def test_order_changes_nothing(self):
        for seed in range(8):
            profiles = list(self.random_profiles(seed))
            expected = packets(self.convert("exe", *self.files(profiles)))
            for profile in profiles:
                random.Random(seed).shuffle(profile.arcs)
            self.assertEqual(
                packets(self.convert("exe", *self.files(profiles[::-1]))), expected
            )

    def test_twice_doubles_everything(self):
        for seed in range(4):
            profile = next(self.random_profiles(seed))
            (file,) = self.files([profile])
            once, twice = self.convert("exe", file), self.convert(
                "exe", file, file, name="twice.er"
            )
            self.assert_exact(once, self.dir / "exe", profile)
            for viewer in self.viewers():
                doubled = viewer.functions(twice)
                for name, row in viewer.functions(once).items():
                    self.assertEqual(doubled[name].calls, 2 * row.calls)
                    self.assertAlmostEqual(
                        doubled[name].self, 2 * row.self, delta=0.0021
                    )
                    self.assertAlmostEqual(
                        doubled[name].total, 2 * row.total, delta=0.0021
                    )
