# SPDX-License-Identifier: GPL-3.0-or-later
"""What gp-gmon 1.0, 2.0 and 3.0 stored opens, compares, resumes, and stays whole."""

import json
import shutil
import subprocess

from lib import gmon, programs
from lib.browser import data_of
from lib.case import DATA, Case, tree
from test_overview import rows_of

NATIVE = "in/native/prog", "in/native/gmon.out"


class EachVersion:
    def setUp(self):
        super().setUp()
        command = ["tar", "--no-same-owner", "-xf", DATA / self.archive]
        subprocess.run(command, cwd=self.dir, check=True)
        self.exe, self.profile = (self.dir / name for name in NATIVE)
        self.stored = self.dir / "out/in/native/gmon.out.er"

    def results(self, *options, out="out", status=0):
        """{folder of the profile: its JSON line}."""
        done = self.gp_gmon("--batch", out, "--json", *options, "in", status=status)
        lines = map(json.loads, done.stdout.splitlines())
        return {line["profile"].split("/")[-2]: line for line in lines}

    def batch(self, *options):
        return {name: line["status"] for name, line in self.results(*options).items()}

    def experiments(self):
        """The content of the tree, without its hidden files."""
        return tree(self.dir / "out/in")

    def rename_a_function(self):
        for path in self.exe.parent.glob("prog*"):
            command = ["objcopy", "--redefine-sym", "leaf=lead", path]
            subprocess.run(command, check=True)

    def test_experiments_open(self):
        for experiment in self.dir / "old.er", self.stored:
            self.assert_exact(experiment, self.exe, self.profile)

    def test_old_and_new_compare_by_function(self):
        both = [self.dir / "old.er", self.convert(*NATIVE)]
        for each in self.viewers():
            old = each.functions(both[0])
            view = each.table(both, "-compare", "on", "-functions", metrics="e.calls")
            called = {name: calls for name, calls in view if any(calls)}
            self.assertEqual(called["<Total>"], [gmon.read(self.profile).calls] * 2)
            self.assertEqual(
                called, {name: [r.calls] * 2 for name, r in old.items() if r.calls}
            )

    def test_an_old_experiment_is_replaced(self):
        expected = tree(self.convert(*NATIVE))
        for name in "old.er", "out/in/windows/gmon.out.er":
            self.assertEqual(tree(self.convert(*NATIVE, name=name)), expected)

    def test_a_new_version_alone_makes_nothing_again(self):
        old = self.experiments()
        for change in lambda: None, self.rename_a_function, self.exe.unlink:
            change()
            results = self.results()
            self.assertEqual({line["status"] for line in results.values()}, {"skipped"})
            self.assertEqual(results["native"]["calls"], gmon.read(self.profile).calls)
            self.assertEqual(self.experiments(), old)

    def test_a_batch_resumes(self):
        old = self.experiments()
        shutil.copytree(self.dir / "in/native", self.dir / "in/later")
        self.assertEqual(self.batch()["later"], "converted")
        self.assertEqual(set(self.batch().values()), {"skipped"})
        self.assertLessEqual(old.items(), self.experiments().items())
        self.assert_exact(self.dir / "out/in/later/gmon.out.er", self.exe, self.profile)

    def assert_succeeded(self, *options):
        old = tree(self.stored)
        self.assertEqual(self.batch(*options)["native"], "converted")
        self.assertEqual(tree(self.stored.with_name("gmon.out.~1~.er")), old)
        self.assert_exact(self.stored, self.exe, self.profile)

    def test_a_new_run_of_the_same_size_takes_the_place(self):
        data = bytearray(self.profile.read_bytes())
        data[-4] ^= 2  # The count of the last arc.
        self.profile.write_bytes(data)
        self.assert_succeeded()

    def test_a_damaged_experiment_is_made_again(self):
        self.write(self.stored / "log.xml", "")
        self.assert_succeeded()

    def test_its_runs_stay_in_the_overview(self):
        self.exe.unlink()
        (self.dir / "in/windows/prog.exe").unlink()
        old, names = self.experiments(), self.results("--html", "runs.html")
        rows = rows_of(data_of(self.dir / "runs.html"))
        shown = [
            row["name"].split("/")[-2] for row in rows if "/in/" in "/" + row["name"]
        ]
        self.assertLessEqual({"native", "windows"}, set(names))
        self.assertCountEqual(shown, names)
        self.assertEqual(self.experiments(), old)


class WithoutBuild(EachVersion):
    def test_it_is_kept_with_a_note_whatever_the_options(self):
        old = self.experiments()
        for options in [], ["--short-names"], ["--html=runs.html"]:
            for line in self.results(*options).values():
                (note,) = line["notes"]
                self.assertRegex(note, "did not record the build.*move it away")
                self.assertGreater(line["calls"], 0)
        self.assertEqual(self.experiments(), old)
        self.stored.rename(self.dir / "away.er")
        self.assertEqual(self.batch()["native"], "converted")


class WithPages(EachVersion):
    def test_the_overview_has_the_old_figures(self):
        """Only what is stored can name the function "leaf"."""
        self.exe.unlink()
        self.batch("--html", "runs.html")
        self.assertIn('"leaf"', (self.dir / "runs.html").read_text())

    def test_an_old_overview_is_replaced(self):
        old = (self.dir / "runs.html").read_bytes()
        self.gp_gmon("--html", "runs.html", *NATIVE)
        self.assertNotEqual((self.dir / "runs.html").read_bytes(), old)


class Version1(WithoutBuild, Case):
    archive = "version-1.tar.xz"


class Version2(WithoutBuild, WithPages, Case):
    archive = "version-2.tar.xz"


class Version3(WithPages, Case):
    archive = "version-3.tar.xz"

    def test_other_options_with_the_recorded_build(self):
        self.assert_succeeded("--short-names")

    def test_other_options_with_another_build(self):
        old = tree(self.stored)
        for change in [
            lambda: programs.change_code(self.exe, "rebuilt"),
            lambda: shutil.copy(self.dir / "moved/prog", self.exe),
        ]:
            change()
            (note,) = self.results("--short-names")["native"]["notes"]
            self.assertIn("another build", note)
            self.assertEqual(tree(self.stored), old)

    def test_a_page_is_added(self):
        stored = self.dir / "bare/in/native/gmon.out.er"
        old = tree(stored)
        self.results("-a", "off", "--html", "bare.html", out="bare")
        new = tree(stored)
        self.assertIn(b"leaf", new.pop("gp-gmon.html"))
        self.assertEqual(new, old)

    def test_a_profile_named_like_an_earlier_experiment_keeps_its_place(self):
        self.profile.rename(f"{self.profile}.~1~")
        stored = self.stored.rename(self.stored.with_name("gmon.out.~1~.er"))
        origin = stored / "gp-gmon.origin"
        origin.write_text(origin.read_text().replace("gmon.out", "gmon.out.~1~"))
        self.assertEqual(set(self.batch().values()), {"skipped"})
