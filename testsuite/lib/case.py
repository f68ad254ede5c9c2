# SPDX-License-Identifier: GPL-3.0-or-later
"""The base of the end-to-end tests: a scratch folder and the program under test."""

import contextlib
import os
import pty
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from . import gmon, programs, viewer

GP_GMON = Path(os.environ["GP_GMON_BUILD"]) / "gp-gmon"
DATA = Path(__file__).resolve().parent.parent / "data"

# A sanitizer reserves terabytes of address space, and cannot run under strace.
SANITIZED = GP_GMON.exists() and bool(
    re.search(b"__[at]san_init", GP_GMON.read_bytes())
)


# Nothing can be preloaded into it.
STATIC = GP_GMON.exists() and b"/ld-linux" not in GP_GMON.read_bytes()[:4096]


def slow(test):
    """Mark a test, or a class, that runs only with --all or when it is named."""
    test.is_slow = True
    return test


def tree(folder):
    """Everything under a folder: {relative path: bytes, or None for a folder}."""
    return {
        str(path.relative_to(folder)): None if path.is_dir() else path.read_bytes()
        for path in Path(folder).rglob("*")
    }


class Case(unittest.TestCase):
    maxDiff = 4000

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(dir=os.environ["GP_GMON_SCRATCH"]))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)

    def gp_gmon(self, *args, status=0, wrapper=(), **options):
        """Run in the scratch folder, and check the status unless it is None."""
        options = {
            "cwd": self.dir,
            "timeout": 120,
            "errors": "surrogateescape",
            **options,
        }
        done = subprocess.run(
            [*wrapper, GP_GMON, *args], capture_output=True, **options
        )
        self.assertNotRegex(os.fsdecode(done.stderr), "Sanitizer|runtime error")
        if status is not None:
            self.assertEqual(done.returncode, status, done.stderr)
        return done

    def on_terminal(self, *args):
        """Run with both outputs on a terminal, and return what it shows."""
        ours, theirs = pty.openpty()
        subprocess.run(
            [GP_GMON, *args], cwd=self.dir, stdout=theirs, stderr=theirs, check=True
        )
        os.close(theirs)
        shown = b""
        with open(ours, "rb", 0) as terminal, contextlib.suppress(OSError):
            while more := terminal.read(4096):
                shown += more
        return shown.decode()

    def convert(self, *args, name="run.er"):
        """Convert, and return the experiment's path."""
        self.gp_gmon("-O", name, *args)
        return self.dir / name

    def refuse(self, pattern, *args, **options):
        """Expect status 1, a matching message, and an untouched folder."""
        before = tree(self.dir)
        self.assertRegex(self.gp_gmon(*args, status=1, **options).stderr, pattern)
        self.assertEqual(tree(self.dir), before)

    def write(self, name, content):
        path = self.dir / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def generate(self, calls, samples):
        """Write a.out and gmon.out for this call graph."""
        profile = programs.from_graph(self.dir / "a.out", calls, samples)
        self.write("gmon.out", profile.encode())

    def viewers(self):
        """Yield each viewer, naming it in any failure."""
        for each in viewer.VIEWERS:
            self.viewer_in_use = each
            yield each

    def _formatMessage(self, message, standard):
        in_use = getattr(self, "viewer_in_use", None)
        text = super()._formatMessage(message, standard)
        return f"{text}\n(in {in_use})" if in_use else text

    def assert_exact(self, experiment, exe, profile, symbols=None):
        """Compare every viewer's self times and calls with a raw GNU profile.

        A bin that spans functions may go to either, so each function has a
        least and a most time.
        """
        symbols = symbols or programs.symbols(exe)
        raw = profile if isinstance(profile, gmon.Profile) else gmon.read(profile)
        least, most, calls = gmon.expected(raw, symbols)
        for each in self.viewers():
            rows = each.functions(experiment)
            self.assertAlmostEqual(rows["<Total>"].self, raw.seconds, delta=0.00101)
            self.assertEqual(rows["<Total>"].calls, raw.calls)
            for names in symbols.alias_groups():
                shown = [rows[name] for name in names if name in rows]
                time = sum(row.self for row in shown)
                slack = 0.00101 * max(1, len(shown))
                self.assertGreaterEqual(
                    time, sum(least[n] for n in names) - slack, names
                )
                self.assertLessEqual(time, sum(most[n] for n in names) + slack, names)
                self.assertEqual(
                    sum(row.calls for row in shown), sum(calls[n] for n in names), names
                )
