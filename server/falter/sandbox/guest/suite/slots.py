"""The places in a call's arguments that could hold something else: parameters, fields and items."""

from __future__ import annotations

import enum
import inspect
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import PurePath
from types import ModuleType
from typing import Any, Callable, NamedTuple

from ..values import fields_of

_MOST_SLOTS, _MOST_DEPTH, _MOST_ITEMS, _MOST_FIELDS = 80, 4, 4, 24
_CONTAINER = re.compile(r"(?<!Optional)(?<!Union)\[")


class _Place(NamedTuple):
    path: str  # as the function would write it
    value: Any
    hint: str = ""
    depth: int = 0
    is_fixed: bool = False  # only what lies inside it can change


def slots_of(
    given: dict[str, Any], names: set[str], write: Callable[[Any], str]
) -> list[dict[str, Any]]:
    """`names` are the attributes that the function uses. `write` gives source text, or nothing."""
    places = [_Place(name, e, is_fixed=name in ("self", "cls")) for name, e in given.items()]
    entered = set()
    for place in places:
        if place.depth < _MOST_DEPTH and id(place.value) not in entered:
            entered.add(id(place.value))
            with suppress(Exception):
                places += islice(_inside(place, names, write), _MOST_SLOTS - len(places))
    return [
        {
            "path": each.path,
            "text": write(each.value),
            "hint": each.hint,
            "changes": [*_changes(each, write), *_swaps(each, places)],
        }
        for each in places
        if not each.is_fixed
    ]


def _inside(place: _Place, names: set[str], write: Callable[[Any], str]) -> Iterator[_Place]:
    path, value, depth = place.path, place.value, place.depth + 1
    if isinstance(value, (list, tuple, dict)) and not write(value):
        keys = [*value] if isinstance(value, dict) else range(len(value))
        for key in (each for each in keys[:_MOST_ITEMS] if write(each)):
            yield _Place(f"{path}[{write(key)}]", value[key], "", depth, isinstance(value, tuple))
    elif _is_object(value):
        fields = _fields(value)
        used = [each for each in fields if each in names or each.lstrip("_") in names]
        # The function's helpers use others, but only the nearest are worth a try.
        others = [each for each in fields if each not in used and (depth == 1 or each[0] != "_")]
        for name in [*used, *others * (depth <= 2)][:_MOST_FIELDS]:
            yield _Place(f"{path}.{name}", fields[name], _hint(type(value), name), depth)


def _is_object(value: Any) -> bool:
    is_code = isinstance(value, (type, ModuleType, enum.Enum, PurePath)) or inspect.isroutine(value)
    return not is_code and type(value).__module__.partition(".")[0] not in ("builtins", "logging")


def _fields(value: Any) -> dict[str, Any]:
    is_mock = "mock" in type(value).__module__
    return {
        name: each
        for name, each in fields_of(value).items()
        if name.isidentifier() and not name.startswith(("_", "method_calls") if is_mock else "__")
    }


def _hint(kind: type, name: str) -> str:
    """That of a field, or of the constructor's parameter that it is named after."""
    for base in kind.__mro__:
        for owner in (base, vars(base).get("__init__")):
            with suppress(Exception):
                hints = owner.__annotations__
                hint = hints[name] if name in hints else hints[name.lstrip("_")]
                return hint if isinstance(hint, str) else inspect.formatannotation(hint)
    return ""


def _changes(place: _Place, write: Callable[[Any], str]) -> Iterator[str]:
    """Those that no change of a literal would make."""
    path, value, others = place.path, place.value, []
    if isinstance(value, enum.Enum):
        others = [write(each) for each in islice(type(value), _MOST_FIELDS) if each is not value]
    elif isinstance(value, PurePath):
        others = [f"{path}.parent", f"{path} / 'a'"]
    elif type(value) in (list, tuple) and value:
        others = [f"{path}{each}" for each in ("[1:]", "[:-1]", "[:0]", "[::-1]", " * 2")]
    elif isinstance(value, dict):
        yield from (f"del {path}[{key}]" for key in map(write, islice(value, _MOST_ITEMS)) if key)
    yield from (f"{path} = {each}" for each in others if each)


def _swaps(place: _Place, places: list[_Place]) -> list[str]:
    """Another object of the call, of the same class or of one that the hint names."""
    named = () if _CONTAINER.search(place.hint) else re.findall(r"\w+", place.hint)
    fitting = (
        each
        for each in places
        if each.value is not place.value and _is_object(each.value)
        if type(each.value) is type(place.value) or type(each.value).__name__ in named
        if not place.path.startswith(each.path)  # which would make a cycle
    )
    return [f"{place.path} = {each.path}" for each in islice(fitting, 2)]
