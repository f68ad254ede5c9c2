# SPDX-License-Identifier: GPL-3.0-or-later
"""Save recorded programs' arcs, samples and true times, for the test suite.

Usage: PYTHONPATH=testsuite save_graph.py PROGRAMS-FOLDER NAME...
"""

import json
import lzma
import sys
from pathlib import Path

from lib import gmon, programs
from measure import Program
from truth import CLAIMED_RATE

GRAPHS = programs.TESTSUITE / "data/graphs"


def save(program: Program, path: Path) -> None:
    """Functions lose their names, and the times are in samples."""
    profile, truth = gmon.read(program.profile), program.truth()
    functions = {
        start: [start, end - start, round(truth.get(name, 0) * CLAIMED_RATE)]
        for start, end, name in program.symbols.functions
        if name == program.canonical[name]
    }
    graph = {
        "range": [profile.low, profile.high],
        "functions": list(functions.values()),
        "bins": list(profile.bins.items()),
        "arcs": profile.arcs,
    }
    path.write_bytes(lzma.compress(json.dumps(graph).encode()))


if __name__ == "__main__":
    for each in sys.argv[2:]:
        save(Program(Path(sys.argv[1]) / each), GRAPHS / f"{each}.json.xz")
