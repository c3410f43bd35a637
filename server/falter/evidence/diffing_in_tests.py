"""Compares two revisions on the calls that the tests make, where those cannot be written down."""

import sys
from collections.abc import Sequence

from falter.evidence.earlier import Earlier
from falter.evidence.job import Job
from falter.sandbox.interpreters import project_python
from falter.sandbox.suite import Suite
from falter.sandbox.suite.messages import Returned
from falter_anchors.behaviour import Call
from falter_anchors.evidence import Separation, Witness
from falter_anchors.trace.draft import Draft


def separate_in_tests(job: Job, now: Draft, earlier: Earlier, tests: Sequence[Call]) -> Separation:
    """Each revision runs its own tests. Calls are paired by their test and their arguments."""

    def returned(suite: Suite, draft: Draft) -> Returned:
        assert draft.function
        return suite.returns(draft.source, draft.function.head.start, tests, job.monitor.checkpoint)

    if not (own := returned(job.suite, now)):
        return Separation()
    python = project_python(job.path, job.settings.interpreter) or sys.executable
    with Suite(earlier.path, str(python)) as suite:
        old = returned(suite, earlier.draft)
        pairs = {key: Witness(*own[key], old[key][1]) for key in own if key in old}
        apart = [each for key, each in pairs.items() if own[key][1].key != old[key][1].key]
        # The new file must give the same among the earlier ones, or chance or a place is the cause.
        again = returned(suite, now) if apart else own
    if any(key not in again or again[key][1].key != own[key][1].key for key in pairs):
        return Separation()
    return Separation(
        min(apart, key=lambda e: (e.looks_alike, len(e.call.code)), default=None),
        len(pairs),
        visited=frozenset(row for each in pairs.values() for row in each.own.visited),
    )
