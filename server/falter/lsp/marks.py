"""What Falter has put on a document, as a value that moves with edits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

from falter.jobs.messages import Proposal
from falter.lsp.changes import Change
from falter_anchors.assessment import ScoredToken
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Span

# These are about all of the new code, and an edit anywhere in it may settle them.
_ABOUT_THE_CODE = ("uncertain-approach", "syntax-error", "cut-off")
_ABOUT_A_CALL = ("failed-example", "crash")  # so may an edit of the signature or the docstring
_ids: Iterator[int] = count(1)


@dataclass(frozen=True)
class Mark:
    id: int
    finding: Finding
    subject: Span  # the finding goes when this text is edited
    passage: "Passage"  # as it was when the finding was made


@dataclass(frozen=True)
class Passage:
    """Code that the model wrote, and that is still as it was written."""

    id: int
    span: Span
    # From the signature on. Once any of that is edited, later evidence is about other code.
    whole: Span | None
    proposal: Proposal


def new_id() -> int:
    return next(_ids)


@dataclass(frozen=True)
class Marks:
    findings: tuple[Mark, ...] = ()
    tokens: tuple[ScoredToken, ...] = ()
    passages: tuple[Passage, ...] = ()

    def after(self, change: Change) -> "Marks":
        findings = []
        for mark in self.findings:
            span, subject = change.move(mark.finding.span), change.move(mark.subject)
            if span and subject:
                findings.append(
                    replace(mark, finding=replace(mark.finding, span=span), subject=subject)
                )
        tokens = [_at(each, span) for each in self.tokens if (span := change.move(each.span))]
        passages = [
            replace(each, span=span, whole=each.whole and change.move(each.whole))
            for each in self.passages
            if (span := change.move(each.span))
        ]
        return Marks(tuple(findings), tuple(tokens), tuple(passages))

    def with_proposal(self, number: int, proposal: Proposal, shift: int) -> "Marks":
        """The marks once a proposal is applied, `shift` bytes from where it was made."""
        kept = self.after(Change(_shifted(proposal.edit.span, shift), proposal.edit.text))
        code = _shifted(proposal.edit.new_span, shift)
        start = min(code.start, proposal.head.start + shift) if proposal.head else code.start
        passage = Passage(number, code, Span(start, code.end), proposal)
        tokens = [
            _at(t, _shifted(t.span, shift)) for t in proposal.tokens if t.span.start < t.span.end
        ]
        findings = (*kept.findings, *_marks(passage, ()))
        return Marks(findings, (*kept.tokens, *tokens), (*kept.passages, passage))

    def revised(self, number: int, proposal: Proposal) -> "Marks":
        """With later findings for the same code, if that is still as it was."""
        old = next((each for each in self.passages if each.id == number and each.whole), None)
        if old is None:
            return self
        new = replace(old, proposal=proposal)
        others = [mark for mark in self.findings if mark.passage.id != number]
        passages = [new if each is old else each for each in self.passages]
        return Marks((*others, *_marks(new, self.findings)), self.tokens, tuple(passages))


def _marks(passage: Passage, earlier: Sequence[Mark]) -> Iterator[Mark]:
    """A warning in the place of an earlier one keeps its id, and so stays dismissed."""
    shift = passage.span.start - passage.proposal.edit.span.start
    for finding in passage.proposal.findings:
        span = subject = _shifted(finding.span, shift)
        if finding.code in _ABOUT_THE_CODE:
            subject = passage.span
        elif finding.code in _ABOUT_A_CALL:
            subject = passage.whole or passage.span
        same = (
            each.id
            for each in earlier
            if each.finding.severity == finding.severity and each.finding.span.overlaps(span)
        )
        yield Mark(next(same, new_id()), replace(finding, span=span), subject, passage)


def _shifted(span: Span, shift: int) -> Span:
    return Span(span.start + shift, span.end + shift)


def _at(token: ScoredToken, span: Span) -> ScoredToken:
    return token if span == token.span else ScoredToken(span, token.probability)
