# SPDX-License-Identifier: GPL-3.0-or-later
"""Options, names of experiments, and what is printed."""

import concurrent.futures
import os
import re
import subprocess

from lib import programs
from lib.case import GP_GMON, Case, tree


class WithDefaults(Case):
    def setUp(self):
        super().setUp()
        for name, path in zip(["a.out", "gmon.out"], programs.example()):
            self.write(name, path.read_bytes())

    def made(self):
        return sorted(set(os.listdir(self.dir)) - {"a.out", "gmon.out"})


class Names(WithDefaults):
    def test_defaults_are_numbered(self):
        done = self.gp_gmon()
        self.assertEqual(done.stderr, "")
        (self.dir / "gmon.1.er").rename(self.dir / "gmon.9.er")
        self.assertEqual(self.gp_gmon("a.out").stderr, "")
        self.assertEqual(self.made(), ["gmon.10.er", "gmon.9.er"])

    def test_taken_names(self):
        for name in ["x.1.er", "x.4.er", "y.er"]:
            self.gp_gmon("-o", name)
        self.assertIn("x.5.er", self.gp_gmon("-o", "x.1.er").stderr)
        self.refuse("y.er: already exists", "-o", "y.er")
        self.assertEqual(self.made(), ["x.1.er", "x.4.er", "x.5.er", "y.er"])

    def test_accepted_spellings(self):
        (self.dir / "d").mkdir()
        for args in [
            ["-o", "s.er/"],
            ["-o", "-x.er"],
            ["-O", "a b.er"],
            ["-od/x.er"],
            ["a.out", "gmon.out", "--output=late.er"],
            ["-o", "z.er", "--", "a.out"],
        ]:
            self.gp_gmon(*args)
        self.assertEqual(
            self.made(), ["-x.er", "a b.er", "d", "late.er", "s.er", "z.er"]
        )
        self.assertEqual(os.listdir(self.dir / "d"), ["x.er"])

    def test_refused_spellings(self):
        for pattern, *args in [
            ("must end in .er", "-o", "x"),
            ("must end in .er", "-O", ".er"),
            ("must end in .er", "-O", "/"),
            ("only once", "-o", "x.er", "-O", "y.er"),
            ("needs a value", "-o"),
            ("needs a value", "-O", ""),
            ("none/x.er: cannot create: No such", "-o", "none/x.er"),
            ("unknown option '-y'", "-y"),
            ("'--nonsense'", "--nonsense"),
            ("on, off or src", "-a", "maybe"),
            ("takes a number", "--rate", "-5"),
            ("takes a number", "--rate", "nan"),
            ("takes a number", "--rate", "0"),
            ("takes an address", "--load-bias", "0040"),
            ("does not go with --batch", "--batch", "out", ".", "-o", "x.er"),
            ("needs an output folder", "--batch", "out"),
            ("unknown format", "--format", "x"),
        ]:
            self.refuse(f"^gp-gmon: [^\n]*{pattern}[^\n]*\n$", *args)

    def test_twenty_at_once(self):
        with concurrent.futures.ThreadPoolExecutor(20) as pool:
            list(pool.map(lambda _: self.gp_gmon(), range(20)))
        self.assertEqual(self.made(), sorted(f"gmon.{n}.er" for n in range(1, 21)))


class Replacing(WithDefaults):
    def test_an_experiment_is_replaced(self):
        expected = tree(self.convert())
        self.write("run.er/profile", "old")
        self.write("run.er/notes", "written by the analyzer")
        self.assertEqual(tree(self.convert()), expected)
        self.assertEqual(self.made(), ["run.er"])

    def test_a_collected_experiment_is_replaced(self):
        subprocess.run(
            [
                "gprofng",
                "collect",
                "app",
                "-o",
                "run.er",
                "/bin/sh",
                "-c",
                "/bin/true; /bin/true",
            ],
            cwd=self.dir,
            check=True,
            capture_output=True,
        )
        self.assertIn("gp-gmon", (self.convert() / "log.xml").read_text())

    def test_links_are_not_followed(self):
        self.write("precious/file", "keep")
        (self.dir / "link.er").symlink_to("precious")
        self.assertFalse(self.convert(name="link.er/").is_symlink())
        (self.dir / "link.er/notes").symlink_to("../precious")
        self.convert(name="link.er")
        self.assertEqual(tree(self.dir / "precious"), {"file": b"keep"})

    def test_other_things_are_not_replaced(self):
        self.write("file.er", "text")
        self.write("folder.er/thesis.tex", "text")
        self.write("logs.er/log.xml", "<log/>")
        for name in ["file.er", "folder.er", "logs.er"]:
            self.refuse(
                f"{name}: not replaced, because it is not an experiment", "-O", name
            )

    def test_files_kept_inside_are_named(self):
        for name in ["my notes.txt", "archives/my_old_program", "sub/x"]:
            path = self.write(self.convert(name=f"{len(name)}.er") / name, "mine")
            self.refuse(re.escape(name.split("/x")[0]), "-O", f"{len(name)}.er")
            self.assertTrue(path.exists())

    def test_inputs_kept_inside_are_named(self):
        (copy,) = (self.convert() / "archives").glob("a.out_*")
        (self.dir / "link").symlink_to(copy)
        self.refuse("the input link is inside", "-O", "run.er", "link")


class Output(WithDefaults):
    def test_help_and_version(self):
        for option in ["-h", "-help", "--help"]:
            text = self.gp_gmon(option).stdout
            self.assertTrue(text.startswith("Usage: gp-gmon "))
        self.assertLessEqual(len(text.splitlines()), 24)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        self.assertRegex(self.gp_gmon("--version").stdout, r"^gp-gmon \d")
        self.assertEqual(self.made(), [])

    def test_help_agrees_with_manual_and_completion(self):
        def options(text):
            return set(re.findall(r"--[a-z][a-z-]+", text.replace("\\-", "-"))) - {
                "--whoami"
            }

        top = programs.TESTSUITE.parent
        manual = (
            (top / "doc/gp-gmon.1").read_text().split(".SH OPTIONS")[1].split(".SH ")[0]
        )
        self.assertEqual(options(manual), options(self.gp_gmon("--help").stdout))
        self.assertEqual(
            options((top / "completion/gp-gmon").read_text()), options(manual)
        )

    def test_whoami(self):
        self.refuse(
            "^gprofng display gmon: none: ", "--whoami=gprofng display gmon", "none"
        )

    def test_profile_from_a_pipe(self):
        data = (self.dir / "gmon.out").read_bytes()
        for name in ["-", "/dev/stdin"]:
            self.gp_gmon("-O", "run.er", "a.out", name, input=data, errors=None)
            self.assert_exact(self.dir / "run.er", *programs.example())

    def test_messages_are_printable(self):
        self.refuse(
            r"^gp-gmon: a\\x1b\[2J\\x0a\\xff: ", "a.out", os.fsdecode(b"a\x1b[2J\n\xff")
        )

    def test_failed_standard_output(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run(
                [GP_GMON, "--info"], cwd=self.dir, stdout=full, stderr=subprocess.PIPE
            )
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"standard output", done.stderr)
