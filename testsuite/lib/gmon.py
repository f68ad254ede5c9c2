# SPDX-License-Identifier: GPL-3.0-or-later
"""GNU-format profiles, read and written without the program under test."""

import collections
import dataclasses
import struct
from pathlib import Path


def single(value):
    return struct.unpack("f", struct.pack("f", value))[0]


@dataclasses.dataclass
class Profile:
    """One histogram as glibc lays it out, and arcs as (from, self, count)."""

    low: int
    high: int
    rate: int = 100
    word: int = 8
    order: str = "<"
    bins: dict = dataclasses.field(default_factory=collections.Counter)
    arcs: list = dataclasses.field(default_factory=list)

    @property
    def size(self):
        return -(-(self.high - self.low) // (2 * self.word)) * self.word // 2

    @property
    def scale(self):
        ratio = single(single(2 * self.size) / single(self.high - self.low))
        return min(int(ratio * 65536), 65536)

    @property
    def seconds(self):
        return sum(self.bins.values()) / self.rate

    @property
    def calls(self):
        return sum(count for _, _, count in self.arcs)

    def bin_start(self, index):
        return self.low + 2 * -(-index * 65536 // self.scale)

    def bin_of(self, address):
        return (address - self.low) // 2 * self.scale // 65536

    def sample(self, address, count=1):
        """Count samples as glibc's timer handler does."""
        self.bins[self.bin_of(address)] += count
        return self

    def call(self, return_address, self_pc, count=1):
        """Count calls as glibc's mcount does."""
        rounding = (return_address - self.low) % (2 * self.word)
        self.arcs.append((return_address - rounding, self_pc, count))
        return self

    def encode(self):
        order, word = self.order, "Q" if self.word == 8 else "I"
        bins = bytearray(2 * self.size)
        for index, count in self.bins.items():
            struct.pack_into(order + "H", bins, 2 * index, count)
        header = (0, self.low, self.high, self.size, self.rate, b"seconds", b"s")
        arc = struct.Struct(f"{order}B2{word}I")
        return b"".join(
            [struct.pack(order + "4sI12x", b"gmon", 1)]
            + [struct.pack(f"{order}B2{word}II15sc", *header), bins]
            + [arc.pack(1, *each) for each in self.arcs]
        )


def read(path):
    """Read a file that glibc wrote."""
    data = Path(path).read_bytes()
    order = "<" if data[4] else ">"
    size, word = (4, "I") if data[37:44] == b"seconds" else (8, "Q")
    low, high, count, rate = struct.unpack_from(f"{order}2{word}II", data, 21)
    start = 45 + 2 * size
    counts = struct.unpack_from(f"{order}{count}H", data, start)
    bins = collections.Counter({i: n for i, n in enumerate(counts) if n})
    arcs = list(struct.iter_unpack(f"{order}x2{word}I", data[start + 2 * count :]))
    profile = Profile(low, high, rate, size, order, bins, arcs)
    assert profile.size == count
    return profile


def expected(profile, symbols):
    """Each function's least and most seconds, and its calls."""
    least, most, calls = (collections.Counter() for _ in range(3))
    for index, count in profile.bins.items():
        addresses = range(profile.bin_start(index), profile.bin_start(index + 1))
        names = {symbols.name_at(address) for address in addresses} - {None}
        in_label = getattr(symbols, "in_label", lambda address: False)
        unnamed = [at for at in addresses if not symbols.name_at(at)]
        alone = len(names) == 1 and not any(map(in_label, unnamed))
        for name in names:
            most[name] += count / profile.rate
            least[name] += count / profile.rate if alone else 0
    for _, self_pc, count in profile.arcs:
        calls[symbols.name_at(self_pc)] += count
    return least, most, calls


def read_stackprof(path):
    """Read a 64-bit file of eu-stackprof.  Its bins are given by address."""
    data, offset, profile = Path(path).read_bytes(), 20, Profile(0, 0)
    while offset < len(data):
        if data[offset] == 1:
            profile.arcs.append(struct.unpack_from("<xQQI", data, offset))
            offset += 21
            continue
        low, _, size, profile.rate = struct.unpack_from("<xQQII", data, offset)
        counts = struct.unpack_from(f"<{size}H", data, offset + 41)
        profile.bins.update({low + i: n for i, n in enumerate(counts) if n})
        offset += 41 + 2 * size
    return profile
