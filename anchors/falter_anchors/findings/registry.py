"""Discovers the rules, and asks them for all that could be said of a draft."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from falter_anchors.findings import rules
from falter_anchors.findings.choosing import Candidate
from falter_anchors.findings.finding import Finding, counted_most
from falter_anchors.findings.rule import Rule, RuleContext, Stage
from falter_anchors.risk.estimate import LineRisk
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.swaps import Swap

FIRST_BLAME = 0.3  # below this, no line stands out, and the warning is about the function
FURTHER_BLAME = 0.6

_MODULES = [import_module(f"{rules.__name__}.{each.name}") for each in iter_modules(rules.__path__)]
_FINDERS: dict[Rule, Callable[[RuleContext], Iterable[Finding]]] = {
    each.RULE: each.find for each in sorted(_MODULES, key=lambda each: each.RULE.order)
}
RULES = {rule.code: rule for rule in _FINDERS}


def find_at(stage: Stage, context: RuleContext) -> Iterator[Finding]:
    """Asks the rules of one stage, in their order."""
    for rule, find in _FINDERS.items():
        if rule.stage == stage:
            yield from find(context)


def collect(context: RuleContext) -> list[Candidate[Finding]]:
    """All that could be shown, the gravest first, each with those that it gives way to."""
    found: list[Candidate[Finding]] = []
    for finding in (*find_at("fact", context), *_doubts(context), *find_at("note", context)):
        behind = (n for n, each in enumerate(found) if _gives_way(finding, each.finding, context))
        found.append(Candidate(finding, tuple(behind)))
    return found


def _gives_way(finding: Finding, earlier: Finding, context: RuleContext) -> bool:
    rule = RULES[finding.code]
    # Code that was only read shows one doubt at a time.
    if rule.stage == "doubt" and (context.evidence.reading or RULES[earlier.code].stage == "fact"):
        return True
    repeats = rule.stage != "note" and finding.span.overlaps(earlier.span)
    return repeats or earlier.code in rule.gives_way_to


def _doubts(context: RuleContext) -> list[Finding]:
    if context.draft.error or context.draft.ending != "complete" or not context.risk.warns:
        return []
    if context.evidence.reading:
        return [*_on_oddest_lines(context, context.evidence.reading.swaps)]
    doubts = [*_on_suspect_lines(context)] or [*find_at("doubt", context)]
    return [
        replace(each, evidence=(*each.evidence, *counted_most(context.risk))) for each in doubts
    ]


def _on_line(context: RuleContext, line: LineRisk) -> Finding | None:
    return next(find_at("doubt", replace(context, line=line)), None)


def _on_suspect_lines(context: RuleContext) -> Iterator[Finding]:
    # Code outside a function has no name that could carry the warning.
    least = FIRST_BLAME if context.draft.function else 0
    for line in sorted(context.risk.lines, key=lambda each: -each.blame):
        if line.blame >= least and (doubt := _on_line(context, line)):
            yield doubt
            least = FURTHER_BLAME


def _on_oddest_lines(context: RuleContext, swaps: tuple[Swap, ...]) -> Iterator[Finding]:
    """A doubt on the oddest line, then on the one that would be warned of without it, and so on.

    Someone else's function that is odd all over is only unusual.
    """
    risk = context.risk
    while risk.warns and risk.lines:
        line = max(risk.lines, key=lambda each: each.blame)
        if line.blame < FIRST_BLAME:
            return
        if not _is_about_missing_name(context, swaps, line):
            yield from filter(None, [_on_line(context, line)])
        if risk.without is None:
            return
        risk = risk.without(line.line)


def _is_about_missing_name(context: RuleContext, swaps: tuple[Swap, ...], line: LineRisk) -> bool:
    """Whether the line's strongest surprise is a name that is reported not to exist.

    A doubt would say the same again, and who silences the one has answered the other.
    """
    draft = context.draft
    own = (each for each in open_surprises(draft, swaps) if each.row == line.line.row)
    if (strongest := next(own, None)) is None:
        return False
    token, goes_on = draft.tokens[strongest.step].span, re.match(rb"\w", strongest.rival.text)
    names = [each.span for each in context.evidence.flaws if each.name and not each.is_left_out]
    names += map(span_of, draft.names.undefined(line.line.span))
    return any(name.overlaps(token) or (goes_on and name.end == token.start) for name in names)
