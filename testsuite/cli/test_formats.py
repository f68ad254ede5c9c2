# SPDX-License-Identifier: GPL-3.0-or-later
"""Each format of profile, converted and read back through the viewers."""

import collections
import gzip
import json
import os
import random
import re
import struct
import subprocess

from lib import gmon, layouts, programs
from lib.case import Case, tree

CALLS = {("main", "a"): 2, ("main", "b"): 3, ("a", "c"): 30, ("b", "c"): 10}
SAMPLES = {"a": 10, "b": 20, "c": 400}

LIBRARY = """
static volatile unsigned long sink;
static void hidden (void) { for (int i = 0; i < 4000000; i++) sink += i; }
void inner (void) { sink++; }
void outer (void) { for (int i = 0; i < 7; i++) inner (); hidden (); }
"""
CALLER = "void outer (void); int main (void) { for (int i = 50; i--;) outer (); }"
ZLIB_CALLER = """
#include <zlib.h>
static unsigned char data[1 << 20];
int main (void) { for (int i = 0; i < 300; i++) adler32 (1, data, sizeof data); }
"""


class Formats(Case):
    def program(self, calls=CALLS, samples=SAMPLES):
        """Return a program, and a run of it with exact return addresses."""
        exe = self.dir / "exe"
        profile = programs.from_graph(exe, calls, samples)
        self.at = programs.symbols(exe).address
        arcs = [(start + 5, callee, count) for start, callee, count in profile.arcs]
        counts = {self.at[name]: count for name, count in samples.items()}
        return exe, layouts.Run(profile.low, profile.high, counts, arcs)

    def assert_shown(self, experiment, scale=1, calls=True):
        """The viewers must show SAMPLES and CALLS, times scale."""
        for each in self.viewers():
            rows = each.functions(experiment)
            for name, count in {"<Total>": 430, **SAMPLES}.items():
                self.assertAlmostEqual(rows[name].self, scale * count / 100, 3)
            self.assertEqual(rows["<Total>"].calls, scale * 45 if calls else 0)
            if calls:
                self.assertEqual(rows["c"].calls, scale * 40)
                self.assertAlmostEqual(rows["a"].total, scale * 3.1, 3)

    def counter(self, viewer, experiment, word):
        table = viewer.table(experiment, "-functions", metrics=f"e.{word}")
        return {name: numbers[0] for name, numbers in table if numbers[0]}

    def info(self, *args):
        return json.loads(self.gp_gmon("--info", "--json", *args).stdout)


class EachLayout(Formats):
    def check(self, name):
        exe, run = self.program()
        profile = self.write("profile", layouts.COMPLETE[name](run))
        force = ["--force"] if "i386" in name else []  # The program is 64-bit.
        self.assert_shown(self.convert("--rate", "100", *force, exe, profile))


for each in layouts.COMPLETE:
    setattr(EachLayout, f"test_{each}", lambda self, name=each: self.check(name))


class OneResult(Formats):
    def check(self, seed):
        """Only the notes and the date may depend on the layout."""
        draw = random.Random(seed)
        names = ["main"] + [f"f{n}" for n in range(draw.randint(2, 12))]
        calls = {
            (draw.choice(names), draw.choice(names[1:])): draw.randint(1, 2**31)
            for _ in range(draw.randint(1, 30))
        }
        samples = {name: draw.randint(1, 65535) for name in draw.sample(names, 2)}
        exe, run = self.program(calls, samples)
        run.high += -run.high % 16  # Where glibc's bins have 4 bytes too.
        results = collections.defaultdict(list)
        for name, write in layouts.COMPLETE.items():
            for word, order in (4, "<"), (4, ">"), (8, "<"), (8, ">"):
                content = write(run.but(word=word, order=order))
                packed = draw.random() < 0.3
                self.write("profile", gzip.compress(content) if packed else content)
                files = tree(self.convert("--rate=100", "--force", exe, "profile"))
                data = files["profile"], files["hwcounters"], files["data.frameinfo"]
                results[data].append((name, word, order, packed))
        self.assertEqual(len(results), 1, list(results.values()))
        for each in self.viewers():
            total = each.functions(self.dir / "run.er")["<Total>"]
            self.assertAlmostEqual(total.self, sum(samples.values()) / 100, 3)
            self.assertEqual(total.calls, sum(calls.values()))


