# SPDX-License-Identifier: GPL-3.0-or-later
"""gprof's text report as an input."""

import collections
import gzip
import html
import json
import os
import random
import re
import shutil
import stat
import subprocess
from pathlib import Path

from lib import gmon, programs, reports
from lib.case import Case, slow, tree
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
        self.notes = done.stderr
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

    @slow
    def test_optimised_code_with_clones(self):
        source = programs.WORKLOADS / "images.c"
        self.round_trip(*programs.profiled(source, "-O2", "-lm", args=("4",)))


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


BAKERY_FLAT = f"""\
Flat profile:

Each sample counts as 0.01 seconds.
{FLAT_HEADING}\
 50.00      2.00     2.00      100    20.00    20.00  Grid<int>::mix(int&)
 25.00      3.00     1.00       10   100.00   300.00  knead
 15.00      3.60     0.60        5   120.00   120.00  bake
 10.00      4.00     0.40                             main
"""
BAKERY_GRAPH = f"""
\t\t\tCall graph

granularity: each sample hit covers 4 byte(s) for 0.25% of 4.00 seconds

index % time    self  children    called     name
                                                 <spontaneous>
[1]    100.0    0.40    3.60                 main [1]
                1.00    2.00      10/10          knead [2]
                0.60    0.00       5/5           bake [4]
{RULE}
                1.00    2.00      10/10          main [1]
[2]     75.0    1.00    2.00      10         knead [2]
                2.00    0.00     100/100         Grid<int>::mix(int&) [3]
{RULE}
                2.00    0.00     100/100         knead [2]
[3]     50.0    2.00    0.00     100         Grid<int>::mix(int&) [3]
{RULE}
                0.60    0.00       5/5           main [1]
[4]     15.0    0.60    0.00       5         bake [4]
{RULE}
"""
BAKERY = BAKERY_FLAT + BAKERY_GRAPH
MIX = "Grid<int>::mix(int&)"
BAKERY_TIMES = {MIX: 2000000, "knead": 1000000, "bake": 600000, "main": 400000}
BAKERY_STACKS = {
    f"main;knead;{MIX}": 2000000,
    "main;knead": 1000000,
    "main;bake": 600000,
    "main": 400000,
}
OTHER_GRAPH = f"""
index % time    self  children    called     name
                                                 <spontaneous>
[1]    100.0    1.00    2.00                 serve [1]
                2.00    0.00       7/7           reply [2]
{RULE}
                2.00    0.00       7/7           serve [1]
[2]     66.7    2.00    0.00       7         reply [2]
{RULE}
"""
CYCLES_FLAT = """\
Flat profile:
                                         self      total
     cumulative       self             cycles     cycles
  %      cycles     cycles    calls     /call      /call  name
           (K)        (K)                (K)        (K)
75.00    300.00     300.00       10     30.00      30.00  mix
25.00    400.00     100.00                                main
"""
CYCLES_GRAPH = f"""
index    %      self  children    called     name
                (K)     (K)
                                                 <spontaneous>
[1]    100.0  100.00  300.00                 main [1]
              300.00    0.00      10/10          mix [2]
{RULE}
              300.00    0.00      10/10          main [1]
[2]     75.0  300.00    0.00      10         mix [2]
{RULE}
"""


def prefixed(text, prefix):
    """Put prefix(number) before each line."""
    lines = text.splitlines()
    return "".join(f"{prefix(i)}{line}\n" for i, line in enumerate(lines))


