"""How well Falter tells a to-do from a function that is meant to be empty. Needs no model."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from falter import targets
from falter.calibration.statistics import share, share_of
from falter.calibration.tables import table
from falter.cli.measuring import INTERVALS, publish
from falter.errors import FalterError, Unreadable
from falter.project.source_file import SourceFile
from falter.skipping import reason_to_skip, too_deep
from falter.targets import functions_in
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax

_STYLES = ("Empty", "Raises", "Raises, and says TODO")
_SCRIPT = (b"", b'throw new Error("not implemented");', b'throw new Error("TODO");')
_JAVA = b"throw new UnsupportedOperationException(%s);"
_PLACEHOLDERS = {
    "Python": (b"pass", b"raise NotImplementedError", b'raise NotImplementedError("TODO")'),
    "JavaScript": _SCRIPT,
    "TypeScript": _SCRIPT,
    "Go": (b"", b'panic("not implemented")', b'panic("TODO")'),
    "Rust": (b"", b"unimplemented!()", b"todo!()"),
    "Java": (b"", _JAVA % b"", _JAVA % b'"TODO"'),
}


def measure_stubs(folders: Sequence[Path]) -> str:
    """Counts to-dos in finished code, where nearly every stub is meant, and in blanked copies."""
    files, stubs, todos = Counter[str](), Counter[str](), Counter[str]()
    blanked: dict[str, list[list[bool]]] = defaultdict(list)
    listed = []
    for name, syntax in _files(folders):
        title, found = syntax.language.title, targets.find_todos(syntax)
        for row in (title, "All"):
            files[row] += 1
            stubs[row] += len(targets.find_stubs(syntax))
            todos[row] += len(found)
        listed += [f"- `{name}:{syntax.lines.line_of(e.head.start) + 1}` {e.name}" for e in found]
        functions = [e for e in functions_in(syntax) if e.inside or not syntax.language.has_braces]
        if functions:
            function = random.Random(name).choice(functions)
            seen = [_is_todo(syntax, function, each) for each in _PLACEHOLDERS[title]]
            for row in (_kind(function), "All"):
                blanked[row].append(seen)
    if not files:
        raise FalterError("These folders hold no source file. Name a folder of finished code.")

    counts = [
        [row, *(f"{each[row]:,}" for each in (files, stubs, todos)), share(todos[row], stubs[row])]
        for row in _all_last(files)
    ]
    recognised = [
        [row, *map(share_of, zip(*blanked[row], strict=True))] for row in _all_last(blanked)
    ]
    return "\n\n".join(
        [
            "## Finished code",
            table(["Language", "Files", "Stubs", "To-dos", "Share of the stubs"], counts),
            "\n".join(listed) or "No stub was taken for a to-do.",
            "## Blanked functions that are taken for to-dos",
            "One function of each file, drawn at random, has its body replaced by a placeholder.",
            table(["Function", *_STYLES], recognised),
        ]
    )


def _all_last(rows: Iterable[str]) -> list[str]:
    return sorted(rows, key=lambda row: (row == "All", row))


def _files(folders: Sequence[Path]) -> Iterator[tuple[str, Syntax]]:
    for folder in folders:
        for path in sorted(folder.rglob("*")):
            if not targets.language_of(path.name) or targets.is_declaration_file(path.name):
                continue
            try:
                file = SourceFile.read(path)
            except Unreadable:
                continue
            if not (reason_to_skip(path.name, file.source) or too_deep(file.source, file.language)):
                name = path.relative_to(folder).as_posix()
                yield name, parse(file.source, file.language)


def _kind(function: Definition) -> str:
    is_described = function.docstring or function.documentation
    place = "In a class or block" if function.parents else "At the top level"
    return f"{place}, {'with' if is_described else 'without'} a description"


def _is_todo(syntax: Syntax, function: Definition, placeholder: bytes) -> bool:
    task = body_task(syntax, function)
    blanked = parse(task.filled(task.lead + placeholder + task.tail), syntax.language)
    return any(each.head == function.head for each in targets.find_todos(blanked))


def command(
    folders: Annotated[
        list[Path], typer.Argument(exists=True, file_okay=False, help="Of finished code.")
    ],
) -> None:
    """Which stubs generate fills without a LINE, in finished code and in blanked functions."""
    publish("To-do stubs", INTERVALS, measure_stubs(folders))
