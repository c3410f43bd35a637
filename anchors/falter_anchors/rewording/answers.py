"""Writes a call and its result into a docstring, as a doctest."""

import ast
import re
import warnings

from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.literals import is_literal, parse_expression
from falter_anchors.positions import Edit, Span, decode, encode, readable
from falter_anchors.rewording.prose import LITERAL
from falter_anchors.syntax.task import Task

_QUOTES = '"""'


def doctest_of(task: Task, call: Call, outcome: Outcome) -> list[str] | None:
    """The doctest's lines. None for a result that is no literal, has effects, or was shortened."""
    assert task.function
    if task.function.head.of(task.source).startswith(b"async"):
        call = Call(f"asyncio.run({call.code})", ("import asyncio", *call.setup))
    code, result = call.code, [outcome.text]
    node, is_noisy = parse_expression(outcome.text), outcome.effects.startswith("prints")
    if outcome.kind == "raised" and outcome.error:
        code += "  # doctest: +IGNORE_EXCEPTION_DETAIL"
        result = ["Traceback (most recent call last):", outcome.error]
    elif outcome.kind != "value" or node is None or not is_literal(node) or is_noisy:
        return None
    elif outcome.text == "None":
        code, result = f"{code} is None", ["True"]
    elif any(isinstance(each, ast.Set) for each in ast.walk(node)):  # whose order varies
        code, result = f"{code} == {outcome.text}", ["True"]
    entries = [">>> " + each.replace("\n", "\n... ") for each in (*call.setup, code)]
    return "\n".join([*entries, *result]).split("\n")


def add_doctest(task: Task, lines: list[str]) -> Edit:
    """The edit that adds these lines to the docstring, for a task that writes a whole body."""
    function, source = task.function, task.source
    assert function
    indent = decode(task.indent)
    block = "".join(f"{indent}{line}\n" for line in lines) + indent

    def replacement(span: Span, text: str) -> Edit:
        return Edit(span, encode(text).replace(b"\n", task.newline))

    span = function.docstring
    written = readable(span.of(source)) if span else ""
    value = _value(written)
    if span is None or value is None:  # an f-string only looks like a docstring
        literal = f"\n{indent}{_QUOTES}\n{_escaped(block)}{_QUOTES}"
        rest = re.compile(rb"[ \t]*(#[^\r\n]*|(?=([^\r\n]))|)").match(source, function.head.end)
        assert rest
        if rest[2]:  # the code starts on the line of the head
            return replacement(Span(*rest.span()), f"{literal}\n{indent}")
        return replacement(Span(rest.end(), rest.end()), literal)

    old = value.rstrip()
    # A doctest's result runs to the next blank line, or the next prompt.
    last = re.split(r"\n\s*\n", old)[-1]
    new = old + ("\n" if ">>>" in last or not old else "\n\n") + block
    if (parts := LITERAL.fullmatch(written)) and len(parts[2]) == len(_QUOTES):
        kept, added = written[: parts.end(3)].rstrip(), new[len(old) :]
        added = (added if parts[1].lower() == "r" else _escaped(added, parts[2])) + parts[2]
        if _value(kept + added) == new:
            end = span.start + len(span.of(source)[: -len(_QUOTES)].rstrip())
            return replacement(Span(end, span.end), added)
    return replacement(span, _QUOTES + _escaped(new) + _QUOTES)


def _value(literal: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(f"({literal})")
    except (SyntaxError, ValueError):
        return None
    return value if isinstance(value, str) else None


def _escaped(text: str, quotes: str = _QUOTES) -> str:
    plain = (c if c in "\n\t" or (c.isprintable() and c != "\\") else repr(c)[1:-1] for c in text)
    return "".join(plain).replace(quotes, f"\\{quotes[0]}" * len(quotes))
