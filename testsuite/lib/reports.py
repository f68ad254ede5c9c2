# SPDX-License-Identifier: GPL-3.0-or-later
"""gprof's reports: made by the real gprof, and read without gp-gmon."""

import collections
import dataclasses
import re
import subprocess

FLAT_ROW = re.compile(
    r"^ *[\d.]+ +([\d.]+) +([\d.]+) +(?:(\d+) +[\d.]+ +[\d.]+  )?(\D.*)$", re.M
)
PRIMARY = re.compile(r"^\[\d+\]? +[\d.]+ +[\d.]+ +[\d.]+ +(?:\d+(?:\+(\d+))? +)?(.*)")
CALLER = re.compile(r"^ +(?:[\d.]+ +[\d.]+ +)?(\d+)(?:/\d+)? +(.*)")


def make(exe, profile, *options, gprof="gprof", **settings):
    return subprocess.run(
        [gprof, *options, exe, profile], check=True, capture_output=True, **settings
    ).stdout


@dataclasses.dataclass
class Printed:
    """What a report says, with the functions of one name added up."""

    total: float = 0
    self: dict = dataclasses.field(default_factory=collections.Counter)
    rows: dict = dataclasses.field(default_factory=collections.Counter)
    calls: dict = dataclasses.field(default_factory=collections.Counter)
    arcs: dict = dataclasses.field(default_factory=collections.Counter)


def clipped(name):
    """Names past the limit on length are abbreviated, and so are checked as one."""
    return "long" if len(name) > 1024 or re.search(r" \[#\w{8}\]$", name) else name


def plain(name):
    return clipped(re.sub(r"( <cycle \d+>)? \[\d+\]$", "", name))


def read(text):
    """Read the default output of GNU gprof -b, in English."""
    flat, graph = text.decode().split("\f")[:2]
    printed = Printed()
    for cumulative, self_time, calls, name in FLAT_ROW.findall(flat):
        name = clipped(name)
        printed.total = float(cumulative)
        printed.self[name] += float(self_time)
        printed.rows[name] += 1
        printed.calls[name] += int(calls or 0)
    for entry in graph.split("-----\n"):
        callers = []
        for line in entry.splitlines():
            if match := PRIMARY.match(line):
                if "as a whole>" not in line:
                    callee = plain(match[2])
                    printed.calls[callee] += int(match[1] or 0)
                    for count, caller in callers:
                        printed.arcs[plain(caller), callee] += int(count)
                break
            callers += CALLER.findall(line)
    return printed
