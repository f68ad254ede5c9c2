# SPDX-License-Identifier: GPL-3.0-or-later
"""Writers other than a C library: for firmware, and for programs without -pg."""

import json
import os
import re
import subprocess

from lib import gmon, layouts, programs, targets
from lib.case import Case

CALLERS = """
volatile long sink;
void leaf (long turns) { for (long i = 0; i < turns; i++) sink += i; }
void heavy (void) { leaf (600000000); sink++; }
void light (void) { for (int i = 0; i < 1000; i++) leaf (100000); }
int main (void) { heavy (); light (); }
"""


class Writer(Case):
    def assert_times(self, experiment, expected):
        for each in self.viewers():
            rows = each.functions(experiment)
            shown = {name: row.self for name, row in rows.items() if row.self}
            total = round(sum(expected.values()), 6)
            self.assertEqual(shown, {"<Total>": total, **expected})

    def batch(self, *args, status=0):
        done = self.gp_gmon("--batch", "out", "--json", *args, status=status)
        return [json.loads(line) for line in done.stdout.splitlines()]


class Firmware(Writer):
    def setUp(self):
        super().setUp()
        self.exe, self.at = programs.firmware(self.dir, name="builds/board.elf")
        self.samples = {self.at["idle"]: 6000, self.at["work"] + 2: 3000}
        self.times = {"idle": 6, "work": 3}

    def run_of(self, samples, **changes):
        """As OpenOCD takes it without a range: from sample to sample."""
        run = layouts.Run(min(samples), max(samples) + 1, samples, rate=1000, word=4)
        return run.but(**changes)

    def clusters(self, samples):
        return self.write("in/p", layouts.openocd_clusters(self.run_of(samples)))

    def test_a_named_program_is_taken_with_a_note(self):
        done = self.gp_gmon("-o", "run.er", self.exe, self.clusters(self.samples))
        self.assertRegex(done.stderr, "^[^\n]*Nothing in the profile shows[^\n]*\n$")
        self.assert_times(self.dir / "run.er", self.times)

    def test_a_count_that_is_split_over_records(self):
        profile = self.clusters({self.at["idle"]: 2 * 65535 + 100})
        done = self.gp_gmon("-o", "run.er", self.exe, profile)
        self.assertNotIn("65535", done.stderr)
        self.assert_times(self.dir / "run.er", {"idle": 131.17})

    def test_a_full_bin_is_reported(self):
        run = self.run_of({**self.samples, self.at["idle"]: 65535})
        profile = self.write("p", layouts.openocd(run))
        self.assertIn("65535 in 1 bin", self.gp_gmon(self.exe, profile).stderr)

    def test_samples_in_rom_or_of_a_halted_core(self):
        for address in 0x1FFF0100, 0x100, 0xFFFFFFFF, 0xFFFFFFFE:
            profile = self.clusters({address: 20000, **self.samples})
            experiment = self.convert(self.exe, profile)
            self.assert_times(experiment, {**self.times, "<Unknown>": 20})

    def test_samples_of_a_larger_build(self):
        profile = self.clusters({**self.samples, self.at["end"] + 200: 20000})
        self.refuse("outside the program's code", self.exe, profile)

    def test_one_address_gives_no_load_bias(self):
        for address in 0x10000, 0x30000000, self.at["idle"] + 0x100000:
            self.refuse("does not belong", self.exe, self.clusters({address: 9}))

    def test_wide_bins_without_evidence_are_shown_as_a_range(self):
        run = self.run_of({**self.samples, self.at["in_ram"]: 1})
        done = self.gp_gmon(
            "-o", "run.er", self.exe, self.write("p", layouts.openocd(run))
        )
        self.assertRegex(done.stderr, "9000 are shown by range.*FILE START END")
        flash = [name for name, at in self.at.items() if at < self.at["end"]]
        shown = f"idle..{max((n for n in flash if '$' not in n), key=self.at.get)}"
        self.assert_times(self.dir / "run.er", {shown: 9, "in_ram": 0.001})
        folded = self.gp_gmon("--folded", "-", self.exe, "p").stdout
        self.assertIn(f"{shown} 9000000\n", folded)

        cured = run.but(samples=self.samples, low=self.at["first"], high=self.at["end"])
        self.write("p", layouts.openocd(cured))
        self.assert_times(self.convert(self.exe, "p"), self.times)

    def test_wide_bins_go_to_the_functions_that_ran(self):
        arcs = [(self.at["_start"] + 8, self.at["work"], 2)]
        run = layouts.Run(self.at["first"], self.at["_start"], {}, arcs, 1000, 4)
        bins = layouts.histogram_record(run, run.pack("H", 500))
        self.write("p", layouts.tagged(run, bins, layouts.arc_records(run)))
        done = self.gp_gmon("-o", "run.er", self.exe, "p")
        self.assertIn("500 of their samples went to the functions", done.stderr)
        self.assert_times(self.dir / "run.er", {"work": 0.5})

    def test_text_mode_of_windows(self):
        samples = {**self.samples, self.at["first"]: 0x0A0D, self.at["_start"]: 10}
        content = layouts.openocd(self.run_of(samples))
        self.write("p", content.replace(b"\n", b"\r\n"))
        expected = {**self.times, "first": 2.573, "_start": 0.01}
        self.assert_times(self.convert(self.exe, "p"), expected)

    def test_a_hosted_program_is_no_candidate(self):
        exe, at = programs.firmware(self.dir, start=0x1100, name="low/board.elf")
        profile = self.clusters({at["idle"]: 5, at["work"]: 9})
        hosted = self.write("in/tool", programs.example()[0].read_bytes())
        self.refuse("profile is of firmware", hosted, profile)
        (line,) = self.batch("in", "--exe-path", "low")
        self.assertEqual(line["executable"], str(exe))

    def test_a_batch_does_not_guess_between_builds(self):
        self.clusters(self.samples)
        programs.firmware(self.dir, "thumbv6m-none-eabi", name="in/other.elf")
        (line,) = self.batch("in", "--exe-path", "builds", status=1)
        self.assertIn("ambiguous: it has only samples", line["error"])

    def test_each_build_is_kept_with_its_profiles(self):
        self.clusters(self.samples)
        beside = self.write(f"in/{self.exe.name}", self.exe.read_bytes())
        programs.firmware(self.dir, "thumbv6m-none-eabi", name=f"old/{self.exe.name}")
        (line,) = self.batch("in", "--exe-path", "old")
        self.assertEqual(line["executable"], str(beside))
        self.assertIn("fits too", " ".join(line["notes"]))

    def test_a_stray_arc_among_few(self):
        names = ["first", "idle", "work", "in_ram", "_start"]
        names += [f"unused{n}" for n in range(1, 5)]
        arcs = [(self.at["_start"] + 8, self.at[name], 2) for name in names]
        arcs += [(self.at["_start"] + 8, self.at["end"] - 2, 5)]
        run = layouts.Run(self.at["first"], self.at["end"], self.samples, arcs, word=4)
        self.write("p", layouts.cortex_m(run))
        self.assertIn("1 stray arc", self.gp_gmon("-o", "run.er", self.exe, "p").stderr)
        for each in self.viewers():
            rows = each.functions(self.dir / "run.er")
            self.assertEqual((rows["<Total>"].calls, rows["<Unknown>"].calls), (23, 5))

    def test_no_advice_about_shared_libraries(self):
        arcs = [(self.at["_start"] + 8, self.at["work"], 2)]
        run = layouts.Run(self.at["first"], self.at["end"], {}, arcs, word=4)
        for write in layouts.cortex_m, layouts.bsd:
            done = self.gp_gmon(self.exe, self.write("p", write(run)))
            self.assertIn("calls but no samples", done.stderr)
            self.assertNotIn("shared libraries", done.stderr)


