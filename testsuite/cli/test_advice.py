# SPDX-License-Identifier: GPL-3.0-or-later
"""Advice agrees with the files, and works when it is followed."""

import os
import re
import shutil
import struct
import subprocess
from pathlib import Path

from lib import gmon, layouts, programs, targets, tools
from lib.case import GP_GMON, Case, slow

CURES = "gprofng collect app.*-DBUILD_SHARED_LIBS=OFF.*--disable-shared.*SONAME"
FILL = """#include <string.h>
char buffer[1 << 20];
int main (void) { for (int i = 0; i < 9; i++) memset (buffer, i, sizeof buffer); }
"""
INLINED = """
static int step (int n) { for (volatile int i = 0; i < 9999; i++) n += i; return n; }
int main (void) { int n = 0; while (n < 9) n = step (n); return n == 0; }
"""


class Causes(Case):
    def build(self, source, *flags, compile_with=("-pg",)):
        """Link with -pg, whatever the source is compiled with."""
        command = ["gcc", "-g", *flags, *compile_with, "-c", self.write("a.c", source)]
        subprocess.run(command, cwd=self.dir, check=True)
        link = ["gcc", "-pg", *flags, "-o", "app", "a.o"]
        subprocess.run(link, cwd=self.dir, check=True)
        return self.dir / "app"

    def run_with_samples(self, exe, count):
        """A real run, but with this many samples in main, so that none is chance."""
        profile = gmon.read(programs.run(exe))
        profile.bins.clear()
        if count:
            profile.sample(programs.symbols(exe).address["main"] + 16, count)
        self.write("gmon.out", profile.encode())
        return self.gp_gmon("app", "gmon.out", status=None).stderr

    def test_all_the_work_is_in_the_c_library(self):
        said = self.run_with_samples(self.build(FILL), 0)
        self.assertRegex(said, "no samples and no calls: .*shared libraries.*" + CURES)
        self.assertNotRegex(said, "compiled? with -pg")

    def test_a_program_that_was_only_linked_with_pg(self):
        for flags in [], ["-static"]:
            exe = self.build(INLINED, *flags, compile_with=())
            self.assertIn("not compiled with -pg", self.run_with_samples(exe, 0))
            self.assertIn("not compiled with it", self.run_with_samples(exe, 5))
            self.assertNotIn("calls", self.run_with_samples(self.build(INLINED), 5))

    def test_another_program_shows_no_cause(self):
        self.run_with_samples(self.build(FILL), 0)
        self.build(INLINED, "-static", compile_with=())
        said = self.gp_gmon("app", "gmon.out", status=1).stderr
        self.assertIn("no samples and no calls", said)
        self.assertNotIn("compiled", said)

    def test_every_call_was_inlined(self):
        said = self.run_with_samples(self.build(INLINED, "-O2"), 5)
        self.assertRegex(said, "samples but no calls: .*inlined.*-fno-inline")
        self.assertNotIn("not compiled", said)
        cured = self.build(INLINED, "-O2", "-fno-inline")
        self.assertNotIn("no calls", self.run_with_samples(cured, 5))

    def test_no_profile_was_written(self):
        self.build(INLINED)
        said = self.gp_gmon("app", status=1).stderr
        self.assertRegex(said, "gmon.out: No such file.*_exit.*GMON_OUT_PREFIX")
        self.assertNotIn("-pg", said)
        subprocess.run(["gcc", "-o", "app", "a.o"], cwd=self.dir, check=True)
        for operands in ["app"], ["--info", "gmon.out", "app"]:
            self.refuse("No such file.*was not linked with -pg", *operands)

    def test_only_a_newer_program_can_have_been_rebuilt(self):
        profile = programs.run(self.build(INLINED))
        other = self.build(INLINED, "-static")
        for seconds, may_be_rebuilt in (-60, False), (60, True):
            os.utime(other, (0, profile.stat().st_mtime + seconds))
            said = self.gp_gmon(other, profile, status=1).stderr
            self.assertIn("does not belong", said)
            self.assertEqual("rebuilt" in said, may_be_rebuilt)

    def test_windows_is_offered_no_cure_of_linux(self):
        target = targets.unpack("win64", self.dir / "win64")
        data = bytearray(Path(target.gmon).read_bytes())
        (end,) = struct.unpack_from("<I", data, 16)
        data[40:end] = bytes(end - 40)
        said = self.gp_gmon(target.exe, self.write("p", data)).stderr
        self.assertRegex(said, "calls but no samples.*statically")
        self.assertNotIn("LD_PROFILE", said)

    def test_a_static_program_has_no_time_in_shared_libraries(self):
        said = self.run_with_samples(self.build(INLINED, "-static"), 0)
        self.assertIn("calls but no samples: the run was too short", said)
        self.assertNotIn("shared libraries", said)

    def test_a_run_with_many_calls_was_not_too_short(self):
        for calls, is_short in (10, True), (10**8, False):
            profile = programs.from_graph(self.dir / "app", {("main", "f"): calls}, {})
            said = self.gp_gmon("app", self.write("p", profile.encode())).stderr
            self.assertRegex(said, "calls but no samples.*" + CURES)
            self.assertEqual("too short" in said, is_short)

    def test_clang_that_does_not_pass_the_caller(self):
        """The program is only linked, with a stand-in for the C library."""
        library = """extern char etext[]; char *end = etext;
            void _mcount (void) {} void _mcleanup (void) {}
            void __gmon_start__ (void) {}"""
        files = self.write("a.c", INLINED), self.write("library.c", library)
        for target in "aarch64", "riscv64":
            flags = [f"--target={target}-linux-gnu", "-pg", "-nostdlib", "-static"]
            flags += ["-fuse-ld=lld", "-Wl,-e,main,--defsym=first=__executable_start"]
            flags += ["-mno-relax"] if "riscv" in target else []
            exe = self.dir / "app"
            subprocess.run(["clang", "-w", *flags, "-o", exe, *files], check=True)
            at = programs.symbols(exe).address
            run = layouts.Run(at["first"], -(-at["etext"] // 4) * 4, {at["step"]: 5})
            self.write("gmon.out", layouts.gnu(run))
            built = exe.read_bytes()
            for version in b"14", b"19", b"20":
                mark = b"clang version "
                exe.write_bytes(re.sub(mark + rb"\d\d", mark + version, built))
                said = self.gp_gmon("app", "gmon.out").stderr
                self.assertRegex(said, "no calls|Calls are missing")
                self.assertNotIn("not compiled", said)
                self.assertEqual("clang before" in said, version != b"20", said)


class Bolt(Case):
    def optimise(self, *flags):
        found = sorted(Path("/usr/bin").glob("llvm-bolt-[0-9]*"))
        bolt = shutil.which("llvm-bolt") or (found[-1] if found else "llvm-bolt")
        source = programs.WORKLOADS / "cross.c"
        linked = programs.compile_to(self.dir / "linked", source, "-Wl,-q", *flags)
        exe = self.dir / "app"
        subprocess.run([bolt, linked, "-o", exe], check=True, capture_output=True)
        return exe, programs.run(exe, "600")

    def test_moved_code_is_converted(self):
        exe, profile = self.optimise("-no-pie")
        self.assertTrue(gmon.read(profile).calls)
        self.assert_exact(self.convert(exe, profile), exe, profile)
        self.gp_gmon("--batch", "out", ".")
        self.refuse("does not belong", "linked", profile)
        rebuilt = profile.rename(self.dir / "old.out")
        self.refuse("does not belong", self.optimise("-no-pie", "-O0")[0], rebuilt)

    def test_code_that_was_moved_out_of_the_range(self):
        exe, profile = self.optimise("-pie", "-fPIE")
        if gmon.read(profile).calls:
            self.skipTest("this llvm-bolt moves the range with the code")
        self.refuse("moved out of the profiled range.*-no-pie", exe, profile)


PROJECT = {
    # glibc profiles a library only if that calls something through its PLT.
    "foo.c": """#include <time.h>
        long relax (void) {
          for (volatile long i = 0; i < 3000000; i++);
          return clock (); }""",
    "app.c": """#include <time.h>
        long relax (void);
        int main (void) { while (relax () < CLOCKS_PER_SEC / 3); }""",
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.13)
        project(app C)
        option(BUILD_SHARED_LIBS "Build shared libraries" ON)
        add_library(foo foo.c)
        set_target_properties(foo PROPERTIES VERSION 1.2.3 SOVERSION 1)
        add_executable(app app.c)
        target_link_libraries(app foo)""",
    "configure.ac": "AC_INIT([app], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\n"
    "LT_INIT\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.am": "lib_LTLIBRARIES = libfoo.la\nlibfoo_la_SOURCES = foo.c\n"
    "libfoo_la_LDFLAGS = -version-info 1\nbin_PROGRAMS = app\napp_LDADD = libfoo.la\n",
}


class SharedLibraries(Case):
    """The commands of the manual, as they stand, after an ordinary shared build."""

    def setUp(self):
        super().setUp()
        page = (programs.TESTSUITE.parent / "doc/recipes.md").read_text()
        self.section = re.search(r"## Shared libraries\n(.*?)\n## ", page, re.S)[1]
        blocks = re.findall(r"```sh\n(.*?)```", self.section, re.S)
        self.collect, self.cmake, self.libtool, self.ld_profile = blocks
        for name, text in PROJECT.items():
            self.write(name, text)

    def shell(self, script):
        path = f"{GP_GMON.parent}:{os.environ['PATH']}"
        done = subprocess.run(
            ["sh", "-ec", script],
            cwd=self.dir,
            env={"PATH": path, "TMPDIR": self.dir},
            capture_output=True,
            text=True,
            timeout=600,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_hottest(self, experiment):
        for viewer in self.viewers():
            rows = viewer.functions(self.dir / experiment)
            self.assertGreater(rows["relax"].self, rows["<Total>"].self / 2)
            self.assertGreater(rows["relax"].calls, 0)

    def follow(self, static, enter="", folder="."):
        self.assertRegex(self.shell(enter + self.collect), r"<Total>\n.* relax\n")
        self.shell(enter + self.ld_profile)
        self.assertTrue((self.dir / folder / "libfoo.so.1.profile").exists())
        self.assert_hottest(f"{folder}/foo.er")
        self.shell(static)
        self.assert_hottest("run.er")

    def test_cmake(self):
        tools.need("cmake", "make", "gprofng")
        self.shell(
            "cmake -B shared; cmake --build shared;"
            "cp -P shared/app shared/libfoo.so* ."
        )
        self.follow(self.cmake)

    @slow
    def test_libtool(self):
        tools.need("autoreconf", "automake", "libtoolize", "make", "gprofng")
        self.shell("autoreconf -i; ./configure; make")
        enter = re.search("`(cd .libs.*?)`", self.section)[1]
        self.follow(self.libtool, enter + "\n", ".libs")
