"""Calls near a given one, and at the boundaries that a function's own constants draw."""

import ast
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, last_name
from falter_anchors.calls.literals import is_number, members, names_in, read
from falter_anchors.calls.shrinking import changeable, literals_of, with_literals

_LONGEST_CALL, _LONGEST_WORD, _MOST_ITEMS = 500, 30, 300
# What text is often split at, stripped of, or escaped for.
_CHARACTERS = (*' \n\taZ09-_./,:é"\\<&', "%41")
_AS_KIND: dict[str, Callable[[Any], Any]] = {
    "list": lambda value: [value],
    "tuple": lambda value: (value,),
    "dict": lambda value: {"a": value},
    "str": lambda value: "a",
    "bytes": lambda value: b"a",
    "int": lambda value: 1,
    "float": lambda value: 1.5,
    "bool": lambda value: True,
}


@dataclass(frozen=True)
class Constants:
    numbers: tuple[float, ...]
    words: tuple[str, ...]
    kinds: tuple[str, ...] = ()  # the built-in types that `isinstance` asks for

    @classmethod
    def of(cls, callees: Sequence[Callee]) -> "Constants":
        """Those of some versions of a function. What only one of them has comes up more often."""
        found = cls._among([dict.fromkeys(_constants(each)) for each in callees])
        kinds = {last_name(kind) for _, kind in type_tests(callees)} & _AS_KIND.keys()
        return replace(found, kinds=tuple(sorted(kinds)))

    @classmethod
    def _among(cls, found: Sequence[Collection[Any]]) -> "Constants":
        values = [
            value
            for own in found
            for value in own
            for _ in range(1 if all(value in each for each in found) else 4)
        ]
        words = (e for e in values if isinstance(e, str) and 0 < len(e) <= _LONGEST_WORD)
        return cls((0, 1, *filter(is_number, values)), tuple(words))

    def beside(self, met: Sequence[Collection[Any]]) -> "Constants":
        """With the values that each version was seen to work with."""
        more = self._among(met)
        return replace(self, numbers=self.numbers + more.numbers, words=self.words + more.words)


def _constants(callee: Callee) -> Iterator[Any]:
    """Its own, and those of the module's and the class's values that it names."""
    named = names_in(callee.node)
    named |= {each.attr for each in ast.walk(callee.node) if isinstance(each, ast.Attribute)}
    pending: list[ast.AST] = [callee.node.args, *callee.node.body]
    for each in (*callee.module.body, *(e for owner in callee.owners for e in owner.body)):
        match each:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                pending += [value] if value and name in named else []
    while pending:
        match node := pending.pop():
            case ast.Raise() | ast.Expr(ast.Constant()):  # messages and the docstring
                pass
            case ast.Constant():
                yield node.value
            case _:
                pending += ast.iter_child_nodes(node)


def type_tests(callees: Sequence[Callee]) -> Iterator[tuple[str, ast.expr]]:
    """Each expression that `isinstance` is asked about, with one of the types."""
    for node in (node for each in callees for node in ast.walk(each.node)):
        match node:
            case ast.Call(ast.Name("isinstance"), [subject, kinds]):
                named = (e for e in ast.walk(kinds) if isinstance(e, ast.Name | ast.Attribute))
                yield from ((ast.unparse(subject), each) for each in named)


def nearby(call: Call, constants: Constants, rng: Random) -> Call | None:
    """The call with one or two of its literals changed. Only items change their types."""
    nodes = literals_of(call)
    if not nodes:
        return None
    values = [read(each) for each in nodes]
    changer = _Changer(constants, list(_leaves(values)), rng)
    for index in rng.choices(range(len(nodes)), k=rng.choice((1, 1, 2))):
        values[index] = changer.changed(values[index])
    near = with_literals(call, nodes, values)
    return near if len(changeable(near)) <= max(_LONGEST_CALL, len(changeable(call))) else None


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        yield from _leaves(list(value.items()))
    elif isinstance(value, list | tuple | set):
        yield from (leaf for each in members(value) for leaf in _leaves(each))
    else:
        yield value


