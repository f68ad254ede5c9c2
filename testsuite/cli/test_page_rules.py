# SPDX-License-Identifier: GPL-3.0-or-later
"""The four rules that every page keeps.

1. The address holds the whole view, and Back undoes the last step.
2. The graph, the table, the details and the search show the same view.
3. A figure says what is known of it, in no more digits than its samples support.
4. Figures have labels, names their last part, and the focus can be seen.

A seeded walk uses the controls of each page, and checks the rules at each step.
GP_GMON_WALK_SEED and GP_GMON_WALK_STEPS choose another or a longer one.
"""

import json
import os
import random
import subprocess
from pathlib import Path
from urllib.parse import parse_qs

from lib import gmon, programs
from lib.browser import DOWN, ENTER, ESCAPE, TAB, needs_browser, pages
from lib.page_case import PageCase, frames, number, table

INSPECT = (Path(__file__).parent.parent / "scripts/inspect.mjs").read_text()
PHONE, TABLET, DESKTOP = (360, 700), (900, 700), (1280, 700)
STEPS = int(os.environ.get("GP_GMON_WALK_STEPS", 20))
SEED = os.environ.get("GP_GMON_WALK_SEED", "1")
JUNE_30_2025 = 1751241600

SCOPE = ["geometry_of_the_simulation", "detail", "AdaptiveMeshRefinementPolicy"]
METHODS = [f"refine_step_{n}" for n in range(28)]
GRAPH = {
    ("main", "load"): 2,
    ("main", "solve"): 3,
    ("load", "shared"): 30,
    ("solve", "shared"): 10,
    ("solve", "visit"): 5,
    ("visit", "visit"): 50,
    ("visit", "leaf"): 2732240,
    ("load", "uncounted"): 0,
    **{("solve", method): 1 + n for n, method in enumerate(METHODS)},
}
SAMPLES = {"load": 20, "shared": 40, "visit": 30, "leaf": 1, "uncounted": 9}
SAMPLES |= {method: n % 4 for n, method in enumerate(METHODS)}


def method(name):
    return "::".join([*SCOPE, name])


def faults(page):
    return page.evaluate(f"(() => {{ {INSPECT}; return inspect.faults(); }})()")


def details(page):
    return page.texts("#function") + page.texts("#summary p")


class RuleCase(PageCase):
    """Profiles of a program with recursion, a shared callee and C++ methods."""

    def setUp(self):
        super().setUp()
        (self.dir / "in").mkdir()
        self.exe = self.dir / "in/app"
        arcs = programs.from_graph(self.exe, GRAPH, {}).arcs
        self.symbols = programs.symbols(self.exe)
        self.arcs = [arc for arc in arcs if arc[-1]]
        mangled = "".join(f"{len(part)}{part}" for part in SCOPE)
        renames = [f"--redefine-sym={m}=_ZN{mangled}{len(m)}{m}Ev" for m in METHODS]
        subprocess.run(["objcopy", *renames, self.exe], check=True)

    def run_of(self, name, factor=1):
        """Write a profile in which "load" and "shared" take FACTOR times as long."""
        profile = self.symbols.empty_profile(arcs=self.arcs)
        for function, count in SAMPLES.items():
            scale = factor if function in ("load", "shared") else 1
            profile.sample(self.symbols.address[function] + 2, count * scale)
        return self.write(name, profile.encode())

    def profile_page(self, *options, runs=1):
        files = [self.run_of(f"rank{n}", 1 + n) for n in range(runs)]
        outputs = "--html", "run.html", "--folded", "run.folded", "--short-names"
        self.gp_gmon(*outputs, *options, self.exe, *files)
        return self.dir / "run.html"

    def comparison_page(self):
        for name, factor in ("old", 1), ("new", 9):
            table = self.gp_gmon("--json", self.exe, self.run_of(name, factor)).stdout
            self.write(f"{name}.json", table)
        self.gp_gmon("--compare", "old.json", "new.json", "--html", "run.html")
        return self.dir / "run.html"

    def overview_page(self):
        """The files' dates are fixed, as they order the rows that a walk meets."""
        runs = {"in/bad.gmon": 0}
        self.write("in/bad.gmon", b"gmon")
        for day in range(1, 9):
            for name in "first", "second":
                path = f"in/{name}/2025-07-0{day}/gmon.out"
                self.run_of(path, 1 if day < 6 else 9)
                runs[path] = day
        for path, day in runs.items():
            os.utime(self.dir / path, (JUNE_30_2025 + day * 86400,) * 2)
        self.gp_gmon("--batch", "out", "--html", "all.html", "in", status=1)
        return self.dir / "all.html"


