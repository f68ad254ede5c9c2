# SPDX-License-Identifier: GPL-3.0-or-later
"""Replay each fuzz target's seeds and past findings."""

import subprocess

from lib.case import GP_GMON, Case
from lib.programs import TESTSUITE


class Replay(Case):
    def replay(self, name):
        corpus = sorted((TESTSUITE / "fuzz/corpus" / name).iterdir())
        self.assertTrue(corpus)
        program = GP_GMON.parent / "testsuite/fuzz" / name
        done = subprocess.run(
            [program, *corpus],
            cwd=self.dir,
            capture_output=True,
            errors="replace",
            timeout=120,
        )
        self.assertEqual(done.returncode, 0, done.stdout[-200:] + done.stderr)
        self.assertIn(f"run {corpus[-1]}\n", done.stdout)


for source in TESTSUITE.glob("fuzz/*.c"):
    setattr(Replay, f"test_{source.stem}", lambda self, n=source.stem: self.replay(n))