for each in range(4):
    setattr(OneResult, f"test_seed_{each}", lambda self, seed=each: self.check(seed))


class Writers(Formats):
    def test_openocd(self):
        exe, run = self.program()
        run = run.but(low=self.at["a"], high=self.at["c"] + 3, order=">")
        self.write("profile", layouts.openocd(run))
        self.assert_shown(self.convert("--force", exe, "profile"), calls=False)

    def test_esp_idf(self):
        exe, run = self.program()
        self.write(
            "profile", layouts.esp_idf(run.but(low=self.at["main"], high=run.high + 1))
        )
        self.assertEqual(self.info("profile")["format"], "esp-idf")
        self.assert_shown(self.convert("--force", exe, "profile"))

    def test_xilinx_has_one_byte_order_for_its_version_word(self):
        for order, shown in ("<", "little"), (">", "big"):
            fields = 0, 0x100000, 0x100070, 7, 10000, b"seconds", b"s"
            records = struct.pack(f"{order}BIIII15sc", *fields)
            records += struct.pack(f"{order}7H", 0, 50, 0, 0, 0, 0, 0)
            records += struct.pack(f"{order}BIII", 1, 0x100004, 0x100010, 3)
            self.write("profile", b"gmon" + struct.pack("<I12x", 1) + records)
            info = self.info("profile")
            self.assertEqual(
                (info["byte_order"], info["seconds"], info["calls"]), (shown, 0.005, 3)
            )

    def test_solaris_is_refused_by_name(self):
        for order in "<>":
            self.write("profile", struct.pack(f"{order}IHH56x", 0x50524F46, 1, 0))
            self.refuse("profile: .*Solaris.*not supported", "--info", "profile")
        self.write("profile", "PROFILE OF MONDAY\n")
        self.refuse("it is text", "--info", "profile")

    def test_format_settles_a_width_of_counter(self):
        exe, run = self.program()
        run.samples[self.at["c"]] += 65536
        self.write("profile", layouts.psp(run))
        self.assertEqual(self.info("--format=psp", "profile")["samples"], 430 + 65536)
        self.assertEqual(self.info("profile")["samples"], 431)
        self.refuse("it looks like 'bsd'", "--format=gnu", exe, "profile")
        done = self.gp_gmon("--format=elf", exe, "profile", status=None)
        self.assertRegex(done.stderr, "unknown format 'elf'.* ktrace")

    def test_a_bin_is_shared_by_the_functions_in_it_that_ran(self):
        exe, run = self.program()
        start, end = self.at["a"], self.at["c"]
        bins = struct.pack("<H", 640)
        record = layouts.histogram_record(run.but(low=start, high=end), bins)
        experiment = self.convert(
            exe, self.write("p", layouts.tagged(run, record, layouts.arc_records(run)))
        )
        for each in self.viewers():
            rows = each.functions(experiment)
            self.assertEqual(rows["<Total>"].self, 6.4)
            self.assertGreater(rows["a"].self, 2)
            self.assertAlmostEqual(rows["a"].self, rows["b"].self, delta=0.011)

    def test_counters_are_never_time(self):
        exe, run = self.program()
        blocks = layouts.block_record(run, {self.at["a"]: 5, self.at["c"]: 2**40})
        self.write("profile", layouts.gnu(run.but(rate=1), b"cache misses") + blocks)
        experiment = self.convert(exe, "profile")
        for each in self.viewers():
            self.assertEqual(each.functions(experiment)["<Total>"], (0, 0, 45))
            misses = self.counter(each, experiment, "cache_misses")
            self.assertEqual(misses, {"<Total>": 430, **SAMPLES})
            runs = self.counter(each, experiment, "blocks")
            self.assertEqual(runs, {"<Total>": 2**40 + 5, "a": 5, "c": 2**40})

    def test_a_missing_rate_gives_a_counter_until_it_is_supplied(self):
        exe, run = self.program()
        for write in layouts.gnu, layouts.old_bsd:
            self.write("profile", write(run.but(rate=0)))
            experiment = self.convert(exe, "profile")
            for each in self.viewers():
                self.assertEqual(each.functions(experiment)["<Total>"].self, 0)
                self.assertEqual(self.counter(each, experiment, "samples")["c"], 400)
                self.assertIn("--rate", each.header(experiment))
            self.assert_shown(self.convert("--rate", "100", exe, "profile"))

    def test_a_stated_rate_is_corrected_even_to_a_fraction(self):
        exe, run = self.program()
        self.write("profile", layouts.gnu(run))
        self.assertEqual(self.info("--rate=18.2", "profile")["rate"], 18.2)
        experiment = self.convert("--rate", "18.2", exe, "profile")
        for each in self.viewers():
            self.assertEqual(each.functions(experiment)["c"].self, round(400 / 18.2, 3))
            self.assertIn("at 18.2 Hz", each.header(experiment))

    def test_ktrace_with_several_processes(self):
        exe, run = self.program()
        texts = layouts.ktrace_texts(run)
        records = [(pid, text) for text in texts for pid in (31, 32, 33)]
        self.write("ktrace.out", layouts.ktrace_of(run, records[:-1]))
        done = self.gp_gmon("-o", "sum.er", exe, "ktrace.out")
        self.assertRegex(done.stderr, "1 incomplete set .* prog, pid 33")
        self.assert_shown(self.dir / "sum.er", scale=2)

        experiment = self.convert("--per-file", exe, "ktrace.out")
        for each in self.viewers():
            rows = each.rows(experiment, "-thread_select", "2", "-functions")
            self.assertEqual(rows["<Total>"], (4.3, 4.3, 45))
            header = each.header(experiment)
            self.assertIn("Thread 2 is ktrace.out (prog, pid 32)", header)
            self.assertRegex(header, "incomplete set")
            self.assertRegex(header, "Nov 1[45] .* 2023")

        self.write("ktrace.out", layouts.ktrace_of(run, records[:-3]))
        self.refuse("ktrace.out: .*pid 31 are incomplete", exe, "ktrace.out")

    def test_a_large_file_with_holes(self):
        samples = {4 * 2048 * page + 4: 1 for page in (0, 1, 500, 1999)}
        run = layouts.Run(0, 4 * 2048 * 2000, samples, [(9, 16, 5)])
        content = layouts.ld_profile(run, unused_slots=100000)
        with open(self.dir / "profile", "wb") as file:
            file.truncate(len(content))
            for start in range(0, len(content), 4096):
                if (page := content[start : start + 4096]).strip(b"\0"):
                    os.pwrite(file.fileno(), page, start)
        info = self.info("profile")
        self.assertEqual((info["samples"], info["calls"]), (4, 5))

    def test_cut_files_are_refused_with_the_offset(self):
        exe, run = self.program()
        for write in layouts.gnu, layouts.bsd, layouts.ld_profile, layouts.ktrace:
            self.write("profile", write(run)[:1000])
            self.refuse("profile: the file is cut short at offset 1000", exe, "profile")
        self.write("profile", gzip.compress(layouts.gnu(run))[:-9])
        self.refuse("profile: the gzip data is cut short", exe, "profile")

    def test_a_batch_tells_profiles_from_other_files(self):
        _, run = self.program()
        others = {
            "zeros": bytes(4096),
            "noise": random.Random(1).randbytes(4096),
            "notes": b"gmon.out is written at exit\n",
            "table": struct.pack("<1024I", *range(0, 4096, 4)),
            "old-header": layouts.old_bsd(run)[:100],
            "system-calls": layouts.ktrace_of(run, []),
        }
        bad = {
            "apple": b"\xbf\xba\xef\xbe" + bytes(60),
            "cut.gz": gzip.compress(layouts.bsd(run))[:-9],
            "killed.smp": layouts.watcom(run)[:-8],
        }
        good = {name: write(run) for name, write in layouts.COMPLETE.items()}
        bad["other-word-size"] = good.pop("ktrace-i386")
        for name, content in {**others, **bad, **good}.items():
            self.write(f"in/{name}", content)
        command = "--batch", "out", "--json", "--exe-path", ".", "in"
        lines = map(json.loads, self.gp_gmon(*command, status=1).stdout.splitlines())
        found = {
            os.path.basename(x["profile"]): x["status"] for x in lines if "profile" in x
        }
        expected = {**dict.fromkeys(bad, "failed"), **dict.fromkeys(good, "converted")}
        self.assertEqual(found, expected)


