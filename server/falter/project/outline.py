"""A file's functions and faults. They are kept, so that an unchanged file is not parsed again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from falter.project.cache import Cache, falter_digest
from falter.project.keys import digest, function_key, whole_span
from falter.project.notebook import is_python, without_magics
from falter.project.source_file import SourceFile
from falter.project.syntax_errors import first_syntax_error
from falter.skipping import too_deep
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.ignoring import is_ignored
from falter_anchors.positions import LINE_END, Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.tree import Syntax


@dataclass(frozen=True)
class OutlinedFunction:
    name: str  # with those of the classes around it
    span: Span  # its whole lines
    code: str  # a digest of its name and text
    key: str  # its `function_key`


@dataclass(frozen=True)
class Fault:
    """What keeps a part of a file from being read: a syntax error, or a limit of Falter's own."""

    part: int  # its number in the file's `parts`
    offset: int  # in that part, like the finding's span
    reason: str  # why code is left unread, for when no finding says so
    is_error: bool = False
    finding: Finding | None = None  # of an error that no comment silences


@dataclass(frozen=True)
class Outline:
    content: str  # a digest of the file's code
    functions: tuple[OutlinedFunction, ...] = ()  # one for each of the file's `functions`
    faults: tuple[Fault, ...] = ()  # at most one for each part
    skipped: str | None = None

    @property
    def errors(self) -> list[Fault]:
        return [each for each in self.faults if each.is_error]


def outline_of(file: SourceFile, cache: Cache) -> Outline:
    key = digest("outline", falter_digest(), file.language.name, file.path.suffix, file.stored)
    if (outline := cache.get(key, Outline)) is None:
        cache.put(key, outline := _outline(file))
    return outline


def code_digest(syntax: Syntax, function: Definition) -> str:
    text = syntax.source[function.start : function.span.end]
    return digest(full_name(function), LINE_END.sub(b"\n", text))


def full_name(function: Definition) -> str:
    return ".".join(each.name for each in (*function.parents, function))


def _outline(file: SourceFile) -> Outline:
    if reason := too_deep(file.source, file.language):
        return Outline(digest(file.source), skipped=reason)
    syntax = file.syntax
    functions = tuple(
        OutlinedFunction(
            full_name(each),
            whole_span(syntax, each),
            code_digest(syntax, each),
            function_key(syntax, each),
        )
        for each in file.functions
    )
    return Outline(digest(file.source), functions, tuple(_faults(file, functions)))


def _faults(file: SourceFile, functions: Sequence[OutlinedFunction]) -> Iterator[Fault]:
    lost: dict[int, int] = {}
    for offset in sorted(_lost_offsets(file.syntax)):
        part = file.part_at(offset)
        if part not in lost and not any(each.span.touches(offset) for each in functions):
            lost[part] = offset
    for number, (source, start, cell) in enumerate(file.parts):
        if cell and not is_python(source):
            if b"def " in source:
                yield Fault(number, 0, "This cell is not run as plain Python.")
        elif error := first_syntax_error(source, file.language, cell is not None):
            code = Syntax(without_magics(source) if cell else source, file.language)
            shown = None if is_ignored(error, code) else error
            reason = "It does not parse, and no further syntax error is looked for."
            yield Fault(number, error.span.start, reason, is_error=True, finding=shown)
        elif number in lost:
            reason = "Falter cannot parse this line, so a function here may be left out."
            yield Fault(number, min(lost[number] - start, len(source)), reason)


def _lost_offsets(syntax: Syntax) -> Iterator[int]:
    """The start of each line that was blanked out, or on which the grammar gave up."""
    lines = syntax.lines
    if syntax.parsed != syntax.source:
        spans = map(lines.span, range(len(lines)))
        yield from (e.start for e in spans if e.of(syntax.source) != e.of(syntax.parsed))
    pending = [syntax.root]
    while pending:
        node = pending.pop()
        if node.is_error:
            yield lines.around(node.start_byte).start
        pending += [each for each in node.children if each.has_error]
