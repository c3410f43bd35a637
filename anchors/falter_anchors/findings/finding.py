"""One warning. Front ends only render these."""

from dataclasses import dataclass
from typing import Literal

from falter_anchors.behaviour import Outcome
from falter_anchors.positions import Edit, Span, readable
from falter_anchors.risk.estimate import Risk

Severity = Literal["error", "warning", "information"]
_LONGEST_QUOTE = 60
_SUBJECTS = {
    "signature": "This signature",
    "binding": "This value",
    "branch": "This condition",
    "loop": "This loop",
    "recursion": "This recursive call",
    "return": "This result",
    "call": "This call",
    "exception": "This error handling",
}


@dataclass(frozen=True)
class Quoted:
    """Text by a user or a model. Front ends must show it as it is, never as markup."""

    text: str


Sentence = tuple[str | Quoted, ...]


@dataclass(frozen=True)
class Related:
    """Another place that a finding is about, such as a word of the docstring."""

    span: Span
    words: Sentence


@dataclass(frozen=True)
class Fix:
    """An edit that the user may ask for."""

    title: Sentence
    edit: Edit


@dataclass(frozen=True)
class Finding:
    code: str
    severity: Severity
    span: Span
    risk: float
    title: str  # fixed wording, with no one else's text
    reason: Sentence
    anchor: str | None = None
    evidence: tuple[Sentence, ...] = ()  # the numbers, for the hover
    related: tuple[Related, ...] = ()
    fixes: tuple[Fix, ...] = ()
    rewording: tuple[Edit, ...] = ()  # of the docstring, where that brought the finding about

    @property
    def message(self) -> str:
        return f"{self.title}. {plain(self.reason)}"


def plain(sentence: Sentence) -> str:
    return "".join(f"`{part.text}`" if isinstance(part, Quoted) else part for part in sentence)


def percent(risk: float) -> str:
    """From 1% to 99%, since no fit can promise certainty."""
    return f"{min(max(risk, 0.01), 0.99):.0%}"


def may_be_wrong(anchor: str | None) -> str:
    return f"{_SUBJECTS.get(anchor or '', 'This code')} may be wrong"


def counted_most(risk: Risk) -> tuple[Sentence, ...]:
    return ((f"What counted most: {'; '.join(risk.reasons)}.",),) if risk.reasons else ()


def result(outcome: Outcome) -> Sentence:
    """What a call did, as the words after its subject."""
    verb = {"value": "gives ", "raised": "raises "}.get(outcome.kind, "has to be stopped: ")
    return (verb, quote(outcome.text))


def quote(source: bytes | str, longest: int = _LONGEST_QUOTE) -> Quoted:
    """One short line of printable text."""
    whole = source if isinstance(source, str) else readable(source)
    lines = [line.strip() for line in whole.split("\n")]
    text = "".join(each if each.isprintable() else "\ufffd" for each in " ".join(lines).strip())
    return Quoted(text if len(text) <= longest else text[: longest - 1] + "…")
