"""Carries out the server's requests, one at a time. The process ends when its input does."""

import os
import sys
import threading
import traceback
from dataclasses import replace
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import BinaryIO

from pydantic import ValidationError

from falter import targets
from falter.errors import Cancelled, Slip, WouldDownload, as_users_error
from falter.evidence.context.used import UsedDeclarations, wants_leads
from falter.evidence.job import Job
from falter.evidence.writer import NothingWritten
from falter.facts import Facts
from falter.lsp.verbs import VERBS
from falter.lsp.worker.active import ActiveRequest
from falter.lsp.worker.messages import (
    BAD_REQUEST,
    REQUESTS,
    Cancel,
    Done,
    Failed,
)
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.project.keys import declared_key, flaw_key, function_key, reading_key
from falter.verbs.check import check
from falter.verbs.generate import read_ahead
from falter_anchors.positions import Edit, Span, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse

_NICENESS = 5  # the editor and the server come first


def run_verb(active: ActiveRequest) -> Done:
    """Runs a verb as its entry in the table describes it."""
    request, verb, offset = active.request, VERBS[active.request.verb], active.offset
    target = resolve_name(verb.target)(active.syntax, offset) if verb.target else offset
    words = {"hint": request.hint, "opening": request.opening}
    given = {name: readable(each) for name, each in words.items() if each}
    results = resolve_name(verb.function)(active.job, target, **verb.options, **given)
    return Done(last=active.relay(results))


def check_functions(active: ActiveRequest) -> Done:
    """Sends each function's results as they come. With nothing to read, no model is loaded."""
    unread, memory = _unread(active), active.memory
    again = [each.shifted(active.start) for each in active.request.again]
    for done, (function, key) in enumerate(unread):
        active.checkpoint()
        active.count = (done, len(unread))
        may_recall = memory and not any(each.overlaps(function.span) for each in again)
        if kept := memory.shared(function) if memory and may_recall else None:
            active.send(active.message(replace(kept, key=key)))
        elif last := active.relay(check(active.job, function), key):
            if memory:  # a file that shares its results has no frame
                memory.share(function, last.result)
            active.send(last)
    if memory:
        memory.trim()
    return Done()


def recall_results(active: ActiveRequest) -> Done:
    """Sends the results that were kept for the functions as they stand. No model is loaded."""
    own = Span(active.start, active.start + len(active.request.source))
    for function in targets.functions_in(active.syntax, own):
        active.checkpoint()
        for kept in active.memory.recall(function) if active.memory else ():
            if own.covers(function.head) and not kept.result.skipped:
                active.send(active.message(kept))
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


def _explain(error: Exception, active: ActiveRequest) -> Failed:
    if (known := as_users_error(error)) is None:
        traceback.print_exception(error)
        return Failed(message=f"Falter hit a bug ({type(error).__name__}). The log has details.")
    if isinstance(known, WouldDownload):
        return Failed(message=str(known), cause="download")
    is_slip = isinstance(known, Slip | NothingWritten)
    return Failed(message=active.with_own_lines(str(known)), cause="slip" if is_slip else "failure")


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
            active.send(_explain(error, active))
