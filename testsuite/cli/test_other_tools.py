# SPDX-License-Identifier: GPL-3.0-or-later
"""The rest of gprofng at work on our experiments, and its driver on gp-gmon."""

import html
import os
import re
import shutil
import subprocess
from pathlib import Path

from lib import programs, targets
from lib.case import GP_GMON, Case, tree


def folder_of(viewer):
    return Path(shutil.which(viewer.program)).resolve().parent


class Tools(Case):
    def tool(self, viewer, *command, status=0):
        """Run a command with the viewer's own programs first in PATH."""
        path = f"{folder_of(viewer)}:{os.environ['PATH']}"
        done = subprocess.run(
            command,
            cwd=self.dir,
            env={**os.environ, "PATH": path, "LANG": "C"},  # The HTML needs LANG.
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def operands(self, name):
        if name == "native":
            return programs.example()
        return targets.unpack(name, self.dir / name)[:2]

    def assert_replaceable(self, *operands):
        expected = tree(self.convert(*operands, name="fresh.er"))
        self.assertEqual(tree(self.convert(*operands)), expected)


class EachKind(Tools):
    def check_html(self, name):
        operands = self.operands(name)
        for each in self.viewers():
            experiment = self.convert(*operands)
            # The driver of Debian's 2.40 passes an option that its script refuses.
            old = each.version < (2, 42)
            command = ["gp-display-html"] if old else ["gprofng", "display", "html"]
            output = self.tool(each, *command, "-O", "html", "run.er")
            self.assertIn("Processing completed", output)
            self.assertNotRegex(output, "rror|uninitialized")

            rows = each.functions(experiment, names="long")
            index = (self.dir / "html/index.html").read_text()
            self.assertRegex(index, f"User CPU time.*{rows.pop('<Total>').self:.3f}")
            view = self.dir / "html/function-view-sorted.e.calls.html"
            table = html.unescape(re.sub("<.*?>", "", view.read_text()))
            name, row = max(rows.items(), key=lambda item: item[1].self)
            self.assertRegex(table, rf"{row.self:.3f} +{row.calls}\s+{name[:4]}")
            self.assert_replaceable(*operands)

    def check_archive(self, name):
        operands = self.operands(name)
        for each in self.viewers():
            experiment = self.convert(*operands)
            before, rows = tree(experiment), each.functions(experiment)
            self.assertEqual(self.tool(each, "gprofng", "archive", "run.er"), "")
            self.assertEqual(tree(experiment), before)
            self.tool(each, "gprofng", "archive", "-a", "src", "run.er")
            self.assertEqual(each.functions(experiment), rows)
            self.assert_replaceable(*operands)

    def check_src(self, name):
        experiment = self.convert(*self.operands(name))
        (copy,) = experiment.glob("archives/exe_*")
        for each in self.viewers():
            listing = self.tool(each, "gprofng", "display", "src", "-func", copy)
            self.assertRegex(listing, r"(?m)^ *0x\w+ +\d+ +main$")
            self.assertNotRegex(listing, r"(?i)\b(error|warning)\b")


# Read by the viewer itself, in 64 and 32 bits; and stand-ins, also big-endian.
for kind in "native", "i686", "mips", "s390x", "win64":
    for tool in "html", "archive", "src":
        setattr(
            EachKind,
            f"test_{tool}_{kind}",
            lambda self, tool=tool, kind=kind: getattr(self, f"check_{tool}")(kind),
        )


class Archive(Tools):
    def test_program_and_sources_are_added_later(self):
        source = self.write("hot.c", (programs.SOURCES / "hot_lines.c").read_text())
        for each in self.viewers():
            exe = programs.compile_to(self.dir / "exe", source)
            symbols = programs.symbols(exe)
            profile = symbols.empty_profile().sample(symbols.address["spin"] + 16, 9)
            operands = "-a", "off", exe, self.write("gmon.out", profile.encode())
            experiment = self.convert(*operands)
            self.tool(each, "gprofng", "archive", "-a", "src", "run.er")
            moved = [path.rename(f"{path}.away") for path in (exe, source)]
            self.assertEqual(each.functions(experiment)["spin"].self, 0.09)
            self.assertIn("first loop", each.text(experiment, "-source", "spin"))
            for path in moved:
                path.rename(path.with_suffix(""))
            self.assert_replaceable(*operands)


class Driver(Tools):
    def test_an_experiment_of_the_other_converter_is_replaced(self):
        log = '<profile name="profile" ptimer="10000">\n <profdata fname="profile"/>'
        self.write("run.er/log.xml", log)
        self.assert_replaceable(*programs.example())

    def test_display_gmon(self):
        """The recipe of doc/installation.md; an older driver has no such command."""
        drivers = [
            each
            for each in self.viewers()
            if b"gprofng-gmon" in Path(shutil.which(each.program)).read_bytes()
        ]
        if not drivers:
            self.skipTest("no viewer has `display gmon`; see scripts/viewers")
        for each in drivers:
            folder = self.dir / "driver"
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            driver = Path(shutil.copy(shutil.which(each.program), folder / "gprofng"))
            (folder / "gprofng-gmon").symlink_to(GP_GMON)
            command = driver, "display", "gmon"
            self.tool(each, *command, "-O", "run.er", *programs.example())
            self.assertIn("gp-gmon", each.header(self.dir / "run.er"))
            message = self.tool(each, *command, "missing", status=1)
            self.assertRegex(message, "^gprofng display gmon: missing")
