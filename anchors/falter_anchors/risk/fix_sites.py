"""Where in a function real fixes fall, by the form of its lines alone.

Most real bugs leave no trace in a reading, but they still favour some lines.
"""

import math
from collections.abc import Mapping, Sequence

from falter_anchors.risk.estimate import Risk
from falter_anchors.risk.features import Values
from falter_anchors.trace.code_lines import CodeLine

# From `falter study fixes`.
WEIGHTS: Values = {
    "words": 0.83,
    "late": 0.04,
    "depth": 0.09,
    "is_unique": 0.44,
    "ends_block": 0.51,
    "ends_paragraph": 0.37,
    "opens_bracket": -0.37,
    "closes_bracket": -0.37,
    "is_item": -0.27,
    "has_string": 0.39,
    "has_index": 0.1,
    "joins_conditions": 0.29,
    "branch": 0.39,
    "loop": 0.03,
    "binding": 0.12,
    "call": -0.17,
    "return": -0.11,
    "exception": -0.08,
}
_ANCHORS = ("branch", "loop", "binding", "call", "return", "exception")


def forms(code: Sequence[CodeLine]) -> list[Values]:
    shapes = [each.shape for each in code]

    def form(number: int, line: CodeLine) -> Values:
        following, words = code[number + 1 : number + 2], line.shape or (b"",)
        return {
            "words": math.log1p(len(words)),
            "late": number / len(code),
            "depth": min(line.depth, 4),
            "is_unique": shapes.count(line.shape) == 1,
            "ends_block": all(each.depth < line.depth for each in following),
            "ends_paragraph": any(each.row > line.row + 1 for each in following),
            "opens_bracket": words[-1] in (b"(", b"[", b"{"),
            "closes_bracket": words[0] in (b")", b"]", b"}"),
            "is_item": words[-1] == b",",
            "has_string": any(each.endswith(b'"') for each in words),
            "has_index": b"[" in words,
            "joins_conditions": not {b"and", b"or", b"&&", b"||"}.isdisjoint(words),
            **{each: line.anchor == each for each in _ANCHORS},
        }

    return [form(*each) for each in enumerate(code)]


def fix_shares(lines: Sequence[Values], weights: Mapping[str, float] = WEIGHTS) -> list[float]:
    """How likely each of these forms is to be the one that a fix changes. They add up to 1."""
    odds = [math.exp(sum(each[name] * weights[name] for name in weights)) for each in lines]
    return [each / sum(odds) for each in odds]


def risks_by_row(risk: Risk) -> dict[int, float]:
    """The less that reading has found, the more the lines are ordered by their form."""
    if risk.as_read is None or risk.warns or risk.as_read.warns:
        return {each.line.row: each.risk for each in risk.lines}
    whole, shares = risk.function, fix_shares(forms([each.line for each in risk.lines]))
    return {
        each.line.row: whole * (whole * each.blame + (1 - whole) * share)
        for each, share in zip(risk.lines, shares, strict=True)
    }
