# SPDX-License-Identifier: GPL-3.0-or-later
"""The tarball, installation, configure's advice, and completion in a real bash."""

import os
import pty
import re
import shutil
import subprocess
import unittest
from pathlib import Path

from lib import programs
from lib.case import GP_GMON, SANITIZED, Case, slow

TOP = programs.TESTSUITE.parent

# What an outer make or git has set must not reach the inner ones.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not re.match("MAKE|MFLAGS|DESTDIR|BUILD_DIR|GIT_", name)
}


def files_under(folder):
    paths = folder.rglob("*")
    return {str(path.relative_to(folder)) for path in paths if path.is_file()}


@slow
@unittest.skipIf(SANITIZED, "these tests make their own builds")
class Sources(Case):
    def setUp(self):
        super().setUp()
        self.sources = self.dir / "gp-gmon"
        self.sh('make -C "$1" distdir distdir="$2"', GP_GMON.parent, self.sources)
        self.sh('chmod -R u+w "$1"', self.sources)

    def sh(self, script, *args, status=0):
        """Run in the scratch folder, whose "stubs" come first in PATH."""
        done = subprocess.run(
            ["sh", "-ec", script, "sh", *args],
            cwd=self.dir,
            env={**ENVIRONMENT, "PATH": f"{self.dir}/stubs:{os.environ['PATH']}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout[-3000:])
        return done.stdout

    def stub(self, name, script):
        self.write(f"stubs/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)

    def assert_installed(self, prefix):
        exe, profile = programs.example()
        self.sh('"$1/bin/gp-gmon" -o run.er "$2" "$3"', prefix, exe, profile)
        self.assert_exact(self.dir / "run.er", exe, profile)
        for installed, original in [
            ("share/man/man1/gp-gmon.1", "doc/gp-gmon.1"),
            ("share/bash-completion/completions/gp-gmon", "completion/gp-gmon"),
        ]:
            self.assertEqual(
                (prefix / installed).read_text(), (TOP / original).read_text()
            )
        manual = prefix / "share/doc/gp-gmon"
        pages = {f"doc/{name}" for name in files_under(TOP / "doc")}
        pages -= {"doc/local.mk", "doc/gp-gmon.1"}
        self.assertEqual(files_under(manual), {"README.md", "NEWS", "COPYING", *pages})
        for page in manual.rglob("*.md"):
            for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / link).exists(), (page, link))

    def test_tarball_out_of_tree(self):
        output = self.sh(
            """mkdir objects && cd objects
            ../gp-gmon/configure --prefix="$1" CFLAGS=-O0
            make -j4 install""",
            self.dir / "prefix",
        )
        self.assertNotIn("warning", output.lower())
        self.sh("mv gp-gmon gone")
        self.assert_installed(self.dir / "prefix")
        self.sh("mv gone gp-gmon && make -C objects uninstall")
        self.assertEqual(files_under(self.dir / "prefix"), set())

    def test_red_hat_layout(self):
        """Only two of libiberty's headers, at the top; libbfd.so is a linker script."""
        for header in Path("/usr/include/libiberty").glob("*.h"):
            self.write(f"include/libiberty/{header.name}", "#error only in Debian\n")
            if header.name in ("libiberty.h", "demangle.h"):
                self.write(f"include/{header.name}", header.read_bytes())
        self.write(
            "lib/libbfd.so", "INPUT (libbfd.a -lsframe -liberty -lz -l:libzstd.so)\n"
        )
        self.write("lib/libzstd.a", "Red Hat has only the shared one.\n")
        output = self.sh(
            """mkdir objects && cd objects
            ../gp-gmon/configure --prefix="$1/prefix" CFLAGS=-O0 \\
              CPPFLAGS="-isystem $1/include" LDFLAGS="-L$1/lib"
            make -j4 install""",
            self.dir,
        )
        self.assertIn("checking for libiberty.h... yes", output)
        self.assertIn("checking for a static libbfd... no", output)
        self.assert_installed(self.dir / "prefix")

    def test_clone_in_tree_under_a_space_then_the_demo(self):
        self.sh(
            """git init -q gp-gmon && git -C gp-gmon add .
            git -C gp-gmon -c user.name=test -c user.email=test commit -qm Sources
            git clone -q "file://$PWD/gp-gmon" "a clone" && cd "a clone"
            test ! -e configure
            autoreconf -fi && ./configure --prefix="$1" CFLAGS=-O0
            make -j4 install""",
            self.dir / "a prefix",
        )
        self.assert_installed(self.dir / "a prefix")
        self.stub("dpkg-query", "echo installed")
        self.assertRegex(self.sh('"a clone/scripts/demo"'), r"\d +is_prime\n")
        self.assertEqual(self.sh('git -C "a clone" status --porcelain'), "")

    def test_tarball_has_every_source_and_no_product(self):
        shipped = files_under(self.sources)
        self.assertLessEqual({"configure", "bench/run.py", "testsuite/run.py"}, shipped)
        for name in shipped:
            if (self.sources / name).read_bytes().startswith(b"\x7fELF"):
                self.assertIn("/corpus/", name)
        if (TOP / ".git").exists():
            listing = self.sh('git -c safe.directory="$1" -C "$1" ls-files -z', TOP)
            tracked = {name for name in listing.split("\0") if (TOP / name).is_file()}
            self.assertEqual(tracked - shipped, set())

    def assert_advice(self, package, *args, path="$PATH"):
        output = self.sh(f'PATH={path} gp-gmon/configure "$@"', *args, status=1)
        advice = re.search(r"; install (\S+) \(Debian\) or (\S+) \(Red Hat\)\n", output)
        self.assertEqual(advice[1], package)
        self.assertIn(advice[2], (TOP / "doc/installation.md").read_text().split())
        self.assertIn(package, (TOP / "scripts/packages").read_text().split())

    def link_programs(self, folder, hidden):
        """Fill a new folder with all that is in PATH, but for the hidden names."""
        found = {}
        for path in os.get_exec_path():
            found = {each.name: each for each in Path(path).glob("*")} | found
        folder.mkdir()
        for name in found.keys() - hidden:
            (folder / name).symlink_to(found[name])

    def test_configure_names_each_missing_package(self):
        real = shutil.which("pkg-config")
        for module, package in [
            ("libxml-2.0", "libxml2-dev"),
            ("libarchive", "libarchive-dev"),
            ("zlib", "zlib1g-dev"),
            ("nettle", "nettle-dev"),
            ("json-c", "libjson-c-dev"),
            ("libprotobuf-c", "libprotobuf-c-dev"),
        ]:
            self.stub("pkg-config", f'test "$2" != {module} && exec {real} "$@"')
            self.assert_advice(package)
        (self.dir / "stubs/pkg-config").unlink()

        for header, package in [
            ("libiberty/libiberty.h", "libiberty-dev"),
            ("xxhash.h", "libxxhash-dev"),
            ("bfd.h", "binutils-dev"),
        ]:
            self.write(f"{package}/{header}", "#error missing\n")
            self.assert_advice(package, f"CPPFLAGS=-I{package}")

        for package, *hidden in [
            ("pkg-config", "pkg-config"),
            ("protobuf-c-compiler", "protoc-gen-c"),
            ("protobuf-compiler", "protoc", "protoc-c"),
        ]:
            self.link_programs(self.dir / package, hidden)
            self.assert_advice(package, path=f'"$PWD/{package}"')


class Completion(Case):
    def complete(self, line):
        """Type the line, a tab and a return; give the words that the command gets."""
        startup = self.write(
            ".startup",
            f"source '{TOP}/completion/gp-gmon'\n"
            "gp-gmon() { printf '%s\\n' \"$@\" >.words; exit; }\n",
        )
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        with subprocess.Popen(
            ["bash", "--rcfile", startup, "-i"],
            cwd=self.dir,
            env={"PATH": os.environ["PATH"], "HOME": self.dir, "TERM": "dumb"},
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            start_new_session=True,
        ) as bash:
            os.close(theirs)
            os.write(ours, f"gp-gmon {line}\t\n".encode())
            bash.wait(60)
        return " ".join((self.dir / ".words").read_text().splitlines())

    def test_options_values_and_files(self):
        self.write("gmon one", "")
        self.write("results/x", "")
        self.write("report", "")
        for typed, expected in {
            "--per": "--per-file",
            "exe --ppr": "exe --pprof",
            "-a of": "-a off",
            "--archive=of": "--archive=off",
            "--format ld": "--format ld-profile",
            "--format=wa": "--format=watcom",
            "--format gm": "--format gm",
            "--rate gm": "--rate gm",
            "exe gm": "exe gmon one",
            "--symbols=gm": "--symbols=gmon one",
            "--batch re": "--batch results/",
        }.items():
            self.assertEqual(self.complete(typed), expected)

    def test_every_format_is_offered(self):
        message = self.gp_gmon("--format=?", status=1).stderr
        formats = re.search(r"formats are ([\w, -]+)", message)[1].split(", ")
        script = """source "$0"; compopt() { :; }
            _gp_gmon gp-gmon "" --format; echo "${COMPREPLY[@]}"
        """
        command = ["bash", "-c", script, TOP / "completion/gp-gmon"]
        offered = subprocess.check_output(command, text=True).split()
        self.assertCountEqual(offered, formats)
