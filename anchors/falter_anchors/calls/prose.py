"""Examples in the looser forms that people write."""

import ast
import re
from collections.abc import Iterator
from typing import Any

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Callee, bind, bind_call, write_arguments
from falter_anchors.calls.doctests import claim
from falter_anchors.calls.literals import (
    is_literal,
    names_in,
    parse,
    parse_loosely,
    read,
)
from falter_anchors.calls.results import (
    ARROW,
    is_disclaimed,
    leading_literal,
    promised,
    result,
    term_ends,
)

_TYPOGRAPHY = str.maketrans("\u201c\u201d\u2018\u2019\u2212\xa0", "\"\"''- ")
# Before a call, these make it part of something larger, or of a claim that is not made.
_OPERAND = re.compile(r"(?:[\w)\]]\s*[-+*/%^<>&|@]+|[\w)\]][(\[]|[\[{~]|\S-|^\s*-(?=$))\s*$")
_DOUBT = re.compile(
    r"\b(not|never|if|unless|suppose|assum\w+|wrong|incorrect|bug\w*|currently|previously"
    r"|used to|instead of|might|may|could|after)\b[^.;]*$",
    re.IGNORECASE,
)
_BULLET = r"[ \t]*(?:[-*+\u2022]|\d+[.)])?[ \t]*"
_ASSIGNMENT = re.compile(r"[\s`]*(\w+)`*\s*(?:==?|:|\bis\b)[ \t`]*")
_SEPARATOR = re.compile(r"[`\s]*(?:[,;]\s*)?(?:and\b)?\s*")
_INPUT = re.compile(r"\binputs?(?: ?\d+)?\**[ \t]*[:=]\**\s*`*", re.IGNORECASE)
_OUTPUT = re.compile(
    rf"[\s`,;/|.*-]*(?:{ARROW}\s*)?(?:expected )?(?:output|result|returns?|expected)(?: ?\d+)?"
    r"\**[ \t]*[:=]\**",
    re.IGNORECASE,
)
_SENTENCE = re.compile(
    r"(?:^|(?<=[.:,]\s))" + _BULLET + r"(?:(?:for|given|with|when|if)\s+)?(?=`*\w+`*\s*(==?|is)\s)"
    r"|\b(?:for|given)\s+(?=`*\w+=)",
    re.IGNORECASE | re.MULTILINE,
)


def read_prose(callee: Callee, text: str) -> list[Call]:
    found = list(_asserts(callee, text))
    text = text if "\u201c" not in text and "\u2018" not in text else _straighten(text)
    found += _calls(callee, text)
    if name := _spelled(callee):
        for values, expected in (
            *_blocks(callee, text),
            *_sentences(callee, text),
            *_mappings(callee, text),
        ):
            code = f"{name}({write_arguments(callee.parameters, values)})"
            found.append(Call(code, expected=expected))
    return found


def _straighten(text: str) -> str:
    """Makes typographic quotes plain, except inside straight ones, where they are data."""
    return re.sub(
        r"""("[^"\n]*"|'[^'\n]*')|[^"']+""", lambda m: m[1] or m[0].translate(_TYPOGRAPHY), text
    )


def _spelled(callee: Callee) -> str | None:
    """What to call when an example gives only the arguments."""
    if callee.role == "function":
        return callee.name
    if callee.role in ("static", "class"):
        return f"{callee.owner_name}.{callee.name}"
    owner = callee.owners[-1]
    has_state = owner.bases or any(
        isinstance(node, ast.AnnAssign) or getattr(node, "name", "") == "__init__"
        for node in owner.body
    )
    if callee.role == "method" and not has_state:
        return f"{callee.owner_name}().{callee.name}"
    return None


def _asserts(callee: Callee, text: str) -> Iterator[Call]:
    allowed = {callee.name, "abs", "len", "set", "sorted", "list", "tuple", "round", "float"}
    allowed |= {owner.name for owner in callee.owners}
    for start in re.finditer(rf"^{_BULLET}`*(?=assert\b)", text, re.MULTILINE):
        lines = text[start.end() :].split("\n")[:20]
        attempts = (parse("\n".join(lines[:n]).rstrip("`")) for n in range(1, len(lines) + 1))
        match next(filter(None, attempts), None):
            case ast.Module([ast.Assert(test)]) if names_in(test) <= allowed:
                calls = [
                    node
                    for node in ast.walk(test)
                    if isinstance(node, ast.Call)
                    and ast.unparse(node.func).rpartition(".")[2] == callee.name
                ]
                is_reachable = not callee.owners or callee.name not in names_in(test)
                binds = all(bind_call(callee.parameters, each) is not None for each in calls)
                if calls and binds and is_reachable and not is_disclaimed(text, start.end()):
                    code, expected = claim(test)
                    yield Call(code, expected=expected)


