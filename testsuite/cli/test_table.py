"""The table of a profile: as --json prints it, and as a terminal shows it."""

import json
import random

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
    def generate(self, calls, samples):
        profile = programs.from_graph(self.dir / "a.out", calls, samples)
        self.write("gmon.out", profile.encode())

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
        self.assertEqual((self.dir / "run.er/gp-gmon.table.json").read_text(), alone)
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
