# SPDX-License-Identifier: GPL-3.0-or-later
"""Random histories of an archive and its batch: nothing stored ever disappears."""

import collections
import dataclasses
import json
import random
import re
import shutil
import signal
import subprocess
import tarfile

from lib import gmon, programs, tools
from lib.browser import data_of
from lib.case import SANITIZED, Case, slow, tree
from test_overview import rows_of

PAGE = "gp-gmon.html"
PLACES = "gmon.out", "a/gmon.out", "a/gmon.out.~1~", "b.er/run.gmon"
OPTIONS = "--short-names", "--inline", "-aoff", "--html=runs.html"
KILL_POINTS = "renameat2", "renameat2", "rename", "linkat", "mkdir", "write"


class History:
    """A project with an archive and an output folder, any of which may move."""

    def __init__(self, case, seed):
        self.case, self.draw = case, random.Random(seed)
        self.home = case.dir / f"project-{seed}"
        self.archive, self.out, self.options = "in", "out", set()
        self.exe, profile = programs.example()
        self.raw, self.steps = gmon.read(profile), []
        self.seen = collections.Counter()
        self.restore()

    def write(self, name, content):
        return self.case.write(self.home / self.archive / name, content)

    def run(self):
        """Few profiles are possible, so earlier ones come back."""
        count = self.draw.randint(1, 3)
        raw = dataclasses.replace(self.raw, arcs=self.raw.arcs[:count])
        if self.draw.random() < 0.3:
            raw = dataclasses.replace(raw, bins={})
        self.write(self.draw.choice(PLACES), raw.encode())

    def crash(self):
        self.write(self.draw.choice(PLACES), self.raw.encode()[:999])

    def pack(self):
        run = self.case.write(self.home / "gmon.out", self.raw.encode())
        if self.draw.random() < 0.5:
            run.write_bytes(dataclasses.replace(self.raw, bins={}).encode())
        with tarfile.open(self.write("runs.tar", b""), "w") as container:
            container.add(run, "gmon.out")

    def restore(self):
        return self.write("prog", self.exe.read_bytes())

    def rebuild(self):
        programs.change_code(self.restore(), self.draw.random())

    def rename_a_function(self):
        command = ["objcopy", "--redefine-sym", "leaf=lead", self.restore()]
        subprocess.run(command, check=True)

    def remove_the_program(self):
        self.restore().unlink()

    def change_an_option(self):
        self.options ^= {self.draw.choice(OPTIONS)}

    def move(self):
        name = f"moved-{len(self.steps)}"
        part = self.draw.choice(["home", "archive", "out"])
        if part == "home":
            self.home = self.home.rename(self.case.dir / f"{self.home.name}-{name}")
        elif (self.home / getattr(self, part)).exists():
            (self.home / getattr(self, part)).rename(self.home / name)
            setattr(self, part, name)

    def experiments(self):
        return sorted((self.home / self.out).glob("**/*.er/gp-gmon.origin"))

    def annotate_or_damage(self):
        """What the user leaves of an experiment must stay too."""
        for origin in self.draw.sample(self.experiments(), bool(self.experiments())):
            name = self.draw.choice(["notes", "log.xml"])
            self.case.write(origin.parent / name, "mine")
        self.seen = self.stored()

    def stored(self):
        """Count each experiment without its page, and again with it."""
        found = collections.Counter()
        for origin in self.experiments():
            files = tree(origin.parent)
            page = files.pop(PAGE, None)
            found[frozenset(files.items()), None] += 1
            found[frozenset(files.items()), page] += page is not None
        return found

    def batch(self, **options):
        command = "--batch", self.out, "--json", "-j1", *sorted(self.options)
        done = self.case.gp_gmon(
            *command, self.archive, cwd=self.home, status=None, **options
        )
        now = self.stored()
        self.case.assertFalse(bool(self.seen - now), self.steps)
        self.seen = now
        return done

    def kill(self):
        """The leak checker cannot run under strace."""
        call = self.draw.choice(KILL_POINTS)
        action = f"inject={call}:signal=SIGKILL:when={self.draw.randint(1, 3)}"
        if not SANITIZED:
            wrapper = ["strace", "-o", "/dev/null", "-e", f"trace={call}", "-e", action]
            status = self.batch(wrapper=wrapper).returncode
            self.case.events["killed"] += status == -signal.SIGKILL

    def finish(self):
        """Each profile has its own figures in its place, and the tree is stable."""
        for line in map(json.loads, self.batch().stdout.splitlines()):
            self.case.events[line["status"]] += 1
            self.case.events["moved aside"] += "is now" in str(line.get("notes"))
            if line["status"] == "failed":
                self.case.assertRegex(line["error"], "cut short|no executable")
            elif "runs.tar" not in line["profile"]:
                raw = gmon.read(self.home / line["profile"])
                origin = (self.home / line["experiment"] / "gp-gmon.origin").read_text()
                totals = f"\ntotals {sum(raw.bins.values())} {raw.calls} "
                self.case.assertIn(totals, origin, self.steps)
        before = self.seen
        self.case.assertNotIn('"converted"', self.batch().stdout, self.steps)
        self.case.assertTrue(self.seen == before, self.steps)

    def check_the_overview(self):
        """No run is missing, and no run of one path shows twice."""
        self.options.add("--html=runs.html")
        self.finish()
        pattern = r"(?s)source (.*?)\n.*\ncontent (\w+)"
        runs = {re.match(pattern, o.read_text()).groups() for o in self.experiments()}
        rows = [r for r in rows_of(data_of(self.home / "runs.html")) if "total" in r]
        contents = {content for _, content in runs}
        self.case.assertTrue(len(contents) <= len(rows) <= len(runs), self.steps)

    def play(self, length):
        changes = [self.run] * 5 + [self.change_an_option, self.restore] * 2
        changes += self.crash, self.pack, self.rebuild, self.rename_a_function
        changes += self.remove_the_program, self.move, self.annotate_or_damage
        for _ in range(length):
            batch = self.draw.choice([self.kill, self.finish])
            for step in *self.draw.sample(changes, 2), batch:
                self.steps.append(step.__name__)
                step()
        self.check_the_overview()
        shutil.rmtree(self.home)


class Histories(Case):
    def play(self, seeds):
        tools.need("strace")
        self.events = collections.Counter()
        for seed in seeds:
            with self.subTest(seed=seed):
                History(self, seed).play(20)
        for event in "converted", "skipped", "failed", "moved aside":
            self.assertGreater(self.events[event], 3, self.events)
        self.assertTrue(SANITIZED or self.events["killed"] > 3, self.events)

    def test_a_few(self):
        self.play(range(4))

    @slow
    def test_many(self):
        self.play(range(4, 30))
