"""Reads those of ty's diagnostics that may be flaws. Its other rules judge types, not existence."""

import re
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from falter_anchors.facts import Flaw
from falter_anchors.positions import Span, encode, readable
from falter_anchors.syntax.tree import Syntax, span_of

# These are off by default, or could become so.
RULES = ("unused-coroutine", "redundant-condition")
_ATTRIBUTE = re.compile(r"(Object of type|Class|Module) `(.+)` has no (?:attribute|member) `(\w+)`")
_MODULE = re.compile(r"Cannot resolve imported module `([\w.]*\.)(\w+)`")
_CALLEE = re.compile(r" (?:of|to) [a-z ]*`([^`]+)`")
_PARAMETER = re.compile(r"`(\w+)`")
_COROUTINE = re.compile(r"(?:[Tt]ype|found) `CoroutineType\[[^`]*\]`")
_USES_A_RESULT = {
    *("missing-attribute", "not-subscriptable", "not-iterable", "unsupported-operator"),
    *("invalid-context-manager", "redundant-condition", "unused-coroutine"),
}
_EXPECTS_A_RESULT = {"invalid-argument-type", "invalid-explicit-return"}
_NAMES_A_KEYWORD = {"unknown-argument", "positional-only-parameter-as-kwarg"}
_UNCERTAIN = ("may be available on other Python versions", "Union variant", "Intersection element")


@dataclass(frozen=True)
class Diagnostic:
    code: str
    span: Span
    message: str
    notes: tuple[tuple[Span, str], ...] = ()  # on other places in the same text


@dataclass(frozen=True)
class Suspect:
    """What ty holds to be a flaw, if all that it was told is so."""

    flaw: Flaw
    holder: Literal["object", "module", "package", ""] = ""  # what lacks the name


def as_suspect(found: Diagnostic, syntax: Syntax) -> Suspect | None:
    code, span, (headline, _, details) = found.code, found.span, found.message.partition("\n")
    if any(words in details for words in _UNCERTAIN):
        return None
    if coroutine := _coroutine(found, headline, syntax):
        return Suspect(Flaw("await", coroutine, ""))
    if code in ("missing-attribute", "missing-module-member") and (m := _ATTRIBUTE.match(headline)):
        if code == "missing-module-member":
            return Suspect(Flaw("import", _opening(span, m[3]), m[3], m[2]), "module")
        flaw = Flaw("attribute", _ending(span, m[3]), m[3], m[2])
        return Suspect(flaw, "module" if m[1] == "Module" else "object")
    if code == "import-not-found" and (m := _MODULE.match(headline)):
        package = m[1][:-1] if m[1].strip(".") else m[1]
        return Suspect(Flaw("import", _ending(span, m[2]), m[2], package), "package")
    flaw_or_none = _argument(found, headline, details, syntax)
    return Suspect(flaw_or_none) if flaw_or_none else None


def _argument(found: Diagnostic, headline: str, details: str, syntax: Syntax) -> Flaw | None:
    code, span = found.code, found.span
    callee, parameter = _CALLEE.search(headline), _PARAMETER.search(headline)
    owner = callee[1] if callee else ""
    if code in _NAMES_A_KEYWORD and parameter:
        return Flaw("argument", _opening(span, parameter[1]), parameter[1], owner)
    if code == "missing-argument" and parameter:
        return Flaw("argument", span, parameter[1], owner, is_left_out=True)
    if code in ("too-many-positional-arguments", "parameter-already-assigned"):
        return Flaw("argument", span, "", owner)
    signatures = details.partition("Possible overloads")[2]
    if code == "no-matching-overload" and signatures and "omitted" not in signatures:
        return _misfit(span, owner, signatures, syntax)
    return None


def _misfit(span: Span, owner: str, signatures: str, syntax: Syntax) -> Flaw | None:
    """A keyword that no overload has, or more or fewer arguments than any takes."""
    uses = syntax.roles("uses", span)

    def own(role: str) -> list[Node]:
        calls = ((e, uses.nearest(e.parent, "call")) for e in uses[role])
        return [each for each, call in calls if call and span_of(call) == span]

    for keyword in own("keyword"):
        name = readable(syntax.text(keyword))
        if "**" not in signatures and not re.search(rf"\b{name}\b", signatures):
            return Flaw("argument", span_of(keyword), name, owner)
    given, overloads = own("argument"), [*map(_parameters, signatures.splitlines()[1:])]
    if not overloads or re.search(r"\*\w", signatures):
        return None
    if len(given) > (most := max(map(len, overloads))):
        return Flaw("argument", span_of(given[most]), "", owner)
    required = min(([e for e in each if "=" not in e] for each in overloads), key=len)
    if len(given) < len(required) and not own("keyword"):
        return Flaw("argument", span, required[len(given)].partition(":")[0], owner, True)
    return None


def _parameters(signature: str) -> list[str]:
    """Those that a caller fills, of a line such as `info: [T](self, x: T, /, n: int = 0) -> T`."""
    text = re.sub(r"""\"[^"]*"|'[^']*'""", "", signature).partition("info:")[2]
    while (shorter := re.sub(r"\[[^][]*\]", "", text)) != text:
        text = shorter
    text = text.partition("(")[2]
    while (shorter := re.sub(r"\([^()]*\)", "", text)) != text:
        text = shorter
    listed = (each.strip() for each in text.partition(")")[0].split(","))
    return [each for each in listed if re.match(r"(?!(self|cls)\b)\w", each)]


def _coroutine(found: Diagnostic, headline: str, syntax: Syntax) -> Span | None:
    """The expression that is used as if it had been awaited."""
    # An `async def` without `yield` often only declares an asynchronous generator.
    if "async-iterable" in headline or "async with" in headline:
        return None
    if found.code not in _USES_A_RESULT | _EXPECTS_A_RESULT:
        return None
    texts = (*found.notes, (found.span, found.message if "condition" in found.code else headline))
    span = next((span for span, text in texts if _COROUTINE.search(text)), None)
    if span is None:
        return None
    uses = syntax.roles("uses", span)
    if found.code in _EXPECTS_A_RESULT:
        function = uses.nearest(syntax.node_at(span.start), "function")
        is_wanted = re.search(r"[Ee]xpected `[^`]*(Await|Corou|Future|Task|Generator)", headline)
        return span if function and uses.has(function, "async") and not is_wanted else None
    if found.code == "missing-attribute":
        owned = (each for each in uses["receiver"] if each.parent and span_of(each.parent) == span)
        return next(map(span_of, owned), None)
    if found.code == "not-subscriptable":
        return next(
            (span_of(e) for e in uses["indexed"] if e.parent and span_of(e.parent) == span), span
        )
    return span


def _opening(span: Span, name: str) -> Span:
    return Span(span.start, span.start + len(encode(name)))


def _ending(span: Span, name: str) -> Span:
    return Span(span.end - len(encode(name)), span.end)
