# SPDX-License-Identifier: GPL-3.0-or-later
"""Samples on the right instruction, and calls on the right caller and line."""

import re
import subprocess

from lib import gmon, programs
from lib.case import Case


def line_of(source, mark):
    lines = source.read_text().splitlines()
    return next(
        number for number, line in enumerate(lines, 1) if f"/* {mark} */" in line
    )


class Instructions(Case):
    def annotated(self, viewer, experiment, view, function):
        """{first word of a line of -source or -disasm: its self time}."""
        text = viewer.text(experiment, "-metrics", "e.totalcpu", view, function)
        pattern = r"^(?:##)? *(\d+\.\d+) +(?:\[ *[\d?]+\] +(\w+):|(\d+)\.)"
        return {
            a or n: float(time)
            for time, a, n in re.findall(pattern, text, re.M)
            if float(time)
        }

    def test_each_sampled_instruction_has_its_time(self):
        exe, _ = programs.example()
        starts = [address for address, _ in programs.instructions(exe, "heavy")]
        profile, expected = programs.symbols(exe).empty_profile(), {}
        for address in starts:
            if len(profile.sample(address, 0).bins) > len(expected):
                expected[f"{address:x}"] = (len(expected) + 1) / 100
                profile.sample(address, len(expected))
        experiment = self.convert(exe, self.write("gmon.out", profile.encode()))
        del expected[f"{starts[0]:x}"]  # Its bin may start in the previous function.
        for viewer in self.viewers():
            shown = self.annotated(viewer, experiment, "-disasm", "heavy")
            last = max(expected)  # And this one's may end in the next.
            self.assertEqual(
                {a: shown.get(a) for a in expected if a != last},
                {a: time for a, time in expected.items() if a != last},
            )

    def test_lines_in_indexed_dwarf(self):
        source = programs.SOURCES / "hot_lines.c"
        for compiler, *flags in [["clang"], ["gcc", "-gsplit-dwarf"]]:
            pair = programs.profiled(source, "-gdwarf-5", *flags, compiler=compiler)
            experiment = self.convert(*pair)
            self.assert_exact(experiment, *pair)
            for viewer in self.viewers():
                lines = viewer.lines(experiment)
                self.assertGreater(
                    lines["main", line_of(source, "single call")].total, 0
                )

    def test_hot_lines_and_calling_lines(self):
        source = programs.SOURCES / "hot_lines.c"
        exe, profile = programs.profiled(source)
        experiment, total = self.convert(exe, profile), gmon.read(profile).seconds
        for viewer in self.viewers():
            lines = viewer.lines(experiment, metrics="e.totalcpu:i.totalcpu:i.calls")
            for mark, calls in [("repeated call", 3), ("single call", 1)]:
                row = lines["main", line_of(source, mark)]
                self.assertEqual(row.calls, calls)
                self.assertAlmostEqual(row.total, total * calls / 4, delta=0.011)
            shown = self.annotated(viewer, experiment, "-source", "spin")
            self.assertAlmostEqual(sum(shown.values()), total, delta=0.011)
            first = line_of(source, "first loop")
            self.assertGreater(
                sum(shown.get(str(first + i), 0) for i in range(2)), total / 3
            )


