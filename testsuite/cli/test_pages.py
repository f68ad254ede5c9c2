# SPDX-License-Identifier: GPL-3.0-or-later
"""The page of a profile, as a browser shows it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from lib import gmon, programs, reports
from lib.browser import DOWN, ENTER, ESCAPE, LEFT, RIGHT, TAB, UP
from lib.browser import data_of, needs_browser, pages
from lib.case import Case
from lib.page_case import PageCase, all_pages, frames, table

TOP = [[("<Total>", 100)], [("main", 100)]]
WHOLE = TOP + [[("b", 50), ("a", 50)], [("c", 10), ("c", 30)]]
IN_B = TOP + [[("b", 100)], [("c", 20)]]
# A page rounds to a sample, and gprofng to a millisecond.
ROUNDING = 0.0056
PHONE, TABLET = (360, 700), (768, 700)

SHAPES = """\
namespace geometry { namespace detail { namespace internal {
struct Mesh { static int refine_all_edges (int), refine_all_edges (double); };
int Mesh::refine_all_edges (int n) { return n + 1; }
int Mesh::refine_all_edges (double n) { return n; } } } }
using geometry::detail::internal::Mesh;
volatile int sink; extern "C" int rand ();
static inline __attribute__ ((always_inline)) void copied () { sink = 7; }
__attribute__ ((no_instrument_function)) void uncounted () { sink = rand (); }
// far from any hot line
// nor is this near
// nor this
// two before
// one before
extern "C" void hot () {\tsink = sink * 3; /* </script><b> */ }\r
// one after
// two after
// beyond
int main () { copied (); uncounted (); hot ();
  return Mesh::refine_all_edges (1) - Mesh::refine_all_edges (2.0); }
