# SPDX-License-Identifier: GPL-3.0-or-later
"""The benchmark's inputs: real workloads, and files made from them once."""

import dataclasses
import os
import random
import shutil
import subprocess
from pathlib import Path
from typing import Callable

from large_report import large_report
from lib import gmon, programs

BUILD_WORKLOADS = Path(__file__).resolve().parent / "workloads/build"


class Inputs:
    def __init__(self, workloads: Path, scratch: Path) -> None:
        self.workloads, self.scratch = workloads, scratch

    def workload(self, name: str) -> tuple[Path, Path]:
        subprocess.run([BUILD_WORKLOADS, self.workloads, name], check=True)
        return self.workloads / name / "exe", self.workloads / name / "gmon.out"

    def folder(self, name: str, fill: Callable[[Path], None]) -> Path:
        path = self.scratch / name
        if not path.exists():
            partial = self.scratch / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            fill(partial)
            partial.rename(path)
        return path

    def file(self, name: str, content: Callable[[], bytes]) -> Path:
        def fill(folder: Path) -> None:
            (folder / "file").write_bytes(content())

        return self.folder(name, fill) / "file"

    def cycle(self, functions: int) -> tuple[Path, Path]:
        """One cycle through all functions, and ten arcs for each."""

        def fill(folder: Path) -> None:
            rng = random.Random(1)
            names = [f"f{i}" for i in range(functions)]
            calls = {("main", "f0"): 1}
            for index, name in enumerate(names):
                for callee in [names[index - 1], *rng.choices(names, k=9)]:
                    calls[name, callee] = rng.randrange(1, 1000)
            samples = {name: rng.randrange(1, 9) for name in names}
            profile = programs.from_graph(folder / "exe", calls, samples)
            (folder / "gmon.out").write_bytes(profile.encode())

        folder = self.folder(f"cycle-{functions}", fill)
        return folder / "exe", folder / "gmon.out"

    def ranks(self, name: str, count: int) -> list[Path]:
        """Profiles like the workload's, each with counts of its own."""

        def fill(folder: Path) -> None:
            rng, real = random.Random(1), gmon.read(self.workload(name)[1])
            for rank in range(count):
                bins = {
                    index: rng.randrange(2 * n + 1) for index, n in real.bins.items()
                }
                arcs = [(a, b, rng.randint(1, n)) for a, b, n in real.arcs]
                varied = dataclasses.replace(real, bins=bins, arcs=arcs)
                (folder / f"gmon.out.{rank}").write_bytes(varied.encode())

        return sorted(self.folder(f"{name}-ranks-{count}", fill).iterdir())

    def tarball(self, name: str, count: int) -> Path:
        """The workload's program, and that many of its ranks."""
        exe, ranks = self.workload(name)[0], self.ranks(name, count)[0].parent
        command = ["tar", "cz", "-C", str(exe.parent), "exe", "-C", str(ranks), "."]
        return self.file(
            f"{name}-tar-{count}", lambda: subprocess.check_output(command)
        )

    def releases(self, name: str, count: int) -> Path:
        """Folders with the workload's profile, and its program under a new build id."""

        def fill(folder: Path) -> None:
            exe, profile = self.workload(name)
            for index in range(count):
                run = folder / f"run{index}"
                run.mkdir()
                programs.copy_as_build(exe, run / "exe", index)
                shutil.copy(profile, run)

        return self.folder(f"{name}-releases-{count}", fill)

    def report(self, megabytes: int) -> Path:
        return self.file(f"report-{megabytes}", lambda: large_report(megabytes))

    def stale_folders(self, count: int) -> Path:
        """Each folder has a build, beside a profile that no build fits."""
        made = self.builds(300)

        def fill(folder: Path) -> None:
            for index in range(count):
                run = folder / f"run{index}"
                run.mkdir()
                shutil.copy(made / f"{index % 150}/prog", run)
                shutil.copy(made / f"{150 + index % 150}.gmon", run / "gmon.out")

        return self.folder(f"stale-{count}", fill)

    def builds(self, count: int) -> Path:
        """Different builds of one small program, each with its profile."""

        def fill(folder: Path) -> None:
            main = folder / "main.o"
            programs.compile_to(main, programs.WORKLOADS / "cross.c", "-c")
            for index in range(count):
                pad = folder / "pad.s"
                pad.write_text(f".skip {16 * index + 1}\n.section .note.GNU-stack\n")
                exe = programs.compile_to(folder / f"{index}/prog", pad, main)
                programs.run(exe, "100").rename(folder / f"{index}.gmon")

        return self.folder(f"builds-{count}", fill)

    def archive(self, profiles: int, builds: int) -> Path:
        """An archive in which no profile is near its executable."""
        made = self.builds(builds)

        def fill(folder: Path) -> None:
            for index in range(builds):
                os.renames(
                    shutil.copy(made / f"{index}/prog", folder),
                    folder / f"bin/{index}/prog",
                )
            for index in range(profiles):
                run = folder / f"runs/{index // 100}"
                run.mkdir(parents=True, exist_ok=True)
                shutil.copy(made / f"{index % builds}.gmon", run / f"gmon.out.{index}")

        return self.folder(f"archive-{profiles}-{builds}", fill)
