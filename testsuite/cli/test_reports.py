"""gprof's text report as an input."""

import gzip
import json
import os
import re
import shutil
import stat
import subprocess
from pathlib import Path

from lib import gmon, programs, reports
from lib.case import Case, tree
from lib.viewer import Row

FLAT_HEADING = """\
  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
"""
RULE = "-" * 47


class ReportCase(Case):
    def example(self, *options, **settings):
        """The report of a fixed profile with recursion and a cycle."""
        calls = {
            ("main", "heavy"): 3,
            ("main", "light"): 1,
            ("heavy", "leaf"): 30,
            ("light", "leaf"): 10,
            ("main", "even"): 2,
            ("even", "odd"): 8,
            ("odd", "even"): 7,
            ("main", "fib"): 1,
            ("fib", "fib"): 99,
        }
        exe, profile = self.dir / "built/exe", self.dir / "built/gmon.out"
        if not exe.exists():
            exe.parent.mkdir()
            samples = {"leaf": 80, "heavy": 7, "odd": 5, "fib": 3}
            profile.write_bytes(programs.from_graph(exe, calls, samples).encode())
        return reports.make(exe, profile, *options, **settings)

    def stacks(self, text, *options):
        self.write("report", text)
        done = self.gp_gmon("--folded", "-", *options, "report")
        return {
            stack: int(value)
            for stack, value in (
                line.rsplit(" ", 1) for line in done.stdout.splitlines()
            )
        }

    def info(self, text):
        self.write("report", text)
        return json.loads(self.gp_gmon("--info", "--json", "report").stdout)

    def summary(self, text):
        """Self times in microseconds, with the totals."""
        times = {}
        for stack, value in self.stacks(text).items():
            leaf = stack.split(";")[-1]
            times[leaf] = times.get(leaf, 0) + value
        info = self.info(text)
        return times, info["seconds"], info["calls"]


class RoundTrips(ReportCase):
    def round_trip(self, exe, profile):
        text = reports.make(exe, profile, "-b")
        printed = reports.read(text)
        self.assertTrue(printed.calls)
        experiment = self.convert(self.write("report", text))
        for viewer in self.viewers():
            rows = {}
            for name, numbers in viewer.table(experiment, "-functions"):
                name = reports.clipped(name)
                rows[name] = Row(*map(sum, zip(numbers, rows.get(name, (0, 0, 0)))))
            total = rows.pop("<Total>")
            self.assertAlmostEqual(total.self, printed.total, delta=0.0006)
            self.assertEqual(total.calls, sum(printed.calls.values()))
            rows.pop("<Unaccounted>", None)
            self.assertLessEqual(
                {n for n, r in rows.items() if r.self}, {*printed.self}
            )
            is_over = sum(printed.self.values()) > printed.total + 1e-9
            for name, count in printed.rows.items():
                row = rows.get(name, Row(0, 0, 0))
                self.assertEqual(row.calls, printed.calls[name], name)
                slack = count * (0.0051 if is_over else 1e-9)
                self.assertAlmostEqual(row.self, printed.self[name], None, name, slack)
        return experiment, printed

    def test_c(self):
        experiment, printed = self.round_trip(*programs.example())
        for viewer in self.viewers():
            edges = viewer.edges(experiment, "calls")
            self.assertLessEqual(
                {edge for edge in edges if edge[0] != "<Total>"}, {*printed.arcs}
            )
            self.assertEqual(edges["light", "leaf"], printed.arcs["light", "leaf"])
            self.assertRegex(viewer.header(experiment), "text report.*own attribution")
            self.assertIn("no source lines", viewer.header(experiment))

    def test_cxx(self):
        source = programs.SOURCES / "containers.cc"
        self.round_trip(*programs.profiled(source, "-O0", compiler="g++"))

    def test_workloads(self):
        """GP_GMON_WORKLOADS names a folder that bench/workloads/build has filled."""
        folder = os.environ.get("GP_GMON_WORKLOADS") or self.skipTest("no workloads")
        for profile in sorted(Path(folder).glob("*/gmon.out")):
            exe = max(profile.parent.glob("exe*"))  # Its debug file, if it has one.
            with self.subTest(profile.parent.name):
                self.round_trip(exe, profile)


