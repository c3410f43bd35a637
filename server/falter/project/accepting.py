"""Applies a baseline to a function's result, and brings it up to date with a file."""

from collections.abc import Callable

from falter.project.baseline import Baseline, Entry
from falter.project.notebook_file import is_foreign, parts_of
from falter.project.planning import Plan
from falter.project.reading import Reading
from falter.report.schema import FindingReport
from falter.text import split_lines, squeezed
from falter_anchors.findings.choosing import choose
from falter_anchors.positions import decode


def new_findings(
    baseline: Baseline, reading: Reading, entry: Callable[[FindingReport], Entry], accepts: bool
) -> list[FindingReport]:
    """With `accepts` they join the baseline, as do all that stood behind them."""
    shown: list[FindingReport] = []
    while new := choose(reading.candidates, lambda each: baseline.knows(entry(each))):
        shown += new
        if not accepts:
            break
        for each in new:
            baseline.accept(entry(each))
    return shown


def prune(baseline: Baseline, found: Plan, read: set[int]) -> None:
    """`read` holds the numbers of the functions that were read."""
    functions, lines = found.outline.functions, split_lines(decode(found.file.source))
    for part in parts_of(found.file):  # as the user wrote them, with a notebook's magics
        own = [] if is_foreign(part) else split_lines(decode(part.source))
        lines[part.above : part.above + len(own)] = own
    present = {(e.name, squeezed(line)) for e in functions for line in lines[e.first - 1 : e.last]}
    names = {each.name for each in functions}
    unread = {each.name for number, each in enumerate(functions) if number not in read}
    baseline.prune(
        found.file.path,
        present,
        lambda name: name not in unread and (found.is_whole or name in names),
    )
