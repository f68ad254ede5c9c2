# SPDX-License-Identifier: GPL-3.0-or-later
"""Inclusive times against perf's, on graphs recorded from real programs.

bench/accuracy/save_graph.py wrote the graphs.  They hold no code, so the errors
differ a little from those in doc/benchmarks.md.
"""

import collections
import json
import lzma

from lib import gmon
from lib.case import DATA, Case

# Per cent.  When the model gets better, lower these.
ERRORS = {
    "awk": 21.3,
    "cflow": 24.2,
    "dash": 8.0,
    "duk-O2": 10.6,
    "jim": 26.8,
    "nasm": 4.5,
    "perl": 9.3,
    "xmllint": 6.3,
}


class RecordedGraphs(Case):
    def error(self, name):
        path = DATA / "graphs" / f"{name}.json.xz"
        graph = json.loads(lzma.decompress(path.read_bytes()))
        profile = gmon.Profile(*graph["range"], bins=dict(graph["bins"]))
        profile.arcs = graph["arcs"]
        truth = {f"f{start:x}": samples for start, _, samples in graph["functions"]}
        listing = "".join(
            f"{start:016x} {size:016x} T f{start:x}\n"
            for start, size, _ in graph["functions"]
        )
        folded = self.gp_gmon(
            *("--folded", "-", "--symbols", self.write("symbols", listing)),
            self.write("gmon.out", profile.encode()),
        ).stdout
        stacks = [line.rsplit(" ", 1) for line in folded.splitlines()]
        scale = sum(profile.bins.values()) / sum(float(time) for _, time in stacks)
        estimate = collections.Counter()
        for stack, time in stacks:
            estimate.update(dict.fromkeys(stack.split(";"), float(time) * scale))
        wrong = sum(abs(estimate[name] - due) for name, due in truth.items())
        return 100 * wrong / sum(truth.values())

    def test_errors_do_not_grow(self):
        for name, expected in ERRORS.items():
            with self.subTest(name):
                self.assertLessEqual(self.error(name), expected + 0.4)