@needs_browser
class Walk(RuleCase):
    def step(self, page, seeded):
        """Use one control as a user would, and say what was done."""
        if seeded.random() < 0.2:
            keys = seeded.choice([[ESCAPE], [TAB], [TAB] * 9, [DOWN, ENTER]])
            # After a click, the focus may well be off the screen.
            page.each(":focus", "e.scrollIntoView({ block: 'nearest' })")
            if ENTER not in keys or page.each(".flame :focus", "true"):
                page.press(*keys)
            return keys
        control, tag, text = page.evaluate(
            """((group, index) => {
                const any = (list, share) => list[Math.floor(share * list.length)];
                const e = any(any(inspect.controls(), group), index);
                e.scrollIntoView({ block: 'nearest' });
                return [e, e.tagName, e.textContent];
            })(...arguments)""",
            seeded.random(),
            seeded.random(),
        )
        control = "/element/" + next(iter(control.values()))
        if tag == "INPUT":
            text = seeded.choice(["s", "e", "a", "_1"])
            page.send(control + "/value", text=text)
        elif tag == "SELECT":
            options = page.send(control + "/elements", using="tag name", value="option")
            page.send(f"/element/{next(iter(seeded.choice(options).values()))}/click")
        elif seeded.random() < 0.5:
            page.send(control + "/value", text=ENTER)
        else:
            page.send(control + "/click")
        return tag, text

    def look(self, page):
        """The address and the content, once a link's navigation has had its turn."""
        return page.wait_for(
            "new Promise((done) => setTimeout(() =>"
            " done([location.hash.slice(1), inspect.content()])))"
        )

    def open(self, page, path, view, size, theme="light"):
        page.open(path, view, size, theme)
        page.send("/execute/sync", script=INSPECT, args=[])
        is_dark = page.evaluate("matchMedia('(prefers-color-scheme: dark)').matches")
        self.assertEqual(is_dark, theme == "dark")

    def walk(self, path, size, other_size, theme, check_view=None, decimals=2):
        for page in pages(self, path):
            seeded = random.Random(f"{SEED} {self.id()}")
            self.open(page, path, "", size, theme)
            seen, done = [self.look(page)], []
            while len(done) < STEPS:
                done.append(self.step(page, seeded))
                now = self.look(page)
                where = f"at #{now[0]} after {done}"
                self.assertEqual(page.evaluate("inspect.faults()"), [], where)
                self.check_figures(page, decimals, where)
                if check_view:
                    check_view(page, parse_qs(now[0]), where)
                if now[0] == seen[-1][0]:
                    self.assertEqual(now, seen[-1], where)
                    continue
                page.travel(-1)
                self.assertEqual(self.look(page), seen[-1], f"Back {where}")
                page.travel(1)
                seen.append(now)
            self.assertGreater(len(seen), STEPS / 4)
            self.revisit(page, path, other_size, seeded.sample(seen, len(seen)))

    def revisit(self, page, path, size, views):
        """Loading is slow, so most views are reached from an unrelated one."""
        for index, (view, content) in enumerate(views):
            if index % 6 == 0:
                self.open(page, path, view, size)
            else:
                # An empty fragment would scroll to the top.
                page.evaluate("location.hash = arguments[0] || '&'", view)
            self.assertEqual(self.look(page)[1], content, view)
            self.assertEqual(page.evaluate("inspect.faults()"), [], view)

    def check_figures(self, page, decimals, where):
        text = page.evaluate("document.body.innerText")
        self.assertNotRegex(text, "(?i)exclusive|NaN|undefined|null|Infinity", where)
        for figure in page.texts("td.bar, #changes .number, #facts dd, #matched"):
            self.assertNotRegex(figure, rf"\.\d{{{decimals + 1}}} s", where)

    def stacks_in(self, view):
        """The folded stacks, with VIEW's Focus and Hide applied to them here."""
        for line in (self.dir / "run.folded").read_text().splitlines():
            names, _, value = line.rpartition(" ")
            stack = [n for n in names.split(";") if n not in view.get("hide", [])]
            for focus in view.get("focus", []):
                stack = stack[stack.index(focus) :] if focus in stack else []
            if stack:
                yield stack, int(value) / 1e6

    def check_profile(self, page, view, where):
        rows = table(page, "#functions")
        labels = page.each(".flame button", "e.ariaLabel.split(', ')[0]")
        named = [*rows, *labels, *table(page, "#callers"), *table(page, "#callees")]
        self.assertFalse(set(view.get("hide", [])) & set(named), where)
        for said in page.each(
            "#functions .selected td:nth-child(3)",
            "`Inclusive: ${e.firstChild.data} (${e.children[0].textContent})`",
        ):
            self.assertIn(said, "".join(details(page)), where)
        if "metric" in view or "file" in view:
            return

        stacks = list(self.stacks_in(view))

        def assert_sum(shown, holds):
            value = sum(value for stack, value in stacks if holds(stack))
            self.assertAlmostEqual(shown, value, delta=0.00501, msg=where)

        for name, (own, inclusive, *_) in rows.items():
            assert_sum(own, lambda stack: stack[-1] == name)
            assert_sum(inclusive, lambda stack: name in stack)
        for word in view.get("search", []):
            _, *value = page.texts("#matched")[0].split(" · ")
            assert_sum(
                number(value or ["0"]), lambda stack: word in ";".join(stack).lower()
            )
        if not {"zoom", "zoom-inverted"} & set(view):
            root = page.each(".flame button", "e.ariaLabel.split(', ')[1]")
            assert_sum(number(root), lambda stack: True)

    def test_a_profile_on_a_desktop(self):
        page = self.profile_page("--per-file", runs=7)
        self.walk(page, DESKTOP, PHONE, "dark", self.check_profile)

    def test_a_profile_on_a_phone(self):
        self.walk(self.profile_page(), PHONE, DESKTOP, "light", self.check_profile)

    def test_a_comparison(self):
        self.walk(self.comparison_page(), PHONE, DESKTOP, "dark")

    def test_an_overview(self):
        self.walk(self.overview_page(), DESKTOP, PHONE, "light", decimals=3)


