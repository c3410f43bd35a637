"""Small changes to one line. They plant faults in right code, and seek repairs for wrong code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from falter_anchors.positions import Span
from falter_anchors.syntax.tree import span_of
from falter_anchors.trace.code_lines import CodeLine, code_lines
from falter_anchors.trace.draft import Draft

# A word may be taken for any other of its group.
_GROUPS = (
    *(b"< <= > >=", b"== !=", b"+ -", b"* / // %", b"+= -= *=", b"and or", b"& | ^"),
    *(b"True False", b"min max", b"any all", b"break continue", b"lower upper", b"append extend"),
)
_SWAPS = {word: [w for w in g.split() if w != word] for g in _GROUPS for word in g.split()}
_REMOVABLE = re.compile(rb" ?[-+] ?1\b(?!\.)|\bnot |, reverse=True")
_WRAPPERS = (b"tuple", b"list", b"sorted", b"int", b"abs", b"str")


@dataclass(frozen=True)
class Mutation:
    row: int
    text: bytes  # the draft's whole text, after the edit
    kind: str = field(default="", compare=False)


def mutations_of(draft: Draft) -> list[Mutation]:
    """All mutations: those of one operator or number first, and those of a name last."""
    start = draft.span.start
    kinds = {"word": _words, "result": _results, "structure": _structure, "variable": _names}
    changes = (
        (line.row, span, new, kind)
        for kind, find in kinds.items()
        for line in code_lines(draft)
        for span, new in find(draft, line)
    )
    edits = [
        Mutation(row, draft.text[: span.start - start] + new + draft.text[span.end - start :], kind)
        for row, span, new, kind in changes
    ]
    return [each for each in dict.fromkeys(edits) if each.text != draft.text]


_Changes = Iterator[tuple[Span, bytes]]


def _words(draft: Draft, line: CodeLine) -> _Changes:
    for leaf in draft.syntax.leaves(line.span):
        text = draft.syntax.text(leaf)
        if draft.parts.nearest(leaf, "string"):
            continue
        near = [b"%d" % (int(text) + step) for step in (1, -1)] if text.isdigit() else []
        yield from ((span_of(leaf), new) for new in _SWAPS.get(text, near))
    for match in _REMOVABLE.finditer(draft.source, *line.span):
        yield Span(*match.span()), b""


def _results(draft: Draft, line: CodeLine) -> _Changes:
    text = line.span.of(draft.source)
    if text.startswith(b"return ") and line.depth == 0:
        value = text.removeprefix(b"return ")
        forms = [b"%s(%s)" % (each, value) for each in _WRAPPERS]
        forms += [b"not (%s)" % value, value + b" + 1", value + b" - 1"]
        yield from ((line.span, b"return " + each) for each in forms)
    if line.anchor == "loop" and b" range(" in text and text.endswith(b"):"):
        bound = Span(line.span.end - 2, line.span.end - 2)
        yield from ((bound, each) for each in (b" + 1", b" - 1"))


def _structure(draft: Draft, line: CodeLine) -> _Changes:
    if line.shape[-1] == b":":
        return
    if len(code_lines(draft)) > 1:
        yield line.span, draft.task.language.placeholder
    outdented = Span(line.span.start - len(draft.task.unit), line.span.start)
    if line.depth and outdented.of(draft.source) == draft.task.unit:
        yield outdented, b""


def _names(draft: Draft, line: CodeLine) -> _Changes:
    names, function = draft.names, draft.function
    whole = Span(function.name_span.end, draft.span.end) if function else draft.span
    own = [name for name in names.uses(whole) if names.is_new(name)]
    for name in names.uses(line.span):
        if names.binding_of(name) in own and name not in own:
            earlier = (each for each in own if each.start_byte < name.start_byte)
            yield from ((span_of(name), draft.syntax.text(each)) for each in earlier)
