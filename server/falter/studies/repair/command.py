"""Healing against plain resampling, with one ranking and one budget of generated tokens."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
import typer

from falter.calibration.corpus.building import Corpus
from falter.calibration.data import load_problems
from falter.calibration.statistics import mean, ratio, share, share_of
from falter.calibration.tables import side_by_side, table
from falter.calibration.workers import Workers
from falter.cli.measuring import INTERVALS, Count, Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.studies.repair.arms import SearchOutcome, run_arm

_FREE = ("import", "edit")
_WAYS = {
    "sample": "Another sample",
    "branch": "An untaken turn",
    "name": "A turn that avoids an undefined name",
    "told": "Told of the failing example",
    "import": "An added import",
    "edit": "A small edit (counted only where one passed)",
}


def measure_repair(workers: Workers, corpus: Corpus, compared: int) -> str:
    """Resampling runs on the first `compared` problems."""
    first = np.array([corpus.passes(each) for each in corpus.problems])
    healed = run_arm(workers, corpus, "heal", len(corpus.problems))
    plain = run_arm(workers, corpus, "plain", compared)
    count = len(plain)
    columns = {"Healing": _column(first, healed)}
    if count < len(healed):
        columns[f"Healing, first {count}"] = _column(first[:count], healed[:count])
    columns["Plain resampling"] = _column(first[:count], plain)
    measures = side_by_side(["Measure", *columns], (each.items() for each in columns.values()))
    pairs = list(zip(healed, plain, strict=False))
    gaps = [100 * (own.passes - other.passes) for own, other in pairs]
    by_model = [100 * ((a.passes and a.way not in _FREE) - b.passes) for a, b in pairs]
    verdict = (
        f"Healing over plain resampling, on the same {count}: {mean(gaps, '+.1f')} points. "
        f"Healing alone solves {gaps.count(100)}, and resampling alone {gaps.count(-100)}. "
        f"Counting added imports and small edits as failures: {mean(by_model, '+.1f')} points."
    )
    return "\n\n".join([measures, verdict, _by_way(healed)])


def _column(first: np.ndarray, endings: Sequence[SearchOutcome]) -> dict[str, str]:
    final, count = np.array([each.passes for each in endings]), len(endings)
    greedy = [each.first_tokens for each in endings]
    spent = [each.first_tokens + sum(one.tokens for one in each.tries) for each in endings]
    changed = [each for each in endings if each.way != "original"]
    return {
        "pass@1 of the first answer": share_of(first),
        "pass@1 after the search": share_of(final),
        "Gain, in points": mean(100 * (final.astype(float) - first), "+.1f"),
        "Generated tokens, against the first answers'": ratio(spent, greedy),
        "Correct functions broken": share_of(~final[first]),
        "Functions replaced": share(len(changed), count),
        "Of those, wrong though they show no failure": share_of(
            each.shows_no_failure and not each.passes for each in changed
        ),
        "pass@1 with the best of those that show no failure": share_of(
            each.is_reachable for each in endings
        ),
    }


def _by_way(endings: Sequence[SearchOutcome]) -> str:
    tries = [one for each in endings for one in each.tries]
    solved: Counter[str] = Counter(each.way for each in endings if each.passes)
    rows = [
        [
            words,
            share_of(each.shows_no_failure for each in own),
            sum(each.tokens for each in own),
            solved[way],
        ]
        for way, words in _WAYS.items()
        if (own := [each for each in tries if each.way == way])
    ]
    return table(["Healing's attempts", "Show no failure", "Tokens", "Chosen, and right"], rows)


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["humanevalplus", "mbppplus"], typer.Option("--set")] = "humanevalplus",
    problems: Count = 164,
    compared: Annotated[
        int, typer.Option(min=1, help="How many of them also get plain resampling.")
    ] = 164,
    ray: Ray = "",
) -> None:
    """Healing against plain resampling, at the same cost. Runs the code, in a sandbox."""
    chosen = load_problems(name, data, problems)
    with open_workers(flags, ray) as workers:
        body = measure_repair(
            workers, Corpus(workers, name, chosen).build(observes=False), compared
        )
        facts = (
            f"{workers.subject.model}, {len(chosen)} problems of {name}, with at most "
            f"{workers.settings.repair_tokens} more tokens for each. {INTERVALS}"
        )
    publish("Repair", facts, body)
