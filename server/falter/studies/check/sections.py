"""The tables of the study of `check`, each beside its baselines."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import comb

import numpy as np

from falter.calibration.statistics import ProblemBootstrap, mean, share_of
from falter.calibration.tables import table
from falter.studies.check.rows import Mark, Row

_OF_THE_MODEL = ("unexpected-code", "open-question")
_CHANGE = "changed-behaviour"
_OF_TOOLS = "The analyser and the tests alone"


def _is_of_tools(mark: Mark) -> bool:
    return mark.code not in (*_OF_THE_MODEL, _CHANGE, "crash")


def _fails_a_build(marks: Iterable[Mark]) -> bool:
    return any(each.severity != "information" for each in marks)


def _chance(row: Row, count: int) -> float:
    count = min(count, row.lines)
    return 1 - comb(row.lines - row.faulty_lines, count) / comb(row.lines, count)


def faults(rows: Sequence[Row]) -> str:
    """A function that cannot be read, or whose fault lies on no line of code, is a miss."""
    tops = (1, 3)
    own, plain = (
        [np.array([(getattr(each, rank) or np.inf) <= n for each in rows], int) for n in tops]
        for rank in ("rank", "surprisal_rank")
    )
    chance = [np.array([_chance(each, n) for each in rows]) for n in tops]

    def gain(others: Sequence[np.ndarray]) -> list[str]:
        return [mean(100 * (a - b), "+.1f") for a, b in zip(own, others, strict=True)]

    ranking = [
        ["Falter", *map(share_of, own)],
        ["Plain surprisal", *map(share_of, plain)],
        ["A random line", *(mean(each, ".1%") for each in chance)],
        ["Falter over a random line, in points", *gain(chance)],
        ["Falter over plain surprisal, in points", *gain(plain)],
    ]
    hits = [[each for each in row.marks if each.is_on_fault] for row in rows]
    found = {
        "A finding on the fault's line": share_of(hits),
        "The same, from the analyser alone": share_of(any(map(_is_of_tools, e)) for e in hits),
        "A finding on any line": share_of(each.marks for each in rows),
    }
    header = ["Without running", "The riskiest line is the fault", "Among three"]
    return f"{table(header, ranking)}\n\n{table(['Findings', 'Result'], found.items())}"


def sound(every: Sequence[Row]) -> str:
    rows = [each for each in every if each.lines]
    found = {
        "With a Warning or an Error": share_of(_fails_a_build(each.marks) for each in rows),
        "With any finding": share_of(each.marks for each in rows),
        "With one from the analyser": share_of(any(map(_is_of_tools, e.marks)) for e in rows),
    }
    codes = Counter(mark.code for each in rows for mark in each.marks)
    kinds = ", ".join(f"{count} `{code}`" for code, count in codes.most_common()) or "none"
    return (
        f"{table(['Without running', 'Result'], found.items())}\n\nThe findings: {kinds}. Left "
        f"out, since they could not be read: {len(every) - len(rows)}."
    )


def assistants(problems: Sequence[str], rows: Sequence[Row]) -> str:
    sample = ProblemBootstrap(problems, [each.is_faulty for each in rows])
    scores: dict[str, Sequence[float]] = {
        "Falter, without running": [each.risk for each in rows],
        "Falter, with execution": [each.run_risk for each in rows],
        "Plain surprisal": [each.surprisal for each in rows],
        "The number of lines": [each.lines for each in rows],
        "The analyser and the examples alone": [
            float(any(map(_is_of_tools, each.run_marks))) for each in rows
        ],
    }
    wrong = sum(each.is_faulty for each in rows)
    header = [f"{wrong} wrong and {len(rows) - wrong} right answers", "AUROC"]
    return table(header, ((name, f"{sample.auroc(own)}") for name, own in scores.items()))


def planted(tasks: Sequence[str], rows: Sequence[Row]) -> str:
    sample = ProblemBootstrap(tasks, [True] * len(rows))

    def share(cases: Iterable[object]) -> str:
        seen = [*map(bool, cases)]
        return f"{sum(seen)}/{len(seen)} = {sample.mean(seen):.1%}"

    def hit(row: Row, *codes: str) -> bool:
        return any(e.is_on_fault and e.code != _CHANGE for e in row.run_marks if _among(e, codes))

    changes = [[each for each in row.run_marks if each.code == _CHANGE] for row in rows]
    as_changes = {
        "Shown with a separating input": share(changes),
        "The same, as a Warning": share(map(_fails_a_build, changes)),
        "The same, on the changed line": share(any(e.is_on_fault for e in c) for c in changes),
        "Could not be compared": share(each.not_diffed for each in rows),
        _OF_TOOLS: share(any(map(_is_of_tools, each.run_marks)) for each in rows),
    }
    as_new = {
        "A finding or a question on the bug's line": share(map(hit, rows)),
        "A question on that line": share(hit(each, "open-question") for each in rows),
        "A finding on that line, without running": share(
            any(each.is_on_fault for each in row.marks) for row in rows
        ),
        _OF_TOOLS: share(
            any(e.is_on_fault and _is_of_tools(e) for e in row.run_marks) for row in rows
        ),
        "The line of the highest surprisal is the bug": share(e.surprisal_rank == 1 for e in rows),
        "A random line is": mean([_chance(each, 1) for each in rows], ".1%"),
    }
    return "\n\n".join(
        [
            f"The bugs lie in {len(set(tasks))} functions, which the intervals resample. They are "
            "planted as those of the fit are, which favours the model's leads over the baselines.",
            table(["As a change of the function", "Result"], as_changes.items()),
            "A new function has no earlier revision, so here that finding does not count.",
            table(["As a new function", "Result"], as_new.items()),
        ]
    )


def _among(mark: Mark, codes: Sequence[str]) -> bool:
    return not codes or mark.code in codes


def intended_changes(rows: Sequence[Row]) -> str:
    def having(*codes: str) -> str:
        return share_of(any(each.code in codes for each in row.run_marks) for row in rows)

    found = {
        "With a Warning or an Error": share_of(_fails_a_build(each.run_marks) for each in rows),
        "Shown to behave otherwise": having(_CHANGE),
        "Could not be compared": share_of(each.not_diffed for each in rows),
        "With a lead": having("unexpected-code"),
        "With a question": having("open-question"),
    }
    return table(["With execution", "Result"], found.items())
