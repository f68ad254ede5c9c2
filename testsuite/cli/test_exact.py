# SPDX-License-Identifier: GPL-3.0-or-later
"""Real programs and real profiles: the viewer shows what the raw file holds."""

import itertools
import os
import re
import shutil
import stat
import subprocess
import time
import xml.etree.ElementTree

from lib import gmon, programs
from lib.case import Case, tree


class Builds(Case):
    def check(self, exe, profile):
        self.assertGreater(gmon.read(profile).seconds, 0)
        self.assert_exact(self.convert(exe, profile), exe, profile)

    def test_pie(self):
        self.check(*programs.example())

    def test_not_pie(self):
        self.check(*programs.example("-no-pie"))

    def test_static(self):
        self.check(*programs.example("-static"))

    def test_gold(self):
        self.check(*programs.example("-fuse-ld=gold"))

    def test_lld(self):
        self.check(*programs.example("-fuse-ld=lld"))

    def test_clang(self):
        self.check(*programs.example("-O2", compiler="clang"))

    def test_fortran(self):
        source = programs.WORKLOADS / "heat.f90"
        self.check(
            *programs.profiled(source, "-O2", f"-J{self.dir}", compiler="gfortran")
        )

    def test_optimised_with_parts(self):
        self.check(*programs.profiled(programs.SOURCES / "parts.c", "-O2", "-fopenmp"))

    def test_functions_in_no_arc(self):
        exe, profile = programs.profiled(programs.WORKLOADS / "qsort.c")
        self.check(exe, profile)
        for viewer in self.viewers():
            row = viewer.functions(self.dir / "run.er")["by_hash"]
            self.assertTrue(row.self > 0 and row.calls == 0)


class Samples(Case):
    """Made-up samples in a real program."""

    def setUp(self):
        super().setUp()
        self.exe, real = programs.example()
        self.symbols = programs.symbols(self.exe)
        self.profile = self.symbols.empty_profile()
        self.profile.arcs = gmon.read(real).arcs

    def experiment(self):
        return self.convert(self.exe, self.write("gmon.out", self.profile.encode()))

    def test_any_rate(self):
        for index, name in enumerate(["leaf", "fib", "odd"]):
            self.profile.sample(self.symbols.address[name] + 16, 20000 + index)
        for self.profile.rate in (1, 7, 60, 1024, 8128, 3000000):
            self.assert_exact(self.experiment(), self.exe, self.profile)

    def test_every_bin_at_its_true_address(self):
        self.profile.bins = {
            index: 100 + index % 7 for index in range(self.profile.size)
        }
        self.assert_exact(self.experiment(), self.exe, self.profile)

    def test_first_instruction_of_each_function(self):
        exe = self.dir / "aligned"
        names = [f"f{i}" for i in range(300)]
        profile = programs.from_graph(exe, {}, dict.fromkeys(names, 0))
        symbols = programs.symbols(exe)
        for index, name in enumerate(names):
            profile.sample(symbols.address[name], index + 1)
        experiment = self.convert(exe, self.write("gmon.out", profile.encode()))
        for viewer in self.viewers():
            rows = viewer.functions(experiment)
            self.assertEqual(
                [round(rows[name].self * 100) for name in names], list(range(1, 301))
            )

    def test_plt_and_sizeless_code(self):
        sections = subprocess.check_output(["readelf", "-SW", self.exe], text=True)
        plt = int(re.search(r"\.plt +PROGBITS +(\w+)", sections)[1], 16)
        self.profile.sample(plt + 20, 50).sample(
            self.symbols.address["deregister_tm_clones"] + 8, 25
        )
        experiment = self.experiment()
        for viewer in self.viewers():
            rows = viewer.functions(experiment)
            self.assertEqual(
                sum(row.self for name, row in rows.items() if "plt" in name), 0.5
            )
            self.assertEqual(rows["deregister_tm_clones"].self, 0.25)

    def test_calls_without_samples_show_no_time(self):
        self.write("gmon.out", self.profile.encode())
        self.assertIn(
            "calls but no samples", self.gp_gmon("-o", "run.er", self.exe).stderr
        )
        self.assert_exact(self.dir / "run.er", self.exe, self.profile)
        for viewer in self.viewers():
            self.assertIn("calls but no samples", viewer.header(self.dir / "run.er"))

    def test_samples_without_calls(self):
        self.profile.arcs = []
        self.write(
            "gmon.out",
            self.profile.sample(self.symbols.address["leaf"] + 16, 9).encode(),
        )
        self.assertIn(
            "samples but no calls", self.gp_gmon("-o", "run.er", self.exe).stderr
        )
        self.assert_exact(self.dir / "run.er", self.exe, self.profile)

    def test_calls_add_up_in_64_bits(self):
        self.profile.arcs = [
            (site, callee, 2**32 - 1) for site, callee, _ in self.profile.arcs
        ] * 3
        self.assert_exact(self.experiment(), self.exe, self.profile)

    def test_calls_from_unnamed_code_and_into_libraries(self):
        _, callee, _ = self.profile.arcs[0]
        self.profile.arcs += [
            (16, callee, 5),
            (self.profile.arcs[0][0], 0x2A5500001000, 7),
        ]
        self.assert_exact(self.experiment(), self.exe, self.profile)


