# SPDX-License-Identifier: GPL-3.0-or-later
"""Write the seeds of the targets that read profiles into corpus/.

Usage: python3 -B -m testsuite.fuzz.write_seeds
"""

from pathlib import Path

from testsuite.lib import layouts

CORPUS = Path(__file__).resolve().parent / "corpus"
SAMPLES = {0x1004: 3, 0x1022: 200, 0x104C: 1}
ARCS = [(0x1015, 0x1025, 7), (0x1031, 0x1045, 70000), (0x1051, 0x1025, 2)]
SITES = 0x1018, 0x1028, 0x1058, 0x1098, 0x10C8
CYCLES = [(at, to - 4, at % 7 + 1) for at in SITES for to in SITES[1:]]
WIDE = layouts.Run(0x1000, 0x1060, SAMPLES, ARCS)
NARROW = WIDE.but(word=4, order=">")


def every_record(run, count_code):
    other = run.but(low=0x2000, high=0x2010, samples={0x2004: 9}, rate=1)
    misses = layouts.histogram_record(other, other.plain_bins(), b"cache misses")
    blocks = layouts.block_record(run, {0x1004: 5, 0x1030: 6}, count_code)
    return layouts.gnu(run) + misses + blocks


def two_processes():
    texts = layouts.ktrace_texts(WIDE)
    return layouts.ktrace_of(WIDE, [(pid, t) for t in texts for pid in (5, 6)][:-1])


def threads_and_stacks(order):
    sampler = layouts.Sampler(order=order)
    sampler.load(b"C:\\APP\\EXE", [0], main=True)
    sampler.load(b"lib.dll", [0x11000, 0x12000])
    for stack in [0x1015, 0x1025], [0x1015, 0x1031, 0x1045], None, [0x1015]:
        sampler.sample(0x1048, 1, stack)
        sampler.sample(0x11004, 2)
    sampler.flush()
    sampler.sample(0x1004, 2)
    return sampler.encode()


SEEDS = {
    "gnu/glibc-64": every_record(WIDE, "Q"),
    "gnu/gprof-32": every_record(NARROW, "I"),
    "gnu/uneven": layouts.tagged(
        WIDE, layouts.histogram_record(WIDE.but(high=0x105C), WIDE.plain_bins())
    ),
    "gnu/openocd": layouts.openocd(NARROW),
    "gnu/xilinx": b"gmon\1\0\0\0" + layouts.gnu(NARROW)[8:],
    "gnu/esp-idf": layouts.esp_idf(WIDE.but(low=0x1002)),
    "bsd/freebsd": layouts.freebsd(WIDE, "q"),
    "bsd/pmcstat": layouts.freebsd(WIDE.but(rate=0), "Q"),
    "bsd/openbsd": layouts.openbsd(NARROW),
    "bsd/mingw": layouts.mingw(WIDE),
    "bsd/psp": layouts.psp(WIDE.but(rate=1000)),
    "old_bsd/32": layouts.old_bsd(NARROW),
    "old_bsd/64": layouts.old_bsd(WIDE),
    "old_bsd/padded": layouts.old_bsd(WIDE, padded=True),
    "ld_profile/32": layouts.ld_profile(NARROW),
    "ld_profile/64": layouts.ld_profile(WIDE),
    "ktrace/i386": layouts.ktrace(WIDE, i386=True),
    "ktrace/powerpc": layouts.ktrace(NARROW),
    "ktrace/two-processes": two_processes(),
    "watcom/little-endian": threads_and_stacks("<"),
    "watcom/big-endian": threads_and_stacks(">"),
    "pipeline/every-record": every_record(WIDE, "I"),
    "pipeline/cycles": layouts.gnu(WIDE.but(word=4, high=0x1100, arcs=CYCLES)),
    "pipeline/ld-profile": layouts.ld_profile(WIDE.but(arcs=[(0, 0x1020, 4), *ARCS])),
    "pipeline/openocd": layouts.openocd(NARROW),
    "pipeline/freebsd": layouts.freebsd(WIDE, "Q"),
    "pipeline/ktrace": two_processes(),
    "pipeline/watcom": threads_and_stacks("<"),
}

if __name__ == "__main__":
    for name, content in SEEDS.items():
        (CORPUS / name).parent.mkdir(parents=True, exist_ok=True)
        (CORPUS / name).write_bytes(content)
