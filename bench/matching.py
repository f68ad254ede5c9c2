# SPDX-License-Identifier: GPL-3.0-or-later
"""Try every profile on every program, and count both kinds of error.

Prints Markdown tables.  It fails if a right pair is refused, or if a wrong pair passes
without a warning although the files, as binutils reads them, could tell it apart.  The
method is in doc/benchmarks.md.
"""

import argparse
import bisect
import collections
import concurrent.futures
import dataclasses
import functools
import hashlib
import json
import re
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

# Rebuilds that keep every address: these functions have one size, and change places.
# Only a pointer leads to "left" and "right", and "unused" never runs.
DIVISORS = {"hot": 3, "cold": 5, "warm": 7, "unused": 9, "left": 11, "right": 13}
REBUILDS = {
    "first": "hot cold warm unused left right",
    "swapped": "cold hot warm unused left right",
    "rotated": "cold warm hot unused left right",
    "swapped-with-unused": "unused cold warm hot left right",
    "swapped-behind-pointers": "hot cold warm unused right left",
}
REBUILD_FLAGS = ["-O0", "-O2", "-static"]
REBUILD_MAIN = """
double (*volatile chosen[]) (long) = { left, right };
double solver (long n) { return hot (n) + 1; }
double logger (long n) { return cold (n) + warm (n); }
double finish (long n) { return logger (n); }
int main (int c, char **v) {
  return solver (20000000) + finish (c) + chosen[c > 1] (c) < 0; }
"""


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


def rebuilds(scratch: Path) -> Iterator[Path]:
    for flag in REBUILD_FLAGS:
        for name, order in REBUILDS.items():
            exe = scratch / f"rebuild{flag}-{name}/exe"
            if not (exe.parent / "gmon.out").exists():
                exe.parent.mkdir(exist_ok=True)
                source = exe.with_suffix(".c")
                functions = (
                    f"double {f} (long n) {{ double x = n + {DIVISORS[f]};"
                    " while (n--) x = 3 / x; return x; }\n"
                    for f in order.split()
                )
                source.write_text("".join(functions) + REBUILD_MAIN)
                programs.compile_to(exe, source, flag, "-fno-toplevel-reorder")
                programs.run(exe)
            yield exe.parent


class Disassembly:
    """What objdump shows of an x86-64 program."""

    def __init__(self, exe: Path):
        self.symbols = programs.symbols(exe)
        command = ["objdump", "-d", "--no-show-raw-insn", str(exe)]
        listing = subprocess.run(command, capture_output=True, text=True).stdout
        rows = re.findall(r"^ *(\w+):\t(.*)", listing, re.M)
        self.starts = [int(address, 16) for address, _ in rows]
        self.texts = [text for _, text in rows]

    def within(self, start: int, end: int) -> range:
        return range(*(bisect.bisect_left(self.starts, at) for at in (start, end)))

    def calls_returning_to(self, start: int, end: int) -> list[str]:
        before = (self.texts[index - 1] for index in self.within(start, end))
        return [text for text in before if "call" in text.split("<")[0]]

    def can_lead(self, call: str, callee: int) -> bool:
        """Directly, through a pointer or a stub, or by any jump out of its target."""
        if "mcount" in call or "*" in call:
            return "mcount" not in call
        target = int(call.split("<")[0].split()[-1], 16)
        name = self.symbols.name_at(target)
        if name in (None, self.symbols.name_at(callee)):
            return True
        body = self.within(target, target + self.symbols.size[name])
        return any(
            self.texts[index].startswith(("j", "notrack j", "bnd j"))
            and f"<{name}+" not in self.texts[index]
            for index in body
        )

    def could_have_written(self, profile: gmon.Profile) -> bool:
        at = self.symbols.address
        if not self.starts or "etext" not in at:
            return False
        bias = profile.high - (at["etext"] + 3 & ~3)
        bins = [(profile.bin_start(i), profile.bin_start(i + 1)) for i in profile.bins]
        return (
            bias in (0, OLD_GLIBC_BIAS)
            and profile.low - bias in (at["__executable_start"], at["_start"] & ~3)
            and all(self.within(start - bias, end - bias) for start, end in bins)
            and all(
                self.calls_returning_to(callee - bias, callee - bias + 1)
                and any(
                    self.can_lead(call, callee - bias)
                    for call in self.calls_returning_to(site - bias, site - bias + 16)
                )
                for site, callee, _ in profile.arcs
                if callee < profile.high
            )
        )


disassembly = functools.cache(Disassembly)


