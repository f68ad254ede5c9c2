# SPDX-License-Identifier: GPL-3.0-or-later
"""--compare, from real conversions of constructed profiles."""

import gzip
import json
import re
import statistics
import tarfile

from lib import programs, reports
from lib.case import DATA
from lib.comparing import Comparing


class Changes(Comparing):
    def test_the_largest_change_comes_first(self):
        self.side("a", *5 * [{"leaf": 100, "main": 500, "_start": 50}])
        after = {"leaf": 200, "main": 250, "_start": 55}
        self.side("b", *5 * [after], calls={"leaf": 300})
        rows = re.findall(r"^ +[\d.]+ .*", self.text().stdout, re.M)
        self.assertEqual(
            [row.split() for row in rows],
            [
                ["6.500", "5.050", "-1.450", "-22.3%", "0.391", "<Total>"],
                ["5.000", "2.500", "-2.500", "-50.0%", "0.359", "main"],
                ["1.000", "2.000", "+1.000", "+100.0%", "0.227", "leaf"],
                ["100", "300", "+200", "+200.0%", "<Total>"],
                ["100", "300", "+200", "+200.0%", "leaf"],
            ],
        )
        result, functions = self.result()
        self.assertEqual((result["changed"], result["trend"]), (True, "faster"))
        self.assertEqual(list(functions), ["main", "leaf"])
        z = statistics.NormalDist().inv_cdf(1 - 0.01 / 3 / 2)  # Three functions.
        self.assertAlmostEqual(functions["leaf"]["margin"], z * 1500**0.5 / 500, 6)
        self.assertEqual(functions["leaf"]["percent"], 100)
        self.assertIsNone(functions["main"]["calls_after"])

    def test_noise_is_no_change(self):
        self.side("a", {"leaf": 40, "main": 15})
        self.side("b", {"leaf": 46, "main": 9})
        result, functions = self.result()
        self.assertEqual((result["changed"], functions), (False, {}))
        self.assertEqual(
            result["verdict"],
            "Nothing changed beyond noise. A change of less than 69.7% in the time "
            "in the executable would be invisible.",
        )
        self.assertIn(result["verdict"], " ".join(self.text().stdout.split()))

    def test_too_few_samples(self):
        self.side("a", {})
        self.side("b", {"leaf": 6})
        self.assertIn("too few samples", self.text().stdout)

    def test_calls_are_exact(self):
        self.side("a", {"leaf": 40})
        self.side("b", {"leaf": 40}, calls={"leaf": 101})
        self.assertRegex(self.text().stdout, r" 100 +101 +\+1 +\+1.0%  leaf")
        result, functions = self.result()
        self.assertFalse(result["changed"] or functions["leaf"]["changed"])

    def test_functions_on_one_side(self):
        self.side("a", {"leaf": 40})
        self.side("b", {"main": 40}, calls={"main": 1})
        self.assertRegex(self.text().stdout, r"%  leaf \(gone\)\n.*  main \(new\)")
        only = {name: each["only"] for name, each in self.result()[1].items()}
        self.assertEqual(only, {"leaf": "before", "main": "after"})

    def test_a_function_that_was_only_not_sampled_is_not_new(self):
        self.side("a", {"leaf": 40, "_start": 1})
        self.side("b", {"leaf": 40, "main": 90})
        self.assertNotRegex(self.text().stdout, "new|gone")
        page = self.text("--html", "-").stdout
        self.assertIn('"only":null', page)
        self.assertNotIn('"only":"', page)

    def test_inlined_functions_that_one_run_missed_are_not_new_or_gone(self):
        self.write(
            "inlined.c",
            "volatile int sink;\n"
            "static inline void one (void) { for (int i = 9; i--;) sink += i; }\n"
            "static inline void two (void) { for (int i = 9; i--;) sink *= i; }\n"
            "int main (void) { one (); two (); }\n",
        )
        exe = self.dir / "exe"
        programs.compile_to(exe, self.dir / "inlined.c", "-finline")
        symbols, code = programs.symbols(exe), programs.instructions(exe, "main")
        middle = len(code) // 2
        for side, part in ("a", code[: middle - 2]), ("b", code[middle + 4 :]):
            profile = symbols.empty_profile()
            profile.call(symbols.address["_start"] + 16, symbols.address["main"] + 8, 1)
            for address, _ in part:
                profile.sample(address, 50)
            self.write("gmon.out", profile.encode())
            self.write(side, self.gp_gmon("--json", "--inline", exe).stdout)
        self.assertNotIn('"key":"two"', (self.dir / "a").read_text())
        two = next(row for row in self.result()[1].values() if row["key"] == "two")
        self.assertEqual((two["before"], two["only"]), (0, None))

    def test_uncounted_calls_stay_unknown_on_the_side_that_lacks_a_function(self):
        self.side("a", {"leaf": 40})
        self.side("b", {"leaf": 40, "main": 90})
        main = self.result()[1]["main"]
        self.assertEqual((main["calls_before"], main["calls_after"]), (None, None))

    def test_functions_are_paired_by_key_and_clones_are_added(self):
        def split(table):
            leaf = table["functions"][0]
            leaf.update(name="leaf.isra.0", self=0.7)
            cold = {**leaf, "name": "leaf.cold", "self": 0.3, "calls": None}
            table["functions"].append(cold)

        self.side("a", {"leaf": 100})
        self.side("b", {"leaf": 100})
        self.edit("b", split)
        self.assertEqual(self.result()[1], {})

    def test_a_new_namesake_in_another_file_changes_nothing(self):
        static = "static void hash (void) { for (volatile int i = 9; i--;); }\n"
        self.write("one.c", static + "int main (void) { hash (); }\n")
        self.write("two.c", static + "void unused (void) { hash (); }\n")
        for side, more in ("a", []), ("b", [self.dir / "two.c"]):
            self.exe = programs.compile_to(
                self.dir / "exe", self.dir / "one.c", "-O0", *more
            )
            self.symbols = programs.symbols(self.exe)
            self.symbols.address["hash"] = min(
                start for start, _, name in self.symbols.functions if name == "hash"
            )
            self.side(side, {"hash": 100}, calls={"hash": 1})
        self.assertIn('"key":"one.c:hash"', (self.dir / "b").read_text())
        self.assertEqual(self.result()[1], {})
        self.assertIn("Nothing changed", self.gp_gmon("--compare", "b", "a").stdout)

    def test_rates_may_differ(self):
        self.side("a", {"leaf": 100})
        self.side("b", {"leaf": 1100}, rate=1000)
        result, _ = self.result()
        self.assertEqual((result["total"]["after"], result["changed"]), (1.1, False))
        self.assertRegex(result["notes"][0], "at 100 Hz and b at 1000 Hz.* --rate")
        self.side("a", {"leaf": 5000}, rate=10000)
        self.assertTrue(self.result()[0]["changed"])

    def test_two_values_of_the_option_rate_get_a_note(self):
        self.side("a", {"leaf": 100})
        self.side("b", {"leaf": 100}, options=["--rate=250"])
        self.assertIn("b at 250 Hz. If only --rate differed", self.text().stderr)

    def test_unrelated_programs_get_a_note(self):
        for side, names in ("a", ["parse", "scan"]), ("b", ["draw", "blit"]):
            calls = {("main", name): 1 for name in names}
            profile = programs.from_graph(self.dir / "exe", calls, {names[0]: 50})
            self.write("gmon.out", profile.encode())
            self.write(side, self.gp_gmon("--json", "exe").stdout)
        self.assertIn("a and b share almost no function", self.text().stderr)
        self.assertEqual(self.gp_gmon("--compare", "a", "a").stderr, "")

    def test_long_names_fit_the_line(self):
        for side, samples, calls in ("a", 100, 5), ("b", 900, 123456789):
            self.side(side, {"leaf": samples}, calls={"leaf": calls})
            name = "outer::" * 50 + "work<" + "std::vector<int>, " * 20 + "int>(int)"
            self.edit(side, lambda table: table["functions"][0].update(name=name))
        lines = self.text(env={"COLUMNS": "80"}).stdout.splitlines()
        self.assertEqual(sum(line.endswith("work") for line in lines), 2)
        self.assertLessEqual(max(map(len, lines)), 80)

    def test_counters(self):
        self.side("a", {"leaf": 100}, rate=1, unit="misses")
        self.side("b", {"leaf": 200}, rate=1, unit="misses")
        self.assertRegex(
            self.text().stdout, r"(?s)in misses.* 100 +200 +\+100 +\+100.0% +67 "
        )
        self.side("b", {"leaf": 200})
        self.refuse("a counts misses and b counts seconds", "--compare", "a", "b")

    def test_calls_alone(self):
        self.side("a", {"leaf": 100})
        whole = self.profile("whole", {}, {"leaf": 150}).read_bytes()
        self.write("arcs", whole[:20] + whole[-21:])
        self.write("b", self.gp_gmon("--json", self.exe, "arcs").stdout)
        done = self.text("--threshold", "40", status=3)
        self.assertRegex(done.stdout, r"\n +100 +150 .*  leaf\n")
        self.assertIn("b was not sampled, so only calls are compared", done.stderr)
        self.assertIsNone(self.result()[0]["total"]["difference"])
        self.side("a", {"leaf": 100}, calls={})
        self.refuse("do not both have samples, or both have", "--compare", "a", "b")

    def test_unknown_calls_are_not_zero(self):
        self.side("a", {"leaf": 100}, calls={})
        self.side("b", {"leaf": 100})
        result, functions = self.result()
        self.assertEqual((result["total"]["calls_before"], functions), (None, {}))
        self.assertIn("a has no call counts", result["notes"][0])

    def test_inlined_functions_on_one_side_get_a_note(self):
        self.side("a", {"leaf": 100})
        self.side("b", {"leaf": 100})
        self.edit("b", lambda table: table["functions"][0].update(inlined=True))
        self.assertIn("Only b shows inlined", self.text().stderr)

    def test_names_stay_text(self):
        self.side("a", {"leaf": 100})
        self.side("b", {"leaf": 200})
        self.edit("b", lambda table: table["functions"][0].update(name="\x1b[2J%s\n"))
        self.edit(
            "b", lambda table: table["functions"][0].update(unmeasured_calls=["f"])
        )
        done = self.text("--threshold", "1", status=3)
        for output in done.stdout, done.stderr:
            self.assertIn(r"\x1b[2J%s\x0a", output)


