"""Has many functions reworded, and measures their deformations as features of the risk."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from statistics import fmean

from falter.calibration.cluster import BatchWork, Item, Worker
from falter.calibration.store import Record
from falter.evidence.queue import RequestQueue
from falter.models.backend import Monitor
from falter.verbs.stress.variants import Variant
from falter_anchors.rewording.alignment import keyed_anchors
from falter_anchors.rewording.deformations import KINDS
from falter_anchors.risk.features import Values
from falter_anchors.trace.draft import Draft

_AT_ONCE = 8  # functions, whose variants fill the engine's batch
# Queues an item's requests, and gives what makes its row once they are answered.
Ordering = Callable[[Worker, Item, RequestQueue], AbstractContextManager[Callable[[], Record]]]


def in_groups(ordered: Ordering[Item, Record]) -> BatchWork[Item, Record]:
    def work(worker: Worker, items: Sequence[Item]) -> Iterator[tuple[str, Record]]:
        queue = RequestQueue(worker.backend, Monitor())
        for start in range(0, len(items), _AT_ONCE):
            with ExitStack() as stack:
                group = items[start : start + _AT_ONCE]
                rows = {e.id: stack.enter_context(ordered(worker, e, queue)) for e in group}
                queue.run("")
                yield from ((name, row()) for name, row in rows.items())

    return work


def deformation_values(clean: Draft, variants: Sequence[Variant]) -> Values:
    """Each is a share of the variants."""
    anchors = max(len(keyed_anchors(clean)), 1)
    shares: dict[str, Sequence[float]] = {
        "other code": [each.verdict != "same" for each in variants],
        "anchors shifted": [min(len(e.deformation.shifts) / anchors, 1) for e in variants],
        **{kind: [e.deformation.kind == kind for e in variants] for kind in KINDS[:-1]},
    }
    return {name: round(fmean(values or [0]), 4) for name, values in shares.items()}
