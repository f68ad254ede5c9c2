# SPDX-License-Identifier: GPL-3.0-or-later
"""Headless browsers, driven through WebDriver with real clicks and keys.

Starting one is slow, so the tests of a process share it.  Chromium is always
used, and Firefox too if GP_GMON_GECKODRIVER names its driver.
"""

import functools
import json
import multiprocessing.util
import os
import re
import shutil
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.error
import urllib.request
from html import escape
from pathlib import Path

SELECT_ALL, BACKSPACE, TAB, ENTER = "\ue009a", "\ue003", "\ue004", "\ue007"
ESCAPE, LEFT, UP, RIGHT, DOWN = "\ue00c", "\ue012", "\ue013", "\ue014", "\ue015"
WIDTH, HEIGHT = 1366, 900
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"

needs_browser = unittest.skipUnless(
    shutil.which("chromium") and shutil.which("chromedriver"), "needs Chromium"
)


def data_of(path):
    """What gp-gmon wrote into a page for its scripts."""
    return json.loads(re.search(r'json">(.*?)</script>', path.read_text())[1])


@functools.cache
def running():
    driver = os.environ.get("GP_GMON_GECKODRIVER")
    return [Chromium()] + ([Firefox(driver)] if driver else [])


def pages(case, path, **options):
    """Yield each browser with the page open, and then check that no script failed."""
    for page in running():
        case.viewer_in_use = type(page).__name__
        page.take_errors()
        page.open(path, **options)
        yield page
        case.assertEqual(page.take_errors(), [])
    case.viewer_in_use = None


