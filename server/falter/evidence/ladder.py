"""Gathers evidence on code, tier by tier, and weighs it after each."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from falter.errors import as_users_error
from falter.evidence.alternatives import (
    finish_near_misses,
    plan_alternatives,
    quoted_doubts,
    versions_of,
)
from falter.evidence.near_passes import as_run, with_near_pass, with_question
from falter.evidence.resolving import with_facts
from falter.evidence.runner import VersionRunner
from falter.evidence.strategies.opinions import with_opinions
from falter.evidence.testing import what_it_passes
from falter.evidence.writer import Writer
from falter.profiles import choose_profile, subject_of
from falter.profiles.file import damaged
from falter.result import Result
from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence, Version
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.withdrawing import withdrawn
from falter_anchors.positions import Edit, Span
from falter_anchors.risk.estimate import Risk, estimate_risk
from falter_anchors.risk.profile import Activity, ProbeMisfit
from falter_anchors.trace.doubt import Doubt, find_doubts
from falter_anchors.trace.draft import Draft


class Ladder:
    def __init__(self, writer: Writer, activity: Activity = "generating") -> None:
        self._writer, self._job, self._is_reading = writer, writer.job, activity == "reading"
        if activity == "generating" and writer.prompter.is_in_project:
            activity = "project"
        subject = subject_of(writer.backend, activity)
        self._chosen = choose_profile(subject, writer.settings)
        self._is_fitted = self._chosen.is_fitted_for(subject)
        self.runner = cache(partial(VersionRunner.of, self._job))  # for each draft

    def climb(self, draft: Draft, compared: Evidence | None = None) -> Iterator[Result]:
        """Yields a result after each tier. `compared` is the agreement tier, if that has run."""
        wanted, shown = self._job.settings.evidence, list[Finding]()
        finishes_lines = draft.is_whole and not self._is_reading and wanted != "trace"

        def weighed(evidence: Evidence, is_last: bool) -> Result:
            result = self.result(draft, evidence)
            # The lines that `auto` finishes only word the findings of its one tier.
            earlier = shown if evidence.tier != "trace" else []
            gone = withdrawn(draft, evidence, earlier, result.assessment.candidates)
            shown.extend(result.assessment.findings)
            assessment = replace(result.assessment, withdrawn=gone)
            return replace(result, assessment=assessment, is_final=is_last)

        for evidence, is_last in self.gather(draft, compared):
            result = weighed(evidence, is_last)
            if is_last and finishes_lines and (doubts := self._unfinished(draft, evidence, result)):
                yield replace(result, is_final=False)
                result = weighed(self._with_near_misses(draft, evidence, doubts), True)
            yield result

    def gather(
        self, draft: Draft, compared: Evidence | None = None
    ) -> Iterator[tuple[Evidence, bool]]:
        """Yields the evidence after each tier, and whether that tier is the last."""
        for evidence, is_last in self._tiers(draft, compared):
            yield with_facts(self._job, draft, evidence), is_last

    def _tiers(self, draft: Draft, compared: Evidence | None) -> Iterator[tuple[Evidence, bool]]:
        job, wanted = self._job, self._job.settings.evidence
        is_last = not draft.is_whole or wanted == "trace" or (wanted == "auto" and compared is None)
        yield Evidence(), is_last
        if is_last:
            return
        is_tested = job.may_run and self._is_tested(draft)
        evidence = compared or (Evidence() if is_tested else self.compare(draft))
        if not is_tested:
            yield evidence, not job.may_run
        if job.may_run:
            evidence = self._with_runs(draft, evidence)
            own = evidence.trial.own if evidence.trial and compared is None else None
            if own and own.failed and is_tested:
                yield evidence, False
                evidence = with_near_pass(self._writer, self.runner(draft), evidence)
            elif own and own.passed and not own.failed and find_doubts(draft):
                yield evidence, False
                evidence = with_question(self._writer, self.runner(draft), evidence)
            if job.settings.second_opinion != "none":
                yield evidence, False
                evidence = with_opinions(job, draft, evidence)
            yield evidence, True

    def _unfinished(self, draft: Draft, evidence: Evidence, result: Result) -> list[Doubt]:
        """The doubts behind the findings whose other version the model has yet to write."""
        doubts = quoted_doubts(self._writer, draft, result.assessment.findings)
        return [] if evidence.not_compared else [e for e in doubts if e not in evidence.branches]

    def _with_near_misses(self, draft: Draft, evidence: Evidence, doubts: list[Doubt]) -> Evidence:
        """Finishes each line that a finding says the model nearly wrote.

        If a line turns out to mean the same, its finding goes, and another may take its place.
        """
        tried = set[Doubt]()
        while doubts:
            tried.update(doubts)
            try:
                finished = finish_near_misses(self._writer, draft, doubts)
            except Exception as error:
                return replace(evidence, not_compared=_why_not_compared(error))
            if evidence.trial:
                finished = [as_run(self.runner(draft), each) for each in finished]
            evidence = replace(evidence, near_misses=(*evidence.near_misses, *finished))
            left = self._unfinished(draft, evidence, self.result(draft, evidence))
            doubts = [each for each in left if each not in tried]
        return evidence

    def compare(self, draft: Draft) -> Evidence:
        """Writes the agreement tier's samples and branches."""
        plan = plan_alternatives(self._writer, draft)
        name = draft.function.name if draft.function else draft.task.name
        try:
            others = self._writer.write(plan.requests, f"Comparing other versions of {name}")
        except Exception as error:
            return Evidence(not_compared=_why_not_compared(error))
        count = len(plan.samples)
        return Evidence(versions_of(draft, others[:count], others[count:]))

    def _is_tested(self, draft: Draft) -> bool:
        """Whether the project's tests give a verdict, to which samples would add little."""
        self._job.monitor.status("writing", f"Running {draft.task.name}")
        return self.runner(draft).is_tested

    def _with_runs(self, draft: Draft, evidence: Evidence) -> Evidence:
        self._job.monitor.status("writing", f"Running {draft.task.name}")
        return self.runner(draft).try_out(evidence)

    def against_peers(self, draft: Draft, others: Sequence[Draft]) -> Result:
        """Weighs a draft with the other versions of its search in place of samples.

        No profile was fitted on such versions, so the result is not calibrated.
        """
        peers = (Version(each) for each in others if each.tokens and each is not draft)
        evidence = Evidence(() if self._job.settings.evidence == "trace" else tuple(peers))
        if self._job.may_run:
            evidence = self._with_runs(draft, Evidence() if self._is_tested(draft) else evidence)
        if evidence.trial:
            evidence = replace(evidence, trial=replace(evidence.trial, was_chosen=True))
        return replace(self.result(draft, evidence), calibrated=False)

    def risk(self, draft: Draft, evidence: Evidence | None = None) -> Risk:
        profile, sensitivity = self._chosen.profile, self._job.settings.sensitivity
        evidence = with_facts(self._job, draft, evidence or Evidence())
        try:
            return estimate_risk(draft, evidence, profile, sensitivity)
        except ProbeMisfit as error:
            raise damaged(self._chosen.path, str(error)) from error

    def result(self, draft: Draft, evidence: Evidence) -> Result:
        evidence = with_facts(self._job, draft, evidence)
        writer, function, risk = self._writer, draft.function, self.risk(draft, evidence)
        span = draft.visible(draft.span)
        if function:
            span = Span(min(function.head.start, span.start), max(function.code_end, span.end))
        trial = evidence.trial
        is_vouched_for = trial and trial.tests and not trial.own.failed
        return Result(
            name=function.name if function else writer.task.name,
            span=span._replace(end=min(span.end, len(draft.source))),
            edit=Edit(writer.task.span, draft.text),
            head=function.head if function else None,
            assessment=assess(draft, evidence, risk, writer.reasoning),
            calibrated=self._is_fitted and writer.is_as_fitted,
            plan=writer.plan,
            grounds=tuple(what_it_passes(draft, trial) if trial and is_vouched_for else ()),
            prompt="" if self._is_reading else writer.prompt.as_text(),
        )


def _why_not_compared(error: Exception) -> str:
    """Says why no other versions were written, so that the code itself is not lost."""
    if (reason := as_users_error(error)) is None:
        raise error
    return str(reason).rstrip(".")
