"""How often the model's first answer parses, and passes its tests."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import typer
from pydantic import BaseModel

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem, load_problems
from falter.calibration.rows import RowFile, all_at_once
from falter.calibration.statistics import share_of
from falter.calibration.tables import table
from falter.cli.measuring import Data, Rows, open_workers, publish
from falter.cli.options import Ray, with_settings


class AnswerQuality(BaseModel):
    parses: bool
    is_whole: bool
    passes_quick: bool
    passes: bool


def answer_of(corpus: Corpus, problem: Problem) -> AnswerQuality:
    """Marks the first answer. Code that was cut off counts as failing."""
    label = corpus.labels(problem).labels.get(GREEDY)
    return AnswerQuality(
        parses=corpus.drafts(problem)[GREEDY].error is None,
        is_whole=label is not None,
        passes_quick=bool(label and label.passes_quick),
        passes=bool(label and label.passes),
    )


def describe(answers: Sequence[AnswerQuality]) -> str:
    rows = [
        ["The file parses", share_of(each.parses for each in answers)],
        ["It parses, and was not cut off", share_of(each.is_whole for each in answers)],
        ["pass@1, by the original tests", share_of(each.passes_quick for each in answers)],
        ["pass@1, by the stricter tests too", share_of(each.passes for each in answers)],
    ]
    return table(["Measure", "Result (95% interval)"], rows)


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[Literal["humanevalplus", "mbppplus"], typer.Option("--set")] = "humanevalplus",
    problems: Annotated[int | None, typer.Option(min=1, help="Default: all of them.")] = None,
    rows: Rows = None,
    ray: Ray = "",
) -> None:
    """How often the code parses and passes its tests. Runs that code, in a sandbox."""
    chosen = load_problems(name, data, problems)
    with open_workers(flags, ray) as workers:

        def marked(lacking: list[Problem]) -> list[AnswerQuality]:
            corpus = Corpus(workers, name, lacking, first_only=True).build(observes=False)
            return [answer_of(corpus, each) for each in lacking]

        kept = RowFile(
            rows, f"{workers.subject.model} {workers.subject.prompt}", workers.on_cluster
        )
        answers = kept.part(name, AnswerQuality, chosen, all_at_once(marked))
    facts = f"{workers.subject.model}, {len(chosen)} problems of {name}."
    publish("Quality", facts, describe(answers), machines=kept.machines)
