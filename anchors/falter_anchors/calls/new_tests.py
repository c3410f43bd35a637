"""Writes a test of one call into a file of tests, in the manner of a test that is there."""

import ast
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from falter_anchors.behaviour import Call
from falter_anchors.calls.callee import Function, statements
from falter_anchors.calls.literals import parse_file
from falter_anchors.positions import LINE_END, Edit, Lines, Span, decode, encode

Import = ast.Import | ast.ImportFrom
_SINGLETONS = {"True": "assertTrue", "False": "assertFalse", "None": "assertIsNone"}
_STRING = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")


@dataclass(frozen=True)
class NewTest:
    """It holds no offset, since its file may change before the user takes it."""

    path: str  # absolute
    beside: str  # the qualified name of the test that it follows
    name: str  # of the function under test
    call: Call  # its code is the expression that is checked
    expected: str  # an expression: the value, or the exception's class
    raises: bool
    imports: tuple[tuple[str, str], ...]  # each name that it needs, with the statement for that


def add_test(source: bytes, test: NewTest) -> list[Edit] | None:
    """The edits that add it. None if the file does not parse, or has lost the other test."""
    text, module = parse_file(source)
    found = _place(module.body, test.beside.split(".")) if module else None
    if module is None or found is None:
        return None
    lines, is_unittest = Lines(source), "self.assert" in text and "." in test.beside
    is_unittest &= not any(isinstance(each, ast.Assert) for each in ast.walk(found))
    is_beside = isinstance(found, Function)
    newline = (match[0] if (match := LINE_END.search(source)) else b"\n").decode()

    def after(node: ast.stmt, new: list[str]) -> Edit:
        end = lines.span((node.end_lineno or node.lineno) - 1).end
        return Edit(Span(end, end), encode("".join(newline + each for each in new)))

    def indent_of(node: ast.stmt) -> str:
        return decode(lines.indent_at(lines.span(node.lineno - 1).start + node.col_offset))

    needed = dict(test.imports)
    needed |= {"pytest": "import pytest"} if test.raises and not is_unittest else {}
    imports = [each for each in module.body if isinstance(each, Import)]
    imports = [each for each in imports if each.lineno < found.lineno]
    taken = set(re.findall(r"(?<![\w.])\w+", text))
    outer, inner = _missing_imports(needed, imports, taken)

    indent, name = indent_of(found), _free_name(test, taken)
    unit = indent_of(found.body[-1]).removeprefix(indent) or "    "
    body = [*inner, *test.call.setup, *_check(test, is_unittest, unit)]
    if text.count('"') >= text.count("'"):
        body = [_STRING.sub(_double_quoted, each) for each in body]
    takes_self = "." in test.beside and (is_beside or is_unittest)
    is_annotated = isinstance(found, Function) and bool(found.returns)
    code = [f"def {name}({'self' * takes_self}){' -> None' * is_annotated}:"]
    code += [unit + row for each in body for row in each.split("\n")]
    if takes_self and not is_beside:
        head = f"class {name.title().replace('_', '')}(unittest.TestCase):"
        code = [head, *(unit + row for row in code)]
        if "import unittest" not in map(ast.unparse, imports):
            code = ["import unittest", "", "", *code]
    edits = [after(found, [*[""] * (1 if indent else 2), *(indent + row for row in code)])]
    return [after(imports[-1], outer), *edits] if outer else edits


def _place(body: list[ast.stmt], names: list[str]) -> Function | ast.ClassDef | None:
    """The other test, or else its class, where that inherits it or may pass it arguments."""
    for each in statements(body):
        if isinstance(each, ast.ClassDef) and each.name == names[0] and names[1:]:
            inner = _place(each.body, names[1:])
            return inner if isinstance(inner, Function) and not each.decorator_list else each
        if isinstance(each, Function) and [each.name] == names:
            return each
    return None


def _missing_imports(
    needed: Mapping[str, str], imports: Sequence[Import], taken: set[str]
) -> tuple[list[str], list[str]]:
    """Those for the file's top, and those for the test's body, where they break no other test."""
    origins = {
        e.asname or e.name.partition(".")[0]: ".".join(filter(None, (_module(each), e.name)))
        for each in imports
        for e in each.names
    }
    outer, inner = list[str](), list[str]()
    for name, statement in needed.items():
        words = statement.split()
        module = words[1]
        # The tests may know the module by a longer name, such as `src.shop`.
        spelling = re.compile(rf"((?:[\w.]+\.)?{re.escape(module.partition('.')[0])})(?:\.|$)")
        top = next((e[1] for e in map(spelling.match, origins.values()) if e), None)
        origin = origins.get(name, "")
        if spelling.match(origin) and origin.rpartition(".")[2] == name:
            continue
        if top and words[0] == "from":
            statement = f"from {'.'.join([top, *module.split('.')[1:]])} import {name}"
        is_known = top or module.partition(".")[0] in ("pytest", *sys.stdlib_module_names)
        (outer if is_known and imports and name not in taken else inner).append(statement)
    return outer, inner


def _module(statement: Import) -> str:
    if isinstance(statement, ast.Import):
        return ""
    return "." * statement.level + (statement.module or "")


def _free_name(test: NewTest, taken: set[str]) -> str:
    words = re.findall(r"[a-z0-9]+", test.call.code.rpartition(f"{test.name}(")[2].lower())
    name = "_".join(["test", test.name.strip("_"), *words[:3]])[:60]
    names = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)


def _check(test: NewTest, is_unittest: bool, unit: str) -> Iterator[str]:
    actual, expected = test.call.code, test.expected
    if test.raises:
        yield f"with {'self.assertRaises' if is_unittest else 'pytest.raises'}({expected}):"
        yield unit + actual
    elif not is_unittest:
        yield f"assert {actual} {'is' if expected in _SINGLETONS else '=='} {expected}"
    elif expected in _SINGLETONS:
        yield f"self.{_SINGLETONS[expected]}({actual})"
    else:
        yield f"self.assertEqual({actual}, {expected})"


def _double_quoted(string: re.Match[str]) -> str:
    text = string[0]
    return f'"{text[1:-1]}"' if text[0] == "'" and '"' not in text else text
