# SPDX-License-Identifier: GPL-3.0-or-later
"""What the tests of the pages share: small profiles, and reading a table."""

import os
import re

from . import programs
from .case import Case

CALLS = {("main", "a"): 2, ("main", "b"): 3, ("a", "c"): 30, ("b", "c"): 10}
HOSTILE = "</script><!--<script><img src=x onerror=alert(1)>&amp;'"
DAY = 86400


def number(cell):
    """The first figure of a cell; None for a dash."""
    text = re.sub("[≈,%]|at least |± ", "", cell[0]).replace("−", "-")
    text = re.sub(r"<[\d.]+", "0", text)
    if text == "–":
        return None
    figure, _, unit = text.partition(" ")
    return float(figure) / {"ms": 1e3, "µs": 1e6, "ns": 1e9}.get(unit, 1)


def table(page, selector):
    """{name: the number in each further cell}."""
    names = page.each(f"{selector} tbody tr", "e.querySelector('.name')?.textContent")
    return {
        name: list(map(number, rest))
        for name, (_, *rest) in zip(names, page.rows(selector))
    }


def frames(page):
    """Each row of the flame graph, as (label, percent of the width)."""
    rows = {}
    for top, text, width in page.each(
        ".flame button", "[e.offsetTop, e.textContent, parseFloat(e.style.width)]"
    ):
        rows.setdefault(top, []).append((text, round(width)))
    return list(rows.values())


def all_pages(page, selector):
    rows = table(page, selector)
    while page.texts(onward := f"{selector} [aria-disabled=false]:last-child"):
        page.click(onward)
        rows |= table(page, selector)
    return rows


class PageCase(Case):
    def profile(self, name, samples, exe="in/app", day=1, calls=CALLS):
        """Write a profile of a program that has the functions of CALLS."""
        if not (self.dir / exe).exists():
            (self.dir / exe).parent.mkdir(parents=True, exist_ok=True)
            self.arcs = programs.from_graph(self.dir / exe, calls, {}).arcs
        symbols = programs.symbols(self.dir / exe)
        profile = symbols.empty_profile(arcs=self.arcs)
        for function, count in samples.items():
            profile.sample(symbols.address[function] + 2, count)
        os.utime(self.write(name, profile.encode()), (day * DAY, day * DAY))
