"""Prints the tables of docs/sandbox.md: `python -m tests.sandbox.measure PACKAGE...`."""

import ast
import importlib.metadata
import importlib.util
import random
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from falter.sandbox.box import Sandbox
from falter_anchors.behaviour import Call, CouldNotRun

SAMPLE = 40
SOURCE = b"def f(x):\n    while x < 0: pass\n    return x + 1\n"


def milliseconds(action, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return round(1000 * statistics.median(times))


def print_speeds():
    with Sandbox() as box:
        requests = {
            "One call": lambda: box.run(SOURCE, 0, [Call("f(1)")]),
            "40 calls": lambda: box.run(SOURCE, 0, [Call(f"f({n})") for n in range(40)]),
            "An endless loop": lambda: box.run(SOURCE, 0, [Call("f(-1)")]),
            "A program that imports NumPy": lambda: box.passes("import numpy"),
        }
        print("| Request, warm | Median |\n|---|---|")
        for name, request in requests.items():
            print(f"| {name} | {milliseconds(request, 15)} ms |")


def functions_of(package):
    for path in sorted(Path(importlib.util.find_spec(package).origin).parent.rglob("*.py")):
        lines = path.read_bytes().splitlines(keepends=True)
        for node in ast.walk(ast.parse(b"".join(lines))):
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
                yield path, sum(map(len, lines[: node.lineno - 1])) + node.col_offset


def print_share(package):
    functions, reasons, times = list(functions_of(package)), Counter(), []
    for path, offset in random.Random(0).sample(functions, SAMPLE):
        with Sandbox(path) as box:

            def load(path=path, offset=offset):
                return box.run(path.read_bytes(), offset, [])

            if isinstance(result := load(), CouldNotRun):
                reasons[result.reason] += 1
            elif len(times) < 7:
                times.append(milliseconds(load, 3))
    why = "; ".join(f"{count}: {reason}" for reason, count in reasons.most_common())
    print(
        f"| {package} {importlib.metadata.version(package)} | {len(functions)} "
        f"| {SAMPLE - reasons.total()} of {SAMPLE} | {statistics.median(times)} ms | {why} |"
    )


if __name__ == "__main__":
    print_speeds()
    print("\n| Package | Functions | Load | Warm load | Why not |\n|---|---|---|---|---|")
    for name in sys.argv[1:]:
        print_share(name)
