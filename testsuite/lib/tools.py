# SPDX-License-Identifier: GPL-3.0-or-later
"""Skip a test, with the tool's name, when it is about to use one that is missing."""

import os
import shutil
import unittest

MISSING = " is not installed"

# What a compiler or tar needs for an argument that ends in this way.
BY_ENDING = {
    "-fuse-ld=lld": "ld.lld",
    "-fuse-ld=gold": "ld.gold",
    ".cc": "g++",
    ".tar.xz": "xz",
    "/images.c": "/usr/include/stb/stb_image.h",
}


def need(*tools):
    """Each is a program in PATH, or a file's absolute path."""
    for tool in tools:
        if not (os.path.exists(tool) if "/" in tool else shutil.which(tool)):
            raise unittest.SkipTest(tool + MISSING)


def check_command(event, arguments):
    """An audit hook, which Python calls before it starts a program."""
    if event != "subprocess.Popen":
        return
    program, words = os.fsdecode(arguments[0]), map(os.fsdecode, arguments[1])
    if "/" not in program:
        need(program)
    if program in ("gcc", "g++", "clang", "clang++", "tar"):
        for word in words:
            need(*(tool for end, tool in BY_ENDING.items() if word.endswith(end)))
