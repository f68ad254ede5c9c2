# SPDX-License-Identifier: GPL-3.0-or-later
"""Exports read back: pprof profiles through the real pprof, and folded stacks."""

import collections
import re
import subprocess

FLAMEGRAPH = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"


def pprof(path, *options):
    """The output of `go tool pprof`, which must not complain."""
    done = subprocess.run(
        ["go", "tool", "pprof", "-trim=false", *options, path],
        capture_output=True,
        text=True,
        timeout=900,  # A newer Go compiles pprof on first use.
    )
    complaints = re.sub(r"tagfocus: ?Interpreted.*\n", "", done.stderr)
    assert done.returncode == 0 and not complaints, done.stderr
    return done.stdout


def pprof_top(path, sample_type="cpu", *options):
    """{name: (self, inclusive)} and "<Total>", in microseconds or events."""
    unit = ["-unit=us"] if sample_type == "cpu" else []
    text = pprof(path, "-top", f"-sample_index={sample_type}", *unit, *options)
    found = re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+%  (.*)", text, re.M)
    rows = {name: (int(flat), int(cum)) for flat, cum, name in found}
    total = sum(flat for flat, _ in rows.values())
    return {"<Total>": (total, total), **rows}


def pprof_stacks(path):
    """{(outermost, ..., leaf): microseconds}."""
    stacks = collections.Counter()
    for trace in re.split(r"-+\+-+\n", pprof(path, "-traces", "-unit=us"))[1:]:
        if match := re.search(r"^ *(\d+)us   (.*)", trace, re.M | re.S):
            names = [line.lstrip() for line in match[2].splitlines()]
            stacks[tuple(reversed(names))] += int(match[1])
    return stacks


def folded_stacks(text):
    """{(outermost, ..., leaf): value}."""
    stacks = collections.Counter()
    for line in text.split("\n")[:-1]:
        names, value = line.rsplit(" ", 1)
        stacks[tuple(names.split(";"))] += int(value)
    return stacks


def top_of(stacks):
    """What pprof_top gives, from stacks."""
    flat, inclusive = collections.Counter(), collections.Counter()
    for stack, value in stacks.items():
        flat.update({stack[-1]: value, "<Total>": value})
        inclusive.update(dict.fromkeys([*stack, "<Total>"], value))
    return {name: (flat[name], inclusive[name]) for name in inclusive}
