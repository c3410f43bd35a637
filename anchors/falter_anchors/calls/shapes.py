"""What an argument may be: a type, narrowed by what is known of its domain."""

import ast
import re
from dataclasses import dataclass
from typing import Any, Literal

from falter_anchors.calls.callee import Parameter, bind_call, last_name
from falter_anchors.calls.literals import Expression, is_number, parse_expression, read, write

Kind = Literal[
    "int", "float", "str", "bytes", "list", "tuple", "set", "dict",
    "record",  # a tuple or list of fixed length, with a shape for each place
    "fields",  # a dict with the keys in `pool`, and a shape for each
    "choice",  # one of `pool`
    "union",
    "object",  # made by calling `maker`, with a shape for each of `parameters`
]  # fmt: skip
SEQUENCES = ("str", "bytes", "list", "tuple")
COLLECTIONS = ("list", "tuple", "set")


@dataclass(frozen=True)
class Shape:
    kind: Kind
    parts: tuple["Shape", ...] = ()  # the item; key and value; each place; or each alternative
    pool: tuple[Any, ...] = ()  # values worth trying
    # Bounds on a number, or on a length.
    low: float | None = None
    high: float | None = None
    reach: int = 12  # how large an ordinary number gets
    alphabet: str = ""  # empty for any
    pattern: str = ""  # a regular expression that a string matches
    is_sorted: bool = False
    is_distinct: bool = False
    is_balanced: bool = False  # brackets
    is_rectangular: bool = False
    is_square: bool = False
    is_open: bool = False  # a union with more alternatives than we can make
    is_guess: bool = False
    maker: str = ""  # for a record, "list" or "tuple"
    parameters: tuple[Parameter, ...] = ()

    @property
    def has_guess(self) -> bool:
        return self.is_guess or any(part.has_guess for part in self.parts)


INT = Shape("int", low=1)
ITEM = Shape("int")  # in a collection, zero and negative numbers are ordinary
FLOAT = Shape("float", low=0.1)
TEXT = Shape("str", low=1)
BOOL = Shape("choice", pool=(True, False))
NONE = Shape("choice", pool=(None,))


def many(item: Shape, kind: Kind = "list") -> Shape:
    item = ITEM if item == INT else Shape("float") if item == FLOAT else item
    is_table = item.kind == "list" and item.parts[0].kind in ("int", "float")
    return Shape(kind, (item,), low=1, is_rectangular=is_table)


def mapping(key: Shape, value: Shape) -> Shape:
    return Shape("dict", (key, value), low=1)


def one_of(*expressions: str, is_guess: bool = False) -> Shape:
    return Shape("choice", pool=tuple(map(Expression, expressions)), is_guess=is_guess)


def has_type(value: Any, shape: Shape) -> bool:
    """Whether a value has the shape's type. A list will do for a tuple, and an int for a float."""
    if isinstance(value, Expression) or shape.is_guess or shape.is_open or shape.kind == "object":
        return True
    match shape.kind:
        case "union":
            return any(has_type(value, part) for part in shape.parts)
        case "int" | "float":
            return isinstance(value, int | float)
        case "str" | "bytes":
            return type(value).__name__ == shape.kind
        case "dict" | "fields":
            return isinstance(value, dict)
        case "choice":
            return any(isinstance(each, Expression) or each == value for each in shape.pool)
    return isinstance(value, list | tuple | set | dict) or (
        isinstance(value, str) and shape.parts[0].kind != "int"
    )


def is_declared(value: Any, shape: Shape) -> bool:
    """Whether it keeps to what a hint spells out, at any depth: types, literals and keys."""
    if shape.is_guess or shape.is_open:
        return True
    if isinstance(value, Expression):
        node = parse_expression(write(value))
        if shape.kind == "union":
            return all(is_declared(value, each) for each in shape.parts)
        if not (isinstance(node, ast.Call) and last_name(node) == shape.maker.rpartition(".")[2]):
            return True
        bound = bind_call(shape.parameters, node) or {}
        given = zip((bound.get(each.name) for each in shape.parameters), shape.parts, strict=True)
        return all(is_declared(read(e), part) for e, part in given if isinstance(e, ast.expr))
    match shape.kind, value:
        case "choice", _:
            return has_type(value, shape)
        case "int" | "float" | "str" | "bytes", _:
            return value is None or has_type(value, shape)  # as in `name: str = None`
        case "union", _:
            return any(has_type(value, e) and is_declared(value, e) for e in shape.parts)
        case "fields", dict():
            has_keys = set(value) == set(shape.pool)
            return has_keys and all(map(is_declared, map(value.get, shape.pool), shape.parts))
        case "dict", dict():
            keys, values = shape.parts
            return all(is_declared(k, keys) and is_declared(v, values) for k, v in value.items())
        case "record", list() | tuple():
            return len(value) == len(shape.parts) and all(map(is_declared, value, shape.parts))
        case "list" | "tuple" | "set", list() | tuple() | set():
            return all(is_declared(each, shape.parts[0]) for each in value)
    return True


def holds(value: Any, shape: Shape) -> bool:
    """Whether the value is within the shape's domain."""
    match shape.kind:
        case "choice":
            return write(value) in map(write, shape.pool)
        case "union":
            return any(holds(value, part) for part in shape.parts)
        case "object":
            return isinstance(value, Expression)
        case "int" | "float":
            is_typed = type(value) is int or (shape.kind == "float" and is_number(value))
            return is_typed and _within(value, shape)
        case "record":
            is_typed = isinstance(value, list | tuple) and len(value) == len(shape.parts)
            return is_typed and all(map(holds, value, shape.parts)) and _is_arranged(value, shape)
        case "fields":
            is_typed = isinstance(value, dict) and set(value) == set(shape.pool)
            return is_typed and all(map(holds, map(value.get, shape.pool), shape.parts))
    if type(value).__name__ != shape.kind or not _within(len(value), shape):
        return False
    match shape.kind:
        case "bytes":
            return True
        case "str":
            return (
                (not shape.alphabet or set(value) <= set(shape.alphabet))
                and (not shape.pattern or bool(re.fullmatch(shape.pattern, value)))
                and (not shape.is_balanced or is_balanced(value))
            )
        case "dict":
            keys, values = shape.parts
            return all(holds(k, keys) and holds(v, values) for k, v in value.items())
    return all(holds(each, shape.parts[0]) for each in value) and _is_arranged(value, shape)


def _within(number: float, shape: Shape) -> bool:
    return (shape.low is None or number >= shape.low) and (
        shape.high is None or number <= shape.high
    )


def _is_arranged(items: Any, shape: Shape) -> bool:
    return (
        (not shape.is_sorted or is_sorted(items))
        and (not shape.is_distinct or len(set(map(write, items))) == len(items))
        and (not shape.is_rectangular or len(set(map(len, items))) <= 1)
        and (not shape.is_square or all(len(row) == len(items) for row in items))
    )


def is_sorted(items: Any) -> bool:
    try:
        return list(items) == sorted(items)
    except TypeError:
        return False


def is_balanced(text: str) -> bool:
    brackets = re.sub(r"[^()\[\]{}]", "", text)
    while (fewer := re.sub(r"\(\)|\[\]|\{\}", "", brackets)) != brackets:
        brackets = fewer
    return not brackets
