# SPDX-License-Identifier: GPL-3.0-or-later
"""Several profiles in one experiment."""

import dataclasses
import json
import os
import random
import re
import shutil
import subprocess

from lib import gmon, programs, reports
from lib.case import GP_GMON, Case, slow, tree


def packets(experiment):
    """The files of an experiment, but for those that hold its date and notes."""
    dated = "log.xml", "gp-gmon.table.json"
    return {name: data for name, data in tree(experiment).items() if name not in dated}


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

    def test_a_wrong_rank_is_refused_after_right_ones(self):
        """Its sites and its callees have each passed before, but not as pairs."""
        calls = {("main", "a"): 5000, ("main", "b"): 5000}
        right = programs.from_graph(self.dir / "exe", calls, {"a": 1})
        (site, a, count), (other_site, b, _) = right.arcs
        swapped = [(site, b, count), (other_site, a, count)]
        self.write("wrong", dataclasses.replace(right, arcs=swapped).encode())
        ranks = [self.write(f"right{n}", right.encode()) for n in range(3)]
        self.refuse("wrong does not belong.* a call from there", "exe", *ranks, "wrong")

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

    def test_an_empty_file_keeps_its_number(self):
        files = [self.rank("a", 100), self.write("dead", "").name, self.rank("c", 300)]
        self.gp_gmon("--per-file", "-o", "run.er", self.exe, *files)
        for viewer in self.viewers():
            rows = viewer.table(self.dir / "run.er", "-threads", metrics="e.totalcpu")
            self.assertEqual(dict(rows)["Process 1, Thread 3"], [3])

    def test_a_rank_without_samples_keeps_its_number(self):
        files = [self.rank(f"g{n}", n) for n in (0, 100, 0, 300)]
        experiment = self.convert("--per-file", self.exe, *files)
        for viewer in self.viewers():
            threads = dict(viewer.table(experiment, "-threads", metrics="e.totalcpu"))
            self.assertEqual(
                [threads[f"Process 1, Thread {number}"] for number in (1, 2, 3, 4)],
                [[0], [1], [0], [3]],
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

    def test_an_empty_file_before_reports(self):
        self.write("dead", "")
        self.write("report", reports.make(*programs.example()))
        self.write("list", "dead\nreport\n")
        for operands in ["dead", "report"], ["--files-from", "list"]:
            self.assertIn("Passed over 1 empty", self.gp_gmon(*operands).stderr)

    def test_empty_files_are_passed_over(self):
        files = [self.write("dead", "").name, self.rank("a", 50), self.rank("b", 70)]
        done = self.gp_gmon("-o", "run.er", self.exe, *files)
        self.assertIn("Passed over 1 empty file: dead.", done.stderr)
        for viewer in self.viewers():
            self.assertEqual(viewer.functions(self.dir / "run.er")["leaf"].self, 1.2)
        self.refuse("dead, dead: every file is empty", self.exe, "dead", "dead")
        self.refuse("dead: the file is empty", self.exe, "dead")

    def test_files_from(self):
        files = [self.rank(f"rank {i}", 10 + i % 7) for i in range(600)]
        expected = packets(self.convert(self.exe, *files))
        self.write("list", "\r\n".join(files[1:]) + "\r\n\r\n")
        experiment = self.convert("--files-from", "list", self.exe, files[0])
        self.assertEqual(packets(experiment), expected)
        self.gp_gmon("-O", "run.er", "--files-from=-", self.exe, input="\0".join(files))
        self.assertEqual(packets(experiment), expected)
        for viewer in self.viewers():
            seconds = sum(10 + i % 7 for i in range(600)) / 100
            self.assertEqual(viewer.functions(experiment)["leaf"].self, seconds)
        self.write("none", "\n")
        self.refuse("none: the list names no profile", "--files-from=none", self.exe)

    def test_files_older_than_the_program_are_named(self):
        files = [self.rank(f"g{i}", 50 + i) for i in range(4)]

        def notes(age, names):
            for name in names:
                os.utime(self.dir / name, (0, self.exe.stat().st_mtime - age))
            return self.gp_gmon("-O", "run.er", self.exe, *files).stderr

        self.assertIn("g1, g3 are older than", notes(0.1, ["g1", "g3"]))
        self.assertIn("g0, g1, g2, g3 are older than", notes(60, files))
        self.assertEqual(notes(0.1, files), "")  # As after copying a folder.

    def test_runs_of_a_few_ticks(self):
        files = [self.rank(f"g{i}", i % 3) for i in range(30)]
        self.assertRegex(
            self.gp_gmon(self.exe, *files).stderr,
            "^[^\n]*30 runs have only 1.0 samples each. The first tick[^\n]*\n$",
        )

    def test_ranks_that_tie_are_not_taken_for_forks(self):
        more = [(site, callee, count + 1) for site, callee, count in self.raw.arcs]
        files = [self.rank("a", 50), self.rank("b", 50, arcs=more)]
        self.assertEqual(self.gp_gmon(self.exe, *files).stderr, "")

    def test_a_file_given_twice_is_not_taken_for_a_fork(self):
        profile = self.symbols.empty_profile(arcs=self.raw.arcs)
        for offset in range(0, 200, 4):
            profile.sample(self.symbols.address["leaf"] + offset, 3)
        file = self.write("run", profile.encode())
        self.assertEqual(self.gp_gmon(self.exe, file, file).stderr, "")


class Forks(Case):
    PROVED = "share samples from before a fork. Those are counted once"
    POSSIBLE = "everything is counted in full.* convert the parent's file alone"
    NARROW, WIDE = [28], [1, 4, 2, 2, 1, 2, 3, 1, 1, 1, 2, 2, 3, 1, 5, 2, 4, 3]

    def build(self, *flags):
        source = programs.SOURCES / "forks.c"
        self.exe = programs.compile_to(self.dir / "forks", source, *flags)
        self.symbols = programs.symbols(self.exe)

    def run_family(self):
        """Run the program, and return its files with the parent's first."""
        environment = {**os.environ, "GMON_OUT_PREFIX": "p"}
        process = subprocess.Popen([self.exe], cwd=self.dir, env=environment)
        self.assertEqual(process.wait(), 0)
        parent = self.dir / f"p.{process.pid}"
        return [parent, *({*self.dir.glob("p.*")} - {parent})]

    def process(self, name, calls, **samples):
        """Write a profile; samples has each function's counts, bin by bin."""
        profile, address = self.symbols.empty_profile(), self.symbols.address
        for callee, count in calls.items():
            profile.call(address["_start"] + 16, address[callee], count)
        for function, counts in samples.items():
            for index, count in enumerate(counts):
                profile.sample(address[function] + 16 + 4 * index, count)
        return self.write(name, profile.encode())

    def check(self, files, sampled, note, *options):
        """In either order, the sum has all calls, and the time of SAMPLED."""
        for order in (files, files[::-1]):
            notes = self.gp_gmon("-O", "run.er", *options, self.exe, *order).stderr
            self.assertRegex(notes, f"^[^\n]*{note}[^\n]*\n$" if note else "^$")
            self.assertEqual("not sampled" in notes, note == self.PROVED)
            for viewer in self.viewers():
                total = viewer.functions(self.dir / "run.er")["<Total>"]
                seconds = sum(gmon.read(file).seconds for file in sampled)
                self.assertAlmostEqual(total.self, seconds, delta=0.001)
                self.assertEqual(total.calls, sum(gmon.read(f).calls for f in files))

    def test_a_real_fork(self):
        self.build()
        files = self.run_family()
        self.check(files, files[:1], self.PROVED)
        self.check(files, files[:1], self.PROVED, "--per-file")

    def test_children_that_restart_the_timer_lose_no_work(self):
        self.build("-DRESTART_TIMER")
        files = self.run_family()
        self.check(files, files, self.POSSIBLE)
        calls = {"in_child": 1}
        twins = [self.process(n, calls, before=self.WIDE, in_child=[9]) for n in "ab"]
        self.check(twins, twins, self.POSSIBLE)

    def test_a_static_program_may_restart_the_timer(self):
        self.build("-static")
        files = [self.process(n, {"before": 1}, before=self.WIDE) for n in "ab"]
        self.check(files, files, self.POSSIBLE)

    def test_equal_samples_in_one_hot_loop_prove_nothing(self):
        self.build()
        files = [self.process(n, {"before": 1}, before=self.NARROW) for n in "abcd"]
        self.check(files, files, self.POSSIBLE)
        other = self.process("e", {"before": 1, "in_child": 1}, before=self.NARROW)
        self.check([files[0], other], [files[0], other], self.POSSIBLE)

    def test_runs_that_cannot_be_forks_get_no_note(self):
        self.build()
        one = self.process("a", {"before": 1}, before=[30, 29])
        two = self.process("b", {"before": 1}, before=[29, 30])
        self.check([one, two], [one, two], "")

    def test_calls_are_never_removed(self):
        self.build()
        calls = {"before": 1001, "in_child": 1000}
        files = [self.process(n, calls, before=self.WIDE) for n in "abcd"]
        self.check(files, files[:1], self.PROVED)

    def test_copies_are_not_compared_as_repeated_runs(self):
        self.build()
        for counts, expected in (self.WIDE, (1, 0.01)), (self.NARROW, (4, 0.04)):
            files = [self.process(n, {"before": 1}, before=counts) for n in "abcd"]
            table = json.loads(self.gp_gmon("--json", self.exe, *files).stdout)
            self.assertEqual((table["runs"], table["sample_value"]), expected)

    def test_work_between_the_forks(self):
        self.build()
        files = [
            self.process(f"g{n}", {"before": 1}, before=self.WIDE, in_parent=[n, n])
            for n in (3, 12, 6, 9)
        ]
        self.check(files, files[1:2], self.PROVED)

    def test_two_runs_with_many_children(self):
        self.build()
        parents, children = [], []
        for run, counts in enumerate([self.WIDE, self.WIDE[::-1]]):
            calls = {"in_parent": 1}
            parents += [self.process(f"p{run}", calls, before=counts, in_parent=[7])]
            children += [self.process(f"c{run}", {"in_child": 1}, before=counts)]
        self.check(parents + children * 150, parents, self.PROVED)


class SharedBins(Case):
    SOURCE = r"""
        .section .note.GNU-stack,"",@progbits
        .text
        .globl main
        .macro function name
        .type \name,@function
        \name: nop
        call mcount@PLT
        .endm
        .p2align 4
        function main
        call first
        call second
        .fill 16,1,0x90
        .size main,.-main
        .p2align 4
        function first
        .fill 13,1,0x90
        .size first,.-first
        function second
        .fill 13,1,0x90
        .size second,.-second
    """

    def test_a_function_that_never_ran_gets_no_share(self):
        exe = programs.compile_to(self.dir / "exe", self.write("a.s", self.SOURCE))
        symbols = programs.symbols(exe)
        main, first, second = (symbols.address[n] for n in ("main", "first", "second"))

        # Bins start at even addresses, and the second function at an odd one.
        layout = symbols.empty_profile().sample(second)
        start, end = (layout.bin_start(min(layout.bins) + n) for n in (0, 1))
        share = (second - start) / (end - start)
        by_overlap = {"first": share, "second": 1 - share}

        def times(callees, in_second=0):
            profile = symbols.empty_profile().sample(second, 100)
            profile.sample(second + 8, in_second)
            for callee in callees:
                profile.call(main + (11 if callee == first else 16), callee + 6)
            self.write("gmon.out", profile.encode())
            table = json.loads(self.gp_gmon("--json", exe).stdout)
            return {f["name"]: f["self"] for f in table["functions"] if f["self"]}

        self.assertEqual(times([first]), {"first": 1})
        self.assertEqual(times([second]), {"second": 1})
        self.assertEqual(times([first, second]), by_overlap)
        # A callback from a library is in no arc, but its samples show that it ran.
        self.assertEqual(times([first], 100), {"first": share, "second": 2 - share})
        self.assertEqual(times([]), by_overlap)


@slow
class Mpi(Case):
    def test_the_recipe(self):
        """Run the commands of the manual as they stand."""
        if not shutil.which("mpirun") or not shutil.which("mpicc"):
            self.skipTest("no MPI")
        page = (programs.TESTSUITE.parent / "doc/recipes.md").read_text()
        section = re.search(r"## MPI.*?\n## ", page, re.S)[0]
        recipe = "".join(re.findall(r"```sh\n(.*?)```", section, re.S))
        programs.compile_to(
            self.dir / "app", programs.SOURCES / "ranks.c", compiler="mpicc"
        )
        self.write("gmon.out.1", "left from an earlier run")
        environment = {
            **os.environ,
            "PATH": f"{GP_GMON.parent}:{os.environ['PATH']}",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
            "OMPI_MCA_btl": "self,vader",
        }
        done = subprocess.run(
            ["sh", "-ec", recipe],
            cwd=self.dir,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("fork", done.stderr)
        ranks = [gmon.read(path) for path in self.dir.glob("gmon.out.*")]
        for viewer in self.viewers():
            rows = viewer.functions(self.dir / "all.er")
            self.assertEqual(rows["step"].calls, 5 + 6 + 7 + 8)
            seconds = sum(rank.seconds for rank in ranks)
            self.assertAlmostEqual(rows["<Total>"].self, seconds, delta=0.001)
            self.assertEqual(viewer.functions(self.dir / "ranks.er")["step"].calls, 26)
            self.assertIn("Thread 4 is run-1/", viewer.header(self.dir / "ranks.er"))


@slow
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
