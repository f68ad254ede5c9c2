# SPDX-License-Identifier: GPL-3.0-or-later
"""Exports, read by their real clients and compared with the experiment.

GP_GMON_SPEEDSCOPE, the folder that holds speedscope's index.html, adds a test
in Chromium.
"""

import functools
import gzip
import html
import http.server
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import threading
import unittest

from lib import clients, gmon, layouts, programs, targets, tools
from lib.case import GP_GMON, SANITIZED, Case, tree

CALLS = {("main", "a"): 2, ("main", "b"): 3, ("a", "c"): 30, ("b", "c"): 10}
SAMPLES = {"a": 10, "b": 20, "c": 400}
STACKS = {
    ("main", "a"): 100000,
    ("main", "b"): 200000,
    ("main", "a", "c"): 3000000,
    ("main", "b", "c"): 1000000,
}
BOTH = "--folded", "run.folded", "--pprof", "run.pb.gz"

TEMPLATE = """
namespace n { template <class T> T twice (T x) { return *new T (x) * 2; } }
int main () { return n::twice (0L); }
"""


class Exports(Case):
    def graph(self, calls=CALLS, samples=SAMPLES):
        """Make "exe" and "gmon.out", and return the profile."""
        profile = programs.from_graph(self.dir / "exe", calls, samples)
        self.write("gmon.out", profile.encode())
        return profile

    def export(self, *args):
        self.convert(*BOTH, *args)
        self.pprof = self.dir / "run.pb.gz"
        self.stacks = clients.folded_stacks((self.dir / "run.folded").read_text())

    def watcom(self):
        """A static program that is never run, and a sampler that has loaded it."""
        source = self.write("prog.c", "void f () {} int main () { f (); }")
        flags = "-m32", "-static", "-nostdlib", "-fno-pic", "-emain", "-O0"
        subprocess.run(["gcc", *flags, "-o", self.dir / "prog", source], check=True)
        self.write("h.c", "void helper () {}")
        command = ["gcc", "-m32", "-shared", "-nostdlib", "-o", "libh.so", "h.c"]
        subprocess.run(command, cwd=self.dir, check=True)
        sampler = layouts.Sampler()
        sampler.load(b"prog", [0], main=True)
        sampler.load(b"libh.so", [0x70000000])
        self.at = programs.symbols(self.dir / "prog").address
        library = programs.symbols(self.dir / "libh.so")
        self.at["helper"] = library.address["helper"] + 0x70000000
        return sampler


