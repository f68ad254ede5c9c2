# SPDX-License-Identifier: GPL-3.0-or-later
"""The stored programs and real profiles of other processors and of Windows."""

import collections
import lzma
import re
import struct

from . import gmon, programs

FOLDER = programs.TESTSUITE / "data/targets"
NAMES = sorted(path.name for path in FOLDER.iterdir())

Target = collections.namedtuple("Target", "exe gmon listing symbols profile")


class MingwProfile(gmon.Profile):
    def bin_start(self, index):
        return self.low + 4 * index


def read_mingw(data, word, etext):
    """Read a file that mingw wrote, and undo the load bias."""
    code = "Q" if word == 8 else "I"
    low, high, end, _, rate = struct.unpack_from(f"<2{code}III", data)
    bias = high - -(-etext // 4) * 4
    counts = struct.iter_unpack("<H", data[2 * word + 24 : end])
    bins = {index: count for index, (count,) in enumerate(counts) if count}
    records = struct.iter_unpack(f"<2{code}I{word - 4}x", data[end:])
    arcs = [(site - bias, callee - bias, count) for site, callee, count in records]
    return MingwProfile(low - bias, high - bias, rate, word, "<", bins, arcs)


def plain_name(name, target):
    if target == "win32":
        return re.sub(r"^[_@]|@\d+$", "", name)
    return name.removeprefix(".")


def read_symbols(target):
    """The code in a target's listing; what has no size runs to the next symbol."""
    text = (FOLDER / target / "symbols.txt").read_text()
    found = re.findall(r"^(\w+) (?:(\w{8,}) )?[TtWi] (?!\.text)(.*)", text, re.M)
    starts = sorted({int(address, 16) for address, _, _ in found})
    room = {start: end - start for start, end in zip(starts, starts[1:])}
    return programs.Symbols(
        "".join(
            f"{address} {size or format(room.get(int(address, 16), 0), '08x')} "
            f"T {plain_name(name, target)}\n"
            for address, size, name in found
        )
    )


def unpack(target, folder):
    """Put a target's exe and gmon.out in a new folder."""
    folder.mkdir()
    for name in "exe", "gmon.out":
        packed = (FOLDER / target / f"{name}.xz").read_bytes()
        (folder / name).write_bytes(lzma.decompress(packed))
    symbols, path = read_symbols(target), folder / "gmon.out"
    if target.startswith("win"):
        word = 4 if target == "win32" else 8
        profile = read_mingw(path.read_bytes(), word, symbols.address["etext"])
    else:
        profile = gmon.read(path)
    listing = FOLDER / target / "symbols.txt"
    return Target(folder / "exe", path, listing, symbols, profile)
