# SPDX-License-Identifier: GPL-3.0-or-later
"""What llvm-symbolizer says about a program's addresses."""

import collections
import json
import os
import subprocess

Frame = collections.namedtuple("Frame", "name path line definition")


def frame_of(answer):
    path = os.path.normpath(answer["FileName"])
    # Version 14 misses a file that is given in the entry's abbreviation.
    own = os.path.normpath(answer["StartFileName"] or path)
    return Frame(answer["FunctionName"], path, answer["Line"], own)


def chains(exe, addresses):
    """{address: [Frame]}, from the innermost inlined function outwards."""
    done = subprocess.run(
        ["llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={exe}"],
        input="".join(f"{address:#x}\n" for address in addresses),
        capture_output=True,
        text=True,
        check=True,
    )
    answers = [json.loads(line)["Symbol"] for line in done.stdout.splitlines()]
    return {
        address: [frame_of(each) for each in answer]
        for address, answer in zip(addresses, answers, strict=True)
    }
