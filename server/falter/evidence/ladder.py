"""Gathers evidence on written or read code, tier by tier, and weighs it after each."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from falter.errors import as_users_error
from falter.evidence.alternatives import (
    finish_near_misses,
    plan_alternatives,
    quoted_doubts,
    versions_of,
)
from falter.evidence.reader import try_swaps, with_finished_lines, with_tested_swaps
from falter.evidence.runner import VersionRunner
from falter.evidence.strategies.opinions import with_second_opinion
from falter.evidence.writer import Writer
from falter.profiles import choose_profile, subject_of
from falter.profiles.file import damaged
from falter.result import Result
from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence, ReadingEvidence, Version
from falter_anchors.positions import Edit, Span
from falter_anchors.risk.estimate import Risk, estimate_risk
from falter_anchors.risk.profile import Activity
from falter_anchors.risk.states import ProbeMisfit
from falter_anchors.trace.doubt import Doubt
from falter_anchors.trace.draft import Draft


class Ladder:
    def __init__(self, writer: Writer, activity: Activity = "generating") -> None:
        self._writer, self._job, self._is_reading = writer, writer.job, activity == "reading"
        subject = subject_of(writer.backend, activity)
        self._chosen = choose_profile(subject, writer.settings)
        self._is_fitted = self._chosen.is_fitted_for(subject)

    def climb(self, draft: Draft, compared: Evidence | None = None) -> Iterator[Result]:
        """Yields a result after each tier. `compared` holds versions that are already written."""
        job, strategy = self._job, self._job.settings.second_opinion
        asks = job.may_run and draft.is_whole and not self._is_reading
        for evidence, is_last in self.gather(draft, compared):
            result = self.result(draft, evidence)
            yield replace(result, is_final=is_last and not (asks and strategy != "none"))
        if asks and strategy != "none":
            yield with_second_opinion(
                result, draft, evidence.trial, job.backend, strategy, job.monitor
            )

    def gather(
        self, draft: Draft, compared: Evidence | None = None
    ) -> Iterator[tuple[Evidence, bool]]:
        """Yields the evidence after each tier, and whether that tier is the last."""
        evidence = Evidence()
        if self._is_reading:
            evidence = Evidence(
                reading=ReadingEvidence(() if draft.error else try_swaps(self._writer, draft))
            )
        for tier in self._later_tiers(draft, compared):
            yield evidence, False
            evidence = tier(evidence)
        yield evidence, True

    def _later_tiers(
        self, draft: Draft, compared: Evidence | None
    ) -> Iterator[Callable[[Evidence], Evidence]]:
        wanted = self._job.settings.evidence
        if wanted == "trace" or (draft.error if self._is_reading else not draft.is_whole):
            return
        if wanted == "auto" and compared is None:
            if not self._is_reading and self._quoted_doubts(draft, Evidence()):
                yield partial(self._with_near_misses, draft)
            return
        if self._is_reading:
            yield partial(with_finished_lines, self._writer, draft)
        else:
            yield lambda _: compared or self.compare(draft)
        if self._job.may_run:
            yield partial(self._with_runs, draft)

    def _quoted_doubts(self, draft: Draft, evidence: Evidence) -> list[Doubt]:
        return quoted_doubts(self._writer, draft, self.result(draft, evidence).assessment.findings)

    def _with_near_misses(self, draft: Draft, evidence: Evidence) -> Evidence:
        """Finishes the rivals that findings quote, until no finding has an unfinished one.

        A line that turns out to mean the same is withdrawn, and another may take its place.
        """
        tried = set[Doubt]()
        while doubts := [e for e in self._quoted_doubts(draft, evidence) if e not in tried]:
            tried.update(doubts)
            try:
                finished = finish_near_misses(self._writer, draft, doubts)
            except Exception as error:
                return _not_compared(error)
            evidence = Evidence(near_misses=(*evidence.near_misses, *finished))
        return evidence

    def compare(self, draft: Draft) -> Evidence:
        """Writes the agreement tier's samples and branches."""
        plan = plan_alternatives(self._writer, draft)
        name = draft.function.name if draft.function else draft.task.name
        try:
            others = self._writer.write(plan.requests, f"Comparing other versions of {name}")
        except Exception as error:
            return _not_compared(error)
        count = len(plan.samples)
        return Evidence(versions_of(draft, others[:count], others[count:]))

    def _with_runs(self, draft: Draft, evidence: Evidence) -> Evidence:
        self._job.monitor.status("writing", f"Running {draft.task.name}")
        runner = VersionRunner.of(self._job, draft)
        return with_tested_swaps(runner, runner.try_out(evidence))

    def against_peers(self, draft: Draft, others: Sequence[Draft]) -> Result:
        """Weighs a draft with the others of its search in place of samples.

        No profile was fitted on such versions, so the result is not calibrated.
        """
        peers = (Version(each) for each in others if each.tokens and each is not draft)
        evidence = Evidence(() if self._job.settings.evidence == "trace" else tuple(peers))
        if self._job.may_run:
            evidence = self._with_runs(draft, evidence)
        return replace(self.result(draft, evidence), calibrated=False)

    def risk(self, draft: Draft, evidence: Evidence | None = None) -> Risk:
        profile, sensitivity = self._chosen.profile, self._job.settings.sensitivity
        try:
            return estimate_risk(draft, evidence or Evidence(), profile, sensitivity)
        except ProbeMisfit as error:
            raise damaged(self._chosen.path, str(error)) from error

    def result(self, draft: Draft, evidence: Evidence) -> Result:
        writer, function, risk = self._writer, draft.function, self.risk(draft, evidence)
        span = draft.visible(draft.span)
        if function:
            span = Span(min(function.head.start, span.start), max(function.code_end, span.end))
        return Result(
            name=function.name if function else writer.task.name,
            span=span._replace(end=min(span.end, len(draft.source))),
            edit=Edit(writer.task.span, draft.text),
            head=function.head if function else None,
            assessment=assess(draft, evidence, risk, writer.reasoning),
            calibrated=self._is_fitted and writer.is_as_fitted,
            plan=writer.plan,
        )


def _not_compared(error: Exception) -> Evidence:
    """A failure to write other versions must not cost the code that has been written."""
    if (reason := as_users_error(error)) is None:
        raise error
    return Evidence(not_compared=str(reason).rstrip("."))
