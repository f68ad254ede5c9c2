# SPDX-License-Identifier: GPL-3.0-or-later
"""--compare --threshold: a verdict is right, or says that it cannot tell."""

import json
import os
import re
import shutil
import subprocess
import tarfile

from lib import programs, tools
from lib.case import DATA, GP_GMON, slow
from lib.comparing import Comparing

TIMED = programs.SOURCES / "timed.c"

# Otherwise similar files may be copies from a fork, which widens the margins.
NO_FORK = "-Dfork=getpid"


class Gating(Comparing):
    def status(self, threshold=5, before="a", after="b"):
        """Check that the JSON agrees, and keep the reason in self.reason."""
        command = "--compare", "--json", f"--threshold={threshold}", before, after
        done = self.gp_gmon(*command, status=None)
        result = json.loads(done.stdout)
        self.reason = result["gate"]["text"]
        self.assertEqual(result["gate"]["status"], done.returncode)
        self.assertEqual(self.reason in done.stderr, done.returncode != 0)
        self.assertEqual(len(result["regressions"]), done.returncode == 2)
        return done.returncode

    def use(self, *flags):
        self.exe = programs.profiled(TIMED, *flags, args=("0",))[0]
        self.symbols = programs.symbols(self.exe)


class Rules(Gating):
    def measured(self, name, seconds, deviation, runs=5, samples=100):
        """Write the table of RUNS, which took these CPU seconds each."""
        self.side(name, *runs * [{"leaf": samples}])
        fields = {"cpu_seconds": seconds * runs, "cpu_deviation": deviation}
        self.edit(name, lambda table: table.update(fields))

    def test_the_three_statuses(self):
        for before, after, deviation, status in [
            (10, 10, 0.1, 0),  # The margin is 2%.
            (10, 10.4, 0.1, 0),
            (10, 10.6, 0.1, 2),
            (10, 10, 1, 3),  # The margin is 21%.
            (10, 11.9, 1, 3),
            (10, 12.5, 1, 2),
            (10, 9, 1, 3),
            (10, 8, 1, 0),
        ]:
            self.measured("a", before, deviation)
            self.measured("b", after, deviation)
            self.assertEqual(self.status(), status, (after, deviation))
            self.assertIn("the CPU time", self.reason)

    def test_a_threshold_that_equals_the_least_margin_can_pass(self):
        for seconds in 0.7, 1.1, 3.3, 4.1, 9.7:
            self.measured("a", seconds, 0.0001)
            self.assertEqual(self.status(2, after="a"), 0, seconds)

    def test_growth_of_a_few_samples_is_no_pass(self):
        self.side("a", {"leaf": 1})
        self.side("b", {"leaf": 13})
        self.assertEqual(self.status(1100), 3)

    def test_growth_outside_the_samples_names_the_new_library_call(self):
        self.measured("a", 10, 0.1)
        self.measured("b", 12, 0.1)
        new = {"unmeasured_calls": ["memchr"]}
        self.edit("b", lambda table: table["functions"][0].update(new))
        text = " ".join(self.text().stdout.split())
        self.assertRegex(text, "<CPU time>.*<Sampled>.*look outside the executable")
        self.assertRegex(text, r"calls of leaf were \[.*\], and are now \[memchr\]")

    def test_what_is_said_to_settle_it_does(self):
        self.measured("a", 10, 0.5)
        self.measured("b", 10.2, 0.5)
        self.assertEqual(self.status(), 3)
        advice = r"it, give each side about (\d+) runs, or use a threshold of (\d+)%$"
        runs, threshold = map(int, re.search(advice, self.reason).groups())
        self.assertEqual((self.status(threshold - 1), self.status(threshold)), (3, 0))
        for count, status in (runs // 2, 3), (runs, 0):
            self.measured("a", 10, 0.5, count)
            self.measured("b", 10.2, 0.5, count)
            self.assertEqual(self.status(), status)

    def test_one_run_decides_only_a_large_change(self):
        self.measured("a", 10, 0, runs=1)
        for seconds, status in (4, 0), (10, 3), (12, 3), (20, 2):
            self.measured("b", seconds, 0, runs=1)
            self.assertEqual(self.status(), status, seconds)

    def test_a_quiet_baseline_does_not_vouch_for_a_noisy_machine(self):
        self.measured("a", 10, 0.1, runs=20)
        self.measured("b", 11, 1)
        self.assertEqual(self.status(), 3)

    def test_the_cpu_time_counts_only_if_both_sides_have_it(self):
        self.measured("a", 45, 0.1, samples=100)
        self.measured("b", 10, 0.1, samples=900)
        self.assertEqual(self.status(), 0)
        self.assertRegex(self.text().stdout, r"(?s)5 runs.*-77.8%.*<CPU time>.*leaf")
        self.side("b", *5 * [{"leaf": 900}])
        self.assertEqual(self.status(), 2)
        self.assertIn("the time in the executable grew by 800.0%", self.reason)
        done = self.text()
        self.assertRegex(
            done.stdout, "a, the mean of 5 runs.*\n.*b, the mean of 5 files"
        )
        self.assertIn("b has no CPU time", done.stderr)

    def test_functions_and_calls_make_no_verdict(self):
        self.side("a", *({"leaf": 100 + n, "main": 900} for n in range(5)))
        runs = ({"leaf": 900 + n, "main": 100} for n in range(5))
        self.side("b", *runs, calls={"leaf": 9000})
        self.assertEqual((self.status(), self.result()[0]["trend"]), (0, "shifted"))

    def test_a_slowdown_within_a_wide_margin_is_no_pass(self):
        self.side("a", *({"leaf": n} for n in (80, 90, 100, 110, 120)))
        self.side("b", *({"leaf": n} for n in (99, 109, 119, 129, 139)))
        self.assertEqual(self.status(), 3)
        self.assertRegex(self.reason, r"by 19.0% \(margin 3\d.*--run.*runs.*threshold")

    def test_no_samples(self):
        self.side("a", {})
        for samples, status in (0, 3), (3, 3), (50, 2):
            self.side("b", {"leaf": samples} if samples else {})
            self.assertEqual(self.status(), status)

    def test_a_function_that_leaves_the_profiled_range(self):
        self.side("a", {"leaf": 900, "main": 100})
        self.side("b", {"leaf": 900, "main": 100})
        self.edit("b", lambda table: table.update(total=1))
        unknown = {"self": None, "outside_range": True}
        self.edit("b", lambda table: table["functions"][0].update(unknown))
        self.assertEqual(self.status(), 3)
        self.assertIn("leaf is outside the profiled range", self.reason)

    def test_a_failed_write_is_no_verdict(self):
        self.side("a", {"leaf": 100})
        self.side("b", {"leaf": 900})
        to_full = ["sh", "-c", 'exec "$@" >/dev/full', "sh"]
        self.text("--threshold=5", status=1, wrapper=to_full)

    def test_what_version_3_stored(self):
        with tarfile.open(DATA / "version-3.tar.xz") as archive:
            archive.extractall(self.dir)
        self.write("b", self.gp_gmon("--json", "cxx/prog", "cxx/gmon.out").stdout)
        for old in "cxx/old.er", "cxx/old.json":
            result = json.loads(self.gp_gmon("--compare", "--json", old, "b").stdout)
            self.assertEqual((result["functions"], result["notes"]), ([], []))


class Files(Gating):
    """Constructed profiles of real programs, without a CPU time."""

    def files(self, name, counts, *flags, function="solve"):
        self.use(f"-Dsolve={function}", *flags)
        runs = ({function: count} if count else {} for count in counts)
        self.side(name, *runs, calls={function: 1})

    def test_work_that_crosses_the_edge(self):
        for function in "solve", "renamed":
            self.files("a", [1, 2, 1, 0, 1], NO_FORK, "-DSTRTOD")
            self.files("b", [13, 12, 14, 13, 12], NO_FORK, function=function)
            for sides in "ab", "ba":
                self.assertEqual(self.status(5, *sides), 3)
                self.assertRegex(self.reason, "library calls for solve.*--run")
        self.assertEqual(self.result()[0]["trend"], "unknown")
        self.files("a", [30, 31, 30, 30, 31], NO_FORK, "-DSTRTOD")
        self.files("b", [35, 35, 36, 35, 36], NO_FORK)
        self.assertEqual((self.status(), self.result()[1]), (3, {}))

    def test_a_program_that_is_mostly_in_its_library(self):
        self.files("a", [6, 2, 9, 4, 10])
        self.files("b", [5, 8, 3, 9, 4])
        self.assertEqual(self.status(), 3)
        self.assertRegex(self.reason, "the time in the executable.*--run")

    def test_the_files_of_a_suite_are_not_runs(self):
        self.files("a", 5 * [0, 1, 22])
        self.files("b", 5 * [1, 2, 45])
        self.assertEqual(self.status(), 3)
        self.assertRegex(self.reason, "it, make both sides with --run$")
        self.assertIn("the mean of 15 files", self.text().stdout)

    def test_a_child_that_exits_at_once(self):
        self.files("a", 5 * [15, 0])
        self.files("b", 5 * [45, 0])
        self.assertIn(self.status(), [2, 3])
        for runs in 5, 40:
            self.files("a", runs * [3700, 0])
            self.files("b", runs * [3700])
            self.assertEqual(self.status(), 3)
            self.assertIn("the files of a differ too much", self.reason)

    def test_a_renamed_function(self):
        self.files("a", [37, 38, 37, 37, 38], NO_FORK)
        self.files("b", [38, 37, 37, 38, 37], NO_FORK, function="solve_step")
        self.assertEqual(self.status(), 0)


@slow
class Runs(Gating):
    """Real runs of a program whose CPU time does not depend on the machine."""

    def run_side(self, name, script, *flags):
        self.use(*flags)
        command = self.exe, "--run", "sh", "-c", script, self.exe
        self.write(name, self.gp_gmon("--json", "--repeat=5", *command).stdout)

    def test_work_that_crosses_the_edge(self):
        self.run_side("a", "$0 225", "-DSTRTOD")
        self.run_side("b", "$0 50")
        self.assertEqual((self.status(), self.status(5, "b", "a")), (0, 2))

    def test_a_library_that_slows_down(self):
        library = "-shared", "-fPIC", "-DLIBRARY", "-o", self.dir / "libsolve.so"
        subprocess.run(["gcc", *library, TIMED], check=True)
        flags = "-DUSES_LIBRARY", f"-L{self.dir}", f"-Wl,-rpath,{self.dir}", "-lsolve"
        self.run_side("a", "$0 60", *flags)
        self.run_side("b", "$0 180", *flags)
        self.assertEqual(self.status(), 2)

    def test_a_suite_that_doubles(self):
        self.run_side("a", "$0 2; $0 5; $0 90")
        self.run_side("b", "$0 4; $0 10; $0 180")
        self.assertEqual(self.status(), 2)
        self.assertIn("the mean of 5 runs", self.text().stdout)

    def test_a_fork_and_a_name_change_nothing(self):
        self.run_side("a", "$0 100 1")
        self.run_side("b", "$0 300 1")
        self.assertEqual(self.status(), 2)
        for flags in [], ["-Dsolve=solve_step"]:
            self.run_side("b", "$0 100", *flags)
            self.assertEqual(self.status(50), 0)


class Recipes(Gating):
    """The commands of the manual, as they stand."""

    def setUp(self):
        super().setUp()
        self.page = (programs.TESTSUITE.parent / "doc/recipes.md").read_text()
        shutil.copy(TIMED, self.dir / "app.c")

    def recipe(self, title):
        return re.search(f"## {title}.*?```sh\n(.*?)```", self.page, re.S)[1]

    def shell(self, script):
        return subprocess.run(
            ["sh", "-ec", script],
            cwd=self.dir,
            env={**os.environ, "PATH": f"{GP_GMON.parent}:.:{os.environ['PATH']}"},
            capture_output=True,
            text=True,
        )

    def test_a_first_profile_and_before_and_after(self):
        tools.need("gprofng")
        done = self.shell(self.recipe("A first profile"))
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"<Total>\n(.*\n)*.* solve\n")
        self.write("make", "sed -i 's/: 50/: 200/' app.c; gcc -pg -o app app.c")
        (self.dir / "make").chmod(0o755)
        done = self.shell(self.recipe("Before and after"))
        self.assertIn("The CPU time grew by", done.stdout, done.stderr)

    def test_the_gate_and_the_line_that_lets_status_3_pass(self):
        programs.compile_to(self.dir / "app", TIMED)
        measure, gate = self.recipe("A gate for CI").splitlines()
        lenient = gate + re.search(r"end the command with `(.*?)`", self.page)[1]
        self.assertEqual(self.shell(measure).returncode, 0)
        now = json.loads((self.dir / "now.json").read_text())
        for factor, deviation, statuses in [
            (10, 0, (0, 0)),
            (1, 1, (3, 0)),
            (0.1, 0, (2, 1)),
        ]:
            seconds = now["cpu_seconds"] * factor
            base = {**now, "cpu_seconds": seconds, "cpu_deviation": deviation}
            self.write("base.json", json.dumps(base))
            found = self.shell(gate).returncode, self.shell(lenient).returncode
            self.assertEqual(found, statuses)
