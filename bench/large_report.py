# SPDX-License-Identifier: GPL-3.0-or-later
"""A large report, printed by the real gprof for a generated program."""

import random
import tempfile
from pathlib import Path

from lib import programs, reports

BYTES_PER_FUNCTION = 960
LAYERS = 12


def large_report(megabytes: float) -> bytes:
    """Layers of functions that each call four deeper ones, and a few cycles."""
    rng = random.Random(1)
    width = int(megabytes * 1e6 / BYTES_PER_FUNCTION / LAYERS)
    layers = [
        [f"module_{layer}_function_{'x' * rng.randrange(30)}{i}" for i in range(width)]
        for layer in range(LAYERS)
    ]
    calls = {("main", name): 1 for name in layers[0]}
    for depth, layer in enumerate(layers[:-1]):
        for index, name in enumerate(layer):
            deeper = [rng.choice(rng.choice(layers[depth + 1 :])) for _ in range(3)]
            for callee in [layers[depth + 1][index], *deeper]:
                calls[name, callee] = int(10 ** rng.uniform(0, 6))
            if rng.random() < 0.01:
                calls[deeper[0], name] = rng.randrange(1, 100)
    samples = {
        name: min(int(rng.paretovariate(1)) - 1, 9999)
        for layer in layers
        for name in layer
    }
    with tempfile.TemporaryDirectory() as scratch:
        exe, profile = Path(scratch) / "exe", Path(scratch) / "gmon.out"
        profile.write_bytes(programs.from_graph(exe, calls, samples).encode())
        return reports.make(exe, profile)
