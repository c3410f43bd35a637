"""Takes orders one at a time. The process ends when its input does."""

import os
import sys
import threading
import traceback
from queue import SimpleQueue
from typing import BinaryIO

from pydantic import ValidationError

from falter.errors import Cancelled, as_users_error
from falter.evidence.job import Job
from falter.lsp.worker.job import Running
from falter.lsp.worker.messages import BAD_ORDER, ORDERS, Cancel, Failed
from falter.lsp.worker.verbs import VERBS
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.verbs.generate import read_ahead
from falter_anchors.positions import Edit
from falter_anchors.syntax.recovery import parse

_NICENESS = 5  # the editor and the server come first


class _Idle(Monitor):
    """Watches work that nobody has asked for yet, and drops it when someone asks for any."""

    def __init__(self, jobs: SimpleQueue[Running]) -> None:
        self._jobs = jobs

    def checkpoint(self) -> None:
        if not self._jobs.empty():
            raise Cancelled


def _explain(error: Exception, job: Running) -> str:
    if known := as_users_error(error):
        return job.with_own_lines(str(known))
    traceback.print_exception(error)
    return f"Falter hit a bug ({type(error).__name__}). The log has details."


def _listen(jobs: SimpleQueue[Running], orders: BinaryIO, output: BinaryIO) -> None:
    holder, status = BackendHolder(), 0
    latest: Running | None = None
    try:
        for line in orders:
            message = ORDERS.validate_json(line)
            if not isinstance(message, Cancel):
                jobs.put(latest := Running(message, output, holder))
            elif latest and latest.order.job == message.job:
                latest.is_cancelled = True
    except ValidationError as error:
        status = BAD_ORDER
        print(error, file=sys.stderr, flush=True)
    finally:
        os._exit(status)  # even in the middle of loading a model


def _read_next_stub(job: Running, edit: Edit, idle: _Idle) -> None:
    edit = Edit(job.inward(edit.span), edit.text)
    syntax = parse(edit.apply(job.syntax.source), job.syntax.language)
    read_ahead(Job(job.backend(), job.order.settings, idle, syntax), edit.new_span.end)


def serve(orders: BinaryIO, output: BinaryIO) -> None:
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    jobs: SimpleQueue[Running] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs, orders, output), daemon=True).start()
    while True:
        job = jobs.get()
        try:
            job.checkpoint()
            done = VERBS[job.order.verb](job)
            job.send(done.model_copy(update={"job": job.order.job}))
            if job.order.verb == "generate":
                _read_next_stub(job, done.proposals[0].edit, _Idle(jobs))
        except Cancelled:
            continue
        except Exception as error:
            job.send(Failed(job=job.order.job, message=_explain(error, job)))
