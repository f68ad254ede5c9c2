# SPDX-License-Identifier: GPL-3.0-or-later
"""Programs to profile: compiled from source, or generated for a call graph."""

import bisect
import collections
import fcntl
import hashlib
import os
import re
import subprocess
from pathlib import Path

from . import gmon

TESTSUITE = Path(__file__).resolve().parent.parent
SOURCES = TESTSUITE / "programs"
WORKLOADS = TESTSUITE.parent / "bench/workloads/src"

# Every viewer finds lines in DWARF 4.
FLAGS = ["-O1", "-fno-inline", "-g", "-pg"]


def compile_to(exe, source, *flags, compiler="gcc"):
    Path(exe).parent.mkdir(parents=True, exist_ok=True)
    subprocess.run([compiler, *FLAGS, "-o", exe, source, *flags], check=True)
    return Path(exe)


def compile_for_old_glibc(exe, source, *flags):
    """Profile from the entry point on, as glibc did before 2.35."""
    code = Path(exe).with_suffix(".o")
    compile_to(code, source, "-c", *(flag for flag in flags if isinstance(flag, str)))
    start = SOURCES / "old_start.c"
    subprocess.run(["gcc", "-o", exe, code, start, *flags], check=True)
    return Path(exe)


def run(exe, *args, **options):
    """Run a program in its own folder, and return its gmon.out."""
    subprocess.run(
        [exe, *args], cwd=exe.parent, check=True, capture_output=True, **options
    )
    return exe.parent / "gmon.out"


def profiled(source, *flags, compiler="gcc", args=()):
    """Return (exe, gmon.out), made once for all tests.  Do not change them."""
    key = hashlib.sha1(repr((source, flags, compiler, args)).encode()).hexdigest()
    folder = Path(os.environ["GP_GMON_SCRATCH"]) / key
    with open(folder.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "gmon.out").exists():
            run(compile_to(folder / "exe", source, *flags, compiler=compiler), *args)
    return folder / "exe", folder / "gmon.out"


def example(*flags, **options):
    """A quick C program: a shared leaf, recursion, a cycle, an indirect call."""
    return profiled(WORKLOADS / "cross.c", *flags, args=("1500",), **options)


def copy_as_build(exe, copy, number):
    """Copy a program, and make that another build by changing its build id."""
    notes = subprocess.check_output(["readelf", "-n", exe], text=True)
    old = bytes.fromhex(re.findall(r"Build ID: (\w+)", notes)[0])
    copy.write_bytes(exe.read_bytes().replace(old, number.to_bytes(len(old), "big")))


class Symbols:
    """A program's symbols as nm lists them; only those with sizes have extent."""

    def __init__(self, listing):
        self.address, self.size, self.functions, self.labels = {}, {}, [], set()
        for line in listing.splitlines():
            if match := re.fullmatch(r"(\w+) (?:(\w{8,}) )?(\w) (.*)", line):
                start, size, name = (
                    int(match[1], 16),
                    int(match[2] or "0", 16),
                    match[4],
                )
                self.address[name], self.size[name] = start, size
                if size and match[3] in "TtWi":
                    self.functions.append((start, start + size, name))
                elif match[3] in "Tt":
                    self.labels.add(start)
        self.functions.sort()

    def name_at(self, address):
        index = bisect.bisect(self.functions, (address + 1,)) - 1
        if index >= 0 and address < self.functions[index][1]:
            return self.functions[index][2]
        return None

    def in_label(self, address):
        """Whether an address follows a label with no size, such as _fini."""
        label = max((at for at in self.labels if at <= address), default=-1)
        index = bisect.bisect(self.functions, (address + 1,)) - 1
        return label > (self.functions[index][0] if index >= 0 else -1)

    def alias_groups(self):
        """Sets of names that a viewer cannot tell apart, or may choose among."""
        by_address, group_of = collections.defaultdict(set), {}
        for start, _, name in self.functions:
            by_address[start].add(name)
        for names in by_address.values():
            group = frozenset(names.union(*(group_of.get(name, ()) for name in names)))
            group_of.update(dict.fromkeys(group, group))
        return set(group_of.values())

    def empty_profile(self, **fields):
        """A profile over the range that glibc would choose."""
        low, etext = self.address["__executable_start"], self.address["etext"]
        return gmon.Profile(low, -(-etext // 4) * 4, **fields)


def symbols(exe):
    return Symbols(subprocess.check_output(["nm", "-S", exe], errors="surrogateescape"))


def firmware(folder, target="thumbv7m-none-eabi", start=0x08000000, name="board.elf"):
    """Link board.c; return the file and its addresses, with "end" for flash's."""
    script = folder / "board.ld"
    script.write_text(
        f"SECTIONS {{ .text {start:#x} : {{ *(.text*) . = ALIGN(4); }}"
        # Without AT, both share a segment, and the file has 400 MB.
        " .ram 0x20000000 : AT(0x20000000) { *(.ram) } .bss : { *(.*bss*) }"
        " /DISCARD/ : { *(.ARM.exidx*) } }"
    )
    flags = [f"--target={target}", "-O1", "-g", "-nostdlib", "-fuse-ld=lld"]
    flags += ["-static", "-mno-relax"] if "riscv" in target else ["-static"]
    exe = folder / name
    exe.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(
        ["clang", *flags, f"-Wl,-T,{script}", "-o", exe, SOURCES / "board.c"],
        check=True,
    )
    table = symbols(exe)
    at = {name: address & ~1 for name, address in table.address.items()}
    flash = [end & ~1 for _, end, _ in table.functions if end < 0x20000000]
    return exe, {**at, "end": -(-max(flash) // 4) * 4}


def change_code(exe, mark):
    """Make another build of a native program, with every address as it was."""
    data = bytearray(exe.read_bytes())
    offset = int.from_bytes(data[24:32], "little")  # A PIE's entry is a file offset.
    data[offset : offset + 8] = hashlib.sha1(str(mark).encode()).digest()[:8]
    exe.write_bytes(data)
    return exe


def instructions(exe, function):
    """[(address, text)] for one function."""
    command = ["objdump", "--no-show-raw-insn", f"--disassemble={function}", exe]
    found = re.findall(
        r"^ *(\w+):\t(.*)", subprocess.check_output(command, text=True), re.M
    )
    return [(int(address, 16), text) for address, text in found]


def from_graph(exe, calls, samples, rate=100):
    """Make an x86-64 program with real call instructions, and its profile.

    calls is {(caller, callee): count} and samples is {function: count}.
    Return the gmon.Profile; the program is never run.
    """
    callees = {
        name: [] for name in ["main", *samples, *(n for arc in calls for n in arc)]
    }
    for caller, callee in calls:
        callees[caller].append(callee)
    text = [".globl main", '.section .note.GNU-stack,"",@progbits', ".text"]
    for name, targets in callees.items():
        # Each call has a 16-byte bucket to itself.
        text += [f".p2align 4\n.type {name},@function\n{name}: call mcount@PLT"]
        text += [f".p2align 4\ncall {target}" for target in targets]
        text += [f"ret\n.size {name},.-{name}"]
    source = Path(exe).with_suffix(".s")
    source.write_text("\n".join(text) + "\n")
    table = symbols(compile_to(exe, source, "-g0"))
    profile = table.empty_profile(rate=rate)
    for name, targets in callees.items():
        for slot, target in enumerate(targets, 1):
            site = table.address[name] + 16 * slot + 5
            profile.call(site, table.address[target] + 5, calls[name, target])
    for name, count in samples.items():
        profile.sample(table.address[name] + 2, count)
    return profile
