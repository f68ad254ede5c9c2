# SPDX-License-Identifier: GPL-3.0-or-later
"""Parse, compile and print modules of the standard library."""

import ast
import difflib
import inspect
import json
import re

for module in [ast, difflib, inspect, json, re]:
    source = inspect.getsource(module)
    tree = ast.parse(source)
    compile(tree, module.__name__, "exec")
    lines = ast.unparse(tree).splitlines()
    changes = list(difflib.unified_diff(source.splitlines(), lines))
    json.loads(json.dumps([re.findall(r"\w+", line) for line in changes]))
