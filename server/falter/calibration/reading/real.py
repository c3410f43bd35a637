"""Functions of public projects: those that a commit fixed, and those that are presumed sound.

The shipped lists hold places. The code is read from clones, and none of it is run.
"""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from falter import git
from falter.cache import cache_folder
from falter.calibration.data import read_rows, subset
from falter.calibration.projects import Split
from falter.calibration.projects.tasks import qualified_name
from falter.calibration.reading.faults import with_planted
from falter.calibration.reading.specimens import Specimen, Version
from falter.errors import FalterError
from falter.targets import functions_in
from falter_anchors.positions import Lines
from falter_anchors.syntax.recovery import parse

_LISTS = Path(__file__).with_name("shipped")
_LONGEST_FITTED = 50  # lines: the time goes to many functions, and not to a few long ones


def real_bugs(split: Split, count: int, clones: Path | None) -> list[Specimen]:
    """Bugs whose fix came with a test. For a fit, each is followed by its fixed twin."""
    rows = (each for each in _rows("real-bugs", split) if each["with_test"])
    return [_bug(each, clones, split == "fit") for each in islice(rows, count)]


def recent_sound(split: Split, count: int, clones: Path | None) -> list[Specimen]:
    """Functions that no default model has read. For a fit, a twin with a planted fault follows."""
    found = (_sound(each, clones) for each in islice(_rows("recent-sound", split), count))
    return [with_planted(each) if split == "fit" else each for each in found]


def _rows(name: str, split: Split) -> Iterator[dict[str, Any]]:
    rows = [each for each in read_rows(name, _LISTS) if each["split"] == split]
    named = set[str]()  # a getter and its setter would share their results
    for each in subset(rows, len(rows)):
        is_short = each["end_line"] - each["start_line"] < _LONGEST_FITTED
        if (split == "report" or is_short) and _name(each) not in named:
            named.add(_name(each))
            yield each


def _name(row: dict[str, Any]) -> str:
    return f"{row['source']}@{row['commit'][:10]}:{row['path']}:{row['function']}"


def _specimen(row: dict[str, Any], clone: Path, blob: str) -> Specimen:
    source = git.require(clone, "cat-file", "blob", blob)
    version = Version(source, Lines(source).span(row["end_line"] - 1).end - 1)
    return Specimen(_name(row), (version,), row["path"], clone=clone, commit=row["commit"])


def _sound(row: dict[str, Any], clones: Path | None) -> Specimen:
    return _specimen(row, _clone(row["source"], clones), row["blob"])


def _bug(row: dict[str, Any], clones: Path | None, with_twin: bool) -> Specimen:
    clone = _clone(row["source"], clones)
    found = _specimen(row, clone, row["buggy_blob"])
    rows = frozenset(line - 1 for line in row["bug_lines"])
    versions = [replace(found.versions[0], is_faulty=True, faulty_rows=rows)]
    if with_twin:
        fixed = git.require(clone, "cat-file", "blob", f"{row['commit']}:{row['path']}")
        twins = (e for e in functions_in(parse(fixed)) if qualified_name(e) == row["function"])
        versions += [Version(fixed, each.head.start) for each in twins][-1:]
    return replace(found, versions=tuple(versions), commit=f"{row['commit']}^")


def _clone(name: str, clones: Path | None) -> Path:
    folder = (clones or cache_folder() / "clones") / name
    if not folder.exists():
        words = ["git", "clone", "--quiet", "--bare", f"https://github.com/{name}", str(folder)]
        if clones or subprocess.run(words, capture_output=True).returncode:
            raise FalterError(
                f"There is no clone of {name} in {folder}. Connect to the network and leave out "
                "--clones, or clone it there from GitHub."
            )
    return folder
