# SPDX-License-Identifier: GPL-3.0-or-later
"""Code that lies outside the profiled range is unknown, not idle."""

import json
import subprocess

from lib import gmon, layouts, programs
from lib.browser import needs_browser, pages
from lib.case import Case

# At -O2, GCC puts main, constructors and hot functions before the entry point.
SOURCE = """
    volatile int sink;
    void sweep (void) { sink++; }
    void shared (void) { sink++; }
    void prepare (void) { sink++; }
    void by_pointer (void) { sink++; }
    void behind_hot (void) { sink++; }
    void exact (void) { sink++; }
    void (*volatile pointer) (void) = by_pointer;
    __attribute__ ((hot)) void hot (void) { behind_hot (); sink++; }
    __attribute__ ((constructor)) void early (void) { prepare (); sink++; }
    void check (void) { shared (); hot (); pointer (); exact (); sink++; }
    int main (void) {
      for (int i = 0; i < 9; i++) { sweep (); shared (); pointer (); }
      check ();
      return 0;
    }"""
SAMPLED = "sweep shared prepare by_pointer behind_hot exact".split()


class OutsideCase(Case):
    def table(self, *args):
        done = self.gp_gmon("--json", *args)
        self.warnings, table = done.stderr, json.loads(done.stdout)
        self.notes = " ".join(table["notes"])
        names = [function["name"] for function in table["functions"]]
        self.edges = {
            (names[edge["caller"]], names[edge["callee"]]): edge["kind"]
            for edge in table["edges"]
        }
        return dict(zip(names, table["functions"]))


