# SPDX-License-Identifier: GPL-3.0-or-later
"""The answer on the terminal: its rows, their names, and its last line."""

import gzip
import json
import os
import random
import re
import subprocess
import unicodedata

from lib import gmon, programs, tools
from lib.case import Case

INSTANCES = """\
template <class T> __attribute__ ((noinline)) T spin (T x) { return x * 3; } // hot
int main (int argc, char **) { return spin<float> (argc) + spin<double> (argc) < 0; }
"""

STATIC = """\
static int step (int x) { return x * 3; } // %s
int %s (int x) { return step (x); }
"""

# The C library calls this malloc too.
EXPORTED = """\
void *__libc_malloc (unsigned long);
void *malloc (unsigned long size) { return __libc_malloc (size); }
void *check (void) { return malloc (1); }
int main (void) { return !check (); }
"""

FORTRAN = """\
module solver
contains
  subroutine relax(x)
    x = x * 3 ! hot
  end subroutine
end module
program heat
  use solver
  x = 1
  call relax(x)
end program
"""


def columns_of(text):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in text)


class TerminalCase(Case):
    def screen(self, *args, width=120):
        env = {**os.environ, "COLUMNS": str(width)}
        return self.gp_gmon(*args, env=env).stdout.splitlines()

    def rows(self, *args, **options):
        """The cells of the headings and of each row."""
        return [
            re.split(r"\s\s+", line.strip())
            for line in self.screen(*args, **options)
            if re.match(r" *(Self|unknown|(>=)?[\d.]+ s) ", line)
        ]

    def build(self, sources, hot, *flags, compiler="gcc"):
        """Build and run a.out, and sample the nth match of `hot` for n seconds."""
        paths = [self.write(name, text) for name, text in sources.items()]
        exe = self.dir / "a.out"
        command = compiler, "-pg", "-g", *flags, "-o", exe, *paths
        subprocess.run(command, cwd=self.dir, check=True)
        subprocess.run([exe], cwd=self.dir, check=True)
        profile = gmon.read(self.dir / "gmon.out")
        functions = programs.symbols(exe).functions
        matches = [(start, end) for start, end, name in functions if hot in name]
        for weight, (start, end) in enumerate(matches, 1):
            for _ in range(100 * weight):
                profile.sample((start + end) // 2)
        self.write("gmon.out", profile.encode())


class Rows(TerminalCase):
    def test_figures_and_callers(self):
        calls = {
            ("main", "lookup"): 1,
            ("main", "insert"): 1,
            ("lookup", "_ZN2ns5probeIiEEvT_"): 90,
            ("insert", "_ZN2ns5probeIiEEvT_"): 10,
        }
        self.generate(calls, {"_ZN2ns5probeIiEEvT_": 150, "lookup": 40, "main": 10})
        self.assertEqual(
            self.rows(),
            [
                "Self,Share,Inclusive,Range,Calls,Function,Main caller".split(","),
                ["1.50 s", "75.0%", "1.50 s", "100", "ns::probe", "lookup"],
                ["0.40 s", "20.0%", "~1.75 s", "0.40-1.90", "1", "lookup", "main"],
                ["0.10 s", "5.0%", "2.00 s", "-", "main"],
            ],
        )
        self.assertNotIn("Uncertain", "".join(self.screen()))

    def test_instances_have_their_full_names_and_lines(self):
        self.build({"two.cc": INSTANCES}, "spin", compiler="g++")
        table = json.loads(self.gp_gmon("--json").stdout)
        self.assertEqual(
            [row[-3:] for row in self.rows()[1:3]],
            [[f["name"], "two.cc:1", "main"] for f in table["functions"][:2]],
        )

    def test_most_of_the_time_is_shown_on_one_screen(self):
        names = [f"f{i}" for i in range(40)]
        calls = {("main", name): 1 for name in names}
        self.generate(calls, dict.fromkeys(names, 5))
        self.assertEqual(len(self.rows()), 1 + 15)
        self.assertIn("62.5% is in 25 more functions.", self.screen())
        self.generate(calls, {**dict.fromkeys(names, 1), "f7": 2000})
        self.assertEqual(len(self.rows()), 1 + 5)

    def test_a_recorded_caller_is_uncertain_beside_uncounted_calls(self):
        self.build({"a.c": EXPORTED}, "malloc")
        self.assertEqual(self.rows()[1][-4:], [">=1", "malloc", "a.c:2", "check?"])
        self.assertIn("? is uncertain.", self.screen())

    def test_calls_that_were_not_counted_are_not_given_as_zero(self):
        self.generate({}, {"solve": 9})
        self.assertEqual(self.screen()[0], "gmon.1.er: 0.09 s in 9 samples")

    def test_a_half_rounds_up_as_on_the_page(self):
        self.generate({}, {"solve": 5, "load": 3})
        selves = [row[0] for row in self.rows("--rate", "40")[1:]]
        self.assertEqual(selves, ["0.13 s", "0.08 s"])

    def test_no_function_is_hottest_without_samples(self):
        self.generate({("main", "solve"): 3}, {})
        self.assertEqual(self.rows(), [])

    def test_it_goes_to_a_pipe_only_if_no_output_is_named(self):
        self.generate({("main", "solve"): 3}, {"solve": 9})
        self.assertEqual(self.screen()[0], "gmon.1.er: 0.09 s in 9 samples, 3 calls")
        for output in ("-o", "a.er"), ("--folded", "a.txt"):
            self.assertEqual(self.screen(*output), [])
        self.assertIn("Main caller", self.on_terminal("-o", "b.er"))
        self.assertEqual(self.on_terminal("--folded", "-"), "main;solve 90000\r\n")

    def test_missing_time_is_mentioned_only_with_shared_libraries(self):
        for flags, is_mentioned in ((), True), (("-static",), False):
            self.build({"two.cc": INSTANCES}, "4spin", *flags, compiler="g++")
            self.assertEqual("--run measures" in self.screen()[1], is_mentioned)

    def test_any_names_fit_and_differ(self):
        words = "a", "Node", "iterator_input_adapter", "x" * 70, "\u540d\u524d" * 9
        for seed in range(12):
            chance = random.Random(seed)

            def part(chance=chance):
                word = chance.choice(words)
                return f"{len(word.encode())}{word}"

            names = {
                f"_ZN{part()}{part()}3runI{part()}{part()}EEv{chance.choice('ild')}"
                for _ in range(30)
            }
            calls = {
                ("main", name): 10 ** chance.randrange(9) for name in sorted(names)
            }
            self.generate(calls, dict.fromkeys(sorted(names), 7))
            for width in 60, 80, 120, 200:
                lines = self.screen(width=width)
                self.assertLessEqual(len(lines), 23)
                self.assertLessEqual(max(map(columns_of, lines)), width, lines)
                shown = [row[4] for row in self.rows(width=width)]
                self.assertGreater(len(shown), 8)
                self.assertEqual(len(set(shown)), len(shown), shown)

    def test_long_namesakes_keep_what_differs(self):
        scope = "_ZN6engine9container4sortI" + "50" + "x" * 50
        names = [f"{scope}{kind}EEvv" for kind in ("4Node", "4Edge")]
        self.generate({("main", n): 1 for n in names}, dict(zip(names, (9, 5))))
        for options in (), ("--short-names",):
            self.assertEqual(
                [row[4] for row in self.rows(*options, width=80)[1:]],
                ["engine::container::sort [Node]", "engine::container::sort [Edge]"],
            )


class LastLine(TerminalCase):
    def assert_shows(self, pattern, *args):
        command = self.on_terminal(*args).splitlines()[-1]
        self.assertRegex(command, "^gprofng ")
        for viewer in self.viewers():
            done = subprocess.run(
                [
                    "bash",
                    "-c",
                    f'gprofng () {{ command "$0" "$@"; }}; {command}',
                    viewer.program,
                ],
                cwd=self.dir,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
            )
            self.assertNotRegex(done.stdout + done.stderr, "Error|Available name")
            self.assertRegex(done.stdout, pattern, command)

    def test_instances_of_a_template(self):
        self.build({"two.cc": INSTANCES}, "spin", compiler="g++")
        for options in (), ("--short-names",), ("--inline",):
            self.assert_shows("## +3.000 .*// hot", *options)

    def test_static_functions_in_files_of_one_name(self):
        sources = {
            "a/part.c": STATIC % ("warm", "first"),
            "b c/part.c": STATIC % ("hot", "second"),
            "main.c": "int first (int), second (int);"
            "int main () { return first (0) + second (0); }",
        }
        self.build(sources, "step")
        self.assert_shows("## +2.000 .*// hot")

    def test_a_file_that_also_has_inlined_code(self):
        source = (
            "static inline int twice (int x) { return x * 2; } // hot\n"
            "__attribute__ ((noipa)) int work (volatile int x)\n"
            "{ for (int i = 0; i < 9; i++) x = twice (x) ^ twice (x + i); return x; }\n"
            "int main () { return work (1) & 0; }\n"
        )
        self.build({"one.c": source}, "work", "-O2")
        self.assert_shows("## +1.000 ", "--inline")

    def test_fortran(self):
        tools.need("gfortran")
        self.build({"heat.f90": FORTRAN}, "relax", compiler="gfortran")
        self.assert_shows("## +1.000 .*! hot")

    def test_any_path(self):
        self.build({"my code/it's.cc": INSTANCES}, "spin", compiler="g++")
        for name in "my run.er", "it's.er", "-a.er", "1.er", "tab\t'\\.er":
            self.assert_shows("## +3.000 .*// hot", f"--output={name}")

    def test_without_the_source_it_lists_the_lines(self):
        self.build({"two.cc": INSTANCES}, "spin", compiler="g++")
        (self.dir / "two.cc").unlink()
        self.assert_shows(r'2.000 .* spin<.*line 1 in "two.cc"')

    def test_without_lines_it_lists_the_functions(self):
        self.build({"two.cc": INSTANCES}, "spin", "-g0", compiler="g++")
        self.assert_shows(r"2.000 .* spin<")


class FlagsOfGprof(TerminalCase):
    def test_each_is_refused_with_its_equivalent(self):
        self.generate({("main", "solve"): 3}, {"solve": 9})
        for flags, advice in (
            ("-b -p -q -bp -psolve --brief --flat-profile --graph=main", "--text -"),
            ("-l --line", "-lines"),
            ("-A --annotated-source", "-source"),
            ("-z --display-unused-functions", "--text -"),
            ("-s --sum", "added up"),
        ):
            for flag in flags.split():
                self.refuse(f"is an option of gprof.*{advice}", flag, "a.out")


class OutsideTheRange(TerminalCase):
    """Only sweep is profiled, so the self time of main is unknown."""

    SOURCE = """\
#include <sys/gmon.h>
void first (void) {}
int sweep (int x) { for (int i = 0; i < 9; i++) x = x * 3 + i; return x; }
void last (void) {}
__attribute__ ((aligned (64))) int main (void)
{
  monstartup ((unsigned long) first, (unsigned long) last);
  sweep (1);
  _mcleanup ();
}
"""

    def setUp(self):
        super().setUp()
        exe, source = self.dir / "a.out", self.write("part.c", self.SOURCE)
        subprocess.run(["gcc", "-g", "-o", exe, source], check=True)
        subprocess.run([exe], cwd=self.dir, check=True)
        profile = gmon.read(self.dir / "gmon.out")
        profile.bins.clear()
        profile.sample(programs.symbols(exe).address["sweep"] + 16, 50)
        self.write("gmon.out", profile.encode())

    def test_the_terminal(self):
        sweep, main = self.rows()[1:]
        self.assertEqual((sweep[0], sweep[-1]), ("0.50 s", "main?"))
        self.assertEqual(main, ["unknown", ">=0.50 s", "-", "main"])

    def test_the_table(self):
        printed = self.gp_gmon("--json", "-o", "run.er").stdout
        main = json.loads(printed)["functions"][1]
        keys = "name", "self", "calls", "inclusive", "inclusive_max", "outside_range"
        self.assertEqual([main[k] for k in keys], ["main", None, None, 0.5, None, True])
        self.assertEqual(self.gp_gmon("--json", "run.er").stdout, printed)

    def test_the_exports(self):
        for name in "text", "callgrind", "folded", "pprof":
            self.gp_gmon(f"--{name}", name)
            data = (self.dir / name).read_bytes()
            data = gzip.decompress(data) if name == "pprof" else data
            self.assertIn(b"main [self time unknown]", data, name)
            self.assertNotIn(b"sweep [self", data, name)
        self.assertEqual(
            json.loads(self.gp_gmon("--json", "text").stdout)["total"], 0.5
        )