class _Changer:
    def __init__(self, constants: Constants, others: list[Any], rng: Random) -> None:
        """A condition often compares one argument with another, or with its length."""
        texts = [each for each in others if isinstance(each, str)]
        self._numbers = [constants.numbers, [*filter(is_number, others), *map(len, texts), 0]]
        self._words = [each for each in (constants.words, texts, _CHARACTERS) if each]
        self._rng, self._kinds = rng, constants.kinds

    def changed(self, value: Any) -> Any:
        match value:
            case bool():
                return not value
            case int() | float():
                return self._number(value)
            case str():
                return self._text(value)
            case bytes():
                return self._text(value.decode("latin-1")).encode("latin-1", "replace")
            case tuple() if value:  # a tuple's length is part of its type
                return tuple(self._with_one_changed(list(value)))
            case list() if value and self._kinds and self._rng.random() < 0.2:
                return [*value[:-1], self._item(value[-1])]
            case list() if value:
                return self._items(value)
            case set() if value:
                return set(self._items(members(value)))
            case dict() if value:
                return self._entries(value)
        return value

    def _item(self, value: Any) -> Any:
        if self._kinds and self._rng.random() < 0.25:
            return _AS_KIND[self._rng.choice(self._kinds)](value)
        return self.changed(value)

    def _boundary(self) -> float:
        return self._rng.choice(self._rng.choice(self._numbers))

    def _word(self) -> str:
        return self._rng.choice(self._rng.choice(self._words))

    def _length(self) -> int:
        length = self._boundary() + self._rng.choice((-1, 0, 0, 1))
        return int(length) if 0 <= length <= _MOST_ITEMS else 2

    def _number(self, value: float) -> float:
        rng, step = self._rng, 1 if isinstance(value, int) else self._rng.choice((0.5, 0.01))
        near = rng.choice((value, -value, value * 2, -self._boundary(), *[self._boundary()] * 4))
        found = near + rng.choice((-step, 0, 0, step))
        return type(value)(round(found, 9)) if abs(found) < 1e18 else value

    def _text(self, text: str) -> str:
        rng, word = self._rng, self._word()
        at = rng.randint(0, len(text))
        part = rng.choice([*re.finditer(r"\d{1,9}|[^\W\d]+|$", text)])
        new = str(self._number(int(part[0]))) if part[0].isdecimal() else word
        replaced = text[: part.start()] + new + text[part.end() :]
        longer = ((text or "a") * _MOST_ITEMS)[: self._length()]
        return rng.choice(
            (
                *(word, word + text, text + word, text[:at] + word + text[at:], replaced, replaced),
                *(text[:at] + text[at + 1 :], text[:at], text[at:], text + word + text),
                text[:at] + part[0] + text[at:],
                *(text.swapcase(), f" {text} ", longer),
            )
        )

    def _with_one_changed(self, items: list[Any]) -> list[Any]:
        at = self._rng.randrange(len(items))
        return [*items[:at], self.changed(items[at]), *items[at + 1 :]]

    def _items(self, items: list[Any]) -> list[Any]:
        rng, at = self._rng, self._rng.randrange(len(items))
        changed, longer = self._with_one_changed(items), (items * _MOST_ITEMS)[: self._length()]
        # An item that is nearly another repeats its key, as made-up items seldom do.
        repeats = [*items, items[at]], [*items, changed[at]], [*items, self.changed(items[at])]
        return rng.choice(
            (changed, changed, *repeats, items[:at] + items[at + 1 :], items[::-1], [], longer)
        )

    def _entries(self, entries: dict[Any, Any]) -> dict[Any, Any]:
        key = self._rng.choice(list(entries))
        changed = {**entries, key: self._item(entries[key])}
        fewer = {name: value for name, value in entries.items() if name != key}
        more = {**entries, self.changed(key): entries[key]}
        return self._rng.choice((changed, changed, changed, fewer, more, {}))