class AsPasted(ReportCase):
    def test_any_prefix(self):
        prefixes = [
            *(lambda i, p=p: p for p in ["> ", ">>", "# ", " * ", "+", "% ", "// "]),
            lambda i: f"2026-01-09T23:59:{i + 5:02}.{i * 977}Z ",
            lambda i: f"[{i * 7.3:8.3f}] [ 50%] ",
            lambda i: f"{i + 1:6}\t",
        ]
        for prefix in prefixes:
            text = "Hello,\n" + prefixed(BAKERY, prefix) + "Any ideas?\n"
            self.assertEqual(self.stacks(text), BAKERY_STACKS, prefix(0))
            self.assertEqual(self.info(text)["calls"], 115)
        for style in ["-z", "-T"]:
            text = self.example(style).decode()
            self.assertEqual(
                self.stacks(prefixed(text, prefixes[-3])), self.stacks(text)
            )

    def test_a_prefix_is_no_part_of_the_heading(self):
        def date(_):
            return "2026/01/09 build build "

        graph = OTHER_GRAPH.replace("name\n", "name\n  called/total  children\n")
        graph = graph.replace("<spontaneous>", "1.00  2.00  1/1  start (9)")
        for text in [graph, CYCLES_FLAT.replace("  %  ", "% total\n")]:
            self.assertEqual(self.info(prefixed(text, date)), self.info(text))

    def test_a_log_line_is_no_granularity_line(self):
        text = "Step: 3 tests 100% passed in 9.52 s\n" + BAKERY
        self.assertEqual(self.stacks(text), BAKERY_STACKS)

    def test_text_between_the_entries_of_a_call_graph(self):
        for old, new in [
            (f"[3]\n{RULE}\n", f"[3]\n{RULE}\nwarning: disk is full\n"),
            (f"[4]\n{RULE}\n", f"[4]\n{RULE}\n...\n"),
        ]:
            self.assertEqual(self.stacks(BAKERY_GRAPH.replace(old, new)), BAKERY_STACKS)
        entries = BAKERY_GRAPH[BAKERY_GRAPH.index("[1]") :]
        self.assertEqual(self.info(BAKERY + "Again:\n" + entries)["calls"], 115)

    def test_a_batch_finds_prefixed_reports(self):
        self.write("in/mail", prefixed(BAKERY, lambda i: "> "))
        self.write("in/ci.log", prefixed("x\n" * 999 + BAKERY, lambda i: f"{i}s "))
        self.write("in/data.m", "% x y speed in m/s\n1.00 2.00 3.00 first\n")
        done = self.gp_gmon("--batch", "out", "--json", "in")
        found = [json.loads(line)["profile"] for line in done.stdout.splitlines()]
        self.assertEqual({Path(path).name for path in found}, {"mail", "ci.log"})

    def test_decimal_commas(self):
        text = re.sub(r"(\d)\.(\d)", r"\1,\2", BAKERY.replace("0.01 s", "0.001 s"))
        self.assertEqual(self.stacks(text), BAKERY_STACKS)
        self.assertEqual(self.info(text)["samples"], 4000)

    def test_web_pages(self):
        escaped = html.escape(BAKERY)
        for text in [
            f"<pre>\n{escaped}</pre>\n",
            escaped.replace(" ", "&nbsp;"),
            BAKERY.replace(" ", "\xa0"),
            escaped.replace("\n", "<br />\n"),
            escaped.replace("\n", "\n<br>\n"),
            escaped.encode("utf-16"),
        ]:
            self.assertEqual(self.stacks(text), BAKERY_STACKS)
        rows = html.escape(BAKERY_FLAT[BAKERY_FLAT.index("  %") :]).rstrip()
        self.assertEqual(self.stacks(f"<pre>{rows}</pre>"), BAKERY_TIMES)

    def test_remarks_after_rows(self):
        for remark in ["   <-- hot spot", " <-- hot", "\t# why?", " hot", "  see [3]"]:
            for end in [MIX, "knead", "knead [2]"]:
                text = BAKERY.replace(f"{end}\n", f"{end}{remark}\n")
                self.assertEqual(self.stacks(text), BAKERY_STACKS, (end, remark))
                self.assertEqual(self.info(text)["calls"], 115)
        for remark in ["   hot spot", " <-- hot", " // slow", " # why?"]:
            text = BAKERY_FLAT.replace("knead", "knead" + remark)
            self.assertEqual(self.stacks(text), BAKERY_TIMES)

    def test_a_name_that_the_screen_cut_off(self):
        self.assertEqual(self.stacks(BAKERY.replace(MIX, MIX[:12], 1)), BAKERY_STACKS)

    def test_rows_left_out(self):
        text = BAKERY_FLAT[: BAKERY_FLAT.index(" 15.00")] + "...\n"
        self.assertEqual(self.stacks(text), {MIX: 2000000, "knead": 1000000})
        self.assertIn("only 75% of the time", self.gp_gmon("report").stderr)
        for graph in [BAKERY_GRAPH, re.sub("granularity.*", "", BAKERY_GRAPH)]:
            self.assertEqual(self.stacks(text + graph), BAKERY_STACKS)
        self.assertEqual(
            self.stacks(re.sub(".*knead", "[snip]", BAKERY_FLAT)),
            {MIX: 2000000, "bake": 600000, "main": 400000, "<Unaccounted>": 1000000},
        )

    def test_an_abridged_call_graph(self):
        graph = BAKERY_GRAPH[: BAKERY_GRAPH.index(RULE)] + RULE + "\n[...]\n"
        for text in [BAKERY_FLAT + graph, graph + BAKERY_FLAT]:
            self.assertEqual(self.stacks(text), BAKERY_TIMES)
            self.assertIn("Only the flat profile", self.gp_gmon("report").stderr)
        self.assertEqual(self.stacks(BAKERY.removesuffix(RULE + "\n")), BAKERY_STACKS)

    def test_folded_lines(self):
        for name in [
            "solver::linear_algebra::co\nnjugate_gradient_step(long)",
            "solver::linear_algebra::co\nnjugate",
            "step_=\nsize",
            "step(unsigned int,\n       unsigned char)",
        ]:
            for old, line in [("knead", 7), ("main", 9)]:
                self.write("report", BAKERY_FLAT.replace(old, name))
                self.refuse(f"report: line {line} is wrapped", "report")
        name = "solver::linear_algebra::conjugate(int)"
        for after in ["```", "As you see, it is slow.", "</pre>", "$ exit", "..."]:
            text = BAKERY_FLAT.replace("main", name) + after + "\n"
            self.assertEqual(self.stacks(text)[name], 400000)

    def test_aix(self):
        heading = "ngranularity: Each sample hit covers 4 bytes. Time: 6.00 seconds\n"
        graph = f"""{heading}
                                  called/total       parents
index  %time    self descendents  called+self    name    \tindex
                                  called/total       children

                4.00        0.00      10/10          .main [2]
[1]     66.7    4.00        0.00      10         .mod8 [1]
{RULE}
6.6s                                                 <spontaneous>
[2]     83.3    1.00        4.00                 .main [2]
                4.00        0.00      10/10          .mod8 [1]
{RULE}
"""
        flat = f"""{heading}{FLAT_HEADING}\
 66.7       4.00     4.00       10   400.00   400.00  .mod8 [1]
 16.7       5.00     1.00                             .main [2]
 16.7       6.00     1.00                             .__mcount [3]
"""
        known = {".main;.mod8": 4000000, ".main": 1000000}
        self.assertEqual(self.stacks(graph + flat), {**known, ".__mcount": 1000000})
        self.assertEqual(self.stacks(graph), {**known, "<Unaccounted>": 1000000})
        table = json.loads(
            self.gp_gmon("--json", self.write("aix", graph + flat)).stdout
        )
        (mcount,) = (each for each in table["functions"] if "mcount" in each["name"])
        self.assertEqual((mcount["inclusive_min"], mcount["inclusive_max"]), (1, 1))

    def test_a_heading_of_one_line(self):
        text = """\
 %time cumsecs seconds   calls  msec/call name
  66.7    4.00    4.00      10   400.00  mod8
  33.3    6.00    2.00       1  2000.00  main
"""
        times = {"mod8": 4000000, "main": 2000000}
        self.assertEqual(self.summary(text), (times, 6, 11))

    def test_text_that_is_no_report(self):
        self.write("notes", "The program spends 50% of its time in main.\n")
        self.write("report", BAKERY)
        for operands in [["notes"], ["notes", "report"], ["report", "notes"]]:
            self.refuse("notes: .*text, but has no flat profile", *operands)