class SeveralRuns(Comparing):
    def runs(self, name, *counts, **options):
        self.side(name, *({"leaf": n, "main": 200} for n in counts), **options)

    def test_the_table_has_the_spread(self):
        counts = [90, 0, 130, 100]
        for options in [], ["--per-file"], ["--inline"]:
            self.runs("a", *counts, options=options)
            table = json.loads((self.dir / "a").read_text())
            spread = {
                each["name"]: each.get("deviation") for each in table["functions"]
            }
            self.assertEqual((table["runs"], table["sample_value"]), (4, 0.01))
            self.assertAlmostEqual(spread["leaf"], statistics.stdev(counts) / 100, 5)
            self.assertEqual(table["deviation"], spread["leaf"])
            self.assertIsNone(spread["main"])

    def test_text_reports(self):
        for side, counts in ("a", [90, 110]), ("b", [300]):
            for n in counts:
                profile = self.profile("gmon.out", {"leaf": n}, {"leaf": 100})
                self.write(f"{n}.txt", reports.make(self.exe, profile))
            files = [f"{n}.txt" for n in counts]
            self.write(side, self.gp_gmon("--json", *files).stdout)
        table = json.loads((self.dir / "a").read_text())
        self.assertEqual(table["sample_value"], 0.01)
        self.assertAlmostEqual(table["functions"][0]["deviation"], 0.02**0.5, 5)
        leaf = self.result()[1]["leaf"]
        self.assertEqual((leaf["difference"], leaf["changed"]), (2, True))

    def test_means_are_compared(self):
        self.runs("a", 100, 104)
        self.runs("b", 98, 100, 102, 104, 106)
        result, functions = self.result()
        self.assertEqual((result["total"]["difference"], functions), (0, {}))
        self.assertIn("b, the mean of 5 files", self.text().stdout)

    def test_more_runs_show_smaller_changes_unless_they_vary(self):
        for before, after, changed in [
            ([100], [130], False),
            ([98, 99, 100, 101, 102], [128, 129, 130, 131, 132], True),
            ([60, 80, 100, 120, 140], [90, 110, 130, 150, 170], False),
        ]:
            self.runs("a", *before)
            self.runs("b", *after)
            self.assertEqual(self.result()[0]["changed"], changed, before)


