# SPDX-License-Identifier: GPL-3.0-or-later
"""Tar and zip files in a batch, and compressed profiles."""

import bz2
import gzip
import io
import json
import lzma
import os
import random
import shutil
import subprocess
import tarfile
import unittest
import zipfile

from lib import programs
from lib.case import SANITIZED, Case, tree

DATE = 1700000000


def zstd(data):
    return subprocess.check_output(["zstd", "-q"], input=data)


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstd,
}


def tar(members, layout=tarfile.PAX_FORMAT):
    """A member is bytes, or a link as (its type, its target)."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w", format=layout) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.mtime = DATE
            if isinstance(content, tuple):
                (member.type, member.linkname), content = content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return out.getvalue()


def zipped(members):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


class Containers(Case):
    def setUp(self):
        super().setUp()
        self.pair = programs.example()
        self.exe, self.profile = (path.read_bytes() for path in self.pair)
        self.members = {"v1/bin/prog": self.exe, "v1/gmon.out": self.profile}

    def batch(self, *args, status=0, **options):
        """{path below "in": its JSON line}."""
        done = self.gp_gmon(
            "--batch", "out", "--json", "in", *args, status=status, **options
        )
        self.assertNotIn(".gp-gmon-tmp-", done.stdout + done.stderr)
        self.assertEqual(list(self.dir.glob("out/.gp-gmon-tmp-*")), [])
        lines = map(json.loads, done.stdout.splitlines())
        return {line["profile"].split("/in/", 1)[1]: line for line in lines}

    def traced(self, calls, *args, **options):
        """The results of a batch, and its system calls."""
        if SANITIZED:
            self.skipTest("the leak checker cannot run under strace")
        wrapper = ["strace", "-f", "-y", "-o", "trace", "-e", f"trace={calls}"]
        results = self.batch(*args, wrapper=wrapper, **options)
        return results, (self.dir / "trace").read_text().splitlines()

    def bytes_read(self, name, *args, **options):
        results, calls = self.traced("read,pread64", "-j1", *args, **options)
        sizes = [call.split()[-1] for call in calls if f"/{name}>" in call]
        return results, sum(map(int, sizes))


class Reading(Containers):
    def test_every_kind_is_a_folder(self):
        kinds = {f"a.tar.{end}": f(tar(self.members)) for end, f in COMPRESSORS.items()}
        kinds |= {"plain": tar(self.members), "a.zip": zipped(self.members)}
        kinds |= {"gnu.tar": tar(self.members, tarfile.GNU_FORMAT)}
        for name, content in kinds.items():
            self.write(f"in/{name}", content)
        results = self.batch()
        self.assertEqual(set(results), {f"{name}/v1/gmon.out" for name in kinds})
        for name in kinds:
            line = results[f"{name}/v1/gmon.out"]
            self.assertEqual(line["experiment"], f"out/in/{name}/v1/gmon.out.er")
            self.assertEqual(line["executable"], f"{self.dir}/in/{name}/v1/bin/prog")
        shutil.rmtree(self.dir / "in")
        for name in "a.zip", "a.tar.zst":
            self.assert_exact(self.dir / f"out/in/{name}/v1/gmon.out.er", *self.pair)
        for content in tree(self.dir / "out").values():
            self.assertNotIn(b".gp-gmon-tmp-", content or b"")

    def test_compressed_profiles(self):
        expected = tree(self.convert(self.pair[0], self.write("p", self.profile)))
        self.write("in/prog", self.exe)
        for end, compress in COMPRESSORS.items():
            packed = compress(self.profile)
            self.write(f"in/gmon.{end}", packed)
            found = tree(self.convert(self.pair[0], f"in/gmon.{end}"))
            self.assertEqual(found["hwcounters"], expected["hwcounters"])
            self.gp_gmon(self.pair[0], "-", input=os.fsdecode(packed), text=True)
            self.write("cut", packed[:-12])
            self.refuse("cut: .*cut short", self.pair[0], "cut")
        self.assertEqual(len(self.batch()), len(COMPRESSORS))

    def test_programs_and_debug_files_in_another_container(self):
        self.write("prog", self.exe)
        script = """objcopy --only-keep-debug prog prog.debug && strip prog
            objcopy --add-gnu-debuglink=prog.debug prog && mkdir .debug
            mv prog.debug .debug && tar -czf builds.tgz prog .debug"""
        subprocess.run(["sh", "-ec", script], cwd=self.dir, check=True)
        self.write("in/gmon.out", self.profile)
        self.write(
            "in/runs.zip", zipped({"é/gmon.out.gz": gzip.compress(self.profile)})
        )
        results = self.batch("--exe-path", "builds.tgz")
        self.assertEqual(set(results), {"gmon.out", "runs.zip/é/gmon.out.gz"})
        for line in results.values():
            self.assert_exact(self.dir / line["experiment"], *self.pair)
            for each in self.viewers():
                self.assertTrue(each.lines(self.dir / line["experiment"]))

    def test_nesting_and_its_limit(self):
        content, path = tar(self.members), "v1/gmon.out"
        for depth in range(2, 5):
            pack = zipped if depth % 2 else lambda inner: gzip.compress(tar(inner))
            content, path = pack({"inner": content}), f"inner/{path}"
        self.write("in/deep", content)
        self.assertEqual(self.batch()[f"deep/{path}"]["status"], "converted")
        self.write("in/deep", tar({"inner": content}))
        (line,) = self.batch(status=1).values()
        self.assertIn("deeper than the limit of 4", line["error"])

    def test_names_and_links_lead_nowhere_else(self):
        secret = self.write("secret/gmon.out", self.profile)
        members = {
            "prog": self.exe,
            "../../../escaped": self.profile,
            f"{self.dir}/absolute": self.profile,
            "door": (tarfile.SYMTYPE, str(secret.parent)),
            "door/through": self.profile,
            "leak": (tarfile.SYMTYPE, str(secret)),
            "climb": (tarfile.SYMTYPE, "../../../../secret/gmon.out"),
            "hard-leak": (tarfile.LNKTYPE, str(secret)),
            "runs/latest": (tarfile.SYMTYPE, "../door/through"),
            "same": (tarfile.LNKTYPE, "door/through"),
            "fifo": (tarfile.FIFOTYPE, ""),
        }
        self.write("in/a.tar", tar(members))
        before = tree(self.dir)
        names = {name.removeprefix("a.tar/") for name in self.batch()}
        absolute = f"{self.dir}/absolute"[1:]
        self.assertEqual(
            names, {"__/__/__/escaped", absolute, "door/through", "runs/latest", "same"}
        )
        shutil.rmtree(self.dir / "out")
        self.assertEqual(tree(self.dir), before)

    def test_a_link_may_lead_to_a_later_link(self):
        links = {"a": "b", "b": "v1/c", "v1/c": "gmon.out", "x.gmon": "x.gmon"}
        links = {name: (tarfile.SYMTYPE, target) for name, target in links.items()}
        self.write("in/t", tar({**links, **self.members}))
        results = self.batch(status=1)
        self.assertIn("a link to no profile", results.pop("t/x.gmon")["error"])
        self.assertEqual(
            {name: line["status"] for name, line in results.items()},
            dict.fromkeys(["t/a", "t/b", "t/v1/c", "t/v1/gmon.out"], "converted"),
        )

    def test_a_private_container_stays_private(self):
        self.write("in/a.tar", tar(self.members)).chmod(0o600)
        self.batch()
        stored = list(self.dir.glob("out/.gp-gmon-objects/*"))
        self.assertEqual({path.stat().st_mode & 0o077 for path in stored}, {0})

    def test_damage_is_a_failure_that_names_the_container(self):
        whole = tar({**self.members, "noise": random.Random(1).randbytes(99999)})
        wrong_checksum = bytearray(gzip.compress(whole))
        wrong_checksum[-6] ^= 1
        damaged = {
            "cut.tar": whole[:-50000],
            "cut.tgz": gzip.compress(whole)[:-50000],
            "cut.tar.bz2": bz2.compress(whole)[:-50000],
            "checksum.tgz": bytes(wrong_checksum),
            "cut.zip": zipped(self.members)[:2000],
            "text.zip": b"404: not found",
        }
        for name, content in {**damaged, "good": whole}.items():
            self.write(f"in/{name}", content)
        results = self.batch(status=1)
        self.assertEqual(results.pop("good/v1/gmon.out")["status"], "converted")
        self.assertEqual(set(results), set(damaged))
        for name, line in results.items():
            self.assertRegex(line["error"], f"in/{name}: .*(damaged|cut short)")

    def test_each_checksum_is_reached(self):
        whole = tar(self.members) + bytes(1 << 20)
        for end, place in ("gz", -6), ("bz2", -2), ("xz", -30), ("zst", -1):
            content = bytearray(COMPRESSORS[end](whole))
            content[place] ^= 1
            self.write(f"in/{end}", bytes(content))
        results = self.batch(status=1)
        self.assertEqual(set(results), set(COMPRESSORS))

    def test_a_bad_member_fails_alone(self):
        locked = bytearray(zipped({"secret": self.profile}))
        locked[6] |= 1
        locked[locked.index(b"PK\1\2") + 8] |= 1
        cut = gzip.compress(tar(self.members))[:2000]
        self.write("in/a", tar({**self.members, "cut.tgz": cut, "z": bytes(locked)}))
        results = self.batch(status=1)
        self.assertEqual(results["a/v1/gmon.out"]["status"], "converted")
        self.assertIn("cut short", results["a/cut.tgz"]["error"])
        self.assertIn("encrypted", results["a/z/secret"]["error"])

    def test_a_member_that_cannot_be_unpacked_fails_alone(self):
        noise = random.Random(1).randbytes(999)
        whole = zipped({"input.dat": noise + bytes(999), **self.members})
        deflate64, garbled = bytearray(whole), bytearray(whole)
        deflate64[8] = deflate64[whole.index(b"PK\1\2") + 10] = 9
        garbled[whole.index(b"input.dat") + len("input.dat")] = 0xFF
        self.write("in/a.zip", bytes(deflate64))
        self.write("in/b.zip", bytes(garbled))
        self.write("in/c.tar", tar({"n" * 300: self.profile, **self.members}))
        results = self.batch(status=1)
        for name in "a.zip", "b.zip", "c.tar":
            self.assertEqual(results.pop(f"{name}/v1/gmon.out")["status"], "converted")
        self.assertIn("name too long", results.pop("c.tar/" + "n" * 300)["error"])
        self.assertEqual(set(results), {"a.zip/input.dat", "b.zip/input.dat"})
        self.assertRegex(results["a.zip/input.dat"]["error"], "method.*Unpack it")

    def test_a_damaged_header_hides_no_other_member(self):
        content = bytearray(tar({"first": b"", "second": b"x" * 999, **self.members}))
        content[content.index(b"second")] ^= 1
        self.write("in/a", bytes(content))
        results = self.batch(status=1)
        self.assertEqual(results["a/v1/gmon.out"]["status"], "converted")
        self.assertIn("a header is damaged", results["a"]["error"])

    def test_joined_tar_files_are_read_whole(self):
        parts = tar(self.members), tar({"v2/gmon.out": self.profile})
        for end, compress in {**COMPRESSORS, "plain": bytes}.items():
            self.write(f"in/{end}", b"".join(map(compress, parts)))
        self.assertEqual(
            set(self.batch()),
            {f"{end}/v{n}/gmon.out" for end in [*COMPRESSORS, "plain"] for n in (1, 2)},
        )

    def test_a_sparse_member_that_ends_in_a_hole(self):
        source = 'asm (".pushsection .text\\n.fill 100000\\n.popsection");'
        exe = programs.compile_to(
            self.dir / "holes/prog", self.write("p.c", source + "int main () {}")
        )
        symbols = programs.symbols(exe)
        raw = symbols.empty_profile()
        raw.sample(symbols.address["_start"] + 8, 7)
        self.write("dense", raw.encode())
        script = "cp --sparse=always dense holes/gmon.out; mkdir in"
        script += "; tar --sparse --hole-detection=raw -cf in/a.tar holes"
        subprocess.run(["sh", "-ec", script], cwd=self.dir, check=True)
        with tarfile.open(self.dir / "in/a.tar") as archive:
            self.assertTrue(archive.getmember("holes/gmon.out").issparse())
        self.assertEqual(self.batch()["a.tar/holes/gmon.out"]["samples"], 7)

    def test_7z_and_rar_are_named_as_such(self):
        magics = {"7z": b"7z\xbc\xaf\x27\x1c\0\4", "rar": b"Rar!\x1a\x07\1\0"}
        for kind, magic in magics.items():
            self.write(f"in/old.{kind}", magic + bytes(99))
            self.write(f"in/{kind}", tar({f"inner.{kind}": magic + bytes(99)}))
        results = self.batch(status=1)
        for kind in magics:
            for name in f"old.{kind}", f"{kind}/inner.{kind}":
                message = f"{kind} files are not supported. Unpack it"
                self.assertIn(message, results[name]["error"])

    def test_a_limit_on_file_size_is_reported_as_itself(self):
        self.write("in/a.tar", tar(self.members))
        self.write("in/gmon.out", self.profile)
        limit = ["prlimit", f"--fsize={len(self.exe) - 1}"]
        results = self.batch(status=1, wrapper=limit)
        self.assertEqual(len(results), 3)
        for line in results.values():
            self.assertIn("File too large", line["error"])
            self.assertNotIn("no executable", line["error"])
        statuses = [line["status"] for line in self.batch().values()]
        self.assertEqual(statuses, ["converted"] * 2)

    def test_copies_are_closed_before_they_are_removed(self):
        """NFS cannot remove an open file.  strace marks one as "(deleted)"."""
        self.write("in/a.tgz", gzip.compress(tar({"inner": tar(self.members)})))
        _, calls = self.traced("close")
        closed = [call for call in calls if "/v1/bin/prog" in call]
        self.assertGreater(len(closed), 2)
        self.assertEqual([call for call in calls if "(deleted)" in call], [])

    def test_a_tar_that_is_cut_between_members(self):
        whole = tar({**self.members, "last": b"x"})
        self.write("in/a", whole[: whole.index(b"last\0")])
        results = self.batch(status=1)
        self.assertEqual(results["a/v1/gmon.out"]["status"], "converted")
        self.assertIn("may be cut short", results["a"]["error"])

    def test_members_of_one_name_are_all_kept(self):
        self.write("in/a", tar({**self.members, "./v1/gmon.out": self.profile}))
        self.assertEqual(set(self.batch()), {"a/v1/gmon.out", "a/v1/gmon.out~3"})

    def test_files_that_only_their_names_give_away(self):
        self.write("in/a", tar(self.members))
        self.write("in/gmon.out", bytes(5000))
        self.write("in/zeros.tar", bytes(5120))
        lost = {"gmon.out": b"lost", "x.gmon": (tarfile.SYMTYPE, "nowhere")}
        self.write("in/b", tar({**lost, "c.zip": b"lost"}))
        failed = {k for k, line in self.batch(status=1).items() if "error" in line}
        self.assertEqual(
            failed, {"gmon.out", "zeros.tar", "b/gmon.out", "b/x.gmon", "b/c.zip"}
        )
        self.refuse("in it with --batch", self.pair[0], "in/a")

    def test_a_debug_build_in_a_container_wins(self):
        self.write("in/gmon.out", self.profile)
        self.write("in/prog", programs.example("-g0")[0].read_bytes())
        self.write("debug.tar", tar({"prog": self.exe}))
        (line,) = self.batch("--exe-path", "debug.tar").values()
        self.assertEqual(line["executable"], f"{self.dir}/debug.tar/prog")

    def test_damage_in_a_folder_of_programs_is_no_failure(self):
        self.write("in/gmon.out", self.profile)
        self.write("builds/good.tar", tar({"prog": self.exe}))
        self.write("builds/cut.tar", tar({"prog": self.exe})[:2000])
        (line,) = self.batch("--exe-path", "builds").values()
        self.assertEqual(line["executable"], f"{self.dir}/builds/good.tar/prog")
        shutil.rmtree(self.dir / "out")
        done = self.gp_gmon("--batch=out", "--exe-path=builds/cut.tar", "in", status=1)
        self.assertIn("cut.tar: cannot be read", done.stderr)

    def test_resuming_chooses_as_a_fresh_run_does(self):
        self.write("in/builds/a.tar", tar({"march/prog": self.exe}))
        self.write("in/old/first/gmon.out", self.profile)
        self.write("in/old/first/prog", self.exe)
        self.batch()
        self.write("in/runs/march/gmon.out", self.profile)
        self.write("in/builds/b.tar", tar({"april/prog": self.exe}))
        chosen = self.batch()["runs/march/gmon.out"]["executable"]
        self.assertEqual(chosen, f"{self.dir}/in/builds/a.tar/march/prog")

    def test_seeded_damage_never_crashes(self):
        draw = random.Random(7)
        intact = [tar(self.members), zipped(self.members), zstd(tar(self.members))]
        for number in range(60):
            content = bytearray(draw.choice(intact))
            for _ in range(draw.randint(1, 4)):
                place = draw.choice([draw.randrange(1500), -draw.randrange(1, 200)])
                content[place] = draw.randrange(256)
            self.write(f"in/{number}.tar", bytes(content))
        statuses = {line["status"] for line in self.batch(status=1).values()}
        self.assertEqual(statuses, {"converted", "failed"})


class Economy(Containers):
    def setUp(self):
        super().setUp()
        self.noise = random.Random(1).randbytes(1 << 20)

    def test_only_what_is_needed_is_unpacked(self):
        others = {"noise": self.noise, "README": b"text"}
        others["a.o"] = self.exe[:16] + b"\1" + self.exe[17:]
        self.write("in/a.tgz", gzip.compress(tar({**others, **self.members})))
        _, calls = self.traced("openat")
        created = [call for call in calls if "O_CREAT" in call and "/0-0/" in call]
        names = {os.path.basename(call.split('"')[1]) for call in created}
        self.assertEqual(names, {"prog", "gmon.out"})

    def test_read_once_and_not_again_on_resuming(self):
        members = {**self.members, "noise": self.noise}
        size = self.write("in/a.tgz", gzip.compress(tar(members))).stat().st_size
        self.write("in/stale", programs.example("-O0")[1].read_bytes())
        self.assertLess(self.bytes_read("a.tgz", status=1)[1], 1.2 * size)
        (self.dir / "in/stale").unlink()
        again, read = self.bytes_read("a.tgz")
        self.assertLess(read, size / 8)
        self.assertEqual(again["a.tgz/v1/gmon.out"]["status"], "skipped")

    def test_a_failure_is_never_cached(self):
        """The debug file is no candidate, so only a new attempt can find it."""
        self.write("prog", self.exe)
        script = """objcopy --only-keep-debug prog prog.debug; mkdir in
            objcopy -S --add-gnu-debuglink=prog.debug prog in/prog"""
        subprocess.run(["sh", "-ec", script], cwd=self.dir, check=True)
        self.write("in/a.tar", tar({"gmon.out": self.profile}))
        self.assertIn("stripped", self.batch(status=1)["a.tar/gmon.out"]["error"])
        (self.dir / "in/.debug").symlink_to("..")
        self.assertEqual(self.batch()["a.tar/gmon.out"]["status"], "converted")

    def test_resuming_sees_each_change(self):
        exe, profile = (path.read_bytes() for path in programs.example("-O0"))

        def statuses(**options):
            return sorted(line["status"] for line in self.batch(**options).values())

        self.write("in/a.tar", tar({**self.members, "other": profile}))
        self.assertEqual(statuses(status=1), ["converted", "failed"])
        self.write("in/found", exe)
        self.assertEqual(statuses(), ["converted", "skipped"])
        shutil.rmtree(self.dir / "out/in/a.tar/v1")
        self.assertEqual(statuses(), ["converted", "skipped"])
        self.write("in/loose", self.profile)
        self.assertEqual(statuses(), ["converted", "skipped", "skipped"])
        self.write("in/a.tar", tar({**self.members, "later": profile}))
        self.assertEqual(statuses(), ["converted", "skipped", "skipped"])

    def test_a_new_run_with_its_program_leaves_the_others_unread(self):
        members = {**self.members, "noise": self.noise}
        size = self.write("in/a.tgz", gzip.compress(tar(members))).stat().st_size
        self.batch()
        self.write("in/b.tar", tar(self.members))
        self.assertLess(self.bytes_read("a.tgz")[1], size / 8)

    def test_a_member_that_changed_under_its_size_and_date(self):
        self.write("in/a.tar", tar(self.members))
        self.batch()
        more = self.profile[:-2] + b"\1" + self.profile[-1:]
        path = self.write("in/a.tar", tar({**self.members, "v1/gmon.out": more}))
        os.utime(path, (DATE, DATE))
        self.assertEqual(self.batch()["a.tar/v1/gmon.out"]["status"], "converted")

    @unittest.skipIf(SANITIZED, "ASan needs a large address space")
    def test_bombs_are_refused_in_little_memory(self):
        little = ["prlimit", f"--as={200 << 20}"]
        block = gzip.compress(b"gmon\1\0\0\0" * (1 << 17))
        self.write("in/bomb.gz", block * 1025)
        member = tarfile.TarInfo("huge")
        member.size = 1 << 40
        self.write("in/bomb.tgz", gzip.compress(member.tobuf()) + block * 99)
        results = self.batch(status=1, wrapper=little)
        self.assertIn("larger than the limit of 1024 MiB", results["bomb.gz"]["error"])
        self.assertIn("past the limit of 200 times", results["bomb.tgz"]["error"])
