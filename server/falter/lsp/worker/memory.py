"""Keeps results on disk, so that they are back when a file is opened again, without the model.

A check also shares the command line's cache. That one holds no traces, and nothing that was run.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from falter import targets
from falter.facts import Facts
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.models.files import is_downloaded
from falter.project.cache import DiskCache, falter_digest
from falter.project.keys import digest, flaw_key, whole_span
from falter.project.outline import full_name, outline_of
from falter.project.planning import FilePlan
from falter.project.project import Project
from falter.project.result_cache import ResultCache, identify, note_file, without_trace
from falter.project.source_file import SourceFile
from falter.result import Result, moved, spans_of
from falter.settings import Settings
from falter_anchors.positions import Edit, Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax

_KINDS = ("code", "wording")  # a function has its latest result of each


@dataclass(frozen=True)
class Kept:
    result: Result
    origin: str
    model: str
    key: str = ""  # of a reading

    @property
    def was_run(self) -> bool:
        return self.result.assessment.tier == "execution"


class Memory:
    def __init__(
        self,
        path: Path,
        syntax: Syntax,
        settings: Settings,
        monitor: Monitor,
        holder: BackendHolder,
    ) -> None:
        self._path, self._syntax, self._settings = path, syntax, settings
        self._records = DiskCache(monitor.warned)
        self._facts = Facts(path, syntax.language, settings.interpreter)
        project = Project(settings, monitor, holder)
        self._shared = ResultCache(self._records, lambda each: identify(project, each))

    def keep(self, kept: Kept) -> None:
        """Keeps it under the text that its function has once its edit is in."""
        result, syntax = kept.result, self._syntax
        if (source := result.edit.apply(syntax.source)) != syntax.source:
            syntax = parse(source, syntax.language)
        at = Span(result.span.start, result.span.start)
        for function in targets.functions_in(syntax, at)[:1]:
            own, edit = whole_span(syntax, function), Edit(result.edit.new_span, result.edit.text)
            result = replace(result, edit=edit, candidates=())
            if all(map(own.covers, spans_of(result))):
                key = self._key(syntax, function, _KINDS[bool(result.stress)])
                if kept.was_run or not ((old := self._records.get(key, Kept)) and old.was_run):
                    self._records.put(key, replace(kept, result=moved(result, -own.start)))
                    note_file(self._records, self._path)

    def recall(self, function: Definition) -> Iterator[Kept]:
        """What the editor last showed, unless the command line has read the code otherwise."""
        start = whole_span(self._syntax, function).start
        stored = (self._records.get(self._key(self._syntax, function, e), Kept) for e in _KINDS)
        code, wording = (e and replace(e, result=moved(e.result, start)) for e in stored)
        # A model server would have to be asked what it runs, and nobody has asked for that yet.
        is_local = self._settings.backend == "local" and not self._settings.url
        is_at_hand = is_local and is_downloaded(self._settings.model_name)
        is_reading = code is None or (code.origin == "read" and not code.was_run)
        if is_at_hand and is_reading and (shared := self.shared(function)):
            is_same = code and code.result.assessment.findings == shared.result.assessment.findings
            code = code if is_same else shared
        return filter(None, (code, wording))

    def shared(self, function: Definition) -> Kept | None:
        if self._plan is None or (number := self._number(function)) is None:
            return None
        if (result := self._shared.get(self._plan, number)) is None:
            return None
        body = body_task(self._syntax, function).span
        result = replace(result, edit=Edit(body, body.of(self._syntax.source)))
        return Kept(result, "read", self._shared.identify(self._settings).model)

    def share(self, function: Definition, result: Result) -> None:
        if self._plan and (number := self._number(function)) is not None:
            self._shared.put(self._plan, number, without_trace(result))

    def trim(self) -> None:
        self._records.trim()

    def _key(self, syntax: Syntax, function: Definition, kind: str) -> str:
        text, path = whole_span(syntax, function).of(syntax.source), os.path.realpath(self._path)
        undefined = sorted(map(syntax.text, names_of(syntax).undefined(function.span)))
        flaws = flaw_key(self._facts, syntax, function)
        return digest(
            "editor", falter_digest(), path, kind, full_name(function), text, flaws, *undefined
        )

    @cached_property
    def _plan(self) -> FilePlan | None:
        """None where the command line would read the file in another way, as with a notebook."""
        if self._settings.evidence == "execution":
            return None
        if targets.language_of(self._path.name) is not self._syntax.language:
            return None
        file = SourceFile(self._path, self._syntax.source, "utf-8", self._syntax.source)
        return FilePlan(file, outline_of(file, self._records), (), True, self._settings)

    def _number(self, function: Definition) -> int | None:
        assert self._plan
        spans = [each.span for each in self._plan.outline.functions]
        own = whole_span(self._syntax, function)
        return spans.index(own) if spans.count(own) == 1 else None
