"""Plants one fault in a passing solution, and has the model read the result."""

import random

from falter.calibration.cluster import Worker
from falter.calibration.corpus.labels import Solved, passes
from falter.calibration.corpus.solving import GREEDY
from falter.models.backend import Monitor
from falter_anchors.positions import decode
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import given_draft
from falter_anchors.trace.mutations import mutations_of

_TRIES = 5


def plant(worker: Worker, item: Solved) -> dict[str, Trace]:
    """The trace of the first answer with a fault that the tests catch, named by the fault's row."""
    draft = item.drafts()[GREEDY]
    edits = mutations_of(draft) if worker.backend.capabilities.scores_text else []
    for edit in random.Random(item.id).sample(edits, min(_TRIES, len(edits))):
        faulty = given_draft(draft.task, edit.text)
        if faulty.is_whole and not passes(worker.sandbox, item.problem, faulty.source):
            writer = worker.writer(item.problem)
            text = decode(edit.text.removeprefix(writer.task.lead)) + "\n"
            return {str(edit.row): worker.backend.score(writer.prompt, text, Monitor())}
    return {}
