# SPDX-License-Identifier: GPL-3.0-or-later
"""True call stacks of a program, and a profile that holds the same samples."""

import collections
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from typing import Iterable, Iterator

import windows_stacks
from lib import gmon, layouts, programs, targets

# How perf finds the callers, and its samples per second, by the file "unwind".
SAMPLING = {
    "": ["-g", "-F", "20000"],
    "dwarf": ["--call-graph", "dwarf,32768", "-F", "4000"],
    "windows": ["--call-graph", "dwarf,16384", "-F", "4000"],
}

# The profile claims a slow clock, so that no tool's rounding hides a sample.
CLAIMED_RATE = 10

# Addresses, from the leaf to the root.
Stack = tuple[int, ...]
Stacks = collections.Counter[Stack]


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True)


def quiet_output_of(*command: str | Path) -> str:
    """Keeps a conversion's notes out of the tables."""
    return subprocess.check_output(command, stderr=subprocess.PIPE, text=True)


def unwinding(folder: Path) -> str:
    path = folder / "unwind"
    return path.read_text().strip() if path.exists() else ""


def symbols(folder: Path) -> programs.Symbols:
    if unwinding(folder) != "windows":
        return programs.symbols(folder / "exe")
    # PE symbols have no sizes, so each runs to the next.
    found = re.findall(r"(\w+) [Tt] (\w.*)", output_of("nm", folder / "exe"))
    starts = sorted({int(start, 16) for start, _ in found})
    size = {start: end - start for start, end in zip(starts, starts[1:])}
    return programs.Symbols(
        "".join(f"{at} {size.get(int(at, 16), 0):08x} T {name}\n" for at, name in found)
    )


def run_under_perf(folder: Path, *command: str, **variables: str) -> None:
    source = folder / "input"
    subprocess.run(
        ["perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", "perf.data"]
        + ["-m", "32M", *SAMPLING[unwinding(folder)], *command]
        + shlex.split((folder / "args").read_text()),
        cwd=folder,
        check=True,
        env=os.environ | variables,
        input=source.read_bytes() if source.exists() else b"",
        stdout=subprocess.DEVNULL,
        stderr=(folder / "run.log").open("w"),
    )


def run_under_wine(folder: Path) -> None:
    prefix = folder.resolve() / "wine"
    variables = {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=",
    }
    environment = os.environ | variables
    # Wine's own programs load at the same address, so they start before perf.
    subprocess.run(["wineboot"], env=environment, check=True, capture_output=True)
    run_under_perf(folder, "wine", "./exe.exe", **variables)
    subprocess.run(["wineserver", "-w"], env=environment, check=True)
    shutil.rmtree(prefix)


def perf_stacks(folder: Path) -> Iterator[Stack]:
    """The samples whose leaf is in the program, without others' frames."""
    ours = f"({(folder / 'exe').resolve()})"
    command = "perf script -i perf.data --no-inline -F ip,dso".split()
    # perf gives file offsets, which GNU ld keeps in step with addresses.
    base = symbols(folder).address["__executable_start"]
    for sample in output_of(*command, cwd=folder).split("\n\n"):
        frames = [line.split(maxsplit=1) for line in sample.strip().splitlines()]
        if frames and frames[0][1] == ours:
            yield tuple(base + int(pc, 16) for pc, file in frames if file == ours)


def with_starters(stacks: Iterable[Stack], folder: Path) -> Iterator[Stack]:
    """A thread's time counts under the code that started it."""
    table = symbols(folder)
    rules = [line.split() for line in (folder / "threads").read_text().splitlines()]
    for stack in stacks:
        names = [table.name_at(pc - (i > 0)) or "" for i, pc in enumerate(stack)]
        for pattern, *starters in rules:
            if any(re.match(pattern, name) for name in names):
                stack += tuple(table.address[name] + 1 for name in starters)
        yield stack


def whole_stacks(stacks: Iterable[Stack], table: programs.Symbols) -> Iterator[Stack]:
    """Drop the stacks that do not reach main, and mcount's samples."""
    for stack in stacks:
        names = [table.name_at(pc - (i > 0)) or "" for i, pc in enumerate(stack)]
        if "main" in names and not any(re.match("_*(mcount|fentry)", n) for n in names):
            yield stack


def run(folder: Path) -> Stacks:
    if unwinding(folder) == "windows":
        run_under_wine(folder)
        stacks = windows_stacks.read_stacks(folder / "exe", folder / "perf.data")
    else:
        run_under_perf(folder, "./exe")
        stacks = perf_stacks(folder)
    if (folder / "threads").exists():
        stacks = with_starters(stacks, folder)
    if unwinding(folder):
        stacks = whole_stacks(stacks, symbols(folder))
    return Stacks(stacks)


def arcs_of(folder: Path) -> gmon.Profile:
    """The profile that the run wrote, or an empty one if it was not built to."""
    path, table = folder / "gmon.out", symbols(folder)
    if not path.exists():
        return table.empty_profile()
    if unwinding(folder) != "windows":
        return gmon.read(path)
    return targets.read_mingw(path.read_bytes(), 8, table.address["etext"])


def with_leaves(profile: gmon.Profile, stacks: Stacks) -> bytes:
    leaves: collections.Counter[int] = collections.Counter()
    for stack, count in stacks.items():
        leaves[stack[0]] += count
    if isinstance(profile, targets.MingwProfile):
        fields = profile.low, profile.high, leaves, profile.arcs, CLAIMED_RATE
        return layouts.bsd(layouts.Run(*fields))
    profile.bins.clear()
    profile.rate = CLAIMED_RATE
    for address, count in leaves.items():
        profile.sample(address, count)
    return profile.encode()


def record(folder: Path) -> tuple[Stacks, Path]:
    """Run FOLDER/exe, unless that was done; return its stacks and its profile."""
    saved, profile = folder / "stacks.json", folder / "sampled.gmon"
    if not saved.exists():
        stacks = run(folder)
        profile.write_bytes(with_leaves(arcs_of(folder), stacks))
        saved.write_text(json.dumps(list(stacks.items())))
        (folder / "perf.data").unlink()
    return Stacks({tuple(s): n for s, n in json.loads(saved.read_text())}), profile