"""


class Scripts(Case):
    def test_units(self):
        files = sorted(Path(__file__).parent.parent.glob("scripts/test_*.mjs"))
        self.assertTrue(files)
        done = subprocess.run(
            ["node", "--test", *files], capture_output=True, text=True
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)


@needs_browser
class Figures(PageCase):
    def test_figures_equal_gprofngs(self):
        experiment = self.convert("--html", "run.html", *programs.example())
        for page in pages(self, self.dir / "run.html"):
            functions, lines = table(page, "#functions"), {}
            for name in functions:
                page.click("#functions .name", name)
                for place, (time,) in all_pages(page, "#lines").items():
                    lines[name, int(place.split(":")[1])] = time
            self.assertRegex(page.texts("#notes")[0], "Measured: .*Estimated: ")
        self.assertTrue(len(functions) > 4 and lines)
        for viewer in self.viewers():
            rows = viewer.functions(experiment)
            del rows["<Total>"]
            self.assertEqual(set(functions), {n for n in rows if any(rows[n])})
            for name, figures in functions.items():
                for ours, theirs in zip(figures[:3], rows[name], strict=True):
                    self.assertAlmostEqual(ours or 0, theirs, delta=ROUNDING, msg=name)
            theirs = viewer.lines(experiment)
            self.assertEqual(set(lines), {at for at in theirs if theirs[at].self})
            for place, time in lines.items():
                self.assertAlmostEqual(time, theirs[place].self, delta=ROUNDING)

    def test_ranges_and_times_per_call_are_the_table_s(self):
        self.profile("one", {"a": 100, "b": 400, "c": 400})
        printed = self.gp_gmon("--json", "--html", "run.html", "in/app", "one").stdout
        functions = json.loads(printed)["functions"]
        for page in pages(self, self.dir / "run.html"):
            shown = table(page, "#functions")
            self.assertEqual(shown["a"], [1, 4, 2, 0.5, 2])
            self.assertEqual(shown["main"], [0, 9, None, None, None])
            drawn = page.each(
                "#functions .range",
                "[e.closest('tr').cells[0].title, ...['--from', '--to']"
                ".map((end) => Math.round(9 * e.style.getPropertyValue(end)))]",
            )
            ranges = [
                [each["name"], each["inclusive_min"], each["inclusive_max"]]
                for each in functions
                if each["inclusive_min"] < each["inclusive_max"]
            ]
            self.assertCountEqual(drawn, ranges)
            page.click("#functions .name", "a")
            self.assertIn("between 1.00 s and 5.00 s", page.texts("#summary")[0])
            page.type("#search", "b")
            self.assertEqual(page.texts("#matched"), ["1 found · ≈5.00 s · 55.6%"])

    def test_time_per_call_leaves_out_calls_to_itself(self):
        calls = {("main", "fib"): 4, ("fib", "fib"): 96}
        for name in "one", "two":
            self.profile(name, {"fib": 200}, calls=calls)
        self.gp_gmon("--per-file", "--html", "run.html", "in/app", "one", "two")
        for view, count in ("", 200), ("file=2", 100):
            for page in pages(self, self.dir / "run.html", view=view):
                self.assertRegex(
                    page.texts("#summary")[0],
                    f"Self: [^:]*, 500 ms per call from another .*Calls: {count}",
                )

    def test_calls_that_a_library_made_are_not_counted(self):
        source = programs.SOURCES / "callers.c"
        exe, path = programs.profiled(source, "-O2", "-fopenmp", "-lm")
        profile, symbols = gmon.read(path), programs.symbols(exe)
        profile.sample(symbols.address["compare"] + symbols.size["compare"] - 4, 100)
        self.gp_gmon("--html", "run.html", exe, self.write("one", profile.encode()))
        for page in pages(self, self.dir / "run.html", view="select=compare"):
            said = page.texts("#summary p")
            self.assertIn("Calls: at least 1", said)
            self.assertNotIn("per call", "".join(said))
            cells = page.texts("#functions .selected td")
            self.assertEqual(cells[3:], ["at least 1", "–", "–"])

    def test_a_flat_report_has_its_file_s_name_and_no_inclusive_times(self):
        self.profile("one", {"a": 100, "main": 50})
        flat = reports.make(self.dir / "in/app", self.dir / "one", "-b", "-p")
        self.write("old/monday.txt", flat)
        self.gp_gmon("--html", "run.html", "old/monday.txt")
        for page in pages(self, self.dir / "run.html"):
            self.assertEqual(page.texts("h1"), ["monday.txt"])
            shown = table(page, "#functions")
            self.assertEqual(shown["a"], [1, None, 2, 0.5, None])
            self.assertEqual(shown["main"], [0.5, None, None, None, None])

    def test_one_file_and_how_it_differs(self):
        names = [f"results/of/a/long/job/rank{n}/gmon.out" for n in range(3)]
        for name, samples in zip(
            names, [{"b": 200}, {"a": 200}, {"a": 200, "b": 250, "c": 40}]
        ):
            self.profile(name, samples)
        self.gp_gmon("--per-file", "--html", "run.html", "in/app", *names)
        for page in pages(self, self.dir / "run.html"):
            self.assertEqual(
                page.rows("#files")[0],
                [["…rank2…"], ["4.90 s"], ["165.2%"], ["b", "+1.00 s"]],
            )
            self.assertIn("Slowest file…rank2…", page.texts("#facts div"))
            self.assertEqual(table(page, "#functions")["b"], [4.5, 4.6, 9, 0, 1.5, 2.5])
            self.assertIn("Slowest in …rank2…, with 2.50 s", page.texts("#summary p"))

            page.click("#files .path", "…rank2…")
            self.assertEqual(frames(page)[2], [("b", 53), ("a", 47)])
            self.assertEqual(table(page, "#functions")["b"], [2.5, 2.6, 3, 1.5, 1])
            self.assertEqual(table(page, "#callees"), {"c": [0.1, 10]})
            self.assertIn("between 2.50 s and 2.90 s", page.texts("#summary")[0])
            page.click("#file option", "…rank1…")
            page.reload()
            self.assertEqual(frames(page), TOP + [[("a", 100)]])
            self.assertEqual(table(page, "#functions")["b"], [0, 0, 3, 1.5, -1.5])

            page.click("#metric button", "Calls")
            self.assertEqual(page.texts("#functions th").count("Calls"), 1)
            self.assertEqual(table(page, "#functions")["a"], [2, 32, 2, 0])
            self.assertEqual([row[1] for row in page.rows("#files")], [["45"]] * 3)

            page.open(self.dir / "run.html", "file=2&focus=b")
            self.assertRegex(page.texts("#pointed")[0], "no samples here. Choose Calls")

    def test_files_without_samples_have_no_slowest(self):
        self.profile("one", {})
        self.profile("two", {})
        self.gp_gmon("--per-file", "--html", "run.html", "in/app", "one", "two")
        for page in pages(self, self.dir / "run.html"):
            self.assertEqual(table(page, "#functions")["c"][0], 80)
            self.assertNotIn("Slowest", page.evaluate("document.body.innerText"))


@needs_browser
class Controls(PageCase):
    def setUp(self):
        super().setUp()
        self.profile("one", {"a": 100, "c": 100})
        self.profile("two", {"a": 100, "b": 400, "c": 300})
        self.gp_gmon("--html", "run.html", "in/app", "one", "two")
        self.page = self.dir / "run.html"

    def test_zoom_invert_and_the_address(self):
        for page in pages(self, self.page):
            self.assertEqual(frames(page), WHOLE)
            page.click("#flame button", "b")
            self.assertEqual(frames(page), IN_B)
            self.assertEqual(table(page, "#callees"), {"c": [1, 20]})
            page.back()
            self.assertEqual(frames(page), WHOLE)

            page.click("#flame button", "b")
            page.click("#direction button", "Inverted")
            self.assertEqual(frames(page)[1], [("b", 80), ("c", 20)])
            page.click("#callees .name", "c")
            self.assertEqual(table(page, "#callers"), {"a": [3, 60], "b": [1, 20]})
            page.click("#metric button", "Calls")
            page.type("#search", "C")
            state = "[document.body.innerText, document.getElementById('search').value]"
            before = page.evaluate(state)
            page.open(self.page, page.evaluate("location.hash.slice(1)"))
            self.assertEqual(page.evaluate(state), before)
            self.assertEqual(frames(page)[1], [("c", 77), ("b", 23)])

            page.open(self.page, "zoom=main&zoom=gone&metric=x&file=7&select=y&focus=z")
            self.assertEqual(frames(page), WHOLE)

    def test_search_and_sort(self):
        for page in pages(self, self.page, view="select=b"):
            for order in ["c", "b", "a", "main"], ["a", "b", "c", "main"]:
                page.click("#functions th button", "Calls")
                self.assertEqual(list(table(page, "#functions")), order)
            page.click("#metric button", "Calls")
            self.assertEqual(list(table(page, "#functions")), order)
            page.click("#metric button", "Time")

            page.type("#search", "A")
            self.assertEqual(list(table(page, "#functions")), ["a", "main"])
            self.assertEqual(page.texts("#function"), ["a"])
            self.assertEqual(set(page.texts("#flame .match")), {"main", "a"})
            self.assertEqual(page.texts("#matched"), ["2 found · 10.00 s · 100.0%"])
            page.press(ESCAPE)
            self.assertEqual(list(table(page, "#functions")), order)

    def test_focus_and_hide(self):
        for page in pages(self, self.page):
            page.click("#functions .name", "c")
            page.click("#functions .selected .actions button", "Focus")
            self.assertEqual(frames(page), [[("<Shown>", 100)], [("c", 100)]])
            self.assertEqual(page.each("#flame button", "e.ariaLabel")[1], "c, 4.00 s")
            page.click("#filters button", "Focus: c")
            page.click("#functions .name", "a")
            page.click("#actions button", "Hide")
            self.assertEqual(frames(page), TOP + [[("b", 50), ("c", 30)], [("c", 10)]])
            self.assertEqual(set(table(page, "#functions")), {"main", "b", "c"})
            page.click("#filters button", "Hidden: a")
            self.assertEqual(frames(page), WHOLE)

    def test_the_keyboard(self):
        for page in pages(self, self.page):
            page.click("#search")
            page.press(TAB, DOWN, DOWN, RIGHT, DOWN, UP, LEFT)
            page.press(ENTER)
            self.assertEqual((frames(page), page.focused()), (IN_B, "b"))
            page.press(ESCAPE)
            self.assertEqual(frames(page), WHOLE)

            page.press(TAB, ENTER)
            self.assertEqual(page.focused(), "Function")
            page.press(*[TAB] * 6, ENTER)
            self.assertEqual([page.focused(), *page.texts("#function")], ["a", "a"])
            page.press(TAB, ENTER)
            self.assertEqual(frames(page)[1], [("a", 100)])

    def test_small_screens(self):
        many = {("main", f"function_{n}"): 1 for n in range(30)}
        for name in "x", "y":
            self.profile(name, {"function_1": 1}, "in/many", calls=many)
        self.gp_gmon("--per-file", "--html", "run.html", "in/many", "x", "y")
        box = "e.getBoundingClientRect()"
        for size in PHONE, TABLET:
            for page in pages(self, self.page, size=size):
                self.assertGreater(page.each("#functions td", f"{box}.width")[0], 250)
                self.assertFalse(
                    any(page.each("html, section", "e.scrollWidth > e.clientWidth"))
                )
                page.click("#functions .name", "function_1")
                self.assertTrue(
                    0 < page.each("#function", f"{box}.top")[0] < size[1] - 100
                )
                page.click("#close")
                self.assertGreater(page.each("#function", f"{box}.top")[0], size[1])


class Bytes(Case):
    def test_equal_inputs_give_equal_bytes_and_no_address(self):
        first, second = (
            self.gp_gmon("--html", "-", *programs.example()).stdout for _ in range(2)
        )
        self.assertEqual(first, second)
        self.assertNotRegex(first, r"https?:|src=")


class Source(PageCase):
    """A C++ program with samples at the start of some functions."""

    def setUp(self):
        super().setUp()
        self.source = self.write("src/shapes.cc", SHAPES)
        self.exe = programs.compile_to(self.dir / "app", self.source, compiler="g++")
        symbols = programs.symbols(self.exe)
        profile = symbols.empty_profile()
        for name, address in symbols.address.items():
            if name == "hot" or "refine" in name or "uncounted" in name:
                profile.sample(address + 4, 20)
        code = programs.instructions(self.exe, "main")
        profile.sample(next(at for at, text in code if "$0x7," in text) + 4, 20)
        after = next(b for (_, text), (b, _) in zip(code, code[1:]) if "<hot>" in text)
        profile.call(after, symbols.address["hot"] + 10, 1)
        self.write("gmon.out", profile.encode())

    def html(self, *options):
        self.gp_gmon("--html", "run.html", *options, "app", "gmon.out")
        return self.dir / "run.html"

    @needs_browser
    def test_hot_lines_marks_and_overloads(self):
        for page in pages(self, self.html("-a", "src", "--inline"), view="select=hot"):
            listing = page.each("#source tr", "[...e.cells].map((c) => c.textContent)")
            lines = [line.strip("\r") for line in SHAPES.split("\n")]
            self.assertEqual(
                listing,
                [["0.20 s" * (n == 14), str(n), lines[n - 1]] for n in range(12, 17)],
            )
            self.assertIn("uncounted", page.texts("#flame .inferred"))
            self.assertNotIn("hot", page.texts("#flame .inferred"))
            self.assertEqual(page.texts("#flame .inlined"), ["copied"])
            legend = page.each("#graph .caption p:not([hidden])", "e.id")
            self.assertEqual(legend, ["pointed", "inferred", "inlined"])
            shown = table(page, "#functions")
            calls = [shown[name][2] for name in ("hot", "copied", "uncounted")]
            self.assertEqual(calls, [1, None, None])
            self.assertCountEqual(
                page.texts("#functions .suffix"), ["(int)", "(double)"]
            )

            page.click("#functions .name", "uncounted")
            self.assertRegex(page.texts("#summary")[0], r"shared libraries \(rand\)")

            page.open(self.dir / "run.html", "search=refine", size=(260, 700))
            squeezed = page.each("#functions .scope", "[e.clientWidth, e.scrollWidth]")
            self.assertTrue(all(12 < room < need for room, need in squeezed), squeezed)

    def test_only_asked_for_and_unchanged_source_is_quoted(self):
        self.assertNotIn("one before", self.html().read_text())
        text = self.html("-a", "src").read_text()
        self.assertIn("one before", text)
        self.assertNotIn("nor this", text)
        self.write("src/shapes.cc", SHAPES + "// edited\n")
        os.utime(self.source, (2**33, 2**33))
        self.assertNotIn("one before", self.html("-a", "src").read_text())
        self.assertRegex(str(data_of(self.dir / "run.html")["notes"]), "changed after")

    def test_a_page_is_as_private_as_its_source(self):
        self.source.chmod(0o600)
        self.html().chmod(0o644)
        self.assertEqual(self.html().stat().st_mode & 0o777, 0o644)
        self.assertEqual(self.html("-a", "src").stat().st_mode & 0o777, 0o600)

        (self.dir / "in").mkdir()
        for name in "app", "gmon.out":
            shutil.copy2(self.dir / name, self.dir / "in")
        self.gp_gmon("--batch", "out", "-a", "src", "--html", "all.html", "in")
        stored = self.dir / "out/in/gmon.out.er/gp-gmon.html"
        self.assertIn("one before", stored.read_text())
        self.assertEqual(stored.stat().st_mode & 0o777, 0o600)


class Comparison(PageCase):
    def compare(self, before, after, *options, status=0):
        for name, samples in ("old", before), ("new", after):
            self.profile(name, samples)
        self.convert("in/app", "old", name="old.er")
        self.write("new.json", self.gp_gmon("--json", "in/app", "new").stdout)
        command = "--compare", "old.er", "new.json", "--html", "run.html", *options
        return self.gp_gmon(*command, status=status).stdout

    @needs_browser
    def test_only_real_changes_are_listed_and_coloured(self):
        before, after = {"a": 300, "b": 95, "c": 100}, {"a": 100, "b": 100, "c": 800}
        printed = self.compare(before, after, "--json", "--threshold", "5", status=2)
        c, a = json.loads(printed)["functions"]
        for page in pages(self, self.dir / "run.html"):
            self.assertEqual(
                page.rows(".changes"),
                [
                    [["c"], ["1.00 s"], ["8.00 s"], ["+7.00 s"], ["+700%"]]
                    + [[f"± {c['margin']:.2f} s"], ["40"], ["40"], ["0"]],
                    [["a"], ["3.00 s"], ["1.00 s"], ["−2.00 s"], ["−66.7%"]]
                    + [[f"± {a['margin']:.2f} s"], ["2"], ["2"], ["0"]],
                ],
            )
            self.assertRegex(page.texts(".verdict")[0], "grew .*, and 2 functions")
            self.assertIn("Over the threshold", page.texts("#lead")[0])
            self.assertEqual(
                frames(page), TOP + [[("a", 70), ("b", 30)], [("c", 60), ("c", 20)]]
            )
            self.assertEqual(page.texts(".flame .slower"), ["c", "c"])
            self.assertEqual(page.texts(".flame .faster"), ["a"])

            page.click(".changes .name", "a")
            page.click(".choice button", "Before")
            page.reload()
            self.assertEqual(frames(page), TOP + [[("a", 100)], [("c", 20)]])
            page.type("input", "b")
            self.assertEqual(page.texts(".changes .name"), ["b"])

    @needs_browser
    def test_calls_alone(self):
        self.compare({"a": 5}, {"a": 5})
        side = json.loads((self.dir / "new.json").read_text())
        self.write("calls.json", json.dumps({**side, "sample_value": None}))
        self.gp_gmon("--compare", "old.er", "calls.json", "--html", "run.html")
        for page in pages(self, self.dir / "run.html", view="list=all"):
            self.assertEqual(table(page, ".changes")["c"], [40, 40, 0])
            self.assertEqual(frames(page), [])

    def test_places_for_the_page(self):
        self.assertIn("Nothing changed", self.compare({"a": 50}, {"a": 51}))
        command = "--compare", "old.er", "new.json", "--html"
        page = (self.dir / "run.html").read_text()
        self.assertEqual(self.gp_gmon(*command, "-").stdout, page)
        self.refuse("it is the input", *command, "new.json")
        self.refuse("cannot both", *command, "-", "--json")
