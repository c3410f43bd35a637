"""Changes to the live arguments of a test's call, for those that cannot be written down."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from random import Random
from typing import NamedTuple

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, Function
from falter_anchors.calls.hints import Hints
from falter_anchors.calls.literals import names_in, parse, parse_expression, read, write
from falter_anchors.calls.nearby import Constants, nearby, type_tests
from falter_anchors.calls.scopes import Neighbours, home_scope
from falter_anchors.calls.shapes import is_declared
from falter_anchors.calls.values import draw

_MOST_CHANGES = 3
_WORD = re.compile(r"[^\W_]\w*")


@dataclass(frozen=True)
class Slot:
    """A parameter, or a field or an item inside one."""

    path: str  # as the function would write it
    text: str  # its value as an expression; empty if that cannot be written
    hint: str
    changes: tuple[str, ...]  # statements that suit its value


class Argument(NamedTuple):
    lead: str  # nothing, `*`, `**` or its keyword
    name: str
    text: str  # its value, for people


@dataclass(frozen=True)
class Entry:
    """One call that a test made."""

    function: str
    arguments: tuple[Argument, ...]
    slots: tuple[Slot, ...]

    def spelled(self, changes: Sequence[str] = ()) -> str:
        """The call for people. An argument that the changes mention goes by its name."""
        named = {name for each in changes for name in names_in(parse(each) or ast.Pass())}
        receiver = [each.name for each in self.arguments[:1] if each.name in ("self", "cls")]
        given = self.arguments[len(receiver) :]
        shown = (each.lead + (each.name if each.name in named else each.text) for each in given)
        arguments = ", ".join(each for each in shown if each not in ("*()", "**{}"))
        return f"{'.'.join([*receiver, self.function])}({arguments})"


def sets_fields(call: Call) -> bool:
    """Whether it reaches into an argument. Perhaps no caller can bring that state about."""
    return bool(call.test) and not all(path.isidentifier() for path, _ in _targets(call.setup))


def _targets(changes: Iterable[str]) -> Iterator[tuple[str, ast.expr | None]]:
    for node in (node for each in changes if (tree := parse(each)) for node in tree.body):
        match node:
            case ast.Assign([target], value):
                yield ast.unparse(target), value
            case ast.Delete([target]):
                yield ast.unparse(target), None


class Variations:
    """A variation is a call whose setup holds the changes, which run as the function is entered."""

    def __init__(self, versions: Sequence[Callee], neighbours: Neighbours | None) -> None:
        scope = home_scope(versions[0].module, neighbours)
        self._imports, hints = scope.modules.setup, Hints(scope, versions[0].owners)
        self._of_hint = cache(lambda text: hints.shape(parse_expression(text)))
        self._hints = {
            (node.name, each.arg): ast.unparse(each.annotation)
            for node in ast.walk(versions[0].node)
            if isinstance(node, Function)
            for each in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
            if each.annotation
        }
        self._tested = [(path, hints.shape(kind)) for path, kind in type_tests(versions)]
        self._constants = Constants.of(versions)
        self._entries: dict[Call, Entry] = {}
        self._met: tuple[dict[object, None], ...] = tuple({} for _ in versions)
        self._with_met = self._constants.beside(self._met)
        lines = [{*map(str.strip, ast.unparse(each.node).split("\n"))} for each in versions]
        self.names = set(_WORD.findall(" ".join(set.union(*lines))))
        self._changed = set(_WORD.findall(" ".join(lines[0] ^ lines[-1])))

    def add(self, call: Call, entry: Entry) -> None:
        slots = (
            replace(each, hint=self._hints.get((entry.function, each.path), each.hint))
            for each in entry.slots
        )
        self._entries.setdefault(call, replace(entry, slots=(*slots,)))

    def meet(self, version: int, values: Iterable[object]) -> None:
        """Takes the words and numbers that a version was seen to work with."""
        self._met[version].update(dict.fromkeys(values))
        self._with_met = self._constants.beside(self._met)

    def can_vary(self, call: Call) -> bool:
        return bool(self._entry(call).slots)

    def spelled(self, call: Call) -> Call:
        return replace(call, code=self._entry(call).spelled(call.setup))

    def near(self, call: Call, rng: Random) -> Call | None:
        """The call with one more change, or with another value in one that it has."""
        constants = self._with_met if rng.random() < 0.4 else self._constants
        if call.setup and rng.random() < 0.3:
            return nearby(call, constants, rng)
        slots = self._entry(call).slots
        changes = [each for each in call.setup if not each.startswith("from ")]
        for slot in rng.choices(slots, [*map(self._weight, slots)], k=rng.choice((1, 1, 2))):
            if change := self._change(slot, call, constants, rng):
                changes = [e for e in changes if not e.startswith(f"{slot.path} =")] + [change]
        changes = changes[-_MOST_CHANGES:]
        used = set(_WORD.findall(" ".join(changes)))
        imports = [statement for name, statement in self._imports.items() if name in used]
        return replace(call, setup=(*imports, *changes))

    def is_allowed(self, call: Call) -> bool:
        slots = {each.path: each for each in self._entry(call).slots}
        return all(
            is_declared(read(value), shape)
            for path, value in _targets(call.setup)
            if value and path in slots and (shape := self._of_hint(slots[path].hint))
        )

    def _entry(self, call: Call) -> Entry:
        return self._entries[replace(call, setup=())]

    def _weight(self, slot: Slot) -> float:
        last = _WORD.findall(slot.path)[-1:]
        weight = (
            12 if self._changed.intersection(last) else 4 if self.names.intersection(last) else 1
        )
        return weight * (1.5 if slot.path.isidentifier() else 1)

    def _change(self, slot: Slot, call: Call, constants: Constants, rng: Random) -> str:
        shapes = [self._of_hint(slot.hint), *(e for path, e in self._tested if path == slot.path)]
        elsewhere = [
            each.text
            for entry in self._entries.values()
            for each in entry.slots
            if each.path == slot.path and each.text not in ("", slot.text)
        ]
        drawn = [write(draw(each, rng)) for each in shapes if each and not each.is_guess]
        borrowed = [rng.choice(elsewhere)] if elsewhere else []
        own = [slot.text] * 4 if slot.text not in ("", "None") else []
        options = [*own, *drawn, *borrowed, *[""] * min(len(slot.changes), 2)]
        if not options:
            return ""
        if not (text := rng.choice(options)):
            return rng.choice(slot.changes)
        change = replace(call, setup=(f"{slot.path} = {text}",))
        if text == slot.text or rng.random() < 0.5:
            change = nearby(change, constants, rng) or change
        return "" if change.setup[0] == f"{slot.path} = {slot.text}" else change.setup[0]
