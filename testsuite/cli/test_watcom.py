# SPDX-License-Identifier: GPL-3.0-or-later
"""Open Watcom sample files, read back through the viewers."""

import json
import os
import re
import struct
import subprocess

from lib import layouts, programs
from lib.case import Case

MAIN = """
int leaf (int x) { return x * 3 + 1; }
int middle (int x) { return leaf (x) + 1; }
int other (int x) { return leaf (x) + 2; }
int deep (int x) { return x ? deep (x - 1) + 1 : 0; }
int main (void) { return middle (1) + other (2) + deep (3); }
"""
LIBRARY = "int helper (int x) { return x * 5 + 2; }\n"
BIAS = 0x70000000


class Watcom(Case):
    def setUp(self):
        super().setUp()
        self.exe = self.build("app/prog", MAIN, "-static", "-emain")
        self.library = self.build("app/libhelp.so", LIBRARY, "-shared")
        self.at = {
            name: programs.instructions(self.exe, name)[1][0]
            for name in ["leaf", "middle", "other", "deep", "main"]
        }
        self.at["helper"] = programs.symbols(self.library).address["helper"] + BIAS

    def build(self, name, source, *flags):
        """An i386 file with no C library, which is never run."""
        path = self.write(name + ".c", source).with_name(name.split("/")[-1])
        options = ["-m32", "-O0", "-gdwarf-4", "-fno-pic", "-nostdlib", *flags]
        subprocess.run(["gcc", *options, "-o", path, f"{path}.c"], check=True)
        return path

    def returns(self, caller, callee):
        """The return address of a call."""
        code = programs.instructions(self.exe, caller)
        return next(b[0] for a, b in zip(code, code[1:]) if f"<{callee}>" in a[1])

    def sampler(self, library=b"/gone/libhelp.so"):
        sampler = layouts.Sampler()
        sampler.load(b"/gone/prog", [0], main=True)
        sampler.load(library, [BIAS])
        return sampler

    def save(self, sampler, *names, path="app/run.smp"):
        for name in names:
            sampler.sample(self.at[name])
        return self.write(path, sampler.encode())

    def assert_times(self, experiment, expected, *commands):
        for each in self.viewers():
            rows = each.rows(experiment, *commands, "-functions")
            shown = {name: row.self for name, row in rows.items() if row.self}
            total = round(sum(expected.values()), 6)
            self.assertEqual(shown, {"<Total>": total, **expected})

    def timeline(self, experiment):
        """(milliseconds since the first, thread) for each clock packet."""
        packets = struct.iter_unpack("<4xIQ28x", (experiment / "profile").read_bytes())
        stamps = [(time, thread) for thread, time in packets]
        return [((time - stamps[0][0]) // 10**6, thread) for time, thread in stamps]

    def test_modules_are_found_beside_the_profile(self):
        profile = self.save(self.sampler(), "leaf", "helper", "helper", "main")
        expected = {"leaf": 0.01, "helper": 0.02, "main": 0.01}
        self.assert_times(self.convert(self.exe, profile, name="a.er"), expected)
        experiment = self.convert(profile)
        self.exe.unlink()
        self.library.unlink()
        self.assert_times(experiment, expected)
        for each in self.viewers():
            self.assertEqual(each.lines(experiment)["leaf", 2].self, 0.01)
            header = each.header(experiment)
            self.assertIn("4 samples, with their order and threads", header)
            self.assertNotIn("Estimated", header)

    def test_any_spelling_of_a_module_is_found(self):
        self.write("app/sub/libother.so", self.library.read_bytes())
        self.write("far/libfar.so", self.library.read_bytes())
        far = os.fsencode(self.dir / "far/libfar.so")
        for name in b"C:\\APP\\LIBHELP.SO", b"c:LibHelp.so", b"sub\\libother.so", far:
            profile = self.save(self.sampler(name), "helper")
            done = self.gp_gmon("--folded", "-", profile)
            self.assertEqual((done.stdout.split()[0], done.stderr), ("helper", ""))

    def test_a_missing_module_keeps_its_samples(self):
        self.library.unlink()
        profile = self.save(self.sampler(), "leaf", "helper", "helper")
        done = self.gp_gmon("-o", "run.er", profile)
        self.assertRegex(done.stderr, "2 of 3 samples .*Not found: /gone/libhelp.so")
        self.assert_times(self.dir / "run.er", {"leaf": 0.01, "<Unknown>": 0.02})
        self.exe.unlink()
        self.refuse("its program /gone/prog was not found", "-o", "x.er", profile)

    def test_only_object_files_are_modules(self):
        secret = self.write("secret", "00001000 T helper\n")
        os.mkfifo(self.dir / "fifo")
        for name in secret, self.dir / "fifo", self.dir, "../secret":
            profile = self.save(self.sampler(os.fsencode(name)), "leaf", "helper")
            done = self.gp_gmon("-O", "run.er", profile, timeout=20)
            self.assertRegex(done.stderr, "is not an ELF or PE program")
            self.assertEqual(len(list(self.dir.glob("run.er/archives/*"))), 1)

    def test_modules_at_one_address_get_no_samples(self):
        self.build("app/libnext.so", LIBRARY.replace("helper", "later"), "-shared")
        sampler = self.sampler()
        sampler.load(b"libnext.so", [BIAS])
        done = self.gp_gmon("-o", "run.er", self.save(sampler, "helper"))
        self.assertIn("the same addresses in turn", done.stderr)
        self.assert_times(self.dir / "run.er", {"<Unknown>": 0.01})

    def test_threads_share_one_clock(self):
        sampler = self.sampler()
        for period in range(300):
            sampler.sample(self.at["leaf" if period < 100 else "other"], 900)
            if 50 <= period < 250:
                sampler.sample(self.at["helper"], 40)
            if period == 120:
                sampler.flush()
        experiment = self.convert(self.save(sampler))
        expected = [(10 * n, 1) for n in range(300)]
        expected += [(10 * n, 2) for n in range(50, 250)]
        self.assertEqual(self.timeline(experiment), sorted(expected))

        self.assert_times(experiment, {"helper": 2}, "-thread_select", "2")
        first_second = ["-filters", "TSTAMP<=1005000000"]
        self.assert_times(experiment, {"leaf": 1, "helper": 0.5}, *first_second)
        for each in self.viewers():
            header = each.header(experiment)
            self.assertRegex(header, r"Duration: +3\.00")
            self.assertRegex(header, "Thread 2 is .*run.smp, thread 40")

    def test_stacks_are_the_recorded_ones(self):
        by = {
            name: [self.returns("main", name), self.returns(name, "leaf")]
            for name in ("middle", "other")
        }
        sampler = self.sampler()
        for name, stack, count in [
            ("leaf", by["middle"] + [self.at["leaf"] + 2], 5),
            ("leaf", by["other"] + [self.at["leaf"] + 2], 1),
            ("helper", by["other"], 2),
            ("other", by["other"], 3),
            ("leaf", None, 4),
        ]:
            for _ in range(count):
                sampler.sample(self.at[name], stack=stack)
            sampler.flush()
        experiment = self.convert(self.save(sampler))
        for each in self.viewers():
            edges = each.edges(experiment)
            self.assertEqual(
                {edge: round(100 * time) for edge, time in edges.items()},
                {
                    ("<Total>", "main"): 11,
                    ("<Total>", "leaf"): 4,
                    ("main", "middle"): 5,
                    ("main", "other"): 6,
                    ("middle", "leaf"): 5,
                    ("other", "leaf"): 1,
                    ("other", "helper"): 2,
                },
            )
            listing = each.text(experiment, "-metrics", "i.totalcpu", "-disasm", "main")
            charged = re.findall(r"^\W*(0\.0[1-9]0) .*call", listing, re.M)
            self.assertEqual(charged, ["0.050", "0.060"], listing)

    def test_a_deep_stack_is_truncated(self):
        sampler = self.sampler()
        again = self.returns("deep", "deep")
        for depth in 2046, 2047, 2048, 9000:
            stack = [self.returns("main", "deep")] + [again] * (depth - 1)
            sampler.sample(self.at["leaf"], stack=stack)
        experiment = self.convert(self.save(sampler))
        for each in self.viewers():
            rows = each.functions(experiment)
            self.assertEqual(rows["deep"].total, 0.04)
            self.assertEqual(rows["main"].total, 0.02)
            self.assertEqual(rows["<Truncated-stack>"].total, 0.02)

    def test_true_stacks_have_exact_ranges(self):
        sampler = self.sampler()
        for name in "middle", "middle", "other":
            stack = [self.returns("main", name), self.returns(name, "leaf")]
            sampler.sample(self.at["leaf"], stack=stack)
        table = json.loads(self.gp_gmon("--json", self.save(sampler)).stdout)
        (middle,) = (f for f in table["functions"] if f["name"] == "middle")
        self.assertEqual([middle["inclusive_min"], middle["inclusive_max"]], [0.02] * 2)

    def test_files_add_up_or_stay_apart(self):
        first = self.save(self.sampler(), "leaf", "helper")
        second = self.save(self.sampler(), "helper", path="app/next.smp")
        experiment = self.convert(first, second)
        self.assert_times(experiment, {"leaf": 0.01, "helper": 0.02})
        self.assertEqual(self.timeline(experiment), [(0, 1), (10, 1), (20, 1)])
        experiment = self.convert("--per-file", self.exe, first, second)
        self.assert_times(experiment, {"helper": 0.01}, "-thread_select", "2")
        self.assertEqual(self.timeline(experiment), [(0, 1), (10, 1), (0, 2)])

    def test_a_trace_does_not_mix_with_a_histogram(self):
        start = self.at["leaf"] - 1
        run = layouts.Run(start, start + 8, {start: 1})
        histogram = self.write("gmon.out", layouts.openocd(run))
        trace = self.save(self.sampler(), "leaf")
        for files in (histogram, trace), (trace, histogram):
            self.refuse("only one of them has a timeline", self.exe, *files)

    def test_a_given_bias_moves_the_program(self):
        sampler = self.sampler()
        sampler.sample(self.at["leaf"] + 0x100000)
        profile = self.save(sampler)
        self.assertIn("give --load-bias", self.gp_gmon("-o", "x.er", profile).stderr)
        experiment = self.convert("--load-bias", "0x100000", profile)
        self.assert_times(experiment, {"leaf": 0.01})

    def windows_program(self):
        """Return a PE file made by ld, and its sections' addresses."""
        exe = self.dir / "app/win.exe"
        self.build(
            "app/win.o",
            MAIN,
            "-c",
            "-g0",
            "-fno-ident",
            "-fno-asynchronous-unwind-tables",
        )
        link = ["ld", "-mi386pe", "-emain", "-o", exe, "app/win.o"]
        subprocess.run(link, cwd=self.dir, check=True)
        table = subprocess.check_output(["objdump", "-h", exe], text=True)
        found = re.findall(r"^ +\d+ \S+ +\w+ +(\w+)", table, re.M)
        return exe, [int(address, 16) for address in found]

    def test_a_relocated_windows_program(self):
        exe, sections = self.windows_program()
        leaf = programs.symbols(exe).address["leaf"]
        sampler = layouts.Sampler(55000, selector=0x1B)
        parts = [address + 0x230000 for address in sections]
        sampler.load(b"C:\\Work\\WIN.EXE", parts, main=True)
        sampler.load(b"C:\\WINDOWS\\kernel32.dll", [0x7C801000, 0x7C885000])
        for address in leaf + 0x230000, leaf + 0x230001, 0x7C801234:
            sampler.sample(address)
        profile = self.save(sampler)
        self.assert_times(self.convert(profile), {"leaf": 0.11, "<Unknown>": 0.055})
        self.refuse("does not belong to .*not an ELF file", self.exe, profile)

        sampler = layouts.Sampler()
        sampler.load(b"win.exe", [address + 0x1000 for address in sections], main=True)
        self.refuse("its section 1 elsewhere", exe, self.save(sampler, "leaf"))

    def test_another_elf_file_is_refused(self):
        sampler = self.sampler()
        for name in "leaf", "middle", "other", "main":
            for address, _ in programs.instructions(self.exe, name):
                sampler.sample(address)
        profile = self.save(sampler)
        self.convert(self.write("renamed", self.exe.read_bytes()), profile)
        rebuilt = self.build("new/prog", MAIN, "-static", "-emain", "-O2")
        self.refuse("not at an instruction", rebuilt, profile)
        self.refuse("was called prog", self.library, profile)
        self.refuse("was 32-bit", programs.example()[0], profile)

    def test_a_batch_finds_the_modules_by_name(self):
        for name in "ab":
            self.save(self.sampler(), "leaf", "helper", path=f"runs/{name}.smp")
        self.gp_gmon("--batch", "out", "--exe-path", "app", "runs")
        experiments = sorted(self.dir.glob("out/**/*.er"))
        self.assertEqual(len(experiments), 2)
        self.assert_times(experiments[1], {"leaf": 0.01, "helper": 0.01})

    def test_info(self):
        profile = self.save(self.sampler(), "leaf", "helper")
        info = json.loads(self.gp_gmon("--info", "--json", profile, self.exe).stdout)
        self.assertEqual(info["modules"], ["/gone/prog", "/gone/libhelp.so"])
        self.assertEqual((info["samples"], info["threads"], info["fits"]), (2, 1, True))
