# SPDX-License-Identifier: GPL-3.0-or-later
"""A damaged program gives a message or a valid experiment, and soon."""

import os
import random
import resource
import struct
import subprocess

from lib import programs, targets, viewer
from lib.case import SANITIZED, Case, slow

ROUNDS = int(os.environ.get("GP_GMON_DAMAGE_ROUNDS", "100"))


def limit_resources():
    """Processor time, unlike elapsed time, does not depend on the machine's load."""
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))
    if not SANITIZED:
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))


def elf_regions(data):
    """The (offset, size) of the headers, and of all that is not loaded."""
    order, wide = "<>"[data[5] - 1], data[4] == 2
    header = order + ("32xQQ6xHHHH" if wide else "28xII6xHHHH")
    segments, sections, *sizes = struct.unpack_from(header, data)
    regions = [(0, 64), (segments, sizes[0] * sizes[1])]
    for index in range(sizes[3]):
        at = sections + index * sizes[2]
        form = order + ("8xQ8xQQ" if wide else "8xI4xII")
        flags, offset, size = struct.unpack_from(form, data, at)
        regions += [(at, sizes[2])] + [(offset, size)] * 3 * (
            size > 0 and not flags & 2
        )
    return regions


def pe_regions(data):
    (header,) = struct.unpack_from("<I", data, 0x3C)
    sections, symbols, count, rest = struct.unpack_from("<6xH4xIIH", data, header)
    strings = symbols + 18 * count
    return [
        (header, 24),
        (header + 24, rest),
        (header + 24 + rest, 40 * sections),
        (symbols, 18 * count),
        (strings, len(data) - strings),
    ]


def damage(data, seed):
    chance = random.Random(seed)
    regions = pe_regions(data) if data.startswith(b"MZ") else elf_regions(data)
    damaged = bytearray(data)
    for _ in range(chance.choice([1, 2, 8])):
        start, size = chance.choice(regions)
        at = start + chance.randrange(size)
        patch = chance.choice([b"\0" * 4, b"\xff" * 4, b"\x7f", chance.randbytes(2)])
        damaged[at : at + len(patch)] = patch
    return damaged


class Damage(Case):
    def run_each(self, variants, profile):
        """Return the experiments that came of the variants, and the messages."""
        experiments, messages = [], []
        for number, content in enumerate(variants):
            self.write("program", content)
            name = f"{number}.er"
            arguments = ["-o", name, "--force", "program", profile]
            done = self.gp_gmon(*arguments, status=None, preexec_fn=limit_resources)
            self.assertIn(done.returncode, (0, 1), (number, done.stderr))
            self.assertEqual((self.dir / name).exists(), done.returncode == 0)
            self.assertRegex(done.stderr, r"\A(gp-gmon: .*\n)*\Z", number)
            if done.returncode:
                self.assertIn("program: ", done.stderr, number)
                messages.append(done.stderr)
            else:
                experiments.append(self.dir / name)
        return experiments, messages

    def check_damage(self, exe, profile, calls):
        data = exe.read_bytes()
        variants = (damage(data, seed) for seed in range(ROUNDS))
        experiments, messages = self.run_each(variants, profile)
        self.assertTrue(experiments and messages)
        # A viewer takes far longer to start than a conversion does.
        for number, experiment in enumerate(experiments[::4]):
            each = viewer.VIEWERS[number % len(viewer.VIEWERS)]
            # It may warn of the damage in an archived program.
            view = ["display", "text", "-metrics", "e.calls", "-functions", experiment]
            done = subprocess.run([each.program, *view], capture_output=True)
            self.assertEqual(done.returncode, 0, (str(each), experiment.name))
            self.assertRegex(done.stdout, rb"\b%d +<Total>" % calls)

    def check_target(self, name):
        target = targets.unpack(name, self.dir / name)
        self.check_damage(target.exe, target.gmon, target.profile.calls)

    @slow
    def test_native(self):
        self.check_damage(*programs.example(), calls=141000)

    @slow
    def test_thumb(self):
        self.check_target("thumb")

    @slow
    def test_ppc64(self):
        self.check_target("ppc64")

    @slow
    def test_windows(self):
        self.check_target("win64")

    def test_many_symbols_that_share_one_long_name(self):
        labels = "".join(f"f{number}: nop\n" for number in range(20000))
        source = self.write(
            "many.s", f".globl _start\n{'x' * 500000}: _start: {labels}"
        )
        exe = programs.compile_to(self.dir / "exe", source, "-g0", "-nostdlib")
        data = exe.read_bytes()
        start, end = data.index(b"xxxx"), data.index(b"f19999\0")
        data = data[:start] + b"x" * (end - start) + data[end:]
        _, messages = self.run_each([data], programs.example()[1])
        self.assertRegex("".join(messages), r"symbol \d+ is damaged")

    def check_cuts(self, exe, profile):
        data = exe.read_bytes()
        lengths = [*range(4, 70, 5), *range(70, len(data), len(data) // 40)]
        _, messages = self.run_each((data[:length] for length in lengths), profile)
        self.assertEqual(len(messages), len(lengths))
        for message in messages:
            self.assertIn("cut short", message)

    def test_cut_elf(self):
        self.check_cuts(*programs.example())

    def test_cut_pe(self):
        target = targets.unpack("win32", self.dir / "win32")
        self.check_cuts(target.exe, target.gmon)


class NotAProgram(Case):
    def test_each_kind_of_file_is_named(self):
        _, profile = programs.example()
        source = programs.WORKLOADS / "cross.c"
        programs.compile_to(self.dir / "object.o", source, "-c")
        subprocess.run(["ar", "rc", "library.a", "object.o"], cwd=self.dir, check=True)
        self.write("empty", "")
        self.write("wrapper", "#! /bin/sh\nexec .libs/wrapper\n")
        self.write("text", "Some words that are no program.\n" * 4)
        self.write("dos.exe", b"MZ" + bytes(200))
        (self.dir / "folder").mkdir()
        causes = {
            "missing": "No such file",
            "empty": "empty",
            "folder": "directory",
            "wrapper": r"script.*\.libs",
            "object.o": "relocatable",
            "library.a": "static library",
            "text": "not an object file",
            "dos.exe": "neither ELF nor PE",
            "/dev/null": "regular file",
        }
        for name, cause in causes.items():
            self.refuse(f"{name}: .*{cause}", name, profile)

    def test_a_fifo_does_not_hang(self):
        os.mkfifo(self.dir / "fifo")
        done = self.gp_gmon("fifo", programs.example()[1], status=1, timeout=10)
        self.assertRegex(done.stderr, "fifo: .*regular file")