@needs_browser
class Address(RuleCase):
    def test_sort_and_page_survive_a_reload_and_back_undoes_them(self):
        for make, name, title in [
            (self.profile_page, "#functions", "Calls"),
            (self.comparison_page, "#changes", "Calls after"),
        ]:
            for page in pages(self, make(), view="list=all"):
                seen = [page.rows(name)]
                for button, text in ("th", title), ("th", title), ("tfoot", "Next"):
                    page.click(f"{name} {button} button", text)
                    seen.append(page.rows(name))
                    self.assertNotEqual(seen[-1], seen[-2])
                page.reload()
                while len(seen) > 1:
                    self.assertEqual(page.rows(name), seen.pop())
                    page.travel(-1)
                self.assertEqual([page.rows(name)], seen)

    def test_a_link_shows_its_function_at_any_width(self):
        path = self.profile_page()
        for size in PHONE, TABLET:
            for page in pages(self, path, view="select=visit", size=size):
                (top,) = page.each("#summary", "e.getBoundingClientRect().top")
                self.assertTrue(0 < top < size[1] - 60, top)
                self.assertEqual(page.texts("#function"), ["visit"])

    def test_back_returns_along_the_callers(self):
        for page in pages(self, self.profile_page(), view="select=leaf"):
            page.click("#callers .name", "visit")
            page.click("#callers .name", "solve")
            for name in "visit", "leaf":
                page.travel(-1)
                self.assertEqual(page.texts("#function"), [name])

    def test_a_typed_word_is_one_step(self):
        for page in pages(self, self.profile_page(), view="select=leaf"):
            page.send(page.find("#search") + "/value", text="load")
            self.assertEqual(page.view(), "search=load")
            page.travel(-1)
            self.assertEqual(page.view(), "select=leaf")
            self.assertEqual(page.each("#search", "e.value"), [""])


@needs_browser
class OneView(RuleCase):
    def test_a_search_finds_only_what_is_in_the_view(self):
        for page in pages(self, path := self.profile_page()):
            for view, found in [
                ("search=shared", "1 found · 0.40 s · 28.2%"),
                ("search=shared&hide=shared", "0 found"),
                ("search=shared&focus=load", "1 found · ≈0.30 s · 21.1%"),
                ("search=leaf&focus=load", "0 found"),
            ]:
                page.open(path, view)
                self.assertEqual(page.texts("#matched"), [found])

    def test_callers_gain_a_hidden_function_s_time_but_not_its_calls(self):
        path = self.profile_page()
        for page in pages(self, path, view="hide=shared&hide=leaf&select=load"):
            own = {row[0][0]: [row[1][0], row[3][0]] for row in page.rows("#functions")}
            self.assertEqual(own["load"], ["≈0.50 s", "2"])
            self.assertEqual(own["visit"], ["0.31 s", "55"])
            self.assertRegex(details(page)[1], "^Self: ≈0.50 s")
            self.assertEqual(list(table(page, "#callees")), ["uncounted"])
            page.click("#metric button", "Calls")
            self.assertEqual(table(page, "#functions")["visit"], [55, 55])

    def test_the_files_follow_the_view(self):
        path = self.profile_page("--per-file", runs=2)
        for page in pages(self, path, view="focus=load&hide=shared"):
            totals = [row[1] for row in page.rows("#files")]
            self.assertEqual(totals, [["≈1.09 s"], ["≈0.59 s"]])
            self.assertEqual(table(page, "#functions")["load"][3:], [0.5, 0.75, 1])


