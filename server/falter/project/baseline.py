"""The findings that a project has accepted, so that it sees only new ones.

One JSON object a line, sorted and without line numbers, so that two branches merge.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from falter.atomic import write_atomically
from falter.errors import FalterError
from falter.git import GitError, WorkTree, repository_of
from falter.project.saving import save
from falter.text import squeezed
from falter_anchors.assessment import Assessment, ScoredLine
from falter_anchors.findings.choosing import choose
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Lines, decode

FILE_NAME = ".falter-baseline"
FORMAT_VERSION = 1
_VERSION_KEY = "falter_baseline"


class Entry(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    path: str  # from the baseline's folder
    function: str
    code: str
    text: str  # the line on which the finding starts
    note: str = ""  # for people


def choose_baseline(named: str | os.PathLike[str] | None, updates: bool) -> "Baseline | None":
    """Opens the nearest baseline, unless another or "none" is named."""
    if named == "none":
        if updates:
            raise FalterError("--update-baseline needs a baseline. Leave out --baseline none.")
        return None
    if named is not None and not (updates or os.path.lexists(named)):
        raise FalterError(f"There is no baseline {named}. Make it with --update-baseline.")
    return Baseline(Path(os.path.relpath(nearest_baseline(Path.cwd())) if named is None else named))


def nearest_baseline(here: Path) -> Path:
    """The nearest one within the repository, or else where a new one belongs."""
    top = repository_of(here) or here
    near = (each / FILE_NAME for each in (here, *here.parents) if each.is_relative_to(top))
    return next(filter(os.path.lexists, near), top / FILE_NAME)


class Baseline:
    def __init__(self, path: Path) -> None:
        """Reads the file. One that does not exist yet is empty."""
        self.path = path
        self._folder = Path(os.path.realpath(path.parent))
        self._by_path: defaultdict[str, set[Entry]] = defaultdict(set)
        self._paths: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
        self._left: set[Entry] = set()  # of deleted files, to be dropped
        self._stored = _read(path) if os.path.lexists(path) else b""
        for entry in _entries(path, self._stored):
            self._add(entry)

    def __len__(self) -> int:
        return sum(map(len, self._by_path.values())) - len(self._left)

    def entry(self, file: Path, function: str, code: str, line: str) -> Entry:
        return Entry(
            path=self._name(file), function=function, code=code, text=" ".join(line.split())
        )

    def knows(self, entry: Entry) -> bool:
        """Whether it was accepted, in its own file or in one that is gone and may be renamed."""
        paths = self._paths.get(_sameness(entry), set())
        return entry.path in paths or any(map(self._is_gone, paths))

    def accept(self, entry: Entry) -> None:
        if entry.path not in self._paths[_sameness(entry)]:
            self._add(entry)

    def sift(
        self, assessment: Assessment, file: Path, function: str, lines: Lines, accepts: bool
    ) -> tuple[Assessment, int]:
        """Leaves a function only its new findings, and counts the known ones.

        With `accepts` the new ones join the baseline, as do all that stood behind them.
        """

        def entry(finding: Finding) -> Entry:
            line = decode(lines.around(finding.span.start).of(lines.source))
            return self.entry(file, function, finding.code, line)

        known = sum(self.knows(entry(each.finding)) for each in assessment.candidates)
        shown: list[Finding] = []
        while new := choose(assessment.candidates, lambda each: self.knows(entry(each))):
            shown += new
            if not accepts:
                break
            for each in new:
                self.accept(entry(each))
        return _showing(assessment, shown), known

    def prune(
        self, file: Path, present: Set[tuple[str, str]], was_read: Callable[[str], bool]
    ) -> None:
        """Drops the entries whose line has left a function that was read.

        `present` holds each function's name with each of its lines, squeezed. Whether the model
        still doubts a line does not matter, so a dismissal outlasts a change of model.
        """
        path = self._name(file)
        entries = self._by_path[path]
        entries -= {e for e in entries if was_read(e.function) and _line(e) not in present}
        for old in self._of_deleted:
            if _line(old) in present:  # its file was renamed
                self._add(old.model_copy(update={"path": path}))
                self._left.add(old)

    def prune_deleted(self, folders: Sequence[Path]) -> None:
        """Drops the entries of deleted files, after all in `folders` was read.

        Those must hold the baseline's own folder, since a missing file may have moved anywhere.
        """
        if any(self._folder.is_relative_to(os.path.realpath(each)) for each in folders):
            self._left.update(each for each in self._of_deleted if not each.path.startswith("../"))

    def save(self) -> None:
        entries = {each for entries in self._by_path.values() for each in entries} - self._left
        rows = sorted(json.dumps(each.model_dump(exclude_defaults=True)) for each in entries)
        text = "\n".join([json.dumps({_VERSION_KEY: FORMAT_VERSION}), *rows, ""]).encode()
        try:
            if os.path.lexists(self.path):  # the user may have edited it during a long check
                save(self.path, self._stored, text)
            else:
                write_atomically(self.path, text)
            self._stored = text
        except OSError as error:
            raise FalterError(
                f"Cannot write the baseline {self.path}: {error.strerror}. Check its folder, and "
                "run the command again; the results are kept, so that will be quick."
            ) from error

    def _add(self, entry: Entry) -> None:
        self._by_path[entry.path].add(entry)
        self._paths[_sameness(entry)].add(entry.path)

    def _name(self, file: Path) -> str:
        real = Path(os.path.realpath(file.parent)) / file.name
        return Path(os.path.relpath(real, self._folder)).as_posix()

    @cached_property
    def _of_deleted(self) -> list[Entry]:
        """The entries of deleted files, not of those that a sparse checkout or submodule lacks."""
        gone = [*filter(self._is_gone, self._by_path)]
        top = repository_of(self._folder)
        try:
            absent = WorkTree(top).not_checked_out() if top and gone else set()
        except GitError:
            return []
        return [
            entry
            for path in gone
            if absent.isdisjoint([self._folder / path, *(self._folder / path).parents])
            for entry in self._by_path[path]
        ]

    def _is_gone(self, path: str) -> bool:
        return not os.path.lexists(self._folder / path)


def _showing(assessment: Assessment, findings: Sequence[Finding]) -> Assessment:
    """Puts these findings in place of its own. No risk is lower than that of a finding there."""
    lines = (
        ScoredLine(span, max([risk, *(e.risk for e in findings if span.touches(e.span.start))]))
        for span, risk in assessment.lines
    )
    return replace(
        assessment,
        findings=tuple(sorted(findings, key=lambda each: each.span)),
        lines=tuple(lines),
        risk=max([assessment.risk, *(each.risk for each in findings)]),
    )


def _line(entry: Entry) -> tuple[str, str]:
    return entry.function, squeezed(entry.text)


def _sameness(entry: Entry) -> tuple[str, str, str]:
    return entry.function, entry.code, squeezed(entry.text)


def _read(path: Path) -> bytes:
    try:
        if not path.is_file():
            raise FalterError(f"The baseline {path} is not a file. Name another with --baseline.")
        return path.read_bytes()
    except OSError as error:
        raise _unreadable(path, error.strerror) from error


def _unreadable(path: Path, reason: str | None) -> FalterError:
    return FalterError(f"Cannot read the baseline {path}: {reason}. Correct it.")


def _entries(path: Path, stored: bytes) -> Iterable[Entry]:
    try:
        lines = [each.decode("utf-8-sig") for each in stored.splitlines()]
    except ValueError as error:
        raise _unreadable(path, "it is not UTF-8 text") from error
    has_version = False
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
            if _VERSION_KEY in row:
                has_version = True
                if row[_VERSION_KEY] > FORMAT_VERSION:
                    raise FalterError(f"The baseline {path} is of a newer Falter. Upgrade Falter.")
            elif has_version:
                yield Entry.model_validate(row)
            else:
                raise ValueError("no version")
        except (ValueError, TypeError, RecursionError) as error:
            is_conflict = line.startswith(("<<<<<<<", "=======", ">>>>>>>", "|||||||"))
            raise FalterError(
                f"The baseline {path} has a merge conflict at line {number}. Keep both sides."
                if is_conflict
                else f"Line {number} of {path} is not a line of a baseline. Correct it, or "
                "delete the file and make it again with --update-baseline."
            ) from error
