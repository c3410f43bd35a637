"""From a trace in a file to its record."""

import re
from collections.abc import Sequence

from falter.report.recording.records import Place, RecordedAnchor, RecordedToken, Run
from falter.result import Written
from falter.verbs.stress.variants import Attempt
from falter_anchors.positions import Lines, Span, decode
from falter_anchors.syntax.language import Language
from falter_anchors.trace import Choice, Step, Trace
from falter_anchors.trace.anchors import Anchor, code_anchors, reasoning_anchors
from falter_anchors.trace.signals import Signal, find_spikes, measure

_MOST_OTHERS = 7
_RAREST_OTHER = 0.001
_SURROGATE = re.compile("[\ud800-\udfff]")


def place_of(span: Span, lines: Lines) -> Place:
    (line, column), (end_line, end_column) = map(lines.position, span)
    return Place(line + 1, column + 1, end_line + 1, end_column + 1)


def whole_characters(text: str) -> str:
    """An editor's buffer, or a file's name, can hold half of a surrogate pair."""
    return _SURROGATE.sub("\ufffd", text)


def run_of_written(written: Written, lines: Lines, language: Language) -> Run:
    assessment = written.assessment
    placed = list(zip(written.trace.steps, (each.span for each in assessment.tokens), strict=False))
    reasoning = written.reasoning if placed else None
    shown = _rows(written.span, lines, language)
    return _run(lines, shown, reasoning, placed, assessment.anchors)


def run_of_attempt(attempt: Attempt) -> Run:
    draft, reasoning = attempt.draft, attempt.reasoning
    lines, placed = Lines(draft.source), []
    for token in draft.tokens:
        span = draft.visible(token.span)
        is_blank = span.start == span.end
        placed.append((token.step, Span(token.span.start, token.span.start) if is_blank else span))
    anchors = reasoning_anchors(reasoning, draft) if reasoning else []
    anchors += code_anchors(draft, len(reasoning.steps) if reasoning else 0)
    whole = draft.visible(Span(draft.task.start, draft.span.end))
    return _run(lines, _rows(whole, lines, draft.task.language), reasoning, placed, anchors)


def _rows(span: Span, lines: Lines, language: Language) -> range:
    """With the comment and the decorators above, and the closing brace."""
    openers = (*language.comment_openers, b"@", *[b"*"] * language.has_braces)
    first = lines.line_of(span.start)
    while first and lines.span(first - 1).of(lines.source).lstrip().startswith(openers):
        first -= 1
    end = lines.line_of(span.end) + 1
    if language.has_braces and end < len(lines):
        end += lines.span(end).of(lines.source).startswith(lines.indent_at(span.start) + b"}")
    return range(first, end)


def _run(
    lines: Lines,
    rows: range,
    reasoning: Trace | None,
    placed: Sequence[tuple[Step, Span]],
    anchors: Sequence[Anchor],
) -> Run:
    thoughts, code = reasoning.steps if reasoning else (), [step for step, _ in placed]
    signals = measure(thoughts) + measure(code)
    places = [*[None] * len(thoughts), *(place_of(span, lines) for _, span in placed)]
    last = len(signals) - 1
    return Run(
        first_line=rows.start + 1,
        lines=tuple(whole_characters(decode(lines.span(row).of(lines.source))) for row in rows),
        tokens=tuple(map(_token, [*thoughts, *code], signals, places)),
        anchors=tuple(
            RecordedAnchor(
                kind=each.kind, first_step=each.steps.start, last_step=min(each.steps[-1], last)
            )
            for each in anchors
            if each.steps and each.steps.start <= last
        ),
        spikes=tuple(max(each, key=lambda n: signals[n].entropy) for each in find_spikes(signals)),
    )


def _token(step: Step, signal: Signal, place: Place | None) -> RecordedToken:
    others = [each for each in step.top[: _MOST_OTHERS + 1] if each.text != step.chosen.text]
    likely = others[:1] + [e for e in others[1:_MOST_OTHERS] if e.probability >= _RAREST_OTHER]
    text, probability = _choice(step.chosen)
    return RecordedToken(
        text=text,
        place=place,
        probability=probability,
        entropy=round(signal.entropy, 3),
        instability=round(signal.instability, 3),
        others=tuple(map(_choice, likely)),
    )


def _choice(choice: Choice) -> tuple[str, float]:
    """A part of a character is spelled out as bytes."""
    return choice.text.decode("utf-8", "backslashreplace"), min(round(choice.probability, 5), 1.0)
