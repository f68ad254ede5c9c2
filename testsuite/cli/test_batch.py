# SPDX-License-Identifier: GPL-3.0-or-later
"""Whole archives."""

import dataclasses
import gzip
import json
import os
import random
import re
import shutil
import subprocess

from lib import gmon, programs
from lib.case import GP_GMON, SANITIZED, Case, tree


class Archive(Case):
    def put(self, name, source):
        return self.write(name, source.read_bytes())

    def batch(self, *args, status=0, **options):
        """Return {profile's path in the scratch folder: its JSON line}."""
        done = self.gp_gmon("--batch", "out", "--json", *args, status=status, **options)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        results = {
            os.path.relpath(self.dir / line["profile"], self.dir): line
            for line in lines
        }
        self.assertEqual(len(results), len(lines))
        return results

    def statuses(self, *args, **options):
        return {
            name: line["status"] for name, line in self.batch(*args, **options).items()
        }

    def runs(self, count):
        exe, profile = programs.example()
        self.put("in/prog", exe)
        return [
            str(self.put(f"in/{i}/gmon.out", profile).relative_to(self.dir))
            for i in range(count)
        ]

    def copies_on_disk(self):
        return {path.stat().st_ino for path in self.dir.glob("out/**/archives/prog_*")}


class Finding(Archive):
    def test_an_archive_without_profiles_says_so(self):
        self.write("in/README", "nothing here")
        self.refuse("no profile was found", "--batch", "out", "in")
        self.gp_gmon("--batch", "out", "--files-from", "-", input="in/README\n")

    def test_a_named_file_of_no_use_is_a_failure(self):
        (name,) = self.runs(1)
        self.write("README", "nothing here")
        os.mkfifo(self.dir / "pipe")
        results = self.batch("README", "pipe", "in/prog", name, status=1)
        self.assertEqual(results.pop(name)["status"], "converted")
        self.assertIn("README: not a profile", results.pop("README")["error"])
        self.assertIn("pipe: a batch reads only regular", results.pop("pipe")["error"])
        self.assertEqual(results, {})

    def test_a_file_named_like_a_profile_is_never_passed_over(self):
        (name,) = self.runs(1)
        whole = (self.dir / name).read_bytes()
        unknown = "not a profile"
        bad = {
            "zeroed/gmon.out": (bytes(512) + whole[512:], unknown),
            "random/gmon.out.123": (random.Random(1).randbytes(999), unknown),
            "late-zero/gmon.out": (b"\x93" * 999 + bytes(1), "any known format"),
            "lfs/run.gmon": ("version https://git-lfs.github.com/spec/v1\n", unknown),
            "gmon.sum.gz": (gzip.compress(b"lost"), unknown),
            "gmon.out.old": (bytes(99), unknown),
        }
        for each, (content, _) in bad.items():
            self.write(f"in/{each}", content)
        (self.dir / "in/gmon.out").symlink_to("nowhere")
        os.mkfifo(self.dir / "in/pipe.gmon")
        bad["gmon.out"] = None, "a symbolic link to nothing"
        bad["pipe.gmon"] = None, "only regular files"
        for harmless in "gmon.out.md5", "gmon.out.svg", "._run.gmon":
            self.write(f"in/{harmless}", "made from a profile")
        results = self.batch("in", status=1)
        self.assertEqual(results.pop(name)["status"], "converted")
        self.assertEqual(set(results), {f"in/{each}" for each in bad})
        for each, (_, cause) in bad.items():
            self.assertRegex(results[f"in/{each}"]["error"], f"{each}: .*{cause}")

    def test_archive_as_people_keep_it(self):
        (old, old_profile), (new, new_profile) = programs.example(), programs.example(
            "-O0"
        )
        good = {
            "in/2019/run 1/gmon.out": old,
            "in/2019/run 1/gmon.out.gz": old,
            "in/bin/old/x": new,
            "in/a": new,
            "in/a.er/b": new,
            "in/a.er_/b": old,
            "in/é\n\"'": old,
            "in/" + "n" * 255: old,
        }
        for name, exe in good.items():
            data = (old_profile if exe == old else new_profile).read_bytes()
            self.write(name, gzip.compress(data) if name.endswith(".gz") else data)
        self.put("in/bin/old/prog", old)
        self.put("in/bin/new/prog", new)
        self.put("in/stale", programs.example("-no-pie")[1])
        self.write("in/cut", old_profile.read_bytes()[:999])
        self.write("in/gmon.out.77", "")
        for name, content in [
            ("README", "gmon is fun\n" * 9),
            ("empty", ""),
            ("zeros", bytes(999)),
            ("bad.elf", "\x7fELF"),
        ]:
            self.write(f"in/{name}", content)
        os.mkfifo(self.dir / "in/fifo")
        for name, target in [
            ("loop", "."),
            ("self", "self"),
            ("through", "README/none"),
            ("dangling", "none"),
            ("zero", "/dev/zero"),
        ]:
            (self.dir / "in" / name).symlink_to(target)

        results = self.batch("in", status=1)
        for name, cause in [
            ("in/stale", "no executable fits"),
            ("in/cut", "cut short"),
            ("in/gmon.out.77", "empty"),
        ]:
            self.assertIn(cause, results.pop(name)["error"])
        self.assertEqual(set(results), set(good))
        self.assertEqual(
            results["in/2019/run 1/gmon.out"]["experiment"],
            "out/in/2019/run 1/gmon.out.er",
        )
        self.assertEqual(len(self.copies_on_disk()), 2)

        for index, (name, exe) in enumerate(good.items()):
            shutil.copytree(
                self.dir / results[name]["experiment"], self.dir / f"{index}.er"
            )
        for folder in ["in", "out"]:
            shutil.rmtree(self.dir / folder)
        for index, exe in enumerate(good.values()):
            self.assert_exact(self.dir / f"{index}.er", exe, exe.parent / "gmon.out")

    def test_nearest_of_equal_fits_or_a_report(self):
        _, profile = programs.example()
        for name in "ab":
            programs.compile_to(
                self.dir / f"in/{name}/prog",
                programs.WORKLOADS / "cross.c",
                f"-Wl,--build-id=0x{name * 40}",
            )
            programs.change_code(self.dir / f"in/{name}/prog", name)
            self.put(f"in/{name}/runs/gmon.out", profile)
        self.put("in/between", profile)
        results = self.batch("in", status=1)
        for name in "ab":
            self.assertEqual(
                results[f"in/{name}/runs/gmon.out"]["executable"],
                f"{self.dir}/in/{name}/prog",
            )
        self.assertRegex(
            results["in/between"]["error"],
            r"ambiguous.* \S*/([ab])/prog and \S*/(?!\1)[ab]/prog",
        )
        self.put("in/b/prog", self.dir / "in/a/prog")
        self.assertEqual(self.statuses("in")["in/between"], "converted")

    def test_exe_path_and_stripped_copies(self):
        exe, profile = programs.example()
        self.put("in/gmon.out", profile)
        self.assertIn("--exe-path", self.batch("in", status=1)["in/gmon.out"]["error"])
        subprocess.run(["strip", "-o", self.dir / "in/bare", exe], check=True)
        self.assertIn("stripped", self.batch("in", status=1)["in/gmon.out"]["error"])
        self.put("builds/far/prog", exe)
        self.put("builds/gmon.out", profile)
        self.assertEqual(
            self.statuses("in", "--exe-path", "builds"), {"in/gmon.out": "converted"}
        )

    def test_a_report_stands_in_for_a_profile_without_its_program(self):
        exe, profile = programs.example()
        report = subprocess.check_output(["gprof", exe, profile])
        self.write("in/a/analysis.txt", report)
        for folder in "ab":
            self.put(f"in/{folder}/gmon.out", profile)
        results = self.batch("in", status=1)
        self.assertEqual(results["in/a/analysis.txt"]["status"], "converted")
        self.assertRegex(results["in/a/gmon.out"]["error"], "beside it.*analysis.txt")
        self.assertNotIn("beside it", results["in/b/gmon.out"]["error"])
        self.put("in/prog", exe)
        self.assertEqual(self.statuses("in")["in/a/gmon.out"], "converted")

    def test_only_a_report_with_the_same_figures_is_pointed_to(self):
        exe, profile = programs.example()
        raw, main = gmon.read(profile), programs.symbols(exe).address["main"]
        for name in "quick", "slow", "unreported":
            raw.sample(main + 8, 10)
            path = self.write(f"in/{name}.out", raw.encode())
            if name != "unreported":
                report = subprocess.check_output(["gprof", "-b", exe, path])
                self.write(f"in/{name}.txt", report)
        for _ in "fresh", "resumed":
            results = self.batch("in", status=1)
            for name in "quick", "slow":
                self.assertIn(f"in/{name}.txt", results[f"in/{name}.out"]["error"])
            self.assertNotIn(".txt", results["in/unreported.out"]["error"])

    def test_a_stripped_program_nearby_is_not_passed_over_for_another(self):
        exe, profile = programs.example()
        self.put("in/run/gmon.out", profile)
        subprocess.run(["strip", "-o", self.dir / "in/run/bare", exe], check=True)
        programs.change_code(self.put("in/other/prog", exe), "unrelated")
        (line,) = self.batch("in", status=1).values()
        self.assertIn("in/run/bare: stripped", line["error"])
        self.put("in/far/away/prog", exe)
        (line,) = self.batch("in").values()
        self.assertEqual(line["executable"], f"{self.dir}/in/far/away/prog")

    def test_run_time_addresses(self):
        exe, profile = programs.example()
        raw, bias = gmon.read(profile), 0x7F1234567000
        arcs = [(a + bias, b + bias, n) for a, b, n in raw.arcs]
        self.write(
            "in/old",
            gmon.Profile(bias, raw.high + bias, bins=raw.bins, arcs=arcs).encode(),
        )
        self.put("in/far/prog", exe)
        self.put("in/other", programs.example("-O0")[0])
        self.assert_exact(
            self.dir / self.batch("in")["in/old"]["experiment"], exe, profile
        )

    def test_report_for_people(self):
        self.runs(2)
        self.write("in/cut", programs.example()[1].read_bytes()[:99])
        done = self.gp_gmon("--batch", "out", "in", "missing", status=1)
        self.assertEqual(
            done.stdout, "2 converted, 0 skipped as up to date, 2 failed\n"
        )
        self.assertRegex(
            done.stderr,
            "^gp-gmon: .*in/cut: .*cut short.*\ngp-gmon: missing: No such file.*\n$",
        )

    def test_the_notes_are_those_of_a_single_conversion(self):
        (name,) = self.runs(1)
        os.utime(self.dir / name, (0, 1000))
        paths = self.dir / "in/prog", self.dir / name
        single = self.gp_gmon(*paths).stderr.replace("gp-gmon: note: ", "")
        self.assertIn("older than", single)
        self.assertEqual(self.batch("in")[name]["notes"], single.splitlines())

    def test_each_failure_ends_with_a_step_that_a_batch_can_take(self):
        exe, profile = programs.example()
        report = subprocess.check_output(["gprof", "-bq", exe, profile])
        self.write("in/cut.txt", report[: report.index(b"\n[4]")])
        self.write("in/cut.gmon", profile.read_bytes()[:999])
        self.write("in/empty.gmon", "")
        self.write("in/old.zip", "PK")
        self.put("in/bare/gmon.out", profile)
        subprocess.run(["strip", "-o", self.dir / "in/bare/prog", exe], check=True)
        self.put("in/stale", programs.example("-O0")[1])
        results = self.batch("in", "missing", status=1)
        self.assertEqual(len(results), 7)
        for line in results.values():
            self.assertIn("error", line)
            step = line["error"].rsplit(". ", 1)[-1]
            self.assertRegex(step, "run the batch again|--exe-path|without --batch")
            if re.search("--force|--symbols", line["error"]):
                self.assertRegex(step, "without --batch.*(--force|--symbols)")
        self.refuse("--force\n$", "in/cut.txt")
        self.refuse("--symbols\n$", "in/bare/prog", "in/bare/gmon.out")

    def test_so_does_each_failure_of_the_other_modes(self):
        exe, profile = programs.example()
        self.write("bad", profile.read_bytes()[:20] + b"\x77" * 99)
        self.write("cut", exe.read_bytes()[:999])
        self.write("file.er", "")
        heading = "% cumulative self\ntime seconds seconds calls ms/call ms/call name\n"
        self.write("edited", heading + " 90.0 1.00 1.00 f\n 90.0 2.00 1.00 g\n")
        for step, args in [
            ("run the program again to get a new one", [exe, "bad"]),
            ("run the program again to get a new one", ["--info", "bad"]),
            ("nm -S with --symbols", ["cut", profile]),
            ("nm -S with --symbols", ["--info", profile, "cut"]),
            ("Check the path, and run the command again", [exe, "missing"]),
            ("Make room on the disk, .*", ["--text", "/dev/full", exe, profile]),
            ("make the report again", ["edited"]),
            ("run the command again", ["--compare", "missing", "missing"]),
            ("Choose another name", ["-O", "file.er", exe, profile]),
            ("Give the export another name", ["--html", ".", exe, profile]),
            ("See --help", ["--nonsense"]),
        ]:
            self.refuse(f"{step}\n$", *args)

    def test_notes_do_not_flood(self):
        quiet = dataclasses.replace(gmon.read(programs.example()[1]), bins={})
        for name in self.runs(25):
            self.write(name, quiet.encode())
        lines = self.gp_gmon("--batch", "out", "in").stderr.splitlines()
        self.assertEqual(len(lines), 11)
        self.assertIn("and 15 more", lines[-1])

    def test_progress_on_a_terminal(self):
        self.runs(3)
        self.assertIn("2/3 profiles", self.on_terminal("--batch", "out", "-j1", "in"))


