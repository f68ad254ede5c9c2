# SPDX-License-Identifier: GPL-3.0-or-later
"""Names in every output, and how functions are paired between two builds."""

import collections
import json
import re
import resource
import subprocess

from lib import clients, programs
from lib.case import SANITIZED, Case

HASH_TAG = r"\(#\w{8}\)$|(?<=\)) \[#\w{8}\]$"

CXX = """
namespace n {
template <class T> struct box {
  box () {}
  template <class U> bool operator< (U) const { return true; }
  template <class U> operator U * () { return 0; }
  operator box<long> () { return {}; }
  __attribute__ ((abi_tag ("v2"))) void tagged () & {}
};
template <class T> T twice (T x) { return [] (T y) { return y * 2; }(x); }
}
namespace { void hidden (int, char) {} }
extern "C" void lib__helper_ () {}
int main () {
  n::box<int> b;
  char *p = b;
  b.operator n::box<long> (), b.tagged (), hidden (1, 2), lib__helper_ ();
  return n::twice (0) + !(b < p) + n::twice (0L);
}
"""
CXX_CALLS = {
    "n::box::box": 2,
    "n::box::operator<": 1,
    "n::box::operator char*": 1,
    "n::box::operator n::box": 1,
    "n::box::tagged": 1,
    "n::twice": 2,
    "n::twice::{lambda#1}::operator()": 2,
    "(anonymous namespace)::hidden": 1,
    "lib__helper_": 1,
}

FORTRAN = """
module solver
contains
  subroutine chemistry
  end subroutine
end module
subroutine old_style
end subroutine
program run
  use solver
  call chemistry
  call old_style
end program
"""

ADA = """
procedure Run is
   package Solver is
      procedure Step (X : Integer);
      procedure Step (X : Boolean);
   end Solver;
   package body Solver is
      procedure Step (X : Integer) is begin null; end Step;
      procedure Step (X : Boolean) is begin null; end Step;
   end Solver;
begin
   Solver.Step (1);
   Solver.Step (True);
end Run;
"""

# Spelled out, each of these names would take terabytes.
DOUBLING = """
template <class A, class B> struct P { static void member () {} };
typedef P<int, int> T0;
%s
template <class... T> void take (T *...) {}
int main () {
  T40::member ();
  take ((T40 *) 0), take ((T39 *) 0), take ((T0 *) 0);
}
""" % "".join(
    f"typedef P<T{i}, T{i}> T{i + 1};\n" for i in range(40)
)


class Names(Case):
    def build(self, name, source, compiler):
        flags = "-O0", "-g0"
        exe = self.dir / "exe"
        programs.compile_to(exe, self.write(name, source), *flags, compiler=compiler)
        programs.run(exe)

    def calls_by_name(self, *options, **limits):
        """Check that the experiment, pprof and the page agree, and return it."""
        outputs = "-O", "run.er", "--pprof", "run.pb.gz", "--html", "run.html"
        self.gp_gmon(*outputs, *options, "exe", "gmon.out", **limits)
        top = clients.pprof_top(self.dir / "run.pb.gz", "calls")
        calls = {name: own for name, (own, _) in top.items() if own}
        for viewer in self.viewers():
            rows = viewer.functions(self.dir / "run.er", names="long")
            shown = collections.Counter()
            for name, row in rows.items():
                shown[re.sub(HASH_TAG, "", name)] += row.calls
            self.assertEqual(+shown, calls)
        del calls["<Total>"]
        page = (self.dir / "run.html").read_text()
        for name in calls:
            self.assertIn(f'"{name}"', page)
        return calls

    def test_cxx(self):
        self.build("prog.cc", CXX, "g++")
        self.assertEqual(self.calls_by_name("--short-names"), CXX_CALLS)
        self.assertIn("long n::twice<long>(long)", self.calls_by_name())

    def test_fortran(self):
        self.write("prog.f90", FORTRAN)
        subprocess.run(["gfortran", "-pg", "-oexe", "prog.f90"], cwd=self.dir)
        programs.run(self.dir / "exe")
        calls = {"solver::chemistry": 1, "old_style": 1, "MAIN__": 1}
        self.assertEqual(self.calls_by_name("--short-names"), calls)
        self.assertIn("__solver_MOD_chemistry", self.calls_by_name())

    def test_ada(self):
        self.write("run.adb", ADA)
        command = "gnatmake -q -o exe run.adb -cargs -pg -largs -pg".split()
        subprocess.run(command, cwd=self.dir, check=True)
        programs.run(self.dir / "exe")
        calls = self.calls_by_name("--short-names")
        self.assertEqual((calls["run"], calls["run.solver.step"]), (1, 2))

    def test_folded_stacks_and_batches(self):
        symbol = "_ZN1n5twiceIiEET_S1_"
        profile = programs.from_graph(
            self.dir / "exe", {("main", symbol): 1}, {symbol: 1}
        )
        self.write("gmon.out", profile.encode())
        folded = self.gp_gmon("--short-names", "--folded", "-", "exe").stdout
        self.assertEqual(folded, "main;n::twice 10000\n")
        for options in [], ["--short-names"]:
            done = self.gp_gmon("--batch", "out", *options, "exe", "gmon.out")
            self.assertIn("1 converted", done.stdout)
        for viewer in self.viewers():
            self.assertIn("n::twice", viewer.functions(self.dir / "out/gmon.out.er"))

    def test_names_are_bounded(self):
        def limit():
            if not SANITIZED:
                resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))

        self.build("prog.cc", DOUBLING, "g++")
        calls = self.calls_by_name("--symbols", "exe", preexec_fn=limit)
        self.assertCountEqual(
            [re.sub("#[0-9a-f]{8}", "#", name) for name in calls],
            ["P::member [#]", "take [#]", "take [#]"]
            + ["void take<P<int, int> >(P<int, int>*)"],
        )
        calls = self.calls_by_name("--short-names", preexec_fn=limit)
        self.assertEqual(calls, {"P::member": 1, "take": 3})