class Styles(ReportCase):
    TIMES = {"leaf": 800000, "heavy": 70000, "odd": 50000, "fib": 30000}

    def test_options_of_gprof(self):
        expected = self.stacks(self.example())
        self.assertEqual(expected["main;heavy;leaf"], 600000)
        for options in ["-b", "-z", "-w 30", "-T", "-T -b", "-T -z", "-q", "-c"]:
            text = self.example(*options.split())
            self.assertEqual(self.stacks(text), expected, options)
            self.assertEqual(self.summary(text), (self.TIMES, 0.95, 161), options)

    def test_flat_profile_alone(self):
        for options in [["-p"], ["-p", "-b"], ["-p", "-T"]]:
            text = self.example(*options)
            self.assertEqual(self.stacks(text), self.TIMES)
            self.assertEqual(self.info(text)["calls"], 161 - 99)

    def test_entries_left_out_on_request(self):
        for option, calls in [("-Qleaf", 161), ("-qheavy", 43), ("-Pleaf", 22)]:
            times, _, found = self.summary(self.example(option))
            self.assertEqual((times["heavy"], found), (70000, calls), option)

    def test_lines_are_added_up(self):
        exe, profile = programs.example()
        raw = gmon.read(profile)
        for options in [["-l"], ["-l", "-L"], ["-l", "-T"]]:
            times, seconds, calls = self.summary(reports.make(exe, profile, *options))
            self.assertLessEqual(
                {*times}, {*programs.symbols(exe).address, "<Unaccounted>"}
            )
            self.assertAlmostEqual(seconds, raw.seconds, delta=0.011)
            self.assertEqual(calls, raw.calls)

    def test_every_translation(self):
        # Any locale but C will do for messages, so C.UTF-8 gets another name.
        (self.dir / "en_US.UTF-8").symlink_to("/usr/lib/locale/C.utf8")
        environment = {**os.environ, "LOCPATH": self.dir, "LC_ALL": "en_US.UTF-8"}
        # Some builds of gprof never ask for the user's language.
        source = programs.SOURCES / "set_locale.c"
        environment["LD_PRELOAD"] = self.dir / "set_locale.so"
        subprocess.run(
            ["gcc", "-shared", "-o", environment["LD_PRELOAD"], source], check=True
        )
        english = {options: self.example(options) for options in ["-z", "-T", "-q"]}
        expected, translated = self.stacks(english["-z"]), 0
        for catalog in Path("/usr/share/locale").glob("*/LC_MESSAGES/gprof.mo"):
            environment["LANGUAGE"] = catalog.parts[-3]
            for options in english:
                text = self.example(options, env=environment)
                translated += text != english[options]
                self.assertEqual(self.stacks(text), expected, (catalog, options))
                self.assertEqual(self.info(text)["calls"], 161, (catalog, options))
        if not translated:
            self.skipTest("gprof has no translations here")

    def test_as_editors_and_shells_leave_it(self):
        for options in [[], ["-b"], ["-T"]]:
            clean = self.example(*options)
            text, expected = clean.decode(), self.stacks(clean)
            for name, variant in {
                "CRLF": text.replace("\n", "\r\n"),
                "CR": text.replace("\n", "\r"),
                "mark": "\ufeff" + text,
                "PowerShell": text.replace("\n", "\r\n").encode("utf-16"),
                "blank lines": text.replace("\n", "\n\n"),
                "indented": text.replace("\n", "\n    "),
                "one space": re.sub("[ \t\f]+", " ", text),
                "no last newline": text.rstrip(),
                "in a log": "step 1: 50% done.\n" * 9999 + text + "1.00 2.00 3.00 s\n",
                "named gmon": "gmon.out of today\n" + text,
                "gzip": gzip.compress(clean),
            }.items():
                self.assertEqual(self.stacks(variant), expected, (name, options))

    def test_old_layouts_and_large_numbers(self):
        text = f"""\
granularity: each sample hit covers 4 byte(s) for 0.00% of 1234570.00 seconds

                                  called/total       parents
index  %time    self descendents  called+self    name    \tindex
                                  called/total       children

                                                     <spontaneous>
[1]    100.0    2.00  1234568.00                 -[View draw:] [1]
             1234567.001.00 12345678901/12345678901     f<int, 3> (char [2]) [12345]
{RULE}
             1234567.001.00 12345678901/12345678901     -[View draw:] [1]
[12345 100.0 1234567.00 1.00 12345678901+98765432109 f<int, 3> (char [2]) [12345]
                   1           0       5/5           operator() (int) (777)
{RULE}
granularity: each sample hit covers 4 byte(s) for 0.00% of 1234570.00 seconds

{FLAT_HEADING}\
100.0 1234567.001234567.0012345678901 0.00 0.00  f<int, 3> (char [2]) [12345]
  0.0 1234569.00     2.00        0   0.00%           -[View draw:] [1]
  0.0 1234570.000    1.000       5   200000  200000  operator() (int) (777)
"""
        self.assertEqual(
            self.stacks(text),
            {
                "-[View draw:]": 2000000,
                "-[View draw:];f<int, 3> (char [2])": 1234567000000,
                "-[View draw:];f<int, 3> (char [2]);operator() (int)": 1000000,
            },
        )
        self.assertEqual(self.info(text)["calls"], 12345678901 + 98765432109 + 5)

    def test_other_units_become_a_counter(self):
        self.example()
        raw = gmon.read(self.dir / "built/gmon.out")
        raw.rate = 1
        data = raw.encode().replace(b"seconds\0\0\0\0\0\0\0\0s", b"cache misses\0\0\0m")
        self.write("built/gmon.out", data)
        for options in [[], ["-T"]]:
            experiment = self.convert(self.write("report", self.example(*options)))
            for viewer in self.viewers():
                shown = viewer.text(experiment, "-functions")
                self.assertRegex(shown, r"(?s)cache.*misses")
                self.assertRegex(shown, r"\b80(\d\d)? .* leaf\n")

    def test_a_name_that_ends_like_an_index(self):
        name = "char (&get<3>()) [5]"
        times, _, calls = self.summary(self.example().replace(b"leaf", name.encode()))
        self.assertEqual((times[name], calls), (800000, 161))

    def test_short_names(self):
        for name, short in {
            "std::vector<int, A<(1>2)> >::at(unsigned long) const": "std::vector::at",
            "B<int> const& (anonymous namespace)::f<int>(int)": (
                "(anonymous namespace)::f"
            ),
            "bool operator< <int>(int, int)": "operator<",
            "operator new(unsigned long)": "operator new",
            "g() const::{lambda(int)#1}::operator()(int) const": (
                "g::{lambda#1}::operator()"
            ),
            "decltype (({parm#1})<(2)) h<int>(int)": "h",
            "char (&get<3>()) [5]": "char (&get<3>()) [5]",
        }.items():
            text = self.example().replace(b"leaf", name.encode())
            self.assertIn(f"main;heavy;{short}", self.stacks(text, "--short-names"))

    def test_functions_of_one_name_stay_apart(self):
        calls = {("main", "a"): 1, ("main", "b"): 1, ("a", "one"): 1, ("b", "two"): 2}
        profile = programs.from_graph(self.dir / "exe", calls, {"one": 30, "two": 10})
        text = reports.make(self.dir / "exe", self.write("g", profile.encode()), "-b")
        self.assertEqual(
            self.stacks(re.sub(b"one|two", b"helper", text)),
            {"main;a;helper": 300000, "main;b;helper": 100000},
        )


