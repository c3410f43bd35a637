"""What Falter has put on a document, as a value that moves with edits."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import NamedTuple

from falter.lsp.snapshot import stretch, tracker
from falter.lsp.worker.messages import ResultMessage, WorkRequest
from falter.result import Result
from falter_anchors.findings.choosing import Candidate
from falter_anchors.findings.finding import Finding, Related
from falter_anchors.findings.registry import RULES
from falter_anchors.positions import Edit, Span

new_id = count(1).__next__
CODE_ORIGINS = {"read", "written"}  # a result of either replaces one of the other


class HeatToken(NamedTuple):
    probability: float
    span: Span


@dataclass(frozen=True, eq=False)
class Received:
    """A result, and how it came about. It compares by identity, which a keystroke can afford."""

    origin: str  # "written", "read", "parsed", or the name of another verb that marks code
    result: Result
    request: WorkRequest | None = None
    model: str = ""
    key: str = ""  # of a reading, once all its evidence is in
    runnable: str = ""  # "tests" or "examples", if the function has some

    @classmethod
    def of(cls, message: ResultMessage, request: WorkRequest) -> "Received":
        return cls(
            message.origin, message.result, request, message.model, message.key, message.runnable
        )

    @property
    def whole(self) -> Span:
        """The code, from the signature on."""
        code = self.result.edit.new_span
        return Span(min(code.start, (self.result.head or code).start), code.end)

    @cached_property
    def source(self) -> bytes | None:
        """The text that was run, if it was run since the file was opened."""
        is_own = self.request and self.request.verb != "recall" and self.result.assessment.tests
        return self.result.edit.apply(self.request.source) if self.request and is_own else None

    @cached_property
    def tokens(self) -> list[HeatToken]:
        """Those that can be seen in the code, the least likely first."""
        tokens = self.result.assessment.trace.tokens
        return sorted(HeatToken(e.probability, e.span) for e in tokens if e.span.start < e.span.end)


class PlacedResult(NamedTuple):
    """A result, and where its code is now. It lasts until that code is edited."""

    id: int
    span: Span
    # From the signature on. Once any of that is edited, later evidence is about other code.
    whole: Span | None
    received: Received

    @classmethod
    def of(cls, number: int, received: Received, shift: int) -> "PlacedResult":
        span = received.result.edit.new_span.shifted(shift)
        return cls(number, span, received.whole.shifted(shift), received)

    @property
    def origin(self) -> str:
        return self.received.origin

    @property
    def shift(self) -> int:
        """From the result's offsets to the text's."""
        return self.span.start - self.received.result.edit.span.start

    @property
    def was_run(self) -> bool:
        return self.received.result.assessment.tier == "execution"

    def supersedes(self, other: "PlacedResult", where: Span) -> bool:
        """Reading and writing ask the same question. Any other verb's marks stand apart."""
        is_alike = self.origin == other.origin or {self.origin, other.origin} == CODE_ORIGINS
        return is_alike and (self.whole or self.span).touches(where.start)


class Mark(NamedTuple):
    id: int
    finding: Finding  # its `rewording` stays in the offsets of the request
    subject: Span  # the finding goes when this text is edited
    placed: PlacedResult  # as it was when the finding was made
    rank: int  # among its result's candidates
    behind: tuple[int, ...] | None  # of a finding in reserve: the ranks that it gives way to


class Changed(NamedTuple):
    """Code that had a result, and was edited since."""

    span: Span
    was_run: bool