class EqualToTheExperiment(Exports):
    def assert_metric(self, top, word, *commands):
        """The viewer shows times in seconds, to three places."""
        scale, slack = (1e6, 1001) if word == "totalcpu" else (1, 0)
        self.assertGreater(top["<Total>"][0], 0)
        for each in self.viewers():
            view = each.table(
                self.dir / "run.er",
                *commands,
                "-functions",
                metrics=f"e.{word}:i.{word}",
                names="long",
            )
            shown = dict(view)
            for name in shown.keys() | top.keys():
                for ours, theirs in zip(top.get(name, (0, 0)), shown.get(name, (0, 0))):
                    self.assertAlmostEqual(ours, theirs * scale, delta=slack, msg=name)

    def check(self, *args, calls=True):
        self.export(*args)
        top = clients.pprof_top(self.pprof)
        self.assertEqual(top, clients.top_of(self.stacks))
        self.assertEqual(clients.pprof_stacks(self.pprof), self.stacks)
        self.assert_metric(top, "totalcpu")
        if calls:
            self.assert_metric(clients.pprof_top(self.pprof, "calls"), "calls")
        return top

    def test_real_run_with_recursion(self):
        exe, profile = programs.example()
        top = self.check(exe, profile)
        self.assertEqual(top["<Total>"][0], round(gmon.read(profile).seconds * 1e6))

    def test_every_layout(self):
        run = layouts.from_glibc(self.graph())
        run.arcs = [(site + 5, callee, count) for site, callee, count in run.arcs]
        for name in "gnu", "bsd", "ld-profile", "ktrace":
            self.check("exe", self.write(name, layouts.COMPLETE[name](run)))
            self.assertEqual(self.stacks, STACKS, name)

    def test_other_targets(self):
        for name in "win64", "win32", "mips", "s390x":
            target = targets.unpack(name, self.dir / name)
            top = self.check(target.exe, target.gmon)
            self.assertEqual(top["<Total>"][0], round(target.profile.seconds * 1e6))

    def test_sum(self):
        self.graph()
        self.check("exe", "gmon.out", "gmon.out", "gmon.out")
        self.assertEqual(self.stacks, {key: 3 * n for key, n in STACKS.items()})

    def test_per_file(self):
        profile = self.graph()
        profile.sample(programs.symbols(self.dir / "exe").address["a"] + 2, 500)
        self.check("--per-file", "exe", "gmon.out", self.write("2", profile.encode()))
        for thread, own in (1, 100000), (2, 5100000):
            top = clients.pprof_top(self.pprof, "cpu", f"-tagfocus=thread={thread}")
            self.assertEqual(top["a"][0], own)
            self.assert_metric(top, "totalcpu", "-thread_select", str(thread))

    def test_counters(self):
        run = layouts.from_glibc(self.graph()).but(rate=1)
        blocks = {programs.symbols(self.dir / "exe").address["c"]: 2**40}
        content = layouts.gnu(run, b"misses") + layouts.block_record(run, blocks)
        self.export("exe", self.write("counts", content))
        self.assertEqual(self.stacks, {key: n // 10000 for key, n in STACKS.items()})
        self.assertIn("Type: misses\n", clients.pprof(self.pprof, "-top"))
        for title in "misses", "Blocks":
            self.assert_metric(clients.pprof_top(self.pprof, title), title.lower())

    def test_trace_with_modules_and_unknown_code(self):
        sampler = self.watcom()
        stack = [self.at["main"] + 4, self.at["f"] + 2]
        for leaf in self.at["helper"], self.at["helper"], 0x50000000:
            sampler.sample(leaf, stack=stack)
        self.check(self.write("run.smp", sampler.encode()), calls=False)
        self.assertEqual(
            self.stacks,
            {("main", "f", "helper"): 20000, ("main", "f", "<Unknown>"): 10000},
        )

    def test_truncated_stack(self):
        names = ["main"] + [f"f{n}" for n in range(2100)]
        self.graph(dict.fromkeys(zip(names, names[1:]), 1), {names[-1]: 7})
        self.check("exe", "gmon.out", calls=False)
        ((stack, value),) = self.stacks.items()
        self.assertEqual((stack[0], value), ("<Truncated-stack>", 70000))
        self.assertEqual(list(stack[1:]), names[1 - len(stack) :])

    def test_demangled_names_stubs_and_gaps(self):
        source = self.write("t.cc", TEMPLATE)
        exe = programs.compile_to(self.dir / "exe", source, "-O0", compiler="g++")
        symbols = programs.symbols(exe)
        code = subprocess.check_output(["objdump", "-d", exe], text=True)
        stub = int(re.search(r"(\w+) <_Znwm@plt>:", code)[1], 16)
        twice = symbols.address["_ZN1n5twiceIlEET_S1_"]
        gap = symbols.address["_start"] + symbols.size["_start"]
        profile = symbols.empty_profile().sample(stub + 6, 2).sample(twice + 20, 3)
        self.write("gmon.out", profile.sample(gap + 6).encode())
        self.check("exe", "gmon.out", calls=False)
        self.assertEqual(
            self.stacks,
            {
                (
                    "main",
                    "long n::twice<long>(long)",
                    "operator new(unsigned long)@plt",
                ): 20000,
                ("main", "long n::twice<long>(long)"): 30000,
                (f"<static>@{gap:#x}",): 10000,
            },
        )


class Clients(Exports):
    def test_pprof_lists_lines_without_the_program(self):
        source = programs.SOURCES / "hot_lines.c"
        exe, profile = programs.profiled(source)
        self.export(self.write("exe", exe.read_bytes()), profile)
        (self.dir / "exe").unlink()
        listing = clients.pprof(self.pprof, "-list=^(spin|main)$", "-unit=us")
        self.assertIn(f"spin in {source}\n", listing)
        cells = re.findall(r"^ *(\d+|\.)\w* +(\d+)us +(\d+):", listing, re.M)
        ours = {int(line): (int(own.strip(".") or 0), int(n)) for own, n, line in cells}
        self.assertLessEqual({19, 22}, ours.keys())
        for each in self.viewers():
            for (name, line), row in each.lines(self.dir / "run.er").items():
                for value, seconds in zip(ours.get(line, (0, 0)), row):
                    self.assertAlmostEqual(value / 1e6, seconds, delta=0.00101)

    def test_pprof_disassembles_with_the_program(self):
        for flag in "-pie", "-no-pie":
            exe, _ = programs.example(flag)
            code = programs.instructions(exe, "leaf")
            address = next(at for at, text in code if text.startswith("imul"))
            run = layouts.from_glibc(programs.symbols(exe).empty_profile())
            run = run.but(low=address, high=address + 2, samples={address: 5})
            record = layouts.histogram_record(run, run.plain_bins())
            self.write("p", layouts.tagged(run, record))
            self.export("--load-bias=0", exe, "p")
            listing = clients.pprof(self.pprof, "-disasm=leaf")
            self.assertRegex(listing, rf"50ms +50ms +{address:x}: (?i:imul)")

    def test_pprof_compares_two_exports(self):
        profile = self.graph()
        self.gp_gmon("--pprof", "base.pb.gz", "exe", "gmon.out")
        profile.sample(programs.symbols(self.dir / "exe").address["b"] + 2, 3)
        self.export("exe", self.write("later", profile.encode()))
        top = clients.pprof_top(self.pprof, "cpu", f"-base={self.dir}/base.pb.gz")
        self.assertEqual((top["<Total>"][0], top["b"][0]), (30000, 30000))

    def flame_graph(self):
        tools.need(clients.FLAMEGRAPH)
        command = ["perl", clients.FLAMEGRAPH, self.dir / "run.folded"]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        self.assertEqual(done.stderr, "")
        boxes = re.findall(r"<title>(.*) \(([\d,]+) samples", done.stdout)
        return sorted((html.unescape(a), int(b.replace(",", ""))) for a, b in boxes)

    def test_flamegraph(self):
        self.graph()
        self.export("exe", "gmon.out")
        self.assertEqual(
            self.flame_graph(),
            [("a", 3100000), ("all", 4300000), ("b", 1200000)]
            + [("c", 1000000), ("c", 3000000), ("main", 4300000)],
        )

    def test_odd_names(self):
        names = {
            b"semi;colon": "semi;colon",
            b"two\nlines 5\r": r"two\x0alines 5\x0d",
            b"not\xff\xc3text": r"not\xff\xc3text",
            "größe".encode(): "größe",
            b"a<b>(c) & d": "a<b>(c) & d",
        }
        plain = [f"f{n}_placeholder" for n in range(len(names))]
        self.graph({("main", name): 1 for name in plain}, dict.fromkeys(plain, 1))
        content = (self.dir / "exe").read_bytes()
        for old, new in zip(plain, names):
            content = content.replace(old.encode(), new.ljust(len(old), b"\0"))
        self.export(self.write("exe", content), "gmon.out")
        self.assertEqual(
            clients.pprof_stacks(self.pprof),
            {("main", name): 10000 for name in names.values()},
        )
        folded = [name.replace(";", ":") for name in names.values()]
        self.assertEqual(self.stacks, {("main", name): 10000 for name in folded})
        self.assertIn(("all", 50000), self.flame_graph())

    def test_calls_without_samples(self):
        self.graph(samples={})
        self.export("exe", "gmon.out")
        self.assertEqual(self.stacks, {})
        self.assertEqual(clients.pprof_top(self.pprof, "calls")["c"], (40, 40))

    def test_oversized_stacks_are_refused(self):
        names = ["main"] + [f"{'f' * 600}{n}" for n in range(2000)]
        self.graph(dict.fromkeys(zip(names, names[1:]), 1), dict.fromkeys(names, 1))
        self.refuse("x: .* the limit of 1 GiB", "--folded", "x", "exe", "gmon.out")

    def speedscope(self, name):
        """The rows of its table of functions, as {name: [total, self]}."""

        class Handler(http.server.SimpleHTTPRequestHandler):
            def log_message(self, *args):
                pass

        handler = functools.partial(Handler, directory=self.dir)
        with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            page = f"http://127.0.0.1:{server.server_port}/speedscope/index.html"
            command = (
                "chromium --headless --disable-quic --no-first-run --disable-sync"
                " --disable-background-networking --disable-component-update"
                " --enable-unsafe-swiftshader --virtual-time-budget=20000 --dump-dom"
            ).split()
            command += ["--no-sandbox"] if os.geteuid() == 0 else []
            command += [f"--user-data-dir={self.dir}/chromium"]
            command += [f"{page}#profileURL=/{name}&view=sandwich"]
            done = subprocess.run(command, capture_output=True, text=True, timeout=300)
            server.shutdown()
        rows = re.findall(r"<tr.*?</tr>", done.stdout)
        cells = [re.sub(r"<.*?>|\(.*?%\)", " ", row).split() for row in rows]
        return {row[2]: row[:2] for row in cells if len(row) == 3}

    if "GP_GMON_SPEEDSCOPE" in os.environ:

        def test_speedscope(self):
            shutil.copytree(os.environ["GP_GMON_SPEEDSCOPE"], self.dir / "speedscope")
            self.graph()
            self.export("exe", "gmon.out")
            rows = self.speedscope("run.folded")
            self.assertEqual(rows["a"], ["3,100,000", "100,000"])
            self.assertEqual(rows["c"], ["4,000,000", "4,000,000"])
            self.assertEqual(self.speedscope("run.pb.gz")["a"], ["3.10s", "100.00ms"])


class Files(Exports):
    def setUp(self):
        super().setUp()
        self.graph()
        (self.dir / "exe.s").unlink()
        self.operands = "exe", "gmon.out"

    def folded(self, name, **options):
        return self.gp_gmon("--folded", name, *self.operands, **options)

    def shell(self, redirection, name, status=0):
        script = ["sh", "-c", f'"$@" {redirection}', "sh"]
        return self.folded(name, wrapper=script, status=status)

    def assert_folded(self, text):
        self.assertEqual(clients.folded_stacks(text), STACKS)

    def test_no_experiment_unless_named(self):
        done = self.gp_gmon(*BOTH, *self.operands)
        self.assertEqual((done.stdout, done.stderr), ("", ""))
        before = tree(self.dir)
        self.assertEqual(before.keys(), {*self.operands, "run.folded", "run.pb.gz"})
        self.gp_gmon(*BOTH, *self.operands)
        self.assertEqual(tree(self.dir), before)

    def test_standard_output(self):
        for name in "-", "/dev/stdout":
            self.assert_folded(self.folded(name).stdout)
            done = self.gp_gmon("--pprof", name, *self.operands, errors=None)
            self.assertIn(b"nanoseconds", gzip.decompress(done.stdout))
        self.assertEqual(tree(self.dir).keys(), set(self.operands))
        self.refuse("two exports", "--folded=-", "--pprof=/dev/stdout", *self.operands)
        self.refuse("two exports", "--folded=x", "--pprof=./x", *self.operands)

    def test_open_files_are_appended_to(self):
        for redirection, name in (">>log", "/dev/stdout"), ("3>>log", "/dev/fd/3"):
            log = self.write("log", "before\n")
            self.shell(redirection, name)
            self.assert_folded(log.read_text().removeprefix("before\n"))
            self.assertTrue(log.read_text().startswith("before\n"))

    def test_named_pipe(self):
        os.mkfifo(self.dir / "fifo")
        with open(os.open(self.dir / "fifo", os.O_RDONLY | os.O_NONBLOCK)) as reader:
            self.folded("fifo")
            self.assert_folded(reader.read())
        self.assertTrue((self.dir / "fifo").is_fifo())

    def run_to(self, output, *args):
        command = [GP_GMON, *args, *self.operands]
        done = subprocess.run(
            command, cwd=self.dir, stdout=output, stderr=subprocess.PIPE, text=True
        )
        os.close(output)
        return done

    def test_closed_pipe_ends_quietly_and_changes_nothing(self):
        self.write("old", "")
        before = tree(self.dir)
        reader, writer = os.pipe()
        os.close(reader)
        done = self.run_to(writer, "--folded=-", "--pprof=old", "-o", "run.er")
        self.assertEqual((done.returncode, done.stderr), (-signal.SIGPIPE, ""))
        self.assertEqual(tree(self.dir), before)

    def test_no_binary_on_a_terminal(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        done = self.run_to(theirs, "--pprof=-")
        self.assertEqual(done.returncode, 1)
        self.assertIn("not written to a terminal", done.stderr)

    def test_never_over_an_input(self):
        subprocess.run(
            "objcopy --only-keep-debug exe exe.debug && nm -S exe >exe.nm"
            " && objcopy -S --add-gnu-debuglink=exe.debug exe stripped",
            shell=True,
            cwd=self.dir,
            check=True,
        )
        for victim, *operands in [
            ("exe", "exe", "gmon.out"),
            ("gmon.out", "exe", "gmon.out"),
            ("exe.debug", "stripped", "gmon.out"),
            ("exe.nm", "--symbols", "exe.nm", "gmon.out"),
        ]:
            os.link(self.dir / victim, self.dir / f"hard-{victim}")
            os.symlink(victim, self.dir / f"soft-{victim}")
            for name in victim, f"hard-{victim}", f"soft-{victim}":
                self.refuse(f"{name}: .* is the input", "--pprof", name, *operands)
        with open(self.dir / "gmon.out") as profile:
            self.refuse("input -", "--folded=gmon.out", "exe", "-", stdin=profile)
        before = tree(self.dir)
        self.assertIn("is the input", self.shell(">>gmon.out", "-", status=1).stderr)
        self.assertEqual(tree(self.dir), before)

    def test_never_over_a_module_or_another_profile(self):
        sampler = self.watcom()
        sampler.sample(self.at["helper"])
        self.write("run.smp", sampler.encode())
        for name in "prog", "libh.so":
            self.refuse(f"{name}: not replaced", "--folded", name, "run.smp")
        self.refuse("not replaced", "--folded", "run.smp", *self.operands)

    def test_unusable_names(self):
        self.convert(*self.operands)
        for pattern, *args in [
            ("is a directory", "--folded=run.er"),
            ("No such file", "--folded=nowhere/x"),
            ("No such file", "--folded=nowhere/"),
            ("outside the experiment", "--folded=new.er", "-o", "new.er"),
            ("outside the experiment", "--folded=run.er/x", "-O", "run.er"),
        ]:
            self.refuse(pattern, *args, *self.operands)
        os.symlink("nowhere", self.dir / "link")
        self.assertIn("link to nothing", self.folded("link", status=1).stderr)

    def test_a_link_is_followed_and_the_mode_is_kept(self):
        real = self.write("far/real", "old 1\n")
        real.chmod(0o600)
        os.symlink(real, self.dir / "link")
        self.folded("link")
        self.assert_folded(real.read_text())
        self.assertEqual(real.stat().st_mode & 0o777, 0o600)
        self.assertTrue((self.dir / "link").is_symlink())

    def test_old_files_survive_failures(self):
        self.export(*self.operands)
        everything = "-O", "run.er", *BOTH
        self.refuse("cut short", *everything, "exe", self.write("cut", b"gmon\1\0\0\0"))
        self.operands += ("gmon.out",)
        self.refuse("No space", *everything[:4], "--pprof=/dev/full", *self.operands)
        self.refuse(
            "cannot write .*too large",
            *BOTH,
            *self.operands,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)),
        )

    @unittest.skipIf(SANITIZED, "the leak checker cannot run under strace")
    def test_all_outputs_or_none_when_a_rename_fails(self):
        failures = 0
        for outputs in ("-O", "run.er", *BOTH), BOTH:
            for old in BOTH, BOTH[:2], BOTH[2:]:
                for call in "rename", "renameat2":
                    for number in range(1, 5):
                        failures += self.fail_rename(old, outputs, call, number)
        self.assertGreaterEqual(failures, 15)

    def fail_rename(self, old, outputs, call, number):
        for name in BOTH[1::2]:
            (self.dir / name).unlink(missing_ok=True)
        self.convert(*old, *self.operands)
        before = tree(self.dir)
        fault = f"inject={call}:error=EIO:when={number}"
        wrapper = ["strace", "-o", os.devnull, "-e", fault]
        done = self.gp_gmon(
            *outputs, *self.operands, "gmon.out", wrapper=wrapper, status=None
        )
        after = tree(self.dir)
        if done.returncode:
            self.assertEqual(after, before, done.stderr)
        else:
            self.assertEqual(after.keys(), before.keys() | set(BOTH[1::2]))
            self.assertIn(b"main;a 200000\n", after["run.folded"])
        return done.returncode
