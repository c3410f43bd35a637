"""What the user can do with each function, as code lenses. Nothing here waits for a model."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from falter import targets
from falter.lsp.changes import shifted
from falter.lsp.document import Document
from falter.lsp.worker.messages import Proposal
from falter_anchors.syntax.definitions import Definition


def is_left_alone(document: Document) -> bool:
    """A generated file may be a scaffold, with stubs to fill."""
    is_unwieldy = document.reason_to_skip() not in (None, "generated")
    return is_unwieldy or targets.is_declaration_file(document.uri)


def lenses(document: Document) -> list[dict[str, object]]:
    now, marks = document.now, document.marks

    def head_at(offset: int) -> int | None:
        return next(reversed(now.heads_at(offset)), None)

    functions = {
        e.head.start + shift: (e, shift) for part, shift in now.parts for e in part.functions
    }
    results: dict[int | None, list[Proposal]] = defaultdict(list)
    for each in marks.passages:
        start = (each.whole or each.span).start
        results[start if start in functions else head_at(each.span.start)].append(each.proposal)
    written = {head_at(each.span.start) for each in marks.tokens}
    counts = Counter(head for e in document.shown() for head in now.heads_at(e.finding.span.start))
    found: list[dict[str, object]] = []
    for head, (function, shift) in functions.items():
        titles = [*_titles(function, results[head], head in written, counts[head])]
        if titles:
            where = now.plain_range(shifted(function.name_span, shift))
            arguments = [{"uri": document.uri, "position": now.plain_position(head)}]
            found += [
                {
                    "range": where,
                    "command": {"title": title, "command": name, "arguments": arguments},
                }
                for title, name in titles
            ]
    return found


def _titles(
    function: Definition, results: list[Proposal], is_written: bool, count: int
) -> Iterator[tuple[str, str]]:
    if function.is_stub:  # a click points at it, as a LINE does
        yield "Generate", "falter.generate"
    elif is_written or results:
        note = "; could not be run" if any(each.not_run for each in results) else ""
        found = f"{count or 'no'} finding{'' if count == 1 else 's'}"
        yield f"Regenerate ({found}{note})", "falter.regenerate"
    if results:
        yield "Show trace", "falter.report"
