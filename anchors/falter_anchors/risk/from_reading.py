"""The features of code that was only read: what kind of token surprised the model, and how much."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from falter_anchors.evidence import Evidence, ReadingEvidence
from falter_anchors.risk.features import Feature, Values, values_of
from falter_anchors.risk.from_trace import token_measures
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.surprises import COPIED, KINDS, WAVERS, Surprise, find_surprises

_MOST_GAIN, _RAREST = 6.0, 15.0  # nats
# Where the model knows all that it needs to. Names and strings come from outside the function.
_LOGIC = ("operator", "number", "variable", "ending")
_EXPECTED = {
    "operator": "another operator",
    "number": "another constant",
    "variable": "another variable",
    "name": "another name",
    "string": "another string",
    "statement": "another statement",
    "ending": "more here",
}


def open_surprises(draft: Draft, reading: ReadingEvidence) -> list[Surprise]:
    """The surprises that no later evidence has settled, strongest first."""
    settled = {each.surprise for each in reading.swaps if each.is_idle}
    return [each for each in find_surprises(draft, reading.again) if each not in settled]


class _ReadLine(NamedTuple):
    surprises: list[Surprise]
    gains: list[tuple[Surprise, float]]  # of the swaps for those, on the code that follows
    surprisal: list[float]  # of each token
    is_repaired: bool


def _most(values: Iterable[float]) -> float:
    return max([0.0, *values])


def _oddness(expected: str, *kinds: str) -> Feature[_ReadLine]:
    def strongest(line: _ReadLine) -> float:
        return _most(each.strength for each in line.surprises if each.kind in kinds)

    return Feature(f"the model expected {expected}", strongest, uses_anchors=True)


OF_LINE: dict[str, Feature[_ReadLine]] = {
    **{f"odd_{kind}": _oddness(_EXPECTED[kind], kind) for kind in KINDS},
    "odd_token": _oddness("something else here", *KINDS),
    "odd_logic": Feature(
        "the model expected other logic",
        lambda e: _most(each.departure for each in e.surprises if each.kind in _LOGIC),
        uses_anchors=True,
    ),
    "rarest_token": Feature(
        "the model found this line unlikely", lambda e: min(_most(e.surprisal), _RAREST)
    ),
    "swap_fits": Feature(
        "the model's version fits the rest of the code",
        lambda e: _most(surprise.strength + min(gain, 0) for surprise, gain in e.gains),
        uses_anchors=True,
    ),
    "swap_helps": Feature(
        "the code that follows fits the model's version better",
        lambda e: min(_most(gain for _, gain in e.gains), _MOST_GAIN),
        uses_anchors=True,
    ),
    "wavers_again": Feature(
        "asked for a correction, the model would change this line",
        lambda e: _most(each.again - WAVERS for each in e.surprises),
        uses_anchors=True,
    ),
    "logic_again": Feature(
        "asked for a correction, the model would change this logic",
        lambda e: _most(each.again - WAVERS for each in e.surprises if each.kind in _LOGIC),
        uses_anchors=True,
    ),
    "odd_twice": Feature(
        "in both readings the model expected the same other code",
        lambda e: _most(math.sqrt(each.strength * (each.again - COPIED)) for each in e.surprises),
        uses_anchors=True,
    ),
    "swap_repairs": Feature(
        "a small change here passes the examples", lambda e: e.is_repaired, tier="execution"
    ),
}


def feature_values(draft: Draft, evidence: Evidence) -> tuple[Values, list[Values]]:
    """Nothing for the function, and each line's values."""
    assert evidence.reading
    swaps, lines = evidence.reading.swaps, []
    surprises, surprisal = open_surprises(draft, evidence.reading), token_measures(draft).surprisal
    for line in code_lines(draft):
        own = [each for each in surprises if each.row == line.row]
        read = (each for each in swaps if each.surprise in own)
        gains = [(e.surprise, e.gain) for e in read if e.surprise and e.gain is not None]
        is_repaired = any(each.repairs and each.row == line.row for each in swaps)
        tokens = [surprisal[step] for step in line.steps]
        lines.append(values_of(OF_LINE, _ReadLine(own, gains, tokens, is_repaired)))
    return {}, lines