@needs_browser
class Marks(RuleCase):
    def test_only_an_estimate_is_marked(self):
        path = self.profile_page()
        printed = self.gp_gmon("--json", "--short-names", self.exe, "rank0").stdout
        wide = {
            each["name"]
            for each in json.loads(printed)["functions"]
            if each["inclusive_min"] < each["inclusive_max"]
        }

        def marked(selector):
            cells = f"{selector} tbody tr"
            name = "e.querySelector('.name')?.textContent"
            return set(page.each(cells, f"/≈/.test(e.innerText) && {name}")) - {False}

        for page in pages(self, path, view="select=shared"):
            self.assertEqual(
                marked("#functions"), wide & set(table(page, "#functions"))
            )
            self.assertEqual(marked("#callers"), {"load", "solve"})
            labels = page.each(".flame button", "e.ariaLabel")
            for label in "main, 1.42 s", "visit, 0.31 s", "shared, ≈0.30 s":
                self.assertIn(label, labels)
            page.click("#functions .name", method("refine_step_3"))
            self.assertEqual(page.rows("#callers"), [[["solve"], ["0.03 s"], ["4"]]])
            page.click("#direction button", "Inverted")
            self.assertIn("shared, 0.40 s", page.each(".flame button", "e.ariaLabel"))

            page.open(path, "metric=Calls&select=shared")
            self.assertEqual(marked("#functions") | marked("#callers"), set())
            legend = page.each(".columns .caption p:not([hidden])", "e.textContent")
            self.assertNotRegex("".join(legend), "estimated|range")

    def test_code_outside_the_range_has_lower_bounds(self):
        source = "void f (void) {}\nint main (void) { f (); return 0; }\n"
        flags = "-O2", "-fno-ipa-pure-const", "-fno-ipa-modref", "-fno-inline"
        exe = programs.compile_for_old_glibc(
            self.dir / "low", self.write("low.c", source), *flags
        )
        profile = gmon.read(programs.run(exe))
        profile.bins.clear()
        profile.sample(programs.symbols(exe).address["f"] + 3, 20)
        self.gp_gmon("--html", "run.html", exe, self.write("one", profile.encode()))
        for page in pages(self, self.dir / "run.html", view="select=main"):
            cells = page.texts("#functions .selected td")
            self.assertEqual(cells[1:], ["–", "at least 0.20 s100%", "–", "–", "–"])
            self.assertIn("Self: unknown", details(page))
            self.assertIn("main, at least 0.20 s", page.each(".flame *", "e.ariaLabel"))

    def test_one_file_has_the_range_that_it_proves(self):
        self.run_of("both")
        solve = self.symbols.address["solve"], self.symbols.size["solve"]
        shared = self.symbols.address["shared"] + 5
        self.arcs = [
            (site, callee, count)
            for site, callee, count in self.arcs
            if callee != shared or not 0 <= site - solve[0] < solve[1]
        ]
        self.run_of("load_alone", 2)
        self.gp_gmon("--per-file", "--html", "run.html", self.exe, "both", "load_alone")
        for page in pages(self, self.dir / "run.html", view="select=load&file=1"):
            self.assertRegex(details(page)[2], "≈0.59 s.*between 0.29 s and 0.69 s")
            page.click("#file option", "load_alone")
            self.assertRegex(details(page)[2], r"^Inclusive: 1.29 s [^≈]* per call$")

    def test_few_samples_give_few_digits(self):
        for page in pages(self, path := self.profile_page(), view="select=leaf"):
            self.assertEqual(details(page)[1], "Self: 0.01 s (0.7%), 4 ns per call")
            page.open(path, "select=solve")
            self.assertEqual(details(page)[1], "Self: 0.00 s (0.0%)")


