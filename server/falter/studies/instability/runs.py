"""Has questions and problems answered, and keeps the few numbers that the tables need of a run."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from falter.calibration.cluster import Worker
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.data import Problem
from falter.calibration.rounds import in_rounds
from falter.evidence.alternatives import SAMPLES
from falter.evidence.queue import Rounds
from falter.models.backend import Prompt, Request
from falter.studies.shared.questions import DatasetQuestion
from falter.studies.shared.rows import StudyRows
from falter_anchors.positions import readable
from falter_anchors.trace import Step
from falter_anchors.trace.signals import WINDOW, Signal, measure, summarise

PART = "instability-"
WINDOWS, WEIGHTS, KS = (10, 20, 50, 100), (0, 0.5, 2), (2, 5, 10, 20)
_TEMPERATURE = 0.7  # as in the paper


@dataclass(frozen=True)
class RunRow:
    problem: str
    is_sampled: bool
    is_wrong: bool
    is_cut_off: bool
    length: int
    strength: float
    highest_entropy: float
    mean_entropy: float
    divergence: float  # the median
    peak: int
    opening_position: float  # of the peak within the first steps
    margin_drop: float
    turnover: float
    # S again: within each of the windows, with each weight of the entropy, and with each k.
    windowed: tuple[float, ...]
    weighted: tuple[float, ...]
    narrowed: tuple[float, ...]

    @property
    def position(self) -> float:
        return (self.peak + 1) / self.length


def row_of(
    problem: str, steps: Sequence[Step], is_sampled: bool, is_wrong: bool, is_cut_off: bool = False
) -> RunRow:
    signals = measure(steps)
    summary, entropy = summarise(signals), [each.entropy for each in signals]
    return RunRow(
        problem,
        is_sampled,
        is_wrong,
        is_cut_off,
        length=len(signals),
        strength=_strength(signals),
        highest_entropy=round(max(entropy), 4),
        mean_entropy=round(fmean(entropy), 4),
        divergence=round(median(each.divergence for each in signals), 4),
        peak=summary.peak,
        opening_position=round(summarise(signals[:WINDOW]).peak_position, 4),
        margin_drop=round(summary.margin_drop, 4) if math.isfinite(summary.margin_drop) else 0,
        turnover=round(summary.peak_turnover, 4),
        windowed=tuple(_strength(signals[:each]) for each in WINDOWS),
        weighted=tuple(_strength(signals, each) for each in WEIGHTS),
        narrowed=tuple(_strength(measure(Step(e.chosen, e.top[:k]) for e in steps)) for k in KS),
    )


def _strength(signals: Sequence[Signal], weight: float = 1) -> float:
    # Divergence alone lies so near its ceiling that fewer places would make all runs alike.
    return round(max(e.divergence + weight * e.entropy for e in signals), 4 if weight else 9)


def _answer(worker: Worker, question: DatasetQuestion) -> Rounds[list[RunRow]]:
    is_chat, settings = worker.backend.capabilities.style == "chat", worker.settings
    prompt = Prompt("", question.text) if is_chat else Prompt(f"{question.text}\n")
    seed = (settings.seed + int(question.id, 16)) % 2**31
    traces = yield [Request(prompt, settings.max_tokens, each, seed) for each in (0, _TEMPERATURE)]
    return [
        row_of(question.id, trace.steps, bool(n), not is_right, trace.stop == "length")
        for n, trace in enumerate(traces)
        for is_right in [question.is_answered_by(readable(trace.text))]
        if trace.steps
    ]


def question_runs(rows: StudyRows, questions: Sequence[DatasetQuestion]) -> list[RunRow]:
    name, work = questions[0].kind, in_rounds(_answer)
    found = rows.part(PART + name, list[RunRow], questions, f"Answering {name}", work)
    return [run for each in found for run in each]


def code_runs(rows: StudyRows, problems: Sequence[Problem]) -> list[RunRow]:
    def measured(lacking: list[Problem]) -> Iterator[tuple[str, list[RunRow]]]:
        corpus = Corpus(rows.workers, "humanevalplus", lacking).build(observes=False)
        return ((each.id, [*_of_corpus(corpus, each)]) for each in lacking)

    found = rows.file.part(f"{PART}humanevalplus", list[RunRow], problems, measured)
    return [run for each in found for run in each]


def _of_corpus(corpus: Corpus, problem: Problem) -> Iterator[RunRow]:
    """The first answer stands for samples that never left it."""
    labels, drafts = corpus.labels(problem), corpus.drafts(problem)
    samples = [name for name in drafts if name.startswith(SAMPLE)]
    samples += [GREEDY] * (SAMPLES - len(samples))
    for number, name in enumerate([GREEDY, *samples] if labels.is_sound else []):
        label = labels.labels.get(name)  # only whole functions have one
        if steps := [token.step for token in drafts[name].tokens]:
            yield row_of(problem.id, steps, bool(number), not (label and label.passes), not label)
