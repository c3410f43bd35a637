"""Describes values without their addresses: exactly for comparing, and briefly for people."""

from __future__ import annotations

import enum
import hashlib
import io
import math
import re
import sys
from collections import deque
from collections.abc import Iterator, Mapping, MappingView, Set
from dataclasses import dataclass
from functools import cached_property, partial
from types import FunctionType
from typing import Any

_DIGITS = 9
_MOST_DEPTH = 60
_MOST_TEXT = 200
_ADDRESS = re.compile(r" at 0x[0-9a-f]+| id='\d+'")  # the second is a mock's
_OBJECT, _PRIVATE = re.compile(r"\w\{"), re.compile(r"'(_\w+)':")


@dataclass
class Yielded:
    """What an iterator gave."""

    items: list[Any]
    is_cut: bool = False

    def __repr__(self) -> str:
        return f"yields {show(self.items)}" + (" and more" if self.is_cut else "")


def key(text: str) -> str:
    if len(text) <= _MOST_TEXT:
        return text
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()


def layout(text: str) -> str:
    """Names the private fields in a canonical text. Objects with other ones cannot be compared."""
    names = sorted(set(_PRIVATE.findall(text)))
    return key(" ".join(["fields", *names])) if _OBJECT.search(text) else ""


def canonical(value: Any, around: tuple[int, ...] = (), is_public: bool = False) -> str:
    """A text that is the same for equal values, and for objects with equal attributes."""
    if value is None or type(value) in (str, bytes):
        return repr(value)
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name or value.value}"
    if isinstance(value, (int, float)):
        return _number(value)
    if isinstance(value, complex):
        return _number(value.real) + (f"+{_number(value.imag)}j" if value.imag else "")
    if isinstance(value, FunctionType) and "<" in value.__qualname__:
        return "<function>"  # an inner function's name is no part of a result
    if is_lazy(value):
        return "<iterator>"  # nor is an iterator's class
    if id(value) in around or len(around) > _MOST_DEPTH:
        return "..."
    around = (*around, id(value))
    inner = partial(canonical, around=around, is_public=is_public)
    if is_numpy(value):
        plain = value.tolist()
        return repr(value) if is_numpy(plain) else inner(plain)
    if isinstance(value, Mapping):
        pairs = (f"{inner(k)}:{inner(v)}" for k, v in value.items())
        return "{" + ",".join(sorted(pairs)) + "}"
    if isinstance(value, Set):
        return "set(" + ",".join(sorted(map(inner, value))) + ")"
    for kind in (list, tuple, deque, MappingView):
        if isinstance(value, kind):
            items: Any = value
            return f"{kind.__name__}({','.join(map(inner, items))})"
    if (fields := attributes(value)) is not None:
        shown = {k: v for k, v in fields.items() if not (is_public and k.startswith("_"))}
        return type(value).__name__ + inner(shown)
    return _represent(value)


def public(value: Any) -> str:
    return canonical(value, is_public=True)


def show(value: Any) -> str:
    return shorten(_readable(value, 0))


def show_error(error: BaseException) -> str:
    try:
        message = _ADDRESS.sub("", str(error))
    except Exception:
        message = ""
    return shorten(f"{type(error).__name__}: {message}" if message else type(error).__name__)


def shorten(text: str) -> str:
    return text if len(text) <= _MOST_TEXT else text[: _MOST_TEXT - 1] + "…"


def is_lazy(value: Any) -> bool:
    return isinstance(value, Iterator) and not isinstance(value, io.IOBase)


def is_numpy(value: Any) -> bool:
    return type(value).__module__ == "numpy" and hasattr(value, "tolist")


def _readable(value: Any, depth: int) -> str:
    text = _represent(value)
    if " object>" not in text or depth > 2:
        return text
    if type(value) in (list, tuple):
        items = ", ".join(_readable(each, depth + 1) for each in value[:10])
        return f"[{items}]" if type(value) is list else f"({items})"
    if (fields := attributes(value)) is None:
        return text
    shown = (f"{name}={_readable(each, depth + 1)}" for name, each in fields.items())
    return f"{type(value).__name__}({', '.join(shown)})"


def _represent(value: Any) -> str:
    try:
        return repr(value) if isinstance(value, str) else _ADDRESS.sub("", repr(value))
    except Exception:
        return f"<{type(value).__name__} object>"


def _number(value: float) -> str:
    if isinstance(value, float):
        if not math.isfinite(value):
            return str(float(value))
        if not (value.is_integer() and abs(value) < 2**53):
            # Rounding to places first makes 1e-17 the zero that it was meant to be.
            value = float(f"{round(float(value), 12):.{_DIGITS}g}")
            if not value.is_integer():
                return repr(value)
    whole = int(value)
    return str(whole) if whole.bit_length() < 1000 else hex(whole)  # decimal takes quadratic time


def attributes(value: Any) -> dict[str, Any] | None:
    """Its attributes, or None where the `repr` says more: a library's are often caches."""
    kind: Any = type(value)
    if isinstance(value, (type, str, BaseException, Iterator)) or kind.__module__ == "builtins":
        return None
    home = str(getattr(sys.modules.get(kind.__module__), "__file__", ""))
    if kind.__repr__ is not object.__repr__ and not home.startswith(sys.path[0]):
        return None
    return fields_of(value)


def fields_of(value: Any) -> dict[str, Any]:
    """Without cached properties, which no caller can tell to be filled or not."""
    kind = type(value)
    own = getattr(value, "__dict__", {}).items()
    fields = {k: v for k, v in own if not isinstance(getattr(kind, str(k), None), cached_property)}
    for base in kind.__mro__:
        slots = vars(base).get("__slots__", ())
        for name in [slots] if isinstance(slots, str) else slots:
            if not name.startswith("__") and hasattr(value, name):
                fields[name] = getattr(value, name)
    return fields
