"""How often the facts accuse sound code, what they find in changed code, and how long they take."""

import random
import re
import statistics
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from falter.calibration.statistics import share
from falter.calibration.tables import table
from falter.cli.measuring import publish
from falter.errors import FalterError
from falter.facts import Facts
from falter.facts.files import stamps_under
from falter.targets import functions_in
from falter_anchors.facts import Flaw
from falter_anchors.positions import Edit, Span, readable
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax, span_of

LARGEST = 60_000  # bytes
_PLANTED = {"member": "Invented attribute", "keyword": "Invented keyword"}


@dataclass
class _Tally:
    functions: int = 0
    accused: list[str] = field(default_factory=list)  # a place for each function
    planted: Counter[str] = field(default_factory=Counter)
    found: Counter[str] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)  # for each changed version


def measure_facts(folders: Sequence[Path], files: int, interpreter: str = "") -> list[str]:
    rows, accused, total = [], list[str](), _Tally()
    for folder in folders:
        paths = sorted(Path(each) for each in stamps_under(folder.resolve()))
        fitting = [e for e in paths if e.suffix == ".py" and e.stat().st_size <= LARGEST]
        chance, tally = random.Random(0), _Tally()
        for path in chance.sample(fitting, min(files, len(fitting))):
            _measure_file(path, interpreter, chance, (tally, total))
        accused += (each.removeprefix(f"{folder.resolve().parent}/") for each in tally.accused)
        rows += [_row(f"{folder.resolve().name} ({len(paths):,} files)", tally)] * bool(
            tally.functions
        )
    if not total.functions:
        raise FalterError("These folders hold no Python function. Name a project's folder.")
    head = ["Folder", "Functions with a flaw", *_PLANTED.values(), "Median ms", "Slowest 5%, ms"]
    listed = "\n".join(f"- {each}" for each in accused) or "None."
    return [table(head, [*rows, _row("All", total)]), "## The first flaw of each function", listed]


def _measure_file(
    path: Path, interpreter: str, chance: random.Random, tallies: Sequence[_Tally]
) -> None:
    syntax, facts = parse(path.read_bytes()), Facts(path, PYTHON, interpreter)

    def flaws(source: bytes, span: Span) -> list[Flaw]:
        found = [each for each in facts.flaws(source, span) if each.kind != "name"]
        if facts.problem:
            raise FalterError(f"Cannot measure {path}: {facts.problem}.")
        return found

    bodies = [Span(each.head.end, each.code_end) for each in functions_in(syntax)]
    firsts = [each for body in bodies for each in flaws(syntax.source, body)[:1]]
    for tally in tallies:
        tally.functions += len(bodies)
        tally.accused += (_place(path, syntax, each) for each in firsts)
    for role, body, edit in _inventions(syntax, bodies, chance):
        began = time.perf_counter()
        found = flaws(edit.apply(syntax.source), Span(body.start, body.end + edit.growth))
        for tally in tallies:
            tally.seconds.append(time.perf_counter() - began)
            tally.planted[role] += 1
            tally.found[role] += any(each.span == edit.new_span for each in found)


def _inventions(
    syntax: Syntax, bodies: Sequence[Span], chance: random.Random
) -> Iterator[tuple[str, Span, Edit]]:
    """Renames one attribute that is read, and one keyword."""
    assigned = re.compile(rb"\s*(=[^=]|:[^\n]*=)")
    for role in _PLANTED:
        names = map(span_of, syntax.roles("uses")[role])
        read = (e for e in names if role == "keyword" or not assigned.match(syntax.source, e.end))
        if places := [(body, each) for each in read for body in bodies if body.covers(each)]:
            body, name = chance.choice(places)
            yield role, body, Edit(name, name.of(syntax.source) + b"_of_it")


def _place(path: Path, syntax: Syntax, flaw: Flaw) -> str:
    code = readable(flaw.span.of(syntax.source)).partition("\n")[0]
    line = syntax.lines.line_of(flaw.span.start) + 1
    return f"{path}:{line}: {flaw.kind} `{code}` of `{flaw.owner}`"


def _row(name: str, tally: _Tally) -> list[str]:
    times = sorted(tally.seconds) or [0.0]
    found = (share(tally.found[role], tally.planted[role]) for role in _PLANTED)
    speeds = statistics.median(times), times[int(0.95 * len(times))]
    return [
        name,
        share(len(tally.accused), tally.functions),
        *found,
        *(f"{1000 * e:.0f}" for e in speeds),
    ]


def command(
    folders: Annotated[
        list[Path], typer.Argument(exists=True, file_okay=False, help="With sound Python code.")
    ],
    files: Annotated[int, typer.Option(min=1, help="How many of each folder.")] = 50,
    interpreter: Annotated[str, typer.Option(help="Whose packages the code imports.")] = "",
) -> None:
    """Flaws reported in sound code, planted ones that are found, and the time. Needs no model."""
    facts = (
        f"ty {version('ty')}, on a seeded sample of files of up to {LARGEST:,} bytes. In each, one "
        "attribute and one keyword are renamed, wherever they stand: also where no type is known. "
        "The times are for those versions. Brackets hold 95% intervals."
    )
    publish("Facts", facts, *measure_facts(folders, files, interpreter))
