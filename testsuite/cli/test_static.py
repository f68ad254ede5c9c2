# SPDX-License-Identifier: GPL-3.0-or-later
"""The static executable needs no file but its inputs: no library, locale or /proc."""

import io
import json
import shutil
import subprocess
import tarfile
import unittest
import zipfile

from lib import gmon, programs
from lib.case import GP_GMON, STATIC, Case

REPORT = """Flat profile:

Each sample counts as 0.01 seconds.
  %   cumulative   self              self     total
 time   seconds   seconds    calls  ms/call  ms/call  name
100.00      3.00     3.00        4   750.00   750.00  größe_𝛑
"""


@unittest.skipUnless(STATIC, "this is not the static executable")
class EmptyRoot(Case):
    def setUp(self):
        super().setUp()
        if subprocess.run(["unshare", "--map-root-user", "true"]).returncode:
            self.skipTest("user namespaces are not allowed")
        exe, profile = programs.example()
        shutil.copy(GP_GMON, self.dir)
        shutil.copy(exe, self.dir / "größe")
        self.profile = profile.read_bytes()
        self.calls = gmon.read(profile).calls

    def alone(self, *args):
        """Run with the scratch folder as the root, and return the JSON objects."""
        root = ["unshare", "--map-root-user", f"--root={self.dir}"]
        text = subprocess.check_output([*root, "/gp-gmon", "--json", *args]).decode()
        return list(map(json.loads, text.splitlines() if "--batch" in args else [text]))

    def test_experiment(self):
        profile = self.write("gmon.out", self.profile)
        self.alone("-o", "läuft.er", "--html", "run.html", "größe", "gmon.out")
        self.assert_exact(self.dir / "läuft.er", self.dir / "größe", profile)
        self.assertIn("größe", (self.dir / "run.html").read_text())

    def test_reports_in_utf16(self):
        for encoding in "utf-16-le", "utf-16-be":
            self.write("report.txt", f"\ufeff{REPORT}".encode(encoding))
            [table] = self.alone("report.txt")
            self.assertEqual(table["functions"][0]["name"], "größe_𝛑")

    def test_each_compression(self):
        for program in "gzip", "bzip2", "xz", "zstd":
            self.write("packed", subprocess.check_output(program, input=self.profile))
            self.assertEqual(self.alone("größe", "packed")[0]["calls"], self.calls)

    def test_members_with_names_outside_ascii(self):
        with zipfile.ZipFile(self.write("in/a.zip", ""), "w") as archive:
            archive.writestr("測定/gmon.out", self.profile, zipfile.ZIP_DEFLATED)
        with tarfile.open(self.dir / "in/b.tar.xz", "w:xz") as archive:
            member = tarfile.TarInfo("früh/gmon.out")
            member.size = len(self.profile)
            archive.addfile(member, io.BytesIO(self.profile))
        rows = self.alone("--batch", "out", "--exe-path", "größe", "in")
        self.assertEqual(
            {row["profile"]: row["calls"] for row in rows},
            {
                "/in/a.zip/測定/gmon.out": self.calls,
                "/in/b.tar.xz/früh/gmon.out": self.calls,
            },
        )