class Browser:
    """Elements are given by CSS selectors."""

    def __init__(self, command, port_pattern, capabilities):
        self.folder = Path(tempfile.mkdtemp(dir=os.environ["GP_GMON_SCRATCH"]))
        self.driver = subprocess.Popen(
            [*command, "--port=0"],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            env={**os.environ, "TZ": "UTC"},
        )
        self.session = None
        # Unlike atexit, this also works in the test runner's worker processes.
        multiprocessing.util.Finalize(None, self.stop, exitpriority=0)
        ports = (re.search(port_pattern, line) for line in self.driver.stdout)
        self.url = f"http://127.0.0.1:{next(filter(None, ports))[1]}/session"
        self.output = []
        threading.Thread(
            target=self.output.extend, args=[self.driver.stdout], daemon=True
        ).start()
        self.session = self.send("", capabilities={"alwaysMatch": capabilities})
        self.url += "/" + self.session["sessionId"]

    def stop(self):
        try:
            if self.session:
                self.send("", "DELETE")
        finally:
            self.driver.terminate()
            self.driver.wait()

    def send(self, path, method="POST", **body):
        content = json.dumps(body).encode() if method == "POST" else None
        request = urllib.request.Request(self.url + path, content, method=method)
        request.add_header("Content-Type", "application/json")
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=120) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def open(self, path, view="", size=None, theme="light"):
        """VIEW goes after the "#".  With a SIZE, the page is shown in a frame,
        since no window is as narrow as a phone.  The frame sets the THEME."""
        url = Path(path).as_uri() + (view and f"#{view}")
        if size:
            holder = self.folder / "holder.html"
            style = f"border: 0; width: {size[0]}px; height: {size[1]}px"
            style += f"; color-scheme: {theme}"
            holder.write_text(f'<iframe src="{escape(url)}" style="{style}"></iframe>')
            url = holder.as_uri()
        # A change of the view alone would not load the page anew.
        self.send("/url", url="about:blank")
        self.send("/url", url=url)
        if size:
            self.wait_until_loaded()
            self.send("/frame", id=0)
        self.wait_until_loaded()

    def wait_until_loaded(self):
        """A driver may take the previous page's load for that of the new one."""
        loaded = "location.protocol === 'file:' && document.readyState === 'complete'"
        deadline = time.monotonic() + 120
        while not self.evaluate(loaded):
            assert time.monotonic() < deadline, "the page does not load"

    def back(self):
        self.send("/back")

    def reload(self):
        self.send("/refresh")
        self.wait_until_loaded()

    def evaluate(self, expression, *args):
        return self.send("/execute/sync", script=f"return {expression}", args=args)

    def wait_for(self, promise, *args):
        """The value of an expression that gives a promise."""
        script = f"({promise}).then(arguments[arguments.length - 1])"
        return self.send("/execute/async", script=script, args=args)

    def travel(self, steps):
        """Go back or forward among the views of the page, also in a frame."""
        self.wait_for(
            "new Promise((done) => { addEventListener('popstate', () =>"
            " setTimeout(done), { once: true }); history.go(arguments[0]); })",
            steps,
        )

    def view(self):
        return self.evaluate("location.hash.slice(1)")

    def each(self, selector, expression):
        """The value of an expression in `e`, for each element."""
        every = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{every}.map((e) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

    def focused(self):
        """The text of the element that has the keyboard's focus, if any has."""
        return self.evaluate(
            "document.activeElement === document.body ? null"
            " : document.activeElement.textContent"
        )

    def rows(self, table):
        """For each row and cell, the pieces of text in it."""
        cells = """[...e.cells].map((cell) => {
            const walk = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
            const pieces = [];
            while (walk.nextNode()) pieces.push(walk.currentNode.data);
            return pieces; })"""
        return self.each(f"{table} tbody tr", cells)

    def find(self, selector, text=None):
        index = 0 if text is None else self.texts(selector).index(text)
        found = self.send("/elements", using="css selector", value=selector)[index]
        return "/element/" + next(iter(found.values()))

    def click(self, selector, text=None):
        self.send(self.find(selector, text) + "/click")

    def type(self, selector, text):
        for keys in SELECT_ALL, BACKSPACE + text:
            self.send(self.find(selector) + "/value", text=keys)

    def point(self, *steps):
        """Use the mouse.  A step is "click", or how far down to move it from where
        it is, or the path of an element from find() to move it to."""
        actions = []
        for step in steps:
            move = {"type": "pointerMove", "x": 0, "y": 0}
            if step == "click":
                actions += [
                    {"type": f"pointer{t}", "button": 0} for t in ("Down", "Up")
                ]
            elif isinstance(step, int):
                actions.append({**move, "origin": "pointer", "y": step})
            else:
                actions.append({**move, "origin": {ELEMENT: step.split("/")[-1]}})
        mouse = {"type": "pointer", "id": "mouse", "actions": actions}
        self.send("/actions", actions=[mouse])

    def press(self, *keys):
        """Press keys, wherever the focus is."""
        steps = [
            {"type": step, "value": key}
            for key in keys
            for step in ("keyDown", "keyUp")
        ]
        self.send("/actions", actions=[{"type": "key", "id": "keys", "actions": steps}])


class Chromium(Browser):
    FLAGS = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-dev-shm-usage",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--window-size={WIDTH},{HEIGHT}",
        # The sandbox works neither as root nor in a chroot, and the pages are our own.
        "--no-sandbox",
    ]

    def __init__(self):
        options = {"binary": shutil.which("chromium"), "args": self.FLAGS}
        super().__init__(
            ["chromedriver"], r"ully on port (\d+)", {"goog:chromeOptions": options}
        )

    def take_errors(self):
        return self.send("/se/log", type="browser")


class Firefox(Browser):
    # The driver turns off updates and telemetry.  With these, no name resolves.
    PREFERENCES = {
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "devtools.console.stdout.content": True,
    }

    def __init__(self, driver):
        options = {
            "binary": shutil.which("firefox-esr"),
            "args": ["--headless", f"--width={WIDTH}", f"--height={HEIGHT}"],
            "prefs": self.PREFERENCES,
        }
        super().__init__(
            [driver, "--websocket-port=0"],
            r"Listening on [\d.]+:(\d+)",
            {"moz:firefoxOptions": options},
        )

    def take_errors(self):
        """Firefox has no log to ask for, but it prints the errors of scripts."""
        lines = [self.output.pop(0) for _ in range(len(self.output))]
        return [s for s in lines if re.match("JavaScript error: (data|file):", s)]
