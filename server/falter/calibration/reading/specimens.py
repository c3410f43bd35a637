"""A function for `check` to read, in a few versions whose faults are known."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from pathlib import Path
from tempfile import TemporaryDirectory

from falter import git, targets
from falter.calibration.cluster import Worker
from falter.evidence.job import Job
from falter.models.backend import Monitor
from falter.project.revision import export, python_among
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax


@dataclass(frozen=True)
class Version:
    source: bytes  # a whole file
    offset: int  # in the function
    is_faulty: bool = False
    faulty_rows: frozenset[int] = frozenset()  # where they are known

    def with_fault(self, source: bytes) -> "Version":
        """A faulty twin. Its rows are those that differ; for a missing line, both neighbours."""
        own, sound = (
            [(row, line.rstrip()) for row, line in enumerate(each.split(b"\n")) if line.strip()]
            for each in (source, self.source)
        )
        first, second = ([line for _, line in each] for each in (own, sound))
        rows: set[int] = set()
        for kind, start, end, _, _ in SequenceMatcher(None, first, second, False).get_opcodes():
            if kind != "equal":
                rows |= {row for row, _ in own[start:end] or own[max(start - 1, 0) : start + 1]}
        return replace(self, source=source, is_faulty=True, faulty_rows=frozenset(rows))


@dataclass(frozen=True)
class Specimen:
    id: str
    versions: tuple[Version, ...]
    path: str = "exercise.py"  # from the top of its project
    may_run: bool = False
    clone: Path | None = None  # of its project, if it has one
    commit: str = ""

    def function_of(self, version: Version) -> tuple[Syntax, Definition | None]:
        language = targets.language_of(self.path)
        assert language
        syntax, at = parse(version.source, language), Span(version.offset, version.offset)
        return syntax, next(iter(targets.functions_in(syntax, at)), None)

    @contextmanager
    def job(self, worker: Worker) -> Iterator[Job]:
        """A job on the first version, in its project as that was then."""
        evidence = "execution" if self.may_run else "auto"
        settings = worker.settings.model_copy(update={"evidence": evidence, "test_leads": True})
        syntax = self.function_of(self.versions[0])[0]
        with TemporaryDirectory() as folder:
            if self.clone:
                files = python_among(git.files_of(self.clone, self.commit))
                export(self.clone, files, Path(folder))
            path = Path(folder, self.path) if self.clone else None
            with Job(worker.backend, settings, Monitor(), syntax, path) as job:
                yield job


def length_of(syntax: Syntax, function: Definition) -> int:
    return syntax.lines.line_of(function.code_end) - syntax.lines.line_of(function.start) + 1
