"""Tables in Markdown, and the machine that they were measured on."""

import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import psutil


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(format, each))} |" for each in lines)


def side_by_side(header: Sequence[str], columns: Iterable[Iterable[Sequence[object]]]) -> str:
    """A table of columns with the same measures. A cell is a measure's name, its value, and
    perhaps the paper's."""
    rows = zip(*columns, strict=True)
    return table(header, ([row[0][0], *(cell[1] for cell in row), *row[0][2:]] for row in rows))


def hardware(on_cluster: bool = False) -> str:
    if on_cluster:
        return "a Ray cluster"
    name = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists():
        facts = dict(re.findall(r"^(model name|model)\s*: (.*)$", info.read_text(), re.MULTILINE))
        name = f"{facts.get('model name', name)} (model {facts.get('model', 'unknown')})"
    memory = psutil.virtual_memory().total / 2**30
    return f"{name}, {psutil.cpu_count()} cores, {memory:.0f} GiB"
