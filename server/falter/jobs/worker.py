"""The process that holds the model for the language server. It ends when its input does."""

import os
import sys
import threading
import traceback
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

from falter.errors import Cancelled
from falter.jobs import targets
from falter.jobs.generate import complete, generate, read_ahead
from falter.jobs.messages import (
    ORDERS,
    Cancel,
    Done,
    Early,
    Failed,
    Order,
    Proposal,
    Reply,
    Status,
    Stream,
)
from falter.jobs.regenerate import regenerate
from falter.jobs.results import JobMonitor, Written
from falter.models.backend import Stage
from falter.models.connect import BackendHolder
from falter.models.local.memory import as_users_error
from falter.stdio import claim_stdout
from falter_anchors.positions import readable

_NICENESS = 5  # the editor and the server come first


class _Job(JobMonitor):
    def __init__(self, order: Order, output: BinaryIO) -> None:
        self.order = order
        self.is_cancelled = False
        self._output = output
        self._status: Status | None = None

    def send(self, reply: Reply) -> None:
        self._output.write(reply.line())
        self._output.flush()

    def checkpoint(self) -> None:
        if self.is_cancelled:
            raise Cancelled

    def status(self, stage: Stage, message: str, fraction: float | None = None) -> None:
        fraction = None if fraction is None else round(fraction, 2)
        status = Status(job=self.order.job, stage=stage, message=message, fraction=fraction)
        if status != self._status:
            self._status = status
            self.send(status)

    def streamed(self, text: bytes) -> None:
        self.send(Stream(job=self.order.job, text=text))

    def assessed(self, written: Written) -> None:
        self.send(Early(job=self.order.job, proposal=_proposal(written)))


class _Idle(JobMonitor):
    """Watches work that nobody has asked for yet, and drops it when someone asks for any."""

    def __init__(self, jobs: SimpleQueue[_Job]) -> None:
        self._jobs = jobs

    def checkpoint(self) -> None:
        if not self._jobs.empty():
            raise Cancelled


def _proposal(written: Written) -> Proposal:
    return Proposal(
        edit=written.edit,
        head=written.head,
        risk=written.assessment.risk,
        calibrated=written.calibrated,
        not_compared=written.assessment.not_compared,
        not_run=written.assessment.not_run,
        findings=written.assessment.findings,
        tokens=written.assessment.tokens,
        summary=written.summary,
        reasoning=written.plan,
    )


def _work(job: _Job, holder: BackendHolder) -> list[Proposal]:
    job.checkpoint()
    order, hint = job.order, readable(job.order.hint)
    path = Path(os.fsdecode(order.path)) if order.path else None
    syntax = targets.read(order.source)
    common = (holder.get(order.settings, job), order.settings, job, syntax)
    if order.verb == "complete":
        edit = complete(*common, order.offset)
        return [Proposal(edit=edit)] if edit else []
    if order.verb == "regenerate":
        return [_proposal(each) for each in regenerate(*common, order.offset, hint, path)]
    return [_proposal(generate(*common, targets.require_task(syntax, order.offset), hint, path))]


def _explain(error: Exception) -> str:
    if known := as_users_error(error):
        return str(known)
    traceback.print_exception(error)
    return f"Falter hit a bug ({type(error).__name__}). The log has details."


def _listen(jobs: SimpleQueue[_Job], output: BinaryIO) -> None:
    latest: _Job | None = None
    try:
        for line in sys.stdin.buffer:
            message = ORDERS.validate_json(line)
            if not isinstance(message, Cancel):
                jobs.put(latest := _Job(message, output))
            elif latest and latest.order.job == message.job:
                latest.is_cancelled = True
    finally:
        os._exit(0)  # even in the middle of loading a model


def main() -> None:
    output = claim_stdout()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    jobs: SimpleQueue[_Job] = SimpleQueue()
    threading.Thread(target=_listen, args=(jobs, output), daemon=True).start()
    holder = BackendHolder()
    while True:
        job = jobs.get()
        try:
            proposals = _work(job, holder)
            job.send(Done(job=job.order.job, proposals=proposals))
            if job.order.verb == "generate":
                edit, settings, idle = proposals[0].edit, job.order.settings, _Idle(jobs)
                syntax = targets.read(edit.apply(job.order.source))
                read_ahead(holder.get(settings, idle), settings, idle, syntax, edit.new_span.end)
        except Cancelled:
            continue
        except Exception as error:
            job.send(Failed(job=job.order.job, message=_explain(error)))


if __name__ == "__main__":
    main()