class CheckedAgainstItself(ReportCase):
    def test_tables_that_disagree_are_two_reports(self):
        other_run = BAKERY_GRAPH.replace("100/100", "99/99").replace(" 100  ", " 99  ")
        slower = re.sub(r"\b\d\.\d0", lambda m: f"{float(m[0]) * 2:.2f}", BAKERY_GRAPH)
        small = OTHER_GRAPH.replace("1.00", "0.02").replace("2.00", "0.04")
        for graph, seconds in [
            (OTHER_GRAPH, 3),
            (other_run, 4),
            (slower, 8),
            (small, 0.06),
        ]:
            self.write("report", BAKERY_FLAT + graph)
            lines = self.gp_gmon("--info", "--json", "report").stdout.splitlines()
            totals = [json.loads(line)["seconds"] for line in lines]
            self.assertEqual(totals, [4, seconds])
            self.assertIn("several reports", self.gp_gmon("report").stderr)

    def test_time_left_out_of_the_graph_on_request(self):
        times, seconds, calls = self.summary(self.example("-Nleaf"))
        self.assertEqual((times, seconds, calls), (Styles.TIMES, 0.95, 161))
        self.assertIn("has less time", self.gp_gmon("report").stderr)

    def test_contradictions_are_refused(self):
        nested = f"""{FLAT_HEADING}\
 90.00     9.00      9.00        1  9000.00  9000.00  Thread#join
 90.00    18.00      9.00        3  3000.00  3000.00  Kernel#sleep
 10.00    19.00      1.00       10   100.00   100.00  Oven#bake
  0.00    10.00      0.00        1     0.00 10000.00  #toplevel
"""
        for text, message in [
            (nested, "more than 100%"),
            (BAKERY_FLAT.replace("3.00     1.00", "3.00     0.50"), "line 7"),
            (BAKERY_FLAT.replace("4.00", "3.70"), "cumulative column"),
            (BAKERY_FLAT.replace("4.00", "40.00"), "more than 100%"),
            (BAKERY_GRAPH.replace("of 4.00", "of 9.00"), "line 8"),
        ]:
            self.write("report", text)
            self.refuse(f"report: .*{message}.*not from gprof", "--force", "report")

    def test_static_functions_with_their_files(self):
        self.write("a.c", "static void helper (void) { }\nvoid a (void) { helper (); }")
        self.write("b.c", "static void helper (void) { }\nvoid b (void) { helper (); }")
        self.write("m.c", "void a (void), b (void);\nint main (void) { a (); b (); }")
        command = ["gcc", "-g", "-pg", "a.c", "b.c", "m.c"]
        for step in [command, ["./a.out"]]:
            subprocess.run(step, cwd=self.dir, check=True)
        for option in ["-l", "--inline-file-names"]:
            self.write(
                "report", reports.make("a.out", "gmon.out", option, cwd=self.dir)
            )
            table = json.loads(self.gp_gmon("--json", "report").stdout)
            calls = [f["calls"] for f in table["functions"] if f["name"] == "helper"]
            self.assertEqual(calls, [1, 1], option)

    def test_time_goes_to_the_namesake_in_its_file(self):
        calls = {("main", "a"): 1, ("main", "b"): 1, ("a", "one"): 1, ("b", "two"): 99}
        profile = programs.from_graph(self.dir / "exe", calls, {"one": 24})
        text = reports.make(self.dir / "exe", self.write("g", profile.encode()), "-b")
        text = text.replace(b"one", b"f (a.c:2)").replace(b"two", b"f (b.c:1)")
        self.assertEqual(self.stacks(text), {"main;a;f": 240000})