class ManyBuilds(Archive):
    """Builds whose code has one length, and which all fit the profile."""

    def build(self, name, mark, date=0):
        path = programs.change_code(self.put(name, programs.example()[0]), mark)
        os.utime(path, (0, date))
        return path

    def chosen(self, *options):
        return {
            name: os.path.relpath(line["executable"], self.dir)
            for name, line in self.batch("in", *options).items()
        }

    def test_folder_names_and_dates_find_the_right_one(self):
        expected = {}
        for day in range(40):
            self.build(f"in/builds/day{day}/prog", day, 86400 * day)
            for name, date in [
                (f"in/runs/day{day}/gmon.out", 86400 * 99),
                (f"in/runs/{day}.gmon", 86400 * day + 3600),
            ]:
                os.utime(self.put(name, programs.example()[1]), (0, date))
                expected[name] = f"in/builds/day{day}/prog"
        self.assertEqual(self.chosen(), expected)

    def test_each_stripped_one_finds_its_distant_original(self):
        expected = {}
        for day in range(40):
            original = self.build(f"symbols/{day * 7 % 40}/prog", day)
            profile = self.put(f"in/day{day}/gmon.out", programs.example()[1])
            command = ["strip", "-o", profile.with_name("prog"), original]
            subprocess.run(command, check=True)
            expected[f"in/day{day}/gmon.out"] = f"symbols/{day * 7 % 40}/prog"
        self.assertEqual(self.chosen("--exe-path", "symbols"), expected)

    def test_past_the_limit_only_near_ones_are_tried(self):
        raw = gmon.read(programs.example()[1])
        # The calls are reversed, so that no build fits.
        raw.arcs = [(callee, site, count) for site, callee, count in raw.arcs]
        self.write("in/gmon.out", raw.encode())
        for number in range(257):
            self.build(f"in/{number}/prog", number)
            if number in (40, 256):
                error = self.batch("in", status=1)["in/gmon.out"]["error"]
                self.assertRegex(error, "no executable (near it )?fits")
                self.assertEqual("were not tried" in error, number == 256)


