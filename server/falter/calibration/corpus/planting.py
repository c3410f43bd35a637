"""Plants one fault in a passing solution, and has the model read the result."""

import random
from collections.abc import Iterator, Sequence

from falter.calibration.corpus.archive import pack_traces
from falter.calibration.corpus.labels import Solved, passes
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.workers import Worker
from falter.models.backend import Monitor
from falter.sandbox.box import Sandbox
from falter_anchors.positions import decode
from falter_anchors.trace.draft import given_draft
from falter_anchors.trace.mutations import Mutation, mutations_of

_TRIES = 5


def plant(worker: Worker, items: Sequence[Solved]) -> Iterator[tuple[str, bytes]]:
    """For problems whose first answer passes. A trace is named by the row of its fault."""
    backend, quiet = worker.backend, Monitor()
    with Sandbox() as sandbox:
        for item in items:
            traces = {}
            if backend.capabilities.scores_text and (fault := _fault(sandbox, item)):
                writer = worker.writer(item.problem)
                text = decode(fault.text.removeprefix(writer.task.lead)) + "\n"
                traces[str(fault.row)] = backend.score(writer.prompt, text, quiet)
            yield item.id, pack_traces(traces)


def _fault(sandbox: Sandbox, item: Solved) -> Mutation | None:
    draft = item.drafts()[GREEDY]
    edits = mutations_of(draft)
    for edit in random.Random(item.id).sample(edits, min(_TRIES, len(edits))):
        faulty = given_draft(draft.task, edit.text)
        if faulty.is_whole and not passes(sandbox, item.problem, faulty.source):
            return edit
    return None
