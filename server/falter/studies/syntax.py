"""How often the verdict on syntax is wrong, on files that are known to be valid."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from falter.calibration.statistics import share
from falter.calibration.tables import table
from falter.cli.measuring import publish
from falter_anchors.positions import Span
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.languages import LANGUAGES
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.tree import Syntax

LARGEST = 60_000  # bytes
_MARKERS = b"<<<<<<< HEAD\n=======\n>>>>>>> other\n"
_FAULTS = ("Bracket lost", "Merge markers", "Any token lost")


def measure_syntax(folders: Sequence[Path], files: int) -> str:
    paths = sorted(each for folder in folders for each in folder.rglob("*") if each.is_file())
    rows = []
    for language in LANGUAGES:
        own = [e for e in paths if e.suffix in language.suffixes and e.stat().st_size <= LARGEST]
        chance = random.Random(0)
        chosen = chance.sample(own, min(files, len(own)))
        tried, hit = Counter[str](), Counter[str]()
        for path in chosen:
            for kind, is_hit in _outcomes(Syntax(path.read_bytes(), language), chance):
                tried[kind] += 1
                hit[kind] += is_hit
        if chosen:
            counts = (share(hit[kind], tried[kind]) for kind in ("error", "gap", *_FAULTS))
            rows.append([language.name, *counts])
    missed = (f"Missed: {each.lower()}" for each in _FAULTS)
    return table(["Language", "False errors", "Beyond the grammar", *missed], rows)


def _outcomes(syntax: Syntax, chance: random.Random) -> Iterator[tuple[str, bool]]:
    language = syntax.language
    is_accused = first_error(syntax.source, language, True) is not None
    yield "error", is_accused
    yield "gap", syntax.root.has_error
    if not is_accused and not syntax.root.has_error:
        for kind, broken in zip(_FAULTS, _broken_copies(syntax, chance), strict=False):
            if _is_rejected(broken, language):
                yield kind, first_error(broken, language, True) is None


def _broken_copies(syntax: Syntax, chance: random.Random) -> Iterator[bytes]:
    source, roles = syntax.source, syntax.roles("structure")
    tokens = list(syntax.leaves(Span(0, len(source))))
    brackets = [each for each in tokens if not each.is_named and syntax.text(each) in b")]}"]
    if not brackets:
        return
    bracket, token = chance.choice(brackets), chance.choice(tokens)
    yield source[: bracket.start_byte] + source[bracket.end_byte :]
    row = 0 if roles.nearest(token, "string", "comment") else syntax.lines.line_of(token.start_byte)
    start = syntax.lines.span(row).start
    yield source[:start] + _MARKERS + source[start:]
    yield source[: token.start_byte] + source[token.end_byte :]


def _is_rejected(source: bytes, language: Language) -> bool:
    """Whether the grammar rejects the source, since a change may leave a file valid."""
    return language.parser.parse(source).root_node.has_error


def command(
    folders: Annotated[
        list[Path], typer.Argument(exists=True, file_okay=False, help="With valid code only.")
    ],
    files: Annotated[int, typer.Option(min=1, help="How many of each language.")] = 500,
) -> None:
    """False syntax errors in valid files, and missed ones in broken copies. Needs no model."""
    facts = (
        f"A seeded sample of files of up to {LARGEST:,} bytes. A broken copy counts if the "
        "tree-sitter grammar rejects it. Brackets hold 95% intervals."
    )
    publish("Syntax", facts, measure_syntax(folders, files))
