"""What a docstring's plain words say about the domain, and which values they mention."""

import ast
import re
import string
from dataclasses import replace
from typing import Any

from falter_anchors.calls.callee import Callee
from falter_anchors.calls.entries import entries
from falter_anchors.calls.shapes import COLLECTIONS, Shape, holds

_GIVEN = r"\b(?:given|takes?|accepts?|receives?|in|from|of|two|is|are|be)\s+(?:(?:an?|the|two)\s+)?"
# Not "the sum of positive numbers", which rather suggests that there are others.
_ALL_POSITIVE = (
    r"\b(an?|two|three|given|takes?|(list|array|tuple|set)s? of|must be|always|are all)"
    r" (\w+ )?positive|positive (integer|number) [a-z]\b"
)


class Wording:
    """A docstring's prose, without its examples, so that `make_inputs` can be kept from them."""

    def __init__(self, callee: Callee) -> None:
        docstring = callee.docstrings[-1]
        skipped = {line for entry in entries(docstring) for line in entry.lines}
        example = re.compile(
            rf"{re.escape(callee.name)} ?\(|[-=]>|[\u2190-\u21ff\u2794-\u27ff]|\w ?= ?[\[(\"'\d-]"
            r"|^\W*(input|output|assert)s?\b.*[:=]|^\s*[\[(\"'{]",
            re.IGNORECASE,
        )
        lines = enumerate(docstring.split("\n"))
        self.text = "\n".join(x for at, x in lines if at not in skipped and not example.search(x))
        self._names = [each.name for each in callee.parameters]
        self._topic = f"{callee.name.replace('_', ' ')} {self.text}".lower()
        compared = [
            each.value
            for node in ast.walk(callee.node)
            if isinstance(node, ast.Compare | ast.MatchValue)
            for each in ast.walk(node)
            if isinstance(each, ast.Constant)
        ]
        quoted = re.findall(r"(?<!\w)([\"'])([^\n]{1,20}?)\1(?!\w)", self.text)
        self.quoted = [text for _, text in quoted]
        self._strings = [*self.quoted, *(x for x in compared if isinstance(x, str) and len(x) < 20)]
        numbers = [*map(int, re.findall(r"(?<![\w.])\d{1,3}\b(?!\.\d)", self.text)), *compared]
        limits = [
            int(each) for each in numbers if isinstance(each, int | float) and 2 < each <= 200
        ]
        self._numbers = [each + step for each in limits[:6] for step in (0, -1, 1)]

    def adjust(self, shape: Shape, name: str, seen: tuple[Any, ...] = ()) -> Shape:
        """Narrows or widens the shape, but never so as to rule out a value `seen` in an example."""
        adjusted = self._adjust(shape, self._about(name), is_learned=bool(seen))
        if all(holds(each, adjusted) for each in seen):
            return adjusted
        return shape

    def _about(self, name: str) -> str:
        """Sentences that name the parameter, or that name no other."""
        sentences = re.split(r"[.;]\s|\n(?=\s*(?:[-*:]|\w+ ?[(:]))|\n\s*\n", self.text)

        def names(sentence: str, each: str) -> bool:
            marked = rf"`{each}`|^\W*{each} ?[(:]" if each in ("a", "A") else rf"\b{each}\b"
            return bool(re.search(marked, sentence))

        kept = (s for s in sentences if names(s, name) or not any(names(s, n) for n in self._names))
        return " ".join(f"{name.replace('_', ' ')}. {'. '.join(kept)}".lower().split())

    def _adjust(self, shape: Shape, words: str, is_learned: bool) -> Shape:
        if shape.kind in ("choice", "object", "fields"):
            return shape
        parts = tuple(self._adjust(each, words, is_learned) for each in shape.parts)
        shape = replace(shape, parts=parts)
        if shape.kind in ("int", "float"):
            return self._number(shape, words)
        if shape.kind == "str":
            shape = self._string(shape, words, is_learned)
        if shape.kind in COLLECTIONS:
            shape = _arranged(shape, words)
        if shape.kind in (*COLLECTIONS, "str", "dict") and shape.high is None:
            if re.search(r"non-? ?empty|not (be )?empty|at least one", words):
                return replace(shape, low=max(shape.low or 0, 1))
            if re.search(r"\bempty\b", words) and not re.search(r"empty (\w+ )?(if|when)", words):
                return replace(shape, low=0)
        return shape

    def _number(self, shape: Shape, words: str) -> Shape:
        if shape.high is not None:
            return shape
        if re.search(r"non-? ?negative|not (be )?negative|natural number", words):
            shape = replace(shape, low=0)
        elif re.search(r"\bnegative", words) and not re.search(r"raise|error", words):
            shape = replace(shape, low=None)
        elif re.search(_ALL_POSITIVE, words):
            shape = replace(shape, low=1 if shape.kind == "int" else 0.01)
        if re.search(r"digit|palindrom|roman|binary (rep|form|num)|\bbits?\b", self._topic):
            # Where every example is one digit, the argument is more likely a count of digits.
            is_count = bool(shape.pool) and max(shape.pool) < 10
            shape = replace(shape, reach=max(shape.reach, 20 if is_count else 400))
        elif re.search(r"prime|divis|factors?\b|gcd|square|power", self._topic):
            shape = replace(shape, reach=max(shape.reach, 30))
        mentioned = [each for each in self._numbers if holds(each, shape)]
        return replace(
            shape, pool=(*shape.pool, *map(int if shape.kind == "int" else float, mentioned))
        )

    def _string(self, shape: Shape, words: str, is_learned: bool) -> Shape:
        if is_learned:
            if len(self.quoted) > 1 and set(shape.pool) <= set(self.quoted):
                return Shape("choice", pool=tuple(dict.fromkeys(self.quoted)))
            alphabet = set(shape.alphabet)
            if re.search(r"case\b|capital", words) and not re.search(r"only|consist", words):
                alphabet |= set(shape.alphabet.swapcase())
            if "vowel" in self._topic and alphabet & set(string.ascii_lowercase):
                alphabet |= set("aeiouy")
            alphabet |= {each for each in self.quoted if len(each) == 1}
            shape = replace(shape, alphabet="".join(sorted(alphabet)))
        elif shape.pattern:
            return shape
        elif re.search(r"binary (string|number)|0s and 1s|1s and 0s|^binary", words):
            shape = replace(shape, alphabet="01")
        elif re.search(r"(string of|only( of)?) digits|numeric string", words):
            shape = replace(shape, alphabet=string.digits)
        elif re.search(rf"{_GIVEN}roman|^roman", words):
            return Shape("choice", pool=("I", "IV", "IX", "XIV", "XL", "LVIII", "MCMXC"))
        elif re.search(r"parenthes|bracket", self._topic):
            shape = replace(shape, alphabet="()[]" if "[" in "".join(self._strings) else "()")
        elif re.search(rf"{_GIVEN}lower-? ?case", words):
            shape = replace(shape, alphabet=string.ascii_lowercase + " " * ("word" in words))
        mentioned = [each for each in self._strings if holds(each, shape)]
        return replace(shape, pool=tuple(dict.fromkeys([*shape.pool, *mentioned])))


def _arranged(shape: Shape, words: str) -> Shape:
    item = shape.parts[0]
    if item.kind == "list" and "square" in words and shape.is_rectangular:
        return replace(shape, is_square=True)
    if item.kind not in ("int", "float", "str"):
        return shape
    given = rf"{_GIVEN}(?:\w+,? )?"
    if re.search(rf"{given}sorted (list|arr|seq|tuple)|^sorted|(is|are|already) sorted", words):
        shape = replace(shape, is_sorted=shape.kind != "set")
    if re.search(r"(list|array) of (distinct|unique)|are (all )?(distinct|unique)|no dupl", words):
        shape = replace(shape, is_distinct=True)
    return shape