BY_LINE = f"""{FLAT_HEADING}\
 75.00      3.00     3.00                             relax (grid.c:12 @ 401200)
 25.00      4.00     1.00                             relax (grid.c:30 @ 401280)
"""


class Lines(ReportCase):
    def assert_lines(self, wanted, *texts):
        files = [self.write(f"report{i}", text) for i, text in enumerate(texts)]
        experiment = self.convert(*files)
        for viewer in self.viewers():
            rows = viewer.lines(experiment)
            self.assertEqual({at: r.self for at, r in rows.items() if r.self}, wanted)
            total = viewer.functions(experiment)["<Total>"]
            self.assertEqual(total.self, 4 * len(texts))
        return experiment

    def test_files_and_lines_are_kept(self):
        for text in BY_LINE, re.sub(r" @ \w+", "", BY_LINE):
            experiment = self.assert_lines({("relax", 12): 3, ("relax", 30): 1}, text)
            for viewer in self.viewers():
                self.assertIn('line 12 in "grid.c"', viewer.text(experiment, "-lines"))
                self.assertNotIn("no source lines", viewer.header(experiment))

    def test_a_sum_adds_up_by_line(self):
        other = BY_LINE.replace(":30", ":7")
        wanted = {("relax", 12): 6, ("relax", 30): 1, ("relax", 7): 1}
        self.assert_lines(wanted, BY_LINE, other)

    def test_time_without_a_line_gets_none(self):
        defined = BAKERY_FLAT.replace("knead", "knead (bake.c:3)")
        self.assert_lines({}, defined)
        # The viewers show code without a line as line 1 of "<no line>".
        wanted = {("knead", 12): 3, ("knead", 30): 1, ("knead", 1): 1}
        by_line = BY_LINE.replace("relax", "knead")
        self.assert_lines(wanted, by_line, defined)

    def test_a_function_with_more_lines_than_room_keeps_its_time(self):
        rows = (
            f"0.02 {n / 100:.2f} 0.01   f (a.c:{n} @ {n:x})\n" for n in range(1, 5001)
        )
        experiment = self.convert(self.write("report", FLAT_HEADING + "".join(rows)))
        for viewer in self.viewers():
            lines = viewer.lines(experiment)
            self.assertEqual(lines["f", 4000].self, 0.01)
            self.assertNotIn(("f", 5000), lines)
            self.assertEqual(viewer.functions(experiment)["f"].self, 50)

    def test_what_gprof_prints(self):
        exe, profile = programs.example()
        text = reports.make(exe, profile, "-b", "-l").decode()
        rows = r"(?m)^ *[\d.]+ +[\d.]+ +([\d.]+) +(\d+)? .* (\w+) \(\S+:(\d+) @"
        times, calls = collections.Counter(), collections.Counter()
        for time, count, name, line in re.findall(rows, text.split("\f")[0]):
            times[name, int(line)] += float(time)
            calls[name, int(line)] += int(count or 0)
        sites = re.findall(r"/\d+ +light \(\S+:(\d+) @", text)
        experiment = self.convert(self.write("report", text))
        for viewer in self.viewers():
            shown = viewer.lines(experiment)
            for place, time in times.items():
                row = shown.get(place, Row(0, 0, 0))
                self.assertAlmostEqual(row.self, time, delta=0.011)
                self.assertEqual(row.calls, calls[place], place)
            self.assertGreater(shown["light", int(sites[0])].total, 0)


