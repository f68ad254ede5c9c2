# SPDX-License-Identifier: GPL-3.0-or-later
"""How often the gate is right about real programs.

Prints Markdown tables.  The method is in doc/benchmarks.md.
"""

import argparse
import collections
import itertools
import json
import os
import random
import shutil
import subprocess
from pathlib import Path
from typing import Any, Callable

BENCH = Path(__file__).resolve().parent

ROUNDS = 20
RUNS = 5
RUN_SECONDS = 0.13
THRESHOLD = 5
SLOWDOWN = 0.1
DOUBLING_RUNS = 5

# Each Debian source package, and the sources of its program.
SOURCES = {"ed": "src/*.c", "zopfli": "src/src/zopfli/*.c"}

Table = dict[str, Any]


def output(*command: Any, **options: Any) -> bytes:
    return subprocess.run(command, check=True, capture_output=True, **options).stdout


class Program:
    """A real program with extra_work.c, and an input that takes RUN_SECONDS."""

    def __init__(self, gp_gmon: Path, name: str) -> None:
        self.gp_gmon, self.name = gp_gmon, name
        folder = Path(name)
        folder.mkdir()
        output(BENCH / "fetch-source", Path("apt").resolve(), name, cwd=folder)
        sources = [*folder.glob(SOURCES[name]), BENCH / "workloads/src/extra_work.c"]
        self.exe = folder / "exe"
        flags = "-O2", "-g", "-pg", '-DPROGVERSION=""', "-o", self.exe
        output("gcc", *flags, *sources, "-lm")
        self.write_input(self.amount_for(RUN_SECONDS, self.time_with_input))

    def write_input(self, lines: int) -> None:
        chooser = random.Random(1)
        words = ["".join(chooser.choices("abcdefgh", k=6)) for _ in range(500)]
        text = (" ".join(chooser.choices(words, k=8)) for _ in range(lines))
        Path("input").write_text("\n".join(text) + "\n")
        Path("script").write_text(",s/a\\([b-d]*\\)e/<\\1>/g\ng/hh/m0\n,n\nQ\n")

    def measure(self, runs: int, extra: int = 0, place: str = "") -> Table:
        environment = {**os.environ, "EXTRA_WORK": str(extra), "EXTRA_PLACE": place}
        command = self.exe, "-s" if self.name == "ed" else "-c", "input"
        options = "--json", f"--repeat={runs}", "--run"
        with open("script") as script:
            text = output(
                self.gp_gmon, *options, *command, env=environment, stdin=script
            )
        table: Table = json.loads(text)
        return table

    def seconds(self, extra: int = 0, place: str = "") -> float:
        return float(self.measure(3, extra, place)["cpu_seconds"]) / 3

    def time_with_input(self, lines: int) -> float:
        self.write_input(lines)
        return self.seconds()

    @staticmethod
    def amount_for(seconds: float, time_of: Callable[[int], float]) -> int:
        amount = 1000
        for _ in range(3):
            amount = max(1, round(amount * seconds / time_of(amount)))
        return amount

    def extra_for(self, seconds: float, place: str) -> int:
        """The trial is long, so that the program's own noise hardly counts."""
        trial = 30000
        return round(trial * seconds / (self.seconds(trial, place) - self.seconds()))

    def compare(self, before: Table, after: Table) -> Any:
        Path("before.json").write_text(json.dumps(before))
        Path("after.json").write_text(json.dumps(after))
        options = "--compare", "--json", f"--threshold={THRESHOLD}"
        command = self.gp_gmon, *options, "before.json", "after.json"
        return json.loads(subprocess.run(command, capture_output=True).stdout)


def print_row(program: Program, title: str, pairs: list[tuple[Table, Table]]) -> None:
    """The last cell is of the same runs, as if they had not come from --run."""
    results = [program.compare(*pair) for pair in pairs]
    from_samples = [
        program.compare(*({**side, "cpu_seconds": None} for side in pair))
        for pair in pairs
    ]
    statuses = []
    for each in results, from_samples:
        counts = collections.Counter(result["gate"]["status"] for result in each)
        statuses.append(f"{counts[0]} / {counts[2]} / {counts[3]}")
    growth, margin = (
        sum(result["total"][key] / result["total"]["before"] for result in results)
        / len(results)
        for key in ("difference", "margin")
    )
    print(
        f"| `{program.name}` | {title} | {growth:+.1%} | {margin:.1%}"
        f" | {sum(result['changed'] for result in results)} | {' | '.join(statuses)} |",
        flush=True,
    )


def gate(program: Program, rounds: int) -> None:
    """The sides of a round follow one another, and no round shares a run."""
    slowdown = SLOWDOWN * program.seconds()
    extras = {place: program.extra_for(slowdown, place) for place in ("own", "libc")}
    pairs = collections.defaultdict(list)
    for _ in range(rounds):
        first, second = program.measure(RUNS), program.measure(RUNS)
        pairs["none"].append((first, second))
        pairs["none, one run a side"].append((program.measure(1), program.measure(1)))
        for place, title in ("own", "in the program"), ("libc", "in libc"):
            slower = program.measure(RUNS, extras[place], place)
            pairs[f"{SLOWDOWN:.0%} {title}"].append((second, slower))
    for title, each in pairs.items():
        print_row(program, title, each)


def doubled(program: Program, runs: int) -> None:
    """The runs alternate, so that a drift of the machine affects both sides."""
    extra = program.extra_for(1, "own")
    before, after = zip(
        *(
            (program.measure(1, extra), program.measure(1, 2 * extra))
            for _ in range(runs)
        )
    )
    found = sum(
        function["name"] == "extra_work" and function["changed"]
        for pair in itertools.product(before, after)
        for function in program.compare(*pair)["functions"]
    )
    print(f"\nA function of 100 samples that doubles: found in {found} of {runs**2}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gp-gmon", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    options = parser.parse_args()
    gp_gmon = options.gp_gmon.resolve()
    shutil.rmtree(options.scratch, ignore_errors=True)
    options.scratch.mkdir(parents=True)
    os.chdir(options.scratch)
    print("| Program | Slowdown | Growth | Margin | Called changed", end="")
    print(" | Status 0 / 2 / 3 | From samples alone |\n|---|---|--:|--:|--:|--:|--:|")
    for name in SOURCES:
        program = Program(gp_gmon, name)
        gate(program, options.rounds)
    doubled(program, min(DOUBLING_RUNS, options.rounds))


if __name__ == "__main__":
    main()
