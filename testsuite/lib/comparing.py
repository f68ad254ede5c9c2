# SPDX-License-Identifier: GPL-3.0-or-later
"""The base of the tests of --compare: sides made from constructed profiles."""

import json

from . import programs
from .case import Case


class Comparing(Case):
    def setUp(self):
        super().setUp()
        self.exe, _ = programs.example()
        self.symbols = programs.symbols(self.exe)

    def profile(self, name, samples, calls, rate=100, unit="seconds"):
        profile, address = self.symbols.empty_profile(rate=rate), self.symbols.address
        for function, count in samples.items():
            profile.sample(address[function] + 16, count)
        for function, count in calls.items():
            profile.call(address["_start"] + 16, address[function] + 8, count)
        title = unit.encode().ljust(7, b"\0")
        return self.write(name, profile.encode().replace(b"seconds", title))

    def side(self, name, *runs, calls=None, options=(), **fields):
        """Write the table of RUNS, each of which is {function: samples}."""
        calls = {"leaf": 100} if calls is None else calls
        files = [
            self.profile(f"{name}.{number}", samples, calls, **fields)
            for number, samples in enumerate(runs)
        ]
        self.write(name, self.gp_gmon("--json", *options, self.exe, *files).stdout)

    def text(self, *options, **keywords):
        return self.gp_gmon("--compare", "a", "b", *options, **keywords)

    def result(self, *options, status=0):
        """The JSON, and its functions by name."""
        result = json.loads(self.text("--json", *options, status=status).stdout)
        return result, {each["name"]: each for each in result["functions"]}

    def edit(self, name, change):
        table = json.loads((self.dir / name).read_text())
        change(table)
        self.write(name, json.dumps(table))
