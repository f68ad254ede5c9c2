# SPDX-License-Identifier: GPL-3.0-or-later
"""Run the unit programs and the end-to-end tests, on all cores.

GP_GMON_VIEWERS lists further gprofng programs to read experiments with,
separated by colons.
"""

import argparse
import concurrent.futures
import os
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

from lib import tools

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["GP_GMON_BUILD"])


def run_unit_program(name):
    done = subprocess.run(
        [BUILD / "testsuite/unit" / name], capture_output=True, text=True
    )
    tests = [
        f"{name}.{line[4:]}"
        for line in done.stdout.splitlines()
        if line.startswith("run ")
    ]
    if done.returncode == 0 and tests:
        return [("passed", test, "") for test in tests]
    *passed, failed = tests or [name]
    return [("passed", test, "") for test in passed] + [("failed", failed, done.stderr)]


def run_cli_test(name):
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromName(name).run(result)
    problems = result.errors + result.failures
    if problems:
        return [("failed", name, "".join(f"{test}\n{text}" for test, text in problems))]
    if result.skipped:
        return [("skipped", name, result.skipped[0][1])]
    return [("passed", name, "")]


def run_timed(run, name):
    start = time.monotonic()
    return run(name), time.monotonic() - start


def tests_in(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from tests_in(test)
        else:
            yield test


def is_slow(test):
    method = getattr(test, test.id().rpartition(".")[2])
    return getattr(test, "is_slow", False) or getattr(method, "is_slow", False)


def find_jobs(patterns, with_slow):
    jobs = [
        (run_unit_program, path.stem) for path in sorted(HERE.glob("unit/test_*.c"))
    ]
    for path in sorted(HERE.glob("cli/test_*.py")):
        suite = unittest.defaultTestLoader.loadTestsFromModule(__import__(path.stem))
        jobs += [
            (run_cli_test, test.id())
            for test in tests_in(suite)
            if with_slow or not is_slow(test)
        ]
    return [
        job for job in jobs if not patterns or any(text in job[1] for text in patterns)
    ]


def parse_arguments():
    parser = argparse.ArgumentParser(prog="run-tests", description=__doc__)
    parser.add_argument("--all", action="store_true", help="run the slow tests too")
    parser.add_argument(
        "--strict", action="store_true", help="fail a test whose tool is not installed"
    )
    parser.add_argument("--times", action="store_true", help="print each test's time")
    parser.add_argument(
        "patterns", nargs="*", help="run all the tests whose names contain one of these"
    )
    return parser.parse_args()


def main():
    options = parse_arguments()
    sys.path += [str(HERE), str(HERE / "cli")]
    # A background job ignores this signal, and so would the program under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    with tempfile.TemporaryDirectory(prefix="gp-gmon-tests.") as scratch:
        os.environ["GP_GMON_SCRATCH"] = scratch
        jobs = find_jobs(options.patterns, options.all or options.patterns)
        with concurrent.futures.ProcessPoolExecutor(
            initializer=sys.addaudithook, initargs=[tools.check_command]
        ) as pool:
            futures = [pool.submit(run_timed, *job) for job in jobs]
            for (_, job_name), future in zip(jobs, futures):
                results, seconds = future.result()
                if options.times:
                    print(f"{seconds:7.2f} s  {job_name}")
                for verdict, name, detail in results:
                    if options.strict and detail.endswith(tools.MISSING):
                        verdict = "failed"
                    counts[verdict] += 1
                    if verdict != "passed":
                        print(f"{verdict.upper()}: {name}\n{detail}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
