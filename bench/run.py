"""Time gp-gmon beside gprof, binutils' converter and the floor.

Prints Markdown tables.  Usage is in doc/speed.md.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path
from typing import Callable, Iterator, Optional

from inputs import Inputs
from timing import OUTPUT, Command, medians, peak_megabytes

EXPERIMENT = f"{OUTPUT}/run.er"
Row = list[str]

# Those that binutils' converter finishes.  It fills the disk on the others.
PEER_CONVERTS = [
    "fortran",
    "qsort",
    "pthreads",
    "stb",
    "stb-static",
    "stb-nopie",
    "stb-gold",
    "stb-lld",
    "stb-clang",
    "cxx",
    "cxx-static",
    "duk-O2",
]
WORKLOADS = PEER_CONVERTS + ["duk-O0", "objdump", "llvm"]
LAYOUTS = ["gnu", "gzip", "bsd", "old-bsd", "ld-profile", "ktrace", "watcom"]


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.1f} ms" if seconds < 0.1 else f"{1000 * seconds:,.0f} ms"


def times(slower: float, faster: float) -> str:
    ratio = slower / faster
    return (
        f"{ratio:.2f}×"
        if ratio < 10
        else f"{ratio:.1f}×"
        if ratio < 100
        else f"{ratio:,.0f}×"
    )


class Benchmark:
    def __init__(self, build: Path, inputs: Inputs, peer: Optional[Path]) -> None:
        self.program, self.floor = build / "gp-gmon", build / "bench/floor"
        self.inputs, self.peer = inputs, peer

    def ours(self, *operands: object) -> Command:
        return [self.program, "-o", EXPERIMENT, *map(str, operands)]

    def batch(self, *operands: object, output: str = OUTPUT) -> Command:
        return [self.program, "--batch", output, *map(str, operands)]

    def workloads(self) -> Iterator[Row]:
        yield [
            "Workload",
            "gp-gmon",
            "Of the floor",
            "`gprof -b` takes",
            "Upstream takes",
        ]
        for name in WORKLOADS:
            pair = self.inputs.workload(name)
            commands: list[Command] = [
                self.ours(*pair),
                [self.floor, EXPERIMENT, *pair],
                ["gprof", "-b", *pair],
            ]
            if self.peer and name in PEER_CONVERTS:
                commands.append([self.peer, "-o", EXPERIMENT, *pair])
            ours, floor, gprof, *peer = medians(*commands)
            yield [
                f"`{name}`",
                ms(ours),
                times(ours, floor),
                times(gprof, ours),
                times(peer[0], ours) if peer else "",
            ]

    def against(self, title: str, ours: Command, other: Command, what: str) -> Row:
        mine, theirs = medians(ours, other)
        return [title, ms(mine), f"{times(mine, theirs)} {what}"]

    def growth(self, title: str, large: Command, small: Command) -> Row:
        row = self.against(title, large, small, "the time of a tenth")
        peak, small_peak = peak_megabytes(large), peak_megabytes(small)
        return [
            *row[:2],
            f"{row[2]}, {times(peak, small_peak)} the memory ({peak:.0f} MB)",
        ]

    def scale(self) -> Iterator[Row]:
        yield ["Work", "gp-gmon", "Compared"]
        pair = self.inputs.workload("llvm")
        copy: Command = [
            "sh",
            "-c",
            f'cp "$1" "$2" {OUTPUT} && nm -p "$1"',
            "sh",
            *pair,
        ]
        title = f"`llvm`, in {peak_megabytes(self.ours(*pair)):.0f} MB"
        yield self.against(
            title, self.ours(*pair), copy, "`cp` of both inputs and `nm -p`"
        )
        large, small = (self.ours(*self.inputs.cycle(n)) for n in (100000, 10000))
        yield self.growth("One cycle: 100,000 functions, 1,000,000 arcs", large, small)

    def batches(self) -> Iterator[Row]:
        yield ["Batch", "gp-gmon", "Compared"]
        exe, ranks = self.inputs.workload("stb")[0], self.inputs.ranks("stb", 500)
        ours = self.batch("-j2", ranks[0].parent, exe)
        for what, command in [
            ("the floor", f'"{self.floor}"'),
            ("upstream", f'"{self.peer}" -o'),
        ]:
            if what == "the floor" or self.peer:
                loop = f'ls "$2" | xargs -P2 -I@ {command} {OUTPUT}/@.er "$1" "$2/@"'
                mine, theirs = medians(
                    ours, ["sh", "-c", loop, "sh", exe, ranks[0].parent]
                )
                yield [
                    "500 `stb` profiles",
                    ms(mine),
                    f"{what} under `xargs -P2` takes {times(theirs, mine)}",
                ]
        large, small = (self.inputs.archive(n, 300) for n in (10000, 1000))
        yield self.growth(
            "10,000 profiles, 300 executables", self.batch(large), self.batch(small)
        )
        resumed = self.batch(large, output="resumed")
        subprocess.run(resumed, check=True, capture_output=True)
        yield self.against(
            "The same, resumed",
            resumed,
            ["find", large, "-type", "f", "-exec", "cat", "{}", "+"],
            "`cat` of the inputs",
        )
        shutil.rmtree("resumed")

    def viewer(self) -> Iterator[Row]:
        yield ["`gprofng display text -functions`", "Viewer", "Compared"]
        for name in ["stb", "cxx", "duk-O0", "llvm"]:
            for experiment in ["whole.er", "bare.er"]:
                subprocess.run(
                    [self.program, "-O", experiment, *self.inputs.workload(name)],
                    check=True,
                )
            for packets in ["profile", "hwcounters", "data.frameinfo"]:
                os.truncate(f"bare.er/{packets}", 0)
            view = ["gprofng", "display", "text", "-functions"]
            yield self.against(
                f"`{name}`",
                [*view, "whole.er"],
                [*view, "bare.er"],
                "its time with no packets",
            )

    def features(self, name: str) -> Iterator[tuple[str, Command, list[Path]]]:
        """Each way to call gp-gmon, and the profiles that the floor reads for it."""
        exe, profile = self.inputs.workload(name)
        for layout in LAYOUTS:
            file = self.inputs.in_layout(name, layout)
            yield f"Format `{layout}`", self.ours(exe, file), [file]
        yield "`--symbols` listing", self.ours(
            "--symbols", self.inputs.listing(name), profile
        ), [profile]
        yield "Debug link", self.ours(self.inputs.stripped(name), profile), [profile]
        yield "`--info`", [self.program, "--info", profile, exe], [profile]
        for option in ["--folded", "--pprof"]:
            yield f"`{option}`", [
                self.program,
                option,
                f"{OUTPUT}/export",
                exe,
                profile,
            ], [profile]
        if name != "llvm":
            ranks = self.inputs.ranks(name, 1000)
            yield "Sum of 1,000 ranks", self.ours(exe, *ranks), ranks
            yield "`--per-file`, 1,000 ranks", self.ours(
                "--per-file", exe, *ranks
            ), ranks

    def wide(self) -> Iterator[Row]:
        names = ["fortran", "objdump", "llvm"]
        rows: dict[str, Row] = {}
        for column, name in enumerate(names):
            for title, command, profiles in self.features(name):
                ours, floor = medians(
                    command,
                    [self.floor, EXPERIMENT, self.inputs.workload(name)[0], *profiles],
                )
                rows.setdefault(title, [""] * len(names))[
                    column
                ] = f"{ms(ours)}, {times(ours, floor)}"
        yield ["Time, and of the floor", *(f"`{name}`" for name in names)]
        yield from ([title, *cells] for title, cells in rows.items())

    def windows(self) -> Iterator[Row]:
        yield ["PE with line tables", "gp-gmon", "Compared"]
        pair = self.inputs.workload("mingw64")
        yield self.against(
            "`mingw64`", self.ours(*pair), [self.floor, EXPERIMENT, *pair], "the floor"
        )


TABLES: dict[str, Callable[[Benchmark], Iterator[Row]]] = {
    table.__name__: table
    for table in [
        Benchmark.workloads,
        Benchmark.scale,
        Benchmark.batches,
        Benchmark.viewer,
        Benchmark.wide,
        Benchmark.windows,
    ]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--workloads", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--upstream", default="")
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    options = parser.parse_args()

    build, workloads = options.build.resolve(), options.workloads.resolve()
    peer = (
        Path(shutil.which(options.upstream) or options.upstream).resolve()
        if options.upstream
        else None
    )
    scratch = options.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    os.chdir(scratch)
    benchmark = Benchmark(build, Inputs(workloads, scratch), peer)
    for name in options.tables or TABLES:
        for index, row in enumerate(TABLES[name](benchmark)):
            print("| " + " | ".join(row) + " |", flush=True)
            if index == 0:
                print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
