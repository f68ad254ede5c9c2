"""What gp-gmon 1.0 stored still opens, compares, is replaced, and resumes."""

import json
import shutil
import subprocess

from lib import gmon
from lib.case import DATA, Case, tree

NATIVE = "in/native/prog", "in/native/gmon.out"


class Stored(Case):
    def setUp(self):
        super().setUp()
        command = ["tar", "--no-same-owner", "-xf", DATA / "version-1.tar.xz"]
        subprocess.run(command, cwd=self.dir, check=True)
        self.exe, self.profile = (self.dir / name for name in NATIVE)

    def batch(self):
        """{folder of the profile: status}."""
        done = self.gp_gmon("--batch", "out", "--json", "in")
        lines = map(json.loads, done.stdout.splitlines())
        return {line["profile"].split("/")[-2]: line["status"] for line in lines}

    def test_experiments_open(self):
        for name in "old.er", "out/in/native/gmon.out.er":
            self.assert_exact(self.dir / name, self.exe, self.profile)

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

    def test_an_old_experiment_outlives_its_program(self):
        old = tree(self.dir / "out/in/native")
        self.exe.unlink()
        self.assertEqual(self.batch(), {"native": "skipped", "windows": "converted"})
        self.assertEqual(tree(self.dir / "out/in/native"), old)

    def test_a_rebuilt_program_does_not_replace_an_old_experiment(self):
        self.exe.touch()
        self.assertEqual(self.batch(), {"native": "skipped", "windows": "converted"})

    def test_a_batch_resumes(self):
        windows = self.dir / "out/in/windows/gmon.out.er"
        before = [each.functions(windows) for each in self.viewers()]
        shutil.copytree(self.dir / "in/native", self.dir / "in/later")
        self.assertEqual(self.batch()["later"], "converted")
        self.assertEqual(
            self.batch(), dict.fromkeys(["native", "windows", "later"], "skipped")
        )
        for name in "native", "later":
            experiment = self.dir / f"out/in/{name}/gmon.out.er"
            self.assert_exact(experiment, self.exe, self.profile)
        for each, old in zip(self.viewers(), before):
            new = each.functions(windows)
            for name, row in old.items():
                self.assertEqual(new[name].self, row.self)
                self.assertEqual(new[name].calls, row.calls)
