"""Shapes learned from example values: what all of them evidently share is kept."""

import math
import re
import string
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from falter_anchors.calls.literals import is_number, members, write
from falter_anchors.calls.shapes import BOOL, ITEM, Shape, is_balanced, is_sorted

_LETTERS_FOR_ANY = 7  # so many different letters mean text, and fewer may mean a code


def learn(values: Sequence[Any], is_item: bool = False) -> Shape:
    groups: dict[str, list[Any]] = {}
    for value in values:
        groups.setdefault(_type_of(value), []).append(value)
    if len(groups) == 1 and not is_item and (apart := _by_item_type(values)):
        groups = apart
    if len(groups) != 1:
        parts = tuple(learn(group, is_item) for group in groups.values())
        return Shape("union", parts) if parts else ITEM
    match values[0]:
        case bool():
            return BOOL
        case int() | float():
            return _numbers(values)
        case str():
            return _strings(values)
        case bytes():
            return Shape("bytes", pool=_distinct(values), low=_shortest(values))
        case dict():
            return _dicts(values)
        case list() | tuple() | set():
            return _collections(values, is_item)
    return Shape("choice", pool=_distinct(values))


def _type_of(value: Any) -> str:
    return "number" if is_number(value) else type(value).__name__


def _by_item_type(values: Sequence[Any]) -> dict[str, list[Any]]:
    """Groups collections by what they hold, so that no list of numbers and words is made up."""
    groups: dict[str, list[Any]] = {}
    for value in values if isinstance(values[0], list | tuple | set) else ():
        leaves = members(value)
        while leaves and all(isinstance(each, list | tuple) for each in leaves):
            leaves = [leaf for each in leaves for leaf in each]
        types = " ".join(sorted(set(map(_type_of, leaves))))
        groups.setdefault(types, []).append(value)
    if len(groups) > 1 and (empty := groups.pop("", None)):
        next(iter(groups.values())).extend(empty)
    return groups if len(groups) > 1 else {}


def _distinct(values: Sequence[Any]) -> tuple[Any, ...]:
    return tuple({write(each): each for each in values}.values())


def _shortest(values: Sequence[Any]) -> int:
    return min(2, *map(len, values))


def _numbers(values: Sequence[float]) -> Shape:
    finite = [each for each in values if isinstance(each, int) or math.isfinite(each)] or [1.0]
    least, most = min(finite), max(finite)
    is_whole = all(isinstance(each, int) for each in values)
    low: float | None = None if least < 0 else 0 if least == 0 else 1 if is_whole else 0.01
    is_unit = low is not None and most <= 1 and len(values) >= (5 if is_whole else 2)
    return Shape(
        "int" if is_whole else "float",
        pool=_distinct(finite),
        low=min(low, least) if low is not None else None,
        high=1 if is_unit else None,
        reach=max(10, int(min(max(most, -least), 10**12)) + 3),
    )


def _strings(values: Sequence[str]) -> Shape:
    seen = set("".join(values))
    alphabet = set(seen)
    for family in (string.ascii_lowercase, string.ascii_uppercase):
        if seen & set(family) and sum(map(str.isalpha, seen)) >= _LETTERS_FOR_ANY:
            alphabet |= set(family)
    if seen & set("23456789"):
        alphabet |= set(string.digits)
    lengths = set(map(len, values))
    is_fixed = len(lengths) == 1 and (lengths == {1} or len(set(values)) >= 3)
    return Shape(
        "str",
        pool=_distinct(values),
        low=min(lengths) if is_fixed else min(1, *lengths),
        high=min(lengths) if is_fixed else None,
        alphabet="".join(sorted(alphabet)),
        pattern=_pattern([each for each in values if each]),
        is_balanced=bool(seen & set("([{")) and all(map(is_balanced, values)),
    )


def _pattern(values: Sequence[str]) -> str:
    """The layout of a date or an address, or else tidy spacing."""
    layouts = {
        "".join(
            r"\d+" if run.isdigit() else r"[^\W\d_]+" if run.isalpha() else re.escape(run)
            for run in re.findall(r"\d+|[^\W\d_]+|.", value, re.DOTALL)
        )
        for value in values
    }
    if len(layouts) == 1 and re.search(r"\w[-/:.@]\w|\d [-+*/] \d", values[0]):
        return f"(?:{layouts.pop()})?"
    tidy = r"(?:\S+(?: \S+)*)?"
    return tidy if values and all(re.fullmatch(tidy, each) for each in values) else ""


def _dicts(values: Sequence[dict[Any, Any]]) -> Shape:
    keys = tuple(values[0])
    is_mixed = len({type(each) for each in values[0].values()}) > 1
    if keys and all(set(each) == set(keys) for each in values) and (is_mixed or len(values) > 1):
        return Shape("fields", tuple(learn([each[k] for each in values]) for k in keys), pool=keys)
    parts = (
        learn([key for each in values for key in each], is_item=True),
        learn([item for each in values for item in each.values()], is_item=True),
    )
    return Shape("dict", parts, low=min(1, _shortest(values)))


def _collections(values: Sequence[Any], is_item: bool) -> Shape:
    kind = type(values[0]).__name__
    lengths = set(map(len, values))
    if kind != "set" and len(lengths) == 1 and _are_records(values, is_item):
        places = tuple(learn(place, is_item=True) for place in zip(*values, strict=True))
        is_range = len(places) == 2 and len(values) > 1 and all(map(is_sorted, values))
        return Shape("record", places, maker=kind, is_sorted=is_range)
    items = [item for each in values for item in members(each)]
    has_rows = bool(items) and all(isinstance(each, list | tuple) for each in items)
    is_table = has_rows and all(len(set(map(len, each))) <= 1 for each in values)
    is_square = is_table and all(len(each[0]) == len(each) for each in values if each)
    # People write 1, 2, 3 without meaning anything by it, so one sorted example is no evidence.
    is_ordered = sum(len(each) > 2 for each in values) > 1 and all(map(is_sorted, values))
    shape = Shape(
        "list" if kind == "list" else "tuple" if kind == "tuple" else "set",
        (learn(items, is_item=not is_square or isinstance(items[0], tuple)),),
        low=_shortest(values),
        is_sorted=is_ordered and kind != "set",
        is_rectangular=is_table,
    )
    return replace(shape, is_square=is_square and shape.parts[0].kind != "record")


def _are_records(values: Sequence[Any], is_item: bool) -> bool:
    length = len(values[0])
    columns = [{type(each) for each in place} for place in zip(*values, strict=True)]
    is_mixed = any(each != columns[0] for each in columns) and not all(map(is_number, values[0]))
    if isinstance(values[0], tuple):
        is_short = length == 2 or (is_item and length <= 4)
        return length > 1 and (is_short or (is_mixed and length <= 5))
    is_regular = all(len(each) == 1 for each in columns)
    return is_item and len(values) > 1 and (length == 2 or (is_mixed and is_regular))
