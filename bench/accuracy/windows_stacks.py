# SPDX-License-Identifier: GPL-3.0-or-later
"""Unwind perf's copies of the stack of a 64-bit Windows program under wine.

perf cannot read a PE file's unwind tables, so this follows them itself.
"""

import bisect
import struct
from pathlib import Path
from typing import Iterator

RECORD_SAMPLE = 9

# perf's registers, in its order, by their numbers in Windows' unwind codes.
RSP, RIP = 4, 16
REGISTERS = [0, 3, 1, 2, 6, 7, 5, RSP, RIP, -1, -1, -1, *range(8, 16)]

PUSH, ALLOCATE_LARGE, ALLOCATE_SMALL, SET_FRAME, SAVE, SAVE_XMM = 0, 1, 2, 3, 4, 8

Registers = dict[int, int]


def samples(path: Path) -> Iterator[tuple[Registers, bytes]]:
    """The registers and stack of each sample of perf record --call-graph dwarf."""
    data = path.read_bytes()
    at, size = struct.unpack_from("<QQ", data, 40)
    end = at + size
    while at < end:
        kind, _, length = struct.unpack_from("<IHH", data, at)
        if kind == RECORD_SAMPLE:
            # The address, thread, time, data address and period come first.
            (kernel_frames,) = struct.unpack_from("<Q", data, at + 48)
            start = at + 56 + 8 * kernel_frames
            abi, *values, copied = struct.unpack_from("<22Q", data, start)
            if abi:
                stack = data[start + 176 : start + 176 + copied]
                yield dict(zip(REGISTERS, values)), stack
        at += length


class Program:
    def __init__(self, exe: Path) -> None:
        data = exe.read_bytes()
        (header,) = struct.unpack_from("<I", data, 60)
        count, optional_size = struct.unpack_from("<H12xH", data, header + 6)
        self.base, size = struct.unpack_from("<Q24xI", data, header + 48)
        self.memory = bytearray(size)
        for index in range(count):
            entry = header + 24 + optional_size + 40 * index
            start, length, offset = struct.unpack_from("<III", data, entry + 12)
            self.memory[start : start + length] = data[offset : offset + length]
        start, length = struct.unpack_from("<II", data, header + 160)
        table = self.memory[start : start + length]
        self.functions = sorted(struct.iter_unpack("<III", table))

    def holds(self, address: int) -> bool:
        return 0 <= address - self.base < len(self.memory)

    def prologue(self, address: int) -> Iterator[tuple[int, int, int]]:
        """The steps that have run, last first, as (code, register, bytes)."""
        offset = address - self.base
        start, end, at = self.functions[
            bisect.bisect(self.functions, (offset + 1,)) - 1
        ]
        if not start <= offset < end:
            return
        slots, frame = self.memory[at + 2 : at + 4]
        at, end = at + 4, at + 4 + 2 * slots
        while at < end:
            done_at, both, operand = struct.unpack_from("<BBH", self.memory, at)
            code, info = both & 15, both >> 4
            at += 4 if code in (ALLOCATE_LARGE, SAVE, SAVE_XMM) else 2
            if done_at > offset - start:
                continue
            if code == SET_FRAME:
                yield code, frame & 15, 16 * (frame >> 4)
            else:
                yield code, info, 8 * (info + 1 if code == ALLOCATE_SMALL else operand)

    def unwind(self, registers: Registers, stack: bytes) -> tuple[int, ...]:
        """The addresses from the leaf upwards, as far as they are in the program."""
        top = registers[RSP]

        def pop() -> int:
            at = registers[RSP] - top
            registers[RSP] += 8
            return int.from_bytes(stack[at : at + 8], "little")

        found = []
        while self.holds(registers[RIP]):
            found.append(registers[RIP])
            for code, register, size in self.prologue(registers[RIP]):
                if code == PUSH:
                    registers[register] = pop()
                elif code == SET_FRAME:
                    registers[RSP] = registers[register] - size
                elif code in (ALLOCATE_LARGE, ALLOCATE_SMALL):
                    registers[RSP] += size
            registers[RIP] = pop()
        return tuple(found)


def read_stacks(exe: Path, perf_data: Path) -> Iterator[tuple[int, ...]]:
    program = Program(exe)
    for registers, stack in samples(perf_data):
        yield program.unwind(registers, stack)
