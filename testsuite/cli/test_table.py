# SPDX-License-Identifier: GPL-3.0-or-later
"""The table of a profile: as --json prints it, and as an experiment stores it."""

import json
import random
import tarfile
from pathlib import Path

from lib import gmon, programs
from lib.case import Case

CALLS = {("main", "solve"): 3, ("solve", "step"): 700, ("step", "step"): 9}

FLAT_PROFILE = """\
Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
 75.00      3.00     3.00        4   750.00   750.00  solve
 25.00      4.00     1.00                             library
"""


class TableCase(Case):
    def table(self, *args):
        return json.loads(self.gp_gmon("--json", *args).stdout)

    @staticmethod
    def by_name(table):
        return {function["name"]: function for function in table["functions"]}


class Json(TableCase):
    def test_totals_functions_and_edges(self):
        self.generate(CALLS, {"step": 30, "solve": 10, "main": 2})
        table = self.table()
        totals = [table[key] for key in ("samples", "seconds", "calls", "unit")]
        self.assertEqual(totals, [42, 0.42, 712, "seconds"])
        self.assertRegex(table["notes"][0], "^Measured: ")
        columns = ("name", "self", "inclusive", "calls")
        self.assertEqual(
            [tuple(row[key] for key in columns) for row in table["functions"]],
            [
                ("step", 0.3, 0.3, 709),
                ("solve", 0.1, 0.4, 3),
                ("main", 0.02, 0.42, None),
            ],
        )
        names = [row["name"] for row in table["functions"]]
        self.assertEqual(
            {
                (names[e["caller"]], names[e["callee"]]): e["calls"]
                for e in table["edges"]
            },
            CALLS,
        )

    def test_it_is_an_export_and_every_experiment_carries_it(self):
        self.generate(CALLS, {"step": 30})
        alone = self.gp_gmon("--json").stdout
        self.assertEqual(list(self.dir.glob("*.er")), [])
        self.assertEqual(self.gp_gmon("--json", "-o", "run.er").stdout, alone)
        self.assertEqual(self.gp_gmon("--json", "run.er").stdout, alone)
        self.refuse("cannot take two exports", "--json", "--folded", "-")

    def test_the_stored_table_is_as_private_as_the_program(self):
        self.generate(CALLS, {"step": 30})
        (self.dir / "a.out").chmod(0o700)
        stored = self.convert() / "gp-gmon.table.json"
        self.assertEqual(stored.stat().st_mode & 0o077, 0)

    def test_the_stored_table_is_as_private_as_the_symbols(self):
        self.generate(CALLS, {"step": 30})
        symbols = self.dir / "symbols"
        symbols.write_bytes((self.dir / "a.out").read_bytes())
        symbols.chmod(0o600)
        stored = self.convert("--symbols", symbols) / "gp-gmon.table.json"
        self.assertEqual(stored.stat().st_mode & 0o077, 0)

    def test_random_graphs_with_cycles_agree_with_the_viewers(self):
        for seed in range(3):
            chance = random.Random(seed)
            names = ["main"] + [f"f{i}" for i in range(12)]
            calls = {
                (chance.choice(names[:i]), names[i]): chance.randint(1, 900)
                for i in range(1, len(names))
            }
            for _ in range(10):
                calls[tuple(chance.choices(names[1:], k=2))] = chance.randint(1, 900)
            self.generate(calls, {name: chance.randint(1, 99) for name in names})
            rows = self.by_name(self.table("-O", "run.er"))
            for viewer in self.viewers():
                shown = viewer.functions(self.dir / "run.er")
                self.assertEqual(set(shown) - {"<Total>", ""}, set(rows))
                for name, row in rows.items():
                    self.assertEqual(row["calls"] or 0, shown[name].calls)
                    self.assertAlmostEqual(row["self"], shown[name].self, delta=0.001)
                    self.assertAlmostEqual(
                        row["inclusive"], shown[name].total, delta=0.001
                    )

    def test_lines_and_files_agree_with_the_viewers(self):
        exe, profile = programs.example()
        table = self.table("-o", "run.er", exe, profile)
        self.assertEqual(table["calls"], gmon.read(profile).calls)
        self.assertEqual(
            self.by_name(table)["leaf"]["file"], str(programs.WORKLOADS / "cross.c")
        )
        self.assertTrue(table["lines"])
        for viewer in self.viewers():
            shown = viewer.lines(self.dir / "run.er")
            for line in table["lines"]:
                name = table["functions"][line["function"]]["name"]
                self.assertAlmostEqual(
                    line["self"], shown[name, line["line"]].self, delta=0.001
                )

    def test_a_flat_profile_has_no_inclusive_times(self):
        table = self.table(self.write("flat.txt", FLAT_PROFILE))
        rows = self.by_name(table)
        self.assertEqual([rows[name]["calls"] for name in rows], [4, None])
        for key in "inclusive", "inclusive_min", "inclusive_max":
            self.assertEqual([rows[name][key] for name in rows], [None, None])
        self.assertNotIn("shared among", " ".join(table["notes"]))

    def test_inlined_functions_are_marked_and_have_no_calls(self):
        sources = programs.SOURCES / "inlined.cc", programs.SOURCES / "inlined_parts.cc"
        exe, profile = programs.profiled(*sources, "-O2", "-finline", compiler="g++")
        sampled = gmon.read(profile)
        for start, end, name in programs.symbols(exe).functions:
            for address in range(start, end, 4) if name.startswith("_Z4work") else ():
                sampled.sample(address)
        table = self.table("--inline", exe, self.write("sampled", sampled.encode()))
        inlined = [row.get("inlined", False) for row in table["functions"]]
        self.assertIn(True, inlined)
        for row in table["functions"]:
            self.assertFalse(row.get("inlined") and row["calls"] is not None)
        for edge in table["edges"]:
            self.assertEqual(edge["kind"] == "inlined", inlined[edge["callee"]])

    def test_any_path_stays_text(self):
        self.generate(CALLS, {"step": 30})
        name = 'a"\\\n\udcff\u00e9'
        (self.dir / "a.out").rename(self.dir / name)
        self.assertEqual(self.table(name)["program"], 'a"\\\n\\xff\u00e9')


