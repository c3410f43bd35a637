"""The trace tier's features. They use the top 20 alternatives, which every backend has."""

import math
from dataclasses import dataclass
from statistics import fmean

from falter_anchors.evidence import Evidence
from falter_anchors.positions import Span
from falter_anchors.risk.features import Feature, Values, values_of
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace import Step
from falter_anchors.trace.code_lines import CodeLine, code_lines
from falter_anchors.trace.doubt import opening_steps, rival_share, rivals
from falter_anchors.trace.draft import Draft, once_per_draft

LINE_ANCHORS = ("binding", "branch", "loop", "return")
_ALTERNATIVES = 20
_UNSURE = "the model was unsure of its words"


@dataclass(frozen=True)
class TokenMeasures:
    """One value for each of a draft's tokens."""

    entropy: list[float]
    surprisal: list[float]
    departure: list[float]  # from the likeliest token, in nats
    doubt: list[float]  # the rivals' share; doubt over how to begin is the function's, and not here


@once_per_draft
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
    """The entropy of the top alternatives, with the remaining mass as one more."""
    chances = [choice.probability for choice in step.top[:_ALTERNATIVES]]
    return -sum(p * math.log(p) for p in (*chances, 1 - sum(chances)) if p > 0)


@dataclass(frozen=True)
class _TracedCode(TokenMeasures):
    """The measures of some tokens of a draft, without the doubts that evidence has settled."""

    draft: Draft

    def doubt_at(self, kind: str) -> float:
        steps = (n for line in code_lines(self.draft) if line.anchor == kind for n in line.steps)
        return max((self.doubt[step] for step in steps), default=0.0)


@dataclass(frozen=True)
class _TracedLine(_TracedCode):
    code: CodeLine
    number: int  # from 1
    among: int  # how many lines the draft has


def _anchor_feature(kind: str) -> Feature[_TracedLine]:
    reason = f"faults gather at {kind} anchors"
    return Feature(reason, lambda line: line.code.anchor == kind, uses_anchors=True)


OF_FUNCTION: dict[str, Feature[_TracedCode]] = {
    "length": Feature("the function is long", lambda f: math.log(len(f.entropy))),
    "task_length": Feature("the task takes many words", lambda f: math.log1p(_task_words(f.draft))),
    "highest_entropy": Feature(
        "at one point the model had no clear choice", lambda f: max(f.entropy)
    ),
    "five_entropies": Feature(
        "at several points the model had no clear choice", lambda f: fmean(sorted(f.entropy)[-5:])
    ),
    "mean_entropy": Feature(_UNSURE, lambda f: math.log(fmean(f.entropy) + 0.02)),
    "total_entropy": Feature(_UNSURE, lambda f: math.log1p(sum(f.entropy))),
    "departure": Feature(
        "this is not the model's first choice", lambda f: math.log1p(sum(f.departure))
    ),
    "opening_entropy": Feature(
        "the model was unsure how to begin",
        lambda f: max((f.entropy[step] for step in opening_steps(f.draft)), default=0.0),
        uses_anchors=True,
    ),
    "rival_doubt": Feature(
        "the model often nearly wrote something else",
        lambda f: math.log1p(sum(f.doubt)),
        uses_anchors=True,
    ),
    "strongest_doubt": Feature(
        "the model nearly wrote something else", lambda f: max(f.doubt), uses_anchors=True
    ),
    "branch_doubt": Feature(
        "the model wavered over a condition", lambda f: f.doubt_at("branch"), uses_anchors=True
    ),
    "loop_doubt": Feature(
        "the model wavered over a loop", lambda f: f.doubt_at("loop"), uses_anchors=True
    ),
    "return_doubt": Feature(
        "the model wavered over the result", lambda f: f.doubt_at("return"), uses_anchors=True
    ),
    "binding_doubt": Feature(
        "the model wavered over a value", lambda f: f.doubt_at("binding"), uses_anchors=True
    ),
    "undefined_name": Feature("a name is defined nowhere", lambda f: bool(f.draft.undefined)),
    "taken_back": Feature(
        "the model first used a name that does not exist",
        lambda f: math.log1p(len(f.draft.trace.taken_back)),
    ),
    "unused_parameter": Feature(
        "a parameter is never used", lambda f: _has_unused_parameter(f.draft)
    ),
}
OF_LINE: dict[str, Feature[_TracedLine]] = {
    "length": Feature("the line is long", lambda e: math.log(len(e.code.shape))),
    "few_lines": Feature("the function has few other lines", lambda e: -math.log(e.among)),
    "late": Feature("it comes late in the function", lambda e: e.number / e.among),
    "highest_entropy": Feature(
        "the model had no clear choice here", lambda e: max(e.entropy, default=0)
    ),
    "surprisal": Feature(
        "the model was unsure of this line", lambda e: math.log1p(sum(e.surprisal))
    ),
    "departure": Feature(
        "the model expected something else here", lambda e: math.log1p(sum(e.departure))
    ),
    "strongest_doubt": Feature(
        "the model nearly wrote something else here",
        lambda e: max(e.doubt, default=0),
        uses_anchors=True,
    ),
    **{kind: _anchor_feature(kind) for kind in LINE_ANCHORS},
    "undefined_name": Feature(
        "a name is defined nowhere",
        lambda e: any(e.code.span.covers(span_of(name)) for name in e.draft.undefined),
    ),
}


def feature_values(draft: Draft, evidence: Evidence) -> tuple[Values, list[Values]]:
    """The function's values, and each line's."""
    measures, settled, code = token_measures(draft), evidence.settled, code_lines(draft)
    doubt = [0.0 if step in settled else each for step, each in enumerate(measures.doubt)]
    entropy, surprisal, departure = measures.entropy, measures.surprisal, measures.departure
    lines, after_opening = [], len(opening_steps(draft))
    for number, line in enumerate(code, 1):
        own = slice(max(line.steps.start, after_opening), line.steps.stop)
        tokens = entropy[own], surprisal[own], departure[own], doubt[own]
        lines.append(values_of(OF_LINE, _TracedLine(*tokens, draft, line, number, len(code))))
    return values_of(OF_FUNCTION, _TracedCode(entropy, surprisal, departure, doubt, draft)), lines


def _task_words(draft: Draft) -> int:
    """Counts the words of prose, so that examples do not count as difficulty."""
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
