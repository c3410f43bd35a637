"""Decides what a test's failure says of the function, and puts that into an outcome's fields."""

from __future__ import annotations

import os
import sys
from types import TracebackType
from typing import Any

from ..attempt import trail_of
from ..values import show_error
from ..watch import OUT_OF_MEMORY, unwritten
from .assertions import Comparison, assertion_at, is_failed_check
from .lacks import Lacks, causes_of
from .tracing import Seen, Tracer

Fields = dict[str, Any]


def blocked(reason: str) -> Fields:
    return {"kind": "blocked", "text": reason}


class Verdicts:
    def __init__(self, request: dict[str, Any], tracer: Tracer) -> None:
        self._tracer, self.lacks = tracer, Lacks(request, tracer)
        self._module = request["module"]

    def of_pass(self, seen: Seen) -> Fields:
        if seen.has_reached:
            return {"kind": "value", "text": "passes", "meets": True}
        return blocked(self._other_copy() or "it does not enter the function")

    def of_failure(
        self, file: str, error: BaseException, seen: Seen, compared: Comparison | None = None
    ) -> Fields:
        """`file` is the test's. The error may also be that of importing it."""
        tracer = self._tracer
        if len(getattr(error, "exceptions", ())) == 1:  # as from a task group
            return self.of_failure(file, error.exceptions[0], seen, compared)  # type: ignore[attr-defined]
        trail, text = list(trail_of(error.__traceback__)), show_error(error)
        inside = [each for each in trail if tracer.is_inside(each.tb_frame, each.tb_lineno)]
        line = inside[-1].tb_lineno - 1 if inside else None
        is_ours = isinstance(error, SyntaxError) and error.filename == tracer.file
        if isinstance(error, SyntaxError) and is_ours and (error.lineno or 0) - 1 in tracer.rows:
            line = (error.lineno or 0) - 1
        # The function's own refusal is a failure, whatever else the test lacks.
        is_stub = isinstance(error, NotImplementedError) and inside[-1:] == trail[-1:]
        if reason := "" if is_stub else seen.lack or self.lacks.behind(error) or self._stub(error):
            return blocked(reason)
        if line is None and not seen.has_reached:
            return blocked(self._other_copy() or f"it fails before it enters the function ({text})")
        if isinstance(error, MemoryError):
            return {"kind": "stopped", "text": OUT_OF_MEMORY, "meets": False, "line": line}
        if line is None and (name := self._missing_name(error, trail)):
            return blocked(unwritten(name))
        fields: Fields = {"text": text, "error": type(error).__name__, "meets": False}
        own = [each for each in trail if _file_of(each) == tracer.prefix + file]
        if own:
            fields["assertion"] = assertion_at(own[-1], error, compared)
        ours = [each for each in trail if _file_of(each).startswith(tracer.prefix)]
        is_projects = bool(ours) and tracer.is_project_code(_file_of(ours[-1]))
        if is_failed_check(error) and line is None and not is_projects:
            return {**fields, "kind": "value", "error": None, "text": text.partition("\n")[0]}
        if is_projects and ours[-1] not in inside:
            fields["raised_in"] = ours[-1].tb_frame.f_code.co_name
        return {**fields, "kind": "raised", "line": line}

    def _stub(self, error: BaseException) -> str:
        for cause in causes_of(error):
            for last in list(trail_of(cause.__traceback__))[-1:]:
                is_refusal = isinstance(cause, NotImplementedError)
                is_other = not self._tracer.is_inside(last.tb_frame, last.tb_lineno)
                if is_refusal and is_other and self._tracer.is_project_code(_file_of(last)):
                    return unwritten(last.tb_frame.f_code.co_name)
        return ""

    def _missing_name(self, error: BaseException, trail: list[TracebackType]) -> str:
        """What the test itself asks of a module that lacks it."""
        words = str(error).split("'")
        if not trail or not self._tracer.is_test_code(_file_of(trail[-1])) or len(words) < 3:
            return ""
        if isinstance(error, ImportError):
            return words[1]
        return words[-2] if isinstance(error, AttributeError) and words[0] == "module " else ""

    def _other_copy(self) -> str:
        file = getattr(sys.modules.get(self._module), "__file__", None)
        is_other = isinstance(file, str) and os.path.realpath(file) != self._tracer.file
        return f"it imports another copy of `{self._module}` ({file})" if is_other else ""


def _file_of(step: TracebackType) -> str:
    return step.tb_frame.f_code.co_filename
