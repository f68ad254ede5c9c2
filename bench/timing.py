# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole-process times of commands that are run by turns."""

import os
import shutil
import statistics
import subprocess
import time
from pathlib import Path
from typing import Sequence, Union

Command = Sequence[Union[str, Path]]

# Commands write here, relative to the current folder.
OUTPUT = "out"

ROUNDS = 41
FEWEST_ROUNDS = 3
SECONDS_FOR_EACH = 0.5
SLOW_SECONDS = 3.0


def clear_output() -> None:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    os.mkdir(OUTPUT)


def time_once(command: Command) -> float:
    words = [str(word) for word in command]
    program = shutil.which(words[0]) or words[0]
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
    clear_output()
    start = time.perf_counter()
    _, status = os.waitpid(
        os.posix_spawn(program, words, os.environ, file_actions=quiet), 0
    )
    seconds = time.perf_counter() - start
    if status:
        raise RuntimeError(f"failed in {Path.cwd()}: {' '.join(words[:12])}")
    return seconds


def medians(*commands: Command) -> list[float]:
    """The first run only warms the caches, unless it is too slow to repeat."""
    first = [time_once(command) for command in commands]
    times: list[list[float]] = [[each] if each > SLOW_SECONDS else [] for each in first]
    for done in range(ROUNDS):
        for command, warm_up, seen in zip(commands, first, times):
            if warm_up <= SLOW_SECONDS and (
                done < FEWEST_ROUNDS or sum(seen) < SECONDS_FOR_EACH
            ):
                seen.append(time_once(command))
    return [statistics.median(seen) for seen in times]


def peak_megabytes(command: Command) -> float:
    """GNU time is asked, as a child of Python starts with Python's peak."""
    clear_output()
    subprocess.run(
        ["time", "-f%M", "-o", "peak", *command], check=True, capture_output=True
    )
    return int(Path("peak").read_text()) / 1024
