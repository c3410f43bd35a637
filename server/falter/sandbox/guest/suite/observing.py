"""Follows one of a test's calls of the function to its end, whatever its arguments are."""

from __future__ import annotations

import dis
import inspect
import random
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from types import FrameType
from typing import Any

from .. import values
from ..attempt import is_deliberate
from ..reaching import USES_CHANCE
from .tracing import Tracer
from .verdicts import Fields

_MOST_ITEMS, _MOST_VALUES, _LONGEST_WORD = 40, 120, 30
_STAMP = re.compile(r"\d{9,}|\d+\.\d{4,}|[0-9a-f-]{32,36}|datetime\([\d, ]+")
_CHANCE = random.getstate  # bound now, since a test may patch `random`


class Keys:
    """Leaves out what differs between two runs of one test: its folders, and a mock's id."""

    def __init__(self, request: dict[str, Any]) -> None:
        folders = map(re.escape, (request["root"], request["scratch"]))
        self._varying = re.compile("|".join([*folders, r"pytest-\d+", r" id='\d+'"]))

    def of(self, text: str) -> str:
        return values.key(self._varying.sub("", text))

    def of_arguments(self, given: dict[str, Any]) -> str:
        """Also without what looks like a time or an id, which the call may well not use."""
        return self.of(_STAMP.sub("", values.public([*given.values()])))


class Observation:
    def __init__(self, frame: FrameType, tracer: Tracer, keys: Keys) -> None:
        self._frame, self._tracer, self._keys = frame, tracer, keys
        self._given = parameters_of(frame)
        self._before = {path: _both_keys(each) for path, each in self._parts()}
        self._chance = _CHANCE()
        self._visited: set[int] = set()
        self.yielded: list[Any] = []
        self._value: Any = None
        self.error: BaseException | None = None  # the latest, which may have been handled

    def see(self, frame: FrameType, event: str, arg: Any) -> bool:
        """Whether the call has ended. A frame is also left when it yields or waits."""
        if event == "line":
            self._visited.add(frame.f_lineno - 1)
        elif event == "exception" and frame is self._frame and arg[0] is not GeneratorExit:
            self.error = arg[1].with_traceback(arg[2])
        if event != "return" or frame is not self._frame:
            return False
        code, at = frame.f_code, frame.f_lasti
        step, following = (dis.opname[each] for each in (code.co_code[at:] + bytes(2))[:4:2])
        if step.startswith("RETURN_"):
            self.error = None
        elif step in ("YIELD_VALUE", "RESUME") or following == "YIELD_FROM":
            self.yielded += [arg] * bool(code.co_flags & inspect.CO_GENERATOR)
            return False
        self._value = arg
        return True

    def outcome(self, printed: str = "") -> Fields:
        if _CHANCE() != self._chance:
            return dict(zip(("kind", "text"), USES_CHANCE))
        seen = {"visited": sorted(self._visited), "values": [*islice(self._met(), _MOST_VALUES)]}
        if self.error is None:
            return {**seen, **self._returned(printed)}
        name = type(self.error).__name__
        return {
            **seen,
            "kind": "raised",
            "text": values.show_error(self.error),
            "key": f"raises {name}",
            "error": name,
            "line": self._frame.f_lineno - 1,
            "is_deliberate": is_deliberate(self.error, self._tracer.is_project_code),
        }

    def _returned(self, printed: str) -> Fields:
        result = [self.yielded, self._value, printed]
        shown = values.Yielded(self.yielded) if self.yielded else self._value
        key, public = values.canonical(result), values.public(result)
        texts = [values.show(shown), *[f"prints {values.show(printed)}"] * bool(printed)]
        for path, each in sorted(self._parts(), key=lambda part: part[0]):
            before, after = self._before.get(path, ("", "")), _both_keys(each)
            if after[0] != before[0]:
                texts.append(f"{path} becomes {values.show(each)}")
                key += f" {path}{{{path.rpartition('.')[2]!r}:{after[0]}}}"  # as `layout` reads it
            if after[1] != before[1] and "._" not in path:
                public += f" {path}={after[1]}"
        return {
            "kind": "value",
            "text": ", ".join(texts),
            "key": self._keys.of(key),
            "public": self._keys.of(public),
            "layout": values.layout(key),
        }

    def _parts(self) -> Iterator[tuple[str, Any]]:
        for name, value in self._given.items():
            fields = values.attributes(value)
            if fields is None or isinstance(value, (Mapping, list, tuple)):
                yield name, value
            else:
                yield from ((f"{name}.{field}", each) for field, each in fields.items())

    def _met(self) -> Iterator[Any]:
        """The words and numbers that the call worked with, which its conditions may ask for."""
        frame = self._frame
        named = [frame.f_globals[e] for e in frame.f_code.co_names if e in frame.f_globals]
        for each in (*frame.f_locals.values(), *named):
            yield from _leaves(each, 2)


def _both_keys(value: Any) -> tuple[str, str]:
    return values.canonical(value), values.public(value)


def _leaves(value: Any, depth: int) -> Iterator[Any]:
    if type(value) is str and 0 < len(value) <= _LONGEST_WORD:
        yield value
    elif isinstance(value, (int, float)) and not isinstance(value, bool) and abs(value) < 1e15:
        yield int(value) if isinstance(value, int) else float(value)
    elif isinstance(value, re.Pattern) and isinstance(value.pattern, str):
        yield from re.findall(r"[^\W\d]{2,30}|[^\w\\()|*+?^$]", value.pattern)
    elif depth and isinstance(value, (list, tuple, set, frozenset, dict)):
        items = sorted(value, key=repr) if isinstance(value, (set, frozenset)) else value
        for each in islice(items, _MOST_ITEMS):
            yield from _leaves(each, depth - 1)


def parameters_of(frame: FrameType) -> dict[str, Any]:
    """What the frame has just been given, with `*args` and `**kwargs` as one value each."""
    names, given = inspect.getargs(frame.f_code), frame.f_locals
    return {each: given[each] for each in (*names.args, names.varargs, names.varkw) if each}