class Resuming(Archive):
    def test_only_changes_are_converted(self):
        first, second, third = self.runs(3)
        inputs = tree(self.dir / "in")
        self.batch("in")
        self.assertEqual(tree(self.dir / "in"), inputs)
        self.put("in/other", programs.example("-O0")[0])
        self.put(second, programs.example("-O0")[1])
        shutil.rmtree(self.dir / f"out/{third}.er")
        self.assertEqual(
            self.statuses("in"),
            {first: "skipped", second: "converted", third: "converted"},
        )
        self.assertEqual(len(self.copies_on_disk()), 1)
        self.assertIn(
            "3 skipped",
            self.gp_gmon("--batch", "../out", ".", cwd=self.dir / "in").stdout,
        )
        self.assertEqual(set(self.statuses("in", "-a", "off").values()), {"converted"})

    def test_output_inside_the_archive(self):
        names = self.runs(2)
        self.assertEqual(self.statuses("."), dict.fromkeys(names, "converted"))
        self.assertEqual(self.statuses("."), dict.fromkeys(names, "skipped"))
        # The stand-in in a damaged experiment is no candidate.
        for name in "in/prog", f"out/{names[0]}.er/log.xml":
            (self.dir / name).unlink()
        error = self.batch(".", status=1)[names[0]]["error"]
        self.assertIn("no executable was found", error)

    def test_nothing_foreign_is_replaced(self):
        names = self.runs(4)
        self.batch("in")
        for name in names:
            os.utime(self.dir / name, (0, 1000))
        for name in names[:3]:
            shutil.rmtree(self.dir / f"out/{name}.er")
        self.write(f"out/{names[0]}.er", "a file")
        self.convert("in/prog", names[1], name=f"out/{names[1]}.er")
        (self.dir / f"out/{names[2]}.er").symlink_to("../3/gmon.out.er")
        self.write(f"out/{names[3]}.er/gp-gmon.origin", "source elsewhere\n")
        before = tree(self.dir)
        for line in self.batch("in", status=1).values():
            self.assertIn("not replaced", line["error"])
        self.assertEqual(tree(self.dir), before)