@needs_browser
class Looks(RuleCase):
    def test_the_details_never_cover_the_focus(self):
        path = self.profile_page()
        for page in pages(self, path, view="select=shared", size=TABLET):
            page.click("#search")
            for stop in range(50):
                page.press(TAB)
                self.assertEqual(faults(page), [], stop)
                if page.each("#callers :focus", "true"):
                    break
            self.assertTrue(stop > 30 and page.focused() == "Inclusive", stop)
            page.press(ESCAPE)
            self.assertEqual((page.focused(), faults(page)), ("shared", []))

    def test_escape_leaves_the_details_for_a_row_that_can_be_seen(self):
        for page in pages(self, self.profile_page(), size=PHONE):
            page.each("#details button:not(#close)", "e.focus()")
            page.press(ESCAPE)
            self.assertEqual((page.focused(), faults(page)), ("shared", []))

    def test_tab_scrolls_to_a_link_at_the_edge_of_the_window(self):
        for page in pages(self, self.overview_page(), size=DESKTOP):
            links = page.texts("#runs tbody a")
            for row in range(len(links) - 8, len(links) - 4):
                page.evaluate(
                    """(([before, next]) => {
                        before.focus();
                        scrollBy(0, next.getBoundingClientRect().top + 2 - innerHeight);
                    })([...document.querySelectorAll('#runs tbody a')]
                        .slice(arguments[0] - 1))""",
                    row,
                )
                page.press(TAB)
                self.assertEqual((page.focused(), faults(page)), (links[row], []))

    def test_the_focus_survives_leaving_a_comparison_that_a_link_opened(self):
        view = "run=in/first/2025-07-06/gmon.out"
        for page in pages(self, self.overview_page(), view=view, size=DESKTOP):
            page.send(page.find("#back") + "/value", text=ENTER)
            self.assertEqual((page.focused(), faults(page)), ("All", []))

    def test_frames_can_be_read_in_both_themes(self):
        path = self.profile_page()
        for theme in "light", "dark":
            view = "zoom=main&zoom=load&search=shared"
            for page in pages(self, path, view=view, size=DESKTOP, theme=theme):
                self.assertEqual(page.texts(".flame .other.inferred"), ["uncounted"])
                self.assertTrue(page.texts(".flame [data-above]"))
                page.click("#search")
                for key in TAB, DOWN:
                    page.press(key)
                    self.assertEqual(len(page.texts(".flame :focus-visible")), 1)
                    self.assertEqual(faults(page), [])

    def test_methods_and_percentages_fit_beside_the_details(self):
        for options, runs in ([], 1), (["--per-file"], 3):
            for page in pages(
                self, self.profile_page(*options, runs=runs), size=DESKTOP
            ):
                self.assertEqual(page.texts("#functions.stacked"), [])
                self.assertTrue(all(page.each("#functions small", "e.offsetWidth")))
                self.assertIn("refine_step_3", page.texts(".scope + span"))
                self.assertEqual(faults(page), [])

    def test_after_a_zoom_the_caption_is_of_the_frame_that_was_clicked(self):
        """In a low window the graph scrolls, which moves it under the pointer."""
        for page in pages(self, self.profile_page(), size=(1280, 200)):
            page.each("#graph", "e.scrollIntoView()")
            page.point(page.find(".flame button", "solve"), "click", 2)
            self.assertEqual(frames(page)[2], [("solve", 100)])
            self.assertNotEqual(page.texts(".flame :hover"), ["solve"])
            self.assertEqual(page.texts("#pointed"), ["≈0.83 s · 58.5%solve"])
            page.point(-37)
            self.assertEqual(page.texts("#pointed"), ["1.42 s · 100.0%main"])

    def test_a_comparison_on_a_phone_labels_each_figure(self):
        for page in pages(self, self.comparison_page(), size=PHONE):
            labelled = page.each(
                "#changes tbody tr:first-child .number",
                "[e.dataset.label, e.textContent]",
            )
            self.assertEqual(dict(labelled)["After"], "3.60 s")
            self.assertEqual(dict(labelled)["Calls after"], "40")
            self.assertEqual(faults(page), [])

    def test_on_a_phone_the_notes_fold_and_the_answer_comes_first(self):
        for page in pages(self, self.profile_page(), size=PHONE):
            self.assertFalse(any(page.each("#notes p", "e.offsetHeight")))
            rows = page.each("#functions tbody tr", "e.getBoundingClientRect().bottom")
            self.assertLess(rows[0], PHONE[1])
            page.click("#notes button")
            self.assertTrue(all(page.each("#notes p", "e.offsetHeight")))

    def test_what_the_samples_cover_is_said_first_and_never_folded(self):
        exe, _ = programs.profiled(programs.SOURCES / "timed.c", args=("0",))
        self.gp_gmon("--html", "run.html", "--run", exe, "0")
        for page in pages(self, self.dir / "run.html", size=PHONE):
            (shown,) = page.each("header + * p", "e.innerText")
            self.assertRegex(shown, r"^The samples cover \d+% of the [\d.]+ s [^.]*.$")
            self.assertEqual(faults(page), [])
