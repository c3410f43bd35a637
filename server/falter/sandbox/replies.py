"""Turns a worker's messages, which candidate code could have forged, into bounded records."""

import signal
from collections.abc import Mapping
from dataclasses import dataclass
from typing import get_args

from falter_anchors.behaviour import Kind, Outcome

TOO_SLOW = "it ran out of time"
WAITS = "it waits for something that does not come"
KEPT_OUT = "stays out of the sandbox"  # ends the reason where a module is ignored by git
_MOST_TEXT = 500
_MOST_NAMES = 200
_MOST_LINES = 5


@dataclass(frozen=True)
class Printed:
    lines: tuple[str, ...]  # the last few that are not blank
    failure: str = ""  # the exception, or why the program did not finish


def printed_of(message: Mapping[str, object]) -> Printed:
    lines = message.get("lines")
    last = lines[-_MOST_LINES:] if isinstance(lines, list) else []
    return Printed(tuple(map(text_of, last)), text_of(message.get("failure")))


def outcome_of(message: Mapping[str, object], line_count: int) -> Outcome:
    def is_line(value: object) -> bool:
        return type(value) is int and 0 <= value < line_count

    kinds: list[Kind] = [each for each in get_args(Kind) if each == message.get("kind")]
    if not kinds:
        return without_result("blocked", "its result could not be read")
    line, visited, meets = message.get("line"), message.get("visited"), message.get("meets")
    return Outcome(
        kind=kinds[0],
        text=text_of(message.get("text")),
        key=text_of(message.get("key")),
        error=text_of(message.get("error")) or None,
        line=line if isinstance(line, int) and is_line(line) else None,
        visited=frozenset(filter(is_line, visited if isinstance(visited, list) else ())),
        meets=meets if isinstance(meets, bool) else None,
        is_deliberate=message.get("is_deliberate") is True,
        effects=text_of(message.get("effects")),
        public=text_of(message.get("public")),
        layout=text_of(message.get("layout")),
    )


def text_of(value: object) -> str:
    """A bounded string with its control characters escaped, since it will reach a terminal."""
    text = value[:_MOST_TEXT] if isinstance(value, str) else ""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def names_of(value: object) -> set[str]:
    names = value[:_MOST_NAMES] if isinstance(value, list) else []
    return {each for each in names if isinstance(each, str) and each.isidentifier()}


def without_result(kind: Kind, text: str) -> Outcome:
    return Outcome(kind, text, key=kind)


def ending_of(status: int) -> Outcome:
    """The outcome of the call during which a worker ended. To exit is no fault."""
    return without_result("blocked" if status >= 0 else "stopped", why_ended(status))


def why_ended(status: int) -> str:
    if status >= 0:
        return "it exits the program"
    if -status in (signal.SIGVTALRM, signal.SIGPROF, signal.SIGXCPU, signal.SIGKILL):
        return TOO_SLOW
    return "it crashed the interpreter"
