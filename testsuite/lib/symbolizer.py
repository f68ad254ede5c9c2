"""What llvm-symbolizer says about a program's addresses."""

import collections
import json
import os
import subprocess

Frame = collections.namedtuple("Frame", "name path line")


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
        address: [
            Frame(f["FunctionName"], os.path.normpath(f["FileName"]), f["Line"])
            for f in answer
        ]
        for address, answer in zip(addresses, answers, strict=True)
    }
