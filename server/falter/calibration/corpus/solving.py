"""Has a model solve problems just as `generate` does, with its samples and branches."""

from falter.calibration.cluster import Worker
from falter.calibration.data import Problem
from falter.evidence.alternatives import plan_alternatives
from falter.evidence.queue import Rounds
from falter.evidence.watching import unless_empty, watched_rounds
from falter.evidence.writer import NothingWritten
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft

GREEDY, SAMPLE, BRANCH = "greedy", "sample", "branch"


def solve(worker: Worker, problem: Problem, first_only: bool = False) -> Rounds[dict[str, Trace]]:
    """Writes the first answer, and then its samples and branches. Returns the traces by name."""
    writer = worker.writer(problem, worker.settings.mode == "reasoning")
    first = yield from watched_rounds(writer)
    try:
        draft = unless_empty(writer, make_draft(writer.task, first))
    except NothingWritten:
        return {GREEDY: first}
    if first_only or not draft.is_whole:
        return {GREEDY: draft.trace}
    plan = plan_alternatives(writer, draft)
    kinds = {SAMPLE: plan.samples, BRANCH: plan.branches}
    requests = {f"{kind} {n}": each for kind in kinds for n, each in enumerate(kinds[kind])}
    traces = (yield list(requests.values())) if requests else []
    return {GREEDY: draft.trace} | dict(zip(requests, traces, strict=True))
