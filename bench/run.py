"""Time gp-gmon beside gprof, binutils' converter and the floor.

Prints Markdown tables.  Usage is in doc/benchmarks.md.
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
WORKLOADS = PEER_CONVERTS + ["duk-O0", "llvm"]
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


def shell(script: str, *operands: object) -> Command:
    return ["sh", "-c", script, "sh", *map(str, operands)]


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

    def beside(self, title: str, ours: Command, peer: Command, name: str) -> Row:
        mine, theirs = medians(ours, peer)
        return [title, ms(mine), f"{name} takes {times(theirs, mine)}"]

    def in_memory(self, title: str, ours: Command, other: Command, what: str) -> Row:
        title += f", in {peak_megabytes(ours):.0f} MB"
        return self.against(title, ours, other, what)

    def large(self) -> Iterator[Row]:
        yield ["Work", "gp-gmon", "Compared"]
        pair = self.inputs.workload("stb")
        yield self.beside(
            "`stb`", self.ours(*pair), ["gprof", "-l", *pair], "`gprof -l`"
        )
        for name in ["llvm", "large"]:
            pair = self.inputs.workload(name)
            copy = shell(f'cp "$1" "$2" {OUTPUT} && nm -p "$1"', *pair)
            what = "`cp` of both inputs and `nm -p`"
            yield self.in_memory(f"`{name}`", self.ours(*pair), copy, what)
        inline, plain = self.ours("--inline", *pair), self.ours(*pair)
        yield self.in_memory("`large --inline`", inline, plain, "the time without")
        ranks = [self.inputs.workload("cxx")[0], *self.inputs.ranks("cxx", 1000)]
        yield self.in_memory(
            "`--per-file`, 1,000 ranks of `cxx`",
            self.ours("--per-file", *ranks),
            self.ours(*ranks),
            "the time of their sum",
        )
        if shutil.which("gprof2dot"):
            report = self.inputs.report(5)
            graph: Command = ["gprof2dot", "-f", "prof", report]
            yield self.beside("A 5 MB report", self.ours(report), graph, "gprof2dot")

    def batches(self) -> Iterator[Row]:
        yield ["Batch", "gp-gmon", "Compared"]
        exe, ranks = self.inputs.workload("stb")[0], self.inputs.ranks("stb", 500)
        title, ours = "500 `stb` profiles", self.batch("-j2", ranks[0].parent, exe)
        others = {"the floor": f'"{self.floor}"'}
        others |= {"upstream": f'"{self.peer}" -o'} if self.peer else {}
        for what, command in others.items():
            loop = f'ls "$2" | xargs -P2 -I@ {command} {OUTPUT}/@.er "$1" "$2/@"'
            each = shell(loop, exe, ranks[0].parent)
            yield self.beside(title, ours, each, f"{what} under `xargs -P2`")
        packed = self.inputs.tarball("stb", 500)
        unpack: Command = ["tar", "xzf", packed, "-C", OUTPUT]
        yield self.against(
            "The same in a `.tar.gz`", self.batch("-j2", packed), unpack, "`tar xzf`"
        )
        archive = self.inputs.archive(10000, 300)
        resumed = self.batch(archive, output="resumed")
        subprocess.run(resumed, check=True, capture_output=True)
        yield self.against(
            "10,000 profiles of 300 programs, resumed",
            resumed,
            ["find", archive, "-type", "f", "-exec", "cat", "{}", "+"],
            "`cat` of the inputs",
        )
        shutil.rmtree("resumed")

    def tenfold(self) -> Iterator[Row]:
        yield ["Ten times as many", "gp-gmon", "Time", "Memory"]
        inputs, exe = self.inputs, self.inputs.workload("stb")[0]
        works: list[tuple[str, int, Callable[[int], Command]]] = [
            (
                "functions in one cycle, with ten arcs each",
                100000,
                lambda n: self.ours(*inputs.cycle(n)),
            ),
            (
                "profiles of 300 programs",
                10000,
                lambda n: self.batch(inputs.archive(n, 300)),
            ),
            (
                "folders with a build and a stale profile",
                3000,
                lambda n: shell('! "$@"', *self.batch(inputs.stale_folders(n))),
            ),
            (
                "members of a `.tar.gz`",
                5000,
                lambda n: self.batch(inputs.tarball("stb", n)),
            ),
            ("ranks, summed", 5000, lambda n: self.ours(exe, *inputs.ranks("stb", n))),
            (
                "ranks, with `--per-file`",
                5000,
                lambda n: self.ours("--per-file", exe, *inputs.ranks("stb", n)),
            ),
        ]
        for title, count, command in works:
            large, small = command(count), command(count // 10)
            mine, tenth = medians(large, small)
            peak = peak_megabytes(large)
            yield [
                f"{count:,} {title}",
                f"{ms(mine)}, {peak:.0f} MB",
                times(mine, tenth),
                times(peak, peak_megabytes(small)),
            ]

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
        for options in [["--inline"], ["-a", "src"], ["--short-names"]]:
            yield f"`{' '.join(options)}`", self.ours(*options, exe, profile), [profile]
        yield "`--info`", [self.program, "--info", profile, exe], [profile]
        for option in ["--folded", "--pprof", "--html"]:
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
        Benchmark.large,
        Benchmark.batches,
        Benchmark.tenfold,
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
