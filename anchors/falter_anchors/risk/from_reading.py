"""The features of code that was only read: what kind of token surprised the model, and how much."""

from collections.abc import Sequence

from falter_anchors.risk.features import Values
from falter_anchors.risk.from_trace import token_measures
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.surprises import KINDS, Surprise, find_surprises
from falter_anchors.trace.swaps import Swap

_MOST_GAIN, _RAREST = 6.0, 15.0  # nats
# Where the model knows all that it needs to. Names and strings come from outside the function.
_LOGIC = ("operator", "number", "variable", "ending")


def open_surprises(draft: Draft, swaps: Sequence[Swap]) -> list[Surprise]:
    """Those that no later evidence has settled, strongest first."""
    settled = {each.surprise for each in swaps if each.is_idle}
    return [each for each in find_surprises(draft) if each not in settled]


def line_values(draft: Draft, swaps: Sequence[Swap]) -> list[Values]:
    surprises, surprisal = open_surprises(draft, swaps), token_measures(draft).surprisal
    found = []
    for line in code_lines(draft):
        own = [each for each in surprises if each.row == line.row]
        read = [
            (each.surprise, each.gain)
            for each in swaps
            if each.surprise and each.surprise in own and each.gain is not None
        ]
        values = {
            f"odd_{kind}": max((e.strength for e in own if e.kind == kind), default=0.0)
            for kind in KINDS
        }
        values["odd_token"] = max(values.values())
        values["swap_fits"] = max((s.strength + min(gain, 0) for s, gain in read), default=0.0)
        values["swap_helps"] = min(max((gain for _, gain in read), default=0.0), _MOST_GAIN)
        values["odd_logic"] = max((e.departure for e in own if e.kind in _LOGIC), default=0.0)
        values["rarest_token"] = min(max((surprisal[n] for n in line.steps), default=0.0), _RAREST)
        values = {name: max(value, 0.0) for name, value in values.items()}
        values["swap_repairs"] = float(any(e.repairs and e.row == line.row for e in swaps))
        found.append(values)
    return found