class Units(ReportCase):
    def assert_counter(self, text, title, stacks):
        self.assertEqual(self.stacks(text), stacks)
        self.assertFalse(self.info(text)["seconds"])
        for viewer in self.viewers():
            shown = viewer.text(self.convert("report"), "-functions")
            self.assertRegex(shown, rf"(?s)Excl.* {title}\b.* {sum(stacks.values())} ")

    def test_cycles(self):
        stacks = {"main;mix": 300000, "main": 100000}
        self.assert_counter(CYCLES_FLAT + CYCLES_GRAPH, "cycles", stacks)
        self.assert_counter(CYCLES_GRAPH, "events", stacks)
        self.assert_counter(CYCLES_FLAT, "cycles", {"mix": 300000, "main": 100000})
        self.assertFalse(self.info(CYCLES_GRAPH.replace("(K)", ""))["seconds"])
        in_millions = CYCLES_FLAT.replace("(K)", "(M)")
        self.assertEqual(self.stacks(in_millions)["mix"], 300000000)

    def test_samples(self):
        flat = re.sub("[0-9.]+ seconds", "1 samples", BAKERY_FLAT)
        flat = flat.replace("seconds", "samples").replace("ms/call", " 1/call")
        self.assertEqual(sum(self.stacks(flat).values()), 4)
        self.assert_counter(
            flat + BAKERY_GRAPH, "samples", self.stacks(flat + BAKERY_GRAPH)
        )
        self.assertEqual(self.stacks(flat + BAKERY_GRAPH)[f"main;knead;{MIX}"], 2)

    def test_other_units_of_time(self):
        text = BAKERY_FLAT.replace("seconds   seconds", "millisecon millisec")
        self.assertEqual(self.stacks(text + BAKERY_GRAPH)["main;knead"], 1000)
        for unit, seconds in [("msecs", 0.004), ("ms", 0.004), ("msgs", 0)]:
            text = BAKERY_FLAT.replace("seconds   seconds", f"{unit}   {unit}")
            self.assertEqual(self.info(text)["seconds"] or 0, seconds)

    def test_unknown_is_not_zero(self):
        self.write("report", BAKERY_FLAT)
        table = json.loads(self.gp_gmon("--json", "report").stdout)
        self.assertEqual(
            {f["name"]: (f["calls"], f["inclusive"]) for f in table["functions"]},
            {
                MIX: (100, None),
                "knead": (10, None),
                "bake": (5, None),
                "main": (None, None),
            },
        )
        self.assertNotIn("among its callers", json.dumps(table))