def _calls(callee: Callee, text: str) -> Iterator[Call]:
    """Reads `f(1) => 2` and its kin."""
    heads = [re.escape(callee.name)]
    if callee.owners:
        heads.append(re.escape(callee.owner_name) + r"(?:\([^\n]*?\))?\." + heads[0])
    for start in re.finditer(rf"(?<![\w.])({'|'.join(heads)}) ?(?=\()", text):
        before = text[: start.start()].rpartition("\n")[2]
        end = start.end() + next(term_ends(text[start.end() :]), 0)
        name = _spelled(callee) if start[1] == callee.name else start[1]
        node = parse_loosely(f"{name}{text[start.end() : end]}")
        after = text[end:]
        if before.endswith("print(") and after.startswith(")"):
            before, after = before.removesuffix("print("), after[1:]
        before = re.sub(rf"{ARROW}|>>>|\*\*|^\s*\w+[.)] ", " ", before)
        if not name or not isinstance(node, ast.Call) or not _is_concrete(callee, node):
            continue
        is_own_line = not before.strip(" \t`-*")
        if _DOUBT.search(before) or (_OPERAND.search(before) and not is_own_line):
            continue
        if before.endswith("-") or _is_argument(before) or is_disclaimed(text, start.start()):
            continue
        expected = promised(callee, after)
        if expected is None and is_own_line and (below := re.match(r"[ \t]*\n(.*)", after)):
            # A doctest without its prompt.
            whole = parse_loosely(below[1])
            expected = ast.unparse(whole) if whole and is_literal(whole) else None
        if expected is not None:
            yield Call(ast.unparse(node), expected=expected)


def _is_argument(before: str) -> bool:
    while (flatter := re.sub(r"\([^()]*\)", "", before)) != before:
        before = flatter
    return bool(re.search(r"\w\(", before))


def _is_concrete(callee: Callee, call: ast.Call) -> bool:
    calls = [node for node in ast.walk(call.func) if isinstance(node, ast.Call)]
    arguments = [
        each for node in (call, *calls) for each in (*node.args, *(k.value for k in node.keywords))
    ]
    return bind_call(callee.parameters, call) is not None and all(
        is_literal(each) or _is_closed_lambda(each) for each in arguments
    )


def _is_closed_lambda(node: ast.expr) -> bool:
    return isinstance(node, ast.Lambda) and names_in(node) <= {a.arg for a in node.args.args}


def _blocks(callee: Callee, text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Reads `Input: a = 1, b = 2`, then `Output: 3`."""
    for start in _INPUT.finditer(text):
        if is_disclaimed(text, start.start()):
            continue
        rest = text[start.end() :]
        values, rest = _named(callee, rest) or _unnamed(callee, rest) or ({}, "")
        output = _OUTPUT.match(rest)
        if values and output and (expected := result(callee, rest[output.end() :])):
            yield values, expected


def _sentences(callee: Callee, text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Reads `For n = 3, the result should be 6`."""
    for start in _SENTENCE.finditer(text):
        if is_disclaimed(text, start.end()):
            continue
        values, rest = _named(callee, text[start.end() :]) or ({}, "")
        # After an earlier condition, this one is only part of the case.
        before = re.split(r"[.:]\s|\n\s*\n", text[: start.start()])[-1].rpartition("\n")[2]
        if re.search(r"=|\b(if|when|unless|otherwise)\b", before, re.IGNORECASE):
            continue
        rest = re.sub(r"^[`,]*\s*(then\s+)?", " ", rest)
        is_verbal = re.match(rf"\s*(?!is\b)([a-zA-Z]|{ARROW})", rest)
        if values and is_verbal and (expected := promised(callee, rest)):
            yield values, expected


def _mappings(callee: Callee, text: str) -> Iterator[tuple[dict[str, Any], str]]:
    """Reads `[1, 2] -> 3` under a heading. Elsewhere, that may be a table or a step."""
    heading = re.search(r"^\s*(for )?examples?:?\s*$", text, re.IGNORECASE | re.MULTILINE)
    for line in text[heading.end() :].split("\n") if heading else ():
        if not line.strip(" \t-"):
            continue
        values, rest = _unnamed(callee, re.sub(r"^\s*[-*\u2022] ", "", line)) or ({}, "")
        arrow = re.match(rf"\s*{ARROW}", rest)
        if not (values and arrow and (expected := result(callee, rest[arrow.end() :]))):
            return
        yield values, expected


def _named(callee: Callee, text: str) -> tuple[dict[str, Any], str] | None:
    names = {each.name.lower(): each.name for each in callee.parameters}
    names |= {each.name: each.name for each in callee.parameters}
    given: dict[str, Any] = {}
    rest = text
    while (step := _ASSIGNMENT.match(text)) and (name := names.get(step[1], step[1].lower())):
        if name not in names or name in given or not (start := leading_literal(text[step.end() :])):
            break
        given[names[name]], rest = read(start[0]), start[1]
        text = _SEPARATOR.sub("", rest, count=1)
    bound = bind(callee.parameters, (), given)
    return (bound, rest) if bound else None


def _unnamed(callee: Callee, text: str) -> tuple[dict[str, Any], str] | None:
    given, rest = [], text
    while start := leading_literal(text):
        given.append(read(start[0]))
        rest = start[1]
        if not re.match(r", ", rest):
            break
        text = rest[1:]
    bound = bind(callee.parameters, given, {})
    if bound is None and len(given) == 1 and isinstance(given[0], tuple):
        bound = bind(callee.parameters, given[0], {})
    return (bound, rest) if bound else None
