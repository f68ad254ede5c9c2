# SPDX-License-Identifier: GPL-3.0-or-later
"""How much a batch keeps, and what is left when memory or a file runs short."""

import os
import shutil
import signal
import subprocess
import unittest

from lib import programs
from lib.case import SANITIZED, STATIC, Case, slow, tree
from test_faults import Faults
from test_large import idle_functions


@unittest.skipIf(SANITIZED, "the sanitizers hold on to freed memory")
class ManyBuilds(Case):
    def peak_kilobytes(self, exe, profile, count):
        for number in range(count):
            run = self.write(f"in{count}/{number}/gmon.out", profile.read_bytes())
            programs.copy_as_build(exe, run.with_name("exe"), number)
        timed = ["time", "-f%M", "-o", "peak"]
        self.gp_gmon("--batch", f"out{count}", "-j2", f"in{count}", wrapper=timed)
        self.assertEqual(len(list(self.dir.glob(f"out{count}/**/*.er"))), count)
        return int((self.dir / "peak").read_text())

    def test_memory_does_not_grow_with_the_number_of_builds(self):
        """Each build takes 2 MB."""
        idle = self.write("idle.s", idle_functions(15000))
        exe = programs.compile_to(
            self.dir / "exe", programs.WORKLOADS / "cross.c", idle
        )
        profile = programs.run(exe, "100")
        few, many = (self.peak_kilobytes(exe, profile, count) for count in (20, 80))
        self.assertLess(many, few + 20_000)
        self.assertLess(many, 128_000)


@unittest.skipIf(SANITIZED or STATIC, "its libraries cannot be replaced")
class Shortage(Faults):
    def preload(self, name):
        library, source = self.dir / f"{name}.so", programs.SOURCES / f"{name}.c"
        command = ["gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, source]
        subprocess.run(command, check=True)
        return {"LD_PRELOAD": str(library)}

    def shrink_while_its_lines_are_read(self, size):
        self.single()
        os.truncate(self.dir / "in/prog", size)
        settings = {**self.preload("shrink"), "SHRINK": "in/prog"}
        done = self.gp_gmon(*self.command, env=settings, status=None)
        self.assertEqual(self.state(), "old")
        return done

    def test_a_program_that_shrinks_is_an_error(self):
        done = self.shrink_while_its_lines_are_read(1 << 20)
        self.assertEqual(done.returncode, 1)
        self.assertIn("prog: the file changed while", done.stderr)

    def test_a_mapped_program_that_shrinks_leaves_the_old_result(self):
        done = self.shrink_while_its_lines_are_read(32 << 20)
        self.assertIn(done.returncode, [1, -signal.SIGBUS])

    def run_out_of_memory(self, step):
        """Each run gets STEP more allocations.  Libraries crash on some failures."""
        settings, messages = self.preload("scarce_memory"), 0
        for allowed in range(100, 100000, step):
            self.reset()
            settings["ALLOCATIONS"] = str(allowed)
            done = self.gp_gmon(*self.command, env=settings, status=None)
            has_crashed = -done.returncode in (signal.SIGSEGV, signal.SIGABRT)
            yield done
            if done.returncode == 0:
                break
            if not has_crashed:
                self.assertEqual(done.returncode, 1, allowed)
                self.assertRegex(done.stderr, "(?i)memory", allowed)
                messages += 1
        self.assertEqual(done.returncode, 0)
        self.assertGreater(messages, 20)

    @slow
    def test_a_lack_of_memory_leaves_a_whole_result(self):
        self.single()
        for done in self.run_out_of_memory(7):
            state = self.state(litter=done.returncode != 0)
            self.assertTrue(done.returncode or state == "new")

    @slow
    def test_a_threaded_batch_without_memory_keeps_its_experiments(self):
        self.batch()
        self.command = "--batch", "out", "-j2", "in"
        for number in range(4):
            (self.dir / f"in/{number}").mkdir()
            shutil.copy(self.dir / "in/gmon.out", self.dir / f"in/{number}")
        subprocess.run(["tar", "-cf", "in/a.tar", "in/0"], cwd=self.dir, check=True)
        old = {item for item in self.old.items() if ".er/" in item[0]}
        for _ in self.run_out_of_memory(23):
            self.assertLessEqual(old, tree(self.dir / "out").items())
