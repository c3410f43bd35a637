"""What Falter has put on a document, as a value that moves with edits."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from falter.lsp.changes import Change, moved_finding, shifted
from falter.lsp.worker.messages import Proposal
from falter_anchors.assessment import ScoredToken
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Edit, Span

# These are about all of the new code, and an edit anywhere in it may settle them.
_ABOUT_THE_CODE = ("uncertain-approach", "syntax-error", "cut-off")
# So may an edit of the signature or the docstring.
_ABOUT_THE_TASK = (
    "failed-example",
    "crash",
    "fragile-wording",
    "deformed-anchor",
    "second-opinion",
)
_ids: Iterator[int] = count(1)


class Mark(NamedTuple):
    id: int
    finding: Finding
    subject: Span  # the finding goes when this text is edited
    passage: "Passage"  # as it was when the finding was made
    rank: int  # among its proposal's findings
    cause: tuple[Edit, ...] = ()  # for a finding of stress: the rewording, in its order's text


class Passage(NamedTuple):
    """Code that the model wrote, read or stressed, and that is still as it was then."""

    id: int
    span: Span
    # From the signature on. Once any of that is edited, later evidence is about other code.
    whole: Span | None
    proposal: Proposal

    @classmethod
    def of(cls, number: int, proposal: Proposal, shift: int) -> "Passage":
        code = shifted(proposal.edit.new_span, shift)
        return cls(number, code, shifted(proposal.whole, shift), proposal)

    @property
    def shift(self) -> int:
        """From the proposal's offsets to the text's."""
        return self.span.start - self.proposal.edit.span.start

    def supersedes(self, other: "Passage", where: Span) -> bool:
        """Stress asks another question than reading and writing do, so their marks stand apart."""
        stressed = {each.proposal.origin == "stressed" for each in (self, other)}
        is_alike = len(stressed) == 1 and other.proposal.origin != "parsed"
        return is_alike and (self.whole or self.span).touches(where.start)


def new_id() -> int:
    return next(_ids)


@dataclass(frozen=True)
class Marks:
    findings: tuple[Mark, ...] = ()
    # Of written code. A checked file has too many to move at each keystroke: see its passages.
    tokens: tuple[ScoredToken, ...] = ()
    passages: tuple[Passage, ...] = ()

    def after(self, change: Change) -> "Marks":
        findings = []
        for mark in self.findings:
            finding, subject = moved_finding(mark.finding, change.move), change.move(mark.subject)
            if finding and subject:
                findings.append(Mark(mark.id, finding, subject, *mark[3:]))
        tokens = [_at(each, span) for each in self.tokens if (span := change.move(each.span))]
        passages = [
            each
            if span is each.span
            else Passage(each.id, span, each.whole and change.move(each.whole), each.proposal)
            for each in self.passages
            if (span := change.move(each.span))
        ]
        return Marks(tuple(findings), tuple(tokens), tuple(passages))

    def with_proposal(self, number: int, proposal: Proposal, shift: int) -> "Marks":
        """The marks once a proposal is applied, `shift` bytes from where it was made."""
        kept = self.after(Change(shifted(proposal.edit.span, shift), proposal.edit.text))
        passage = Passage.of(number, proposal, shift)
        tokens = [
            _at(t, shifted(t.span, shift)) for t in proposal.tokens if t.span.start < t.span.end
        ]
        findings = (*kept.findings, *_marks(passage, ()))
        return Marks(findings, (*kept.tokens, *tokens), (*kept.passages, passage))

    def with_result(self, passage: Passage, dismissed: Container[int]) -> "Marks":
        """With a result for code that stays as it is, in place of that function's earlier ones."""
        earlier = self._superseded_by(passage)
        new = list(_marks(passage, earlier))
        # One result may lack a finding that the next has again, so its dismissal is kept.
        taken = {each.id for each in new}
        return self._with(
            passage, [*new, *(e for e in earlier if e.id in dismissed and e.id not in taken)]
        )

    def with_syntax_error(self, passage: Passage | None) -> "Marks":
        """Of the document as a whole. No model has seen it, so it is not among the passages."""
        others = [each for each in self.findings if each.passage.proposal.origin != "parsed"]
        own = _marks(passage, self.findings) if passage else ()
        return Marks((*others, *own), self.tokens, self.passages)

    def restored(self, remembered: "Marks") -> "Marks":
        """The marks that a text once had, and the results for its functions that came since."""
        marks, old = remembered, {each.id for each in remembered.passages}
        for new in self.passages:
            if new.whole and new.id not in old and new.proposal.origin != "written":
                rivals = (each.id for each in marks.passages if new.supersedes(each, each.span))
                if max(rivals, default=0) < new.id:
                    marks = marks._with(new, self._superseded_by(new))
        return marks

    def revised(self, number: int, proposal: Proposal) -> "Marks":
        """With later findings for the same code, if that is still as it was."""
        old = next((each for each in self.passages if each.id == number and each.whole), None)
        if old is None:
            return self
        new = old._replace(proposal=proposal)
        others = [mark for mark in self.findings if mark.passage.id != number]
        passages = [new if each is old else each for each in self.passages]
        return Marks((*others, *_marks(new, self.findings)), self.tokens, tuple(passages))

    def _superseded_by(self, new: Passage) -> list[Mark]:
        return [each for each in self.findings if new.supersedes(each.passage, each.finding.span)]

    def _with(self, new: Passage, marks: Iterable[Mark]) -> "Marks":
        others = [e for e in self.findings if not new.supersedes(e.passage, e.finding.span)]
        passages = [each for each in self.passages if not new.supersedes(each, each.span)]
        is_read = new.proposal.origin == "read"
        tokens = [each for each in self.tokens if not (is_read and new.span.covers(each.span))]
        return Marks((*others, *marks), tuple(tokens), (*passages, new))


def _marks(passage: Passage, earlier: Sequence[Mark]) -> Iterator[Mark]:
    """A warning in the place of an earlier one keeps its id, and so stays dismissed."""
    proposal = passage.proposal
    for index, made in enumerate(proposal.findings):
        finding = moved_finding(made, partial(shifted, shift=passage.shift))
        assert finding
        span = subject = finding.span
        # One in reserve takes the place of a dismissed finding, and not of a mended one.
        if finding.code in _ABOUT_THE_TASK or index in proposal.behind:
            subject = passage.whole or passage.span
        elif finding.code in _ABOUT_THE_CODE:
            subject = passage.span
        same = (
            each.id
            for each in earlier
            if each.finding.severity == finding.severity and each.finding.span.overlaps(span)
        )
        cause = proposal.rewordings.get(index, ())
        yield Mark(next(same, new_id()), finding, subject, passage, index, cause)


def _at(token: ScoredToken, span: Span) -> ScoredToken:
    return token if span == token.span else token._replace(span=span)
