"""One warning. Front ends only render these."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.literals import parse_expression
from falter_anchors.calls.new_tests import NewTest
from falter_anchors.positions import Edit, Span, readable, shared_start
from falter_anchors.risk.estimate import Risk

Severity = Literal["error", "warning", "information"]
# Any line of code fits, since a cut could hide a keyword or an argument. A value may be huge.
_LONGEST_CODE, _LONGEST_VALUE = 240, 80
_IMPORTED = re.compile(r"__import__\('([\w.]+)'[^()]*\)")
_LEAD_IN = 15  # characters that are kept before two long values differ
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
    test: NewTest | None = None  # goes into another file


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
    opening: str = ""  # the model's version of the line, where that needs other code after it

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
    return (verb, quote(outcome.text, _LONGEST_VALUE if outcome.kind == "value" else _LONGEST_CODE))


def results(first: Outcome, second: Outcome) -> tuple[Sentence, Sentence]:
    """What two versions did on one call, worded so that the difference shows."""
    if first.text == second.text:
        return ("gives one long value",), ("gives another that starts alike",)
    texts = quote_apart(first.text, second.text)
    return (result(first)[0], texts[0]), (result(second)[0], texts[1])


def quote_apart(*texts: str) -> list[Quoted]:
    """Two values. Long ones start shortly before they differ."""
    same = shared_start(*texts) - _LEAD_IN
    is_cut = same > 0 and any(quote(each, _LONGEST_VALUE).text.endswith("…") for each in texts)
    return [quote("…" + each[same:] if is_cut else each, _LONGEST_VALUE) for each in texts]


def quote_call(call: Call) -> Quoted:
    """In a long call, the method's own arguments matter more than how its object is built."""
    steps = (each for each in call.setup if not each.startswith(("import ", "from ")))
    text = _IMPORTED.sub(r"\1", "; ".join([*steps, call.code]))
    match parse_expression(text) if len(text) > _LONGEST_CODE else None:
        case ast.Call(ast.Attribute(ast.Call() as own)) as node if own.args or own.keywords:
            own.args, own.keywords = [ast.Name("…")], []
            text = ast.unparse(node)
    return quote(text)


def whole_call(call: Call) -> tuple[Sentence, ...]:
    """A note with all of a call that `quote_call` shortens."""
    if "…" not in quote_call(call).text:
        return ()
    return (("The whole call is ", quote("; ".join([*call.setup, call.code]), 2000), "."),)


def quote(source: bytes | str, longest: int = _LONGEST_CODE) -> Quoted:
    """One short line of printable text."""
    whole = source if isinstance(source, str) else readable(source)
    lines = [line.strip() for line in whole.split("\n")]
    text = "".join(each if each.isprintable() else "\ufffd" for each in " ".join(lines).strip())
    return Quoted(text if len(text) <= longest else text[: longest - 1] + "…")
