# SPDX-License-Identifier: GPL-3.0-or-later
"""An export replaces only its like, and a batch never changes what it stored."""

import dataclasses
import gzip
import json
import os
import shutil
import subprocess

from lib import gmon, programs
from lib.case import GP_GMON, Case, tree


class WithProgram(Case):
    def setUp(self):
        super().setUp()
        exe, profile = programs.example()
        self.exe = self.write("in/prog", exe.read_bytes())
        self.profile = self.write("in/gmon.out", profile.read_bytes())

    def shell(self, script):
        subprocess.run(["sh", "-ec", script], cwd=self.dir, check=True)


class Exports(WithProgram):
    options = "--folded", "--pprof", "--html", "--text", "--callgrind"

    def test_no_other_file_is_replaced(self):
        self.shell(
            """tar -czf a.tgz in; tar -cf a.tar in; gzip -k in/gmon.out
            nm in/prog >listing; nm -S in/prog >sizes
            objcopy --only-keep-debug in/prog prog.debug
            gprof in/prog in/gmon.out >report.txt; ls in/* >list
            cp in/prog other"""
        )
        report = (self.dir / "report.txt").read_text()
        self.write("report.html", f"<!DOCTYPE html><pre>{report}</pre>")
        self.write("base.json", self.gp_gmon("--json", "in/prog", "in/gmon.out").stdout)
        table = json.loads((self.dir / "base.json").read_text())
        table["functions"] *= 500
        self.write("sorted.json", json.dumps(table, sort_keys=True, indent=2))
        self.write("solver.for", "      GOTO 10\n")
        self.write("kernel.cu", "__global__ void k () { }\n")
        self.write("sizes.h", "#define ROWS 5\n")
        self.write("points", "1 2\n3 4\n")
        self.write("blank", "\n")
        self.write("almost", "main;solve 5\n" * 20000 + "and a remark\n")
        self.write("quote.js", '// <meta name="generator" content="gp-gmon">\n')
        self.write("damaged.gz", b"\x1f\x8b\x08 cut")
        victims = [path for path in self.dir.iterdir() if path.is_file()]
        for victim in [*victims, "in/gmon.out.gz"]:
            for option in self.options:
                self.refuse("not replaced", option, victim, "in/prog", "in/gmon.out")
            self.refuse("not replaced", "--batch", "out", "--html", victim, "in")

    def test_nor_does_an_experiment_replace_one(self):
        operands = "in/prog", "in/gmon.out"
        self.convert(*operands)
        self.shell("tar -czf packed.er in; cp packed.er run.er/a.tgz; cp -r in in.er")
        for name in "packed.er", "run.er", "in.er":
            self.refuse(f"{name}: not replaced", "-O", name, *operands)

    def test_an_overview_whose_name_was_forgotten(self):
        self.shell("tar -czf a.tgz in; cp a.tgz b.tgz")
        for rest in ["b.tgz"], ["a.tgz", "b.tgz"]:
            self.refuse("a.tgz: not replaced", "--batch=out", "--html", "a.tgz", *rest)

    def test_an_export_replaces_only_its_own_format_or_an_empty_file(self):
        once = "in/prog", "in/gmon.out"
        for option in self.options:
            path = self.write("export", "")
            self.gp_gmon(option, path, *once)
            first = path.read_bytes()
            for other in set(self.options) - {option}:
                self.refuse("not an earlier export", other, path, *once)
            self.gp_gmon(option, path, *once, "in/gmon.out")
            self.assertNotEqual(path.read_bytes(), first)
            if option != "--pprof":
                path.write_bytes(b"\xef\xbb\xbf" + first.replace(b"\n", b"\r\n"))
                self.gp_gmon(option, path, *once)
                self.assertEqual(path.read_bytes(), first)
                path.write_bytes(gzip.compress(first))
                self.refuse("not an earlier export", option, path, *once)

    def test_an_experiment_that_a_power_cut_emptied_is_replaced(self):
        whole = tree(self.convert("in/prog", "in/gmon.out"))
        self.write("run.er/log.xml", "")
        self.assertEqual(tree(self.convert("in/prog", "in/gmon.out")), whole)

    def test_a_file_that_appears_during_the_conversion_is_spared(self):
        os.mkfifo(self.dir / "pipe")
        command = [GP_GMON, "--text", "late", "in/prog", "pipe"]
        run = subprocess.Popen(command, cwd=self.dir, stderr=subprocess.PIPE)
        with open(self.dir / "pipe", "wb") as pipe:
            late = self.write("late", "mine")
            pipe.write(self.profile.read_bytes())
        self.assertIn(b"late: not replaced", run.communicate()[1])
        self.assertEqual((run.returncode, late.read_text()), (1, "mine"))


