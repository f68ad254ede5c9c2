# SPDX-License-Identifier: GPL-3.0-or-later
"""The overview of a batch, as a browser shows it."""

import json
import os
import random
import shutil
import subprocess
from urllib.parse import unquote_to_bytes

from lib import programs
from lib.browser import ENTER, ESCAPE, data_of, needs_browser, pages
from lib.case import DATA, GP_GMON, tree
from lib.page_case import DAY, HOSTILE, PageCase, number, table


def words(cell):
    return " ".join("".join(f" {piece}" for piece in cell).split())


class OverviewCase(PageCase):
    series = None

    def batch(self, *args, status=1, out="out"):
        series = ["--series", self.series] if self.series else []
        return self.gp_gmon("--batch", out, *series, *args, status=status).stdout

    def overview(self, *paths, status=0, out="out"):
        """Return the page's data, and keep what the terminal says of the runs."""
        shown = self.batch("--html", "all.html", *paths, status=status, out=out)
        self.lines = shown.splitlines()[1:]
        return data_of(self.dir / "all.html")

    def run_tool(self, *command):
        subprocess.run(command, cwd=self.dir, check=True)

    def assert_links_hold(self, page):
        links = [r["link"] for r in rows_of(data_of(self.dir / page)) if "link" in r]
        self.assertTrue(links)
        for link in links:
            place = os.path.join(
                os.path.dirname(page), os.fsdecode(unquote_to_bytes(link))
            )
            self.assertTrue((self.dir / os.path.normpath(place)).is_file(), link)


def rows_of(data):
    return [row for series in data["series"] for row in series["runs"]]


def is_stored(row):
    return "total" in row or "obstacle" in row


def runs_of(data):
    return list(filter(is_stored, rows_of(data)))


def failures_of(data):
    return [row["name"] for row in rows_of(data) if "failure" in row]


def series_of(data):
    names = [[r["name"] for r in s["runs"] if is_stored(r)] for s in data["series"]]
    return sorted(filter(None, names))


def marks_of(data):
    return {run["name"]: run["trend"] for run in runs_of(data) if run.get("trend")}


