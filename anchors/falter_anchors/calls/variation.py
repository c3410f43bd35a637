"""Small changes to a value. The caller checks whether the result is still in the domain."""

import re
from random import Random
from typing import Any

from falter_anchors.calls.literals import is_number, members
from falter_anchors.calls.shapes import COLLECTIONS, Shape, holds
from falter_anchors.calls.values import arrange, draw

_LONGEST = 8  # items; a longer example is cut down


def vary(value: Any, shape: Shape, rng: Random, depth: int = 0) -> Any:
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
            return _string(value, shape, rng)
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
            return arrange(_items(members(value), shape.parts[0], rng, depth), shape)
    return draw(shape, rng, depth)


def _items(items: list[Any], item: Shape, rng: Random, depth: int) -> list[Any]:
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


def _string(text: str, shape: Shape, rng: Random) -> str:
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
