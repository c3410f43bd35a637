"""From the places that were named to the functions to check. No model is needed for that."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from falter import targets
from falter.errors import Unreadable
from falter.project.changes import Changes
from falter.project.notebook_file import NotebookFile, OtherKernel, is_notebook
from falter.project.outline import Outline, outline_of, select
from falter.project.places import Place
from falter.project.reading import failure
from falter.project.results import FailedFile, UnreadFile
from falter.project.skipping import reason_to_skip
from falter.project.source_file import SourceFile
from falter.project.storing import Store
from falter.project.walking import walk
from falter.report.schema import SkippedFile

_FOREIGN = "in no language that Falter reads"
_RUN_BY_ANOTHER = re.compile(rb"#!(?![^\r\n]*\b(python|pypy|uv\b|pipx))")


@dataclass(frozen=True)
class Target:
    path: Path
    parts: tuple[Place, ...]  # lines and names in it, or the whole

    @property
    def is_whole(self) -> bool:
        return any(each.is_whole for each in self.parts)


@dataclass(frozen=True)
class Plan:
    file: SourceFile
    outline: Outline
    numbers: list[int]  # of the functions to check
    is_whole: bool


def find_targets(
    places: Sequence[Place], warn: Callable[[str], None]
) -> Iterator[Target | SkippedFile]:
    """Each file once, however often it was named."""
    parts: dict[str, list[Place]] = {}
    passed: dict[str, SkippedFile] = {}
    for place in places:
        for found in walk(place.path, warn) if place.path.is_dir() else [place.path]:
            if isinstance(found, SkippedFile):
                passed.setdefault(os.path.abspath(found.path), found)  # noqa: PTH100 - keeps links
            else:
                part = Place(found, place.lines, place.name)
                parts.setdefault(os.path.realpath(found), []).append(part)
    named = {os.path.abspath(place.path) for place in places if not place.path.is_dir()}  # noqa: PTH100
    yield from (each for path, each in passed.items() if path not in named)
    yield from (Target(each[0].path, tuple(each)) for each in parts.values())


def plan(target: Target, changes: Changes | None, store: Store) -> Plan | SkippedFile | None:
    """None for a file that has not changed."""
    if changes and changes.is_same(target.path):
        return None
    path = str(target.path)
    try:
        # To name a line or a function in a generated file is to insist on it.
        file = _open(target.path, insists=not target.is_whole)
        if isinstance(file, SkippedFile):
            return file
        outline = outline_of(file, store)
        if outline.skipped:
            return UnreadFile(path=path, reason=outline.skipped)
        if outline.is_broken and not (_is_known(target.path) or file.source.startswith(b"#!")):
            kind = SkippedFile if target.is_whole else UnreadFile
            return kind(path=path, reason=_FOREIGN)  # a Makefile is no broken Python
        old = changes.old_functions(file) if changes else set()
    except Exception as error:
        return FailedFile(path=path, reason=failure(error))
    numbers = {number for part in target.parts for number in select(file, outline, part)}
    new = sorted(n for n in numbers if outline.functions[n].code not in old)
    return Plan(file, outline, new, target.is_whole)


def _open(path: Path, insists: bool) -> SourceFile | SkippedFile:
    name = str(path)
    if targets.is_declaration_file(path.name):
        return SkippedFile(path=name, reason="holds only declarations")
    if not insists and (reason := reason_to_skip(path.name, b"")):
        return SkippedFile(path=name, reason=reason)
    is_known = _is_known(path) or insists
    if path.suffix and not is_known:
        return SkippedFile(path=name, reason=_FOREIGN)
    try:
        file = NotebookFile.read(path) if is_notebook(path.name) else SourceFile.read(path)
    except OtherKernel as kernel:
        return SkippedFile(path=name, reason=f"a notebook in {kernel!s:.40}")
    except Unreadable as error:
        is_code = is_known or not _is_other_file(path)
        return (UnreadFile if is_code else SkippedFile)(path=name, reason=error.reason)
    if not is_known and _RUN_BY_ANOTHER.match(file.source):
        return SkippedFile(path=name, reason="a script that Python does not run")
    if not insists and (reason := reason_to_skip(path.name, file.source)):
        return SkippedFile(path=name, reason=reason)
    return file


def _is_known(path: Path) -> bool:
    """Any other file is taken for a Python script."""
    return targets.language_of(path.name) is not None or is_notebook(path.name)


def _is_other_file(path: Path) -> bool:
    """Of one without a suffix: its first line shows it to be no Python script."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        first = file.readline(200)
    return not first.startswith(b"#!") or bool(_RUN_BY_ANOTHER.match(first))