class Reports(Comparing):
    def report(self, name, *rows):
        """Each row is (seconds, calls, function)."""
        total, so_far = sum(row[0] for row in rows), 0
        text = (
            "Flat profile:\n\nEach sample counts as 0.01 seconds.\n"
            "  %   cumulative   self              self     total\n"
            " time   seconds   seconds    calls   s/call   s/call  name\n"
        )
        for seconds, calls, function in rows:
            so_far += seconds
            text += f"{100 * seconds / total:6.2f} {so_far:9.2f} {seconds:8.2f} "
            text += f"{calls:8} {seconds / calls:8.2f} {seconds / calls:8.2f}  "
            text += function + "\n"
        return self.write(name, text)

    def test_a_parameter_changes_its_type(self):
        self.report("a", (4, 2, "blend(double*, int)"))
        self.report("b", (2, 2, "blend(float*, int)"))
        result, functions = self.result("--threshold=5")
        blend = functions.pop("blend(float*, int)")
        self.assertEqual((blend["percent"], blend["only"], functions), (-50, None, {}))
        self.assertEqual((result["trend"], result["notes"]), ("faster", []))

    def test_only_unpaired_overloads_are_added_up(self):
        self.report("a", (9, 1, "f(int)"), (3, 1, "f(char)"), (1, 1, "f(short)"))
        self.report("b", (12, 2, "f(long)"), (9, 1, "f(int)"))
        (changed,) = self.result()[1].values()
        self.assertEqual((changed["before"], changed["after"]), (4, 12))

    def test_a_function_is_inlined_into_its_caller(self):
        self.report("a", (5.4, 900, "inner"), (0.6, 1, "outer"))
        self.report("b", (2, 1, "outer"))
        result, functions = self.result("--threshold=5")
        self.assertEqual((result["trend"], functions["outer"]["after"]), ("faster", 2))

    def test_a_report_equals_its_own_profile(self):
        sources = [
            self.write(f"{n}.c", f"static void step () {{}} void {n} () {{ step (); }}")
            for n in ("main", "other")
        ]
        exe = programs.compile_to(self.dir / "exe", *sources, "-O0")
        symbols = programs.symbols(exe)
        profile = symbols.empty_profile()
        steps = [start for start, _, name in symbols.functions if name == "step"]
        for start, samples in zip(steps, [700, 300]):
            profile.sample(start + 5, samples)
            profile.call(symbols.address["_start"] + 16, start + 10, 1)
        self.write("a", reports.make(exe, self.write("gmon.out", profile.encode())))
        self.write("b", self.gp_gmon("--json", exe).stdout)
        self.assertIn('"other.c:step"', (self.dir / "b").read_text())
        result, functions = self.result()
        self.assertEqual((result["changed"], functions), (False, {}))

    def test_a_report_in_a_pipe_or_cut_short(self):
        text = self.report("a", (4, 2, "f"), (4, 2, "g")).read_text()
        done = self.gp_gmon("--compare", "a", "-", input=text)
        self.assertIn("Nothing changed", done.stdout)
        self.write("b", text[:-30])
        self.refuse("^gp-gmon: b: ", "--compare", "a", "b")


