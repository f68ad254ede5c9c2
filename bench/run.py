# SPDX-License-Identifier: GPL-3.0-or-later
"""Time gp-gmon beside gprof and binutils' converter.

Prints Markdown tables.  Usage is in doc/benchmarks.md.
"""

import argparse
import os
import shutil
import subprocess
from pathlib import Path
from typing import Callable, Iterator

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
OTHER_PROGRAMS = ["upstream", "static", "release"]
LARGE_PROGRAMS = ["dwarf", "large", "llvm", "python"]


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
    def __init__(
        self, program: Path, inputs: Inputs, others: dict[str, Path], only: list[str]
    ) -> None:
        self.program, self.inputs, self.only = program, inputs, only
        self.peer, self.static = others.get("upstream"), others.get("static")
        self.release = others.get("release")

    def chosen(self, workloads: list[str]) -> list[str]:
        return [name for name in workloads if name in (self.only or workloads)]

    def ours(self, *operands: object) -> Command:
        return [self.program, "-o", EXPERIMENT, *map(str, operands)]

    def batch(self, *operands: object, output: str = OUTPUT) -> Command:
        return [self.program, "--batch", output, *map(str, operands)]

    def answer(self) -> Iterator[Row]:
        """The time from a profile to its table, and how much sooner than gprof's."""
        yield [
            "Workload",
            "`gprof -b -p`",
            "With `-functions`",
            "With `-lines`",
            "Memory of gp-gmon",
            "Of `-functions`",
            "Of `-lines`",
            "Experiment",
        ]
        views = ["-functions", "-lines"]
        both = f'"$1" -o {EXPERIMENT} "$2" "$3" && gprofng display text $4 {EXPERIMENT}'
        for name in self.chosen(LARGE_PROGRAMS):
            pair = self.inputs.workload(name)
            gprof, *answers = medians(
                ["gprof", "-b", "-p", *pair],
                *(shell(both, self.program, *pair, view) for view in views),
            )
            peaks = [peak_megabytes([self.program, "-O", "kept.er", *pair])]
            for view in views:
                peaks.append(
                    peak_megabytes(["gprofng", "display", "text", view, "kept.er"])
                )
            files = [path for path in Path("kept.er").rglob("*") if path.is_file()]
            yield [
                f"`{name}`",
                ms(gprof),
                *(f"{ms(seconds)}, {times(gprof, seconds)}" for seconds in answers),
                *(f"{peak:.0f} MB" for peak in peaks),
                f"{sum(path.stat().st_size for path in files) / 2**20:.1f} MB",
            ]

    def workloads(self) -> Iterator[Row]:
        yield ["Workload", "gp-gmon", "`gprof -b` takes", "Upstream takes"]
        for name in self.chosen([*PEER_CONVERTS, "duk-O0"]):
            pair = self.inputs.workload(name)
            commands: list[Command] = [self.ours(*pair), ["gprof", "-b", *pair]]
            if self.peer and name in PEER_CONVERTS:
                commands.append([self.peer, "-o", EXPERIMENT, *pair])
            ours, gprof, *peer = medians(*commands)
            yield [
                f"`{name}`",
                ms(ours),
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

    def options(self) -> Iterator[Row]:
        yield ["Work", "gp-gmon", "Compared"]
        pair = self.inputs.workload("stb")
        yield self.beside(
            "`stb`", self.ours(*pair), ["gprof", "-l", *pair], "`gprof -l`"
        )
        pair = self.inputs.workload("large")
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
        for name, count in ("stb", 500), ("cxx", 100):
            exe = self.inputs.workload(name)[0]
            folder = self.inputs.ranks(name, count)[0].parent
            title, ours = f"{count} `{name}` profiles", self.batch("-j2", folder, exe)
            each = {"`gprof -b`": 'gprof -b "$1" "$2/@"'}
            if self.peer:
                each["upstream"] = f'"{self.peer}" -o {OUTPUT}/@.er "$1" "$2/@"'
            for what, command in each.items():
                loop = shell(f'ls "$2" | xargs -P2 -I@ {command}', exe, folder)
                yield self.beside(title, ours, loop, f"{what} under `xargs -P2`")
        for count in 30, 300:
            ours = self.batch("-j2", self.inputs.releases("cxx", count))
            yield [
                f"{count} builds of `cxx`, each beside its profile",
                f"{ms(medians(ours)[0])}, {peak_megabytes(ours):.0f} MB",
                "",
            ]

    def features(self) -> Iterator[Row]:
        """Each way of calling gp-gmon, beside the static build and the last release."""
        yield ["Work", "gp-gmon", "Static", "The last release takes"]
        for title, arguments, is_new in self.calls():
            others = [self.static, None if is_new else self.release]
            ours, *rest = medians(
                *([each, *arguments] for each in [self.program, *others] if each)
            )
            static = ms(rest.pop(0)) if self.static else ""
            yield [title, ms(ours), static, times(rest[0], ours) if rest else ""]

    def calls(self) -> Iterator[tuple[str, Command, bool]]:
        """Yield a title, the arguments, and whether the last release lacks them."""
        for name in self.chosen(["fortran", "stb", "cxx", "duk-O2", "dwarf", "python"]):
            pair = self.inputs.workload(name)
            yield f"`{name}`", ["-o", EXPERIMENT, *pair], False
            if name in ("cxx", "dwarf", "python"):
                for export in "--text", "--html":
                    yield f"`{name} {export}`", [export, "-", *pair], False
                yield f"`{name} --json`", ["--json", *pair], False
                subprocess.run([self.program, "-O", "kept.er", *pair], check=True)
                yield f"`{name}`: `--json run.er`", ["--json", "kept.er"], True
                yield f"`{name} --compare`", ["--compare", "kept.er", "kept.er"], True
        for name, count in ("stb", 500), ("cxx", 100):
            exe = self.inputs.workload(name)[0]
            batch = self.batch("-j2", self.inputs.ranks(name, count)[0].parent, exe)[1:]
            yield f"A batch of {count} `{name}`", batch, False
            with_pages = [*batch, "--html", f"{OUTPUT}/runs.html"]
            yield "The same with `--html`", with_pages, False
        ranks = [self.inputs.workload("cxx")[0], *self.inputs.ranks("cxx", 1000)]
        yield "A sum of 1,000 `cxx`", ["-o", EXPERIMENT, *ranks], False
        yield "The same `--per-file`", ["--per-file", "-o", EXPERIMENT, *ranks], False

    def runs(self) -> Iterator[Row]:
        """What --run adds to the command, which here does next to nothing."""
        yield ["Command", "Alone", "Under `--run`, with the summary"]
        for name in self.chosen(["stb", "cxx", "dwarf"]):
            command: Command = [self.inputs.workload(name)[0], "0"]
            within = ["env", "-C", OUTPUT]
            alone, under = medians(
                [*within, *command], [*within, self.program, "--run", *command]
            )
            yield [f"`{name} 0`", ms(alone), ms(under)]

    def archives(self) -> Iterator[Row]:
        yield ["Batch", "gp-gmon", "Compared"]
        packed = self.inputs.tarball("stb", 500)
        unpack: Command = ["tar", "xzf", packed, "-C", OUTPUT]
        yield self.against(
            "500 `stb` profiles in a `.tar.gz`",
            self.batch("-j2", packed),
            unpack,
            "`tar xzf`",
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


TABLES: dict[str, Callable[[Benchmark], Iterator[Row]]] = {
    table.__name__: table
    for table in [
        Benchmark.answer,
        Benchmark.workloads,
        Benchmark.batches,
        Benchmark.features,
        Benchmark.runs,
        Benchmark.options,
        Benchmark.archives,
        Benchmark.tenfold,
    ]
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--workloads", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    for name in OTHER_PROGRAMS:
        parser.add_argument(f"--{name}", default="")
    parser.add_argument("--only", default="", help="names of workloads")
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    options = parser.parse_args()

    build, workloads = options.build.resolve(), options.workloads.resolve()
    others = {
        name: Path(shutil.which(path) or path).resolve()
        for name in OTHER_PROGRAMS
        if (path := getattr(options, name))
    }
    scratch = options.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    os.chdir(scratch)
    benchmark = Benchmark(
        build / "gp-gmon", Inputs(workloads, scratch), others, options.only.split()
    )
    for name in options.tables or TABLES:
        for index, row in enumerate(TABLES[name](benchmark)):
            print("| " + " | ".join(row) + " |", flush=True)
            if index == 0:
                print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
