"""Tokens where the model expected something with another meaning, sorted by what they are."""

import math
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
_CLOSERS, _DOCSTRINGS = b")]},:;", (b'"""', b"'''")
# In log-odds: a second reading copies the token without a thought, or wavers over it.
COPIED, WAVERS = -8.0, -2.0


@dataclass(frozen=True)
class Surprise:
    """Its step and its rival's text tell it apart, since a stored trace rounds the numbers."""

    step: int
    rival: Choice
    departure: float  # from the rival, in nats; 0 where only the second reading has that rival
    kind: Kind
    row: int
    # The rival's log-odds against the token in the second reading, which is asked for a repair.
    again: float = COPIED

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Surprise):
            return NotImplemented
        return (self.step, self.rival.text) == (other.step, other.rival.text)

    def __hash__(self) -> int:
        return hash((self.step, self.rival.text))

    @property
    def strength(self) -> float:
        """High where the model was sure, and of something else."""
        return self.rival.probability * self.departure

    @property
    def weight(self) -> float:
        """Orders the surprises, by both readings."""
        return self.strength + 2 * max(self.again - WAVERS, 0)


@once_per_draft
def find_surprises(draft: Draft, again: Draft | None = None) -> tuple[Surprise, ...]:
    """Finds the surprises, the weightiest first. `again` is a second reading of the same tokens."""
    found = []
    for step, token in enumerate(draft.tokens):
        later = again.tokens[step] if again else None
        first = _expected(draft, token, 0.0)
        second = _expected(draft, later, WAVERS) if later else None
        for rival in {each.text: each for each in (second, first) if each}.values():
            departure = min(_odds(token, rival), _MOST_DEPARTURE) if rival is first else 0.0
            kind, row = _kind(draft, token, rival), _place(draft, token, rival)
            odds = max(min(_odds(later, rival), _MOST_DEPARTURE), COPIED) if later else COPIED
            found.append(
                Surprise(step, rival, departure, kind, draft.syntax.lines.line_of(row), odds)
            )
    return tuple(sorted(found, key=lambda each: -each.weight))


def _odds(token: Token, rival: Choice) -> float:
    own = next((each.logprob for each in token.step.top if each.text == rival.text), -math.inf)
    return own - token.step.chosen.logprob


def _expected(draft: Draft, token: Token, least: float) -> Choice | None:
    """The likeliest alternative with another meaning, if its log-odds are above `least`."""
    others = [each for each in token.step.top[:2] if each.text != token.step.chosen.text]
    if not others or _odds(token, others[0]) <= least:
        return None
    others = rivals(draft, token, is_opening=True) or _other_indents(draft, token)
    best = next((e for e in others if not e.text.strip().startswith(_DOCSTRINGS)), None)
    return best if best and _odds(token, best) > least else None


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
