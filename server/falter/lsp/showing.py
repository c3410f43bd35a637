"""Which marks still hold in a document as it is now. Each is judged from the part that has it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from falter.lsp.marks import Mark
from falter.lsp.snapshot import Snapshot
from falter.project.notebook import as_part, opening, without_magics
from falter_anchors.findings.choosing import Candidate, choose
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.positions import Span
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.recovery import parse


def shown_marks(marks: Iterable[Mark], now: Snapshot, cells: Sequence[Snapshot]) -> list[Mark]:
    """Chooses a few for each function, from the top down. `cells` are those of the notebook."""
    by_function: dict[tuple[int, ...], list[Mark]] = defaultdict(list)
    for mark in marks:
        if not now.parts.reason and _still_holds(mark, now, cells):
            by_function[tuple(now.heads_at(mark.finding.span.start))].append(mark)
    chosen = (mark for own in by_function.values() for mark in (_few(own) if own[1:] else own))
    return sorted(chosen, key=lambda each: each.finding.span)


def _still_holds(mark: Mark, now: Snapshot, cells: Sequence[Snapshot]) -> bool:
    """Whether neither a comment nor a new name has settled it."""
    finding = mark.finding
    if finding.code == "undefined-name" and not _is_undefined(finding.span, now, cells):
        return False
    part, shift = now.parts.at(finding.span.start)
    if b"falter" not in part.words:
        return True
    return not is_ignored(replace(finding, span=finding.span.shifted(-shift)), part.syntax)


def _few(marks: Sequence[Mark]) -> list[Mark]:
    """Chooses among one function's marks. Of two that say the same, only one counts."""
    distinct: dict[tuple[str, Span], Mark] = {}
    for mark in sorted(marks, key=_precedence):
        distinct.setdefault((mark.finding.code, mark.finding.span), mark)
    return choose([*_candidates([*distinct.values()])])


def _precedence(mark: Mark) -> tuple[bool, bool, bool, int, int]:
    finding, in_reserve = mark.finding, mark.behind is not None
    return in_reserve, finding.severity != "error", not finding.rewording, mark.placed.id, mark.rank


def _candidates(marks: Sequence[Mark]) -> Iterator[Candidate[Mark]]:
    for mark in marks:
        ranks = mark.behind or ()
        rivals = (n for n, e in enumerate(marks) if e.placed is mark.placed and e.rank in ranks)
        yield Candidate(mark, tuple(rivals))


def _is_undefined(span: Span, now: Snapshot, cells: Sequence[Snapshot]) -> bool:
    name = span.of(now.source)
    if cells:
        before = opening(now.source)
        own, shift = before + without_magics(now.source), -len(before)
        others = [as_part(each.source) for each in cells]
    else:
        part, shift = now.parts.at(span.start)
        own = part.excerpt
        others = [e.excerpt for e in now.parts.parts if name in e.words or b"import" in e.words]
    return _lacks(own, now.language, span.shifted(-shift)) and not any(
        _provides(e, name) for e in others
    )


@lru_cache(maxsize=256)
def _lacks(code: bytes, language: Language, span: Span) -> bool:
    return bool(names_of(parse(code, language)).undefined(span))


@lru_cache(maxsize=2048)
def _provides(code: bytes, name: bytes) -> bool:
    """Whether a function elsewhere could use the name, thanks to this code."""
    head = b"def __user__(): return "
    syntax = parse(head + name + b"\n" + code)
    return not names_of(syntax).undefined(Span(len(head), len(head) + len(name)))
