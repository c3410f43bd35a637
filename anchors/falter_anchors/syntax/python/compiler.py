"""Whether code is Python, of any current version, whichever version runs Falter.

Ruff's parser knows all the syntax. CPython finds more errors while it compiles, such as `return`
outside a function. Those rules are the same in every version, so the one at hand applies them.
"""

import __future__

import ast
import re
import warnings

import ast_serialize

from falter_anchors.positions import Lines, encode, readable
from falter_anchors.syntax.errors import ParseError
from falter_anchors.syntax.python.spelling import for_compiler, type_parameters

_NEWEST = (3, 15)
_BOM = b"\xef\xbb\xbf"
_FIRST_CODE = re.compile(rb"(?m)^\f*([ \t]*)[^\s#]")
# What only some versions refuse. With postponed annotations, all say so in the same words.
_DISPUTED = re.compile(r"too many|within an annotation")
# Line numbers in a message count from the fragment, and would mislead.
_LINE_NUMBER = re.compile(r" \(detected at line \d+\)| on line \d+")


def compile_error(code: bytes, is_file: bool, flags: int = 0) -> ParseError | None:
    """The first error by Ruff or CPython. `flags` are those of `compile`, for a whole file."""
    if b"\0" in code:
        return ParseError(code.index(b"\0"), "code cannot hold a null byte")
    first = _FIRST_CODE.search(code)
    opening = b"if 1:\n" if first and first[1] and not is_file else b"\n"
    text = opening + encode(readable(code.removeprefix(_BOM)))
    # Only in a whole file can `await`, `break` and the like be out of place.
    flags = flags | __future__.annotations.compiler_flag if is_file else ast.PyCF_ONLY_AST
    parsed, compiled = _parse(text), _compile(text, flags)
    if compiled and _compile(text, ast.PyCF_ONLY_AST):  # it may be too new
        compiled = _compile(for_compiler(text), flags)
    if compiled and _DISPUTED.search(compiled.reason):
        compiled = None
    error = _clearer(parsed, compiled) or _in_type_parameters(text)
    if error is None:
        return None
    line, column = Lines(text).position(error.offset)
    return ParseError(Lines(code).offset(max(line - 1, 0), column), error.reason)


def _clearer(parsed: ParseError | None, compiled: ParseError | None) -> ParseError | None:
    """Prefers Ruff's error, unless CPython points at a bracket that is never closed."""
    if parsed and compiled and "never closed" in compiled.reason:
        return compiled
    return parsed or compiled


def _in_type_parameters(text: bytes) -> ParseError | None:
    """What a newer compiler would find in the part that is dropped for an older one."""
    for parameters in type_parameters(text):
        for number, (name, has_default) in enumerate(parameters):
            word, earlier = readable(name[0]), parameters[:number]
            if any(other[0] == name[0] for other, _ in earlier):
                return ParseError(name.start(), f"duplicate type parameter '{word}'")
            if not has_default and any(default for _, default in earlier):
                reason = f"non-default type parameter '{word}' follows default type parameter"
                return ParseError(name.start(), reason)
    return None


def _parse(text: bytes) -> ParseError | None:
    errors = ast_serialize.parse("code.py", text, python_version=_NEWEST)[1]
    for error in errors:
        # The others are mypy's own: about type comments, or syntax that it cannot check.
        if error.get("blocker") and "not supported yet" not in error["message"]:
            offset = Lines(text).offset(error["line"] - 1, error["column"] - 1)
            return ParseError(offset, error["message"])
    return None


def _compile(text: bytes, flags: int) -> ParseError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(readable(text), "", "exec", flags, dont_inherit=True)
    except SyntaxError as error:
        offset = Lines(text).offset((error.lineno or 1) - 1, (error.offset or 1) - 1)
        return ParseError(offset, _LINE_NUMBER.sub("", error.msg))
    except (ValueError, RecursionError, MemoryError):  # limits that differ between versions
        return None
    return None
