"""How each version behaves in the sandbox, with the docstring's examples and without them."""

import re
from typing import Literal

from pydantic import BaseModel

from falter.calibration.cluster import Worker
from falter.calibration.corpus.labels import Solved
from falter.calibration.corpus.solving import GREEDY
from falter.evidence.runner import Calls, VersionRunner
from falter_anchors.behaviour import CouldNotRun
from falter_anchors.calls.inputs import make_inputs
from falter_anchors.evidence import Behaviour
from falter_anchors.trace.draft import Draft

View = Literal["shown", "withheld"]
_EXAMPLE = rb">>>|[Ee]xample|\bInput\b|\bFor \w+ ?=|\b%s ?\("


class ObservedCalls(BaseModel):
    calls: Calls
    versions: dict[str, Behaviour | CouldNotRun]


class Behaviours(BaseModel):
    version: Literal[1] = 1
    views: dict[View, ObservedCalls]  # "withheld" only where there is something to withhold


def observe(worker: Worker, item: Solved) -> Behaviours:
    drafts, views = item.drafts(), {}
    distinct = dict.fromkeys(drafts.values())
    for view, calls in _views(drafts.get(GREEDY), worker.settings.seed).items():
        seen = {each: VersionRunner(each, worker.sandbox).observe(each, calls) for each in distinct}
        views[view] = ObservedCalls(calls=calls, versions={n: seen[e] for n, e in drafts.items()})
    return Behaviours(views=views)


def _views(draft: Draft | None, seed: int) -> dict[View, Calls]:
    if draft is None or draft.function is None:
        return {}
    offset = draft.function.head.start
    shown = Calls.of(draft.source, offset, seed)
    bare = without_examples(draft)
    if bare == draft.source and not shown.examples:
        return {"shown": shown}
    return {"shown": shown, "withheld": Calls((), tuple(make_inputs(bare, offset, (), seed=seed)))}


def without_examples(draft: Draft) -> bytes:
    """Ends the docstring at the first sign of an example, so that not even its arguments help."""
    assert draft.function
    docstring, source = draft.function.docstring, draft.source
    pattern = re.compile(_EXAMPLE % re.escape(draft.function.name.encode()))
    if docstring and (first := pattern.search(source, *docstring)):
        return source[: first.start()] + b" " + source[docstring.end - 3 :]
    return source
