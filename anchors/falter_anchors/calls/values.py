"""Ordinary values of a shape, the values at its edges, and small changes to a value."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import Any

from falter_anchors.calls.callee import Parameter, write_arguments
from falter_anchors.calls.literals import Expression, is_number, members, write
from falter_anchors.calls.shapes import BOOL, COLLECTIONS, NONE, Shape, holds

_WORDS = ("a", "b", "ab", "abc", "aab", "aba", "cat", "Cat", "hello", "level", "banana", "Zoo")
_PHRASES = (
    "hello world",
    "a b c",
    "The cat sat",
    "to be or to go",
    "a1b2",
    "12",
    "Hi, you!",
    "a_b",
)
_FRACTIONS = (0.0, 0.5, 0.5, 0.25, 0.75, 0.1)
_LONGEST = 8  # items; a longer example is cut down


def draw(shape: Shape, rng: Random, depth: int = 0) -> Any:
    """Draws a small value, nearly always within the shape's domain."""
    match shape.kind:
        case "choice":
            return rng.choice(shape.pool)
        case "union":
            weights = [1 if each == NONE else 4 for each in shape.parts]
            return draw(rng.choices(shape.parts, weights)[0], rng, depth)
        case "int" | "float":
            return _number(shape, rng)
        case "str":
            attempts = (_string(shape, rng, depth) for _ in range(8))
            fallback = rng.choice(shape.pool or _WORDS)
            return next((each for each in attempts if holds(each, shape)), fallback)
        case "bytes":
            return rng.choice([*shape.pool, *(each.encode() for each in _WORDS)])
        case "object":
            values = draw_arguments(shape.parameters, shape.parts, rng, depth + 1)
            # By name, it means the same in a revision whose fields are in another order.
            arguments = write_arguments(shape.parameters, values, by_name=len(values) > 1)
            return Expression(f"{shape.maker}({arguments})")
        case "record":
            return arrange([draw(each, rng, depth + 1) for each in shape.parts], shape)
        case "fields":
            parts = zip(shape.pool, shape.parts, strict=True)
            return {key: draw(part, rng, depth + 1) for key, part in parts}
    length = _length(shape, rng, depth)
    item = shape.parts[0]
    if shape.kind == "dict":
        keys = [draw(item, rng, depth + 1) for _ in range(min(length, 3))]
        return {k: draw(shape.parts[1], rng, depth + 1) for k in keys if _is_hashable(k)}
    if item.kind not in ("int", "float", "str") and item != BOOL:
        length = max(min(length, rng.randint(2, 3)), int(shape.low or 0))
    if shape.is_rectangular and item.kind in COLLECTIONS:
        width = length if shape.is_square else _length(item, rng, depth + 1)
        item = replace(item, low=width, high=width)
    items = [draw(item, rng, depth + 1) for _ in range(length)]
    if length > 2 and rng.random() < 0.3:
        items[rng.randrange(length)] = rng.choice(items)  # ties expose many faults
    return arrange(items, shape)


def draw_arguments(
    parameters: Sequence[Parameter], shapes: Sequence[Shape], rng: Random, depth: int = 0
) -> dict[str, Any]:
    """Gives about one optional argument a call, since defaults are the likeliest to be valid."""
    chance = 1 / (1 + depth + sum(not each.is_required for each in parameters))
    return {
        each.name: draw(shape, rng, depth)
        for each, shape in zip(parameters, shapes, strict=True)
        if each.is_required
        or (each.name[0] != "_" and rng.random() < (0.8 if each.passing == "*" else chance))
    }


def arrange(items: Sequence[Any], shape: Shape) -> Any:
    """The collection of these items, in the order and of the type that the shape asks for."""
    if shape.is_distinct:
        items = list({write(each): each for each in items}.values())
    if shape.is_sorted:
        with suppress(TypeError):
            items = sorted(items)
    if shape.kind == "set":
        return set(filter(_is_hashable, items))
    return list(items) if "list" in (shape.kind, shape.maker) else tuple(items)


