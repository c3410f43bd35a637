"""Turns a test worker's messages, which a test could have forged, into bounded records."""

import ast
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from falter.sandbox import replies
from falter.sandbox.guest.watch import unwritten
from falter.sandbox.suite.version import Version
from falter_anchors.behaviour import Assertion, Call, Outcome, ProjectTest
from falter_anchors.calls.variations import Argument, Entry, Slot

Message = Mapping[str, object]
_MOST_ITEMS = 20_000
_MOST_NAME = 2000
_MOST_STATEMENT_LINES = 12
_MOST_CALL = 400
_IMPORTED = re.compile(r"__import__\('([\w.]+)', fromlist='_'\)\.(\w+)")


@dataclass(frozen=True)
class Observed:
    """One of a test's calls of the function, or a variation of it, whose `entry` is empty."""

    call: Call
    outcome: Outcome
    entry: Entry
    values: tuple[object, ...]  # the words and numbers that it was the first to work with


def outcome_of(message: Message, version: Version) -> Outcome:
    rows = version.function.rows
    outcome = replies.outcome_of(message, rows.stop)
    if outcome.meets is False and (name := _stub_entered(message, version)):
        return replies.without_result("blocked", unwritten(name))
    if not outcome.is_evidence or outcome.meets is None:
        return replies.without_result("blocked", outcome.text)
    arcs = _tuples(message.get("arcs"), int, int)
    assertion = _assertion_of(message.get("assertion"))
    place = f"{assertion.line} {assertion.actual}" if assertion else ""
    return replace(
        outcome,
        key="passes" if outcome.meets else f"{outcome.kind} {outcome.error} {place}",
        line=outcome.line if outcome.line in rows else None,
        visited=outcome.visited.intersection(rows),
        arcs=frozenset((a, b) for a, b in arcs if a in rows and (b in rows or b == -1)),
        assertion=assertion,
        raised_in=replies.text_of(message.get("raised_in")),
    )


def entered_of(message: Message) -> list[tuple[str, int, int]]:
    """The file, first row and depth of each function that was entered."""
    return _tuples(message.get("entered"), str, int, int)


def tests_of(message: Message, file: str) -> dict[str, int]:
    tests = message.get("tests")
    listed = list(tests.items())[:_MOST_ITEMS] if isinstance(tests, dict) else []
    return {
        name: max(row, 0) if type(row) is int else 0
        for name, row in listed
        if name.startswith(f"{file}::") and len(name) < _MOST_NAME and name.isprintable()
    }


def seconds_of(message: Message) -> float:
    seconds = message.get("spent")
    return seconds if isinstance(seconds, float) and 0 <= seconds < 3600 else 0.0


def strings_of(value: object) -> list[str]:
    return [each for each in _items(value) if isinstance(each, str) and 0 < len(each) < _MOST_NAME]


def calls_of(message: Message) -> list[Call]:
    """The guest writes each as one expression. Its imports read better as statements."""
    calls = []
    for text in strings_of(message.get("calls")):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            if len(text) <= _MOST_CALL and text.isprintable() and ast.parse(text, mode="eval"):
                imports = {f"from {e[1]} import {e[2]}" for e in _IMPORTED.finditer(text)}
                calls.append(Call(_IMPORTED.sub(r"\2", text), tuple(sorted(imports))))
    return calls


def observed(test: str, message: Message, version: Version) -> Iterator[Observed]:
    """A test's own calls count only if it passed. Variations may well make it fail."""
    has_passed, rows = outcome_of(message, version).meets, version.function.rows
    for each in _records(message.get("observed")):
        changes = tuple(strings_of(each.get("changes")))
        if has_passed or changes:
            triples = _tuples(each.get("arguments"), str, str, str)
            arguments = (Argument(*map(replies.text_of, e)) for e in triples)
            slots = map(_slot_of, _records(each.get("slots")))
            entry = Entry(replies.text_of(each.get("function")), (*arguments,), (*slots,))
            call = Call(
                "", changes, test=ProjectTest(test), entry=replies.text_of(each.get("entry"))
            )
            met = filter(_is_plain, _items(each.get("values")))
            yield Observed(call, replies.outcome_of(each, rows.stop), entry, (*met,))


def _slot_of(fields: Message) -> Slot:
    path, text, hint = (replies.text_of(fields.get(each)) for each in ("path", "text", "hint"))
    return Slot(path, text, hint, (*map(replies.text_of, strings_of(fields.get("changes"))),))


def _is_plain(value: object) -> bool:
    return len(value) < _MOST_CALL if isinstance(value, str) else isinstance(value, int | float)


def _records(value: object) -> list[Message]:
    return [each for each in _items(value) if isinstance(each, dict)]


def _items(value: object) -> list[Any]:
    return value[:_MOST_ITEMS] if isinstance(value, list) else []


def _stub_entered(message: Message, version: Version) -> str:
    own = (version.layout.file, version.function.rows.start)
    places = (each[:2] for each in entered_of(message) if each[:2] != own and each[1] >= 0)
    names = (version.functions(file).unwritten_at(row) for file, row in places)
    return next(filter(None, names), "")


def _assertion_of(fields: object) -> Assertion | None:
    if not isinstance(fields, dict) or not isinstance(source := fields.get("source"), str):
        return None
    lines, row = source.expandtabs(4).split("\n")[:_MOST_STATEMENT_LINES], fields.get("line")
    return Assertion(
        source="\n".join(map(replies.text_of, lines)),
        line=row if type(row) is int and 0 <= row < 10**7 else 0,
        actual=replies.text_of(fields.get("actual")),
        expected=replies.text_of(fields.get("expected")),
    )


def _tuples(value: object, *kinds: type) -> list[Any]:
    return [tuple(e) for e in _items(value) if isinstance(e, list) and tuple(map(type, e)) == kinds]
