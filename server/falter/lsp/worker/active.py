"""A request while the worker carries it out."""

import os
import re
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from falter import targets
from falter.errors import Cancelled, WouldDownload
from falter.evidence.job import Job
from falter.inspection import Inspection
from falter.lsp.verbs import VERBS
from falter.lsp.worker.memory import Kept, Memory
from falter.lsp.worker.messages import (
    Done,
    Reply,
    ResultMessage,
    Status,
    Stream,
    WorkRequest,
)
from falter.models.backend import Monitor, Stage
from falter.models.connect import BackendHolder
from falter.result import Result, map_spans
from falter.sandbox.suite import Suite
from falter.sandbox.suite.layout import has_tests
from falter_anchors.calls.examples import find_examples
from falter_anchors.positions import Edit, Lines, Span
from falter_anchors.syntax.python.language import NOTEBOOK, PYTHON
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax

_LINE_NUMBER = re.compile(r"(?<=\b[Ll]ine )\d+")


class ActiveRequest(Monitor):
    """A request being carried out. It puts a cell in its frame, and takes results out again."""

    def __init__(self, request: WorkRequest, output: BinaryIO, holder: BackendHolder) -> None:
        self.request, self._output, self._holder = request, output, holder
        self.is_cancelled = False
        self.count = (0, 1)  # functions that are done, and how many there are
        self.start = len(request.frame.before)  # of the request's source, in `syntax`
        self.offset = request.offset + self.start
        self.resources = ExitStack()
        self._status: Status | None = None

    @cached_property
    def syntax(self) -> Syntax:
        language = targets.language_named(self.request.language) or PYTHON
        language = NOTEBOOK if self.request.is_cell else language
        return parse(self.request.frame.around(self.request.source), language)

    @cached_property
    def job(self) -> Job:
        """May load the model, so a driver checks its input first."""
        settings = self.request.settings
        backend = self._holder.get(settings, self)
        return self.resources.enter_context(Job(backend, settings, self, self.syntax, self.path))

    @cached_property
    def memory(self) -> Memory | None:
        settings = self.request.settings
        return Memory(self.path, self.syntax, settings, self, self._holder) if self.path else None

    @property
    def path(self) -> Path | None:
        return Path(os.fsdecode(self.request.path)) if self.request.path else None

    def send(self, reply: Reply) -> None:
        try:
            self._output.write(reply.model_copy(update={"job": self.request.job}).line())
            self._output.flush()
        except OSError:  # the server has gone
            os._exit(0)

    def checkpoint(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        done, total = self.count
        if total > 1 and stage != "loading":
            message, fraction = f"{message} ({done + 1} of {total})", done / total
        fraction = None if fraction is None else round(fraction, 2)
        status = Status(stage=stage, message=message, fraction=fraction)
        if status != self._status:
            self._status = status
            self.send(status)

    def streamed(self, text: bytes) -> None:
        self.send(Stream(text=text))

    def will_download(self, words: str) -> None:
        if not self.request.may_download:
            raise WouldDownload(words)

    def relay(self, results: Iterable[Result], key: str = "") -> ResultMessage | None:
        """Sends each result as it comes, except the final one, which it returns with `key`."""
        message, verb = None, self.request.verb
        for result in results:
            origin, model = VERBS[verb].origin or verb, self.job.backend.name
            kept = Kept(result, origin, model, key if result.is_final else "")
            message = self.message(kept)
            if not result.is_final:
                self.send(message)
            for each in result.candidates or (result,):
                if self.memory and each.assessment.tier:
                    self.memory.keep(replace(kept, result=each))
        return message

    def message(self, kept: Kept) -> ResultMessage:
        return ResultMessage(
            result=self._without_frame(kept.result),
            model=kept.model,
            key=kept.key,
            origin=kept.origin,
            runnable=self._what_could_run(kept.result),
        )

    def _what_could_run(self, result: Result) -> str:
        result = next(iter(result.candidates), result)
        if not (result.head and self.syntax.language.can_run):
            return ""
        if self._has_tests:
            return "tests"
        with suppress(Exception):  # an odd docstring must not cost the user the result
            source = result.edit.apply(self.syntax.source)
            return "examples" if find_examples(source, result.head.start) else ""
        return ""

    @cached_property
    def _has_tests(self) -> bool:
        root = Suite(self.path).root if self.request.settings.tests else None
        return bool(root and has_tests(root)) and not self.request.is_cell

    def _without_frame(self, result: Result) -> Result:
        def outward(span: Span) -> Span:
            return Span(*(max(each - self.start, 0) for each in span))

        # A task at the end of a cell may take in the line ends that follow the cell.
        def cut_at_end(result: Result) -> Result:
            span = Span(*(min(each, len(self.request.source)) for each in result.edit.span))
            candidates = tuple(map(cut_at_end, result.candidates))
            return replace(result, edit=Edit(span, result.edit.text), candidates=candidates)

        return cut_at_end(map_spans(result, outward) if self.start else result)

    def with_own_lines(self, message: str) -> str:
        """Counts the lines that a message names from the top of the cell, as its user does."""
        above = self._lines_above

        def own(number: re.Match[str]) -> str:
            return str(int(number[0]) - above) if int(number[0]) > above else number[0]

        return _LINE_NUMBER.sub(own, message)

    @cached_property
    def _lines_above(self) -> int:
        return len(Lines(self.request.frame.before)) - 1

    def inspected(self, inspection: Inspection) -> Done:
        notes = tuple(map(self.with_own_lines, inspection.notes))
        own = {"line": inspection.line - self._lines_above, "notes": notes}
        return Done(inspection=inspection.model_copy(update=own))