HASH = """
static volatile int sink;
static __attribute__ ((noinline)) void hash (void) { sink++; }
"""


class Keys(Case):
    def keys(self, folder, sources, *flags, options=()):
        """Build and run a program, and return {key: calls}."""
        paths = [self.write(f"{folder}/{name}", text) for name, text in sources.items()]
        exe = programs.compile_to(self.dir / folder / "exe", *paths, "-O0", *flags)
        table = self.gp_gmon("--json", *options, exe, programs.run(exe)).stdout
        return {f["key"]: f["calls"] for f in json.loads(table)["functions"]}

    def test_static_functions_go_by_their_file(self):
        sources = {
            "a.c": HASH + "void a (void) { hash (); }",
            "b.c": HASH + "static void own (void) { hash (); hash (); }"
            "void b (void) { own (); }",
            "main.c": "void a (void), b (void); int main (void) { RUN; }",
        }
        one = {"main": None, "b": 1, "own": 1, "b.c:hash": 2}
        self.assertEqual(self.keys("one", sources, "-DRUN=b ()"), one)
        sources = dict(reversed(sources.items()))
        both = self.keys(
            "both", sources, "-DRUN=a (), b ()", "-g0", options=["--short-names"]
        )
        self.assertEqual(both, one | {"a": 1, "a.c:hash": 1})

    def test_a_global_function_keeps_its_clones(self):
        sources = {
            "a.c": HASH + "void a (void) { hash (); }",
            "main.c": 'static void part (void) __asm__ ("hash.part.0");'
            "static void part (void) {} void hash (void) { part (); }"
            "void a (void); int main (void) { a (); hash (); }",
        }
        keys = self.keys("one", sources)
        self.assertCountEqual(keys, ["main", "a", "a.c:hash", "hash"])


INSTANCES = """
template <class T> void sum () {}
void step (int) {}
void step (char) {}
void alone (int) {}
int main (int n, char **) {
  if (n > 5) sum<double> (), step (0);
  BODY;
  sum<long> (), sum<long> (), step ('c'), alone (0);
}
"""

LAMBDAS = """#include <algorithm>
volatile double sum;
int values[99];
namespace geo { static inline void dot () { sum = sum * sum; } }
int main (int n, char **) {
  { [n] { for (int i = 0; i < n; i++) sum = sum / 3; } (); }
  { [n] { for (int i = 0; i < n; i++) sum = sum * 7, geo::dot (); } (); }
  std::sort (values, values + n, [] (int a, int b) { return a > b; });
}
"""

TRIMMED = r"""
volatile double sum;
template <int N> inline void add () { sum = sum / 3 + N; }
template <int N> __attribute__ ((noipa)) void work () { add<N> (); }
int main () { work<1> (), work<2> (); }
asm (".macro one; filler\\@: ret; .endm; .text; .rept 30000; one; .endr");
"""


