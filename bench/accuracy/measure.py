# SPDX-License-Identifier: GPL-3.0-or-later
"""Compare the inclusive times of gp-gmon and gprof with the truth from perf.

Prints Markdown tables.  The method is in doc/benchmarks.md.
"""

import argparse
import collections
import json
import re
import statistics
import subprocess
from pathlib import Path
from typing import Iterable, NamedTuple

from lib import viewer
from truth import CLAIMED_RATE, output_of, quiet_output_of, record, symbols

GROUPS = {
    "Used in tuning": (
        "awk bash cflow cxx dash demangle duk-O0 duk-O2 gawk jim jq lua m4 make mujs"
        " nasm pcc perl tcc tcl xmllint"
    ).split(),
    "Held out": "bc ctags mawk mcpp sparse sqlite yash".split(),
    "No cycle": ["bzip2", "gzip", "stb", "stb-static", "xz"],
    "Static libraries": (
        "cxx-static duk-library library_time llvm sqlite-library"
    ).split(),
    "Windows": ["library_time-mingw", "lua-mingw"],
    "No arcs": ["cxx-noarcs", "lua-noarcs", "stb-noarcs"],
    "Threads and callbacks": ["callbacks", "omp_blas", "pbzip2", "std_threads"],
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

# Ranges are judged for functions with this share of the run, and may miss the
# truth by as much again, for perf's own faults.
SIGNIFICANT = TOLERANCE = 0.02

# Seconds for each function.
Times = dict[str | None, float]


class Errors(NamedTuple):
    gprof: float
    gprof_with_listing: float
    recorded: float
    ours: float


class Range(NamedTuple):
    """Of one significant function.  The width is a share of the run."""

    holds_truth: bool
    width: float


class Program:
    def __init__(self, folder: Path) -> None:
        self.folder, self.exe = folder, folder / "exe"
        self.symbols = symbols(folder)
        self.stacks, self.profile = record(folder)
        self.copy, self.symbol_of = self.plainly_named()
        self.canonical = {
            name: min(group) for group in self.symbols.alias_groups() for name in group
        }

    def plainly_named(self) -> tuple[Path, dict[str, str]]:
        """Return a copy of the program, and the symbol for each name shown.

        Long C++ names are shown shortened, so the copy has numbers instead.
        Those of std::thread stay, since gp-gmon goes by them."""
        listing = "nm", "--defined-only", "--just-symbols", "--no-sort", self.exe
        symbols = output_of(*listing).splitlines()
        stems: dict[str, int] = {}
        renamed = {}
        for symbol in symbols:
            stem, dot, suffix = symbol.partition(".")
            if stem.startswith("_Z") and not stem.startswith("_ZNSt6thread"):
                number = stems.setdefault(stem, len(stems))
                renamed[symbol] = f"cxx_{number}{dot}{suffix}"
        shown = dict(zip(output_of(*listing, "--demangle").splitlines(), symbols))
        shown |= {new: old for old, new in renamed.items()}
        if not renamed:
            return self.exe, shown
        copy, table = self.folder / "renamed", self.folder / "renaming"
        table.write_text("".join(f"{old} {new}\n" for old, new in renamed.items()))
        output_of("objcopy", "--redefine-syms", table, self.exe, copy)
        return copy, shown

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
        quiet_output_of(gp_gmon, *options, "-O", experiment, self.copy, self.profile)
        rows = viewer.Viewer("gprofng").functions(experiment)
        del rows["<Total>"]
        # Static functions of one name are shown as NAME(FILE).
        named = ((name.partition("(")[0], row.total) for name, row in rows.items())
        return self.add_up((self.symbol_of.get(name, name), t) for name, t in named)

    def ranges(self, gp_gmon: Path) -> list[Range | None]:
        """None stands for a function that is in none of our stacks."""
        table = json.loads(quiet_output_of(gp_gmon, "--json", self.copy, self.profile))
        low, high = (
            self.add_up(
                (self.symbol_of.get(f["name"]), f[end]) for f in table["functions"]
            )
            for end in ("inclusive_min", "inclusive_max")
        )
        total, slack = table["total"], TOLERANCE * table["total"]
        return [
            Range(
                low[name] - slack <= due <= high[name] + slack,
                (min(high[name], total) - low[name]) / total,
            )
            if name in low
            else None
            for name, due in self.truth().items()
            if name and due >= SIGNIFICANT * total
        ]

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


def print_row(title: str, errors: Errors, ranges: list[Range | None]) -> None:
    stated = [each for each in ranges if each]
    cells = [f"{each:.1%}" for each in errors] + [
        f"{errors.gprof / errors.ours:.1f}×",
        f"{sum(each.holds_truth for each in stated)} of {len(stated)}",
        f"{100 * statistics.mean(each.width for each in stated):.1f}",
        f"{len(ranges) - len(stated)}",
    ]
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
        print(
            f"\n| {title} | gprof | gprof -S | recorded | default | gain"
            " | in range | width | no row |"
        )
        print("|---" + "|--:" * 8 + "|")
        rows, all_ranges = [], []
        for name in names:
            program = Program(options.programs / name)
            rows.append(program.errors(options.gp_gmon))
            ranges = program.ranges(options.gp_gmon)
            all_ranges += ranges
            print_row(f"`{name}`", rows[-1], ranges)
        if len(rows) > 1:
            means = map(statistics.geometric_mean, zip(*rows))
            print_row("**All**", Errors(*means), all_ranges)


if __name__ == "__main__":
    main()
