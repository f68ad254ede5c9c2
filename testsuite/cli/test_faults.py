# SPDX-License-Identifier: GPL-3.0-or-later
"""Whatever fails, the target is the whole old result or the whole new one."""

import itertools
import os
import re
import resource
import shutil
import signal
import subprocess
import unittest

from lib import faults, programs
from lib.case import GP_GMON, SANITIZED, Case, slow, tree
from lib.faults import needs_strace


class Faults(Case):
    """Runs a command that turns the state OLD of the folder "out" into NEW."""

    def prepare(self, *command, undated=()):
        """The UNDATED files get a further line in OLD, so that they differ."""
        exe, profile = programs.example()
        self.command = command
        os.utime(self.write("in/prog", exe.read_bytes()), (0, 0))
        for date in (1000, 2000):
            os.utime(self.write("in/gmon.out", profile.read_bytes()), (0, date))
            (self.dir / "out").mkdir(exist_ok=True)
            if date == 2000:
                shutil.copytree(self.dir / "out", self.dir / "old")
            self.gp_gmon(*command)
        for name in undated:
            self.write(f"old/{name}", (self.dir / "old" / name).read_bytes() + b"\n")
        self.old, self.new = tree(self.dir / "old"), tree(self.dir / "out")
        self.assertNotEqual(self.old, self.new)
        self.reset()

    def single(self):
        self.prepare("-O", "out/run.er", "in/prog", "in/gmon.out")

    def batch(self):
        """NEW has the experiment of OLD too, under its number."""
        for name, source in zip(["prog", "gmon.out"], programs.example()):
            os.utime(self.write(f"in/{name}", source.read_bytes()), (0, 0))
        self.gp_gmon("--batch", "old", "in")
        self.write("old/in/gmon.out.er/notes", "mine")
        shutil.copytree(self.dir / "old", self.dir / "out")
        self.command = "--batch", "out", "-j1", "--short-names", "in"
        self.gp_gmon(*self.command)
        self.old, self.new = tree(self.dir / "old"), tree(self.dir / "out")
        self.reset()

    def reset(self):
        shutil.rmtree(self.dir / "out")
        shutil.copytree(self.dir / "old", self.dir / "out")

    def traced(self, *options):
        self.reset()
        return faults.traced(self, self.command, *options)

    def state(self, litter=False):
        found = tree(self.dir / "out")
        if litter:
            found = {
                name: data
                for name, data in found.items()
                if ".gp-gmon-tmp-" not in name
            }
        # A shared copy is only a cache.
        found, old, new = (
            {name: data for name, data in each.items() if "-objects/" not in name}
            for each in (found, self.old, self.new)
        )
        between = {name.replace(".er", ".~1~.er"): data for name, data in old.items()}
        if litter and found == between:
            return "old"
        self.assertIn(found, [old, new])
        return "new" if found == new else "old"