class Series(OverviewCase):
    def nights(self):
        """Sixty runs of 0.7 s, of which the last twenty have a slower "c"."""
        seeded = random.Random(1)
        names = [
            f"in/2025-{7 + i // 30:02}-{1 + i % 30:02}/gmon.out" for i in range(60)
        ]
        for night, name in enumerate(names):
            means = {"a": 30, "b": 15, "c": 25 if night < 40 else 75}
            samples = {
                function: sum(seeded.random() < 0.02 for _ in range(50 * mean))
                for function, mean in means.items()
            }
            self.profile(name, samples, day=1 + night)
        return names

    @needs_browser
    def test_one_slowdown_in_sixty_runs(self):
        names = self.nights()
        self.assertEqual(marks_of(self.overview("in")), {names[40]: "slower"})
        self.assertEqual(self.lines[0], "60 runs were compared, with 1 change:")
        (line,) = self.lines[1:]
        self.assertRegex(line, rf"^  at {names[40]}: slower by \d+% \(c changed most")
        for page in pages(self, self.dir / "all.html"):
            self.assertEqual(page.texts("#facts dd"), ["60", "60", "1", "0", "0"])
            self.assertEqual(len(page.texts("#series circle.slower")), 1)
            (series,) = page.rows("#series")
            self.assertEqual(words(series[0]), "in/*/gmon.out app, 60 runs")
            self.assertRegex(words(series[3]), r"^slower by \d+% at 2025-08-11$")
            page.click("#show button", "Slower")
            (row,) = page.rows("#runs")
            self.assertRegex(words(row[3]), r"against 2025-08-10 and 29 earlier c \+0")

            page.send(page.find("#runs .against") + "/value", text=ENTER)
            self.assertEqual(page.texts("#sides p a"), names[39:41])
            self.assertEqual(page.focused(), "← All runs")
            page.reload()
            ((name, *cells),) = page.rows("#comparison")
            before, after = map(number, cells[:2])
            self.assertEqual(name, ["c"])
            self.assertAlmostEqual(before, 0.25, delta=0.03)
            for viewer in self.viewers():
                found = viewer.functions(self.dir / f"out/{names[40]}.er")
                self.assertEqual(after, found["c"].self)
            page.back()
            self.assertEqual(page.rows("#runs"), [row])
            page.click("#runs .against")
            page.press(ESCAPE)
            self.assertEqual(page.focused(), row[3][1])
            page.click("#series .chart")
            self.assertEqual(page.texts(".verdict")[0][:16], "Nothing changed ")

        for page in pages(self, self.dir / "all.html", size=(360, 740)):
            for _ in "lists", "comparison":
                self.assertLessEqual(
                    max(page.each("html, section", "e.scrollWidth - e.clientWidth")), 0
                )
                page.evaluate("document.querySelector('#runs .against').click()")

    def steady(self, layout, days=range(10, 18)):
        """Nights of two benchmarks, which never change."""
        for day in days:
            for size in 100, 400:
                commit = "1234567" if day == 12 else f"{day**7:07x}"
                name = layout.format(day=day, n=size, pid=day * 97 + size, hash=commit)
                self.profile(f"in/{name}", {"a": size}, day=day)

    def assert_two_steady_series(self):
        data = self.overview("in")
        self.assertEqual(list(map(len, series_of(data))), [8, 8])
        self.assertEqual(marks_of(data), {})
        quiet = "16 runs were compared, with no change beyond noise."
        self.assertEqual(self.lines, [quiet])

    def test_ordinary_layouts(self):
        for layout in [
            "2025-03-{day}/n{n}/gmon.out.{pid}",
            "2025-03-{day}-{hash}/n{n}.gmon",
            "2025-03-{day}_{hash}/n{n}/gmon.out",
            "2025-03-{day}-n{n}.gmon",
        ]:
            with self.subTest(layout):
                self.steady(layout)
                self.assert_two_steady_series()
            self.run_tool("rm", "-r", "in", "out")

    @needs_browser
    def test_runs_that_only_the_user_can_name(self):
        self.steady("build-{day}/n{n}/gmon.out")
        self.assertEqual(marks_of(self.overview("in")), {})
        (line,) = self.lines
        self.assertRegex(line, "^16 runs were not compared: .* no name .* --series")
        for page in pages(self, self.dir / "all.html"):
            self.assertEqual(page.texts("#facts dd"), ["16", "0", "–", "–", "0"])
            self.assertEqual(page.texts("#lead p"), [line])
            page.click("#show button", "Not compared")
            self.assertEqual(len(page.rows("#runs")), 16)
        self.series = "build-[0-9]+"
        self.assert_two_steady_series()

    def test_the_terminal_alone_can_have_the_result(self):
        self.steady("build-{day}/n{n}/gmon.out", [9, 10])
        self.assertNotIn("compared", self.batch("in", status=0))
        self.series = "build-[0-9]+"
        self.assertIn("4 runs were compared", self.batch("in", status=0))
        done = self.gp_gmon("--batch=out", "--json", "--series=-[0-9]+/", "in")
        self.assertEqual(len(list(map(json.loads, done.stdout.splitlines()))), 4)
        self.assertIn("4 runs were compared", done.stderr)

    def test_a_bad_expression_is_refused_before_any_work(self):
        self.profile("in/gmon.out", {"a": 1})
        self.refuse(
            r"--series takes .* not 'a\(': .* An example is",
            "--batch=out",
            "--series=a(",
            "in",
        )

    def test_older_nights_in_a_container(self):
        self.steady("2025-03-{day}/n{n}/gmon.out")
        old = [f"2025-03-{day}" for day in range(10, 15)]
        self.run_tool("tar", "-Cin", "--remove-files", "-czf", "in/old.tar.gz", *old)
        self.assert_two_steady_series()

    def test_a_night_with_other_functions_is_slower(self):
        for day in range(10, 16):
            self.profile(f"in/2025-03-{day}/gmon.out", {"a": 10}, day=day)
        calls = {("main", name): 1 for name in "uvwxyz"}
        night = "in/2025-03-16/gmon.out"
        self.profile(night, {"x": 170, "y": 100}, "in/2025-03-16/app", 16, calls)
        data = self.overview("in")
        self.assertEqual(marks_of(data), {night: "slower"})
        self.assertEqual(runs_of(data)[-1]["headline"], "slower by 2600%")

    def test_day_first_names_are_ordered_only_by_true_dates(self):
        names = [f"in/{day}-2025/gmon.out" for day in ("29-06", "30-06", "01-07")]
        for day, name in enumerate(names, 1):
            self.profile(name, {"a": 100 if day < 3 else 400}, day=day)
        self.assertEqual(self.overview("in")["compared"], 0)
        self.series = "[0-9-]+-2025"
        self.assertEqual(marks_of(self.overview("in")), {names[2]: "slower"})
        for name in names:
            os.utime(self.dir / name, (DAY, DAY))
        self.assertEqual(marks_of(self.overview("in", out="copy")), {})
        self.assertRegex(self.lines[0], "^3 runs were not compared: .* no order")

    def test_the_ranks_of_a_job_are_not_compared(self):
        for rank, samples in enumerate([200, 200, 900]):
            self.profile(f"in/2025-03-10/gmon.out.{rank}", {"a": samples}, day=rank)
        for day in 11, 12:
            self.profile(f"in/2025-03-{day}/gmon.out.{day}", {"a": 50}, day=day)
        self.profile("in/2025-03-12/other.gmon", {"a": 50})
        self.assertEqual(marks_of(self.overview("in")), {})
        compared, ranks, alone = self.lines
        self.assertRegex(compared, "^2 runs were compared")
        self.assertRegex(ranks, "^3 runs were not compared: .* same name.* --series")
        self.assertRegex(alone, "^1 run was not compared: no other run .* --series")

    def test_nor_is_a_rank_whose_partner_failed(self):
        for day, samples in (10, 100), (11, 900):
            self.profile(f"in/2025-03-{day}/gmon.out.{day}", {"a": samples}, day=day)
            self.write(f"in/2025-03-{day}/gmon.out.99", b"gmon")
        self.assertEqual(marks_of(self.overview("in", status=1)), {})
        self.assertRegex(self.lines[0], "^2 runs were not compared: .* same name")

    def test_a_steady_run_lists_only_its_hottest_functions(self):
        for day in 10, 11:
            samples = {"a": 400, "b": 300, "c": 200, "main": 100}
            self.profile(f"in/2025-03-{day}/gmon.out", samples, day=day)
        data = self.overview("in")
        listed = runs_of(data)[1]["figures"][5::5]
        self.assertEqual(sorted(data["names"][n] for n in listed), ["a", "b", "c"])

    def test_an_earlier_run_stays_and_an_earlier_conversion_is_not_shown(self):
        for day, samples in enumerate([100, 101, 400], 1):
            self.profile("in/gmon.out", {"a": samples}, day=day)
            self.overview("in")
        data = self.overview("in", "--short-names")
        self.assertTrue((self.dir / "out/in/gmon.out.~3~.er").exists())
        names = ["in/gmon.out.~1~", "in/gmon.out.~2~", "in/gmon.out"]
        self.assertEqual(series_of(data), [names])
        self.assertEqual(marks_of(data), {"in/gmon.out": "slower"})
        self.assert_links_hold("all.html")

    def judge_two_nights(self, *nights):
        """Return the mark of the second, which must be what --compare says."""
        names = [f"in/2025-03-{day}/gmon.out" for day in (10, 11)]
        for name, samples in zip(names, nights):
            calls = {("main", function): 1 for function in samples or "a"}
            self.profile(name, samples, name.replace("gmon.out", "app"), 1, calls)
        data = self.overview("in")
        run = runs_of(data)[1]
        sides = [f"out/{name}.er" for name in names]
        compared = json.loads(self.gp_gmon("--compare", "--json", *sides).stdout)
        self.assertEqual(run.get("trend", "none"), compared["trend"])
        return run.get("headline")

    def test_a_rise_from_no_samples(self):
        self.assertEqual(self.judge_two_nights({}, {"a": 80}), "slower")

    def test_time_that_only_moves_is_not_slower(self):
        mark = self.judge_two_nights({"a": 900, "b": 100}, {"a": 100, "b": 910})
        self.assertEqual(mark, "shifted between functions")

    def test_a_clone_is_the_same_function(self):
        mark = self.judge_two_nights({"f": 900}, {"f.isra.0": 900})
        self.assertEqual(mark, "within noise")

    def test_too_few_samples_are_not_called_steady(self):
        self.assertEqual(self.judge_two_nights({"a": 1}, {"a": 4}), "too few samples")
        self.assertRegex(self.lines[1], "^1 run had too few samples")

    @needs_browser
    def test_work_that_left_a_library_is_not_called_slower(self):
        for day, call, samples in (10, "puts (v[0])", 20), (11, "c", 900):
            folder = self.dir / f"in/2025-03-{day}"
            source = (
                f"#include <stdio.h>\nint main (int c, char **v) {{ return {call}; }}"
            )
            self.write(folder / "app.c", source)
            self.run_tool("gcc", "-pg", "-o", folder / "app", folder / "app.c")
            symbols = programs.symbols(folder / "app")
            profile = symbols.empty_profile()
            profile.sample(symbols.address["main"] + 8, samples)
            self.write(folder / "gmon.out", profile.encode())
        marks = marks_of(self.overview("in"))
        self.assertEqual(marks, {"in/2025-03-11/gmon.out": "unknown"})
        self.assertRegex(
            self.lines[1], r"cannot tell: \+4400% .* library calls .* main"
        )
        for page in pages(self, self.dir / "all.html"):
            self.assertIn("Cannot tell1", page.texts("#facts div"))

    def test_a_run_whose_table_is_damaged_is_passed_over(self):
        self.steady("2025-03-{day}/n{n}.gmon", range(10, 13))
        self.overview("in")
        os.truncate(self.dir / "out/in/2025-03-11/n100.gmon.er/gp-gmon.table.json", 99)
        data = self.overview("--files-from", os.devnull)
        self.assertEqual(
            [r.get("previous") for r in runs_of(data)[:3]], [None, None, 0]
        )
        self.assertRegex(self.lines[1], "^1 run was not compared: .* damaged")
        os.truncate(self.dir / "out/in/2025-03-12/n100.gmon.er/gp-gmon.origin", 0)
        self.assertEqual(list(map(len, series_of(self.overview("in")))), [3, 3])
        self.assertEqual(len(self.lines), 1)


