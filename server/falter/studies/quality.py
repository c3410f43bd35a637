"""How often the model's first answer parses, and passes its tests."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem, SetName
from falter.calibration.tables import share, table
from falter.calibration.workers import Workers
from falter.studies.rows import KeptRows


class AnswerQuality(BaseModel):
    id: str
    parses: bool
    is_whole: bool
    passes_quick: bool
    passes: bool


def measure_quality(
    workers: Workers, name: SetName, problems: Sequence[Problem], rows: Path | None = None
) -> str:
    kept = KeptRows(rows, AnswerQuality, f"{workers.subject.model} {workers.subject.prompt}")
    lacking = [each for each in problems if each.id not in kept]
    corpus = Corpus(workers, name, lacking, first_only=True).build(observes=False)
    kept.add([answer_of(corpus, each) for each in lacking])
    return describe([kept[each.id] for each in problems])


def answer_of(corpus: Corpus, problem: Problem) -> AnswerQuality:
    """Code that was cut off counts as failing."""
    label = corpus.labels(problem).labels.get(GREEDY)
    return AnswerQuality(
        id=problem.id,
        parses=corpus.drafts(problem)[GREEDY].error is None,
        is_whole=label is not None,
        passes_quick=bool(label and label.passes_quick),
        passes=bool(label and label.passes),
    )


def describe(answers: Sequence[AnswerQuality]) -> str:
    counts = {
        "The file parses": sum(each.parses for each in answers),
        "It parses, and was not cut off": sum(each.is_whole for each in answers),
        "pass@1, by the original tests": sum(each.passes_quick for each in answers),
        "pass@1, by the stricter tests too": sum(each.passes for each in answers),
    }
    rows = [[name, share(count, len(answers))] for name, count in counts.items()]
    return table(["Measure", "Result (95% interval)"], rows)
