"""Notes what the function gives to each of a test's calls, whatever its arguments are."""

from __future__ import annotations

import dis
import re
from contextlib import suppress
from types import FrameType
from typing import Any

from .. import values
from .arguments import arguments_of

_MOST_CALLS = 20  # from one test


class Returns:
    def __init__(self, request: dict[str, Any]) -> None:
        # What differs between two runs of one test: the sandbox's folders, and a mock's id.
        folders = map(re.escape, (request["root"], request["scratch"]))
        self._varying = re.compile("|".join([*folders, r"pytest-\d+", r" id='\d+'"]))
        self._open: dict[FrameType, tuple[list[Any], str, str]] = {}
        self.noted: list[tuple[str, str, str, str]] = []  # call and result, each as key and text

    def enter(self, frame: FrameType) -> None:
        if frame in self._open or len(self._open) >= _MOST_CALLS:
            return
        with suppress(Exception):
            placed, named = arguments_of(frame)
            given = [*placed, *named.values()]
            is_method = frame.f_code.co_varnames[:1] in (("self",), ("cls",))
            shown = [*map(values.show, placed[is_method:])]
            shown += (f"{name}={values.show(each)}" for name, each in named.items())
            call = f"{frame.f_code.co_name}({', '.join(shown)})"
            self._open[frame] = given, self._key(values.public(given)), call

    def leave(self, frame: FrameType, value: Any) -> None:
        """A frame is also left when it raises, yields or waits."""
        has_returned = dis.opname[frame.f_code.co_code[frame.f_lasti]].startswith("RETURN_")
        if not (has_returned and frame in self._open):
            return
        with suppress(Exception):
            given, key, call = self._open[frame]
            text, after = values.show(value), values.public(given)
            if self._key(after) != key:
                text += f", and leaves {', '.join(map(values.show, given))}"
            self.noted.append((key, call, self._key(values.public(value) + after), text))

    def _key(self, text: str) -> str:
        return values.key(self._varying.sub("", text))
