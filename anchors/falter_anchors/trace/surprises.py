"""Tokens where the model expected something with another meaning, sorted by what they are."""

from dataclasses import dataclass
from typing import Literal, get_args

from falter_anchors.syntax.tree import WORD
from falter_anchors.trace import Choice
from falter_anchors.trace.doubt import parting_point, rivals
from falter_anchors.trace.draft import Draft, Token, once_per_draft

# "name" is one that the function does not bind, and that the model may never have seen.
# At an "ending", the code stops or closes a bracket where the model would have gone on.
Kind = Literal["operator", "number", "variable", "name", "string", "statement", "ending"]
KINDS: tuple[Kind, ...] = get_args(Kind)
_MOST_DEPARTURE = 10.0  # nats; beyond that, a token is foreign and not wrong
_CLOSERS = b")]},:;"


@dataclass(frozen=True)
class Surprise:
    step: int
    rival: Choice
    departure: float  # from the rival, in nats
    kind: Kind
    row: int

    @property
    def strength(self) -> float:
        """High where the model was sure, and of something else."""
        return self.rival.probability * self.departure


@once_per_draft
def find_surprises(draft: Draft) -> tuple[Surprise, ...]:
    """Finds the surprises, strongest first."""
    found = []
    for step, token in enumerate(draft.tokens):
        if token.step.chosen.text == token.step.top[0].text:
            continue
        others = rivals(draft, token, is_opening=True) or _other_indents(draft, token)
        if others and (departure := others[0].logprob - token.step.chosen.logprob) > 0:
            rival, kind = others[0], _kind(draft, token, others[0])
            row = draft.syntax.lines.line_of(_place(draft, token, rival))
            found.append(Surprise(step, rival, min(departure, _MOST_DEPARTURE), kind, row))
    return tuple(sorted(found, key=lambda each: -each.strength))


def _other_indents(draft: Draft, token: Token) -> list[Choice]:
    """The indentation that the model expected, if that puts the next line in another block."""
    if draft.task.language.has_braces or draft.nesting.continues(
        token.span.start - draft.task.start
    ):
        return []

    def indent(text: bytes) -> bytes | None:
        return text.rpartition(b"\n")[2] if b"\n" in text and not text.strip() else None

    own, best = indent(token.step.chosen.text), token.step.top[0]
    follows = token.onward[len(token.step.chosen.text) :]
    if own is None or indent(best.text) in (None, b"", own) or follows[:1] == b"\n":
        return []
    return [best]


def is_indent(token: Token, rival: Choice) -> bool:
    return all(b"\n" in each and not each.strip() for each in (token.step.chosen.text, rival.text))


def _place(draft: Draft, token: Token, rival: Choice) -> int:
    return token.span.end if is_indent(token, rival) else parting_point(draft, token, rival)


def _kind(draft: Draft, token: Token, rival: Choice) -> Kind:
    if is_indent(token, rival):
        return "statement"
    point = parting_point(draft, token, rival)
    written = draft.source[point : draft.visible(token.span).end]
    if not written.strip():
        is_number = token.onward.strip()[:1].isdigit() and b"\n" not in token.step.chosen.text
        return "number" if is_number else "ending"
    node = draft.syntax.node_at(point)
    word = draft.syntax.text(node)
    if draft.parts.nearest(node, "string"):
        return "string"
    if not draft.source[draft.syntax.lines.around(point).start : node.start_byte].strip():
        return "statement"
    if draft.parts.has(node, "name"):
        binding = draft.names.binding_of(node)
        return "variable" if binding and binding.start_byte >= draft.task.start else "name"
    if word[:1].isdigit() or word.lower() in (b"true", b"false"):
        return "number"
    if WORD.fullmatch(word) and word not in draft.task.language.keywords:
        return "name"
    return "ending" if written[:1] in _CLOSERS else "operator"
