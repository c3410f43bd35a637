"""Discovers the rules, and asks them for all that could be said of a draft."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules

from falter_anchors.evidence import ReadingEvidence
from falter_anchors.findings import rules
from falter_anchors.findings.choosing import Candidate
from falter_anchors.findings.finding import Finding, counted_most
from falter_anchors.findings.leads import FIRST_BLAME, lead_lines
from falter_anchors.findings.rule import Rule, RuleContext, Stage
from falter_anchors.risk.estimate import LineRisk
from falter_anchors.risk.from_reading import open_surprises
from falter_anchors.syntax.tree import span_of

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
    is_fact = RULES[earlier.code].stage == "fact"
    if rule.stage == "doubt" and context.evidence.reading:
        # Code that was only read shows one lead at a time, and a mere note hides none.
        return not is_fact or earlier.severity != "information"
    if rule.stage == "doubt" and is_fact:
        return True
    repeats = rule.stage != "note" and finding.span.overlaps(earlier.span)
    return repeats or earlier.code in rule.gives_way_to


def _doubts(context: RuleContext) -> list[Finding]:
    if context.draft.error or context.draft.ending != "complete":
        return []
    if reading := context.evidence.reading:
        lines = (
            e for e in lead_lines(context.risk) if not _is_about_missing_name(context, reading, e)
        )
        return [*filter(None, (_on_line(context, each) for each in lines))]
    if not context.risk.warns:
        return []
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


def _is_about_missing_name(context: RuleContext, reading: ReadingEvidence, line: LineRisk) -> bool:
    """Whether the line's strongest surprise is a name that is reported not to exist.

    A doubt would say the same again, and who silences the one has answered the other.
    """
    draft = context.draft
    own = (each for each in open_surprises(draft, reading) if each.row == line.line.row)
    if (strongest := next(own, None)) is None:
        return False
    token, goes_on = draft.tokens[strongest.step].span, re.match(rb"\w", strongest.rival.text)
    names = [each.span for each in context.evidence.flaws if each.name and not each.is_left_out]
    names += map(span_of, draft.names.undefined(line.line.span))
    return any(name.overlaps(token) or (goes_on and name.end == token.start) for name in names)
