"""The trace tier's features. They use the top 20 alternatives, which every backend has."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean

from falter_anchors.positions import Span
from falter_anchors.risk.features import LINE_ANCHORS, Values
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace import Step
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.doubt import opening_steps, rival_share, rivals
from falter_anchors.trace.draft import Draft

_ALTERNATIVES = 20


@dataclass(frozen=True)
class TokenMeasures:
    """One value for each of a draft's tokens."""

    entropy: list[float]
    surprisal: list[float]
    departure: list[float]  # from the likeliest token, in nats
    doubt: list[float]  # the rivals' share; doubt over how to begin is the function's, and not here


@lru_cache(maxsize=32)
def token_measures(draft: Draft) -> TokenMeasures:
    steps, opening = [token.step for token in draft.tokens], opening_steps(draft)
    return TokenMeasures(
        entropy=[_entropy(step) for step in steps],
        surprisal=[-step.chosen.logprob for step in steps],
        departure=[max(step.top[0].logprob - step.chosen.logprob, 0.0) for step in steps],
        doubt=[
            0.0 if index in opening else rival_share(token, rivals(draft, token))
            for index, token in enumerate(draft.tokens)
        ],
    )


def _entropy(step: Step) -> float:
    """The remaining mass counts as one more alternative."""
    chances = [choice.probability for choice in step.top[:_ALTERNATIVES]]
    return -sum(p * math.log(p) for p in (*chances, 1 - sum(chances)) if p > 0)


def _unsettled(draft: Draft, settled: Collection[int]) -> TokenMeasures:
    measures = token_measures(draft)
    doubt = [0.0 if step in settled else each for step, each in enumerate(measures.doubt)]
    return replace(measures, doubt=doubt)


def function_values(draft: Draft, settled: Collection[int]) -> Values:
    measures, lines = _unsettled(draft, settled), code_lines(draft)
    entropy, doubt = measures.entropy, measures.doubt

    def doubt_at(kind: str) -> float:
        steps = (step for line in lines if line.anchor == kind for step in line.steps)
        return max((doubt[step] for step in steps), default=0.0)

    return {
        "length": math.log(len(entropy)),
        "task_length": math.log1p(_task_words(draft)),
        "highest_entropy": max(entropy),
        "five_entropies": fmean(sorted(entropy)[-5:]),
        "mean_entropy": math.log(fmean(entropy) + 0.02),
        "total_entropy": math.log1p(sum(entropy)),
        "departure": math.log1p(sum(measures.departure)),
        "opening_entropy": max((entropy[step] for step in opening_steps(draft)), default=0.0),
        "rival_doubt": math.log1p(sum(doubt)),
        "strongest_doubt": max(doubt),
        **{f"{kind}_doubt": doubt_at(kind) for kind in LINE_ANCHORS},
        "undefined_name": float(bool(_undefined(draft))),
        "unused_parameter": float(_has_unused_parameter(draft)),
    }


def line_values(draft: Draft, settled: Collection[int]) -> list[Values]:
    measures, lines, undefined = _unsettled(draft, settled), code_lines(draft), _undefined(draft)
    after_opening = len(opening_steps(draft))
    found = []
    for number, line in enumerate(lines):
        own = slice(max(line.steps.start, after_opening), line.steps.stop)
        found.append(
            {
                "length": math.log(len(line.shape)),
                "few_lines": -math.log(len(lines)),
                "late": (number + 1) / len(lines),
                "highest_entropy": max(measures.entropy[own], default=0.0),
                "surprisal": math.log1p(sum(measures.surprisal[own])),
                "departure": math.log1p(sum(measures.departure[own])),
                "strongest_doubt": max(measures.doubt[own], default=0.0),
                **{kind: float(line.anchor == kind) for kind in LINE_ANCHORS},
                "undefined_name": float(any(map(line.span.covers, undefined))),
            }
        )
    return found


def _undefined(draft: Draft) -> list[Span]:
    return [] if draft.error else [span_of(name) for name in draft.names.undefined(draft.span)]


def _task_words(draft: Draft) -> int:
    """Of prose, so that examples do not count as difficulty."""
    text = draft.source[draft.task.start : draft.task.span.start]
    return sum(word.rstrip(b".,:").isalpha() for word in text.split())


def _has_unused_parameter(draft: Draft) -> bool:
    function, names = draft.function, draft.names
    if function is None or draft.error:
        return False
    head = Span(function.name_span.end, function.head.end)
    parameters = [name for name in names.uses(head) if names.is_new(name)]
    used = {names.binding_of(name) for name in names.uses(Span(head.end, function.code_end))}
    is_method = bool(function.parents) and not function.parents[-1].is_function
    takes_self = is_method and not draft.task.language.has_braces
    return any(name not in used for name in parameters[takes_self:])
