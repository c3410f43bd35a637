"""What a file defines, each thing in a short and a full form for a prompt."""

import re
from collections.abc import Iterator
from functools import cached_property

from falter_anchors.positions import Edit, Span, apply_edits, encode, readable
from falter_anchors.syntax.definitions import Definition, find_definitions, nodes_in
from falter_anchors.syntax.tree import Syntax, span_of

NAME = re.compile(r"[^\W\d]\w*")
CHECK = re.compile(r"assert|expect|raises|\bt\.(Error|Fatal)", re.IGNORECASE)
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")
_ENDING = re.compile(r"(?<=\w{3})(ing|ed|es|e|s)$")
_TEST = re.compile(r"\b(test_|test[A-Z]|Test[A-Z_])\w*$|\btest$|#\[(\w+::)?test\b|@\w*Test\b")
_LINE_CHARACTERS = 120
_SUMMARY_CHARACTERS = 160
_VALUE_CHARACTERS = 600
_VALUE_LINES = 16


def names_in(text: str) -> frozenset[str]:
    return frozenset(NAME.findall(text))


def stems_in(text: str) -> frozenset[str]:
    """The words, also those within names, without their case and their endings."""
    return frozenset(_ENDING.sub("", each.lower()) for each in set(_PART.findall(text)))


def on_one_line(code: str) -> str:
    closed = re.sub(r"(?<=[(\[{])\n\s*|,?\n\s*(?=[)\]}])", "", code.strip())
    return re.sub(r"\n\s*", " ", closed)


def shortened(text: str, lines: int) -> str:
    """The first lines of a text, and its last."""
    rows = text.split("\n")
    if len(rows) > lines:
        cut = rows[lines - 2]
        rows[lines - 2 : -1] = [cut[: len(cut) - len(cut.lstrip())] + "..."]
    width = 2 * _LINE_CHARACTERS
    return "\n".join(each if len(each) <= width else f"{each[:width]} ..." for each in rows)


def code_in(syntax: Syntax, span: Span, *edits: Edit) -> str:
    """The text with its indentation, and without the comments that have lines to themselves."""
    lines, cuts = syntax.lines, list(edits)
    for node in nodes_in(syntax, "comment", span):
        row = lines.line_of(node.start_byte)
        if row and not syntax.source[lines.span(row).start : node.start_byte].strip():
            end = node.start_byte + len(syntax.text(node).rstrip())
            cuts.append(Edit(Span(max(lines.span(row - 1).end, span.start), end), b""))
    inward = (Edit(each.span.shifted(-span.start), each.text) for each in cuts)
    return readable(lines.indent_at(span.start) + apply_edits(span.of(syntax.source), inward))