class Experiments(WithProgram):
    def setUp(self):
        super().setUp()
        self.stored = self.dir / "out/in/gmon.out.er"

    def batch(self, *options, status=0):
        done = self.gp_gmon("--batch", "out", "--json", "in", *options, status=status)
        return json.loads(done.stdout)

    def assert_kept(self, reason, *options):
        before = tree(self.dir / "out")
        line = self.batch(*options)
        self.assertEqual(line["status"], "skipped")
        self.assertRegex(line["notes"][0], f"{reason}.*--exe-path.* is kept")
        self.assertEqual(tree(self.stored.parents[1]).keys() - before.keys(), set())
        self.assertLessEqual(before.items(), tree(self.dir / "out").items())

    def assert_succeeded(self, number, *options):
        """Expect a new experiment, and the old one whole under its number."""
        old = tree(self.stored)
        line = self.batch(*options)
        aside = f"out/in/gmon.out.~{number}~.er"
        self.assertEqual(line["status"], "converted")
        self.assertIn(f"experiment is now {aside}.", " ".join(line["notes"]))
        self.assertEqual(tree(self.dir / aside), old)
        self.assertEqual(self.batch(*options)["status"], "skipped")
        return line

    def test_a_run_that_overwrites_another(self):
        whole, raw = self.profile.read_bytes(), gmon.read(self.profile)
        quiet = dataclasses.replace(raw, bins={})
        cut = dataclasses.replace(raw, arcs=raw.arcs[:1])
        self.batch("-a", "src")
        self.write(self.stored / "notes", "slow disk")
        self.write(self.stored / "mine/plot.svg", "<svg/>")
        for number, later in enumerate([quiet, cut], 1):
            self.write(self.profile, later.encode())
            self.assertEqual(self.assert_succeeded(number)["calls"], later.calls)
        first = self.write("first", whole)
        self.assert_exact(self.dir / "out/in/gmon.out.~1~.er", self.exe, first)
        self.assert_exact(self.stored, self.exe, cut)

    def test_processes_that_share_the_work_lose_nothing(self):
        self.batch()
        old = tree(self.stored)
        raw = dataclasses.replace(gmon.read(self.profile), bins={})
        self.write(self.profile, raw.encode())
        command = [GP_GMON, "--batch", "out", "in"]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        for run in [subprocess.Popen(command, cwd=self.dir, **quiet) for _ in range(6)]:
            run.wait()
        self.assertEqual(self.batch()["samples"], 0)
        self.assertIn(old, [tree(each) for each in self.dir.glob("out/in/*~.er")])

    def test_a_copy_of_the_profile_is_the_same_run(self):
        self.batch()
        before = tree(self.dir / "out")
        os.utime(self.profile, (0, 1000))
        self.assertEqual(self.batch()["status"], "skipped")
        self.assertEqual(tree(self.dir / "out"), before)

    def test_other_options_with_the_recorded_build(self):
        self.batch()
        for number, option in enumerate(["--short-names", "--inline", "-aoff"], 1):
            self.exe.touch()
            self.assert_succeeded(number, option)
        self.assert_exact(self.stored, self.exe, self.profile)

    def test_a_report_needs_no_build_to_be_made_again(self):
        self.shell("gprof in/prog in/gmon.out >report; rm in/*; mv report in/gmon.out")
        self.batch()
        self.assert_succeeded(1, "--short-names")

    def test_what_was_added_is_no_damage(self):
        self.batch()
        self.shell(f"gprofng archive -a src {self.stored} >/dev/null 2>&1")
        self.assertTrue(list(self.stored.glob("archives/cross.c_*")))
        self.write(self.stored / "notes", "slow disk")
        self.assertEqual(self.batch()["status"], "skipped")

    def test_a_page_is_added_and_nothing_else_changes(self):
        self.batch()
        before = tree(self.dir / "out/in")
        page = self.stored / "gp-gmon.html"
        for lose in lambda: None, page.unlink, lambda: page.write_bytes(b""):
            lose()
            self.assertEqual(self.batch("--html=runs.html")["status"], "converted")
            after = tree(self.dir / "out/in")
            self.assertIn(b"<!DOCTYPE html>", after.pop("gmon.out.er/gp-gmon.html"))
            self.assertEqual(after, before)
        self.assertEqual(self.batch("--html=runs.html")["status"], "skipped")

    def test_a_page_that_an_overview_links_to_is_not_lost(self):
        self.batch("--html=runs.html")
        self.assert_succeeded(1, "--short-names")
        self.assertTrue((self.stored / "gp-gmon.html").stat().st_size)

    def test_a_renamed_function_is_another_build(self):
        self.batch()
        self.shell("objcopy --redefine-sym leaf=lead in/prog")
        self.assert_kept("another build", "--short-names")

    def test_a_profile_that_is_named_like_an_earlier_experiment(self):
        """cp --backup=numbered gives such names."""
        self.batch()
        self.shell("cp in/gmon.out in/gmon.out.~1~; cp in/gmon.out in/gmon.out.~1~_")
        old = tree(self.stored)
        for summary in "3 converted", "3 skipped":
            done = self.gp_gmon("--batch", "out", "--short-names", "in")
            self.assertIn(summary, done.stdout)
        names = {path.name for path in self.dir.glob("out/in/*")}
        ends = "", ".~1~", ".~1~_", ".~1~__"
        self.assertEqual(names, {f"gmon.out{end}.er" for end in ends})
        self.assertEqual(tree(self.dir / "out/in/gmon.out.~1~.er"), old)

    def test_the_same_code_with_other_lines(self):
        self.batch()
        text = (programs.WORKLOADS / "cross.c").read_text()
        programs.compile_to(self.exe, self.write("cross.c", "/* Moved. */\n" + text))
        self.assert_kept("another build", "--short-names")

    def test_other_lines_without_a_build_id(self):
        self.shell("objcopy -R .note.gnu.build-id in/prog")
        self.batch()
        for option in "--inline", "--short-names":
            self.exe.touch()
            self.assertEqual(self.batch(option)["status"], "converted")
        text = (programs.WORKLOADS / "cross.c").read_text()
        programs.compile_to(self.exe, self.write("cross.c", "/* Moved. */\n" + text))
        self.shell("objcopy -R .note.gnu.build-id in/prog")
        self.assert_kept("another build")

    def test_another_build_whatever_the_cause(self):
        for archive in "--archive=on", "--archive=off":
            shutil.rmtree(self.dir / "out", ignore_errors=True)
            self.batch(archive)
            programs.change_code(self.exe, archive)
            os.utime(self.exe, (0, 0))
            self.assert_kept("another build", archive, "--short-names")
            self.profile.touch()
            self.assertNotIn("notes", self.batch(archive))
            (self.stored / "overview").unlink()
            notes = self.assert_succeeded(1, archive)["notes"]
            self.assertIn("damaged experiment was made from another build", notes[0])

    def test_two_functions_that_changed_places(self):
        """With samples alone, nothing in the profile tells the builds apart."""
        body = "{ for (volatile int i = 0; i < %d; i++); }\n"
        hot, cold = "void hot (void) " + body % 9999, "void cold (void) " + body % 999
        main = "int main (void) { hot (); cold (); }\n"
        programs.compile_to(self.exe, self.write("swap.c", hot + cold + main))
        symbols = programs.symbols(self.exe)
        raw = symbols.empty_profile()
        raw.sample(symbols.address["hot"] + 8, 50)
        self.write(self.profile, raw.encode())
        self.batch()
        programs.compile_to(self.exe, self.write("swap.c", cold + hot + main))
        done = self.gp_gmon("--batch", "out", "--html", "runs.html", "in")
        self.assertIn("0 skipped as up to date, 1 kept, 0 failed", done.stdout)
        self.assertIn("another build", done.stderr)
        for each in self.viewers():
            self.assertEqual(each.functions(self.stored)["hot"].self, 0.5)

    def test_the_original_build_can_be_named(self):
        os.utime(self.exe, (0, 1000))
        os.utime(self.profile, (0, 100000))
        self.batch()
        self.shell("tar -cf builds.tar in/prog")
        programs.change_code(self.exe, "rebuilt")
        self.assert_kept("another build", "--short-names")
        line = self.batch("--short-names", "--exe-path", "builds.tar")
        self.assertEqual(line["status"], "converted")
        self.assertEqual(line["executable"], f"{self.dir}/builds.tar/in/prog")

    def test_the_recorded_build_beats_a_nearer_one_with_its_code(self):
        self.batch()
        self.shell("mkdir old; cp in/prog old; objcopy --redefine-sym leaf=x in/prog")
        line = self.assert_succeeded(1, "--short-names", "--exe-path", "old")
        self.assertEqual(line["executable"], f"{self.dir}/old/prog")

    def test_a_new_run_of_a_new_build_takes_the_place(self):
        self.batch()
        exe, profile = programs.example("-O0")
        self.write(self.exe, exe.read_bytes())
        self.write(self.profile, profile.read_bytes())
        self.assert_succeeded(1)
        self.assert_exact(self.stored, exe, profile)

    def test_a_crash_that_left_only_empty_files(self):
        self.batch()
        for path in self.stored.rglob("*"):
            if path.is_file():
                path.write_bytes(b"")
        self.assert_succeeded(1)
        self.assert_exact(self.stored, self.exe, self.profile)

    def test_a_skipped_row_has_its_totals(self):
        self.shell("tar -cf runs.tar in")
        raw = gmon.read(self.profile)
        for status in "converted", "skipped":
            done = self.gp_gmon("--batch", "out", "--json", "in", "runs.tar")
            lines = [json.loads(line) for line in done.stdout.splitlines()]
            self.assertEqual([line["status"] for line in lines], [status] * 2)
            for line in lines:
                self.assertEqual(line["calls"], raw.calls)
                self.assertEqual(line["samples"], sum(raw.bins.values()))
                self.assertAlmostEqual(line["seconds"], raw.seconds)
