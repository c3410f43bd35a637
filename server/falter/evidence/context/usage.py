"""Excerpts of the tests and other code that call the function. They are found by its name."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from textwrap import dedent

from falter.evidence.context.excerpts import Excerpt, Passage
from falter.evidence.context.relevance import Relevance
from falter.evidence.context.scene import Scene
from falter_anchors.positions import Span
from falter_anchors.syntax.symbols import CHECK, Symbol, code_in, names_in, shortened, stems_in

# In the units of `declarations.py`. A test is worth more than its words, since it settles details.
_TEST, _NEXT_TEST, _INDIRECT_TEST, _CALL = 8, 0.6, 0.25, 0.6
_MOST_TESTS = 12
_MOST_CALLS = 3
_SHORT_TEST = 360  # characters; a longer one is cut to what leads to the call, and follows from it
_LONGEST_TEST = 900
_LONGEST_FIXTURE = 320
_STATEMENT_LINES = 10
_TOKEN = re.compile(r"""\w+|"[^"\n]*"|'[^'\n]*'""")
_BOUND = re.compile(r"^([^=\n(]*?)(?::[^=\n]*)?:?=(?!=)|\bas (\w+)")


class Usage:
    def __init__(self, scene: Scene, relevance: Relevance) -> None:
        self._scene, self._relevance = scene, relevance
        name = re.escape(scene.owner if scene.is_implicit else scene.name)
        # A method is reached through an object, so a variable of its name is no call.
        is_method = scene.owner and not scene.is_implicit and not scene.syntax.language.has_braces
        self._call = re.compile(rf"\.{name}\b" if is_method else rf"\b{name}\b")

        self._namesakes = {e.symbol.owner for e in scene.found if e.symbol.name == scene.name}

    def calls(self) -> Iterator[Excerpt]:
        scene = self._scene
        callers = [
            each
            for each in scene.found
            if scene.name and each.symbol.is_function and self._call.search(each.symbol.body)
        ]
        seen = set[str]()
        for each in sorted(callers, key=lambda e: bool(e.path))[:_MOST_CALLS]:
            rows = [row for row in each.symbol.body.split("\n") if row.strip()]
            first = next(n for n, row in enumerate(rows) if self._call.search(row))
            text = dedent("\n".join(rows[max(first - 1, 0) : first + 3]))
            if rows[first].strip() not in seen:
                seen.add(rows[first].strip())
                passage = Passage("calls", "", (len(seen),), shortened(f"{text}\n", 6))
                yield Excerpt("calls", _CALL / len(seen) ** 2, (passage,), each.symbol)

    def tests(self) -> Iterator[Excerpt]:
        """Each next test is the one that adds the most to those before it, for its length."""
        rated = [
            (worth, path, each)
            for path, each in self._scene.test_symbols
            if (worth := self._worth(each))
        ]
        rated.sort(key=lambda each: -each[0])
        left = {
            passages: (worth, each, frozenset(_TOKEN.findall(passages[-1].text.partition("\n")[2])))
            for number, (worth, path, each) in enumerate(rated[: 5 * _MOST_TESTS])
            if (passages := self._passages(path, each, number))
        }
        seen: set[str] = set()
        shown: set[Passage] = set()

        def value(passages: tuple[Passage, ...]) -> float:
            worth, _, tokens = left[passages]
            return worth * math.sqrt(len(tokens - seen) / (len(tokens) or 1))

        def size(passages: tuple[Passage, ...]) -> int:
            return 200 + sum(len(each.text) for each in passages if each not in shown)

        for number in range(min(_MOST_TESTS, len(left))):
            best = max(left, key=lambda each: value(each) / size(each))
            yield Excerpt("tests", _TEST * _NEXT_TEST**number * value(best), best, left[best][1])
            seen |= left.pop(best)[2]
            shown.update(best)

    def _worth(self, test: Symbol) -> float:
        """How surely a test is about the function, and not one that only passes through it."""
        scene, share = self._scene, self._relevance.share
        title = stems_in(f"{test.owner} {test.name}")
        named = share(stems_in(scene.name), title)
        about = share(stems_in(test.name) - {"test"}, scene.stems)
        if self._call.search(test.body):
            worth = 0.5 + 0.4 * named + 0.2 * about
            # Another class may have a method of this name.
            classes = set(re.findall(rf"\b([A-Z]\w*)\.{re.escape(scene.name)}\b", test.body))
            if scene.owner and classes and scene.owner not in classes:
                return 0 if classes <= self._namesakes else worth / 2
            if scene.owner and scene.owner not in test.uses and not stems_in(scene.owner) <= title:
                worth *= 0.8 if scene.owner.encode() in test.syntax.source else 0.5
            return worth * (0.3 + 0.7 * max(named, about) if scene.is_implicit else 1)
        if not scene.callers.isdisjoint(test.uses):
            return _INDIRECT_TEST * (0.1 + named + about)
        return 0

    def _passages(self, path: Path | None, test: Symbol, number: int) -> tuple[Passage, ...]:
        text = self._cut(test)
        if len(text) > _LONGEST_TEST:
            return ()
        needed = names_in(text) - {test.name, self._scene.name}
        helpers = [
            Passage("tests", "", (0,), f"{helper}\n")
            for each in self._helpers(path, test)
            if each.name in needed or self._prepares(each, test, needed)
            if len(helper := self._plain(each)) <= _LONGEST_FIXTURE
        ]
        return (*helpers[:2], Passage("tests", "", (1, number), f"{text}\n"))

    def _prepares(self, helper: Symbol, test: Symbol, needed: frozenset[str]) -> bool:
        is_setup = helper.name in ("setUp", "setup_method") and helper.parents == test.parents
        return is_setup and "self" in test.uses and len(helper.uses & needed) > 1

    def _helpers(self, path: Path | None, test: Symbol) -> Iterator[Symbol]:
        """The fixtures, functions and constants that a test can see."""
        files = self._scene.files
        shared = [
            each
            for each in (files.paths if files else ())
            if each.name == "conftest.py" and path and path.is_relative_to(each.parent)
        ]
        for file in filter(None, map(self._scene.file, [path, *shared])):
            for each in file.symbols:
                is_seen = each.parents in ((), test.parents) and not each.is_class
                # What the task's own file defines is shown in its place.
                if is_seen and not each.is_test and (path or each.parents):
                    yield each

    def _plain(self, symbol: Symbol) -> str:
        if not symbol.definition:
            return dedent(symbol.whole)
        return self._with(symbol, [code_in(symbol.syntax, e) for e in symbol.definition.statements])

    def _with(self, symbol: Symbol, statements: list[str]) -> str:
        """A function's head over some of its statements, at the margin."""
        assert symbol.definition
        head = code_in(symbol.syntax, Span(symbol.span.start, symbol.definition.head.end))
        texts = [shortened(each, _STATEMENT_LINES) for each in (head, *statements)]
        margin = head[: len(head) - len(head.lstrip())]
        rows = (row.removeprefix(margin) for row in "\n".join(texts).split("\n") if row.strip())
        return "\n".join(rows) + ("\n}" if symbol.definition.inside else "")

    def _cut(self, test: Symbol) -> str:
        if not test.definition:
            return dedent(test.whole)
        statements = [code_in(test.syntax, each) for each in test.definition.statements]
        statements = [each for each in statements if not re.match(r"\s*(from \S+ )?import ", each)]
        calling = [n for n, each in enumerate(statements) if self._call.search(each)]
        if len(test.body) > _SHORT_TEST and calling:
            statements = _slice(statements, calling[0], self._call)
        while len(statements) > 1 and len(self._with(test, statements)) > 2 * _SHORT_TEST:
            if not any(map(CHECK.search, statements[:-1])):
                break
            statements.pop()
        return self._with(test, statements)


def _bound_by(statement: str) -> frozenset[str]:
    return names_in(" ".join("".join(each) for each in _BOUND.findall(statement.strip())))


def _slice(statements: list[str], first: int, call: re.Pattern[str]) -> list[str]:
    """The statements that call the function, give it its values, or look at its results."""
    kept, results = set(), set[str]()
    for number, each in enumerate(statements[first:], first):
        if call.search(each) or not results.isdisjoint(names_in(each)):
            kept.add(number)
            # A call that binds nothing may change the objects that it is given.
            results |= _bound_by(each) or (set() if CHECK.search(each) else names_in(each))
    needed = set[str]()
    for number in range(max(kept), -1, -1):
        each = statements[number]
        changed = _bound_by(each) or names_in(each.strip().partition(".")[0])
        if number in kept or (not CHECK.search(each) and not needed.isdisjoint(changed)):
            kept.add(number)
            needed |= names_in(each)
    return [statements[number] for number in sorted(kept)]