@slow
@needs_strace
class EachCall(Faults):
    def fail_each_call(self):
        failures = 0
        for done, label in faults.each_failure(self, self.command, self.reset):
            self.assertNotIn("no executable", done.stderr, label)
            if not done.returncode and "Not stored" in done.stderr:
                continue
            # Only the removal of the old result, or a report, can fail after the swap.
            state = self.state(litter="Cannot remove the old" in done.stderr)
            if "standard output" not in done.stderr:
                self.assertEqual(state, "old" if done.returncode else "new", label)
            failures += done.returncode
        self.assertGreater(failures, 10)

    def signal_at_each_call(self):
        signals = [signal.SIGINT, signal.SIGTERM, signal.SIGKILL]
        actions = itertools.cycle(f"signal={each.name}" for each in signals)
        runs = faults.each_call(self, self.command, self.reset, lambda: next(actions))
        states = set()
        for (done, label), chosen in zip(runs, itertools.cycle(signals)):
            self.assertEqual(done.returncode, -chosen, label)
            states.add(self.state(litter=chosen == signal.SIGKILL))
            self.assertEqual(list(self.dir.glob("out/**/.gp-gmon-tmp-*.er")), [])
        self.assertEqual(states, {"old", "new"})

    def test_failures_in_one_conversion(self):
        self.single()
        self.fail_each_call()

    def test_failures_in_a_batch(self):
        self.batch()
        self.fail_each_call()

    def test_signals_in_one_conversion(self):
        self.single()
        self.signal_at_each_call()

    def test_signals_in_a_batch(self):
        self.batch()
        self.signal_at_each_call()

    def test_failures_in_an_export(self):
        self.prepare("--pprof", "out/run.pb.gz", "in/prog", "in/gmon.out")
        self.fail_each_call()

    def test_failures_with_a_page_inlined_frames_and_sources(self):
        options = "--inline", "-a", "src", "--html", "out/run.html"
        self.prepare(*options, "-O", "out/run.er", "in/prog", "in/gmon.out")
        self.fail_each_call()

    def test_failures_in_the_reports_and_the_stored_table(self):
        options = "--text", "out/run.txt", "--callgrind", "out/callgrind.out"
        command = *options, "-O", "out/run.er", "in/prog", "in/gmon.out"
        self.prepare(*command, undated=["run.txt", "callgrind.out"])
        self.fail_each_call()

    def test_failures_in_a_printed_table(self):
        self.command = "--json", *programs.example()
        whole, failures = self.gp_gmon(*self.command).stdout, 0
        for done, label in faults.each_failure(self, self.command, lambda: None):
            self.assertTrue(done.returncode or done.stdout == whole, label)
            failures += done.returncode
        self.assertGreater(failures, 3)

    def test_failures_and_signals_in_a_comparison_s_page(self):
        self.convert(*programs.example())
        self.write("run.json", self.gp_gmon("--json", *programs.example()).stdout)
        command = "--compare", "run.er", "run.json", "--html", "out/run.html"
        self.prepare(*command, undated=["run.html"])
        self.fail_each_call()
        self.signal_at_each_call()

    def test_a_batch_with_a_container_and_an_overview_recovers(self):
        pair = [f"-C{path.parent} {path.name}" for path in programs.example()]
        (self.dir / "in").mkdir()
        command = f"tar -czf in/a.tgz {' '.join(pair)}"
        subprocess.run(command, shell=True, cwd=self.dir, check=True)
        self.command = "--batch", "out", "-j1", "--html", "out/runs.html", "in"
        (self.dir / "old").mkdir()
        self.gp_gmon(*self.command)
        expected = tree(self.dir / "out/in"), (self.dir / "out/runs.html").read_bytes()
        for done, label in faults.each_failure(self, self.command, self.reset):
            if done.returncode:
                self.assertIn("Input/output error", done.stderr, label)
                self.assertNotRegex(done.stderr, "no executable|damaged", label)
            self.gp_gmon(*self.command)
            found = tree(self.dir / "out/in"), (self.dir / "out/runs.html").read_bytes()
            self.assertTrue(found == expected, label)


@needs_strace
class Injected(Faults):
    def test_file_system_without_atomic_exchange(self):
        self.single()
        self.assertEqual(
            self.traced("-e", "inject=renameat2:error=EINVAL").returncode, 0
        )
        self.assertEqual(self.state(), "new")
        for number in range(1, 4):
            done = self.traced(
                "-e",
                "inject=renameat2:error=EINVAL",
                "-e",
                f"inject=rename:error=EIO:when={number}",
            )
            self.assertEqual((done.returncode, self.state()), (1, "old"))

    def test_executable_that_shrinks(self):
        self.single()
        fifo = self.dir / "fifo"
        os.mkfifo(fifo)
        run = subprocess.Popen(
            [GP_GMON, *self.command[:-1], fifo], cwd=self.dir, stderr=subprocess.PIPE
        )
        with open(fifo, "wb") as pipe:
            os.truncate(self.dir / "in/prog", 100)
            pipe.write((self.dir / "in/gmon.out").read_bytes())
        self.assertIn(b"prog: the file changed while", run.communicate()[1])
        self.assertEqual((run.returncode, self.state()), (1, "old"))


