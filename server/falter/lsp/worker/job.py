"""One order being carried out: what a job needs, and the way back for what it finds."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from falter import targets
from falter.errors import Cancelled
from falter.evidence.job import Job
from falter.lsp.changes import moved_finding, shifted
from falter.lsp.worker.messages import Early, Order, Origin, Proposal, Reply, Status, Stream
from falter.models.backend import Backend, Monitor, Stage
from falter.models.connect import BackendHolder
from falter.report.recording.making import record
from falter.result import Result, map_spans
from falter.verbs.inspect.results import Inspection
from falter_anchors.assessment import Assessment
from falter_anchors.findings.choosing import choose
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Edit, Lines, Span
from falter_anchors.syntax.python import PYTHON
from falter_anchors.syntax.python.notebook import NOTEBOOK
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax

_ORIGINS: dict[str, Origin] = {"check": "read", "stress": "stressed"}
_LINE_NUMBER = re.compile(r"(?<=\b[Ll]ine )\d+")


class Running(Monitor):
    def __init__(self, order: Order, output: BinaryIO, holder: BackendHolder) -> None:
        self.order = order
        self.is_cancelled = False
        self.count = (0, 1)  # functions that are done, and how many there are
        self.path = Path(os.fsdecode(order.path)) if order.path else None
        self._start = len(order.frame.before)
        self.offset = order.offset + self._start
        self._output, self._holder = output, holder
        self._status: Status | None = None

    @cached_property
    def syntax(self) -> Syntax:
        """Of the source in its frame."""
        language = targets.language_named(self.order.language) or PYTHON
        language = NOTEBOOK if self.order.is_cell else language
        return parse(self.order.frame.around(self.order.source), language)

    def backend(self) -> Backend:
        """May load the model, so a job checks its input first."""
        return self._holder.get(self.order.settings, self)

    @cached_property
    def job(self) -> Job:
        return Job(self.backend(), self.order.settings, self, self.syntax, self.path)

    def last(self, results: Iterable[Result]) -> Result:
        """Sends each earlier result as it comes."""
        with self.job:
            for result in results:
                if not result.is_final:
                    self.assessed(result)
        return result

    def send(self, reply: Reply) -> None:
        try:
            self._output.write(reply.line())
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
        status = Status(job=self.order.job, stage=stage, message=message, fraction=fraction)
        if status != self._status:
            self._status = status
            self.send(status)

    def streamed(self, text: bytes) -> None:
        self.send(Stream(job=self.order.job, text=text))

    def assessed(self, written: Result, key: str = "") -> None:
        proposal = self.proposal(written).model_copy(update={"key": key})
        self.send(Early(job=self.order.job, proposal=proposal))

    def inward(self, span: Span) -> Span:
        return shifted(span, self._start)

    def outward(self, span: Span) -> Span:
        return Span(*(max(each - self._start, 0) for each in span))

    def edit(self, edit: Edit) -> Edit:
        """A task at the end of a cell may take in the line ends that follow the cell."""
        span = Span(*(min(each, len(self.order.source)) for each in self.outward(edit.span)))
        return Edit(span, edit.text)

    def with_own_lines(self, message: str) -> str:
        """A notebook's user counts lines from the top of the cell."""
        above = self._lines_above

        def own(number: re.Match[str]) -> str:
            return str(int(number[0]) - above) if int(number[0]) > above else number[0]

        return _LINE_NUMBER.sub(own, message)

    @cached_property
    def _lines_above(self) -> int:
        return len(Lines(self.order.frame.before)) - 1

    def inspection(self, inspection: Inspection) -> Inspection:
        own = {
            "line": inspection.line - self._lines_above,
            "notes": tuple(map(self.with_own_lines, inspection.notes)),
        }
        return inspection.model_copy(update=own)

    def proposal(self, result: Result) -> Proposal:
        written, syntax = result, self.syntax
        source, assessment = written.edit.apply(syntax.source), written.assessment
        model = self.backend().name
        recording = record(Lines(source), syntax.language, [result], model=model, path="")
        tokens = sorted(assessment.trace.tokens, key=lambda each: each.probability)
        found, behind = _with_reserve(assessment)
        findings = (moved_finding(each, self.outward) for each in found)
        return Proposal(
            edit=self.edit(written.edit),
            origin=_ORIGINS.get(self.order.verb, "written"),
            name=written.name,
            head=written.head and self.outward(written.head),
            risk=assessment.risk,
            calibrated=written.calibrated,
            not_compared=assessment.not_compared,
            not_run=assessment.not_run,
            findings=tuple(filter(None, findings)),
            behind=behind,
            tokens=map_spans(tuple(tokens), self.outward),
            summary=written.summary,
            reasoning=written.plan,
            grounds=written.grounds,
            is_better=written.is_better,
            follows_hint=written.follows_hint,
            recording=recording.model_dump_json(),
            recorded_row=syntax.lines.line_of(written.edit.span.start),
        )


def _with_reserve(assessment: Assessment) -> tuple[list[Finding], dict[int, tuple[int, ...]]]:
    """The findings, then those that they hide, since the user may dismiss the first."""
    found, candidates = [*assessment.findings], assessment.candidates
    if not all(each in found for each in choose(candidates)):  # a job has had a later word
        return found, {}
    hidden = [each for each in candidates if each.finding not in found]
    found += [each.finding for each in hidden]
    return found, {
        found.index(each.finding): tuple(found.index(candidates[n].finding) for n in each.behind)
        for each in hidden
    }
