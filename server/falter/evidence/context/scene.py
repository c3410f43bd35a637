"""All that lies within a task's reach: in its file, behind its imports, and where it is called."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from falter.evidence.context.files import ParsedFile, ProjectFiles
from falter.evidence.context.imports import Importer
from falter_anchors.positions import Span, encode, readable
from falter_anchors.syntax.symbols import CHECK, Symbol, names_in, stems_in
from falter_anchors.syntax.task import Task, body_task
from falter_anchors.syntax.tree import Syntax

# How the task's code could come to use a thing, from the closest tie to none at all.
Tie = Literal["inherited", "given", "held", "named", "member", "in module", "none"]
_MOST_TEST_FILES = 6
_MOST_CALLING_FILES = 4
_MOST_FILES_BESIDE = 6
_BASES = 3  # levels


@dataclass(frozen=True)
class Found:
    symbol: Symbol
    path: Path | None  # None in the task's own file
    tie: Tie


class Scene:
    def __init__(self, syntax: Syntax, task: Task, files: ProjectFiles | None) -> None:
        self.syntax, self.task, self.files = syntax, task, files
        self.own = ParsedFile(syntax)
        self._importer = Importer(files) if files else None
        function = task.function
        # The present body counts for nothing, so writing a part again needs no new reading.
        is_body = function and task.extent == "body"
        end = body_task(syntax, function).span.start if function and is_body else task.span.start
        self.text = readable(task.source[task.start : end])
        self.span = Span(task.start, max(task.span.end, function.span.end if function else 0))
        self.symbol = Symbol(syntax, function.span, task.parents, function) if function else None
        self.name = function.name if function else ""
        self.signature = self.symbol.signature if self.symbol else ""
        self.owner = self.symbol.owner if self.symbol else ""
        self.names, self.stems = names_in(self.text), stems_in(self.text)
        # The language calls these, so a caller names only their class.
        self.is_implicit = bool(function and function.is_constructor) or (
            bool(self.owner) and self.name.startswith("__") and self.name.endswith("__")
        )

    @cached_property
    def tests(self) -> list[tuple[Path, ParsedFile]]:
        """The test files that name the function, its callers or its class."""
        if not (self.files and self.name):
            return []
        files, callers = self.files, {encode(each) for each in self.callers}
        name, owner, stem = encode(self.name), encode(self.owner), files.own.stem.strip("_")

        def rank(path: Path) -> float:
            stored = files.stored(path)
            has_owner = bool(owner) and owner in stored
            rank = 2 * (name in stored and not self.is_implicit) + has_owner
            rank += any(each in stored for each in callers)
            return rank and rank + (stem in path.name) + min(stored.count(name), 9) / 10

        ranks = {each: rank(each) for each in files.paths if files.is_test(each)}
        best = sorted(filter(ranks.__getitem__, ranks), key=lambda each: -ranks[each])
        found = self._parsed(best[:_MOST_TEST_FILES])
        return [each for each in found if files.is_project or self._imports_own(*each)]

    @cached_property
    def test_symbols(self) -> list[tuple[Path | None, Symbol]]:
        """All that checks something there, and the tests in the task's own file."""
        found: list[tuple[Path | None, Symbol]] = [
            (path, each)
            for path, file in self.tests
            for each in file.symbols
            if each.is_test or (each.is_function and CHECK.search(each.body))
        ]
        is_wanted = self.name and not (self.symbol and self.symbol.is_test)
        own = (e for e in self.own.symbols if is_wanted and e.is_test and not self.is_task(e))
        return found + [(None, each) for each in own]

    @cached_property
    def callers(self) -> frozenset[str]:
        """The names through which a test can reach the function within its file."""
        names = {self.name}
        functions = [e for e in self.own.symbols if e.is_function and not self.is_task(e)]
        for _ in range(2):
            calling = [each for each in functions if not names.isdisjoint(each.uses)]
            names |= {e.owner if e.name.endswith("__") else e.name for e in calling}
        return frozenset(names - {self.name, ""})

    def is_task(self, symbol: Symbol) -> bool:
        return (
            symbol.syntax is self.syntax and not symbol.is_class and symbol.span.overlaps(self.span)
        )

    @cached_property
    def found(self) -> list[Found]:
        found: dict[Symbol, Found] = {}
        tests = {each for _, each in self.test_symbols}  # first, while there is time to parse them
        for each in self._search():
            symbol = each.symbol
            if not (self.is_task(symbol) or self._is_copy(symbol) or symbol in tests):
                found.setdefault(symbol, each)
        return list(found.values())

    def _is_copy(self, symbol: Symbol) -> bool:
        """Whether it is the very function, as a backup or a build holds it."""
        own = self.symbol
        return (
            own is not None
            and (symbol.owner, symbol.name) == (own.owner, own.name)
            and (
                symbol.signature == own.signature
                and symbol.description.split() == own.description.split()
            )
        )

    def _search(self) -> Iterator[Found]:
        around = [e for e in self.own.symbols if e.is_class and e.definition in self.task.parents]
        classes: list[tuple[Path | None, Symbol]] = [(None, each) for each in around]
        for _ in range(_BASES + 1):
            yield from self._with_members(classes, "inherited")
            classes = [
                base
                for path, each in classes
                for base in self._look_up(path, names_in(each.signature) - {each.name})
            ]
        yield from self._with_members(self._look_up(None, names_in(self.signature)), "given")
        held = [
            each.signature
            for each in self.own.symbols
            if each.parents and each.parents == self.task.parents
            if not each.definition or each.definition.is_constructor
        ]
        yield from self._with_members(self._look_up(None, names_in(" ".join(held))), "held")
        for each in self.own.symbols:
            yield Found(each, None, "member" if each.parents else "named")
        if self.files and self._importer:
            imported = list(self._importer.imported(self.files.own, self.own))
            for path, each, is_named in imported:
                yield Found(each, path, "named" if is_named else "in module")
            yield from self._with_members([(p, e) for p, e, named in imported if named], "member")
            for path, file in self._others(self.files):
                yield from (Found(each, path, "none") for each in file.symbols if each.is_function)

    def _others(self, files: ProjectFiles) -> Iterator[tuple[Path, ParsedFile]]:
        """The files that name the function, and those beside its own, which may do alike."""
        code = [each for each in files.paths if not files.is_test(each)]
        name = encode(self.owner if self.is_implicit else self.name)
        naming = [each for each in code if name and name in files.stored(each)]
        beside = [each for each in code if each.parent == files.own.parent and files.is_project]
        for each in self._parsed([*naming[:_MOST_CALLING_FILES], *beside[:_MOST_FILES_BESIDE]]):
            if files.is_project or self._imports_own(*each):
                yield each

    def _imports_own(self, path: Path, file: ParsedFile) -> bool:
        return bool(
            self._importer and self.files and self._importer.reaches(path, file, self.files.own)
        )

    def _parsed(self, paths: Iterable[Path]) -> list[tuple[Path, ParsedFile]]:
        return [(each, file) for each in paths if (file := self.file(each))]

    def file(self, path: Path | None) -> ParsedFile | None:
        return self.files.parsed(path) if path and self.files else self.own

    def _look_up(self, path: Path | None, names: Iterable[str]) -> list[tuple[Path | None, Symbol]]:
        """The classes and types that these names stand for in a file."""
        file, files = self.file(path), self.files
        if not (file and files and self._importer):
            wanted = set(names)
            found = [(path, e) for e in self.own.symbols if not e.parents and e.name in wanted]
        else:
            places = (
                e
                for name in sorted(names)
                for e in self._importer.find(path or files.own, file, name)
            )
            found = [(None if place == files.own else place, each) for place, each in places]
        return [(place, each) for place, each in found if not each.is_function]

    def _with_members(
        self, classes: Iterable[tuple[Path | None, Symbol]], tie: Tie
    ) -> Iterator[Found]:
        for path, symbol in classes:
            yield Found(symbol, path, tie)
            yield from (Found(each, path, tie) for each in self.members(path, symbol))

    def members(self, path: Path | None, symbol: Symbol) -> list[Symbol]:
        file = self.file(path)
        symbols = file.symbols if file else []
        if not symbol.definition:  # a type whose methods stand apart
            return [
                each for each in symbols if not each.parents and each.owner == symbol.name != ""
            ]
        return [each for each in symbols if each.parents and each.parents[-1] is symbol.definition]
