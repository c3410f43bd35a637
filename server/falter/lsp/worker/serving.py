"""Carries out the server's requests, one at a time. The process ends when its input does."""

import os
import re
import sys
import threading
import traceback
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import BinaryIO

from pydantic import ValidationError

from falter import targets
from falter.errors import Cancelled, as_users_error
from falter.evidence.context.used import UsedDeclarations, wants_leads
from falter.evidence.job import Job
from falter.facts import Facts
from falter.inspection import Inspection
from falter.lsp.verbs import VERBS
from falter.lsp.worker.messages import (
    BAD_REQUEST,
    REQUESTS,
    Cancel,
    Done,
    Failed,
    Reply,
    ResultMessage,
    Status,
    Stream,
    WorkRequest,
)
from falter.models.backend import Monitor, Stage
from falter.models.connect import BackendHolder
from falter.project.keys import declared_key, flaw_key, function_key, reading_key
from falter.result import Result, map_spans
from falter.verbs.check import check
from falter.verbs.generate import read_ahead
from falter_anchors.positions import Edit, Lines, Span, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.python.language import NOTEBOOK, PYTHON
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax

_NICENESS = 5  # the editor and the server come first
_LINE_NUMBER = re.compile(r"(?<=\b[Ll]ine )\d+")


class ActiveRequest(Monitor):
    """A request being carried out. It puts a cell in its frame, and takes results out again."""

    def __init__(self, request: WorkRequest, output: BinaryIO, holder: BackendHolder) -> None:
        self.request, self._output, self._holder = request, output, holder
        self.is_cancelled = False
        self.count = (0, 1)  # functions that are done, and how many there are
        self.start = len(request.frame.before)  # of the request's source, in `syntax`
        self.offset = request.offset + self.start
        self.resources = ExitStack()
        self._status: Status | None = None

    @cached_property
    def syntax(self) -> Syntax:
        language = targets.language_named(self.request.language) or PYTHON
        language = NOTEBOOK if self.request.is_cell else language
        return parse(self.request.frame.around(self.request.source), language)

    @cached_property
    def job(self) -> Job:
        """May load the model, so a driver checks its input first."""
        settings = self.request.settings
        backend = self._holder.get(settings, self)
        return self.resources.enter_context(Job(backend, settings, self, self.syntax, self.path))

    @property
    def path(self) -> Path | None:
        return Path(os.fsdecode(self.request.path)) if self.request.path else None

    def send(self, reply: Reply) -> None:
        try:
            self._output.write(reply.model_copy(update={"job": self.request.job}).line())
            self._output.flush()
        except OSError:  # the server has gone
            os._exit(0)

    def checkpoint(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        done, total = self.count
        if total > 1 and stage != "loading":
            message, fraction = f"{message} ({done + 1} of {total})", done / total
        fraction = None if fraction is None else round(fraction, 2)
        status = Status(stage=stage, message=message, fraction=fraction)
        if status != self._status:
            self._status = status
            self.send(status)

    def streamed(self, text: bytes) -> None:
        self.send(Stream(text=text))

    def relay(self, results: Iterable[Result], key: str = "") -> ResultMessage | None:
        """Sends each result as it comes, except the final one, which it returns with `key`."""
        message = None
        for result in map(self._without_frame, results):
            own_key = key if result.is_final else ""
            message = ResultMessage(result=result, model=self.job.backend.name, key=own_key)
            if not result.is_final:
                self.send(message)
        return message

    def _without_frame(self, result: Result) -> Result:
        def outward(span: Span) -> Span:
            return Span(*(max(each - self.start, 0) for each in span))

        # A task at the end of a cell may take in the line ends that follow the cell.
        def cut_at_end(result: Result) -> Result:
            span = Span(*(min(each, len(self.request.source)) for each in result.edit.span))
            candidates = tuple(map(cut_at_end, result.candidates))
            return replace(result, edit=Edit(span, result.edit.text), candidates=candidates)

        return cut_at_end(map_spans(result, outward) if self.start else result)

    def with_own_lines(self, message: str) -> str:
        """Counts the lines that a message names from the top of the cell, as its user does."""
        above = self._lines_above

        def own(number: re.Match[str]) -> str:
            return str(int(number[0]) - above) if int(number[0]) > above else number[0]

        return _LINE_NUMBER.sub(own, message)

    @cached_property
    def _lines_above(self) -> int:
        return len(Lines(self.request.frame.before)) - 1

    def inspected(self, inspection: Inspection) -> Done:
        notes = tuple(map(self.with_own_lines, inspection.notes))
        own = {"line": inspection.line - self._lines_above, "notes": notes}
        return Done(inspection=inspection.model_copy(update=own))


def run_verb(active: ActiveRequest) -> Done:
    """Runs a verb as its entry in the table describes it."""
    request, verb, offset = active.request, VERBS[active.request.verb], active.offset
    target = resolve_name(verb.target)(active.syntax, offset) if verb.target else offset
    hint = {"hint": readable(request.hint)} if request.hint else {}
    results = resolve_name(verb.function)(active.job, target, **verb.options, **hint)
    return Done(last=active.relay(results))


def check_functions(active: ActiveRequest) -> Done:
    """Sends each function's results as they come. With nothing to read, no model is loaded."""
    unread = _unread(active)
    for done, (function, key) in enumerate(unread):
        active.checkpoint()
        active.count = (done, len(unread))
        if last := active.relay(check(active.job, function), key):
            active.send(last)
    return Done()


def _unread(active: ActiveRequest) -> list[tuple[Definition, str]]:
    """The requested functions for which the server has no valid result, each with its key."""
    request, syntax, start = active.request, active.syntax, active.start
    wanted = (
        e for span in request.spans for e in targets.functions_in(syntax, span.shifted(start))
    )
    known = {each.span.start + start: each for each in request.known}
    found, facts = [], Facts(active.path, syntax.language, request.settings.interpreter)
    is_read = wants_leads(active.path, request.settings)
    declarations = UsedDeclarations(syntax, active.path) if is_read else None
    for function in dict.fromkeys(wanted):
        active.checkpoint()
        own = function_key(syntax, function) + flaw_key(facts, syntax, function)
        own += declared_key(declarations, function)
        key = reading_key(request.settings, own)
        old = known.get(function.head.start)
        if not (old and old.key in (None, key) and function.code_end <= old.span.end + start):
            found.append((function, key))
    return found


def inspect_value(active: ActiveRequest) -> Done:
    # Inspection needs torch, so it is imported late.
    from falter.models.local.inspector import require_local
    from falter.verbs.inspect import value
    from falter.verbs.inspect.site import find_site

    require_local(active.request.settings)
    find_site(active.syntax, active.offset)
    return active.inspected(value.inspect_value(active.job, active.offset))


def explain_flip(active: ActiveRequest) -> Done:
    from falter.models.local.inspector import require_local
    from falter.verbs.inspect import flip

    require_local(active.request.settings)
    rewording = [Edit(span.shifted(active.start), text) for span, text in active.request.rewording]
    return active.inspected(flip.explain_flip(active.job, active.offset, rewording))


class _Idle(Monitor):
    """Watches work that nobody has asked for yet, and drops it when someone asks for any."""

    def __init__(self, waiting: SimpleQueue[ActiveRequest]) -> None:
        self._waiting = waiting

    def checkpoint(self) -> None:
        if not self._waiting.empty():
            raise Cancelled


def _read_next_stub(active: ActiveRequest, edit: Edit, idle: _Idle) -> None:
    job, edit = active.job, Edit(edit.span.shifted(active.start), edit.text)
    syntax = parse(edit.apply(job.syntax.source), job.syntax.language)
    read_ahead(Job(job.backend, job.settings, idle, syntax), edit.new_span.end)


def _explain(error: Exception, active: ActiveRequest) -> str:
    if known := as_users_error(error):
        return active.with_own_lines(str(known))
    traceback.print_exception(error)
    return f"Falter hit a bug ({type(error).__name__}). The log has details."


def _listen(waiting: SimpleQueue[ActiveRequest], requests: BinaryIO, output: BinaryIO) -> None:
    holder, status = BackendHolder(), 0
    latest: ActiveRequest | None = None
    try:
        for line in requests:
            message = REQUESTS.validate_json(line)
            if not isinstance(message, Cancel):
                waiting.put(latest := ActiveRequest(message, output, holder))
            elif latest and latest.request.job == message.job:
                latest.is_cancelled = True
    except ValidationError as error:
        status = BAD_REQUEST
        print(error, file=sys.stderr, flush=True)
    finally:
        os._exit(status)  # even in the middle of loading a model


def serve(requests: BinaryIO, output: BinaryIO) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    waiting: SimpleQueue[ActiveRequest] = SimpleQueue()
    threading.Thread(target=_listen, args=(waiting, requests, output), daemon=True).start()
    while True:
        active = waiting.get()
        try:
            active.checkpoint()
            verb = VERBS[active.request.verb]
            with active.resources:
                done: Done = resolve_name(f"{__name__}:{verb.driver}")(active)
            active.send(done)
            if verb.reads_ahead and done.last:
                _read_next_stub(active, done.last.result.edit, _Idle(waiting))
        except Cancelled:
            continue
        except Exception as error:
            active.send(Failed(message=_explain(error, active)))
