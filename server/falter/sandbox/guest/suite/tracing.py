"""Sees which of the project's functions a test enters, and which lines of one of them it runs."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, Callable

Place = tuple[str, int]  # a file, and a function's first row; -1 for the file's top level
_MOST_STEPS = 100_000  # after these, a test's lines are not followed, since that slows it down


@dataclass
class Seen:
    """What happened during one test, one fixture's setup, or one import."""

    entered: dict[Place, int] = field(default_factory=dict)  # with the calls between test and it
    has_reached: bool = False
    visited: set[int] = field(default_factory=set)
    arcs: set[tuple[int, int]] = field(default_factory=set)
    line: int | None = None
    lack: str = ""  # the first thing that it asked for and the sandbox withholds

    def add(self, other: Seen, distance: int) -> None:
        for place, depth in list(other.entered.items()):
            self.entered.setdefault(place, depth + distance)
        self.has_reached |= other.has_reached
        self.visited |= other.visited
        self.arcs |= other.arcs
        self.line = other.line if self.line is None else self.line
        self.lack = self.lack or other.lack


class Tracer:
    def __init__(self, request: dict[str, Any]) -> None:
        self.prefix = request["root"] + "/"
        self.file, self.rows = self.prefix + request["file"], range(*request["rows"])
        self.on_entry: Callable[[FrameType], None] = lambda frame: None
        self.on_event: Callable[[FrameType, str, object], None] | None = None
        self.on_inner: Callable[[FrameType], None] | None = None  # a function within it
        self.on_construction: Callable[[FrameType], None] | None = None
        self.seen = Seen()
        self.imported = Seen()  # by the top level of the project's modules, which runs only once
        self._test_files = {self.prefix + each for each in request["test_code"]}
        self._follows_lines = not request.get("is_learning")
        self._known: dict[int, CodeType] = {}  # by id, which is quicker than a code's hash
        self._steps = 0

    @contextmanager
    def watching(self) -> Iterator[Seen]:
        outer, tracer = (self.seen, self._known), sys.gettrace()
        self.seen, self._known, self._steps = Seen(), {}, 0
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)
        try:
            yield self.seen
        finally:
            sys.settrace(tracer)
            self.seen, self._known = outer

    def is_test_code(self, file: str) -> bool:
        return file in self._test_files

    def is_project_code(self, file: str) -> bool:
        return file.startswith(self.prefix) and file not in self._test_files

    def is_inside(self, frame: FrameType, line: int | None) -> bool:
        return frame.f_code.co_filename == self.file and (line or 0) - 1 in self.rows

    def _on_call(self, frame: FrameType, event: str, arg: object) -> Any:
        # Reading `f_code` is audited, and so slow: the globals rule most frames out first.
        file = frame.f_globals.get("__file__")
        if type(file) is not str or not file.startswith(self.prefix):
            return None
        code = frame.f_code
        if self.on_construction and code.co_name == "__init__":
            self.on_construction(frame)
        if id(code) not in self._known:
            self._known[id(code)] = code
            self._note(frame)
        if code.co_filename != self.file or code.co_firstlineno - 1 not in self.rows:
            return None
        if code.co_name == "<module>" or not (self.seen.has_reached or self._is_target(code)):
            return None
        if self._is_target(code):
            self.on_entry(frame)
            self.seen.has_reached = True
        elif self.on_inner:
            self.on_inner(frame)
        return self._line_tracer(frame) if self._follows_lines else None

    def _is_target(self, code: CodeType) -> bool:
        return code.co_firstlineno - 1 == self.rows.start and not code.co_name.startswith("<")

    def _note(self, frame: FrameType) -> None:
        code = frame.f_code
        is_top = code.co_name == "<module>"
        if not self.is_project_code(code.co_filename) or (code.co_name[0] == "<" and not is_top):
            return
        place = (code.co_filename[len(self.prefix) :], -1 if is_top else code.co_firstlineno - 1)
        depth, is_import = 0, is_top
        for caller in stack_of(frame.f_back):
            if self.is_project_code(caller.f_code.co_filename):
                depth += 1
                is_import |= caller.f_code.co_name == "<module>"
        self.seen.entered.setdefault(place, depth)
        if is_import:
            self.imported.entered.setdefault(place, depth)

    def _line_tracer(self, start: FrameType) -> Any:
        previous = None

        def on_line(frame: FrameType, event: str, arg: object) -> Any:
            nonlocal previous
            seen, row = self.seen, (frame.f_lineno or 0) - 1
            if event == "line" and row in self.rows:
                seen.visited.add(row)
                if previous is not None:
                    seen.arcs.add((previous, row))
                previous = seen.line = row
                self._steps += 1
                frame.f_trace_lines = self._steps < _MOST_STEPS
            elif event == "return" and row in self.rows:
                seen.line = row  # the outermost of recursive calls returns last
                if previous is not None and self._is_target(frame.f_code):
                    seen.arcs.add((previous, -1))
            if self.on_event:
                self.on_event(frame, event, arg)
            return on_line

        if start.f_lasti > 0 and start.f_lineno - 1 in self.seen.visited:
            previous = start.f_lineno - 1  # a generator goes on
        return on_line


def stack_of(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back
