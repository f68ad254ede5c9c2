# SPDX-License-Identifier: GPL-3.0-or-later
"""One run of a program, written as each writer of profiles would write it.

The tests, the fuzzers' seeds and the benchmark all take their files from here.
"""

import collections
import dataclasses
import functools
import struct
from typing import Any, Callable, Iterable, Optional, Sequence

Arc = tuple[int, int, int]


@dataclasses.dataclass
class Run:
    """Samples by address, and calls as (return address, callee, count)."""

    low: int
    high: int
    samples: dict[int, int] = dataclasses.field(default_factory=dict)
    arcs: list[Arc] = dataclasses.field(default_factory=list)
    rate: int = 100
    word: int = 8
    order: str = "<"

    def but(self, **changes: Any) -> "Run":
        return dataclasses.replace(self, **changes)

    def pack(self, form: str, *values: Any) -> bytes:
        """Like struct.pack, where A stands for an address."""
        address = "Q" if self.word == 8 else "I"
        return struct.pack(self.order + form.replace("A", address), *values)

    def bins(self, size: int, index: Callable[[int], int], code: str = "H") -> bytes:
        """Counters; index gives the bin of an offset into the range."""
        counts: collections.Counter[int] = collections.Counter()
        for address, count in self.samples.items():
            counts[index(address - self.low)] += count
        counter = struct.Struct(self.order + code)
        data = bytearray(size * counter.size)
        for at, count in counts.items():
            counter.pack_into(data, at * counter.size, count)
        return bytes(data)

    def plain_bins(self, code: str = "H") -> bytes:
        return self.bins(-(-(self.high - self.low) // 4), lambda at: at // 4, code)

    def rounded_arcs(self, bucket: int) -> list[Arc]:
        return [(at - (at - self.low) % bucket, to, n) for at, to, n in self.arcs]


def from_glibc(profile: Any) -> Run:
    """The run behind a gmon.Profile, as nearly as that says."""
    samples = {profile.bin_start(index): n for index, n in profile.bins.items()}
    layout = profile.rate, profile.word, profile.order
    return Run(profile.low, profile.high, samples, profile.arcs, *layout)


def histogram_header(run: Run, size: int, dimension: bytes = b"seconds") -> bytes:
    fields = run.low, run.high, size, run.rate, dimension, dimension[:1]
    return run.pack("AAII15sc", *fields)


def tagged(run: Run, *records: bytes) -> bytes:
    return run.pack("4sI12x", b"gmon", 1) + b"".join(records)


def histogram_record(run: Run, bins: bytes, dimension: bytes = b"seconds") -> bytes:
    return b"\0" + histogram_header(run, len(bins) // 2, dimension) + bins


def arc_records(run: Run) -> bytes:
    arcs = run.rounded_arcs(2 * run.word)
    return b"".join(run.pack("BAAI", 1, *arc) for arc in arcs)


def block_record(run: Run, blocks: dict[int, int], count_code: str = "I") -> bytes:
    pairs = b"".join(run.pack("AA", *block) for block in blocks.items())
    return run.pack("B" + count_code, 2, len(blocks)) + pairs


def gnu(run: Run, dimension: bytes = b"seconds") -> bytes:
    """With 4-byte bins, as gprof -s writes it for a BSD profile."""
    histogram = histogram_record(run, run.plain_bins(), dimension)
    return tagged(run, histogram, arc_records(run))


def openocd(run: Run) -> bytes:
    """No arcs; 32-bit words and little-endian bins, whatever the target."""
    span = run.high - run.low
    size = min(span // 2, 128 * 1024)
    bins = run.but(order="<").bins(size, lambda at: at * size // span)
    return tagged(run, histogram_record(run.but(word=4), bins))


def openocd_clusters(run: Run) -> bytes:
    """Recent OpenOCD: a record for each sampled place, and more past 65535."""
    records = []
    for address, count in run.samples.items():
        place = run.but(low=address, high=(address + 2) % 2**32, word=4)
        for done in range(0, count, 65535):
            bins = struct.pack("<H", min(count - done, 65535))
            records.append(histogram_record(place, bins))
    return tagged(run, *records)


def stackprof(run: Run, event: bytes = b"ticks") -> bytes:
    """A range includes its end, and an arc counts the samples at its callee."""
    records = [
        histogram_record(run.but(low=at, high=at), run.pack("H", count), event)
        for at, count in run.samples.items()
    ]
    return tagged(run, *records, *(run.pack("BAAI", 1, *arc) for arc in run.arcs))


def opgprof(run: Run) -> bytes:
    low, high = min(run.samples) & ~1, max(run.samples) + 2 & ~1
    run = run.but(low=low, high=high, rate=1)
    bins = run.bins((high - low) // 2, lambda at: at // 2)
    arcs = (run.pack("BAAI", 1, *arc) for arc in run.arcs)
    return tagged(run, histogram_record(run, bins, b"samples"), *arcs)


def ssp(run: Run) -> bytes:
    """Cygwin's stepper.  An arc leads from the call itself to the entry."""
    span = run.high - run.low
    bins = run.bins(span // 2 + 1, lambda at: at // 2)[:span]
    end = 2 * run.word + 24 + span
    header = run.pack("AAIII12x", run.low, run.high, end, 0x51879, 100)
    return header + bins + b"".join(run.pack("AAA", *arc) for arc in run.arcs)


def cygwin_profiler(run: Run) -> bytes:
    bins = run.bins((run.high - run.low) // 4, lambda at: at // 4)
    end = 2 * run.word + 24 + len(bins)
    return run.pack("AAIII12x", run.low, run.high, end, 0x51879, run.rate) + bins


def esp_idf(run: Run) -> bytes:
    run = run.but(word=4, order="<")
    bins = run.bins(-(-(run.high - run.low) // 8) * 2, lambda at: at // 4)
    return tagged(run, histogram_record(run, bins), arc_records(run))


def bsd_arcs(run: Run, padding: int = 0) -> bytes:
    arcs = run.rounded_arcs(4)
    return b"".join(run.pack("AAA", at, to, padding << 32 | n) for at, to, n in arcs)


def bsd(
    run: Run, extra: int = 0, spare: int = 0, code: str = "H", padding: int = 0
) -> bytes:
    bins = run.plain_bins(code)
    end = 2 * run.word + 24 + len(bins)
    fields = run.low, run.high, end, 0x51879, run.rate, extra, spare
    return run.pack("AAIIIiQ", *fields) + bins + bsd_arcs(run, padding)


def freebsd(run: Run, code: str = "I") -> bytes:
    bits = 8 * struct.calcsize(code)
    return bsd(run, extra=-bits if code.islower() else bits, code=code)


def netbsd(run: Run) -> bytes:
    return bsd(run, extra=32, spare=0x7F7FFFFFD2A8)


def openbsd(run: Run) -> bytes:
    return bsd(run, extra=3 * run.word * len(run.arcs))


def mingw(run: Run) -> bytes:
    padding = 0x3FF00000 if run.word == 8 else 0
    return bsd(run.but(order="<"), extra=8, spare=5, padding=padding)


def cortex_m(run: Run) -> bytes:
    """A port with bins of 2 bytes, whose counters take the room of the PSP's."""
    bins = run.bins((run.high - run.low) // 2, lambda at: at // 2)
    header = run.pack("AAIII12x", run.low, run.high, 32 + len(bins), 0x51879, run.rate)
    return header + bins + bsd_arcs(run)


def psp(run: Run) -> bytes:
    return bsd(run.but(word=4, order="<"), code="I")


def old_bsd(run: Run, padded: bool = False) -> bytes:
    """This states no rate."""
    form = "AAI4x" if padded and run.word == 8 else "AAI"
    bins = run.plain_bins()
    end = len(run.pack(form, 0, 0, 0)) + len(bins)
    return run.pack(form, run.low, run.high, end) + bins + bsd_arcs(run)


def ld_profile(run: Run, unused_slots: int = 8) -> bytes:
    """A return address outside the range is a caller in another object."""
    bins = run.plain_bins()
    parts = [run.pack("4sI12xI", b"gmon", 0x1FFFF, 0)]
    parts += [histogram_header(run, len(bins) // 2), bins]
    parts += [run.pack("II", 1, len(run.arcs))]
    for at, to, count in run.arcs:
        caller = at - run.low if run.low <= at < run.high else 0
        parts += [run.pack("AAI", caller, to - run.low, count)]
    return b"".join(parts) + run.pack("AAI", 0, 0, 0) * unused_slots


def ktrace_texts(run: Run) -> list[str]:
    """The set of records that one process writes."""
    data = run.but(order=">").plain_bins()
    end = 2 * run.word + 24 + len(data)
    return (
        [f"gmonhdr {run.low:x} {run.high:x} {end:x} 51879 {run.rate:x}"]
        + ["kcount " + data[i : i + 816].hex(" ", 2) for i in range(0, len(data), 816)]
        + ["rawarc %x %x %x" % arc for arc in run.rounded_arcs(4)]
        + ["footer"]
    )


def ktrace_of(
    run: Run,
    texts: Iterable[tuple[int, str]],
    i386: bool = False,
    name: bytes = b"prog",
    date: int = 1700000000,
) -> bytes:
    """(pid, text) records in the layout of run, each after a system call."""
    form = "iiqA24sA" if i386 else "ii4xqA24sA" if run.word == 8 else "ii4xqA4x24sA4x"

    def record(kind: bytes, pid: int, payload: bytes) -> bytes:
        return kind + run.pack(form, pid, pid, date, 0, name, len(payload)) + payload

    parts = [record(b"KTR\0", -1, b"")]
    for pid, text in texts:
        parts += [record(run.pack("I", 1), pid, bytes(8))]
        payload = b"_openbsd_libc_gmon\0\0" + text.encode()
        parts += [record(run.pack("I", 9), pid, payload)]
    return b"".join(parts)


def ktrace(run: Run, i386: bool = False) -> bytes:
    run = run.but(word=4, order="<") if i386 else run
    return ktrace_of(run, [(77, text) for text in ktrace_texts(run)], i386)


Stack = Optional[Sequence[int]]


class Sampler:
    """Open Watcom's wsample, with a flat address space."""

    def __init__(self, period: int = 10000, selector: int = 1, order: str = "<"):
        self.period, self.selector, self.order = period, selector, order
        self.tick = 0
        self.blocks: list[bytes] = []
        self.pending: dict[int, tuple[int, list[tuple[int, Stack]]]] = {}
        self.stack: list[int] = []

    def pack(self, form: str, *values: Any) -> bytes:
        return struct.pack(self.order + form, *values)

    def addresses(self, offsets: Iterable[int]) -> bytes:
        return b"".join(self.pack("IH", offset, self.selector) for offset in offsets)

    def block(self, kind: int, payload: bytes, tick: int = 0) -> bytes:
        return self.pack("IHH", tick, 8 + len(payload), kind) + payload

    def load(
        self, path: bytes, parts: Sequence[int], main: bool = False, date: int = 0
    ) -> None:
        """parts is [bias] for ELF, and each section's address for PE."""
        name = self.pack("I6x", date) + path + b"\0"
        self.blocks.append(self.block(6 if main else 4, name))
        for number, address in enumerate(parts, 1):
            entry = self.pack("IH", 0, number) + self.addresses([address])
            self.blocks.append(self.block(5, entry))

    def sample(self, address: int, thread: int = 1, stack: Stack = None) -> None:
        """Call this for each live thread in turn.  A stack starts outermost."""
        samples = self.pending.setdefault(thread, (self.tick, []))[1]
        samples.append((address, stack))
        self.tick += 1
        if len(samples) == 1000:
            self.flush()

    def stack_change(self, stack: Stack) -> bytes:
        if stack is None:
            return self.pack("HH", 0xFFFF, 0xFFFF)
        kept = 0
        while kept < min(len(stack), len(self.stack)):
            if stack[kept] != self.stack[kept]:
                break
            kept += 1
        change = self.pack("HH", len(self.stack) - kept, len(stack) - kept)
        self.stack = list(stack)
        return change + self.addresses(reversed(stack[kept:]))

    def flush(self) -> None:
        for thread, (tick, samples) in self.pending.items():
            addresses = self.addresses(address for address, _ in samples)
            self.blocks.append(self.block(1, self.pack("H", thread) + addresses, tick))
            if any(stack for _, stack in samples):
                entries = b"".join(self.stack_change(stack) for _, stack in samples)
                counts = self.pack("HH", thread, len(samples))
                self.blocks.append(self.block(9, counts + entries, tick))
        self.pending = {}

    def encode(self) -> bytes:
        self.flush()
        banner = b"WATCOM Profiler data file V2.2\r\n\x1a\0"
        info = self.block(0, self.pack("I5xBH80x", self.period, 12, 1), self.tick)
        header = self.pack("HBBI", 0xDEED, 2, 2, len(banner))
        return b"".join([banner, info, *self.blocks, self.block(7, b""), header])


def watcom_real_mode(path: bytes, base: int, samples: list[tuple[int, int]]) -> bytes:
    """A DOS program that was loaded at segment base, and (segment, offset) samples."""
    sampler = Sampler(54945)
    places = b"".join(sampler.pack("IH", offset, at) for at, offset in samples)
    sampler.blocks = [
        sampler.block(6, bytes(10) + path + b"\0"),
        sampler.block(5, sampler.pack("IHIH", 0, 0, 0, base)),
        sampler.block(1, sampler.pack("H", 1) + places),
    ]
    return sampler.encode()


def watcom(run: Run, path: bytes = b"exe") -> bytes:
    """No arcs; the samples of an ELF program, in the order of their addresses."""
    sampler = Sampler(1000000 // run.rate, order=run.order)
    sampler.load(path, [0], main=True)
    for address, count in sorted(run.samples.items()):
        for _ in range(count):
            sampler.sample(address)
    return sampler.encode()


# The writers that keep every sample and call, in bins of 4 bytes.
COMPLETE: dict[str, Callable[[Run], bytes]] = {
    "gnu": gnu,
    "bsd": bsd,
    "freebsd": freebsd,
    "freebsd-signed-64": functools.partial(freebsd, code="q"),
    "netbsd": netbsd,
    "openbsd": openbsd,
    "mingw": mingw,
    "old-bsd": old_bsd,
    "old-bsd-padded": functools.partial(old_bsd, padded=True),
    "ld-profile": ld_profile,
    "ktrace": ktrace,
    "ktrace-i386": functools.partial(ktrace, i386=True),
}