class ViewerComparison(Case):
    """gprofng's own -compare, on two builds that do the same work."""

    def experiment(self, side, sources, *flags, options=()):
        paths = [self.write(f"{side}/{name}", text) for name, text in sources.items()]
        paths = [path for path in paths if path.suffix != ".h"]
        exe = programs.compile_to(self.dir / side / "exe", *paths, *flags)
        profile = programs.run(exe)
        if "--inline" in options:
            symbols = programs.symbols(exe)
            samples = symbols.empty_profile()
            for offset in range(0, symbols.size["main"], 4):
                samples.sample(symbols.address["main"] + offset)
            profile.write_bytes(samples.encode())
        return self.convert(*options, exe, profile, name=f"{side}.er")

    def assert_unchanged(self, both, metric):
        """Return the values by name."""
        for viewer in self.viewers():
            view = "-compare", "on", "-functions"
            rows = viewer.table(both, *view, metrics=metric, names="long")
            self.assertEqual([row for row in rows if row[1][0] != row[1][1]], [])
        return {name: values[0] for name, values in rows if values[0]}

    def test_a_static_function_of_a_header(self):
        sources = {
            "hash.h": HASH,
            "rare.c": '#include "hash.h"\nvoid rare (void) { hash (); }',
            "once.c": '#include "hash.h"\nvoid once (void) { hash (); }',
            "main.c": '#include "hash.h"\nvoid once (void);'
            "int main (void) { hash (), hash (), once (); }",
        }
        for debug in "-g", "-g0":
            both = [
                self.experiment("before", sources, "-O0", debug),
                self.experiment("after", dict(reversed(sources.items())), "-O0", debug),
            ]
            self.assertEqual(
                self.assert_unchanged(both, "e.calls"),
                {"<Total>": 4, "once": 1, "hash(main.c)": 2, "hash(once.c)": 1},
            )

    def test_static_functions_of_their_own_files_need_no_tag(self):
        sources = {
            "once.c": HASH + "void once (void) { hash (); }",
            "main.c": HASH + "void once (void); int main (void) { once ();"
            "hash (), hash (); }",
        }
        both = [
            self.experiment("before", sources, "-O0"),
            self.experiment("after", dict(reversed(sources.items())), "-O0"),
        ]
        calls = self.assert_unchanged(both, "e.calls")
        self.assertCountEqual(calls, ["<Total>", "once", "hash"])

    def test_instances_and_overloads_with_short_names(self):
        both = [
            self.experiment(
                side,
                {"a.cc": INSTANCES},
                "-O0",
                f"-DBODY={body}",
                options=["--short-names"],
            )
            for side, body in [
                ("before", "sum<int> ()"),
                ("after", "if (n > 5) sum<char> (); sum<int> ()"),
            ]
        ]
        calls = self.assert_unchanged(both, "e.calls")
        self.assertCountEqual(
            [(re.sub(r"#\w{8}", "#", name), count) for name, count in calls.items()],
            [("<Total>", 5), ("sum(#)", 2), ("sum(#)", 1), ("step(#)", 1)]
            + [("alone", 1)],
        )
        for viewer in self.viewers():
            self.assertIn(
                "void step (int)", viewer.text(both[0], "-source", "sum", "1")
            )

    def test_inlined_functions_after_lines_moved(self):
        options = "--inline", "--short-names"
        both = [
            self.experiment(
                side, {"a.cc": top + LAMBDAS}, "-O2", "-finline", options=options
            )
            for side, top in [("before", ""), ("after", "// A comment.\n")]
        ]
        names = self.assert_unchanged(both, "i.totalcpu").keys()
        lambdas = {f"main::{{lambda#{number}}}::operator()" for number in (1, 2)}
        self.assertLessEqual({"std::sort", "geo::dot", *lambdas}, names)

    def test_tags_do_not_depend_on_what_ran_in_a_trimmed_program(self):
        exe = programs.compile_to(
            self.dir / "exe", self.write("a.cc", TRIMMED), "-O2", "-finline"
        )
        symbols, both = programs.symbols(exe), []
        samples = symbols.empty_profile()
        for symbol in "_Z4workILi2EEvv", "_Z4workILi1EEvv":
            for offset in range(0, symbols.size[symbol], 4):
                samples.sample(symbols.address[symbol] + offset)
            operands = exe, self.write("gmon.out", samples.encode())
            options = "--inline", "--short-names"
            both.append(self.convert(*options, *operands, name=f"{symbol}.er"))
        for viewer in self.viewers():
            view = "-compare", "on", "-functions"
            rows = viewer.table(both, *view, metrics="i.totalcpu", names="long")
            self.assertCountEqual(
                [
                    (name[:4], a == b)
                    for name, (a, b) in rows
                    if name[:4] in "work add("
                ],
                [("work", True), ("work", False), ("add(", True), ("add(", False)],
            )
