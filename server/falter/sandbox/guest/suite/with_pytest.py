"""Runs tests with the project's pytest, through a plugin that takes over its loop."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Generator
from contextlib import redirect_stderr
from functools import partial
from typing import Any

import pytest

from .assertions import Comparison, shown
from .session import Ending, Session
from .tracing import Seen, stack_of

_Wrapper = Generator[None, Any, None]
_wrapper = pytest.hookimpl(hookwrapper=True, tryfirst=True)  # the form that old versions know too
_THROUGH_FIXTURE = 2  # counts as so many calls between the test and the function
# Each is set aside, since it would stop the run over a plugin that is missing or was loaded early.
_SETTINGS = ("addopts=", "required_plugins=", "strict=0", "strict_config=0", "strict_markers=0")
_WARNINGS = ("AssertRewrite", "Config", "Deprecation", "UnknownMark")
_OPTIONS = (
    *("-qq", "--tb=native", "--continue-on-collection-errors", "-pno:randomly", "-pno:sugar"),
    *(f"--override-ini={each}" for each in (*_SETTINGS, "timeout=0", "log_cli=0")),
    *(f"-Wignore::pytest.Pytest{each}Warning" for each in _WARNINGS),
)


def run(session: Session) -> None:
    request, complaints = session.request, io.StringIO()
    options = [*request["options"], *_OPTIONS, f"--rootdir={request['root']}", *request["files"]]
    sys.argv = ["pytest"]
    try:
        with redirect_stderr(complaints):
            pytest.main(options, [_Plugin(session)])
    except Exception as error:
        complaints.write(f"{type(error).__name__}: {error}")
    lines = [each for each in complaints.getvalue().splitlines() if each.strip()]
    errors = [each for each in lines if re.search(r"(?i)(error|warning|exception): ", each)]
    said = "".join((errors or lines)[-1:]).removeprefix("INTERNALERROR>").strip()
    session.fail(f"pytest did not get to them ({said or 'it gave no reason'})")


class _Plugin:
    def __init__(self, session: Session) -> None:
        self._session, self._tracer = session, session.tracer
        self._ending = Ending()
        self._compared: Comparison | None = None
        self._conftests = Seen()
        self._files: dict[str, Seen] = {each: Seen() for each in session.request["files"]}
        self._latest = Seen()
        self._fixtures: dict[object, Seen] = {}

    @_wrapper
    def pytest_load_initial_conftests(self) -> _Wrapper:
        with self._session.loading() as self._conftests:
            outcome = yield
        if outcome.excinfo and hasattr(error := outcome.excinfo[1], "path"):
            for file in self._files:
                culprit = str(error.path).removeprefix(self._tracer.prefix)
                self._session.fail_to_load(file, _cause(error), self._conftests, culprit)
            self._session.finish()

    @_wrapper
    def pytest_make_collect_report(self, collector: Any) -> _Wrapper:
        with self._session.loading() as self._latest:
            yield
        self._files.get(_file_of(collector), Seen()).add(self._latest, 0)

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when != "collect":
            return
        name = _file_of(node)  # of a file, or of a folder whose conftest.py is at fault
        for file in list(self._files):
            if name in (file, "", ".") or file.startswith(f"{name}/"):
                culprit = "" if name == file else f"{name or '.'}/conftest.py"
                self._session.fail_to_load(file, _cause(call.excinfo.value), self._latest, culprit)
                del self._files[file]

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: Any) -> None:
        items = [each for each in session.items if _file_of(each) in self._files]
        for file, seen in self._files.items():
            seen.add(self._conftests, 0)
            tests = {each.nodeid: each.location[1] for each in items if _file_of(each) == file}
            self._session.announce(file, tests, seen)
        items = [each for each in items if self._session.wants(each.nodeid)]
        for item, following in zip(items, [*items[1:], None]):
            self._session.run(item.nodeid, partial(self._once, item, following))
        self._session.finish()

    def _once(self, item: Any, following: Any) -> Ending:
        self._ending, self._compared = Ending(), None
        item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
        # A fixture that several tests share is set up only for the first.
        definitions = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
        for definition in (each for named in definitions.values() for each in named):
            self._tracer.seen.add(self._fixtures.get(definition, Seen()), _THROUGH_FIXTURE)
        return self._ending

    @_wrapper
    def pytest_fixture_setup(self, fixturedef: object) -> _Wrapper:
        with self._tracer.watching() as seen:
            yield
        self._fixtures[fixturedef] = seen
        self._tracer.seen.add(seen, _THROUGH_FIXTURE)

    @_wrapper
    def pytest_runtest_makereport(self, call: Any) -> _Wrapper:
        tracer = sys.gettrace()
        sys.settrace(None)  # the report shows values, which runs the project's `__repr__`
        report, ending = (yield).get_result(), self._ending
        sys.settrace(tracer)
        if hasattr(report, "wasxfail") or (report.failed and not call.excinfo):
            ending.excuse = ending.excuse or "it is expected to fail" * (ending.error is None)
        elif report.skipped:
            ending.excuse = "it is skipped"
        elif report.failed and ending.error is None:
            ending.error, ending.compared = call.excinfo.value, self._compared

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        for frame in stack_of(sys._getframe()):
            if frame.f_code.co_filename.startswith(self._tracer.prefix):
                self._compared = Comparison(op, shown(left), shown(right), frame, frame.f_lineno)
                return


def _file_of(node: Any) -> str:
    return str(node.nodeid).partition("::")[0]


def _cause(error: BaseException) -> BaseException:
    """The error that pytest has wrapped in one of its own."""
    while type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__:
        error = error.__cause__
    return error
