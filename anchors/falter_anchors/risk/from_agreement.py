"""The agreement tier's features: how far other samples are written alike."""

import math
from collections.abc import Sequence
from difflib import SequenceMatcher
from statistics import fmean

from falter_anchors.evidence import Evidence
from falter_anchors.risk.features import Values
from falter_anchors.risk.from_trace import token_measures
from falter_anchors.trace.code_lines import CodeLine, code_lines
from falter_anchors.trace.draft import Draft


def has_line(draft: Draft, line: CodeLine) -> bool:
    return any(other.shape == line.shape for other in code_lines(draft))


def _distance(own: Sequence[bytes], other: Sequence[bytes]) -> float:
    return 1 - SequenceMatcher(None, own, other, autojunk=False).ratio()


def _words(draft: Draft) -> list[bytes]:
    return [word for line in code_lines(draft) for word in line.shape]


def function_values(draft: Draft, evidence: Evidence) -> Values:
    samples, words = evidence.peers_of(draft), _words(draft)
    unshared = [not has_line(other, line) for other in samples for line in code_lines(draft)]
    return {
        "unshared_lines": fmean(unshared or [0]),
        "distance": fmean(_distance(words, _words(other)) for other in samples),
        "others_entropy": fmean(math.log1p(sum(token_measures(each).entropy)) for each in samples),
    }


def line_values(draft: Draft, evidence: Evidence) -> list[Values]:
    samples = evidence.peers_of(draft)

    def nearest(line: CodeLine, other: Draft) -> float:
        return min((_distance(line.shape, each.shape) for each in code_lines(other)), default=1.0)

    return [
        {
            "unshared": fmean(not has_line(other, line) for other in samples),
            "distance": fmean(nearest(line, other) for other in samples),
        }
        for line in code_lines(draft)
    ]
