"""Excerpts of what the task's file and its imports define."""

import re
from collections.abc import Iterator

from falter.evidence.context.excerpts import Excerpt, Passage
from falter.evidence.context.recipes import Kind
from falter.evidence.context.relevance import Relevance
from falter.evidence.context.scene import Found, Scene
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.symbols import Symbol, code_in, on_one_line

# Values are in units of one name that the body is sure to use.
_ALL_PHRASES = 24  # a function that holds all of the body's phrases
_NEXT_ALIKE = 0.75  # each further similar function adds less, down to a limit
_HEAD, _WHOLE_FUNCTION, _WHOLE_VALUE = 1.6, 2.2, 2  # times the chance that it is used
_IMPORTED_NAME, _ANY_IMPORT = 0.7, 0.05
_CONSTRUCTOR, _FIELD, _EARLIER_STATEMENT = 2.4, 0.2, 1
_TYPES = {"inherited": 0.5, "given": 1, "held": 0.25}
_LONGEST_BODY = 1800  # characters
_MOST_FIELDS = 24


class Declarations:
    def __init__(self, scene: Scene, relevance: Relevance) -> None:
        self._scene, self._relevance = scene, relevance
        self._syntax, self._task = scene.syntax, scene.task
        self._uses = {
            e.symbol: relevance.use(e.symbol.name, e) for e in scene.found if e.tie != "none"
        }

    def heads_around(self) -> list[Passage]:
        """The heads of the definitions that hold the task. They are never left out."""
        above = [each for each in self._task.parents if each.head.start < self._task.start]
        return [self._opening(each) for each in above]

    def _opening(self, parent: Definition) -> Passage:
        text = code_in(self._syntax, Span(parent.span.start, parent.head.end))
        text = text if text.count("\n") < 3 else code_in(self._syntax, parent.head)
        if parent in self._task.parents:
            order = (len(parent.parents) + 1, -1, parent.head.start)
            return Passage("code", "", order, f"\n{text}")
        return self._in_code(parent.span, parent.parents, f"\n{text}")

    def _in_code(self, span: Span, parents: tuple[Definition, ...], text: str) -> Passage:
        """What follows the task is moved above it, but not between it and the code just above."""
        depth = sum(a.span == b.span for a, b in zip(parents, self._task.parents, strict=False))
        return Passage("code", "", (depth, 1 + (span.start < self._task.start), span.start), text)

    def _setting_up(self, depth: int, start: int, text: str) -> Passage:
        return Passage("code", "", (depth, 0, start), text)

    def excerpts(self) -> Iterator[Excerpt]:
        yield from self._imports()
        yield from self._enclosing_functions()
        likeness = self._relevance.likeness
        places = {each: n for n, each in enumerate(sorted(likeness, key=lambda e: -likeness[e]))}
        for found in self._scene.found:
            symbol, definition = found.symbol, found.symbol.definition
            # A name of one letter is a type variable, or only seems to be mentioned.
            use = self._uses.get(symbol, 0) * (len(symbol.name) > 1)
            is_around = (
                not found.path and symbol.parents == self._task.parents[: len(symbol.parents)]
            )
            if not found.path and definition in self._task.parents:
                yield from self._enclosing_class(found)
            elif symbol.is_class:
                yield self._shape(found)
            elif definition is None:
                if not symbol.parents or is_around:
                    yield from self._value(found, use)
            else:
                if found.tie != "none":
                    kind: Kind = "types" if symbol.parents else "helpers"
                    yield Excerpt(kind, _HEAD * use, self._in_outline(found, symbol.head), symbol)
                if symbol in likeness and not definition.is_stub:
                    alike = likeness[symbol] * _NEXT_ALIKE ** min(places[symbol], 6)
                    yield from self._body(
                        found, _ALL_PHRASES * alike + _WHOLE_FUNCTION * use, is_around
                    )

    def _imports(self) -> Iterator[Excerpt]:
        for start, text, names in self._scene.own.import_lines:
            value = _IMPORTED_NAME * sum(map(self._relevance.use, names)) + _ANY_IMPORT
            yield Excerpt(None, value, (Passage("code", "", (0, -1, start), text),))

    def _enclosing_functions(self) -> Iterator[Excerpt]:
        parents = self._task.parents
        inner_starts = [*(each.span.start for each in parents[1:]), self._task.start]
        for depth, (parent, inner) in enumerate(zip(parents, inner_starts, strict=False), 1):
            for span in parent.statements if parent.is_function else ():
                if (
                    span.end < inner
                    and parent.head.end < self._syntax.lines.around(span.start).start
                ):
                    passage = self._setting_up(depth, span.start, code_in(self._syntax, span))
                    yield Excerpt(None, _EARLIER_STATEMENT, (passage,))

    def _enclosing_class(self, found: Found) -> Iterator[Excerpt]:
        symbol, depth = found.symbol, len(found.symbol.parents) + 1
        if symbol.definition and (span := symbol.definition.docstring):
            text = readable(self._syntax.lines.indent_at(span.start)) + symbol.description
            if symbol.definition.head.end < self._syntax.lines.around(span.start).start:
                short = f'{text[: len(text) - len(text.lstrip())]}"""{symbol.summary}"""'
                yield Excerpt(None, 0.1, (self._setting_up(depth, span.start, short),), symbol)
                yield Excerpt(None, 0.25, (self._setting_up(depth, span.start, text),), symbol)
        for each in self._scene.members(None, symbol):
            if (
                each.definition
                and each.definition.is_constructor
                and each in self._relevance.likeness
            ):
                fields = self._own_fields(each)
                opening = f"{code_in(self._syntax, each.definition.head)}\n"
                if fields and not self._syntax.language.has_braces:
                    passage = self._setting_up(depth, each.span.start, f"\n{opening}{fields}")
                    yield Excerpt(None, _CONSTRUCTOR, (passage,), each)

    def _own_fields(self, constructor: Symbol) -> str:
        """The first statement that sets each field."""
        syntax, firsts = constructor.syntax, dict[str, str]()
        assert constructor.definition
        indent = readable(syntax.lines.indent_at(constructor.definition.code_end))
        if constructor.definition.statements:
            indent = readable(syntax.lines.indent_at(constructor.definition.statements[0].start))
        for span in constructor.own_fields():
            text = on_one_line(code_in(syntax, span))
            name = text.partition("=")[0]
            firsts.setdefault(name, text if len(text) <= 100 else f"{name}= ...")
        return "\n".join(indent + each for each in list(firsts.values())[:_MOST_FIELDS])

    def _shape(self, found: Found) -> Excerpt:
        """A class with its fields, and the head of its constructor."""
        symbol, value = found.symbol, self._uses.get(found.symbol, 0)
        passages = list(self._in_outline(found, symbol.signature))
        passages[-1] = self._class_line(found, symbol)
        members = self._scene.members(found.path, symbol)
        for each in [e for e in members if not e.definition][:_MOST_FIELDS]:
            value += self._uses.get(each, 0)
            passages.append(passages[0]._replace(order=(each.span.start,), text=each.head))
        for each in members:
            if each.definition and each.definition.is_constructor:
                passages.append(passages[0]._replace(order=(each.span.start,), text=each.head))
                if found.tie in ("inherited", "given", "held") and (text := self._own_fields(each)):
                    passages.append(passages[0]._replace(order=(each.span.start, 1), text=text))
        value += _TYPES.get(found.tie, 0)
        return Excerpt("types", value, tuple(passages))

    def _class_line(self, found: Found, symbol: Symbol) -> Passage:
        return Passage("outline", self._file_of(found), (symbol.span.start,), symbol.head)

    def _file_of(self, found: Found) -> str:
        files = self._scene.files
        return files.name_of(found.path) if files and found.path else ""

    def _in_outline(self, found: Found, text: str) -> tuple[Passage, ...]:
        symbol = found.symbol
        parents = (Symbol(symbol.syntax, each.span, each.parents, each) for each in symbol.parents)
        own = Passage("outline", self._file_of(found), (symbol.span.start,), text)
        return (*(self._class_line(found, each) for each in parents), own)

    def _value(self, found: Found, use: float) -> Iterator[Excerpt]:
        symbol = found.symbol
        kind: Kind | None = "types" if found.tie in ("given", "held") else "constants"
        if symbol.parents:
            kind, use = None, use + _FIELD
        elif found.tie == "given" and use:
            use += _TYPES["given"]
        for text, value in ((symbol.head, use), (symbol.whole, use * _WHOLE_VALUE)):
            # A model that sees `...` in its own code tends to write it.
            if found.path or re.search(r"(?m)\.\.\.$", text):
                yield Excerpt(kind, value, self._in_outline(found, text), symbol)
            else:
                passage = self._setting_up(len(symbol.parents), symbol.span.start, text)
                yield Excerpt(kind, value, (passage,), symbol)

    def _body(self, found: Found, value: float, is_around: bool) -> Iterator[Excerpt]:
        symbol = found.symbol
        if len(symbol.whole) > _LONGEST_BODY:
            return
        if found.path or (self._syntax.language.has_braces and not is_around):
            yield Excerpt("bodies", value, self._in_outline(found, symbol.whole), symbol)
            return
        passage = self._in_code(symbol.span, symbol.parents, f"\n{symbol.whole}")
        if is_around and symbol.definition and symbol.definition.is_constructor:
            passage = self._setting_up(len(symbol.parents), symbol.span.start, passage.text)
            value += _CONSTRUCTOR
        openings = [
            self._opening(each) for each in symbol.parents if each not in self._task.parents
        ]
        yield Excerpt("bodies", value, (*openings, passage), symbol)