class SampledArcs(Writer):
    def setUp(self):
        super().setUp()
        self.exe = self.dir / "app"
        command = ["gcc", "-O1", "-fno-inline", "-g", "-o", self.exe]
        subprocess.run([*command, self.write("app.c", CALLERS)], check=True)

    def constructed(self):
        """Of 1,000 samples in leaf, 100 have a caller in another file."""
        hot = programs.instructions(self.exe, "leaf")[3][0]
        arcs = []
        for caller, count in ("heavy", 700), ("light", 200):
            code = programs.instructions(self.exe, caller)
            after = next(b[0] for a, b in zip(code, code[1:]) if "<leaf>" in a[1])
            arcs.append((after, hot, count))
        return layouts.Run(0, 0, {hot: 1000}, arcs, rate=1000)

    def test_arcs_are_time_and_not_calls(self):
        for write, options in (layouts.stackprof, []), (
            layouts.opgprof,
            ["--rate=1000"],
        ):
            self.write("p", write(self.constructed()))
            experiment = self.convert(*options, self.exe, "p")
            for each in self.viewers():
                rows, edges = each.functions(experiment), each.edges(experiment)
                self.assertEqual(rows["<Total>"], (1, 1, 0))
                self.assertEqual(edges["heavy", "leaf"], 0.7)
                self.assertEqual(edges["light", "leaf"], 0.2)
                self.assertEqual(edges["<Total>", "leaf"], 0.1)
            self.assertNotIn("call count", (experiment / "log.xml").read_text())

    def test_another_event_is_a_counter(self):
        self.write("p", layouts.stackprof(self.constructed(), b"cycles"))
        experiment = self.convert(self.exe, "p")
        for each in self.viewers():
            rows = dict(each.table(experiment, "-functions", metrics="i.cycles"))
            self.assertEqual((rows["leaf"], rows["heavy"]), ([1000], [700]))

    def test_real_eu_stackprof(self):
        tool = os.environ.get("GP_GMON_STACKPROF")
        if not tool:
            self.skipTest("GP_GMON_STACKPROF does not name eu-stackprof")
        (self.dir / "in").mkdir()
        done = subprocess.run(
            [tool, "-g", "-o", "in", "--", self.exe],
            cwd=self.dir,
            env={},
            capture_output=True,
            text=True,
        )
        if "perf_event_open" in done.stderr and done.returncode:
            self.skipTest("this system does not allow perf events")
        notes = subprocess.check_output(["readelf", "-n", self.exe], text=True)
        build_id = re.search(r"Build ID: (\w+)", notes)[1]
        profile = self.dir / f"in/gmon.{build_id}.out"
        sampled = gmon.read_stackprof(profile)

        experiment, name_at = self.convert(profile), programs.symbols(self.exe).name_at
        under = {"heavy": 0, "light": 0}
        for site, callee, count in sampled.arcs:
            if name_at(callee) == "leaf":
                under[name_at(site)] += count
        self.assertGreater(under["heavy"], under["light"])
        for each in self.viewers():
            total, edges = each.functions(experiment)["<Total>"], each.edges(experiment)
            self.assertEqual((total.self, total.calls), (round(sampled.seconds, 3), 0))
            for caller, count in under.items():
                self.assertAlmostEqual(edges[caller, "leaf"], count / sampled.rate, 3)

        self.refuse("build id", programs.example()[0], profile)
        moved = self.write("builds/far/renamed", self.exe.read_bytes())
        self.exe.unlink()
        (line,) = self.batch(profile, "--exe-path", "builds")
        self.assertEqual(line["executable"], str(moved))


