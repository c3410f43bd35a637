"""From the places that were named to the functions to check. No model is needed for that."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from falter import targets
from falter.errors import FalterError, Unreadable, failure_reason
from falter.project.cache import Cache, from_json, to_json
from falter.project.changes import Changes
from falter.project.notebook_file import NotebookFile, OtherKernel, is_notebook
from falter.project.outline import Outline, outline_of
from falter.project.places import Place
from falter.project.results import FailedFile, SkippedFile, UnreadFile
from falter.project.source_file import SourceFile
from falter.project.walking import walk
from falter.settings import Settings
from falter.skipping import reason_to_skip
from falter_anchors.positions import Span

_FOREIGN = "in no language that Falter reads"
_RUN_BY_ANOTHER = re.compile(rb"#!(?![^\r\n]*\b(python|pypy|uv\b|pipx))")
_MOST_NAMED = 12


@dataclass(frozen=True)
class FilePlan:
    file: SourceFile
    outline: Outline
    numbers: Sequence[int]  # of the functions to read
    is_whole: bool  # whether all of the file was named
    settings: Settings


class Plans:
    """The plans for many files, whose texts and outlines wait in `spool`, and not in memory."""

    def __init__(self, spool: IO[bytes], changes: Changes | None) -> None:
        self.changes = changes
        self.skipped: list[SkippedFile] = []
        self._spool = spool
        self._waiting: list[Callable[[], FilePlan]] = []

    def add(self, plan: FilePlan) -> None:
        file = partial(type(plan.file).of, plan.file.path)
        text, outline = self._put(plan.file.stored), self._put(to_json(plan.outline))
        rest = (plan.numbers, plan.is_whole, plan.settings)
        self._waiting.append(lambda: FilePlan(file(text()), from_json(outline(), Outline), *rest))

    def __iter__(self) -> Iterator[FilePlan]:
        return (load() for load in self._waiting)

    def _put(self, data: bytes) -> Callable[[], bytes]:
        try:
            start = self._spool.seek(0, os.SEEK_END)
            size = self._spool.write(data)
            self._spool.flush()
        except OSError as error:
            raise FalterError(
                f"Cannot write a temporary file: {error.strerror}. Free some space, or set TMPDIR."
            ) from error
        return partial(self._get, start, size)

    def _get(self, start: int, size: int) -> bytes:
        self._spool.seek(start)
        return self._spool.read(size)


def find_files(
    places: Sequence[Place], warn: Callable[[str], None]
) -> tuple[list[list[Place]], list[SkippedFile]]:
    """The places in each file, however often it was named, and what the folders' walks skipped."""
    by_file: dict[str, list[Place]] = {}
    passed: dict[str, SkippedFile] = {}
    for place in places:
        for found in walk(place.path, warn) if place.path.is_dir() else [place.path]:
            if isinstance(found, SkippedFile):
                passed.setdefault(os.path.abspath(found.path), found)  # noqa: PTH100 - keeps links
            else:
                own = Place(found, place.lines, place.name)
                by_file.setdefault(os.path.realpath(found), []).append(own)
    named = {os.path.abspath(place.path) for place in places if not place.path.is_dir()}  # noqa: PTH100
    return [*by_file.values()], [each for path, each in passed.items() if path not in named]


def plan_file(
    places: Sequence[Place],
    changes: Changes | None,
    cache: Cache,
    settings_for: Callable[[Path], Settings],
) -> FilePlan | SkippedFile | None:
    """Plans the check of the file that holds all these places. None if it has not changed."""
    path, is_whole = places[0].path, any(each.is_whole for each in places)
    stored = None
    with suppress(OSError):  # opening it will say why
        stored = path.read_bytes() if changes and changes.may_be_same(path) else None
    is_same = changes and stored is not None and changes.is_same(path, stored)
    if is_same and all(each.is_whole for each in places):
        return None  # which saves parsing most of a repository
    try:
        found = _outlined(path, stored, is_whole, cache)
        if isinstance(found, SkippedFile):
            return None if is_same else found
        file, outline = found
        old = changes.old_functions(file) if changes and not is_same else set()
    except Exception as error:
        return FailedFile(path=str(path), reason=failure_reason(error))
    named = {number for place in places for number in _select(file, outline, place)}
    new = {n for n in named if outline.functions[n].code not in old} - _broken(file, outline)
    if is_same:
        return None
    # To name a line or a function in a file of tests is to ask for it to be read.
    settings = settings_for(path).model_copy(update={} if is_whole else {"test_leads": True})
    return FilePlan(file, outline, sorted(new), is_whole, settings)


