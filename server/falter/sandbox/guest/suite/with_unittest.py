"""Runs tests where the interpreter has no pytest. They are named as pytest would name them."""

from __future__ import annotations

import importlib
import inspect
import sys
import unittest
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from .session import Ending, Session

_NEEDS_PYTEST = "{} needs pytest, which is not installed for the project's interpreter"


def run(session: Session) -> None:
    sys.argv = ["unittest"]
    for file in session.request["files"]:
        try:
            with session.loading() as seen:
                module = _import(Path(session.request["root"]), Path(file))
                cases = _cases(unittest.TestLoader().loadTestsFromModule(module))
                tests = {f"{file}::{type(e).__name__}::{e._testMethodName}": e for e in cases}
        except unittest.SkipTest:
            session.announce(file, {}, seen)
        except BaseException as error:
            session.fail_to_load(file, error, seen)
        else:
            is_for_pytest = not tests and any(name.startswith("test") for name in vars(module))
            rows = {name: _row(case) for name, case in tests.items()}
            session.announce(file, rows, seen, _NEEDS_PYTEST.format(file) * is_for_pytest)
            for name in filter(session.wants, tests):
                session.run(name, partial(_once, tests[name]))


def _import(root: Path, file: Path) -> ModuleType:
    base = (root / file).parent
    while base != root and (base / "__init__.py").exists():
        base = base.parent
    sys.path.insert(0, str(base))
    name = ".".join((root / file).relative_to(base).with_suffix("").parts)
    sys.modules.pop(name, None)  # another folder may have had a file of that name
    return importlib.import_module(name)


def _cases(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    for each in suite:
        if isinstance(each, unittest.TestSuite):
            yield from _cases(each)
        elif type(each).__module__ != "doctest":
            yield each


def _row(case: unittest.TestCase) -> int:
    code = getattr(inspect.unwrap(getattr(case, case._testMethodName)), "__code__", None)
    return code.co_firstlineno - 1 if code else 0


def _once(case: unittest.TestCase) -> Ending:
    """A suite of one also sets up the test's class and module."""
    result = _Result()
    unittest.TestSuite([type(case)(case._testMethodName)]).run(result)
    if result.expectedFailures or result.unexpectedSuccesses:
        return Ending(excuse="it is expected to fail")
    return Ending(result.error, "it is skipped" if result.skipped and not result.error else "")


class _Result(unittest.TestResult):
    error: BaseException | None = None

    def addError(self, test: object, err: Any) -> None:
        if err and self.error is None:
            self.error = err[1]

    addFailure = addError

    def addSubTest(self, test: object, subtest: object, err: Any) -> None:
        self.addError(test, err)
