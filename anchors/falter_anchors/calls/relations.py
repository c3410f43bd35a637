"""What ties one argument to another, such as `n` being the length of `xs`."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from random import Random
from typing import Any, Literal, get_args

from falter_anchors.calls.callee import Callee
from falter_anchors.calls.literals import is_number
from falter_anchors.calls.shapes import SEQUENCES, Shape

# Each reads "the first is ... the second". The strongest come first.
Tie = Literal["length", "last index", "width", "as long as", "index", "count", "item", "at most"]
_RANGES = ("lo hi", "low high", "start end", "start stop", "left right", "l r", "lower upper")


@dataclass(frozen=True)
class Relation:
    first: str
    tie: Tie
    second: str

    def holds(self, values: Mapping[str, Any]) -> bool:
        if self.first not in values or self.second not in values:
            return True
        one, other = values[self.first], values[self.second]
        if self.tie == "at most":
            return is_number(one) and is_number(other) and one <= other
        if not isinstance(other, str | list | tuple):
            return False
        if self.tie == "as long as":
            return isinstance(one, str | list | tuple) and len(one) == len(other)
        if self.tie == "item":
            return (isinstance(one, str) or not isinstance(other, str)) and one in other
        return type(one) is int and one in self._numbers(other)

    def mend(self, values: dict[str, Any], rng: Random) -> None:
        if self.holds(values):
            return
        one, other = values[self.first], values[self.second]
        if self.tie == "at most":
            if is_number(one) and is_number(other):
                values[self.first], values[self.second] = other, one
        elif not isinstance(other, str | list | tuple):
            return
        elif self.tie == "as long as":
            if isinstance(one, str | list | tuple):
                values[self.first], values[self.second] = one[: len(other)], other[: len(one)]
        elif options := other if self.tie == "item" else self._numbers(other):
            values[self.first] = rng.choice(options)

    def _numbers(self, other: Sequence[Any]) -> Sequence[int]:
        if self.tie == "width":
            return [len(row) for row in other[:1] if isinstance(row, list | tuple)]
        length = len(other)
        return {
            "length": [length],
            "last index": [length - 1],
            "index": range(length),
            "count": range(1, length + 1),
        }[self.tie]


def shared_by(examples: Sequence[Mapping[str, Any]]) -> list[Relation]:
    found = []
    for first, second in permutations(examples[0], 2):
        given = [each for each in examples if first in each and second in each]
        for tie in get_args(Tie):
            relation = Relation(first, tie, second)
            if _is_evident(relation, given) and all(map(relation.holds, given)):
                found.append(relation)
                break
    # An argument that is fixed by one sequence is not also bounded by another.
    exact = ("length", "last index", "width")
    fixed = {each.first for each in found if each.tie in exact}
    kept = [r for r in found if r.tie in exact or not {r.first, r.second} & fixed]
    return sorted(kept, key=lambda each: each.tie != "as long as")


def _is_evident(relation: Relation, examples: Sequence[Mapping[str, Any]]) -> bool:
    """Whether the examples can vouch for a relation. One satisfies many by chance."""
    if relation.tie in ("item", "at most", "last index"):
        return len(examples) > 1 or _is_range(relation.first, relation.second)
    if relation.tie == "as long as":
        return relation.first < relation.second
    if relation.tie in ("index", "count"):
        is_value = re.search(r"^(x|val|value|target|item|elem\w*|key)$", relation.first)
        return not is_value
    return True


def _is_range(first: str, second: str) -> bool:
    is_bounds = "min" in first and first.replace("min", "max") == second
    return is_bounds or f"{first} {second}".lower() in _RANGES


def suggested(callee: Callee, shapes: Mapping[str, Shape], prose: str) -> Iterator[Relation]:
    """The relations that names, the body and the docstring suggest, where there is no example."""
    body = "\n".join(map(ast.unparse, callee.node.body))
    sequences = [name for name, shape in shapes.items() if shape.kind in SEQUENCES]
    numbers = [name for name, shape in shapes.items() if shape.kind in ("int", "float")]
    for first, second in permutations(sequences, 2):
        indexes = [set(re.findall(rf"\b{each}\[(\w+)\]", body)) for each in (first, second)]
        is_said = re.search(r"(same|equal) (length|size)", prose)
        if first < second and (is_said or indexes[0] & indexes[1]):
            yield Relation(first, "as long as", second)
    whole = [name for name in numbers if shapes[name].kind == "int"]
    sizes = [n for n in whole if re.fullmatch(r"(?i)[nm]\d?|(\w+_)?(size|len|length)", n)]
    for name in whole if sequences else ():
        place = sizes.index(name) if name in sizes else 0
        other = sequences[place if len(sizes) == len(sequences) else 0]
        is_walked = re.search(rf"range\(.*\b{name}\b|< {name}\b", body) and f"{other}[" in body
        if name in sizes and is_walked and f"len({other})" not in body:
            yield Relation(name, "length", other)
        elif re.fullmatch(r"i|j|idx|index|pos|position|lo|hi|low|high|left|right|start", name):
            yield Relation(name, "index", other)
        elif name.lower() == "k" or name in sizes:
            yield Relation(name, "count", other)
    for first, second in permutations(numbers, 2):
        if _is_range(first, second):
            yield Relation(first, "at most", second)
