"""Try every profile on every program, and count both kinds of error.

Prints Markdown tables.  The method is in doc/benchmarks.md.
"""

import argparse
import collections
import concurrent.futures
import dataclasses
import hashlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import Iterator, NamedTuple

from lib import gmon, programs
from timing import Command

# Further builds of the small programs, beside those of the workloads.
SOURCES = ["cross.c", "qsort.c", "threads.c"]
BUILDS = {
    "O0": ["-O0"],
    "O2": ["-O2"],
    "Os": ["-Os"],
    "no-pie": ["-no-pie"],
    "static": ["-static"],
    "gold": ["-fuse-ld=gold"],
    "lld": ["-fuse-ld=lld"],
}
OLD_GLIBC_BIAS = 0x55D0C8A4B000


class Program(NamedTuple):
    exe: Path
    code: str


class Profile(NamedTuple):
    kind: str
    path: Path
    code: str


def code_of(exe: Path) -> str:
    """Programs are the same if binutils shows the same code at the same place."""
    command = ["readelf", "--hex-dump=.text", "--hex-dump=.init", str(exe)]
    done = subprocess.run(command, capture_output=True)
    return hashlib.sha1(done.stdout or exe.read_bytes()).hexdigest()


def small_builds(scratch: Path) -> Iterator[Path]:
    for source in SOURCES:
        for name, flags in BUILDS.items():
            exe = scratch / f"{source}-{name}/exe"
            if not (exe.parent / "gmon.out").exists():
                programs.compile_to(exe, programs.WORKLOADS / source, *flags)
                programs.run(exe, *["1500"] * (source == "cross.c"))
            yield exe.parent


def as_old_glibc(exe: Path, real: gmon.Profile) -> gmon.Profile:
    """From _start on and, in a PIE, at run-time addresses."""
    bias = OLD_GLIBC_BIAS if real.low == 0 else 0
    low = programs.symbols(exe).address["_start"] & ~3
    old = gmon.Profile(low + bias, real.high + bias)
    for index, count in real.bins.items():
        if low <= real.bin_start(index) < real.high:
            old.sample(real.bin_start(index) + bias, count)
    for site, callee, count in real.arcs:
        if site >= low:
            old.call(site + bias, callee + bias, count)
    return old


def profiles_of(program: Program, out: Path) -> Iterator[Profile]:
    """The real profile, and for a native program weaker forms of it."""
    path = program.exe.parent / "gmon.out"
    yield Profile("As recorded", path, program.code)
    header = program.exe.read_bytes()[:20]
    if (
        header[18:] != b"\x3e\0"
        or "_start" not in programs.symbols(program.exe).address
    ):
        return
    real = gmon.read(path)
    old = as_old_glibc(program.exe, real)
    for kind, made in {
        "Samples only": dataclasses.replace(real, arcs=[]),
        "As old glibc writes it": old,
        "The same, samples only": dataclasses.replace(old, arcs=[]),
    }.items():
        if made.bins or made.arcs:
            copy = out / f"{program.exe.parent.parent.name}-{path.parent.name} {kind}"
            copy.write_bytes(made.encode())
            yield Profile(kind, copy, program.code)


def fits(gp_gmon: Path, profile: Profile, program: Program) -> bool:
    command: Command = [gp_gmon, "--info", "--json", profile.path, program.exe]
    done = subprocess.run(command, capture_output=True, text=True)
    return done.returncode == 0 and json.loads(done.stdout)["fits"]


def count_errors(gp_gmon: Path, profiles: list[Profile], found: list[Program]) -> int:
    pairs = [(profile, program) for profile in profiles for program in found]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda pair: fits(gp_gmon, *pair), pairs))
    counts: dict[str, collections.Counter[tuple[bool, bool]]] = {}
    errors = []
    for (profile, program), passed in zip(pairs, verdicts):
        right = profile.code == program.code
        counts.setdefault(profile.kind, collections.Counter())[right, passed] += 1
        if right != passed:
            errors.append(f"{profile.path} and {program.exe}: fits is {passed}")
    print("| Profiles | Right pairs | Refused | Wrong pairs | Passed |")
    print("|---|--:|--:|--:|--:|")
    for kind, n in counts.items():
        rights, wrongs = (
            n[True, True] + n[True, False],
            n[False, True] + n[False, False],
        )
        print(
            f"| {kind} | {rights} | {n[True, False]} | {wrongs:,} | {n[False, True]} |"
        )
    print(*errors, sep="\n")
    return len(errors)


def check_batch(
    gp_gmon: Path, profiles: list[Profile], found: list[Program], scratch: Path
) -> int:
    """The weaker profiles lie beside no program, so the index must find each."""
    shutil.rmtree(scratch / "out", ignore_errors=True)
    operands = [each.path for each in profiles] + [each.exe for each in found]
    command: Command = [
        gp_gmon,
        "--batch",
        scratch / "out",
        "--json",
        "-a",
        "off",
        *operands,
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    code = {str(each.exe): each.code for each in found}
    chosen = {
        line["profile"]: code.get(line["executable"])
        for line in map(json.loads, done.stdout.splitlines())
    }
    errors = [each.path for each in profiles if chosen[str(each.path)] != each.code]
    print(f"One batch of all: {len(errors)} of {len(profiles)} lack their program.")
    print(*errors, sep="\n")
    return len(errors)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gp-gmon", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("built", type=Path, nargs="*", help="holds NAME/{exe,gmon.out}")
    options = parser.parse_args()
    scratch = options.scratch.resolve()
    (scratch / "weaker").mkdir(parents=True, exist_ok=True)

    folders = list(small_builds(scratch))
    for top in options.built:
        folders += sorted(path.parent.resolve() for path in top.glob("*/gmon.out"))
    found = [Program(each / "exe", code_of(each / "exe")) for each in folders]
    profiles = [one for each in found for one in profiles_of(each, scratch / "weaker")]
    print(f"{len(found)} builds, of which {len({p.code for p in found})} differ.\n")
    errors = count_errors(options.gp_gmon, profiles, found)
    return 1 if errors + check_batch(options.gp_gmon, profiles, found, scratch) else 0


if __name__ == "__main__":
    raise SystemExit(main())