class Rounding(ReportCase):
    def flat(self, seconds):
        rows, total = [], 0
        for index, each in enumerate(seconds):
            total += each
            percent = 100 * each / sum(seconds)
            rows.append(f"{percent:6.2f} {total:9.2f} {each:8.2f}     f{index}\n")
        return "Each sample counts as 0.001 seconds.\n" + FLAT_HEADING + "".join(rows)

    def test_time_that_rounding_loses_is_kept(self):
        text = self.flat([1] + [0.004] * 50)
        self.assertEqual(self.stacks(text), {"f0": 1000000, "<Unaccounted>": 200000})
        self.assertEqual(self.info(text)["samples"], 1200)

    def test_time_that_rounding_adds_is_not(self):
        stacks = self.stacks(self.flat([1] + [0.006] * 50))
        self.assertEqual(sum(stacks.values()), 1300000)
        self.assertAlmostEqual(stacks.pop("f0"), 1000000, delta=100)
        for value in stacks.values():
            self.assertAlmostEqual(value, 6000, delta=100)

    def test_rate(self):
        self.assertEqual(self.stacks(self.flat([2]), "--rate", "4000"), {"f0": 500000})


class Damage(ReportCase):
    def test_a_cut_in_the_call_graph_is_found(self):
        lines = re.findall(".*\n", self.example("-b").decode())
        first = next(i for i, line in enumerate(lines) if "spontaneous" in line)
        last = max(i for i, line in enumerate(lines) if RULE in line)
        for count in range(first + 1, last + 1):
            for tail in ["", lines[count][:18].rstrip(" -")]:
                self.write("report", "".join(lines[:count]) + tail)
                number = count + bool(tail)
                self.refuse(f"report: .*cut short at line {number},", "report")

    def test_force_converts_what_is_left(self):
        text = self.example("-b")
        part = text[: text.index(b"[4]")]
        self.assertIn("cut short", self.info(part)["problem"])
        self.assertEqual(sum(self.stacks(part, "--force").values()), 950000)
        self.assertIn("cut short", self.gp_gmon("--force", "report").stderr)

    def test_a_cut_in_the_flat_profile(self):
        text = self.example("-b").decode()
        for end, message in [
            (text.index("heavy") + 2, "cut short at line 7"),
            (text.index("heavy") - 9, "cut short at line 7"),
            (text.index(" time"), "ends at line 4"),
        ]:
            self.write("report", text[:end])
            self.refuse(message, "report")
        self.write("report", text[: text.index("heavy") + 6])
        self.assertIn("ends at line 7 with only 92%", self.gp_gmon("report").stderr)
        self.write("report", re.sub(b".*  (odd|fib)\n", b"", self.example("-p")))
        self.assertNotIn("cut short", self.gp_gmon("report").stderr)

    def test_no_data(self):
        self.write("report", "Flat profile:\n\n no time accumulated\n\n" + FLAT_HEADING)
        self.refuse("report: .*holds no data: its table at line 5", "report")

    def test_wrapped_lines(self):
        text = self.example("-b").decode()
        for old, line in [("  heavy\n", 7), ("  light [", r"\d\d")]:
            self.write("report", text.replace(old, "\n" + old, 1))
            self.refuse(f"report: line {line} is not as gprof prints", "report")


