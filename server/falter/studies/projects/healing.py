"""What healing against the shown tests gains, judged by the hidden ones too."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from falter.calibration.cluster import Worker
from falter.calibration.projects import ProjectTask, Verdicts, judge
from falter.calibration.projects.answers import Answered, FirstAnswers, job_in, writer_of
from falter.calibration.rounds import in_rounds
from falter.calibration.statistics import mean, ratio, share_of
from falter.calibration.tables import table
from falter.evidence.failures import shows_no_failure
from falter.evidence.ladder import Ladder
from falter.evidence.queue import Rounds
from falter.evidence.watching import is_stuck
from falter.verbs.repair.editing import with_free_repairs
from falter.verbs.repair.healing import best_version, start_search

_VERSION = 2  # raise it with any change in how healing searches
_AT_ONCE = 6  # tasks, each with several rows


@dataclass(frozen=True)
class HealedRow:
    first: Verdicts
    last: Verdicts
    is_replaced: bool
    first_tokens: int
    further_tokens: int


def _heal(worker: Worker, item: Answered) -> Rounds[HealedRow]:
    """What `heal` does, in rounds, and without the findings on its result."""
    task, draft = item.task, item.draft()
    text, spent = draft.text, 0
    with (
        TemporaryDirectory() as root,
        job_in(worker, task, Path(root), evidence="execution") as job,
    ):
        writer = writer_of(job, task)
        ladder = Ladder(writer)
        runner = ladder.runner(draft)
        # `generate` gives up on the first two.
        if not (draft.is_empty or is_stuck(draft) or shows_no_failure(runner, draft)):
            search = start_search(writer, ladder, draft)[0]
            while requests := search.next_round():
                search.take((yield requests))
            best = best_version(
                with_free_repairs(writer, search.tried, runner), runner, ladder.risk
            )
            text, spent = best.draft.text if best else text, search.spent
    verdicts = judge(task, draft.text), judge(task, text)
    return HealedRow(*verdicts, text != draft.text, len(item.trace.steps), spent)


def healed(answers: FirstAnswers, tasks: Sequence[ProjectTask]) -> list[HealedRow]:
    stage = f"healed-{_VERSION}-{answers.workers.settings.repair_tokens}"
    return answers.run("Healing", in_rounds(_heal, _AT_ONCE), tasks, stage, HealedRow)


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