class OldTrees(OverviewCase):
    def unpack(self, version):
        """Without their program, the native runs cannot be made again."""
        self.run_tool(
            "tar", "--no-same-owner", "-xf", DATA / f"version-{version}.tar.xz"
        )
        (self.dir / "in/native/prog").unlink()

    def test_version_1_keeps_its_row(self):
        self.unpack(1)
        runs = {run["name"]: run for run in runs_of(self.overview("in"))}
        self.assertEqual(list(runs), ["in/native/gmon.out", "in/windows/gmon.out"])
        self.assertEqual(runs["in/native/gmon.out"]["date"], 1700000000)
        self.assertRegex(self.lines[0], "^2 runs were not compared: .* too old")

    def test_version_3_keeps_its_figures_links_and_failures(self):
        self.unpack(3)
        data = self.overview("in")
        self.assertEqual(failures_of(data), ["failed/gmon.out"])
        self.assertEqual(len(runs_of(data)), 3)
        run = {run["name"]: run for run in runs_of(data)}["in/native/gmon.out"]
        old = json.loads((self.dir / "old.json").read_text())
        self.assertEqual(run["total"], round(old["total"] * 1e6))
        self.assertEqual(data["labels"][run["functions"][0]], "leaf")
        self.assert_links_hold("all.html")

    def test_version_2_keeps_its_figures_link_and_failures(self):
        self.unpack(2)
        self.write("bad.gmon", b"gmon")
        failures = b'{"bad.gmon":"the file is cut short","gone.gmon":"no such file"}'
        self.write("out/.gp-gmon-failures.json", failures)
        data = self.overview("in")
        run = {run["name"]: run for run in runs_of(data)}["in/native/gmon.out"]
        self.assertEqual(run["total"], 250000)
        self.assertEqual(run["hottest"], [170000, 50000, 20000])
        self.assertEqual(data["labels"][run["functions"][0]], "leaf")
        self.assertEqual(failures_of(data), ["bad.gmon"])
        self.assert_links_hold("all.html")

    def test_version_2_is_not_taken_to_have_the_usual_rate(self):
        self.unpack(2)
        path = self.dir / "out/in/native/gmon.out.er/gp-gmon.json"
        summary = json.loads(path.read_text())
        for functions, step in (({"a": 20000}, 10000), ({"a": 55000}, 55000)):
            path.write_text(json.dumps({**summary, "functions": functions}))
            self.assertEqual(runs_of(self.overview("in"))[0]["step"], step)

    def test_a_series_goes_on_after_version_2(self):
        self.unpack(2)
        old = self.dir / "out/in/native/gmon.out.er"
        calls = {("main", name): 1 for name in ("even", "odd", "heavy", "leaf")}
        self.profile(
            "in/native/gmon.out", {"leaf": 200}, "in/native/prog", 20000, calls
        )
        (self.dir / "in/native/gmon.out").rename(self.dir / "in/native/2.gmon")
        origin = (old / "gp-gmon.origin").read_text()
        (old / "gp-gmon.origin").write_text(origin.replace("gmon.out", "1.gmon"))
        self.series = "[0-9][.]gmon"
        data = self.overview("in/native")
        self.assertIn(["in/native/1.gmon", "in/native/2.gmon"], series_of(data))
        self.assertEqual(marks_of(data), {"in/native/2.gmon": "slower"})
        # The versions may name a function differently, so only totals are judged.
        (run,) = [run for run in runs_of(data) if "figures" in run]
        _, before, after, _, changed = run["figures"]
        self.assertEqual((before, after, changed), (250000, 2000000, 1))