class Inputs(Comparing):
    def setUp(self):
        super().setUp()
        self.side("a", {"leaf": 100})
        self.table = (self.dir / "a").read_text()

    def test_experiments_pipes_and_files_that_were_edited(self):
        self.convert(self.exe, "a.0")
        pretty = json.dumps(json.loads(self.table), indent=2)
        self.write("windows", "\ufeff" + pretty.replace("\n", "\r\n") + "\r\n\r\n")
        self.write("packed", gzip.compress(self.table.encode()))
        self.write("utf-16", pretty.encode("utf-16"))
        for side in "run.er", "run.er/", "utf-16", "windows", "packed", "-":
            done = self.gp_gmon("--compare", "--json", "a", side, input=self.table)
            self.assertEqual(json.loads(done.stdout)["total"]["after"], 1)

    def test_an_older_experiment(self):
        with tarfile.open(DATA / "version-1.tar.xz") as archive:
            archive.extractall(self.dir / "old")
        old = next((self.dir / "old").rglob("*.er"))
        self.refuse("has no table.* Convert its", "--compare", old, "a")

    def test_an_experiment_is_not_converted_again(self):
        self.write("run.er/gp-gmon.table.json", "{}")
        self.refuse("run.er is an experiment, which only --json and", "run.er")

    def test_bad_input(self):
        for pattern, content in [
            ("not an experiment, or a table", ""),
            ("not an experiment, or a table", "[1]"),
            ("not an experiment, or a table", "[" * 100000),
            ("Convert a profile first", (self.dir / "a.0").read_bytes()),
            ("damaged", self.table[:-20]),
            ("damaged", self.table * 2),
            ("damaged", self.table + "\0" + self.table),
            ("newer gp-gmon", self.table.replace('table":1', 'table":9')),
            ('"runs"', self.table.replace('"runs":1', '"runs":0')),
            ('"self"', self.table.replace('"self":1', '"self":-1')),
            ('"self"', self.table.replace('"self":1.000000', '"self":1e999')),
            ('"key"', self.table.replace('"key"', '"other"')),
            ('"key"', self.table.replace('"functions":[', '"functions":[7,')),
            ('"functions"', self.table.replace('"functions"', '"other"')),
        ]:
            self.write("b", content)
            self.refuse(f"^gp-gmon: b: .*{pattern}.*\n$", "--compare", "a", "b")

    def test_bad_command_lines(self):
        for pattern, *arguments in [
            ("none: No such file", "--compare", "none", "a", "--threshold=5"),
            ("folder is not an experiment", "--compare", "a", "."),
            ("takes BEFORE and AFTER", "--compare", "a"),
            ("takes BEFORE and AFTER", "--compare", "a", "a", "a"),
            ("--threshold needs --compare", "--threshold", "5"),
            ("--rate does not go with --compare", "--compare", "--rate=5", "a", "a"),
            *(
                ("takes a percentage", "--compare", "a", "a", f"--threshold={value}")
                for value in ["-5", "nan", "5x", "%", "1e3", "1.2.3"]
            ),
        ]:
            self.refuse(pattern, *arguments)
