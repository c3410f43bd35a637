"""Reads those of ty's diagnostics that can be flaws. Its other rules judge types, not existence."""

import re
from typing import Any

from falter_anchors.facts import Flaw
from falter_anchors.positions import Span, encode

_ATTRIBUTE = re.compile(
    r"(?:Object of type|Class|Module) `(.+)` has no (?:attribute|member) `(\w+)`"
)
_MEMBER = re.compile(r"Module `(.+)` has no member `(\w+)`")
_KEYWORD = re.compile(r"Argument `(\w+)` does not match any known parameter(?: of .*`(.+)`)?")
_LEFT_OUT = re.compile(
    r"No arguments? provided for required parameters? `(\w+)`(?:.* of .*`(.+)`)?"
)
_TOO_MANY = re.compile(r"Too many positional arguments(?: to .*`(.+)`)?")


def as_flaw(diagnostic: Any, span: Span) -> Flaw | None:
    code, message = diagnostic.get("code"), diagnostic["message"]
    if code == "missing-attribute" and (found := _ATTRIBUTE.match(message)):
        name = Span(span.end - len(encode(found[2])), span.end)
        return Flaw("attribute", name, found[2], found[1])
    if code == "missing-module-member" and (found := _MEMBER.match(message)):
        return Flaw("import", span, found[2], found[1])
    if code == "unknown-argument" and (found := _KEYWORD.match(message)):
        name = Span(span.start, span.start + len(encode(found[1])))
        return Flaw("argument", name, found[1], found[2] or "")
    if code == "missing-argument" and (found := _LEFT_OUT.match(message)):
        return Flaw("argument", span, found[1], found[2] or "", is_left_out=True)
    if code == "too-many-positional-arguments" and (found := _TOO_MANY.match(message)):
        return Flaw("argument", span, "", found[1] or "")
    if code == "unused-coroutine":
        return Flaw("await", span, "")
    return None