class Spreading(Archive):
    def check_within(self, limit):
        exe, profile = programs.example()
        for i in range(80):
            self.put(f"in/{i}/prog", exe)
            self.put(f"in/{i}/gmon.out", profile)
        self.put("in/stale", programs.example("-O0")[1])
        results = self.batch("-j64", "in", status=1, wrapper=["prlimit", limit])
        self.assertIn("no executable fits", results.pop("in/stale")["error"])
        for i in range(80):
            chosen = results[f"in/{i}/gmon.out"]["executable"]
            self.assertRegex(chosen, f"in/{i}/prog$")
        self.assert_exact(self.dir / "out/in/79/gmon.out.er", exe, gmon.read(profile))

    def test_more_programs_than_open_files(self):
        self.check_within("--nofile=40")

    def test_many_threads_in_a_small_address_space(self):
        if SANITIZED:
            self.skipTest("ASan needs a large address space")
        self.check_within(f"--as={512 << 20}")

    def test_lists(self):
        names = self.runs(3)
        for text in [
            "\n".join(names),
            "\ufeff" + "\r\n\r\n".join(names) + "\r\n",
            "\0".join(names) + "\0",
        ]:
            shutil.rmtree(self.dir / "out", ignore_errors=True)
            statuses = self.statuses(
                "--files-from", "-", "--exe-path", "in", input=text
            )
            self.assertEqual(statuses, dict.fromkeys(names, "converted"))

    def test_gnu_parallel(self):
        names = self.runs(30)
        command = [
            "parallel",
            "--will-cite",
            "-j6",
            "--pipe",
            "-N4",
            GP_GMON,
            "--batch",
            "out",
            "--exe-path",
            "in",
            "--files-from",
            "-",
        ]
        twice = "".join(f"{name}\n" for name in names[:4] * 3 + names)
        subprocess.run(
            command,
            input=twice,
            text=True,
            cwd=self.dir,
            check=True,
            capture_output=True,
        )
        self.assertEqual(len(self.copies_on_disk()), 1)
        spread = tree(self.dir / "out")
        shutil.rmtree(self.dir / "out")
        self.batch("in")
        self.assertEqual(spread, tree(self.dir / "out"))