class Overview(OverviewCase):
    NAMES = ["in/1.gmon", "in/2.gmon", "in/3.gmon"]
    series = "[0-9][.]gmon"

    def archive(self):
        """Three runs and a bad profile."""
        self.profile("in/1.gmon", {"a": 100, "c": 100}, day=1)
        self.profile("in/2.gmon", {"a": 100, "b": 10, "c": 290, "main": 1}, day=2)
        self.profile("in/3.gmon", {"a": 100, "c": 280}, day=40)
        bad = self.write("in/bad.gmon", (self.dir / "in/1.gmon").read_bytes()[:60])
        os.utime(bad, (0, 5 * DAY))

    def whole_overview(self):
        """The page of an undisturbed run, which is then undone."""
        self.archive()
        self.batch("--html", "all.html", "in")
        shutil.rmtree(self.dir / "out")
        data = data_of(self.dir / "all.html")
        self.assertEqual((series_of(data), len(failures_of(data))), ([self.NAMES], 1))
        return (self.dir / "all.html").read_bytes()

    @needs_browser
    def test_changes_filters_and_links(self):
        self.archive()
        (self.dir / "site").mkdir()
        self.batch("--html", "site/index.html", "in")
        for page in pages(self, self.dir / "site/index.html"):
            bad, last, slower, first = page.rows("#runs")
            self.assertEqual(first[3], ["first of its series"])
            self.assertEqual(
                list(map(words, slower)),
                [
                    "in/2.gmon app",
                    "1970-01-03 00:00",
                    "4.01 s",
                    "slower by 100% against 1.gmon c +1.90 s",
                    "c 72.3% a 24.9% b 2.5%",
                ],
            )
            self.assertEqual(last[3], ["within noise", "against 2.gmon"])
            self.assertRegex(
                words(sum(bad[1:], [])), "^1970-01-06 00:00 the file is cut short"
            )
            for viewer in self.viewers():
                total = viewer.functions(self.dir / "out/in/3.gmon.er")["<Total>"]
                self.assertEqual(number(last[2]), total.self)

            page.click("#runs th button", "Profile")
            page.reload()
            self.assertEqual(page.rows("#runs"), [first, slower, last, bad])
            page.click("#runs th button", "Change")
            self.assertEqual(page.rows("#runs"), [slower, last, first, bad])
            for view, rows in ("Failed", [bad]), ("Slower", [slower]):
                page.click("#show button", view)
                self.assertEqual(page.rows("#runs"), rows)
            page.click("#show button", "All")
            page.type("#search", "app 1970-02")
            self.assertEqual(page.rows("#runs"), [last])
            page.type("#search", "main")
            page.click("#runs a")
            self.assertEqual(table(page, "#functions")["c"][:3], [2.9, 2.9, 40])
            page.back()
            self.assertEqual(page.each("#search", "e.value"), ["main"])
            self.assertEqual(page.rows("#runs"), [slower])

    @needs_browser
    def test_the_filter_by_program(self):
        """Each night has its own builds, and all are called a.out."""
        self.series = None
        for day in 10, 11:
            for name in "wxyz":
                folder = f"in/{name}/2025-03-{day}"
                self.profile(f"{folder}/gmon.out", {"a": 1}, f"{folder}/a.out")
        self.write("in/x/2025-03-12/gmon.out", b"gmon")
        self.overview("in", status=1)
        for page in pages(self, self.dir / "all.html"):
            names = [f"{name}/*/a.out" for name in "wxyz"]
            self.assertEqual(page.texts("option")[1:], names)
            page.click("option", names[1])
            page.reload()
            paths = [f"in/x/2025-03-{day}/gmon.out" for day in (12, 11, 10)]
            self.assertEqual([row[0][0] for row in page.rows("#runs")], paths)
            page.click("#show button", "Failed")
            self.assertEqual([row[0][0] for row in page.rows("#runs")], paths[:1])
            page.click("option", names[0])
            self.assertEqual(page.rows("#runs"), [])

    @needs_browser
    def test_names_and_paths_stay_text(self):
        odd = HOSTILE.replace("/", "") + " #?%41\n\udcff"
        shown = odd.replace("\n", "\\x0a").replace("\udcff", "\\xff")
        self.profile(f"in/{HOSTILE}/{odd}", {"a": 1, "c": 2})
        self.write(f"in/{odd}.bad", b"gmon\1\0\0\0" + bytes(13))
        names = f"--redefine-sym=a={HOSTILE.replace('=', ' ')}"
        names = [names, "--redefine-sym=c=__proto__"]
        subprocess.run(["objcopy", *names, self.dir / "in/app"], check=True)
        (self.dir / "in/app").rename(self.dir / f"in/{odd}")
        self.batch("--html", "out/index.html", "in")
        for page in pages(self, self.dir / "out/index.html"):
            bad, good = page.rows("#runs")
            self.assertEqual(good[0], [f"in/{HOSTILE}/{shown}", shown])
            self.assertEqual(bad[0], [f"in/{shown}.bad"])
            expected = ["__proto__", HOSTILE.replace("=", " ")]
            self.assertEqual(page.texts(".function .name"), expected)
            page.click("#runs a")
            self.assertEqual(page.texts("h1"), [shown])
            self.assertEqual(list(table(page, "#functions"))[:2], expected)
            self.assertEqual(len(page.texts("img, script")), 3)

    @needs_browser
    def test_many_rows_are_shown_a_page_at_a_time(self):
        self.profile("in/0", {"a": 1})
        for run in range(1, 150):
            shutil.copy2(self.dir / "in/0", self.dir / f"in/{run}")
        self.batch("--html", "all.html", "in", status=0)
        for page in pages(self, self.dir / "all.html"):
            shown = page.texts("#runs .path a")
            page.click("#runs tfoot button", "Next")
            self.assertEqual(len(shown), 100)
            shown += page.texts("#runs .path a")
            self.assertEqual(shown[::-1], [f"in/{run}" for run in range(150)])

    def test_complete_after_a_resumed_run(self):
        whole = self.whole_overview()
        self.batch("in/app", "in/1.gmon", status=0)
        self.batch("--html", "part.html", "in/app", "in/2.gmon", status=0)
        data = data_of(self.dir / "part.html")
        self.assertEqual(["link" in run for run in runs_of(data)], [False, True])
        self.assertEqual(marks_of(data), {"in/2.gmon": "slower"})
        self.assertIn("2 converted, 1 skipped", self.batch("--html", "all.html", "in"))
        self.assertEqual((self.dir / "all.html").read_bytes(), whole)
        before = tree(self.dir)
        self.assertIn("0 converted, 3 skipped", self.batch("--html", "all.html", "in"))
        self.assertEqual(tree(self.dir), before)

    def test_complete_when_processes_share_the_work(self):
        whole = self.whole_overview()
        (self.dir / "all.html").unlink()
        command = [GP_GMON, "--batch", "out", "--html", "all.html", "--exe-path", "in"]
        command += ["--series", self.series]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        processes = [
            subprocess.Popen([*command, f"in/{name}.gmon"], cwd=self.dir, **quiet)
            for name in ("bad", 1, 2, 3)
        ]
        self.assertEqual([each.wait() for each in processes], [1, 0, 0, 0])
        self.assertEqual((self.dir / "all.html").read_bytes(), whole)

    def test_profiles_in_a_container(self):
        self.archive()
        subprocess.run(["tar", "cf", "in.tar", "in"], cwd=self.dir, check=True)
        self.batch("in.tar")
        for done in "3 converted", "3 skipped":
            self.assertIn(done, self.batch("--html", "all.html", "in.tar"))
            data = data_of(self.dir / "all.html")
            self.assertEqual(series_of(data), [[f"in.tar/{n}" for n in self.NAMES]])
            self.assertEqual(failures_of(data), ["in.tar/in/bad.gmon"])
            self.assert_links_hold("all.html")

    def test_a_failure_is_listed_while_it_lasts(self):
        def failed(*paths, status=0):
            return failures_of(self.overview(*paths, status=status))

        self.archive()
        other = "in/app", "in/2.gmon"
        self.assertEqual(failed("in", "inn", status=1), ["in/bad.gmon", "inn"])
        self.assertEqual(failed(*other), ["in/bad.gmon"])
        (self.dir / "in/bad.gmon").rename(self.dir / "in/1.gmon")
        self.assertEqual(failed(*other), [])
        self.assertEqual(failed("in", status=1), ["in/1.gmon"])
        self.assertEqual(failed(*other), ["in/1.gmon"])
        self.profile("in/1.gmon", {"a": 5})
        self.batch("in/app", "in/1.gmon", status=0)
        self.assertEqual(failed(*other), [])

    @needs_browser
    def test_a_run_whose_program_is_gone_keeps_its_link(self):
        self.profile("in/1.gmon", {"a": 5})
        self.overview("in")
        self.profile("in/1.gmon", {"a": 6}, day=2)
        (self.dir / "in/app").unlink()
        self.overview("in", status=1)
        for page in pages(self, self.dir / "all.html", view="show=Failed"):
            (row,) = page.rows("#runs")
            self.assertRegex(words(row[0]), "Not converted again: no executable")
            page.click("#runs a")
            self.assertEqual(table(page, "#functions")["a"][0], 0.05)

    def test_moving_the_tree_doubles_nothing(self):
        self.archive()
        self.overview("in", status=1)
        (self.dir / "moved").mkdir()
        (self.dir / "out").rename(self.dir / "moved/out")
        data = self.overview("in", status=1, out="moved/out")
        names = [str(self.dir.resolve() / name)[1:] for name in self.NAMES]
        self.assertEqual((series_of(data), len(failures_of(data))), ([names], 1))
        self.assert_links_hold("all.html")

    def test_renaming_a_folder_doubles_nothing(self):
        self.archive()
        self.run_tool("mkdir", "-p", "project/report")
        self.run_tool("mv", "in", "project/in")
        for old, new, archive in [
            ("project/in", "project/archive", "project/archive"),
            ("project", "work", "work/archive"),
            ("work/archive", "work/nights", "work/nights"),
        ]:
            self.run_tool("mv", old, new)
            out = archive.split("/")[0] + "/report/out"
            data = self.overview(archive, status=1, out=out)
            top = str(self.dir.resolve() / archive)[1:]
            self.assertEqual(series_of(data), [[f"{top}/{n}.gmon" for n in "123"]])
            self.assertEqual(failures_of(data), [f"{top}/bad.gmon"])

    def test_a_failure_is_repaired_after_the_tree_has_moved(self):
        self.archive()
        self.overview("in", status=1, out="report/out")
        self.run_tool("mv", "report/out", "out")
        self.profile("in/bad.gmon", {"a": 1})
        self.assertEqual(failures_of(self.overview("in")), [])

    def test_a_cut_container_is_one_failure(self):
        self.archive()
        self.run_tool("tar", "-cf", "in.tar", "in/1.gmon")
        os.truncate(self.dir / "in.tar", 600)
        self.assertEqual(failures_of(self.overview("in.tar", status=1)), ["in.tar"])

    @needs_browser
    def test_the_page_says_why_a_run_has_no_page(self):
        self.profile("in/1.gmon", {"a": 5})
        self.batch("in", status=0)
        (self.dir / "in/app").unlink()
        self.profile("in/2.gmon", {"x": 5}, calls={("main", "x"): 1})
        self.overview("in")
        self.overview("in/app", "in/2.gmon")
        for page in pages(self, self.dir / "all.html"):
            _, old = page.rows("#runs")
            self.assertRegex(words(old[0]), "No page. .*rebuilt")
            self.assertEqual(old[2], ["0.05 s"])

    def test_packing_doubles_nothing_and_keeps_the_series(self):
        """The runs have equal files and dates, but are not one run."""
        self.series = "/[0-9]/"
        for night in "123":
            self.profile(f"in/{night}/gmon.out", {"a": 5})
        self.overview("in")
        self.run_tool("tar", "-Cin", "-czf", "in/old.tgz", "1", "2")
        shutil.rmtree(self.dir / "in/1")
        names = ["in/old.tgz/1/gmon.out", "in/2/gmon.out", "in/3/gmon.out"]
        self.assertEqual(series_of(self.overview("in")), [names])

    def test_links_hold(self):
        self.profile("in/1.gmon", {"a": 5})
        for page in "./out/index.html", "out//site/index.html":
            self.batch("--html", page, "in", status=0)
            self.assert_links_hold(os.path.normpath(page))
            shutil.rmtree(self.dir / "out")

        for folder in "site", "disk":
            (self.dir / folder).mkdir()
        (self.dir / "site/out").symlink_to("../disk")
        for page in "site/all.html", "disk/all.html":
            self.gp_gmon("--batch", "site/out", "--html", page, "in")
        self.run_tool("cp", "-rL", "site", "copy")
        for folder in "site", "disk":
            shutil.rmtree(self.dir / folder)
        self.assert_links_hold("copy/all.html")
        self.assert_links_hold("copy/out/all.html")

    def test_a_long_name_is_cut_between_characters(self):
        name = "in/" + "é" * 120
        self.profile(name, {"a": 5})
        self.assertEqual(series_of(self.overview("in")), [[name]])
        self.assert_links_hold("all.html")
        (new,) = (self.dir / "out/in").iterdir()
        self.assertRegex(new.name, "^é{111}~")
        # Version 2.0 kept one more byte.
        new.rename(new.with_name(new.name.replace("~", "\udcc3~")))
        self.assertIn("0 converted, 1 skipped", self.batch("in", status=0))

    def test_the_overview_replaces_no_stored_page(self):
        self.profile("in/1.gmon", {"a": 5})
        self.overview("in")
        before = tree(self.dir / "out")
        page = "out/in/1.gmon.er/gp-gmon.html"
        self.refuse("outside the experiments", "--batch=out", "--html", page, "in")
        self.assertEqual(tree(self.dir / "out"), before)

    def test_a_bad_place_is_refused_before_any_work(self):
        self.archive()
        for place, cause in [
            ("in/1.gmon", "not replaced"),
            ("in", "is a directory"),
            ("-", "must be a regular file"),
            ("nowhere/all.html", "cannot create"),
        ]:
            self.refuse(cause, "--batch", "out", "--html", place, "in")
