"""Holds a draft, and each other version of it, against the facts."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

from falter.evidence.job import Job
from falter.facts import Facts
from falter_anchors.evidence import Evidence, Version
from falter_anchors.facts import Flaw
from falter_anchors.findings.choosing import MOST_FINDINGS
from falter_anchors.positions import Edit, encode, readable
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.draft import Draft, once_per_draft
from falter_anchors.trace.swaps import Swap

_LIKENESS = 0.75  # of `cnt` and `count`, by difflib's ratio


@once_per_draft
def _looked_up(draft: Draft, facts: Facts) -> tuple[tuple[Flaw, ...], str]:
    return facts.flaws(draft.source, draft.span), facts.problem


def added_flaws(job: Job, draft: Draft, other: Draft) -> tuple[Flaw, ...]:
    """The flaws of another version, beyond those that the draft has too."""
    return _beyond(_looked_up(draft, job.facts)[0], _looked_up(other, job.facts)[0])


def with_facts(job: Job, draft: Draft, evidence: Evidence) -> Evidence:
    """The evidence with the draft's flaws, and with those that each other version adds."""
    if draft.error:
        return evidence
    if problem := _looked_up(draft, job.facts)[1]:
        return replace(evidence, not_resolved=problem)

    def judged(versions: tuple[Version, ...]) -> tuple[Version, ...]:
        return tuple(replace(e, flaws=added_flaws(job, draft, e.draft)) for e in versions)

    return replace(
        evidence,
        flaws=_with_replacements(draft, job.facts),
        versions=judged(evidence.versions),
        near_misses=judged(evidence.near_misses),
    )


def judged_swap(job: Job, draft: Draft, swap: Swap) -> Swap:
    """A swap that adds a flaw is no fix. If the model meant it so, its surprise was ignorance."""
    other = swap.applied(draft)
    if not (added := added_flaws(job, draft, other)):
        return swap
    # One token may only start a name, and says nothing of the arguments that would follow it.
    is_meant = swap.is_finished or any(
        each.kind == "attribute"
        and each.span.overlaps(swap.edit.new_span)
        and (names := job.facts.names_at(other.source, each.span.start))
        and not any(name.startswith(each.name) for name in names)
        for each in added
    )
    return replace(swap, adds_flaw=True, is_idle=swap.is_idle or is_meant)


def _beyond(own: tuple[Flaw, ...], others: tuple[Flaw, ...]) -> tuple[Flaw, ...]:
    known, added = Counter((each.kind, each.name, each.owner) for each in own), []
    for each in others:
        known[key := (each.kind, each.name, each.owner)] -= 1
        added += [each] * (known[key] < 0)
    return tuple(added)


@once_per_draft
def _with_replacements(draft: Draft, facts: Facts) -> tuple[Flaw, ...]:
    flaws = _looked_up(draft, facts)[0]

    def mends(flaw: Flaw, text: str) -> bool:
        edit = Edit(flaw.span, encode(text))
        span = draft.span._replace(end=draft.span.end + edit.growth)
        left = facts.flaws(edit.apply(draft.source), span)
        return not facts.problem and not _beyond(tuple(e for e in flaws if e != flaw), left)

    def mended(flaw: Flaw) -> Flaw:
        texts = (each for each in _guesses(draft, facts, flaw) if mends(flaw, each))
        return replace(flaw, replacement=next(texts, ""))

    shown = [each for each in flaws if each.kind != "name"][: 2 * MOST_FINDINGS]
    return tuple(mended(each) if each in shown else each for each in flaws)


def _guesses(draft: Draft, facts: Facts, flaw: Flaw) -> Iterator[str]:
    if flaw.kind == "await":
        uses, code = draft.syntax.roles("uses", flaw.span), readable(flaw.span.of(draft.source))
        for call in (each for each in uses["call"] if span_of(each) == flaw.span):
            function = uses.nearest(call, "function")
            if function and uses.has(function, "async") and "\n" not in code:
                yield (
                    f"(await {code})" if uses.has(call, "receiver", "indexed") else f"await {code}"
                )
    elif flaw.name and not flaw.is_left_out:
        names = facts.names_at(draft.source, flaw.span.start)
        own = (e for e in names if e.endswith("=") == (flaw.kind == "argument"))
        public = [each.rstrip("=") for each in own if not each.startswith("__")]
        yield from get_close_matches(flaw.name, public, 2, _LIKENESS)