def is_indistinguishable(profile: Profile, program: Program) -> bool:
    return disassembly(program.exe).could_have_written(gmon.read(profile.path))


def as_old_glibc(exe: Path, real: gmon.Profile) -> gmon.Profile:
    """From _start on and, in a PIE, at run-time addresses."""
    bias = OLD_GLIBC_BIAS if real.low == 0 else 0
    low = programs.symbols(exe).address["_start"] & ~3
    old = gmon.Profile(low + bias, real.high + bias)
    for index, count in real.bins.items():
        start, end = real.bin_start(index) + bias, real.bin_start(index + 1) + bias
        # A bin that straddles two new ones cannot be placed.
        if old.low <= start < old.high and old.bin_of(start) == old.bin_of(end - 1):
            old.sample(start, count)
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


def is_warned_of(gp_gmon: Path, profile: Profile, program: Program) -> bool:
    command: Command = [gp_gmon, "--folded", "-", program.exe, profile.path]
    done = subprocess.run(command, capture_output=True, text=True)
    return "the names are wrong" in done.stderr


def count_errors(
    gp_gmon: Path, profiles: list[Profile], found: list[Program]
) -> tuple[int, set[tuple[Path, str]]]:
    """Also return the wrong pairs that must pass, as (profile, code)."""
    pairs = [(profile, program) for profile in profiles for program in found]
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        verdicts = list(pool.map(lambda pair: fits(gp_gmon, *pair), pairs))
    counts = {each.kind: collections.Counter[str]() for each in profiles}
    errors, twins = [], set()
    for (profile, program), passed in zip(pairs, verdicts):
        right, count = profile.code == program.code, counts[profile.kind]
        count["Right pairs" if right else "Wrong pairs"] += 1
        if passed and is_warned_of(gp_gmon, profile, program):
            count["Refused" if right else "Warned of"] += 1
            errors += [f"{profile.path} and {program.exe}: warned of"] * right
        elif passed and not right and is_indistinguishable(profile, program):
            count["Indistinguishable"] += 1
            twins.add((profile.path, program.code))
        elif right != passed:
            count["Refused" if right else "Missed"] += 1
            errors.append(f"{profile.path} and {program.exe}: fits is {passed}")
    columns = ["Right pairs", "Refused", "Wrong pairs", "Missed"]
    columns += ["Warned of", "Indistinguishable"]
    print("| Profiles |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))
    for kind, count in counts.items():
        print(f"| {kind} |", " | ".join(f"{count[name]:,}" for name in columns), "|")
    print(*errors, sep="\n")
    return len(errors), twins


def check_batch(
    gp_gmon: Path,
    profiles: list[Profile],
    found: list[Program],
    twins: set[tuple[Path, str]],
    scratch: Path,
) -> int:
    """The weaker profiles lie beside no program, so the index must find each.

    Where the files cannot tell, such a profile may fail as ambiguous, or get the other
    build with a note that names a rival.
    """
    shutil.rmtree(scratch / "out", ignore_errors=True)
    operands = [each.path for each in profiles] + [each.exe for each in found]
    command: Command = [gp_gmon, "--batch", scratch / "out", "--json", "-a", "off"]
    done = subprocess.run([*command, *operands], capture_output=True, text=True)
    code = {str(each.exe): each.code for each in found}
    lines = {json.loads(line)["profile"]: line for line in done.stdout.splitlines()}
    in_doubt = {path for path, _ in twins if path.parent == scratch / "weaker"}
    errors, doubts = [], 0
    for each in profiles:
        line = lines[str(each.path)]
        if code.get(json.loads(line)["executable"]) == each.code:
            continue
        if each.path in in_doubt and re.search("ambiguous|fits too", line):
            doubts += 1
        else:
            errors.append(each.path)
    print(
        f"One batch of all {len(profiles)}: {len(errors)} lack their program, and",
        f"{doubts} more are reported as in doubt.",
    )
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

    folders = [*small_builds(scratch), *rebuilds(scratch)]
    for top in options.built:
        folders += sorted(path.parent.resolve() for path in top.glob("*/gmon.out"))
    found = [Program(each / "exe", code_of(each / "exe")) for each in folders]
    profiles = [one for each in found for one in profiles_of(each, scratch / "weaker")]
    print(f"{len(found)} builds, of which {len({p.code for p in found})} differ.\n")
    errors, twins = count_errors(options.gp_gmon, profiles, found)
    errors += check_batch(options.gp_gmon, profiles, found, twins, scratch)
    return 1 if errors else 0


if __name__ == "__main__":
    raise SystemExit(main())