class Stored(TableCase):
    SYMBOLS = (
        "_ZN2ns3hotIiEEvT_",
        "_Z1fi.isra.0",
        "_Z5caf\u00e9v",
        "__m_MOD_f",
        "MAIN__",
    )

    def stored(self):
        return self.dir / "run.er/gp-gmon.table.json"

    def assert_printed_again(self, *args):
        first = self.gp_gmon("--json", "-O", "run.er", *args).stdout
        self.assertEqual(self.gp_gmon("--json", "run.er").stdout, first)
        return first

    def generate_names(self):
        calls = {("main", symbol): 2 for symbol in (*self.SYMBOLS, "dgemm_")}
        self.generate(calls, dict.fromkeys(self.SYMBOLS[1:], 3))

    def test_it_holds_symbols(self):
        self.generate_names()
        self.assertIn('"void ns::hot<int>(int)"', self.assert_printed_again())
        self.assertIn('"_ZN2ns3hotIiEEvT_"', self.stored().read_text())
        self.assertNotIn("ns::hot", self.stored().read_text())
        self.assertIn('"name":"dgemm"', self.assert_printed_again("--short-names"))

    def test_a_symbol_that_is_not_text(self):
        self.generate({("main", "_Z3aXbv"): 2}, {"_Z3aXbv": 3})
        exe = self.dir / "a.out"
        exe.write_bytes(exe.read_bytes().replace(b"_Z3aXbv", b"_Z3a\xffbv"))
        self.assertIn(r'"a\\xffb()"', self.assert_printed_again())

    def test_real_programs_and_reports(self):
        inputs = programs.profiled(programs.SOURCES / "containers.cc", compiler="g++")
        self.assertIn('"operator new"', self.assert_printed_again(*inputs))
        self.assert_printed_again("--inline", "--short-names", *inputs, inputs[1])
        self.assert_printed_again(self.write("flat.txt", FLAT_PROFILE))

    def test_static_functions_of_one_name(self):
        part = "static int step () { return 0; } int %s () { return step (); }"
        main = "int a (), b (); int main () { return a () + b (); }"
        sources = [self.write(f"{name}.c", part % name) for name in "ab"]
        inputs = programs.profiled(self.write("main.c", main), *sources, "-O0")
        self.assertIn('"key":"a.c:step"', self.assert_printed_again(*inputs))

    def test_any_encoding_and_order_of_members(self):
        self.generate_names()
        printed = self.assert_printed_again()
        self.write("plain.json", printed)
        pretty = json.dumps(json.loads(printed), sort_keys=True, indent=2)
        lines = "\ufeff" + pretty.replace("\n", "\r\n")
        expected = self.gp_gmon("--compare", "--json", "plain.json", "run.er").stdout
        for encoding in "utf-8", "utf-16-le", "utf-16-be":
            self.write("plain.json", lines.encode(encoding))
            done = self.gp_gmon("--compare", "--json", "plain.json", "run.er")
            self.assertEqual(done.stdout, expected)

    def test_experiments_of_version_3(self):
        with tarfile.open(Path(__file__).parent / "../data/version-3.tar.xz") as old:
            old.extractall(self.dir)
        printed = sorted(self.dir.rglob("old.json"))
        self.assertEqual(len(printed), 2)
        for path in printed:
            done = self.gp_gmon("--json", path.with_suffix(".er"))
            self.assertEqual(done.stdout, path.read_text())

    def test_what_cannot_be_printed(self):
        self.generate_names()
        self.convert()
        self.refuse("--html does not go with", "--json", "--html", "a.html", "run.er")
        self.refuse("not an experiment", "--json", ".")
        whole = self.stored().read_text()
        for pattern, text in (
            ("damaged", whole[:-9]),
            ('"symbol" is', whole.replace('"symbol":"main"', '"symbol":7')),
            ('"style" is', whole.replace('"main"', '"main","style":8')),
            ('"callee" is', whole.replace('"callee":1,', '"callee":7,')),
            ("newer gp-gmon", whole.replace(":2,", ":3,", 1)),
        ):
            self.stored().write_text(text)
            self.refuse(f"^gp-gmon: run.er: .*{pattern}", "--json", "run.er")
        self.stored().unlink()
        self.refuse("has no table", "--json", "run.er")
