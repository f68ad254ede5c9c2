# SPDX-License-Identifier: GPL-3.0-or-later
"""Many files kept apart, whose stacks are made on several threads."""

import collections
import dataclasses
import random
import resource

from lib import gmon, programs
from lib.case import SANITIZED, Case, slow, tree

COUNT = 70  # More than wait at once, in any of the stages.


class Ranks(Case):
    def setUp(self):
        super().setUp()
        self.exe, real = programs.example()
        self.raw, self.symbols = gmon.read(real), programs.symbols(self.exe)

    def varied(self, count=COUNT):
        """Ranks that differ in their counts, and in which arcs they have."""
        rng, profiles = random.Random(3), []
        for _ in range(count):
            arcs = [
                (site, callee, rng.randint(1, 50))
                for site, callee, _ in self.raw.arcs
                if rng.random() < 0.8
            ]
            profile = dataclasses.replace(
                self.raw, arcs=arcs, bins=collections.Counter()
            )
            for _, callee, _ in rng.sample(self.raw.arcs, 3):
                profile.sample(callee + 4, rng.randint(1, 500))
            profiles.append(profile)
        return [self.write(f"g{i}", p.encode()).name for i, p in enumerate(profiles)]

    def in_unit(self, name, unit, count):
        profile = self.symbols.empty_profile(rate=1)
        data = profile.sample(self.symbols.address["leaf"] + 16, count).encode()
        return self.write(name, data.replace(b"seconds", unit.encode().ljust(7, b"\0")))

    def test_each_thread_shows_its_own_conversion(self):
        files = self.varied()
        experiment = self.convert("--per-file", self.exe, *files)
        for number in [1, 17, COUNT]:
            own = self.convert(self.exe, files[number - 1], name="own.er")
            for viewer in self.viewers():
                rows = viewer.rows(
                    experiment, "-filters", f"THRID=={number}", "-functions"
                )
                self.assertEqual(
                    {name: row for name, row in rows.items() if any(row)},
                    {n: row for n, row in viewer.functions(own).items() if any(row)},
                )

    def test_the_number_of_threads_changes_nothing(self):
        arguments = "--per-file", self.exe, *self.varied()
        one = self.convert("-j1", *arguments, name="one.er")
        self.assertEqual(tree(self.convert("-j5", *arguments)), tree(one))

    def test_only_j_starts_threads(self):
        if SANITIZED:
            self.skipTest("a sanitizer cannot run under strace")
        strace = ["strace", "-f", "-qq", "-e", "trace=clone,clone3"]
        files = self.varied(8)
        for options, threads in [
            (["-j1", "--per-file"], 0),
            (["-j3", "--per-file"], 2),
            (["-j3"], 0),
        ]:
            trace = self.gp_gmon(*options, self.exe, *files, wrapper=strace).stderr
            self.assertEqual(trace.count("CLONE_THREAD"), threads, options)

    def test_counters_are_matched_by_title(self):
        counts = [("cycles", 1), ("misses", 20), ("cycles", 300)]
        files = [self.in_unit(f"g{i}", *each) for i, each in enumerate(counts)]
        experiment = self.convert("--per-file", self.exe, *files)
        for viewer in self.viewers():
            rows = viewer.table(experiment, "-functions", metrics="e.cycles:e.misses")
            self.assertEqual(dict(rows)["leaf"], [301, 20])

    def test_an_error_names_its_file_while_others_wait(self):
        files = [self.in_unit(f"g{i}", f"u{i}", 1).name for i in range(60)]
        self.refuse(
            "g30: more than the limit of 30 different counters",
            "--per-file",
            self.exe,
            *files,
        )

    @slow
    def test_data_of_many_pieces_is_whole(self):
        files = self.varied(2500)
        experiment = self.convert("--per-file", self.exe, *files)
        for name in ["profile", "hwcounters"]:
            self.assertGreater((experiment / name).stat().st_size, 1 << 18)
        raws = [gmon.read(self.dir / name) for name in files]
        for viewer in self.viewers():
            total = viewer.functions(experiment)["<Total>"]
            self.assertAlmostEqual(total.self, sum(r.seconds for r in raws), places=2)
            self.assertEqual(total.calls, sum(r.calls for r in raws))

    @slow
    def test_a_failure_between_pieces_leaves_nothing(self):
        size = (1 << 18) + 1000
        self.refuse(
            "cannot write profile: .*too large",
            "--per-file",
            self.exe,
            *self.varied(2000),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )
