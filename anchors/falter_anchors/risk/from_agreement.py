"""The agreement tier's features: how far other samples are written alike."""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean
from typing import NamedTuple

from falter_anchors.evidence import Evidence
from falter_anchors.risk.features import Feature, Values, at_tier, values_of
from falter_anchors.risk.from_trace import token_measures
from falter_anchors.trace.code_lines import CodeLine, code_lines
from falter_anchors.trace.draft import Draft


def has_line(draft: Draft, line: CodeLine) -> bool:
    return any(other.shape == line.shape for other in code_lines(draft))


def _distance(own: Sequence[bytes], other: Sequence[bytes]) -> float:
    return 1 - SequenceMatcher(None, own, other, autojunk=False).ratio()


def _words(draft: Draft) -> list[bytes]:
    return [word for line in code_lines(draft) for word in line.shape]


class _Sampled(NamedTuple):
    draft: Draft
    samples: list[Draft]


class _SampledLine(NamedTuple):
    line: CodeLine
    samples: list[Draft]


def _nearest(line: CodeLine, other: Draft) -> float:
    return min((_distance(line.shape, each.shape) for each in code_lines(other)), default=1.0)


_OF_FUNCTION: dict[str, Feature[_Sampled]] = {
    "unshared_lines": Feature(
        "other samples have other lines",
        lambda f: fmean(
            [not has_line(s, e) for s in f.samples for e in code_lines(f.draft)] or [0]
        ),
    ),
    "distance": Feature(
        "other samples are written differently",
        lambda f: fmean(_distance(_words(f.draft), _words(other)) for other in f.samples),
    ),
    "others_entropy": Feature(
        "the model was unsure in other samples too",
        lambda f: fmean(math.log1p(sum(token_measures(each).entropy)) for each in f.samples),
    ),
}
_OF_LINE: dict[str, Feature[_SampledLine]] = {
    "unshared": Feature(
        "other samples lack this line",
        lambda e: fmean(not has_line(other, e.line) for other in e.samples),
    ),
    "distance": Feature(
        "other samples have nothing like this line",
        lambda e: fmean(_nearest(e.line, other) for other in e.samples),
    ),
}
OF_FUNCTION, OF_LINE = at_tier("agreement", _OF_FUNCTION), at_tier("agreement", _OF_LINE)


def feature_values(draft: Draft, evidence: Evidence) -> tuple[Values, list[Values]]:
    """The function's values, and each line's."""
    samples = evidence.peers_of(draft)
    lines = [values_of(OF_LINE, _SampledLine(line, samples)) for line in code_lines(draft)]
    return values_of(OF_FUNCTION, _Sampled(draft, samples)), lines