class Header(Case):
    def test_header(self):
        exe, real = programs.example()
        profile = self.write("gmon.out", real.read_bytes())
        os.utime(profile, (0, 1234567890))
        experiment = self.convert(exe, profile)
        for viewer in self.viewers():
            header = viewer.header(experiment)
            for text in [
                "No errors\nNo warnings",
                f"(64-bit): '{exe}'",
                "architecture `x86_64'",
                time.ctime(1234567890),
                f"Duration: {gmon.read(real).seconds:.9f}",
                "timeline unavailable",
                "Measured:",
                "Estimated:",
                "shared libraries",
                "threaded",
            ]:
                self.assertIn(text, header)


class Archive(Case):
    def copy_example(self, name="prog"):
        exe, profile = programs.example()
        return self.write(name, exe.read_bytes()), profile

    def test_moved_and_executable_gone(self):
        exe, profile = self.copy_example()
        self.convert(exe, profile).rename(self.dir / "moved.er")
        exe.write_bytes(programs.example("-O0")[0].read_bytes())
        self.assert_exact(self.dir / "moved.er", programs.example()[0], profile)
        exe.unlink()
        self.assert_exact(self.dir / "moved.er", programs.example()[0], profile)

    def two_builds(self, *flags):
        expected = []
        for name, (exe, profile) in zip(
            "ab", [programs.example(*flags), programs.example("-O0", *flags)]
        ):
            self.convert(
                shutil.copy(exe, self.dir / "prog"), profile, name=f"{name}.er"
            )
            expected.append(gmon.expected(gmon.read(profile), programs.symbols(exe)))
        for viewer in self.viewers():
            both = [self.dir / "a.er", self.dir / "b.er"]
            rows = dict(
                viewer.table(both, "-compare", "on", "-functions", metrics="e.totalcpu")
            )
            for name in ["leaf", "heavy", "odd"]:
                for shown, (least, most, _) in zip(rows[name], expected, strict=True):
                    self.assertTrue(
                        least[name] - 0.001 <= shown <= most[name] + 0.001, name
                    )

    def test_two_builds_from_one_path_compare(self):
        self.two_builds()

    def test_two_builds_without_build_ids_compare(self):
        self.two_builds("-Wl,--build-id=none")

    def test_equal_builds_add_up(self):
        exe, profile = programs.example()
        both = [
            self.convert(self.copy_example(f"{n}/prog")[0], profile, name=f"{n}.er")
            for n in "ab"
        ]
        for viewer in self.viewers():
            leaves = [
                row for name, row in viewer.table(both, "-functions") if name == "leaf"
            ]
            self.assertEqual([row[2] for row in leaves], [2 * 6000])

    def test_archive_off(self):
        exe, profile = self.copy_example("a b%41%&é")
        experiment = self.convert("-a", "off", exe.name, profile)
        self.assertNotIn(exe.read_bytes(), tree(experiment).values())
        self.assert_exact(experiment, exe, profile)

    def test_copy_is_no_more_readable(self):
        exe, profile = self.copy_example()
        small = exe.read_bytes()
        for mode, padding in itertools.product([0o700, 0o640, 0o4755], [0, 2**21]):
            exe.write_bytes(small + bytes(padding))
            exe.chmod(mode)
            for copy in (self.convert(exe, profile) / "archives").iterdir():
                self.assertEqual(stat.S_IMODE(copy.stat().st_mode) & ~(mode & 0o666), 0)

    def test_awkward_names(self):
        for name in [
            "a b",
            "'\"&<>",
            "%41%",
            "é日本",
            os.fsdecode(b"\xff\xfe"),
            "a\nb\x1b",
            "`x`",
            "n" * 250,
        ]:
            exe, profile = self.copy_example(f"{name}/{name}")
            experiment = self.convert(exe, profile, name=f"{name}/{name}.er")
            exe.unlink()
            for file in ["log.xml", "map.xml"]:
                xml.etree.ElementTree.parse(experiment / file)
            experiment = experiment.rename(self.dir / f"{len(os.listdir(self.dir))}.er")
            self.assert_exact(experiment, programs.example()[0], profile)
            for viewer in self.viewers():
                header = viewer.header(experiment)
                self.assertNotIn("\x1b", header)
                if name.isprintable():
                    self.assertIn(f"{name}/{name}'", header)

    def test_same_input_same_bytes(self):
        first = tree(self.convert(*programs.example()))
        time.sleep(1.1)  # So that any time stamp in the result would differ.
        self.assertEqual(
            tree(self.convert(*programs.example(), name="other.er")), first
        )