def _outlined(
    path: Path, stored: bytes | None, is_whole: bool, cache: Cache
) -> tuple[SourceFile, Outline] | SkippedFile:
    # To name a line or a function in a generated file is to insist on it.
    file = _open(path, stored, insists=not is_whole)
    if isinstance(file, SkippedFile):
        return file
    outline = outline_of(file, cache)
    if outline.skipped:
        return UnreadFile(path=str(path), reason=outline.skipped)
    if outline.errors and not (_is_known(path) or file.source.startswith(b"#!")):
        kind = SkippedFile if is_whole else UnreadFile
        return kind(path=str(path), reason=_FOREIGN)  # a Makefile is no broken Python
    return file, outline


def _open(path: Path, stored: bytes | None, insists: bool) -> SourceFile | SkippedFile:
    name = str(path)
    if targets.is_declaration_file(path.name):
        return SkippedFile(path=name, reason="holds only declarations")
    if not insists and (reason := reason_to_skip(path.name, b"")):
        return SkippedFile(path=name, reason=reason)
    is_known = _is_known(path) or insists
    if path.suffix and not is_known:
        return SkippedFile(path=name, reason=_FOREIGN)
    try:
        file = (NotebookFile if is_notebook(path.name) else SourceFile).read(path, stored)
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
    """Whether the suffix names a language. Any other file is taken for a Python script."""
    return targets.language_of(path.name) is not None or is_notebook(path.name)


def _is_other_file(path: Path) -> bool:
    """Whether the first line of a file without a suffix shows it to be no Python script."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        first = file.readline(200)
    return not first.startswith(b"#!") or bool(_RUN_BY_ANOTHER.match(first))


def _broken(file: SourceFile, outline: Outline) -> set[int]:
    """The numbers of the functions that hold a syntax error, or lie in a cell that does."""
    return {
        number
        for error in outline.errors
        for number, each in enumerate(outline.functions)
        if file.part_at(each.span.start) == error.part
        if file.parts[error.part].cell or each.span.touches(error.offset)
    }


def _select(file: SourceFile, outline: Outline, place: Place) -> set[int]:
    """The numbers of the functions that a place names."""
    if place.is_whole:
        return set(range(len(outline.functions)))
    unit = "cell" if isinstance(file, NotebookFile) else "line"
    extents = [_extent(file, each.span) for each in outline.functions]
    names = [each.name for each in outline.functions]
    if place.lines:
        first, last = place.lines
        if unit == "line":
            file.offset_of(first)  # it refuses a line that is not there
        found = {n for n, (start, end) in enumerate(extents) if start <= last and first <= end}
        one = f"in cell {first}" if unit == "cell" else f"at line {first}"
        where = one if first == last else f"in {unit}s {first} to {last}"
    else:
        found = {n for n, name in enumerate(names) if f".{place.name}." in f".{name}."}
        where = f"called {place.name}"
    if found or outline.errors:  # an error may hide the function
        return found
    choices = [f"{name} ({unit} {start})" for name, (start, _) in zip(names, extents, strict=True)]
    more = ", and others" if len(choices) > _MOST_NAMED else ""
    remedy = f"Choose from {', '.join(choices[:_MOST_NAMED])}{more}."
    remedy = remedy if choices else "Falter checks only functions, and this file has none."
    raise FalterError(f"{place.path} has no function with code {where}. {remedy}")


def _extent(file: SourceFile, span: Span) -> tuple[int, int]:
    """The first and the last line, or in a notebook the cell, as a user counts them."""
    if cell := file.parts[file.part_at(span.start)].cell:
        return cell.number, cell.number
    return file.lines.line_of(span.start) + 1, file.lines.line_of(span.end) + 1
