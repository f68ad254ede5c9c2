# SPDX-License-Identifier: GPL-3.0-or-later
"""Experiments read back through real gprofng programs."""

import collections
import functools
import os
import re
import subprocess

Row = collections.namedtuple("Row", "self total calls")
METRICS = "e.totalcpu:i.totalcpu:e.calls"


class Viewer:
    def __init__(self, program):
        self.program = program

    def __str__(self):
        return self.program

    @functools.cached_property
    def version(self):
        text = subprocess.check_output([self.program, "--version"], text=True)
        return tuple(map(int, re.search(r"(\d+)\.(\d+)", text).groups()))

    def text(self, experiments, *commands):
        """The output of `display text`, which must not complain."""
        paths = experiments if isinstance(experiments, list) else [experiments]
        done = subprocess.run(
            [self.program, "display", "text", *commands, *paths],
            capture_output=True,
            errors="surrogateescape",
            timeout=300,
        )
        complaints = re.sub(r"(printmode is set|Filter).*", "", done.stderr).strip()
        assert done.returncode == 0 and not complaints, done.stderr
        return done.stdout

    def table(self, experiments, *commands, metrics=METRICS, names="mangled"):
        """The rows of a view as (name, numbers), in order."""
        setup = ["-metrics", metrics, "-name", names, "-printmode", "|"]
        rows = []
        for line in self.text(experiments, *setup, *commands).splitlines():
            if match := re.fullmatch(r'((?:"?[ \d.]*"?\|)+)"?(.*?)"?', line):
                cells = [cell.strip('" ') or "0" for cell in match[1].split("|")[:-1]]
                numbers = [float(c) if "." in c else int(c) for c in cells]
                rows.append((match[2], numbers))
        return rows

    def rows(self, experiments, *commands, **options):
        """A view as {name: Row}; rows of one name are added up."""
        result = {}
        for name, numbers in self.table(experiments, *commands, **options):
            result[name] = Row(*map(sum, zip(numbers, result.get(name, (0, 0, 0)))))
        return result

    def functions(self, experiments, **options):
        return self.rows(experiments, "-functions", **options)

    def lines(self, experiments, **options):
        """{(function, line): Row} for the code that has lines."""
        return {
            (match[1], int(match[2])): row
            for name, row in self.rows(experiments, "-lines", **options).items()
            if (match := re.match(r"(.*), line (\d+) in ", name))
        }

    def edges(self, experiments, metric="totalcpu"):
        """{(caller, callee): amount} from the call tree; a root's caller is <Total>."""
        setup = ["-metrics", f"i.{metric}", "-name", "mangled", "-calltree"]
        result, path = collections.Counter(), []
        for line in self.text(experiments, *setup).splitlines():
            if match := re.fullmatch(r"\s*([\d.]+)([ |]+)\+-(.*)", line):
                column = match.end(2)
                while path and path[-1][0] >= column:
                    path.pop()
                if path:
                    result[path[-1][1], match[3]] += float(match[1])
                path.append((column, match[3]))
        return result

    def header(self, experiment):
        return self.text(experiment, "-header")


VIEWERS = [Viewer("gprofng")] + [
    Viewer(path) for path in os.environ.get("GP_GMON_VIEWERS", "").split(":") if path
]
