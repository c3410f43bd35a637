"""A file's functions, in a form that is kept, so that an unchanged file is not parsed again."""

from pydantic import BaseModel, ConfigDict

from falter.errors import FalterError
from falter.project.faults import Fault, find_faults
from falter.project.notebook_file import NotebookFile, part_at, parts_of
from falter.project.places import Place
from falter.project.skipping import too_deep
from falter.project.source_file import SourceFile
from falter.project.storing import Store, digest, falter_digest
from falter.targets import functions_in, reading_key
from falter_anchors.positions import LINE_END, Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax

_MOST_NAMED = 12


class Listed(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str  # with those of the classes around it
    first: int  # lines count from 1
    last: int
    code: str  # a digest of its name and text
    key: str  # a digest of all that its result depends on in the file
    is_broken: bool = False  # it holds the first syntax error, or lies in a cell that does

    @property
    def size(self) -> int:
        return self.last - self.first + 1


class Outline(BaseModel):
    model_config = ConfigDict(frozen=True)

    functions: tuple[Listed, ...] = ()  # as `functions_in` gives them
    lines: int = 0
    faults: tuple[Fault, ...] = ()
    skipped: str | None = None

    @property
    def is_broken(self) -> bool:
        return any(each.is_error for each in self.faults)


def outline_of(file: SourceFile, store: Store) -> Outline:
    key = digest("outline", falter_digest(), file.language.name, file.path.suffix, file.stored)
    if known := store.get(key, Outline):
        return known
    if reason := too_deep(file.source, file.language):
        outline = Outline(skipped=reason)
    else:
        outline = _outline(file)
    store.put(key, outline)
    return outline


def code_digest(syntax: Syntax, function: Definition) -> str:
    text = syntax.source[function.start : function.span.end]
    return digest(_full_name(function), LINE_END.sub(b"\n", text))


def select(file: SourceFile, outline: Outline, place: Place) -> set[int]:
    """The numbers of the functions that a place names."""
    numbered = list(enumerate(outline.functions))
    if place.lines and isinstance(file, NotebookFile):
        first, last = place.lines
        cells = {n: file.cells[part_at(file, each.first)].cell for n, each in numbered}
        found = {n for n, cell in cells.items() if cell and first <= cell.number <= last}
        where = f"in cell {first}" if first == last else f"in cells {first} to {last}"
    elif place.lines:
        first, last = place.lines
        if not 1 <= first <= outline.lines:
            raise FalterError(
                f"{place.path} has no line {first}. Choose a line from 1 to {outline.lines}."
            )
        found = {n for n, each in numbered if each.first <= last and first <= each.last}
        where = f"at line {first}" if first == last else f"in lines {first} to {last}"
    else:
        found = {
            n for n, each in numbered if place.is_whole or f".{place.name}." in f".{each.name}."
        }
        where = f"called {place.name}"
    if not (found or place.is_whole or outline.is_broken):  # an error may hide the function
        choices = _choices(file, outline)
        raise FalterError(f"{place.path} has no function with code {where}. {choices}")
    return found


def _choices(file: SourceFile, outline: Outline) -> str:
    def where(function: Listed) -> str:
        cell = parts_of(file)[part_at(file, function.first)].cell
        return f"cell {cell.number}" if cell else f"line {function.first}"

    names = [f"{each.name} ({where(each)})" for each in outline.functions]
    more = ", and others" if len(names) > _MOST_NAMED else ""
    if not names:
        return "Falter checks only functions, and this file has none."
    return f"Choose from {', '.join(names[:_MOST_NAMED])}{more}."


def _full_name(function: Definition) -> str:
    return ".".join(each.name for each in (*function.parents, function))


def _outline(file: SourceFile) -> Outline:
    syntax = parse(file.source, file.language)
    lines, source = syntax.lines, syntax.source
    listed, inside = [], set[int]()
    for function in functions_in(syntax):
        first, last = lines.line_of(function.start), lines.line_of(function.span.end)
        inside.update(range(first, last + 1))
        # Columns, and comments that silence a finding, depend on the whole lines.
        whole = Span(lines.span(first).start, lines.span(last).end)
        column = function.start - whole.start
        listed.append(
            Listed(
                name=_full_name(function),
                first=first + 1,
                last=last + 1,
                code=code_digest(syntax, function),
                key=digest(reading_key(syntax, function), column, whole.of(source)),
            )
        )
    faults = tuple(find_faults(file, syntax, inside))
    return Outline(
        functions=tuple(
            each.model_copy(update={"is_broken": _is_broken(each, file, faults)}) for each in listed
        ),
        lines=len(lines) - (lines.span(len(lines) - 1).start == len(source)),
        faults=faults,
    )


def _is_broken(function: Listed, file: SourceFile, faults: tuple[Fault, ...]) -> bool:
    errors = (each for each in faults if each.is_error)
    if isinstance(file, NotebookFile):
        return any(each.part == part_at(file, function.first) for each in errors)
    return any(function.first <= each.line <= function.last for each in errors)