@dataclass(frozen=True)
class Marks:
    findings: tuple[Mark, ...] = ()
    # Of written code. A checked file has too many to move at each keystroke: see its results.
    tokens: tuple[HeatToken, ...] = ()
    results: tuple[PlacedResult, ...] = ()
    changed: tuple[Changed, ...] = ()

    def after(self, edit: Edit) -> "Marks":
        move, findings = tracker(edit), []
        for mark in self.findings:
            finding, subject = _moved_finding(mark.finding, move), move(mark.subject)
            if finding and subject:
                findings.append(Mark(mark.id, finding, subject, *mark[3:]))
        tokens = [
            each if span is each.span else HeatToken(each.probability, span)
            for each in self.tokens
            if (span := move(each.span))
        ]
        results = [
            each
            if span is each.span
            else PlacedResult(each.id, span, each.whole and move(each.whole), each.received)
            for each in self.results
            if (span := move(each.span))
        ]
        changed = [*self.changed]
        if len(results) < len(self.results):
            lost = (each for each in self.results if move(each.span) is None)
            changed += [Changed(each.whole or each.span, each.was_run) for each in lost]
        changed = [
            Changed(stretch(span, edit), was_run)
            for span, was_run in changed
            if not edit.span.covers(span)
        ]
        return Marks(tuple(findings), tuple(tokens), tuple(results), tuple(changed))

    def with_written(self, number: int, received: Received, shift: int) -> "Marks":
        """The marks once a result's edit is applied, `shift` bytes from where it was made."""
        span, text = received.result.edit
        kept, new = (
            self.after(Edit(span.shifted(shift), text)),
            PlacedResult.of(number, received, shift),
        )
        return Marks(
            (*kept.findings, *_marks(new, ())),
            (*kept.tokens, *_tokens(new)),
            (*kept.results, new),
            kept._changed_beside(new),
        )

    def with_result(self, placed: PlacedResult, dismissed: Container[int]) -> "Marks":
        """With a result for code that stays as it is, in place of that function's earlier ones."""
        earlier = self._superseded_by(placed)
        new = list(_marks(placed, earlier))
        # One result may lack a finding that the next has again, so its dismissal is kept.
        taken = {each.id for each in new}
        kept = (each for each in earlier if each.id in dismissed and each.id not in taken)
        return self._with(placed, [*new, *kept])

    def with_syntax_error(self, placed: PlacedResult | None) -> "Marks":
        """With the document's own error, or none. No model has seen it, so it is no result."""
        others = [each for each in self.findings if each.placed.origin != "parsed"]
        return replace(self, findings=(*others, *(_marks(placed, self.findings) if placed else ())))

    def restored(self, remembered: "Marks") -> "Marks":
        """The marks that a text once had, and the results for its functions that came since."""
        marks, old = remembered, {each.id for each in remembered.results}
        for new in self.results:
            if new.whole and new.id not in old and new.origin != "written":
                rivals = (each.id for each in marks.results if new.supersedes(each, each.span))
                if max(rivals, default=0) < new.id:
                    marks = marks._with(new, self._superseded_by(new))
        return marks

    def revised(self, number: int, received: Received) -> "Marks":
        """With later findings for the same code, if that is still as it was."""
        old = next((each for each in self.results if each.id == number and each.whole), None)
        if old is None:
            return self
        new = old._replace(received=received)
        others = [mark for mark in self.findings if mark.placed.id != number]
        results = [new if each is old else each for each in self.results]
        return replace(
            self, findings=(*others, *_marks(new, self.findings)), results=tuple(results)
        )

    def _changed_beside(self, new: PlacedResult) -> tuple[Changed, ...]:
        return tuple(e for e in self.changed if not e.span.overlaps(new.whole or new.span))

    def _superseded_by(self, new: PlacedResult) -> list[Mark]:
        return [each for each in self.findings if new.supersedes(each.placed, each.finding.span)]

    def _with(self, new: PlacedResult, marks: Iterable[Mark]) -> "Marks":
        others = [e for e in self.findings if not new.supersedes(e.placed, e.finding.span)]
        results = [each for each in self.results if not new.supersedes(each, each.span)]
        is_alike = new.origin in CODE_ORIGINS
        tokens = [e for e in self.tokens if not (is_alike and new.span.covers(e.span))]
        return Marks(
            (*others, *marks), (*tokens, *_tokens(new)), (*results, new), self._changed_beside(new)
        )


def _tokens(placed: PlacedResult) -> Iterator[HeatToken]:
    tokens = placed.received.tokens if placed.origin == "written" else ()
    return (HeatToken(each.probability, each.span.shifted(placed.shift)) for each in tokens)


def _marks(placed: PlacedResult, earlier: Sequence[Mark]) -> Iterator[Mark]:
    """Marks the result's findings, and those in reserve, since the user may dismiss the first."""
    assessment = placed.received.result.assessment
    ranked = [each.finding for each in assessment.candidates]
    added = [Candidate(each) for each in assessment.findings if each not in ranked]
    for rank, candidate in enumerate([*assessment.candidates, *added]):
        behind = None if candidate.finding in assessment.findings else candidate.behind
        finding = _moved_finding(candidate.finding, lambda span: span.shifted(placed.shift))
        assert finding
        span = subject = finding.span
        # One in reserve takes the place of a dismissed finding, and not of a mended one.
        if RULES[finding.code].voided_by == "function" or behind is not None:
            subject = placed.whole or placed.span
        elif RULES[finding.code].voided_by == "code":
            subject = placed.span
        # A warning in the place of an earlier one keeps its id, and so stays dismissed.
        same = (
            each.id
            for each in earlier
            if each.finding.severity == finding.severity and each.finding.span.overlaps(span)
        )
        yield Mark(next(same, new_id()), finding, subject, placed, rank, behind)


def _moved_finding(finding: Finding, move: Callable[[Span], Span | None]) -> Finding | None:
    """Moves a finding. A related place or a fix that `move` loses is left out."""
    span = move(finding.span)
    if span is None:
        return None
    related = finding.related and tuple(
        Related(to, each.words) for each in finding.related if (to := move(each.span))
    )
    fixes = finding.fixes and tuple(
        replace(e, edit=Edit(to, e.edit.text)) for e in finding.fixes if (to := move(e.edit.span))
    )
    if (span, related, fixes) == (finding.span, finding.related, finding.fixes):
        return finding
    return replace(finding, span=span, related=related, fixes=fixes)
