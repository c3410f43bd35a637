"""Runs a docstring's entries one after another in one namespace, as a doctest runner does."""

from __future__ import annotations

import ast
import doctest
import inspect
import io
import re
import traceback
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from itertools import groupby
from typing import Any

from . import expectation
from .attempt import compile_example
from .watch import Watch

_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
_NUMBER = re.compile(r"([-+]?(?:\d+\.\d*|\.\d+|\d+)(?:[eE][-+]?\d+)?)")
# What each flag has a runner overlook.
_OVERLOOKED = {
    "ALLOW_BYTES": r"\b[bB](?=[rR]?['\"])",
    "ALLOW_UNICODE": r"\b[uU](?=[rR]?['\"])",
    "FIX": r"\b[uU](?=[rR]?['\"])|(?<=\d)L\b|(?<=['\"])[|<>](?=[biufcSaUV]\d)",
    "XDOCTEST": r"\b[bBuU](?=[rR]?['\"])|\x1b\[[\d;]*[A-Za-z]|<BLANKLINE>",
    "IGNORE_WHITESPACE": r"<BLANKLINE>|\s",
}


def verdicts(
    entries: list[dict[str, Any]], namespace: dict[str, Any], watch: Watch
) -> Iterator[bool | None]:
    """Whether a runner passes each. None where its own, which has more at hand, might."""
    for _, of_one in groupby(entries, key=lambda entry: entry["docstring"]):
        yield from _of_docstring(of_one, dict(namespace), watch)


def _of_docstring(
    entries: Iterable[dict[str, Any]], scope: dict[str, Any], watch: Watch
) -> Iterator[bool | None]:
    unread, is_astray = "", False
    for entry in entries:
        want, flags = entry["want"], entry["flags"]
        watch.reset()
        printed, error = _run(entry["source"], scope, watch)
        unread += printed
        if error:
            passes = "Traceback (" in want and _is_promised(error, entry)
        elif "XDOCTEST" in flags:  # it compares only where there is a want, with all since the last
            lines = unread.splitlines(keepends=True)
            tails = ("".join(lines[start:]) for start in range(max(len(lines), 1)))
            tails = (form for tail in tails for form in (tail, _unquoted(tail)))
            passes = not want or any(_accepts(want, each, entry) for each in tails)
            passes = passes or _accepts(_unquoted(want), printed, entry)
            passes = passes or (want.strip() == "None" and not printed)
        else:
            passes = _accepts(want, printed, entry)
        yield passes or (None if is_astray else False)
        unread = "" if want else unread
        if error and not passes and not want:
            is_astray = is_astray or _may_have_mattered(entry["source"], error, watch)


def _run(source: str, scope: dict[str, Any], watch: Watch) -> tuple[str, BaseException | None]:
    output = io.StringIO()
    try:
        with watch.guard(), redirect_stdout(output):
            code = compile_example(ast.Interactive(ast.parse(source).body), "single")
            if inspect.iscoroutine(pending := eval(code, scope)):
                from .awaiting import settle  # asyncio is slow to import

                settle(pending, 0)
    except BaseException as error:
        return output.getvalue(), error
    return output.getvalue(), None


def _may_have_mattered(source: str, error: BaseException, watch: Watch) -> bool:
    """Whether a statement that failed here would elsewhere set something up, or skip the rest."""
    if type(error).__name__ in ("Skipped", "SkipTest", "ExitTestException"):
        return True
    if isinstance(error, SyntaxError) and error.filename == "<unknown>":
        return False  # prose, or pseudo-code
    if watch.has_verdict and watch.verdict()[0] == "blocked":
        return True
    frames = (frame for frame, _ in traceback.walk_tb(error.__traceback__))
    if any(frame.f_code.co_filename == watch.file for frame in frames):
        return False  # the file's own failure
    is_for_a_name = re.match(r"[\w, ]+=(?!=)|assert\b", source)
    return isinstance(error, (NameError, ImportError)) and not is_for_a_name


def _is_promised(error: BaseException, entry: dict[str, Any]) -> bool:
    want = entry["want"][entry["want"].index("Traceback (") :]
    raised = "".join(traceback.format_exception_only(type(error), error))
    last = want.strip().rpartition("\n")[2]
    return _accepts(last, raised, entry) or expectation.meets_error(want, error) is not False


def _unquoted(text: str) -> str:
    return re.sub(r"(?s)\A(['\"])(.*)\1\Z", r"\2", text.strip())


def _accepts(want: str, got: str, entry: dict[str, Any]) -> bool:
    for flag, pattern in _OVERLOOKED.items():
        if flag in entry["flags"]:
            want, got = (re.sub(pattern, "", each) for each in (want, got))
    wanted, parts = _NUMBER.split(want), _NUMBER.split(got)
    # An ellipsis hides some numbers, so those before it are paired from the front, and those
    # after it from the back.
    count = min(len(wanted), len(parts))
    for at in (*range(1, count, 2), *range(-2, -count, -2)):
        if _is_near(wanted[at], parts[at], entry):
            parts[at] = wanted[at]
    check = doctest.OutputChecker().check_output
    return any(check(f"{want.strip()}\n", f"{e.strip()}\n", _FLAGS) for e in (got, "".join(parts)))


def _is_near(want: str, got: str, entry: dict[str, Any]) -> bool:
    gap, (relative, absolute) = abs(float(want) - float(got)), entry["tolerance"]
    size = max(abs(float(want)), abs(float(got)))
    if "FLOAT_CMP" in entry["flags"] and gap <= absolute + relative * size:
        return True
    is_float = not want.lstrip("-+").isdigit()
    return (
        "NUMBER" in entry["flags"] and is_float and gap <= expectation.last_place(want) * 1.000001
    )
