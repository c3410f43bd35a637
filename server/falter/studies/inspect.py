"""Whether `inspect` says rightly, without running the code, that the model follows a value."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any

import numpy as np
import typer

from falter.calibration.digits.real import exercises, in_projects, real_snippets
from falter.calibration.digits.snippets import Snippet
from falter.calibration.digits.states import read_snippets
from falter.calibration.digits.transfer import RealReading, Transfer
from falter.calibration.statistics import ProblemBootstrap, share_of
from falter.calibration.tables import side_by_side
from falter.calibration.workers import Workers
from falter.cli.measuring import INTERVALS, Data, Rows, open_workers, publish
from falter.cli.options import with_settings
from falter.errors import FalterError
from falter.models.local.inspector import require_local
from falter.sandbox.box import why_unavailable
from falter.studies.shared.rows import StudyRows
from falter.verbs.inspect.probes import FIT_COMMAND, find_probes
from falter.verbs.inspect.verdict import is_clear


@dataclass(frozen=True)
class VerdictRow:
    reading: RealReading
    chance_right: float

    @property
    def is_told(self) -> bool:
        """Whether the user gets a yes or no."""
        return self.reading.is_judged and is_clear(self.chance_right)


def _judged(workers: Workers, snippets: list[Snippet]) -> Iterator[tuple[str, VerdictRow]]:
    probes = find_probes(workers.local.backend)
    if (judge := probes.record.judge) is None:
        raise FalterError(f"This model's probes give no yes or no. Fit them with {FIT_COMMAND}.")
    for snippet, read in zip(snippets, read_snippets(workers, snippets, True), strict=True):
        reading = RealReading.of(snippet, read, probes.weights)
        yield snippet.id, VerdictRow(reading, judge.chance_right(reading.doubts))


def _column(rows: Sequence[VerdictRow]) -> list[tuple[str, str]]:
    functions = [each.reading.function for each in rows]
    right = np.array([each.reading.is_right for each in rows])
    outcomes = ProblemBootstrap(functions, ~right)
    agrees = [(each.chance_right > 0.5) == each.reading.is_right for each in rows]
    clear = [each.is_told for each in rows]
    odd = [each.is_told and each.reading.truth < 0 for each in rows]
    judged = [each for each in rows if each.reading.is_judged]  # the user sees no other chance
    shown = ProblemBootstrap(
        [each.reading.function for each in judged], [not each.reading.is_right for each in judged]
    )
    risks = [1 - each.chance_right for each in judged]
    unsure = [each.reading.doubts["unsure"] for each in judged]
    return [
        ("Questions, and their functions", f"{len(rows)}, {len(set(functions))}"),
        ("Values that are no natural number", str(sum(e.reading.truth < 0 for e in rows))),
        ("The model follows the value", f"{outcomes.mean(right):.0%}"),
        ('It says yes or no, and not "cannot tell"', f"{outcomes.mean(clear):.0%}"),
        ("… and is then right", f"{outcomes.mean(agrees, clear):.1%}"),
        ("… where the value is no natural number", share_of(compress(agrees, odd))),
        ("A yes or no to every question would be right", f"{outcomes.mean(agrees):.0%}"),
        ("Questions that get a chance", str(len(judged))),
        ("… its AUROC", f"{shown.auroc(risks)}"),
        ("… that of the answer's own probability", f"{shown.auroc(unsure)}"),
        ("… its Brier skill", f"{shown.brier_skill(risks)}"),
    ]


def describe(found: dict[str, list[VerdictRow]]) -> str:
    everything = [row for each in found.values() for row in each]
    columns = found | ({"Both": everything} if len(found) > 1 else {})
    verdicts = side_by_side(["Measure", *columns], map(_column, columns.values()))
    return f"{verdicts}\n\n## The probes\n\n{Transfer([e.reading for e in everything]).describe()}"


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    problems: Annotated[int, typer.Option(min=1, help="Questions on HumanEval's solutions.")] = 170,
    tasks: Annotated[int, typer.Option(min=0, help="Questions on the report projects.")] = 100,
    rows: Rows = None,
) -> None:
    """How often `inspect`'s yes or no is right without execution. Runs code, in a sandbox."""
    if reason := why_unavailable():
        raise FalterError(f"The true values come from running the code. {reason}")
    sets = {"HumanEval": (exercises("report", data), problems)}
    if tasks:
        sets["Projects"] = in_projects("report"), tasks
    with open_workers(flags, "") as workers:
        require_local(workers.settings)
        kept, found = StudyRows(workers, rows), {}
        for name, (functions, count) in sets.items():
            if asked := real_snippets(functions, count, workers.monitor):
                part = f"inspect-{name.lower()}"
                found[name] = kept.file.part(part, VerdictRow, asked, lambda e: _judged(workers, e))
    if not found:
        raise FalterError("No function has a whole number to ask about. Give other --data.")
    facts = f"{kept.model}, on functions that its probes were not fitted on. {INTERVALS}"
    publish("Inspect without running", facts, describe(found), machines=kept.file.machines)
