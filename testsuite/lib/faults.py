# SPDX-License-Identifier: GPL-3.0-or-later
"""Make each system call of a command fail in turn, through strace."""

import collections
import re
import unittest

from .case import SANITIZED

CALLS = "openat mkdir mkdirat fsync read pread64 write".split()
CALLS += "close linkat rename renameat2".split()

needs_strace = unittest.skipIf(SANITIZED, "the leak checker cannot run under strace")


def traced(case, command, *options):
    """Run gp-gmon under strace, which writes the file "trace"."""
    wrapper = ["strace", "-o", "trace", *options]
    return case.gp_gmon(*command, status=None, wrapper=wrapper)


def each_call(case, command, reset, fault=lambda: "error=EIO", calls=CALLS):
    """Yield (the finished run, a label for messages) for each call after start-up.

    reset() restores the files before each run, and fault() gives strace's action.
    """
    reset()
    traced(case, command, "-e", "trace=rt_sigaction," + ",".join(calls))
    seen, started = collections.Counter(), False
    for name in re.findall(r"^(\w+)\(", (case.dir / "trace").read_text(), re.M):
        seen[name] += 1
        started |= name == "rt_sigaction"
        if started and name in calls:
            reset()
            action = f"inject={name}:{fault()}:when={seen[name]}"
            done = traced(case, command, "-e", f"trace={name}", "-e", action)
            yield done, f"{action}: {done.stderr}"


def each_failure(case, command, reset, **options):
    """Like each_call with EIO; each run must succeed, or fail with a message."""
    for done, label in each_call(case, command, reset, **options):
        case.assertIn(done.returncode, [0, 1], label)
        case.assertTrue(done.stderr or not done.returncode, label)
        yield done, label
