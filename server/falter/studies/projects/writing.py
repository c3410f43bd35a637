"""How often the first answer is right, against the answer from the file's outline alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from falter.calibration.projects import ProjectTask, reference_text
from falter.calibration.projects.answers import FirstAnswers
from falter.calibration.projects.observing import ProjectCase, project_cases
from falter.calibration.statistics import ProblemBootstrap, mcnemar, mean, ratio, share_of
from falter.calibration.tables import table

_SHORT_LINES = 7


@dataclass(frozen=True)
class WrittenRow:
    passes: bool
    passes_shown: bool
    passes_hidden: bool
    is_whole: bool
    is_flawed: bool  # it uses what does not exist, or was stopped for that
    went_back: bool
    prompt_tokens: int
    tokens: int


def written(answers: FirstAnswers, tasks: Sequence[ProjectTask]) -> list[WrittenRow]:
    return [*map(_row, project_cases(answers, tasks, runs=False))]


def _row(case: ProjectCase) -> WrittenRow:
    trace, verdicts = case.draft.trace, case.verdicts
    return WrittenRow(
        passes=verdicts.passes,
        passes_shown=verdicts.shown,
        passes_hidden=verdicts.hidden,
        is_whole=case.draft.is_whole,
        is_flawed=bool(case.facts.flaws or trace.missing),
        went_back=bool(trace.taken_back),
        prompt_tokens=case.prompt_tokens,
        tokens=len(trace.steps),
    )


def describe(
    tasks: Sequence[ProjectTask], before: Sequence[WrittenRow], after: Sequence[WrittenRow]
) -> str:
    def both(name: str, describe: Callable[[Sequence[WrittenRow]], str]) -> list[str]:
        return [name, describe(before), describe(after)]

    def among(name: str, chosen: list[bool]) -> list[str]:
        return both(
            name, lambda rows: share_of(r.passes for r, c in zip(rows, chosen, strict=True) if c)
        )

    is_short = [len(reference_text(each).strip().splitlines()) <= _SHORT_LINES for each in tasks]
    projects = [each.project for each in tasks]
    rows = [
        both("Passes all its tests", lambda rows: share_of(e.passes for e in rows)),
        both("Passes the shown tests", lambda rows: share_of(e.passes_shown for e in rows)),
        both("Passes the hidden tests", lambda rows: share_of(e.passes_hidden for e in rows)),
        both("Uses what does not exist", lambda rows: share_of(e.is_flawed for e in rows)),
        both("A statement was taken back", lambda rows: share_of(e.went_back for e in rows)),
        both("Unfinished, or does not parse", lambda rows: share_of(not e.is_whole for e in rows)),
        both("Tokens read", lambda rows: mean([e.prompt_tokens for e in rows], ".0f")),
        both("Tokens kept", lambda rows: mean([e.tokens for e in rows], ".0f")),
        among(f"Passes, where the true body has at most {_SHORT_LINES} lines", is_short),
        among("Passes, where it has more", [not each for each in is_short]),
        *(among(f"Passes, in {e}", [p == e for p in projects]) for e in dict.fromkeys(projects)),
    ]
    old, new = ([each.passes for each in arm] for arm in (before, after))
    gains = [100 * (b - a) for a, b in zip(old, new, strict=True)]
    won, lost, chance = mcnemar(new, old)
    read = ratio([e.prompt_tokens for e in after], [e.prompt_tokens for e in before])
    words = (
        f"The default gains {mean(gains, '+.1f')} points, or "
        f"{ProblemBootstrap(projects, new).mean(gains):+.1f} when whole projects are resampled. "
        f"It alone solves {won}, and the outline alone {lost} (p = {chance:.2g}). "
        f"It reads {read} times the tokens."
    )
    header = ["The first answer", "The file's outline, unwatched", "Default"]
    return f"## Writing\n\n{table(header, rows)}\n\n{words}"
