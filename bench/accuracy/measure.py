"""Compare the inclusive times of gp-gmon and gprof with the truth from perf.

Prints Markdown tables.  The method is in doc/benchmarks.md.
"""

import argparse
import collections
import re
import statistics
import subprocess
from pathlib import Path
from typing import Iterable, NamedTuple

from lib import viewer
from truth import CLAIMED_RATE, output_of, record, symbols

GROUPS = {
    "Used in tuning": (
        "awk bash cflow cxx dash demangle duk-O0 duk-O2 gawk jim jq lua m4 make mujs"
        " nasm pcc perl tcc tcl xmllint"
    ).split(),
    "Held out": "bc ctags mawk mcpp sparse sqlite yash".split(),
    "No cycle": ["stb", "stb-static"],
    "Static libraries": (
        "cxx-static duk-library library_time llvm sqlite-library"
    ).split(),
    "Windows": ["library_time-mingw", "lua-mingw"],
    "No arcs": ["cxx-noarcs", "lua-noarcs", "stb-noarcs"],
}

# A function's own line in gprof's call graph: self, children, calls and name.
GPROF_ENTRY = re.compile(
    r"^\[\d+\] +[\d.]+ +([\d.]+) +([\d.]+) +(?:[\d+]+ +)?([A-Za-z_]\S*)", re.M
)

# With no arcs, gprof prints only a flat profile: self time and name.
GPROF_FLAT_ENTRY = re.compile(r"^ *[\d.]+ +[\d.]+ +([\d.]+) +([A-Za-z_]\S*)", re.M)

# A static program's frames above main would be easy points.
STARTUP = re.compile(r"_start|__libc_start_\w+|_*t?mainCRTStartup")

# Less is not shown, and would swamp a geometric mean.
LEAST_ERROR = 0.001

# Seconds for each function.
Times = dict[str | None, float]


class Errors(NamedTuple):
    gprof: float
    gprof_with_listing: float
    recorded: float
    ours: float


class Program:
    def __init__(self, folder: Path) -> None:
        self.folder, self.exe = folder, folder / "exe"
        self.symbols = symbols(folder)
        self.stacks, self.profile = record(folder)
        self.canonical = {
            name: min(group) for group in self.symbols.alias_groups() for name in group
        }

    def add_up(self, rows: Iterable[tuple[str | None, float]]) -> Times:
        """Aliases count as one function, and so does all unnamed code."""
        times: Times = collections.defaultdict(float)
        for name, seconds in rows:
            if not STARTUP.fullmatch(name or ""):
                times[self.canonical.get(name)] += seconds
        return times

    def functions_on(self, stack: tuple[int, ...]) -> set[str | None]:
        leaf, *returns = stack
        addresses = [leaf, *(address - 1 for address in returns)]
        return {self.canonical.get(self.symbols.name_at(each)) for each in addresses}

    def truth(self) -> Times:
        return self.add_up(
            (name, count / CLAIMED_RATE)
            for stack, count in self.stacks.items()
            for name in self.functions_on(stack)
        )

    def gprof(self, *options: str | Path) -> Times:
        command = "gprof", "-b", "--no-demangle", *options, self.exe, self.profile
        if not (self.folder / "gmon.out").exists():
            rows = GPROF_FLAT_ENTRY.findall(output_of(*command, "-p"))
            return self.add_up((name, float(own)) for own, name in rows)
        report = output_of(*command, "-q")
        return self.add_up(
            (name, float(own) + float(children))
            for own, children, name in GPROF_ENTRY.findall(report)
        )

    def listing(self) -> Path:
        """With this, gprof keeps the clones and weak symbols that it would drop."""
        path = self.folder / "symbols"
        symbols = output_of("nm", "--defined-only", self.exe)
        path.write_text(symbols.replace(" W ", " T "))
        return path

    def ours(self, gp_gmon: Path, *options: str) -> Times:
        experiment = self.folder / "sampled.er"
        output_of(gp_gmon, *options, "-O", experiment, self.exe, self.profile)
        rows = viewer.Viewer("gprofng").functions(experiment)
        del rows["<Total>"]
        return self.add_up((name, row.total) for name, row in rows.items())

    def errors(self, gp_gmon: Path) -> Errors:
        truth = self.truth()
        estimates = (
            self.gprof(),
            self.gprof("-S", self.listing()),
            self.ours(gp_gmon, "--stacks", "recorded"),
            self.ours(gp_gmon),
        )
        return Errors(*(error(estimate, truth) for estimate in estimates))


def error(estimate: Times, truth: Times) -> float:
    names = estimate.keys() | truth.keys()
    wrong = sum(abs(estimate.get(name, 0) - truth.get(name, 0)) for name in names)
    return max(wrong / sum(truth.values()), LEAST_ERROR)


def print_row(title: str, errors: Errors) -> None:
    cells = [f"{each:.1%}" for each in errors] + [f"{errors.gprof / errors.ours:.1f}×"]
    print(f"| {title} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gp-gmon", type=Path, required=True)
    parser.add_argument("--programs", type=Path, required=True)
    parser.add_argument("names", nargs="*", help="default: all")
    options = parser.parse_args()
    build = Path(__file__).resolve().parent / "build"

    for title, names in GROUPS.items():
        names = [name for name in names if name in (options.names or names)]
        if not names:
            continue
        subprocess.run([build, options.programs, *names], check=True)
        print(f"\n| {title} | gprof | gprof -S | recorded | default | gain |")
        print("|---|--:|--:|--:|--:|--:|")
        rows = []
        for name in names:
            rows.append(Program(options.programs / name).errors(options.gp_gmon))
            print_row(f"`{name}`", rows[-1])
        if len(rows) > 1:
            means = map(statistics.geometric_mean, zip(*rows))
            print_row("**Geometric mean**", Errors(*means))


if __name__ == "__main__":
    main()
