"""Run the unit programs and the end-to-end tests, on all cores.

An argument keeps the tests whose name holds it.  GP_GMON_VIEWERS lists
further gprofng programs to read experiments with, separated by colons.
"""

import concurrent.futures
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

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


def test_names(suite):
    for test in suite:
        if isinstance(test, unittest.TestSuite):
            yield from test_names(test)
        else:
            yield test.id()


def find_jobs(patterns):
    jobs = [
        (run_unit_program, path.stem) for path in sorted(HERE.glob("unit/test_*.c"))
    ]
    for path in sorted(HERE.glob("cli/test_*.py")):
        suite = unittest.defaultTestLoader.loadTestsFromModule(__import__(path.stem))
        jobs += [(run_cli_test, name) for name in test_names(suite)]
    return [
        job for job in jobs if not patterns or any(text in job[1] for text in patterns)
    ]


def main():
    sys.path += [str(HERE), str(HERE / "cli")]
    # A background job ignores this signal, and so would the program under test.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    with tempfile.TemporaryDirectory(prefix="gp-gmon-tests.") as scratch:
        os.environ["GP_GMON_SCRATCH"] = scratch
        jobs = find_jobs(sys.argv[1:])
        with concurrent.futures.ProcessPoolExecutor() as pool:
            for future in [pool.submit(*job) for job in jobs]:
                for verdict, name, detail in future.result():
                    counts[verdict] += 1
                    if verdict != "passed":
                        print(f"{verdict.upper()}: {name}\n{detail}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.items()))
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