class Uses(ReportCase):
    def other(self):
        """A report whose functions partly differ, and come in another order."""
        calls = {("main", "fresh"): 5, ("fresh", "leaf"): 2}
        profile = programs.from_graph(self.dir / "exe", calls, {"fresh": 50, "leaf": 4})
        return reports.make(self.dir / "exe", self.write("g", profile.encode()))

    def test_sum_by_name(self):
        files = self.write("a", self.example()), self.write("b", self.other())
        both = self.write("both", self.example() + self.other())
        self.write("list", "a\nb\n")
        for operands in [files, files[::-1], [both], ["--files-from", "list"]]:
            experiment = self.convert(*operands)
            for viewer in self.viewers():
                names = [name for name, _ in viewer.table(experiment, "-functions")]
                self.assertEqual(names.count("leaf"), 1)
                rows = viewer.functions(experiment)
                self.assertEqual(rows["leaf"], (0.84, 0.84, 42))
                self.assertEqual(rows["<Total>"], (1.49, 1.49, 168))
        self.assertIn("several reports", self.gp_gmon(both).stderr)

    def test_per_file(self):
        files = self.write("a", self.example("-T")), self.write("b", self.other())
        experiment = self.convert("--per-file", *files)
        for viewer in self.viewers():
            one = viewer.rows(experiment, "-filters", "THRID==2", "-functions")
            self.assertEqual(one["leaf"], (0.04, 0.04, 2))
        self.gp_gmon("--per-file", "--html", "page.html", *files)
        self.assertIn("fresh", (self.dir / "page.html").read_text())

    def test_per_file_with_more_reports_than_one_group(self):
        texts = [self.example(), self.other()]
        files = [self.write(f"r{i}", texts[i == 299]) for i in range(300)]
        experiment = self.convert("--per-file", *files)
        for viewer in self.viewers():
            for thread, leaf in [(2, (0.8, 0.8, 40)), (300, (0.04, 0.04, 2))]:
                one = viewer.rows(
                    experiment, "-filters", f"THRID=={thread}", "-functions"
                )
                self.assertEqual(one["leaf"], leaf)

    def test_two_reports_compare_by_function(self):
        experiments = [
            self.convert(self.write(name, text), name=f"{name}.er")
            for name, text in [("before", self.example()), ("after", self.other())]
        ]
        for viewer in self.viewers():
            shown = viewer.text(
                experiments, "-metrics", "e.totalcpu", "-compare", "on", "-functions"
            )
            self.assertRegex(shown, r"0\.800 +0\.040 +leaf\n")

    def test_with_a_program(self):
        self.write("report", self.example())
        self.assertIn("exe is not used", self.gp_gmon("built/exe", "report").stderr)
        self.gp_gmon("--info", "report", "built/exe")
        for order in (["report", "built/gmon.out"], ["built/gmon.out", "report"]):
            self.refuse("only one of them is a text report", "built/exe", *order)

    def test_standard_input(self):
        done = self.gp_gmon("--folded", "-", "-", input=self.example().decode())
        self.assertIn("main;heavy;leaf 600000\n", done.stdout)

    def test_a_private_report_keeps_its_names_private(self):
        self.write("a", self.example())
        self.write("b", self.example()).chmod(0o600)
        (stand_in,) = (self.convert("a", "b") / "archives").iterdir()
        self.assertEqual(stat.S_IMODE(stand_in.stat().st_mode), 0o600)

    def test_batch(self):
        self.write("in/job.log", b"noise\n" * 50000 + self.example())
        shutil.copytree(self.dir / "built", self.dir / "in/built")
        self.write("in/built/analysis", self.example("-q"))
        for index in range(20):
            text = self.example("-b").replace(b"leaf", b"leaf%d" % index)
            self.write(f"in/{index}.txt", text)
        self.write("in/notes.md", "gprof prints\n" * 99 + FLAT_HEADING + "and so on")
        self.write("in/page.html", "load: 97.3% of 1.0\n<pre>\n3 cores (2)\n</pre>\n")
        self.write("in/locale", "% This file is a locale\n% see http://localhost\n")
        done = self.gp_gmon("--batch", "out", "--json", "-j1", "in")
        made = {
            Path(result["profile"]).name: self.dir / result["experiment"]
            for result in map(json.loads, done.stdout.splitlines())
        }
        names = {f"{index}.txt" for index in range(20)}
        self.assertEqual({*made}, {"job.log", "analysis", "gmon.out", *names})
        for viewer in self.viewers():
            for index in (0, 7, 19):
                rows = viewer.functions(made[f"{index}.txt"])
                self.assertEqual(rows[f"leaf{index}"].self, 0.8)
        subprocess.run(["tar", "czf", "in.tgz", "in"], cwd=self.dir, check=True)
        done = self.gp_gmon("--batch", "out", "--json", "in.tgz")
        self.assertEqual(len(done.stdout.splitlines()), len(made))
        before = tree(self.dir / "out")
        self.gp_gmon("--batch", "out", "in")
        self.assertEqual(tree(self.dir / "out"), before)
