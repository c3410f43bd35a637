"""Requests for other versions: samples, and branches at the strongest doubts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from falter.evidence.writer import Writer
from falter.models.backend import Request
from falter_anchors.evidence import Version
from falter_anchors.findings.finding import Finding
from falter_anchors.trace import Trace
from falter_anchors.trace.doubt import Doubt, doubt_on, find_doubts, rivals
from falter_anchors.trace.draft import Draft, make_draft, once_per_draft

SAMPLES = 3
BRANCHES = 2
TEMPERATURE = 0.8
# A batch lasts as long as its longest row, and a row far longer than the draft disagrees anyway.
_LONGEST_SHARE, _SPARE_TOKENS = 1.25, 40


@dataclass(frozen=True)
class AlternativeRequests:
    samples: list[Request]  # those that leave the draft at some point
    branches: list[Request]

    @property
    def requests(self) -> list[Request]:
        return [*self.samples, *self.branches]


def token_limit(draft_tokens: int) -> int:
    """The most tokens that another version of a draft may take."""
    return int(_LONGEST_SHARE * draft_tokens) + _SPARE_TOKENS


def plan_alternatives(writer: Writer, draft: Draft) -> AlternativeRequests:
    longest = token_limit(len(draft.tokens))

    def capped(request: Request, fork: Trace) -> Request:
        return replace(request, max_tokens=min(request.max_tokens, longest - len(fork.steps)))

    samples = [
        capped(writer.request(fork, TEMPERATURE, seed), fork)
        for seed in range(1, SAMPLES + 1)
        if (fork := _first_departure(writer, draft, seed))
    ]
    forks = (draft.trace.branch(each.step, each.rival) for each in find_doubts(draft))
    branches = [capped(writer.request(fork), fork) for fork in forks if writer.can_branch(fork)]
    return AlternativeRequests(samples, branches[:BRANCHES])


def quoted_doubts(writer: Writer, draft: Draft, findings: Sequence[Finding]) -> list[Doubt]:
    """The doubts whose rival a finding quotes, if the model can write on from that rival."""
    spikes = (each for each in findings if each.code == "instability-spike")
    doubts = (doubt_on(draft, draft.syntax.lines.line_of(each.span.start)) for each in spikes)
    return [e for e in doubts if e and writer.can_branch(draft.trace.branch(e.step, e.rival))]


def finish_near_misses(writer: Writer, draft: Draft, doubts: Sequence[Doubt]) -> list[Version]:
    """Has each doubt's rival written to the end of its line, once."""
    known = _finished_lines(draft)
    if new := [each for each in doubts if each not in known]:
        requests = [writer.to_line_end(draft.trace.branch(each.step, each.rival)) for each in new]
        traces = writer.run(requests, f"Finishing other versions of {draft.task.name}")
        known.update(zip(new, traces, strict=True))
    whole = (each for each in doubts if known[each].stop != "length")
    return [Version(make_draft(draft.task, known[each], tidy=False), each) for each in whole]


@once_per_draft
def _finished_lines(draft: Draft) -> dict[Doubt, Trace]:
    return {}


def versions_of(
    draft: Draft, samples: Sequence[Draft], branches: Sequence[Draft]
) -> tuple[Version, ...]:
    """Pairs the answers with their doubts. A sample that never left the draft is the draft."""
    written = [each for each in samples if each.tokens]
    versions = [Version(each) for each in [*written, *[draft] * (SAMPLES - len(samples))]]
    for doubt in find_doubts(draft):
        turn = draft.trace.branch(doubt.step, doubt.rival).steps
        versions += [Version(e, doubt) for e in branches if e.trace.steps[: len(turn)] == turn]
    return tuple(versions)


def _first_departure(writer: Writer, draft: Draft, seed: int) -> Trace | None:
    """Samples along the draft's trace, which costs nothing, and forks where the draw differs.

    Another name, comment or spacing does not count as a difference.
    """
    random = np.random.default_rng([writer.settings.seed, seed, *draft.text[:64]])
    for index, token in enumerate(draft.tokens):
        top = token.step.top
        scores = np.array([each.logprob for each in top]) / TEMPERATURE
        choice = top[int((scores + random.gumbel(size=len(top))).argmax())]
        if choice != token.step.chosen and choice in rivals(draft, token, is_opening=True):
            fork = draft.trace.branch(index, choice)
            if writer.can_branch(fork):
                return fork
    return None