class Callers(Case):
    def calling_lines(self, viewer, experiment):
        rows = viewer.lines(experiment, metrics="e.calls:i.totalcpu:i.calls")
        return {
            place: row.calls - row.self
            for place, row in rows.items()
            if row.calls > row.self
        }

    def tiny_callers(self, *flags):
        lines = ["volatile int sink;", "void leaf (void) { sink++; }"]
        lines += [f"int c{i} (void) {{ leaf (); return 0; }}" for i in range(32)]
        lines += ["int main (void) { for (int i = 0; i < 32; i++) {"]
        lines += [f"if (i <= {i}) c{i} ();" for i in range(32)] + ["} }"]
        source = self.write("tiny.c", "\n".join(lines))
        exe = programs.compile_to(
            self.dir / "tiny", source, "-Os", "-fno-ipa-icf", *flags
        )
        experiment = self.convert(exe, programs.run(exe))
        expected = {(f"c{i}", 3 + i): i + 1 for i in range(32)}
        expected |= {("main", 36 + i): 2 * (i + 1) for i in range(32)}
        for viewer in self.viewers():
            self.assertEqual(self.calling_lines(viewer, experiment), expected)

    def test_tiny_callers_with_fentry(self):
        self.tiny_callers("-mfentry", "-no-pie", "-fno-pie")

    def test_tiny_callers_in_a_pie(self):
        self.tiny_callers()

    def test_callers_in_one_bucket_share_by_their_own_calls(self):
        exe = self.dir / "packed"
        text = ".globl main\n.section .note.GNU-stack\n.text\n.p2align 4\n" + "".join(
            f".type {name},@function\n{name}: {body}\nret\n.size {name},.-{name}\n"
            for name, body in [
                ("a", "call leaf"),
                ("b", "call leaf"),
                ("leaf", "call mcount@PLT"),
                ("main", ".skip 32,0x90\ncall a\n.skip 16,0x90\ncall b"),
            ]
        )
        symbols = programs.symbols(
            programs.compile_to(exe, self.write("packed.s", text), "-g0")
        )
        at, profile = symbols.address, symbols.empty_profile()
        profile.call(at["main"] + 37, at["a"] + 5, 30).call(
            at["main"] + 58, at["b"] + 5, 10
        ).call(at["a"] + 5, at["leaf"] + 5, 40)
        experiment = self.convert(exe, self.write("gmon.out", profile.encode()))
        for viewer in self.viewers():
            edges = viewer.edges(experiment, "calls")
            self.assertEqual((edges["a", "leaf"], edges["b", "leaf"]), (30, 10))

    def test_tail_and_indirect_calls(self):
        source = programs.SOURCES / "tail_calls.c"
        experiment = self.convert(*programs.profiled(source, "-O2"))
        for viewer in self.viewers():
            lines = self.calling_lines(viewer, experiment)
            self.assertEqual(lines.pop(("main", line_of(source, "tail call"))), 2)
            self.assertEqual(lines.pop(("main", line_of(source, "indirect call"))), 1)
            self.assertEqual(list(lines.values()), [1, 1, 1])

    def test_gmon_sum_keeps_callers(self):
        exe, profile = programs.example()
        subprocess.run(["gprof", "-s", exe, profile], cwd=self.dir, check=True)
        summed, raw = self.convert(exe, "gmon.sum", name="sum.er"), self.convert(
            exe, profile
        )
        for viewer in self.viewers():
            self.assertEqual(viewer.functions(summed), viewer.functions(raw))


class Parts(Case):
    def check(self, *flags):
        source = programs.SOURCES / "parts.c"
        experiment = self.convert(*programs.profiled(source, "-O2", "-fopenmp", *flags))
        for viewer in self.viewers():
            rows, edges = viewer.functions(experiment), viewer.edges(experiment)
            bodies = {name.split(".")[0]: name for name in rows if "._omp_fn." in name}
            inlined = bodies.get("inlined") or bodies["main"]
            for parent, part in [
                ("checked", "checked.cold"),
                ("parallel", bodies["parallel"]),
                ("main", inlined),
            ]:
                self.assertGreater(rows[part].total, 0)
                self.assertAlmostEqual(
                    edges[parent, part], rows[part].total, delta=0.002
                )
            self.assertGreater(rows["main"].total, 0.9 * rows["<Total>"].total)

    def test_parts_are_under_their_parents(self):
        self.check()

    def test_parts_in_a_static_program(self):
        self.check("-static", "-Wl,--no-warnings")

    def test_a_part_without_samples_passes_on_its_callees_time(self):
        source = self.write(
            "cold.c",
            """volatile int sink;
            __attribute__ ((noinline, cold)) void rare (void) { sink++; }
            __attribute__ ((noinline)) void usual (void)
            { if (sink == 0) rare (); sink++; }
            int main (void) { usual (); sink++; }""",
        )
        exe = programs.compile_to(self.dir / "exe", source, "-O2")
        symbols, arcs = programs.symbols(exe), gmon.read(programs.run(exe)).arcs
        profile = symbols.empty_profile(arcs=arcs)
        profile.sample(symbols.address["rare"] + 5, 100)
        experiment = self.convert(exe, self.write("gmon.out", profile.encode()))
        for viewer in self.viewers():
            rows = viewer.functions(experiment)
            for name in ["main", "usual", "usual.cold", "rare"]:
                self.assertEqual(rows[name].total, 1, name)
