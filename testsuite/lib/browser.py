"""Headless Chromium, driven through ChromeDriver with real clicks and keys."""

import base64
import json
import os
import re
import shutil
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-sync",
    "--window-size=1366,900",
    # The sandbox works neither as root nor in a chroot, and the pages are our own.
    "--no-sandbox",
]
SELECT_ALL, BACKSPACE = "\ue009a\ue000", "\ue003"


def is_installed():
    return bool(shutil.which("chromium") and shutil.which("chromedriver"))


class Browser:
    """Use it in a with statement.  Elements are given by CSS selectors."""

    def __enter__(self):
        self.driver = subprocess.Popen(
            ["chromedriver", "--port=0"],
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, "TZ": "UTC"},
        )
        try:
            ports = (re.search(r"ully on port (\d+)", s) for s in self.driver.stdout)
            self.url = f"http://127.0.0.1:{next(filter(None, ports))[1]}/session"
            options = {"binary": shutil.which("chromium"), "args": FLAGS}
            wanted = {"alwaysMatch": {"goog:chromeOptions": options}}
            self.url += "/" + self.send("", capabilities=wanted)["sessionId"]
        except BaseException:
            self.stop_driver()
            raise
        return self

    def __exit__(self, *_):
        try:
            errors = self.send("/se/log", type="browser")
            self.send("", "DELETE")
        finally:
            self.stop_driver()
        assert not errors, errors

    def stop_driver(self):
        self.driver.terminate()
        self.driver.wait()
        self.driver.stdout.close()

    def send(self, path, method="POST", **body):
        content = json.dumps(body).encode() if method == "POST" else None
        request = urllib.request.Request(self.url + path, content, method=method)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(request, timeout=120) as reply:
                return json.load(reply)["value"]
        except urllib.error.HTTPError as error:
            raise AssertionError(json.load(error)["value"]["message"]) from None

    def open(self, path):
        self.send("/url", url=Path(path).as_uri())

    def evaluate(self, expression, *args):
        return self.send("/execute/sync", script=f"return {expression}", args=args)

    def each(self, selector, expression):
        """The value of an expression in `e`, for each element."""
        every = "[...document.querySelectorAll(arguments[0])]"
        return self.evaluate(f"{every}.map((e) => {expression})", selector)

    def texts(self, selector):
        return self.each(selector, "e.textContent")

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
        self.send(self.find(selector) + "/value", text=SELECT_ALL + BACKSPACE + text)

    def screenshot(self, path):
        Path(path).write_bytes(base64.b64decode(self.send("/screenshot", "GET")))
