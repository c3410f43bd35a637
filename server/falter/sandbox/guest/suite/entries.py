"""Notes each call that a test makes of the function, or makes the given variations of it."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any, Callable

from .arguments import text_of
from .observing import Keys, Observation, parameters_of, shown_arguments
from .slots import slots_of
from .tracing import Tracer, stack_of
from .varying import TOO_SLOW, Fork, file_offsets
from .verdicts import Fields, blocked
from .watchdog import Watchdog

_MOST_CALLS = 20  # from one test
_FOR_EACH_PATH = 3  # calls whose slots are told
_MOST_SLOW = 6  # variations, after which none is tried


class Entries:
    def __init__(
        self,
        request: dict[str, Any],
        tracer: Tracer,
        watchdog: Watchdog,
        lack_behind: Callable[[BaseException], str],
    ) -> None:
        self._tracer, self._watchdog, self._lack_behind = tracer, watchdog, lack_behind
        self._keys, self._names = Keys(request), set(request["observe"]["names"])
        self._asked: dict[str, dict[str, list[list[str]]]] = request["observe"]["variations"]
        self._fork: Fork | None = None  # only in a child
        self._paths: Counter[str] = Counter()
        self._told: set[object] = set()
        self._returned: set[CodeType] = set()
        self._slow = 0
        self.begin("")

    def begin(self, test: str) -> None:
        self._test = test
        self._counts: Counter[str] = Counter()
        self._entered: dict[str, list[FrameType]] = {}
        self._open: list[tuple[Observation, Fields]] = []
        self._noted: list[Fields] = []

    def enter_inner(self, frame: FrameType) -> None:
        """A function that was returned, such as a decorator's wrapper, is part of the result."""
        callers = stack_of(frame.f_back)
        is_from_outside = not any(self._tracer.is_inside(each, each.f_lineno) for each in callers)
        # Lambdas have no name to be paired by.
        if is_from_outside and frame.f_code.co_name.isidentifier():
            self.enter(frame, frame.f_code in self._returned)

    def enter(self, frame: FrameType, is_observed: bool = True) -> None:
        entered = self._entered.setdefault(frame.f_code.co_name, [])
        if self._fork or frame in entered or len(entered) >= _MOST_CALLS:
            return
        entered.append(frame)  # a generator enters again
        with suppress(Exception):
            given = parameters_of(frame)
            is_own = frame.f_code.co_firstlineno - 1 == self._tracer.rows.start
            signature = "" if is_own else " ".join([frame.f_code.co_name, *given])
            key = self._keys.of(signature + self._keys.of_arguments(given))
            self._counts[key] += 1
            entry = f"{self._counts[key]} {key}"
            if self._asked:
                return self._vary(frame, entry)
            if not is_observed:
                return
            about = {
                "entry": entry,
                "function": frame.f_code.co_name,
                "arguments": shown_arguments(frame),
                "slots": slots_of(given, self._names, lambda e: text_of(e, frame, self._tracer)),
            }
            self._open.append((Observation(frame, self._tracer, self._keys), about))

    def see(self, frame: FrameType, event: str, arg: object) -> None:
        for each in [e for e in self._open if e[0].see(frame, event, arg)]:
            self._open.remove(each)
            self._close(*each)

    def end(self) -> list[Fields]:
        """What was noted in the test. A generator counts as far as the test took it."""
        unfinished, self._open = self._open, []
        for observation, about in unfinished:
            if observation.yielded:
                self._close(observation, about)
        return self._noted

    def _close(self, observation: Observation, about: Fields) -> None:
        outcome = self._outcome(observation)
        if self._fork:
            self._fork.end(outcome)
        self._returned.update(observation.functions())
        path = str(outcome.get("visited"))
        self._paths[path] += 1
        is_common = self._paths[path] > _FOR_EACH_PATH
        self._note(outcome, {**about, "slots": []} if is_common else about)

    def _vary(self, frame: FrameType, entry: str) -> None:
        if not (variations := self._asked.get(self._test, {}).get(entry)):
            return
        offsets = file_offsets()
        with self._watchdog.paused():
            for changes in variations:
                if self._slow >= _MOST_SLOW:
                    return
                if (fork := Fork()).is_child:
                    self._fork, self._open = fork, []
                    fork.start(frame, changes, self.end)
                    self._open = [(Observation(frame, self._tracer, self._keys), {})]
                    return
                outcome = fork.result(offsets)
                self._slow += outcome is TOO_SLOW
                self._note(outcome, {"entry": entry, "changes": changes})

    def _outcome(self, observation: Observation) -> Fields:
        lacks = (self._tracer.seen.lack, *map(self._lack_behind, observation.escaped))
        if lack := next(filter(None, lacks), ""):
            return blocked(lack)
        try:
            if self._fork:
                observation.drain()
            return observation.outcome(*self._fork.effects() if self._fork else ())
        except Exception:
            return blocked("its result cannot be examined")

    def _note(self, outcome: Fields, about: Fields) -> None:
        new = [each for each in dict.fromkeys(outcome.get("values", ())) if each not in self._told]
        self._told.update(new)
        self._noted.append({**outcome, **about, "values": new})