class RealWriters(Formats):
    def test_gmon_sum(self):
        exe, profile = programs.example()
        command = ["gprof", "-s", exe, profile, profile]
        subprocess.run(command, cwd=self.dir, check=True, capture_output=True)
        twice = gmon.read(profile)
        twice.bins += twice.bins
        twice.arcs *= 2
        experiment = self.convert(exe, "gmon.sum")
        self.assert_exact(experiment, exe, twice)
        original = self.convert(exe, profile, profile, name="twice.er")
        for each in self.viewers():
            self.assertEqual(each.functions(experiment), each.functions(original))

    def ld_profile(self, soname, source, *flags, runs=1):
        """Return the profile, and its seconds as read here."""
        exe = self.dir / "caller"
        command = ["gcc", "-o", exe, self.write("caller.c", source), *flags]
        subprocess.run(command, check=True)
        settings = {"LD_PROFILE": soname, "LD_PROFILE_OUTPUT": str(self.dir)}
        for _ in range(runs):
            subprocess.run([exe], env=settings, cwd=self.dir, check=True)
        profile = self.dir / f"{soname}.profile"
        data = profile.read_bytes()
        size, rate = struct.unpack_from("<II", data, 40)
        return profile, sum(struct.unpack_from(f"<{size}H", data, 64)) / rate

    def test_ld_profile_of_our_library(self):
        library = self.dir / "libwork.so"
        source = self.write("work.c", LIBRARY)
        options = ["-gdwarf-4", "-shared", "-fPIC", "-Wl,-soname,libwork.so"]
        subprocess.run(["gcc", *options, "-o", library, source], check=True)
        link = library, f"-Wl,-rpath,{self.dir}"
        profile, seconds = self.ld_profile("libwork.so", CALLER, *link, runs=2)
        self.assertGreater(seconds, 0)
        experiment = self.convert(library, profile)
        for each in self.viewers():
            rows = each.functions(experiment)
            self.assertAlmostEqual(rows["<Total>"].self, seconds, 3)
            self.assertGreater(rows["hidden"].self, 0.8 * seconds)
            self.assertEqual((rows["outer"].calls, rows["inner"].calls), (100, 700))
            self.assertEqual(each.edges(experiment, "calls")["outer", "inner"], 700)
            self.assertGreater(each.lines(experiment)["hidden", 3].self, 0)
        self.refuse("does not belong", programs.example("-static")[0], profile)

    def test_ld_profile_loses_its_timer_to_pg(self):
        profile, seconds = self.ld_profile("libz.so.1", ZLIB_CALLER, "-lz", "-pg")
        self.assertEqual(seconds, 0)
        done = self.gp_gmon(self.linked_zlib(), profile)
        self.assertIn("built with -pg, which takes over the timer", done.stderr)

    def linked_zlib(self):
        linked = subprocess.check_output(["ldd", self.dir / "caller"], text=True)
        return re.search(r"libz\S* => (\S+)", linked)[1]

    def test_ld_profile_of_a_stripped_system_library(self):
        profile, seconds = self.ld_profile("libz.so.1", ZLIB_CALLER, "-lz")
        self.assertGreater(seconds, 0)
        experiment = self.convert(self.linked_zlib(), profile)
        for each in self.viewers():
            rows = each.functions(experiment)
            self.assertAlmostEqual(rows["<Total>"].self, seconds, 3)
            self.assertEqual(rows["adler32"].calls, 300)