class Symbol:
    """A function or a class. Without a `definition`, a constant, a field, a type or a test."""

    def __init__(
        self,
        syntax: Syntax,
        span: Span,
        parents: tuple[Definition, ...],
        definition: Definition | None = None,
    ) -> None:
        self.syntax, self.span, self.parents, self.definition = syntax, span, parents, definition
        self.is_function = bool(definition and definition.is_function)
        self.is_class = bool(definition and not definition.is_function)

    @cached_property
    def name(self) -> str:
        if self.definition:
            return self.definition.name.partition("<")[0]
        text = readable(self.span.of(self.syntax.source)[: 2 * _LINE_CHARACTERS])
        if self._has("field"):  # in some languages, its type comes first
            return ["", *NAME.findall(re.split(r"[=;:(]", text)[0])][-1]
        language = self.syntax.language
        taken = language.keywords | language.prefix_words | {b"type"}
        return next((each for each in NAME.findall(text) if each.encode() not in taken), "")

    @cached_property
    def owner(self) -> str:
        """The name of the class or type that it belongs to."""
        if self.parents:
            return self.parents[-1].name.partition("<")[0]
        receivers = nodes_in(self.syntax, "receiver", self.span)
        return NAME.findall(readable(self.syntax.text(receivers[0])) + " _")[0] if receivers else ""

    @cached_property
    def is_test(self) -> bool:
        if not self.definition:
            return self._has("test")
        opening = self.syntax.source[self.span.start : self.definition.name_span.end]
        return bool(
            self.is_function and _TEST.search(readable(opening)) and CHECK.search(self.body)
        )

    def _has(self, role: str) -> bool:
        return any(span_of(each) == self.span for each in nodes_in(self.syntax, role, self.span))

    @cached_property
    def signature(self) -> str:
        """The head on one line."""
        if not self.definition:
            return self.whole.strip().partition("\n")[0]
        return (
            on_one_line(code_in(self.syntax, self.definition.head)).removesuffix("{").rstrip(": ")
        )

    @cached_property
    def description(self) -> str:
        own = self.definition
        span = own and (own.docstring or own.documentation)
        return readable(span.of(self.syntax.source)) if span else ""

    @cached_property
    def summary(self) -> str:
        """The first sentence of its description."""
        text = (
            re.sub(r"(?m)^\s*(//+!?|/\*+|\*+/?) ?|\*/$", "", self.description)
            if self.syntax.language.has_braces
            else self.description.lstrip("rRuU")
        )
        first = re.split(r"\n\s*[\n:@>]|(?<=\w\w\.)\s+(?=[A-Z])", text.strip("\"'").strip())[0]
        return " ".join(first.replace('"""', "").split())[:_SUMMARY_CHARACTERS].rstrip('"\\')

    @cached_property
    def head(self) -> str:
        """An entry of an outline: the short decorators, the signature and a summary."""
        if not self.definition:
            text = self.whole
            is_short = "\n" not in text and len(text) <= _LINE_CHARACTERS
            return text if is_short else text.partition("\n")[0][:_LINE_CHARACTERS] + " ..."
        indent = readable(self.syntax.lines.indent_at(self.span.start))
        above = readable(self.syntax.source[self.span.start : self.definition.head.start])
        marks = "".join(f"{indent}{each}\n" for each in re.findall(r"@[\w.]+(?=\s*\n)", above))
        summary = (
            f"  {readable(self.syntax.language.comment)} {self.summary}" if self.summary else ""
        )
        return f"{marks}{indent}{self.signature}{summary}"

    @cached_property
    def whole(self) -> str:
        """The code without comments, and with the first sentence of its docstring."""
        if not self.definition:
            text = code_in(self.syntax, self.span)
            if self.syntax.language.has_braces or re.search(r"#|\"{3}|'{3}|\\\n", text):
                return shortened(text, _VALUE_LINES)
            # A table takes far fewer tokens on one line.
            line = on_one_line(text)
            line = line if len(line) <= _VALUE_CHARACTERS else f"{line[:_VALUE_CHARACTERS]} ..."
            return text[: len(text) - len(text.lstrip())] + line
        span = self.definition.docstring
        if span is None or "\n" not in self.description:
            return code_in(self.syntax, self.span)
        return code_in(self.syntax, self.span, Edit(span, encode(f'"""{self.summary}"""')))

    @cached_property
    def body(self) -> str:
        """The statements of a function, or all of a value."""
        if not self.definition:
            return self.whole
        statements = self.definition.statements if self.is_function else ()
        return (
            code_in(self.syntax, Span(statements[0].start, statements[-1].end))
            if statements
            else ""
        )

    @cached_property
    def uses(self) -> frozenset[str]:
        return names_in(self.body)

    @cached_property
    def stems(self) -> frozenset[str]:
        """The words that say what it is for."""
        return stems_in(f"{self.signature} {self.description}")

    def own_fields(self) -> Iterator[Span]:
        """The statements in which a constructor sets the fields of its object."""
        return map(span_of, nodes_in(self.syntax, "own_field", self.span))


def symbols_of(syntax: Syntax) -> list[Symbol]:
    """All that is defined outside functions, in the file's order."""
    roles, definitions = syntax.roles("structure"), find_definitions(syntax)
    outer = [each for each in definitions if not any(p.is_function for p in each.parents)]
    found = [Symbol(syntax, each.span, each.parents, each) for each in outer]
    values = sorted(
        span_of(node) for role in ("field", "type", "alias", "test") for node in roles[role]
    )
    ahead, opened = outer[::-1], list[Definition]()
    for span in values:
        while ahead and ahead[-1].span.start < span.end:
            opened.append(ahead.pop())
        opened = [each for each in opened if span.start < each.span.end]
        # A value such as `const f = () => 1` is there already, as a function.
        inner = [each for each in opened if span.covers(each.span)]
        around = tuple(each for each in opened if each not in inner)
        symbol = Symbol(syntax, span, around)
        if not any(each.is_function for each in around) and (not inner or symbol.is_test):
            found.append(symbol)
    return sorted(found, key=lambda each: each.span)
