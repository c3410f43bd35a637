"""Values to and from the text that writes them."""

import ast
import builtins
import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from falter_anchors.syntax.python.spelling import for_compiler

_JSON_NAMES = {"true": True, "false": False, "null": None, "none": None}


@dataclass(frozen=True)
class Expression:
    """A value known only by the expression that makes it."""

    text: str


def parse(text: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as of a stray backslash
            return ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def parse_file(source: bytes) -> tuple[str, ast.Module | None]:
    """The text and its tree. Syntax that this Python lacks is respelled, on the same lines."""
    text = re.sub(r"\r\n?", "\n", source.decode("utf-8-sig", "replace"))
    return text, parse(text) or parse(for_compiler(text.encode()).decode(errors="replace"))


def parse_expression(text: str) -> ast.expr | None:
    match parse(text.strip()):
        case ast.Module(body=[ast.Expr(value=value)]):
            return value
    return None


def read(node: ast.expr) -> Any:
    """The value of a literal, or else its `Expression`."""
    match node:
        case ast.Call(ast.Name("float"), [ast.Constant("inf" | "-inf" as text)], []):
            return float(text)
    if not any(isinstance(n, ast.Constant) and n.value is ... for n in ast.walk(node)):
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError, OverflowError):
            pass
    return Expression(ast.unparse(node))


def is_literal(node: ast.expr) -> bool:
    return not isinstance(read(node), Expression)


class _JsonNames(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        name = node.id.lower()
        return ast.Constant(_JSON_NAMES[name]) if name in _JSON_NAMES else node


def parse_loosely(text: str) -> ast.expr | None:
    """Parses an expression as people write it in prose: with `true` for `True`."""
    node = parse_expression(text)
    # A trailing comment would be dropped unread, and it may qualify the value.
    if node is None or ("#" in text and parse_expression(f"({text.strip()})") is None):
        return None
    loose: ast.expr = _JsonNames().visit(node)
    return loose


def write(value: Any) -> str:
    """Like `repr`, but it can be read back, and does not depend on the hash seed."""
    match value:
        case Expression(text):
            return text
        case float() if not math.isfinite(value):
            return f"float('{value}')"
        case list():
            return f"[{', '.join(map(write, value))}]"
        case tuple():
            return f"({', '.join(map(write, value))}{',' * (len(value) == 1)})"
        case set():
            return f"{{{', '.join(map(write, members(value)))}}}" if value else "set()"
        case dict():
            return f"{{{', '.join(f'{write(k)}: {write(v)}' for k, v in value.items())}}}"
    return repr(value)


def members(value: Any) -> list[Any]:
    """A collection's items, in a repeatable order."""
    if isinstance(value, set):
        return sorted(value, key=lambda each: (len(write(each)), write(each)))
    return list(value)


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def names_in(node: ast.AST) -> set[str]:
    return {each.id for each in ast.walk(node) if isinstance(each, ast.Name)}


def unbound_names(steps: Sequence[str]) -> list[str]:
    """The names that these statements take from the module in which they run."""
    nodes = [node for each in steps for node in ast.walk(parse(each) or ast.Pass())]
    bound = {e.id for e in nodes if isinstance(e, ast.Name) and isinstance(e.ctx, ast.Store)}
    bound |= {e.arg for e in nodes if isinstance(e, ast.arg)}
    bound |= {(e.asname or e.name).partition(".")[0] for e in nodes if isinstance(e, ast.alias)}
    return sorted({e.id for e in nodes if isinstance(e, ast.Name)} - bound - {*dir(builtins)})