class OldGlibc(OutsideCase):
    def program(self, *flags, text=SOURCE, sampled=SAMPLED):
        source = self.write("a.c", text)
        exe = programs.compile_for_old_glibc(
            self.dir / "exe", source, "-O2", "-fno-ipa-icf", *flags
        )
        profile, symbols = gmon.read(programs.run(exe)), programs.symbols(exe)
        profile.bins.clear()
        for name in sampled:
            profile.sample(symbols.address[name] + symbols.size[name] - 4, 100)
        return exe, self.write("sampled", profile.encode())

    def test_what_is_known_of_each_function(self):
        for flags in [], ["-no-pie", "-fno-pic"], ["-static"]:
            with self.subTest(flags):
                self.check(self.table(*self.program(*flags)))
                # A static C library may have more such functions than the note names.
                named = r"(`early`|\d more)" if "-static" in flags else "`early`"
                self.assertRegex(self.notes, f"Not in the profile: any time .*{named}")

    def check(self, rows):
        self.assertRegex(self.warnings, "not measured.*: `main`, `hot`\\.")
        for name in "main", "hot":
            self.assertIsNone(rows[name]["self"])
            self.assertIsNone(rows[name]["inclusive_max"])
        self.assertEqual(rows["hot"]["calls"], 1)
        self.assertEqual(rows["check"]["self"], 0)
        for caller, callee in (
            ("main", "sweep"),
            ("main", "shared"),
            ("hot", "behind_hot"),
            ("early", "prepare"),
        ):
            self.assertEqual(self.edges[caller, callee], "inferred")
        self.assertIsNone(rows["sweep"]["calls"])
        incomplete = {name for name in SAMPLED if rows[name].get("uncounted_calls")}
        self.assertEqual(incomplete, {"shared", "by_pointer"})
        # The rest may all be main's.
        self.assertEqual(rows["check"]["inclusive_min"], 2)

    def test_main_makes_the_only_calls(self):
        text = """volatile int sink;
            void sweep (void) { sink++; }
            int main (void) { sweep (); return sink++ < 0; }"""
        args = self.program(text=text, sampled=["sweep"])
        self.assertIsNone(self.table(*args)["main"]["self"])
        self.assertRegex(self.warnings, "`main`.*-fno-reorder-functions")
        self.assertNotIn("not compiled", self.warnings)
        experiment = self.convert(*args)
        for viewer in self.viewers():
            self.assertRegex(
                viewer.header(experiment), "`main`. Its self time is unknown"
            )

    def test_no_export_says_that_main_is_idle(self):
        args = self.program()
        for export in "--text", "--callgrind", "--folded":
            written = self.gp_gmon(export, "-", *args).stdout
            self.assertIn("main [self time unknown]", written)
        self.assertRegex(self.gp_gmon(*args).stdout, r"(?m)^ *unknown +>=1.00 s .* hot")

    @needs_browser
    def test_the_page(self):
        self.gp_gmon("--html", "run.html", *self.program())
        for page in pages(self, self.dir / "run.html"):
            rows = {name[0]: rest for name, *rest in page.rows("#functions")}
            self.assertEqual((rows["main"][0], rows["hot"][0]), (["–"], ["–"]))
            self.assertEqual(rows["hot"][1][0], "at least 1.00 s")
            self.assertEqual(rows["shared"][2], ["at least 1"])

    def test_a_tail_call_keeps_the_return_address_outside(self):
        text = """volatile int sink;
            void last (void) { sink++; }
            void wrapper (void) { last (); }
            void check (void) { last (); sink++; }
            int main (void) { check (); wrapper (); return sink++ < 0; }"""
        rows = self.table(*self.program(text=text, sampled=["last"]))
        self.assertEqual(
            (rows["last"]["calls"], rows["check"]["inclusive_min"]), (1, 0)
        )
        self.assertTrue(rows["last"]["uncounted_calls"])

    def test_main_has_all_the_time(self):
        args = self.program(text="int main (void) { return 0; }", sampled=[])
        self.refuse("no samples.*main lies outside.*-fno-reorder-functions", *args)
        self.assertRegex(
            self.gp_gmon("--info", *args[::-1]).stdout, "unmeasured: +main"
        )

    def test_the_cure_works(self):
        rows = self.table(*self.program("-fno-reorder-functions"))
        self.assertEqual(self.warnings, "")
        self.assertEqual((rows["main"]["self"], rows["shared"]["calls"]), (0, 10))
        self.assertNotIn("uncounted_calls", rows["shared"])

    def test_without_the_code_any_count_may_be_incomplete(self):
        exe, profile = self.program()
        listing = self.write("symbols", subprocess.check_output(["nm", "-S", exe]))
        rows = self.table("--symbols", listing, profile)
        self.assertIn("`main`", self.warnings)
        self.assertTrue(rows["exact"]["uncounted_calls"])
        self.assertEqual(rows["check"]["inclusive_min"], 0)


class ChosenRange(OutsideCase):
    def test_monstartup(self):
        source = self.write(
            "a.c",
            """#include <sys/gmon.h>
            volatile int sink;
            void after (void);
            void leaf (void) { sink++; }
            void inside (void) { leaf (); after (); }
            __attribute__ ((aligned (16))) void after (void) { leaf (); }
            int main (void) {
              monstartup ((unsigned long) leaf, (unsigned long) after);
              inside ();
              _mcleanup ();
            }""",
        )
        code = programs.compile_to(
            self.dir / "a.o", source, "-c", "-fno-toplevel-reorder"
        )
        subprocess.run(["gcc", "-o", "exe", code], cwd=self.dir, check=True)
        rows = self.table("exe", programs.run(self.dir / "exe"))
        self.assertRegex(self.warnings, "`after`, `main`.*Give monstartup")
        self.assertIsNone(rows["after"]["self"])
        self.assertTrue(rows["leaf"]["uncounted_calls"])

    def test_a_probe_chooses_a_range_only_if_it_is_given_one(self):
        exe, _ = programs.firmware(self.dir)
        start, end = (at & ~1 for at in programs.symbols(exe).functions[0][:2])
        for samples, is_chosen in ([start + 2], True), ([start, end - 2], False):
            run = layouts.Run(start, end - (not is_chosen), word=4)
            run.samples.update(dict.fromkeys(samples, 50))
            self.table(exe, self.write("probed", layouts.openocd(run)))
            self.assertEqual("outside the profiled range" in self.notes, is_chosen)
