"""What the user can do with each function, as code lenses. Nothing here waits for a model."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator

from falter.jobs import targets
from falter.lsp.document import Document
from falter.lsp.snapshot import Function
from falter.lsp.worker.messages import Proposal


def is_left_alone(document: Document) -> bool:
    """A generated file may be a scaffold, with stubs to fill."""
    is_unwieldy = document.reason_to_skip() not in (None, "generated")
    return is_unwieldy or targets.is_declaration_file(document.uri)


def lenses(document: Document, todos: Container[int]) -> list[dict[str, object]]:
    """`todos` are the starts of the heads of the stubs that wait to be written."""
    now, marks = document.now, document.marks
    functions = {each.head.start: each for each in now.functions()}
    results: dict[Function | None, list[Proposal]] = defaultdict(list)
    for each in marks.passages:
        own = functions.get((each.whole or each.span).start) or now.function_at(each.span.start)
        results[own].append(each.proposal)
    rows = {now.lines.line_of(each.span.start): each.span.start for each in marks.tokens}
    written = {*map(now.function_at, rows.values())}
    counts = Counter(
        function
        for mark in document.shown()
        for function in {f(mark.finding.span.start) for f in (now.function_at, now.outermost_at)}
    )
    found: list[dict[str, object]] = []
    for function in functions.values():
        titles = [*_titles(function, results[function], function in written, counts[function])]
        if function.head.start in todos:
            titles.insert(0, ("Generate", "falter.generate"))
        if titles:
            where = now.plain_range(function.name_span)
            arguments = [{"uri": document.uri, "position": now.plain_position(function.head.start)}]
            found += [
                {
                    "range": where,
                    "command": {"title": title, "command": name, "arguments": arguments},
                }
                for title, name in titles
            ]
    return found


def _titles(
    function: Function, results: list[Proposal], is_written: bool, count: int
) -> Iterator[tuple[str, str]]:
    if not function.is_stub and (is_written or results):
        note = "; could not be run" if any(each.not_run for each in results) else ""
        found = f"{count or 'no'} finding{'' if count == 1 else 's'}"
        yield f"Regenerate ({found}{note})", "falter.regenerate"
    if results:
        yield "Show trace", "falter.report"
