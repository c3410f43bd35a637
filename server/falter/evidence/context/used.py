"""The declarations that a function's own code uses, for a model that is to read it.

They are measured in characters, so that a result's key can be found without a model.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from falter.evidence.context.excerpts import Excerpt, Passage, choose, lay_out_section
from falter.evidence.context.files import ParsedFile, ProjectFiles, is_test_file
from falter.evidence.context.imports import Importer
from falter.git import GitError
from falter.settings import Settings
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.symbols import NAME, Symbol, code_in, names_in, on_one_line
from falter_anchors.syntax.tree import Syntax

_MOST_CHARACTERS, _LONGEST_ENTRY = 1000, 200
_BASES = 3  # levels
_FROM_IMPORT = re.compile(r"(from \S+ import )\(?([^()]*)\)?")
_Placed = tuple[Path | None, Symbol]  # without a path in the function's own file


def wants_leads(path: Path | None, settings: Settings) -> bool:
    """Whether the model reads a file. In tests, nearly all that surprises it is their data."""
    return settings.test_leads or not (path and is_test_file(path))


class UsedDeclarations:
    """Serves all the functions of one file."""

    def __init__(self, syntax: Syntax, path: Path | None) -> None:
        self.syntax, self._own, self._path = syntax, ParsedFile(syntax), path

    def of(self, function: Definition) -> str:
        """An outline of what the function names, as far as there is room."""
        if self._project:
            self._project[0].forget()  # or else the answer would depend on earlier questions
        code = readable(function.head.of(self.syntax.source))
        if function.statements:
            code += readable(
                Span(function.statements[0].start, function.code_end).of(self.syntax.source)
            )
        names = [*dict.fromkeys(NAME.findall(re.sub(r"(?<!\.)\.\w+", " ", code)))]
        members = set(re.findall(r"\.(\w+)", code)) - {function.name}
        named = [e for name in names if name != function.name for e in self._find(None, name)]
        around: list[_Placed] = [
            (None, e) for e in self._own.symbols if e.definition in function.parents
        ]
        entries = [
            *self._members(self._with_bases(around), members),
            *(self._entry(path, each, each.head) for path, each in named),
            *self._members(self._with_bases(named), members),
            *self._imports(set(names)),
        ]
        chosen = choose(entries, _MOST_CHARACTERS)
        passages = [passage for each in chosen for passage in each.passages]
        return lay_out_section(passages, "outline", readable(self.syntax.language.comment))

    @cached_property
    def _project(self) -> tuple[ProjectFiles, Importer] | None:
        with suppress(GitError):  # then no other file is known not to be ignored
            if self._path:
                files = ProjectFiles(self._path, self.syntax.language)
                return files, Importer(files)
        return None

    def _file(self, path: Path | None) -> ParsedFile | None:
        return self._project[0].parsed(path) if path and self._project else self._own

    def _find(self, path: Path | None, name: str) -> list[_Placed]:
        """What a name stands for in a file. Of several overloads, the last."""
        if not (self._project and (file := self._file(path))):
            own = [each for each in self._own.symbols if not each.parents and each.name == name]
            return [(None, each) for each in own[-1:]]
        files, importer = self._project
        found = importer.find(path or files.own, file, name)
        return [(None if place == files.own else place, each) for place, each in found][-1:]

    def _with_bases(self, symbols: list[_Placed]) -> Iterator[_Placed]:
        for _ in range(_BASES + 1):
            yield from (classes := [each for each in symbols if each[1].is_class])
            symbols = [
                base
                for path, each in classes
                for name in sorted(names_in(each.signature) - {each.name})
                for base in self._find(path, name)
            ]

    def _members(self, classes: Iterator[_Placed], wanted: set[str]) -> Iterator[Excerpt]:
        """Each wanted field and method, from the first class that has it."""
        wanted = set(wanted)
        for path, owner in classes:
            file = self._file(path)
            for each in file.symbols if file else ():
                if each.parents[-1:] == (owner.definition,):
                    for name, text in _declared_by(each):
                        if name in wanted:
                            wanted.remove(name)
                            yield self._entry(path, each, text)

    def _entry(self, path: Path | None, symbol: Symbol, text: str) -> Excerpt:
        file = self._project[0].name_of(path) if path and self._project else ""
        parents = (Symbol(symbol.syntax, each.span, each.parents, each) for each in symbol.parents)
        lines = [*((each, each.head) for each in parents), (symbol, text)]
        passages = (Passage("outline", file, (e.span.start,), _cut(own)) for e, own in lines)
        return Excerpt(None, 1, tuple(passages))

    def _imports(self, names: set[str]) -> Iterator[Excerpt]:
        for start, text, brought in self._own.import_lines:
            if not names.isdisjoint(brought):
                if parts := _FROM_IMPORT.fullmatch(text):
                    used = (e.strip() for e in parts[2].split(",") if names & names_in(e))
                    text = parts[1] + ", ".join(used)
                yield Excerpt(None, 1, (Passage("outline", "", (start,), _cut(text)),))


def _declared_by(member: Symbol) -> Iterator[tuple[str, str]]:
    """Each name that a member gives its class, with a line that shows it."""
    yield member.name, member.head
    if member.definition and member.definition.is_constructor:
        indent = readable(member.syntax.lines.indent_at(member.span.start))
        for span in member.own_fields():
            text = on_one_line(code_in(member.syntax, span))
            if field := re.match(r"\w+\.(\w+)", text):
                yield field[1], indent + text


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_ENTRY else f"{text[:_LONGEST_ENTRY]} ..."