def _is_hashable(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return True


def _length(shape: Shape, rng: Random, depth: int) -> int:
    length = rng.choice((1, 2, 2, 3, 3) if depth else (1, 2, 3, 3, 4, 4, 5, 5, 6, 7))
    return int(max(shape.low or 0, min(length, length if shape.high is None else shape.high)))


def _number(shape: Shape, rng: Random) -> float:
    if shape.pool and rng.random() < 0.25:
        value: float = rng.choice(shape.pool)
    elif shape.low is not None and shape.high is not None:
        value = round(rng.uniform(shape.low, shape.high), 0 if shape.kind == "int" else 2)
    else:
        # Seldom over 20, where a function that takes exponential time would be stopped.
        reach = rng.choice((5, 5, 9, 9, min(max(shape.reach, 18), 30), shape.reach))
        value = rng.randint(int(shape.low or 0), int(shape.low or 0) + reach)
        value += rng.choice(_FRACTIONS) if shape.kind == "float" else 0
        value = max(value, shape.low or 0) * (
            -1 if shape.low is None and rng.random() < 0.25 else 1
        )
    return int(value) if shape.kind == "int" else float(value) + 0.0


def _string(shape: Shape, rng: Random, depth: int) -> str:
    roll = rng.random()
    if shape.pool and roll < 0.3:
        return str(rng.choice(shape.pool))
    if not shape.alphabet:
        if shape.pool and roll < 0.5:
            return "".join(rng.choice((*shape.pool, "a", "b")) for _ in range(rng.randint(2, 4)))
        return rng.choice(_WORDS if depth or roll < 0.7 else _PHRASES)
    if shape.is_balanced or (set(shape.alphabet) <= set("()[]{}") and roll < 0.6):
        pairs = [each for each in ("()", "[]", "{}") if each[0] in shape.alphabet] or [""]
        text = ""
        for _ in range(rng.randint(1, 4)):
            at = rng.randint(0, len(text))
            text = text[:at] + rng.choice(pairs) + text[at:]
        return text
    # Few letters, so that some repeat.
    letters = [*rng.choices("".join(shape.pool) or shape.alphabet, k=3), rng.choice(shape.alphabet)]
    return "".join(rng.choices(letters, k=_length(shape, rng, depth)))


def edges(value: Any, shape: Shape, rng: Random) -> Iterator[Any]:
    """Values of the same type that may be outside the domain, the most telling first."""
    if shape.kind == "union":
        yield from [None] * (NONE in shape.parts)
        for part in shape.parts:
            yield from edges(value if holds(value, part) else draw(part, rng), part, rng)
    elif shape.kind in ("int", "float") and isinstance(value, int | float):
        yield from map(int if shape.kind == "int" else float, (0, 1, -1, 2, -3))
    elif shape.kind == "str" and isinstance(value, str):
        yield from ("", value[:1], value.swapcase(), value[:1] * 3, f" {value} ", value[::-1])
    elif shape.kind == "bytes":
        yield from (b"", b"\x00", b"\xff")
    elif shape.kind == "dict" and isinstance(value, dict):
        yield from ({}, dict(list(value.items())[:1]), dict(reversed(value.items())))
    elif shape.kind == "record" and isinstance(value, list | tuple):
        for at, part in enumerate(shape.parts[: len(value)]):
            for edge in list(edges(value[at], part, rng))[:2]:
                yield type(value)([*value[:at], edge, *value[at + 1 :]])
    elif shape.kind in COLLECTIONS and isinstance(value, list | tuple | set):
        items, kind = members(value), type(value)
        yield from map(kind, ([], items[:1], items[::-1], items[:1] * 3))
        if items and all(type(each) in (int, float) for each in items):
            mixed = [-each if at % 2 else each for at, each in enumerate(items)]
            yield from map(kind, (mixed, [-abs(each) for each in items], [*items, items[0] * 0]))
        elif items:
            for edge in list(edges(items[0], shape.parts[0], rng))[:3]:
                yield kind([edge, *items[1:]])
        yield kind(rng.sample(items, len(items)))


def vary(value: Any, shape: Shape, rng: Random, depth: int = 0) -> Any:
    """Changes a value a little. The caller checks whether it is still in the domain."""
    if shape.kind == "union":
        shape = next((each for each in shape.parts if holds(value, each)), shape)
    if rng.random() < 0.2 or not holds(value, shape):
        return draw(shape, rng, depth)
    match shape.kind:
        case "int" | "float":
            step = rng.choice((1, -1, 2, -2) if shape.kind == "int" else (0.5, -0.5, 1.0, -0.1))
            options = (value + step, value + step, value // 2, draw(shape, rng), draw(shape, rng))
            changed = round(rng.choice(options), 6)
            return changed if holds(changed, shape) else draw(shape, rng)
        case "str":
            return _vary_string(value, shape, rng)
        case "record" if value:
            items, at = list(value), rng.randrange(len(value))
            items[at] = vary(items[at], shape.parts[at], rng, depth + 1)
            return arrange(items, shape)
        case "fields" if value:
            at = rng.randrange(len(shape.pool))
            key = shape.pool[at]
            return {**value, key: vary(value[key], shape.parts[at], rng, depth + 1)}
        case "dict" if value:
            key = rng.choice(list(value))
            return rng.choice(
                (
                    {**value, key: vary(value[key], shape.parts[1], rng, depth + 1)},
                    {**value, key: rng.choice(list(value.values()))},
                    {k: v for k, v in value.items() if k != key},
                    {**draw(shape, rng, depth + 1), **value},
                )
            )
        case kind if kind in COLLECTIONS and value:
            return arrange(_vary_items(members(value), shape.parts[0], rng, depth), shape)
    return draw(shape, rng, depth)


def _vary_items(items: list[Any], item: Shape, rng: Random, depth: int) -> list[Any]:
    if len(items) > _LONGEST:
        start = rng.randrange(len(items) - _LONGEST)
        items = items[start : start + rng.randint(3, _LONGEST)]
    at = rng.randrange(len(items))
    if rng.random() < 0.4:
        items[at] = vary(items[at], item, rng, depth + 1)
        return items
    if all(map(is_number, items)) and rng.random() < 0.15:
        items[at] = rng.choice((min, max))(items)
        return items
    return _rearrange(items, draw(item, rng, depth + 1), rng)


def _rearrange(items: list[Any], new: Any, rng: Random) -> list[Any]:
    at = rng.randrange(len(items))
    return rng.choice(
        (
            items[:at] + items[at + 1 :],
            items[: at + 1],
            items[at:],
            items[::-1],
            rng.sample(items, len(items)),
            [*items[:at], items[at], *items[at:]],
            [*items[:at], rng.choice(items), *items[at + 1 :]],
            [*items[:at], new, *items[at + 1 :]],
            [*items, new],
            [new, *items],
        )
    )


def _vary_string(text: str, shape: Shape, rng: Random) -> str:
    if not text:
        return str(draw(shape, rng))
    roll = rng.random()
    numbers = list(re.finditer(r"\d{1,9}", text))
    if numbers and roll < 0.4 and not set(text) <= set("01"):
        found = rng.choice(numbers)
        number = max(0, int(found[0]) + rng.choice((-3, -2, -1, 1, 2, 5)))
        width = len(found[0]) if found[0].startswith("0") else 0
        return f"{text[: found.start()]}{number:0{width}}{text[found.end() :]}"
    separator = next((each for each in (", ", " ", ",", "_") if each in text), None)
    if separator and roll < 0.7:
        words = [word for each in shape.pool for word in each.split(separator)] or ["a"]
        return separator.join(_rearrange(text.split(separator)[:_LONGEST], rng.choice(words), rng))
    if roll > 0.9:
        at = rng.choice((0, len(text) - 1, rng.randrange(len(text))))
        return text[:at] + text[at].swapcase() + text[at + 1 :]
    letter = rng.choice(rng.choice((text, shape.alphabet or text)))
    return "".join(_rearrange(list(text), letter, rng))