class Real(Faults):
    def expect_failure(self, pattern, **options):
        self.assertRegex(
            self.gp_gmon(*self.command, status=1, **options).stderr, pattern
        )
        self.assertEqual(self.state(), "old")

    def test_file_size_limit(self):
        self.single()
        for size in (0, 100, 2048):
            self.expect_failure(
                "run.er: cannot write .*too large",
                preexec_fn=lambda: resource.setrlimit(
                    resource.RLIMIT_FSIZE, (size, size)
                ),
            )

    def test_full_disk(self):
        if subprocess.run(["unshare", "-m", "true"], capture_output=True).returncode:
            self.skipTest("cannot mount a small file system")
        script = """
            mount -t tmpfs -o size=256k tmpfs out && cp -r old/. out || exit 9
            head -c 999999 /dev/zero >out/fill 2>/dev/null
            "$@"; status=$?
            rm out/fill && diff -r old out && exit $status
            exit 9
        """
        for mode in (self.single, self.batch):
            mode()
            self.expect_failure(
                "No space left", wrapper=["unshare", "-m", "sh", "-c", script, "sh"]
            )
            for folder in ["old", "out"]:
                shutil.rmtree(self.dir / folder)

    def test_read_only_folder(self):
        drop = (
            ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
            if os.geteuid() == 0
            else []
        )
        for mode in (self.single, self.batch):
            mode()
            subprocess.run(["chmod", "-R", "a-w", self.dir / "out"], check=True)
            self.expect_failure("Permission denied", wrapper=drop)
            subprocess.run(["chmod", "-R", "u+w", self.dir / "out"], check=True)
            for folder in ["old", "out"]:
                shutil.rmtree(self.dir / folder)

    @needs_strace
    def test_signal_while_waiting_for_input(self):
        """strace sends the signal as the program starts to read the empty pipe."""
        self.single()
        fifo = self.dir / "fifo"
        os.mkfifo(fifo)
        self.addCleanup(os.close, os.open(fifo, os.O_RDWR))
        self.command = *self.command[:-1], fifo
        done = self.traced("-P", fifo, "-e", "inject=read:signal=SIGTERM:when=1")
        self.assertEqual((done.returncode, self.state()), (-signal.SIGTERM, "old"))

    @unittest.skipIf(SANITIZED, "ASan needs a large address space")
    def test_a_small_address_space_is_enough(self):
        self.single()
        self.gp_gmon(*self.command, wrapper=["prlimit", f"--as={96 << 20}"])
        self.assertEqual(self.state(), "new")


class NothingLost(Faults):
    @slow
    def test_a_batch_repairs_any_damaged_file(self):
        exe, profile = programs.example()
        self.write("in/prog", exe.read_bytes())
        for name in "a", "b":
            self.write(f"in/{name}", profile.read_bytes())
        command = "--batch", "out", "--html", "runs.html", "in"
        self.gp_gmon(*command)
        intact = tree(self.dir / "out/in")

        def assert_repaired(path):
            self.gp_gmon(*command)
            aside = list(self.dir.glob("out/in/*.~1~.er"))
            self.assertEqual(bool(aside), path.name != "gp-gmon.html", path)
            for each in aside:
                shutil.rmtree(each)
            self.assertEqual(tree(self.dir / "out/in"), intact, path)

        files = [p for p in (self.dir / "out/in/a.er").rglob("*") if p.is_file()]
        self.assertGreater(len(files), 8)
        for path in files:
            if path.name != "gp-gmon.html":
                os.truncate(path, path.stat().st_size // 2)
                assert_repaired(path)
            os.truncate(path, 0)
            assert_repaired(path)
            if path.name == "gp-gmon.origin":
                path.write_bytes(bytes(99))
            else:
                path.unlink()
            assert_repaired(path)

    def flushes_before_the_swap(self):
        """The names of the files that are flushed before the first rename."""
        self.traced("-y", "-e", "trace=fsync,rename,renameat2")
        calls = re.split(r"rename.* = 0", (self.dir / "trace").read_text())[0]
        return {os.path.basename(path) for path in re.findall(r"<(.*)>\) += 0", calls)}

    @needs_strace
    def test_an_experiment_is_flushed_before_the_old_one_goes(self):
        self.single()
        flushed = self.flushes_before_the_swap()
        names = {os.path.basename(name) for name in tree(self.dir / "out/run.er")}
        self.assertLess(names, flushed)
        done = self.traced("-e", "inject=fsync:error=EIO:when=2")
        self.assertEqual((done.returncode, self.state()), (1, "old"))

    @needs_strace
    def test_an_export_is_flushed_before_the_old_one_goes(self):
        self.prepare("--pprof", "out/run.pb.gz", "in/prog", "in/gmon.out")
        (flushed,) = self.flushes_before_the_swap()
        self.assertIn(".gp-gmon-tmp-", flushed)

    def test_a_lower_layer_of_overlayfs_stays_whole(self):
        self.single()
        self.write(
            "script", "mount -t tmpfs none layers && mkdir layers/up layers/work"
        )
        (self.dir / "layers").mkdir()
        options = "lowerdir=old,upperdir=layers/up,workdir=layers/work,redirect_dir=off"
        script = f""". ./script && mount -t overlay -o {options} none out || exit 77
            ! "$@" && cp -r out seen"""
        wrapper = ["unshare", "--mount", "sh", "-c", script, "sh"]
        done = self.gp_gmon(*self.command, wrapper=wrapper, status=None)
        if done.returncode == 77 or "unshare" in done.stderr:
            self.skipTest("cannot mount an overlay")
        self.assertRegex(done.stderr, "cannot replace: .* Remove it")
        self.assertEqual(tree(self.dir / "seen"), self.old)
