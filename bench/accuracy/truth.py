"""True call stacks of a -pg program, and a profile that holds the same samples."""

import collections
import json
import shlex
import subprocess
from pathlib import Path

from lib import gmon

SAMPLES_PER_SECOND = 20_000

# The profile claims a slow clock, so that no tool's rounding hides a sample.
CLAIMED_RATE = 10

# Addresses, from the leaf to the root.
Stacks = collections.Counter[tuple[int, ...]]


def output_of(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.check_output(command, cwd=cwd, text=True)


def run_under_perf(folder: Path) -> None:
    source = folder / "input"
    subprocess.run(
        ["perf", "record", "-q", "-N", "-g", "-e", "cpu-clock:u", "-o", "perf.data"]
        + ["-F", str(SAMPLES_PER_SECOND), "./exe"]
        + shlex.split((folder / "args").read_text()),
        cwd=folder,
        check=True,
        input=source.read_bytes() if source.exists() else b"",
        stdout=subprocess.DEVNULL,
        stderr=(folder / "run.log").open("w"),
    )


def read_stacks(folder: Path) -> Stacks:
    """The samples whose leaf is in the program, without others' frames."""
    ours = f"({(folder / 'exe').resolve()})"
    script = output_of("perf", "script", "-i", "perf.data", "-F", "ip,dso", cwd=folder)
    stacks = Stacks()
    for sample in script.split("\n\n"):
        frames = [line.split(maxsplit=1) for line in sample.strip().splitlines()]
        if frames and frames[0][1] == ours:
            # These are file offsets, which are the addresses in a GNU ld PIE.
            stacks[tuple(int(pc, 16) for pc, file in frames if file == ours)] += 1
    return stacks


def with_leaves(profile: gmon.Profile, stacks: Stacks) -> bytes:
    profile.bins.clear()
    profile.rate = CLAIMED_RATE
    for stack, count in stacks.items():
        profile.sample(stack[0], count)
    return profile.encode()


def record(folder: Path) -> tuple[Stacks, Path]:
    """Run FOLDER/exe, unless that was done; return its stacks and its profile."""
    saved, profile = folder / "stacks.json", folder / "sampled.gmon"
    if not saved.exists():
        run_under_perf(folder)
        stacks = read_stacks(folder)
        profile.write_bytes(with_leaves(gmon.read(folder / "gmon.out"), stacks))
        saved.write_text(json.dumps(list(stacks.items())))
        (folder / "perf.data").unlink()
    return Stacks({tuple(s): n for s, n in json.loads(saved.read_text())}), profile
