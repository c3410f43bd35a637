"""Where to rewind a draft to, and which of its untaken turns promise most."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from falter_anchors.behaviour import Outcome
from falter_anchors.facts import Flaw
from falter_anchors.risk.estimate import Risk
from falter_anchors.trace import Choice, Trace
from falter_anchors.trace.doubt import rival_share, rivals
from falter_anchors.trace.draft import Draft, Token

_BLAME_WEIGHT = 2
_OFF_THE_PATH = 0.1  # for a line that no failing example reaches, or that follows a crash
_AT_THE_CRASH = 4
_LEAST_CHANCE = 0.2  # of another name, where the one that was written is known to fail
_OTHER_NAMES = 2
_LEAST_COST = 10  # tokens


@dataclass(frozen=True)
class Turn:
    trace: Trace
    step: int
    choice: Choice
    promise: float
    avoids_name: bool = False  # one that does not exist


def anchor_before(draft: Draft, risk: Risk) -> Trace | None:
    """The run up to the last anchor at or before the riskiest line. None if that is its start."""
    riskiest = max(risk.lines, key=lambda each: each.blame, default=None)
    lines = [each.line for each in risk.lines if riskiest and each.line.row <= riskiest.line.row]
    start = next((each.steps.start for each in reversed(lines[1:]) if each.anchor), 0)
    return Trace(draft.trace.steps[:start], "length", draft.trace.overlap) if start else None


def turns_from(
    draft: Draft, risk: Risk, failures: Sequence[Outcome], flaws: Sequence[Flaw] = ()
) -> list[Turn]:
    """The untaken turns. Promise grows with chance and the line's blame, and falls with cost.

    On MBPP, a late or unlikely turn mends a function nearly as often as an early or likely one.
    So the tokens left to write count in full, and the chance only by its root.
    """
    reached = {row for each in failures for row in each.visited}
    raising = [e.line for e in failures if e.kind == "raised" and not e.is_deliberate and e.line]
    names = [*(e.start_byte for e in draft.undefined), *(e.span.start for e in flaws)]
    name_step = draft.step_at(min(names)) if names else None
    turns: list[Turn] = []
    path = 1.0
    for step, token in enumerate(draft.tokens):
        if step == name_step:
            others = [c for c in token.step.top if c.text.strip() != token.step.chosen.text.strip()]
            # Every later turn would keep the name.
            return turns + [
                Turn(draft.trace, step, each, (path * each.probability) ** 0.5, avoids_name=True)
                for each in others[:_OTHER_NAMES]
            ]
        others = rivals(draft, token, is_opening=True)
        row = draft.syntax.lines.line_of(draft.visible(token.span).start)
        line = risk.of_row(row)
        weight = 1 + _BLAME_WEIGHT * (line.blame if line else 0)
        if line and ((reached and row not in reached) or row > min(raising, default=row)):
            weight *= _OFF_THE_PATH
        total = sum(each.probability for each in (token.step.chosen, *others))
        weight /= len(draft.tokens) - step + _LEAST_COST
        turns += [
            Turn(draft.trace, step, each, weight * (path * each.probability / total) ** 0.5)
            for each in others
        ]
        # Code that the model only read was not its choice, and is no less of a start for that.
        path *= max(1 - rival_share(token, others), 0.1)
    return turns


def statement_turns(
    draft: Draft, failures: Sequence[Outcome], flaws: Sequence[Flaw] = ()
) -> list[Turn]:
    """The turns after which only their own statement is written again, so all cost alike."""
    lines, turns = draft.syntax.lines, list[Turn]()
    reached = {row for each in failures for row in each.visited}
    crashes = [each for each in failures if each.kind == "raised" and each.line is not None]
    named = {word for each in crashes for word in re.findall(rb"'(\w+)'", each.text.encode())}
    crashed, faulty = {each.line for each in crashes}, {draft.step_at(e.span.start) for e in flaws}
    for step, token in enumerate(draft.tokens):
        node, others = draft.node_of(token), _worth_trying(draft, token)
        statement = draft.parts.nearest(node, "statement") or node
        rows = {lines.line_of(each.start_byte) for each in (statement, node)}
        weight = 1.0 if not reached or rows & reached else _OFF_THE_PATH
        if rows & crashed:
            weight *= _AT_THE_CRASH
            if draft.syntax.text(node) in named and token.span.start <= node.start_byte:
                faulty.add(step)
        chances = {each: each.probability for each in others}
        if step in faulty:
            own = token.step.chosen.text.strip()
            instead = [each for each in token.step.top if each.text.strip() != own][:_OTHER_NAMES]
            chances |= {each: max(each.probability, _LEAST_CHANCE) for each in instead}
        turns += [Turn(draft.trace, step, e, weight * p**0.5) for e, p in chances.items()]
    return turns


def first_departure(draft: Draft) -> Trace | None:
    """Of code that was read: the run up to where the model's first choice means something else."""
    for step, token in enumerate(draft.tokens):
        if (first := token.step.top[0]) in _worth_trying(draft, token):
            return draft.trace.branch(step, first)
    return None


def _worth_trying(draft: Draft, token: Token) -> list[Choice]:
    """The rivals, but for a comma more or less at the end of a line."""
    own = token.step.chosen.text

    def is_comma(other: bytes) -> bool:
        return b"\n" in own and own.replace(b",", b"").split() == other.replace(b",", b"").split()

    return [each for each in rivals(draft, token, is_opening=True) if not is_comma(each.text)]