class Rounding(ReportCase):
    def flat(self, seconds):
        rows, total = [], 0
        for index, each in enumerate(seconds):
            total += each
            percent = 100 * each / sum(seconds)
            rows.append(f"{percent:6.2f} {total:9.2f} {each:8.2f}     f{index}\n")
        return "Each sample counts as 0.001 seconds.\n" + FLAT_HEADING + "".join(rows)

    def test_time_that_rounding_loses_is_kept(self):
        text = self.flat([100] + [0.004] * 50)
        self.assertEqual(self.stacks(text), {"f0": 10**8, "<Unaccounted>": 200000})
        self.assertEqual(self.info(text)["samples"], 100200)

    def test_a_percentage_can_be_the_most_precise_column(self):
        small = {f"f{index}": 4000 for index in range(1, 51)}
        self.assertEqual(
            self.stacks(self.flat([1] + [0.004] * 50)), {"f0": 1000000, **small}
        )

    def test_an_average_can_be_the_most_precise_column(self):
        for heading, sieve, tally in [
            ("ms/call", "116.00", "8.00"),
            ("us/appel", "116000.00", "8000.00"),
        ]:
            text = f"""Each sample counts as 0.001 seconds.
{FLAT_HEADING.replace("ms/call", heading)}\
 93.55      0.12     0.12        1   {sieve}   {sieve}  sieve
  6.45      0.12     0.01        1   {tally}   {tally}  tally
"""
            self.assertEqual(self.stacks(text), {"sieve": 116000, "tally": 8000})
            self.assertEqual(self.info(text)["samples"], 124)

    def test_what_gprof_prints_of_random_runs(self):
        draw = random.Random(1)
        for rate in 100, 1000, 1000, 10000:
            samples = {f"f{n}": draw.randint(1, 4**n) for n in range(1, 6)}
            calls = {("main", name): draw.randint(1, 9) for name in samples}
            profile = programs.from_graph(self.dir / "exe", calls, samples, rate)
            text = reports.make(self.dir / "exe", self.write("g", profile.encode()))
            times = self.summary(text)[0]
            self.assertEqual({*times}, {*samples})
            for name, count in samples.items():
                # gprof's own figures are a little too high.
                self.assertAlmostEqual(times[name] * rate / 1e6 / count, 1, delta=0.01)

    def test_the_percentage_of_a_caller_is_not_its_own_time(self):
        text = OTHER_GRAPH.replace("1.00    2.00", "0.00    0.00")
        text = text.replace("2.00", "0.00").replace("66.7", "40.0")
        text = text.replace("100.0", " 40.0")
        heading = "granularity: a hit covers 4 byte(s) for 100.00% of 0.01 seconds\n"
        self.assertEqual(self.stacks(heading + text), {"<Unaccounted>": 10000})

    def test_time_that_rounding_adds_is_not(self):
        stacks = self.stacks(self.flat([1] + [0.006] * 50))
        self.assertEqual(sum(stacks.values()), 1300000)
        self.assertAlmostEqual(stacks.pop("f0"), 1000000, delta=100)
        for value in stacks.values():
            self.assertAlmostEqual(value, 6000, delta=100)

    def test_rate(self):
        self.assertEqual(self.stacks(self.flat([2]), "--rate", "4000"), {"f0": 500000})


class Damage(ReportCase):
    def cuts(self, text):
        """Yield each start of the text that ends in its call graph, with its lines."""
        lines = re.findall(".*\n", text.decode())
        first = next(i for i, line in enumerate(lines) if line.startswith("[1]"))
        last = max(i for i, line in enumerate(lines) if RULE in line)
        for count in range(first + 1, last + 1):
            for tail in ["", lines[count][:18].rstrip(" -")]:
                yield "".join(lines[:count]) + tail, count + bool(tail)

    def test_a_cut_in_the_call_graph_is_found(self):
        for part, number in self.cuts(self.example("-b", "-q")):
            self.write("report", part)
            self.refuse(rf"report: .*cut short at line {number}\b", "report")

    def test_a_flat_profile_survives_a_cut_in_the_call_graph(self):
        whole = self.stacks(self.example("-b"))
        for part, _ in self.cuts(self.example("-b")):
            stacks = self.stacks(part)
            if stacks != whole:
                self.assertEqual(stacks, Styles.TIMES)
                self.assertIn("Only the flat profile", self.notes)

    def test_force_converts_what_is_left(self):
        text = self.example("-b", "-q")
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
        self.refuse("report: .*holds no data: it ends at line 6", "report")

    def test_wrapped_lines(self):
        for option, old, line in [("-p", "  heavy\n", 7), ("-q", "  light [", r"\d+")]:
            text = self.example("-b", option).decode()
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
