"""The tiers for code that the model only read. Its surprise is a lead, and runs decide."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from falter.evidence.diffing import what_stayed, with_change
from falter.evidence.diffing_in_tests import without_earlier_failures
from falter.evidence.ladder import Ladder
from falter.evidence.questions import question_on, tried
from falter.evidence.reader import finish_lines, read_again, try_swaps
from falter.evidence.repairing import with_repairs
from falter.evidence.testing import without_others_failures
from falter.evidence.writer import Writer
from falter.result import Result
from falter_anchors.evidence import Evidence, ReadingEvidence
from falter_anchors.findings.ignoring import is_silenced
from falter_anchors.findings.leads import best_swap, lead_lines, lead_on
from falter_anchors.findings.rules.unexpected_code import RULE as LEAD
from falter_anchors.risk.estimate import LineRisk
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.surprises import Surprise

_MOST_FINISHED = 3  # lines, while one lead after another comes to nothing
_SUSPECTS = 3  # the riskiest lines, whose other versions may be run
_WORTH_FINISHING, _WORTH_RUNNING = 4.0, 2.0  # a surprise's weight


class ReadingLadder(Ladder):
    def __init__(self, reader: Writer) -> None:
        super().__init__(reader, "reading")
        self._finished = set[Surprise]()

    def result(self, draft: Draft, evidence: Evidence) -> Result:
        """No risk is a probability here: how much of a user's code is wrong was never measured."""
        grounds = what_stayed(draft, evidence.change) if evidence.change else []
        result, is_read = super().result(draft, evidence), not draft.is_taken_as_given
        return replace(result, calibrated=False, grounds=tuple(grounds), is_read=is_read)

    def _tiers(self, draft: Draft, compared: Evidence | None) -> Iterator[tuple[Evidence, bool]]:
        job, is_read = self._job, not draft.error and not draft.is_taken_as_given
        again = read_again(self._writer, draft) if is_read else None
        reading = ReadingEvidence(
            try_swaps(self._writer, draft, again) if is_read else (), again=again
        )
        reading = self._with_leads_finished(draft, reading)
        is_last = bool(draft.error) or job.settings.evidence in ("auto", "trace")
        yield Evidence(reading=reading), is_last
        if is_last:
            return
        suspects = self._suspects(draft, reading)
        # A swap that fits can be run as it is.
        lacking = [e for e in suspects if not (job.may_run and best_swap(draft, reading, e))]
        reading = self._finishing(
            draft, reading, [e for e in lacking if e.weight >= _WORTH_FINISHING]
        )
        evidence = Evidence(reading=replace(reading, is_compared=True))
        yield evidence, not job.may_run
        if job.may_run:
            yield self._with_runs(draft, evidence), True

    def _leads(self, draft: Draft, reading: ReadingEvidence) -> list[Surprise]:
        return _doubts_on(draft, reading, lead_lines(self.risk(draft, Evidence(reading=reading))))

    def _suspects(self, draft: Draft, reading: ReadingEvidence) -> list[Surprise]:
        lines = sorted(self.risk(draft, Evidence(reading=reading)).lines, key=lambda e: -e.blame)
        found = _doubts_on(draft, reading, lines)
        return [each for each in found if each.weight >= _WORTH_RUNNING][:_SUSPECTS]

    def _with_leads_finished(self, draft: Draft, reading: ReadingEvidence) -> ReadingEvidence:
        """A lead is shown as a whole line, which may turn out to mean the same or not resolve."""
        while len(self._finished) < _MOST_FINISHED and (
            leads := [e for e in self._leads(draft, reading) if e not in self._finished]
        ):
            reading = self._finishing(draft, reading, leads[:1])
        return reading

    def _finishing(
        self, draft: Draft, reading: ReadingEvidence, surprises: Sequence[Surprise]
    ) -> ReadingEvidence:
        new = [each for each in surprises if each not in self._finished]
        self._finished.update(new)
        finished = finish_lines(self._writer, draft, reading.again, new) if new else []
        return replace(reading, swaps=(*reading.swaps, *finished))

    def _with_runs(self, draft: Draft, evidence: Evidence) -> Evidence:
        job, runner = self._job, self.runner(draft)
        job.monitor.status("writing", f"Running {draft.task.name}")
        evidence = runner.try_out(evidence)
        if job.earlier:
            evidence = without_earlier_failures(job, job.earlier, evidence)
        evidence = without_others_failures(draft, with_repairs(runner, evidence))
        if job.earlier:
            evidence = with_change(job, runner, job.earlier, evidence)
        own = runner.behaviour(draft)
        return self._with_swaps_tried(draft, evidence) if own and not own.failed else evidence

    def _with_swaps_tried(self, draft: Draft, evidence: Evidence) -> Evidence:
        """Without a test or an example to sift the weaker doubts, only a lead is tried."""
        runner, reading, question = self.runner(draft), evidence.reading, None
        assert reading and evidence.trial
        leads = self._leads(draft, reading)[:1]
        suspects = self._suspects(draft, reading) if evidence.trial.own.passed else []
        for surprise in dict.fromkeys([*leads, *suspects]):
            if (swap := best_swap(draft, reading, surprise)) is None:
                continue
            seen, witness = tried(runner, swap)
            swaps = tuple(seen if each is swap else each for each in reading.swaps)
            reading = replace(reading, swaps=swaps)
            if witness:
                question = question_on(self._job, runner, witness, seen)
                break
        return replace(evidence, reading=reading, question=question)


def _doubts_on(draft: Draft, reading: ReadingEvidence, lines: Iterable[LineRisk]) -> list[Surprise]:
    """A lead that the user has silenced does not come back as a question."""
    own = (e.line for e in lines if not is_silenced(LEAD.code, e.line.span.start, draft.syntax))
    return [*filter(None, (lead_on(draft, reading, each.row) for each in own))]
