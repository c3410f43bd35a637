"""Gathers evidence on a draft, tier by tier, and weighs it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from falter.evidence.alternatives import (
    finish_near_misses,
    plan_alternatives,
    quoted_doubts,
    versions_of,
)
from falter.evidence.runner import Bench
from falter.evidence.strategies.opinions import with_second_opinion
from falter.evidence.writer import Writer
from falter.models.local.memory import as_users_error
from falter.profiles import choose_profile, subject_of
from falter.profiles.file import damaged
from falter.result import Edit, Written
from falter.sandbox.box import Sandbox
from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence, Version
from falter_anchors.positions import Span
from falter_anchors.risk import Risk, estimate_risk
from falter_anchors.risk.profile import Activity
from falter_anchors.risk.states import ProbeMisfit
from falter_anchors.trace.doubt import Doubt
from falter_anchors.trace.draft import Draft


class Judge:
    def __init__(
        self, writer: Writer, path: Path | None = None, activity: Activity = "generating"
    ) -> None:
        """`path` is the file on disk, whose project the code is run in."""
        self._writer, self._settings, self._path = writer, writer.settings, path
        subject = subject_of(writer.backend, activity)
        self._chosen = choose_profile(subject, writer.settings)
        self._is_fitted = self._chosen.is_fitted_for(subject)

    def in_tiers(self, draft: Draft, compared: Evidence | None = None) -> Written:
        """The monitor hears of every result but the last. `compared` spares writing versions."""
        writer, evidence = self._writer, Evidence()
        written = self.result(draft, evidence)
        if self._settings.evidence == "trace" or not draft.is_whole:
            return written
        if self._settings.evidence == "auto" and compared is None:
            return self._with_near_misses(draft, written)
        writer.monitor.assessed(written)
        evidence = compared or self.compare(draft)
        written = self.result(draft, evidence)
        if self._settings.evidence != "execution":
            return written
        writer.monitor.assessed(written)
        draft, evidence = self._tried([(draft, evidence)])[0]
        written, strategy = self.result(draft, evidence), self._settings.second_opinion
        if strategy == "none":
            return written
        writer.monitor.assessed(written)
        return with_second_opinion(
            written, draft, evidence.trial, writer.backend, strategy, writer.monitor
        )

    def _with_near_misses(self, draft: Draft, written: Written) -> Written:
        """A line that turns out to mean the same is withdrawn, and another may take its place."""
        writer, tried = self._writer, set[Doubt]()
        finished: list[Version] = []
        while doubts := [
            each
            for each in quoted_doubts(writer, draft, written.assessment.findings)
            if each not in tried
        ]:
            if not tried:
                writer.monitor.assessed(written)
            tried.update(doubts)
            try:
                finished += finish_near_misses(writer, draft, doubts)
            except Exception as error:
                return self.result(draft, _not_compared(error))
            written = self.result(draft, Evidence(near_misses=tuple(finished)))
        return written

    def compare(self, draft: Draft) -> Evidence:
        plan = plan_alternatives(self._writer, draft)
        name = draft.function.name if draft.function else draft.task.name
        try:
            others = self._writer.write(plan.requests, f"Comparing other versions of {name}")
        except Exception as error:
            return _not_compared(error)
        count = len(plan.samples)
        return Evidence(versions_of(draft, others[:count], others[count:]))

    def each_against_the_rest(
        self, drafts: Sequence[Draft], rest: Sequence[Draft]
    ) -> list[Written]:
        """Drafts written together stand in for samples. No profile was fitted on that."""
        peers = [] if self._settings.evidence == "trace" else [Version(e) for e in rest if e.tokens]
        cases = [(e, Evidence(tuple(p for p in peers if p.draft is not e))) for e in drafts]
        if self._settings.evidence == "execution":
            cases = self._tried(cases)
        return [replace(self.result(*case), calibrated=False) for case in cases]

    def _tried(self, cases: Sequence[tuple[Draft, Evidence]]) -> list[tuple[Draft, Evidence]]:
        monitor, settings = self._writer.monitor, self._settings
        monitor.status("writing", f"Running {self._writer.task.name}")
        with Sandbox(self._path, settings.interpreter) as sandbox:
            bench = Bench(sandbox, monitor.checkpoint)
            return [(e, bench.try_out(e, known, settings.seed, self._path)) for e, known in cases]

    def risk(self, draft: Draft, evidence: Evidence | None = None) -> Risk:
        profile, sensitivity = self._chosen.profile, self._settings.sensitivity
        try:
            return estimate_risk(draft, evidence or Evidence(), profile, sensitivity)
        except ProbeMisfit as error:
            raise damaged(self._chosen.path, str(error)) from error

    def result(self, draft: Draft, evidence: Evidence) -> Written:
        writer, function, risk = self._writer, draft.function, self.risk(draft, evidence)
        span = draft.visible(draft.span)
        if function:
            span = Span(min(function.head.start, span.start), max(function.code_end, span.end))
        return Written(
            name=function.name if function else writer.task.name,
            edit=Edit(writer.task.span, draft.text),
            span=span._replace(end=min(span.end, len(draft.source))),
            head=function.head if function else None,
            assessment=assess(draft, evidence, risk, writer.reasoning),
            calibrated=self._is_fitted and writer.is_as_fitted,
            trace=draft.trace,
            reasoning=writer.reasoning,
            plan=writer.plan,
        )


def _not_compared(error: Exception) -> Evidence:
    """A failure to write other versions must not cost the code that has been written."""
    if (reason := as_users_error(error)) is None:
        raise error
    return Evidence(not_compared=str(reason).rstrip("."))
