"""An inspection in a terminal: the answer in words, and a column for each layer."""

import re
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from falter.inspection import FlipDiagnosis, Inspection, Plot, ValueInspection
from falter.report.schema import Report
from falter.text import printable

_BARS = "▁▂▃▄▅▆▇█"
_GUTTER = "bright_blue"
_LABEL = 15  # columns
_WIDEST = 100
_TICK_EVERY = 4  # layers


class InspectionReport(Report):
    """What `falter inspect --format json` prints."""

    inspection: Inspection


def print_inspection(console: Console, path: str, inspection: Inspection) -> None:
    def paragraph(text: Text, lead: str = "") -> None:
        for line in text.wrap(console, min(console.width, _WIDEST) - len(lead)):
            line.rstrip()
            console.print(Text.assemble((lead, _GUTTER), line))
            lead = " " * len(lead)

    console.print(
        _words(inspection.question, "bold") + Text(f"  {printable(path)}:{inspection.line}", "dim")
    )
    console.print()
    paragraph(_words(inspection.answer))
    console.print()
    layers = len(inspection.plots[0].series[0].values)
    cell = 2 if _LABEL + 2 * layers <= console.width else 1
    ticks = (f"{n:<{_TICK_EVERY * cell}}" for n in range(0, layers, _TICK_EVERY))
    axis = _row("Layer", Text("".join(ticks).rstrip(), _GUTTER))
    if isinstance(inspection, ValueInspection):
        _listing(console, "The model read", inspection.prompt)
        console.print(Text("The digit that each reader sees"), axis, sep="\n")
        console.print(_digits("Probe", inspection.probe_digits, inspection.truth, cell))
        console.print(_digits("Decoded", inspection.decoded_digits, inspection.truth, cell), "\n")
    if isinstance(inspection, FlipDiagnosis):
        _listing(console, "Original", inspection.original)
        _listing(console, "Reworded", inspection.reworded)
    for plot in inspection.plots:
        _plot(console, plot, axis, cell)
    for note in inspection.notes:
        paragraph(_words(note, "dim"), "= ")


def _words(text: str, style: str = "") -> Text:
    words = Text(printable(text), style)
    words.highlight_regex(re.compile("`[^`]*`"), "cyan")
    return words


def _listing(console: Console, title: str, code: str) -> None:
    console.print(Text(title))
    for line in code.split("\n"):
        console.print(Text.assemble(("  | ", _GUTTER), printable(line)))
    console.print()


def _row(label: str, cells: Text) -> Text:
    return Text.assemble((f"  {label}".ljust(_LABEL), "dim"), cells)


def _digits(label: str, digits: Sequence[int | None], truth: int | None, cell: int) -> Text:
    cells = Text()
    for digit in digits:
        style = "dim" if digit is None else "bold cyan" if digit == truth else ""
        cells.append(f"{'·' if digit is None else digit:<{cell}}", style)
    return _row(label, cells)


def _plot(console: Console, plot: Plot, axis: Text, cell: int) -> None:
    known = [value for each in plot.series for value in each.values if value is not None]
    low, high = plot.y_range or (0, max(known, default=0))
    scale = Text(f"  {plot.y_label.lower()}, {low:g} to {high:.2g}", "dim")
    console.print(_words(plot.title) + scale, axis, sep="\n")

    def bar(value: float | None) -> str:
        if value is None:
            return "·".ljust(cell)
        return _BARS[round((value - low) / (high - low or 1) * (len(_BARS) - 1))] * cell

    for series in plot.series:
        console.print(_row(series.name, Text("".join(map(bar, series.values)))))
    for layer in sorted({mark.layer for mark in plot.marks}):
        label = ", ".join(mark.label for mark in plot.marks if mark.layer == layer)
        fits = _LABEL + cell * layer + len(label) + 2 <= console.width
        pointer = f"{' ' * cell * layer}^ {label}" if fits else f"{label} ^".rjust(cell * layer + 1)
        console.print(_row("", Text(pointer, "yellow")))
    console.print()
