"""What pytest and unittest have in common: which tests to run, and how each is watched and told.

For each file the host hears "listed", and for each test "started" and then "ended".
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from json import dumps
from os import _exit, getpid, write  # bound now, since a test may patch `os`
from types import FrameType
from typing import Any, Callable, NoReturn

from ..values import show_error
from .arguments import Constructions, call_at
from .assertions import Comparison, tree_of
from .entries import Entries
from .tracing import Seen, Tracer
from .verdicts import Fields, Verdicts, blocked
from .watchdog import Watchdog

FLAKY = "it is flaky: it failed, and then passed"
_COLLECTING_SECONDS = 10
_MOST_CALLS = 8  # from one test
_NOT_PRELOADED = ("this", "antigravity", "__main__", "falter_guest")


@dataclass
class Ending:
    error: BaseException | None = None
    excuse: str = ""  # why it says nothing, however it ended
    compared: Comparison | None = None


class Session:
    def __init__(self, request: dict[str, Any], pipe: int) -> None:
        self.request, self._pipe, self._process = request, pipe, getpid()
        self.tracer = Tracer(request)
        self.tracer.on_entry = self._on_entry
        self.loaded = Seen()  # by all that was imported before the tests began
        self._verdicts = Verdicts(request, self.tracer)
        self._watchdog = Watchdog(self.tracer, self._on_overrun)
        self._test: str | None = None
        self._calls: list[str] = []
        self._made = Constructions()
        if request["spelling"]:
            self.tracer.on_construction = lambda frame: self._made.note(frame)
        self._entries: Entries | None = None
        if request.get("observe"):
            behind = self._verdicts.lacks.behind
            self._entries = Entries(request, self.tracer, self._watchdog, behind)
            self.tracer.on_event, self.tracer.on_inner = (
                self._entries.see,
                self._entries.enter_inner,
            )
        self._done, self._preloaded = set(request["done"]), set(sys.modules)

    def send(self, event: str, **fields: Any) -> None:
        data = dumps({"event": event, **fields}).encode() + b"\n"
        if getpid() != self._process:  # a test has forked, and its child ran on
            _exit(0)
        while data:
            data = data[write(self._pipe, data) :]

    def wants(self, test: str) -> bool:
        """A test's name without parameters stands for all of them."""
        wanted = self.request["tests"]
        is_named = wanted is None or test in wanted or test.partition("[")[0] in wanted
        return is_named and test not in self._done

    @contextmanager
    def loading(self) -> Iterator[Seen]:
        with self._watchdog.limit(_COLLECTING_SECONDS), self.tracer.watching() as seen:
            try:
                yield seen
            finally:
                self.loaded.add(seen, 0)

    def announce(self, file: str, tests: dict[str, int], seen: Seen, problem: str = "") -> None:
        shared = Seen()
        shared.add(seen, 0)
        shared.add(self.tracer.imported, 0)
        self.send("listed", file=file, tests=tests, entered=_entered(shared), problem=problem)

    def fail_to_load(self, file: str, error: BaseException, seen: Seen, culprit: str = "") -> None:
        """Ends each test of a file that cannot be imported, as the function may be the cause."""
        tests = _written_in(file, tree_of(self.tracer.prefix + file))
        verdict = self._verdicts.of_failure(culprit or file, error, seen)
        verdict.pop("assertion" if culprit else "", None)
        reason = verdict["text"] if verdict["text"].startswith("it needs") else show_error(error)
        problem = f"{culprit or file} cannot be imported: {reason}"
        self.announce(file, tests, seen, problem)
        if verdict["kind"] == "blocked":
            verdict = blocked(problem)
        for test in tests if self.request["tests"] is None else self.request["tests"]:
            if test.startswith(f"{file}::") and self.wants(test):
                self._end(test, verdict, seen)

    def run(self, test: str, once: Callable[[], Ending]) -> None:
        self._test, self._calls, self._made = test, [], Constructions()
        if self._entries:
            self._entries.begin(test)
        self.send("started", test=test)
        verdict, seen, ending = self._attempt(test, once)
        seconds = self._watchdog.spent
        is_worth_repeating = verdict.get("meets") is False and self.request["repeats"]
        if is_worth_repeating and not isinstance(ending.error, NotImplementedError):
            again = self._attempt(test, once)[2]
            verdict = verdict if again.error or again.excuse else blocked(FLAKY)
        self._end(test, {**verdict, "spent": seconds, "is_excused": bool(ending.excuse)}, seen)
        self._test = None

    def fail(self, problem: str) -> NoReturn:
        self.send("failed", problem=problem)
        _exit(0)

    def finish(self) -> NoReturn:
        """Tells what the server could have had ready, and skips the runner's slow clean-up."""
        files = {name: _file_of(each) for name, each in list(sys.modules.items())}
        root, scratch = self.tracer.prefix, self.request["scratch"] + "/"
        packages = [
            name
            for name, file in files.items()
            if name not in self._preloaded and file and not file.startswith(scratch)
            if name.partition(".")[0] not in _NOT_PRELOADED
        ]
        own = [file[len(root) :] for file in files.values() if file.startswith(root)]
        names = [name for name, file in files.items() if file.startswith(root)]
        self.send("finished", packages=packages, files=own, own=names)
        _exit(0)

    def _attempt(self, test: str, once: Callable[[], Ending]) -> tuple[Fields, Seen, Ending]:
        seconds = (self.request["tests"] or {}).get(test, self.request["seconds"])
        with self._watchdog.limit(seconds):
            with self.tracer.watching() as seen:
                ending = once()
            if not seen.has_reached and self.loaded.has_reached and not self.request["is_learning"]:
                seen.add(self.loaded, 0)
            if ending.excuse:
                return blocked(ending.excuse), seen, ending
            if ending.error is None:
                return self._verdicts.of_pass(seen), seen, ending
            file = test.partition("::")[0]
            verdict = self._verdicts.of_failure(file, ending.error, seen, ending.compared)
            return verdict, seen, ending

    def _end(self, test: str, verdict: Fields, seen: Seen) -> None:
        lines = {"line": seen.line, "visited": sorted(seen.visited), "arcs": sorted(seen.arcs)}
        more: Fields = {"entered": _entered(seen), "calls": self._calls}
        more["observed"] = self._entries.end() if self._entries else []
        self.send("ended", test=test, **{**lines, **more, **verdict})

    def _on_entry(self, frame: FrameType) -> None:
        if not self.tracer.seen.has_reached and getpid() == self._process:
            write(self._pipe, b'{"event": "entered"}\n')  # in case the worker dies in there
        if self._entries:
            self._entries.enter(frame)
        if (spelling := self.request["spelling"]) and len(self._calls) < _MOST_CALLS:
            self._calls.append(call_at(frame, spelling, self.tracer, self._made))

    def _on_overrun(self, is_busy: bool, row: int | None) -> NoReturn:
        seen = self.tracer.seen
        self.send(
            "overrun",
            is_busy=is_busy,
            spent=self._watchdog.spent,
            line=row,
            lack=seen.lack,
            visited=sorted(seen.visited),
            entered=_entered(seen),
        )
        _exit(0)


def _entered(seen: Seen) -> list[tuple[str, int, int]]:
    return [(*place, depth) for place, depth in list(seen.entered.items())]


def _file_of(module: object) -> str:
    try:
        file = object.__getattribute__(module, "__dict__").get("__file__")  # wakes no lazy module
    except AttributeError:
        return ""
    return file if isinstance(file, str) else ""


def _written_in(prefix: str, scope: ast.Module | ast.ClassDef) -> dict[str, int]:
    """The tests that a file seems to hold, with their rows."""
    tests = {}
    for node in scope.body:
        if isinstance(node, ast.ClassDef):
            tests.update(_written_in(f"{prefix}::{node.name}", node))
        elif isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)) and node.name[:4] == "test":
            tests[f"{prefix}::{node.name}"] = (
                min(e.lineno for e in (node, *node.decorator_list)) - 1
            )
    return tests
