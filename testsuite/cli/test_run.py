# SPDX-License-Identifier: GPL-3.0-or-later
"""--run and --repeat: what the command gets, and what is made of its profiles."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess

from lib import faults, programs, tools
from lib.case import GP_GMON, Case, slow, tree

TIMED = programs.SOURCES / "timed.c"


class Running(Case):
    """The folder "tmp" is TMPDIR, and "app" takes as many milliseconds as told."""

    def setUp(self):
        super().setUp()
        self.build("app")
        self.tmp = self.dir / "tmp"
        self.tmp.mkdir()
        self.environment = {**os.environ, "TMPDIR": "tmp"}

    def build(self, name, *flags):
        shutil.copy(programs.profiled(TIMED, *flags, args=("0",))[0], self.dir / name)

    def gp_gmon(self, *args, **options):
        return super().gp_gmon(*args, **{"env": self.environment, **options})

    def table(self, *args, **options):
        return json.loads(self.gp_gmon("--json", *args, **options).stdout)

    def shell(self, script, *options, **keywords):
        return self.gp_gmon(*options, "app", "--run", "sh", "-c", script, **keywords)

    def calls(self, table):
        return {each["name"]: each["calls"] for each in table["functions"]}["solve"]

    def kept(self, done):
        """The profiles in the folder that the message names."""
        folder = re.search("were not converted are in (.*)", done.stderr)[1]
        self.assertEqual(os.stat(folder).st_mode & 0o77, 0)
        return sorted((self.dir / folder).glob("run-*/gmon.out.*"))


class Results(Running):
    def test_the_cpu_time_is_the_kernels(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        table = self.table("--repeat=3", "--run", "./app", "100")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        most = sum(after[:2]) - sum(before[:2])  # This includes gp-gmon's own.
        self.assertTrue(0.3 <= table["cpu_seconds"] <= most, table["cpu_seconds"])
        self.assertEqual((table["runs"], self.calls(table)), (3, 3))
        self.assertEqual(table["seconds"], table["samples"] / 100)
        self.assertEqual(os.listdir(self.tmp), [])
        programs.run(self.dir / "app")
        self.assertIsNone(self.table("app")["cpu_seconds"])

    def test_waiting_is_no_cpu_time(self):
        table = self.table("app", "--run", "sh", "-c", "sleep 1; ./app 20")
        self.assertLess(table["cpu_seconds"], 0.5)

    def test_a_stale_file_a_change_of_folder_and_a_fork_lose_nothing(self):
        self.write("gmon.out", "stale")
        self.environment["GMON_OUT_PREFIX"] = "mine"
        script = "./app 10 2; cd tmp; ../app 10"
        table = json.loads(self.shell(script, "--json", "--repeat=2").stdout)
        self.assertEqual((table["runs"], self.calls(table)), (2, 4))
        self.assertIn("from 8 profiles", " ".join(table["notes"]))
        self.assertEqual(sorted(tree(self.dir)), ["app", "gmon.out", "tmp"])
        self.assertEqual((self.dir / "gmon.out").read_text(), "stale")

    def test_samples_from_before_a_fork_count_once_in_each_run(self):
        programs.compile_to(self.dir / "app", programs.SOURCES / "forks.c")
        table = self.table("--repeat=2", "--run", "./app")
        self.assertEqual(table["runs"], 2)
        self.assertGreaterEqual(table["cpu_seconds"], 2 * 0.6)
        self.assertLess(table["seconds"], 1.5 * table["cpu_seconds"])

    def test_an_orphan_counts_if_it_has_ended_and_gets_a_note_if_not(self):
        script = (
            "p=$(./app 200 >&2 & echo $!); while kill -0 $p 2>&-; do sleep .1; done"
        )
        done = self.shell(script, "--json")
        self.assertGreaterEqual(json.loads(done.stdout)["cpu_seconds"], 0.2)
        self.assertNotIn("ended before", done.stderr)
        done = self.shell("sleep 60 >&- 2>&- & echo $! >pid; ./app 0")
        os.kill(int((self.dir / "pid").read_text()), signal.SIGKILL)
        self.assertIn("sh ended before a process that it started", done.stderr)

    def test_children_that_gp_gmon_inherits_are_not_the_commands(self):
        wrapper = "sh", "-c", 'sleep 60 >&- 2>&- & echo $! >pid; exec "$@"', "sh"
        done = self.gp_gmon("--run", "./app", "0", wrapper=wrapper)
        os.kill(int((self.dir / "pid").read_text()), signal.SIGKILL)
        self.assertNotIn("ended before", done.stderr)

    def test_every_output_and_per_file(self):
        names = "html", "text", "callgrind", "pprof", "folded"
        exports = [f"--{name}=run.{name}" for name in names]
        self.shell("./app 100; ./app 0", *exports, "-o", "run.er", "--per-file")
        for name in names:
            self.assertTrue((self.dir / f"run.{name}").stat().st_size, name)
        self.assertIn("The samples cover", (self.dir / "run.html").read_text())
        for viewer in self.viewers():
            self.assertEqual(viewer.functions(self.dir / "run.er")["solve"].calls, 2)
            self.assertRegex(
                viewer.header(self.dir / "run.er"),
                r"(?s)The samples cover.*Measured:.*Thread 2 is run-1/gmon.out.\d+",
            )

    def test_time_in_a_library_is_missing_and_said_to_be(self):
        library = ["gcc", "-shared", "-fPIC", "-DLIBRARY", "-o", "libsolve.so", TIMED]
        subprocess.run(library, cwd=self.dir, check=True)
        flags = "-DUSES_LIBRARY", f"-L{self.dir}", "-lsolve", "-Wl,-rpath,$ORIGIN"
        programs.compile_to(self.dir / "app", TIMED, *flags)
        answer = r"The samples cover 0% of the 0\.\d+ s of CPU time that the run took\."
        shown = " ".join(self.on_terminal("--run", "./app", "200").split())
        self.assertRegex(shown, f"^{answer}.*shared libraries.*mcount.*threads")
        self.assertRegex(shown, "other programs.*gprofng collect app")

        # There is no sample and no call, and every output still gives the answer.
        exports = [f"--{name}={name}" for name in ("html", "text", "pprof", "folded")]
        done = self.gp_gmon("--json", "-o", "run.er", *exports, "--run", "./app", "200")
        table = json.loads(done.stdout)
        self.assertEqual((table["samples"], table["seconds"]), (0, 0))
        self.assertRegex(table["notes"][0], answer)
        self.assertRegex(done.stderr, f"^gp-gmon: note: {answer}[^\n]*\n$")
        for viewer in self.viewers():
            self.assertRegex(viewer.header(self.dir / "run.er"), answer)

    def test_what_is_said_of_the_rest(self):
        """The command copies a constructed profile, whose share is then known."""
        symbols = programs.symbols(self.dir / "app")
        for samples, milliseconds, ending in [
            (20, 200, r"took\."),
            (1, 200, "SONAME."),
            (900, 0, "busy or virtual machine.*or a wrong --rate."),
        ]:
            profile = symbols.empty_profile()
            profile.sample(symbols.address["solve"] + 16, samples)
            self.write("made", profile.encode())
            script = f"./app {milliseconds}; cp made $GMON_OUT_PREFIX.*"
            table = json.loads(self.shell(script, "--json").stdout)
            share = samples / table["cpu_seconds"]
            shown = re.match(rf"The samples cover (\d+)%.*{ending}$", table["notes"][0])
            self.assertAlmostEqual(int(shown[1]), share, delta=0.51)

    def test_the_longest_answer_fits_one_screen(self):
        names = [f"{'solve_' * 9}{i}" for i in range(40)]
        self.write("source.c", "".join(f"void {name} (void) {{}}\n" for name in names))
        programs.compile_to(self.dir / "app", TIMED, self.dir / "source.c")
        symbols = programs.symbols(self.dir / "app")
        profile = symbols.empty_profile()
        for name in names:
            profile.sample(symbols.address[name] + 4, 1)
        self.write("made", profile.encode())
        script = "./app 0; cp made $GMON_OUT_PREFIX.*"
        for width in 60, 80, 120:
            self.environment["COLUMNS"] = str(width)
            lines = self.shell(script, "--rate=1000000").stdout.splitlines()
            self.assertRegex(" ".join(lines), "SONAME.*solve_.*more functions")
            self.assertLessEqual(len(lines), 23, lines)

    def test_profiles_of_other_executables_are_kept(self):
        self.build("other", "-DSTRTOD")
        done = self.shell("./other 0; ./app 0; ./other 0", "--json")
        self.assertEqual(self.calls(json.loads(done.stdout)), 1)
        self.assertEqual(self.calls(self.table("other", *self.kept(done))), 2)

    def test_ctest_as_a_wrapper(self):
        tools.need("ctest")
        self.write("CTestTestfile.cmake", "add_test(a app 0)\nadd_test(b app 0)\n")
        table = self.table("app", "--run", "ctest")
        self.assertEqual((table["runs"], self.calls(table)), (1, 2))

    def test_the_command_may_build_the_program(self):
        self.build("other", "-DSTRTOD")
        done = self.shell("mv other app; ./app 0", "--json")
        self.assertEqual(self.calls(json.loads(done.stdout)), 1)


class Command(Running):
    def test_all_that_follows_is_the_command_and_no_shell_sees_it(self):
        words = ["--help", "-o", "$HOME", "a b", ";", "*", "", "--", "--run"]
        self.write("show", '#!/bin/sh\nprintf "%s\\n" "$@"\nexec ./app 0\n').chmod(
            0o755
        )
        for start in ["app", "-Oa.er", "--run"], ["-Oa.er", "app", "--run", "--"]:
            done = self.gp_gmon(*start, "./show", *words)
            self.assertEqual(done.stdout.splitlines(), words)
        self.write("bare", "touch ran\n").chmod(0o755)
        self.refuse("cannot run: Exec format error", "app", "--run", "./bare")

    def test_the_program_is_found_in_path(self):
        self.write("first/app/x", "a folder is passed over")
        self.environment["PATH"] = f"first:{self.dir}"
        self.assertEqual(self.calls(self.table("--run", "app", "0")), 1)

    def test_its_output_gives_way_to_gp_gmons(self):
        for options, is_diverted in [
            ([], True),
            (["--json"], True),
            (["--text", "-"], True),
            (["--folded", "/dev/stdout"], True),
            (["-O", "run.er"], False),
        ]:
            done = self.shell("echo hello; ./app 0", *options)
            shown = "hello" in done.stderr, "hello" in done.stdout
            self.assertEqual(shown, (is_diverted, not is_diverted), options)

    def test_each_run_reads_the_same_file(self):
        with open(self.write("input", "skipped\nline\n"), "rb", 0) as file:
            file.seek(8)
            done = self.shell("cat; ./app 0", "--repeat=3", "-Oa.er", stdin=file)
        self.assertEqual(done.stdout, "line\n" * 3)

    def test_it_inherits_no_file_and_no_setting_of_signals(self):
        script = "ls /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status; ./app 0"
        done = self.shell(script, "--repeat=2", "-Oa.er")
        plain = subprocess.check_output(["sh", "-c", script], cwd=self.dir, text=True)
        # Only the first 31 signals matter: glibc keeps the next two for itself.
        shown, plain = (
            re.sub(r"\w{16}", lambda mask: str(int(mask[0], 16) % 2**31), text)
            for text in (done.stdout, plain)
        )
        self.assertEqual(shown, 2 * plain)

    def test_an_ignored_sigchld_loses_no_time(self):
        def ignore():
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        table = self.table("--run", "./app", "50", preexec_fn=ignore)
        self.assertGreaterEqual(table["cpu_seconds"], 0.05)


class Failures(Running):
    def test_old_outputs_stay(self):
        outputs = "-O", "run.er", "--html", "run.html"
        self.gp_gmon(*outputs, "--run", "./app")
        for pattern, *arguments in [
            ("sh failed with status 3", "app", "--run", "sh", "-c", "exit 3"),
            ("killed by signal 9", "app", "--run", "sh", "-c", "kill -9 $$"),
            ("no profile of app. The program must", "app", "--run", "true"),
            ("true, which was not linked with -pg", "--run", "true"),
            ("app: no such command.* ./", "--run", "app"),
            ("none: No such file", "--run", "./none"),
            ("none: cannot run", "app", "--run", "./none"),
        ]:
            self.refuse(pattern, *outputs, *arguments)

    def test_mistakes_are_refused_before_the_command_runs(self):
        self.write("script", "#!/bin/sh\ntouch ran\n").chmod(0o755)
        self.write("notes.txt", "mine")
        for pattern, *arguments in [
            ("script is not a compiled program. Name the",),
            ("typo: No such file", "typo"),
            ("notes.txt", "app", "--text", "notes.txt"),
            ("typo/a.er: cannot create", "app", "-o", "typo/a.er"),
            ("typo/a.html: cannot create", "app", "--html", "typo/a.html"),
            ("only the executable", "app", "gmon.out"),
            ("only the executable", "--files-from", "notes.txt"),
            ("--run does not go with --batch", "--batch", "out"),
            ("--run does not go with --compare", "--compare"),
            ("--repeat takes a whole number", "--repeat=0"),
        ]:
            self.refuse(pattern, *arguments, "--run", "./script")
        self.refuse("--run needs a command", "--run")
        self.refuse("--repeat needs --run", "--repeat=2")
        self.environment["TMPDIR"] = "none"
        self.refuse(r"none \(TMPDIR\): cannot create", "app", "--run", "./script")

    def test_a_file_that_the_command_writes_is_not_replaced(self):
        done = self.shell("echo result >out; ./app 0", "--text=out", status=1)
        self.assertEqual((self.dir / "out").read_text(), "result\n")
        self.assertEqual(len(self.kept(done)), 1)

    def test_profiles_are_kept_after_a_failure(self):
        for pattern, count, script in [
            ("failed with status 1", 2, "./app 0; mkdir once"),
            ("run 2 wrote no profile", 1, "! mkdir once || ./app 0"),
            ("the profile is empty", 6, "./app 0; : >$GMON_OUT_PREFIX.1"),
            ("run-1/gmon.out.1: ", 6, "./app 0; echo x >$GMON_OUT_PREFIX.1"),
        ]:
            shutil.rmtree(self.dir / "once", ignore_errors=True)
            done = self.shell(script, "--repeat=3", "-o", "run.er", status=1)
            self.assertIn(pattern, done.stderr)
            self.assertEqual(len(self.kept(done)), count)
            self.assertFalse((self.dir / "run.er").exists())
        done = self.gp_gmon("--run", "sh", "-c", "./app 0", status=1)
        self.assertIn("only of other executables. Name the", done.stderr)
        self.assertEqual(len(self.kept(done)), 1)


class Signals(Running):
    WAIT = "echo ready; while :; do sleep 0.05; done"

    def signalled(self, numbers, script, *options, wrapper=()):
        """Send gp-gmon alone a group of signals whenever the command prints a line."""
        command = [GP_GMON, "-Orun.er", *options, "app", "--run", "sh", "-c", script]
        with subprocess.Popen(
            [*wrapper, *command],
            cwd=self.dir,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=self.reset_signals,
        ) as process:
            for group in numbers:
                process.stdout.readline()
                for number in group:
                    process.send_signal(number)
            errors = process.communicate(timeout=60)[1]
        return subprocess.CompletedProcess(command, process.returncode, stderr=errors)

    @staticmethod
    def reset_signals():
        """A suite that runs in the background has some of them ignored."""
        for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
            signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    def test_a_signal_ends_the_command_and_then_gp_gmon(self):
        self.convert("--run", "./app")
        before = tree(self.dir)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT:
            done = self.signalled([[number]], "echo ready; exec sleep 100")
            self.assertEqual(done.returncode, -number)
            self.assertIn(f"sh was killed by signal {number:d}", done.stderr)
            self.assertEqual(tree(self.dir), before)

    def test_a_server_that_ends_well_on_a_signal_is_converted(self):
        script = "trap 'exec ./app 0' TERM; " + self.WAIT
        done = self.signalled([[signal.SIGTERM]], script, "--repeat=2")
        self.assertEqual((done.returncode, len(self.kept(done))), (-signal.SIGTERM, 1))
        self.assertFalse((self.dir / "run.er").exists())
        self.assertEqual(self.signalled([[signal.SIGTERM]], script).returncode, 0)
        self.assertEqual(self.calls(self.table("run.er")), 1)

    def test_a_signal_for_the_commands_own_use_stops_nothing(self):
        script = "trap 'exec ./app 0' USR1; " + self.WAIT
        done = self.signalled(2 * [[signal.SIGUSR1]], script, "--repeat=2")
        self.assertEqual((done.returncode, self.table("run.er")["runs"]), (0, 2))

    def test_nohup_holds(self):
        script = "trap 'exec ./app 0' USR1; " + self.WAIT
        numbers = 2 * [[signal.SIGHUP, signal.SIGUSR1]]
        done = self.signalled(numbers, script, "--repeat=2", wrapper=["nohup"])
        self.assertEqual(done.returncode, 0, done.stderr)

    def test_the_terminals_interrupt_reaches_the_command_once(self):
        script = "trap 'echo got >>log' INT; echo ready; "
        script += "until [ -f log ]; do sleep 0.05; done; sleep 0.3; ./app 0"
        ours, theirs = pty.openpty()
        command = [GP_GMON, "-Orun.er", "app", "--run", "sh", "-c", script]
        with open(ours, "r+b", 0) as terminal, subprocess.Popen(
            ["setsid", "--ctty", *command],
            cwd=self.dir,
            env=self.environment,
            stdin=theirs,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            preexec_fn=self.reset_signals,
        ) as process:
            os.close(theirs)
            process.stdout.readline()
            terminal.write(b"\x03")
            self.assertEqual(process.wait(60), 0)
        self.assertEqual((self.dir / "log").read_text(), "got\n")


@slow
@faults.needs_strace
class Faults(Running):
    """Whatever fails, the profile is in the result or in the folder that is named."""

    COMMAND = "-O", "out/run.er", "--repeat=2", "app", "--run", "./counted"
    CALLS = faults.CALLS + "clone clone3 wait4 waitid prctl getdents64".split()
    CALLS += "rt_sigtimedwait unlink rmdir readlink".split()

    def setUp(self):
        super().setUp()
        self.write("counted", "#!/bin/sh\necho >>runs\nexec ./app 0\n").chmod(0o755)
        (self.dir / "old").mkdir()
        self.gp_gmon("-O", "old/run.er", "--run", "./app")

    def reset(self):
        for name in "out", "tmp":
            shutil.rmtree(self.dir / name, ignore_errors=True)
        shutil.copytree(self.dir / "old", self.dir / "out")
        self.tmp.mkdir()
        self.write("runs", "")

    def check(self, done, label):
        is_old = tree(self.dir / "out/run.er") == tree(self.dir / "old/run.er")
        left = list(self.tmp.glob("*/run-*/gmon.out.*"))
        if not is_old:
            self.assertEqual(self.calls(self.table("out/run.er")), 2, label)
        elif "cannot wait" not in done.stderr:  # Then the command is still running.
            self.assertEqual(len(left), (self.dir / "runs").stat().st_size, label)
        self.assertTrue(done.returncode or not is_old, label)
        if left and "write" not in label and "cannot wait" not in done.stderr:
            self.assertEqual(self.kept(done), sorted(left), label)
        return is_old

    def test_each_call_fails(self):
        runs = faults.each_failure(self, self.COMMAND, self.reset, calls=self.CALLS)
        self.assertEqual({self.check(*each) for each in runs}, {False, True})

    def test_a_signal_at_each_call(self):
        outcomes = set()
        calls = ["rt_sigprocmask", *self.CALLS]
        for done, label in faults.each_call(
            self, self.COMMAND, self.reset, lambda: "signal=TERM", calls
        ):
            outcomes.add(self.check(done, label) if "killed" not in label else True)
            self.assertIn(done.returncode, [0, -signal.SIGTERM], label)
            self.assertEqual(os.listdir(self.dir / "out"), ["run.er"], label)
        self.assertEqual(outcomes, {False, True})