class Cygwin(Writer):
    def setUp(self):
        super().setUp()
        self.target = targets.unpack("win64", self.dir / "in")
        self.target.gmon.unlink()
        self.at = self.target.symbols.address
        self.text = layouts.Run(0x140001000, self.at["etext"])

    def test_ssp_counts_instructions(self):
        main, dll = self.at["main"], 0x7FFB12340000
        arcs = [(self.at["__tmainCRTStartup"] + 9, main, 1)]
        arcs += [(main + 20, dll + 16 * n, 3) for n in range(9)]
        arcs += [(dll + 5, dll + 800, 2)]
        run = self.text.but(samples={main + 8: 30000}, arcs=arcs)
        for high in run.high, run.high - 7:
            self.write("in/gmon.out", layouts.ssp(run.but(high=high)))
            experiment = self.convert(self.target.exe, "in/gmon.out")
            for each in self.viewers():
                metrics = "e.totalcpu:e.instructions:e.calls"
                rows = dict(each.table(experiment, "-functions", metrics=metrics))
                self.assertEqual(rows["<Total>"], [0, 30000, 30])
                self.assertEqual(rows["main"], [0, 30000, 1])
        self.assertEqual(self.batch("in")[0]["samples"], 30000)

    def test_profiler_takes_the_text_as_it_was_loaded(self):
        bias = 0x7FF500000000
        samples = {self.at["main"] + 8 + bias: 250}
        run = layouts.Run(self.text.low + bias, self.text.high + bias, samples, [], 500)
        self.write("in/gmon.out.77", layouts.cygwin_profiler(run))
        (line,) = self.batch("in")
        self.assertEqual(line["notes"], [])
        self.assert_times(self.dir / line["experiment"], {"main": 0.5})
