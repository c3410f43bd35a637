"""What healing against the shown tests gains, judged by the hidden ones too."""

from collections.abc import Sequence
from dataclasses import dataclass

from falter.calibration.cluster import Worker
from falter.calibration.projects import ProjectTask, Verdicts, judge
from falter.calibration.projects.answers import Answered, FirstAnswers, job_in, writer_of
from falter.calibration.statistics import mean, ratio, share_of
from falter.calibration.tables import table
from falter.evidence.ladder import Ladder
from falter.evidence.watching import is_stuck
from falter.models.backend import Monitor, Run
from falter.result import final
from falter.verbs.repair.healing import heal

_VERSION = 1  # raise it with any change in how healing searches


@dataclass(frozen=True)
class HealedRow:
    first: Verdicts
    last: Verdicts
    is_replaced: bool
    first_tokens: int
    further_tokens: int


class _TokenCount(Monitor):
    tokens = 0

    def step(self, row: int, run: Run) -> None:
        self.tokens += 1


def _heal(worker: Worker, item: Answered) -> HealedRow:
    task, draft = item.task, item.draft()
    with job_in(worker, task, evidence="execution") as job:
        job.monitor = count = _TokenCount()
        writer = writer_of(job, task)
        text = draft.text
        if not (draft.is_empty or is_stuck(draft)):  # for those, `generate` gives up
            text = final(heal(writer, Ladder(writer), draft)).edit.text
    verdicts = judge(task, draft.text), judge(task, text)
    return HealedRow(*verdicts, text != draft.text, len(item.trace.steps), count.tokens)


def healed(answers: FirstAnswers, tasks: Sequence[ProjectTask]) -> list[HealedRow]:
    stage = f"healed-{_VERSION}-{answers.workers.settings.repair_tokens}"
    return answers.map("Healing", _heal, tasks, stage, HealedRow)


def describe(rows: Sequence[HealedRow], budget: int) -> str:
    first = [each.first_tokens for each in rows]
    figures = {
        "First answers that pass all their tests": share_of(e.first.passes for e in rows),
        "After healing": share_of(e.last.passes for e in rows),
        "The gain, in points": mean([100 * (e.last.passes - e.first.passes) for e in rows], "+.1f"),
        "Tokens written, as a multiple of the first answers'": ratio(
            [e.first_tokens + e.further_tokens for e in rows], first, ".1f"
        ),
        "Right answers that it breaks": share_of(not e.last.passes for e in rows if e.first.passes),
        "Replaced ones that pass the shown tests, and are still wrong": share_of(
            not e.last.hidden for e in rows if e.is_replaced and e.last.shown
        ),
    }
    header = [f"With at most {budget} further tokens for a function", "Result"]
    return f"## Healing\n\n{table(header, figures.items())}"
