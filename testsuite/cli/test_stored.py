"""An output never replaces an input, and a stored experiment never gets worse."""

import gzip
import json
import os
import re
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

    def test_nor_a_file_that_appears_during_the_conversion(self):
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

    def test_what_was_added_is_carried_over(self):
        self.batch()
        self.shell(f"gprofng archive -a src {self.stored} >/dev/null 2>&1")
        (source,) = self.stored.glob("archives/cross.c_*")
        added = {"notes": b"slow disk\n", "mine": None, "mine/plot.svg": b"<svg/>"}
        self.write(self.stored / "notes", added["notes"])
        self.write(self.stored / "mine/plot.svg", added["mine/plot.svg"])
        added[f"archives/{source.name}"] = source.read_bytes()
        self.assertEqual(self.batch()["status"], "skipped")
        for option in "--short-names", "--inline", "--html=runs.html":
            self.assertEqual(self.batch(option)["status"], "converted")
            self.assertLessEqual(added.items(), tree(self.stored).items())
        (self.stored / "profile").unlink()
        self.assertEqual(self.batch()["status"], "converted")
        self.assertLessEqual(added.items(), tree(self.stored).items())
        self.assertEqual(len(list(self.stored.glob("archives/prog_*"))), 1)
        self.assert_exact(self.stored, self.exe, self.profile)

    def test_sources_and_pages_stay_without_their_options(self):
        self.batch("-a", "src", "--html", "runs.html")
        names = set(tree(self.stored))
        self.assertEqual(self.batch()["status"], "converted")
        self.assertEqual(set(tree(self.stored)), names)
        self.assertIn("gp-gmon.html", names)

    def test_a_page_that_is_made_again_keeps_its_excerpts(self):
        source = self.write("cross.c", (programs.WORKLOADS / "cross.c").read_text())
        programs.compile_to(self.exe, source)
        os.utime(source, (0, 0))
        symbols = programs.symbols(self.exe)
        raw = symbols.empty_profile()
        raw.sample(symbols.address["main"] + 8, 50)
        self.write(self.profile, raw.encode())

        def excerpts(*options):
            line = self.batch(*options)
            self.assertEqual(line["status"], "converted")
            self.assertNotIn("Not stored", str(line["notes"]))
            page = (self.stored / "gp-gmon.html").read_text()
            return re.findall(r'"text":\{"\d+":.*?"\}', page)

        first = excerpts("-a", "src", "--html", "runs.html")
        self.assertTrue(first)
        self.assertEqual(excerpts(), first)
        source.unlink()
        self.assertEqual(excerpts("-a", "src"), first)

    def test_the_debug_file_is_gone(self):
        self.shell(
            """objcopy --only-keep-debug in/prog in/prog.debug
            objcopy -g --add-gnu-debuglink=in/prog.debug in/prog"""
        )
        self.batch()
        (self.dir / "in/prog.debug").unlink()
        self.assert_kept("debug information is gone", "--short-names")

    def test_a_split_dwarf_file_is_gone(self):
        programs.compile_to(self.exe, programs.WORKLOADS / "cross.c", "-gsplit-dwarf")
        self.batch("--inline")
        (split,) = self.dir.glob("in/*.dwo")
        split.unlink()
        self.assert_kept("debug information is gone", "--inline", "--short-names")

    def test_debug_information_may_be_gained(self):
        self.shell("mkdir builds; cp in/prog builds; strip -g in/prog")
        self.batch()
        line = self.batch("--short-names", "--exe-path", "builds")
        self.assertEqual(line["status"], "converted")
        for each in self.viewers():
            self.assertTrue(each.lines(self.stored))

    def test_the_same_code_with_other_lines(self):
        self.batch()
        text = (programs.WORKLOADS / "cross.c").read_text()
        programs.compile_to(self.exe, self.write("cross.c", "/* Moved. */\n" + text))
        self.assert_kept("lines are from another build", "--short-names")

    def test_other_lines_without_a_build_id(self):
        self.shell("objcopy -R .note.gnu.build-id in/prog")
        self.batch()
        for option in "--inline", "--short-names":
            self.exe.touch()
            self.assertEqual(self.batch(option)["status"], "converted")
        text = (programs.WORKLOADS / "cross.c").read_text()
        programs.compile_to(self.exe, self.write("cross.c", "/* Moved. */\n" + text))
        self.shell("objcopy -R .note.gnu.build-id in/prog")
        self.assert_kept("lines are from another build")

    def test_another_build_whatever_the_cause(self):
        for archive in "--archive=on", "--archive=off":
            shutil.rmtree(self.dir / "out", ignore_errors=True)
            self.batch(archive)
            programs.change_code(self.exe, archive)
            os.utime(self.exe, (0, 0))
            self.assert_kept("another build", archive, "--short-names")
            self.profile.touch()
            self.assert_kept("another build", archive)
            (self.stored / "overview").unlink()
            damaged = tree(self.stored)
            self.assertIn("another build", self.batch(archive, status=1)["error"])
            self.assertEqual(tree(self.stored), damaged)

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

    def test_a_new_run_of_a_new_build_takes_the_place(self):
        self.batch("-a", "src")
        self.write(self.stored / "notes", "nightly")
        exe, profile = programs.example("-O0")
        self.write(self.exe, exe.read_bytes())
        self.write(self.profile, profile.read_bytes())
        self.assertEqual(self.batch()["status"], "converted")
        self.assertEqual((self.stored / "notes").read_text(), "nightly")
        self.assertEqual(list(self.stored.glob("archives/cross.c_*")), [])
        self.assert_exact(self.stored, exe, profile)

    def test_an_untouched_program_repairs_an_experiment_without_code(self):
        self.batch("-a", "off")
        self.write(self.stored / "gp-gmon.origin", "")
        self.assertEqual(self.batch()["status"], "converted")

    def test_a_crash_that_left_only_empty_files(self):
        self.batch()
        for path in self.stored.rglob("*"):
            if path.is_file():
                path.write_bytes(b"")
        self.exe.touch()
        self.assertEqual(self.batch()["status"], "converted")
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
