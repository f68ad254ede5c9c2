# SPDX-License-Identifier: GPL-3.0-or-later
"""A batch, a single conversion and --info agree, whatever the format."""

import json

from lib import gmon, layouts, programs, targets
from lib.case import Case, tree


class Agreement(Case):
    def check(self, exe, content):
        """Return the totals, which all three ways must give."""
        exe = self.write("in/exe", exe.read_bytes())
        profile = self.write("in/profile", content)
        done = self.gp_gmon("--batch", "out", "--json", "in")
        batch = json.loads(done.stdout)
        stored = tree(self.dir / batch["experiment"])
        del stored["gp-gmon.origin"]
        self.assertEqual(stored, tree(self.convert(exe, profile)))

        info = json.loads(self.gp_gmon("--info", "--json", profile, exe).stdout)
        self.assertTrue(info["fits"])
        totals = [batch[key] for key in ("samples", "seconds", "calls")]
        self.assertEqual(totals, [info[key] for key in ("samples", "seconds", "calls")])
        return totals

    def check_layout(self, write):
        exe, profile = programs.example()
        run = layouts.from_glibc(gmon.read(profile))
        self.assertEqual(self.check(exe, write(run))[0], sum(run.samples.values()))

    def check_target(self, name):
        target = targets.unpack(name, self.dir / name)
        totals = self.check(target.exe, target.gmon.read_bytes())
        self.assertEqual(totals[2], target.profile.calls)

    def check_firmware(self, write, **changes):
        exe, at = programs.firmware(self.dir)
        samples = {at["idle"]: 100, at["work"] + 2: 50}
        run = layouts.Run(at["first"], at["end"], samples, rate=1000, word=4)
        self.assertEqual(self.check(exe, write(run.but(**changes))), [150, 0.15, 0])

    def test_cortex_m_bins_of_two_bytes_are_not_the_psps(self):
        self.check_firmware(layouts.cortex_m)

    def test_openocd(self):
        self.check_firmware(layouts.openocd)

    def test_watcom(self):
        self.check_firmware(layouts.watcom)


for name, write in layouts.COMPLETE.items():
    if name != "ktrace-i386":  # The stored i686 program covers its word size.
        setattr(Agreement, f"test_{name}", lambda self, w=write: self.check_layout(w))
for name in targets.NAMES:
    setattr(Agreement, f"test_{name}", lambda self, n=name: self.check_target(n))
