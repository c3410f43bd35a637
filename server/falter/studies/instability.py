"""Repeats the experiments of arXiv 2602.02863, on questions and on code."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer
from scipy.stats import spearmanr

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import TRACES, without_states
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.data import load_problems
from falter.calibration.rounds import in_rounds
from falter.calibration.statistics import NOTHING, ProblemBootstrap, share_of
from falter.calibration.tables import side_by_side
from falter.calibration.workers import Workers
from falter.cli.measuring import INTERVALS, Count, Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.evidence.alternatives import SAMPLES
from falter.evidence.queue import Rounds
from falter.models.backend import Prompt, Request
from falter.studies.shared.questions import DatasetQuestion, load_questions
from falter_anchors.positions import readable
from falter_anchors.trace import Step, Trace
from falter_anchors.trace.signals import WINDOW, Signal, measure, summarise

MOST_TOKENS, TEMPERATURE = 128, 0.7  # as in the paper
Cell = tuple[str, str, str]  # the measure, our figure, and the paper's
_SWEEP = ((0.15, 0.4), (0.25, 0.5), (0.35, 0.65))  # early below, and late above


@dataclass(frozen=True)
class MarkedRun:
    problem: str
    steps: Sequence[Step]
    is_wrong: bool
    is_cut_off: bool = False


Runs = dict[str, list[MarkedRun]]  # by decoding


def _answer(worker: Worker, question: DatasetQuestion) -> Rounds[dict[str, Trace]]:
    is_chat = worker.backend.capabilities.style == "chat"
    prompt = Prompt("", question.text) if is_chat else Prompt(f"{question.text}\n")
    seed = (worker.settings.seed + int(question.id, 16)) % 2**31
    greedy, sample = yield [Request(prompt, MOST_TOKENS, each, seed) for each in (0.0, TEMPERATURE)]
    return {GREEDY: without_states(greedy), SAMPLE: without_states(sample)}


def question_runs(workers: Workers, questions: Sequence[DatasetQuestion]) -> Runs:
    store = workers.store(TRACES, "answers", questions[0].kind)
    workers.run(f"Answering {questions[0].kind}", in_rounds(_answer), questions, store)
    runs: Runs = {GREEDY: [], SAMPLE: []}
    for question in questions:
        for name, trace in store[question.id].items():
            if trace.steps:
                is_wrong = not question.is_answered_by(readable(trace.text))
                is_cut_off = trace.stop == "length"
                runs[name].append(MarkedRun(question.id, trace.steps, is_wrong, is_cut_off))
    return runs


def code_runs(corpus: Corpus) -> Runs:
    """The corpus's complete functions. The first answer stands for samples that never left it."""
    runs: Runs = {GREEDY: [], SAMPLE: []}
    for problem in corpus.problems:
        labels, drafts = corpus.labels(problem), corpus.drafts(problem)
        samples = [name for name in drafts if name.startswith(SAMPLE)]
        samples += [GREEDY] * (SAMPLES - len(samples))
        for kind, name in [(GREEDY, GREEDY), *((SAMPLE, each) for each in samples)]:
            if labels.is_sound and name in labels.labels:
                steps = [replace(token.step, states=None) for token in drafts[name].tokens]
                runs[kind].append(MarkedRun(problem.id, steps, not labels.labels[name].passes))
    return runs


class RunMeasures:
    def __init__(self, runs: Sequence[MarkedRun]) -> None:
        self._runs = runs
        self._signals = [measure(run.steps) for run in runs]
        self._summaries = [summarise(each) for each in self._signals]
        self._outcomes = ProblemBootstrap(
            [run.problem for run in runs], [run.is_wrong for run in runs]
        )
        self._wrong = self._outcomes.is_wrong
        self._strength = np.array([each.strength for each in self._summaries])

    def _auc(self, scores: Sequence[float] | np.ndarray) -> str:
        return f"{self._outcomes.auroc(scores)}"

    def _accuracy(self, among: np.ndarray) -> str:
        return share_of(~self._wrong[among])

    def _windowed(self, window: int) -> np.ndarray:
        return np.array([summarise(each, window).window_strength for each in self._signals])

    def strength(self) -> list[Cell]:
        with warnings.catch_warnings(action="ignore"):  # where all runs are wrong
            rho, p = spearmanr(self._strength, ~self._wrong)
        divergence = np.median([each.divergence for run in self._signals for each in run])
        entropy = [max(each.entropy for each in run) for run in self._signals]
        spearman = NOTHING if np.isnan(rho) else f"{rho:.2f} (p = {p:.2g})"
        papers = {50: "0.605 and 0.665, on two models"}
        return [
            ("Right answers", share_of(~self._wrong), ""),
            ("Cut off", share_of(run.is_cut_off for run in self._runs), ""),
            ("AUC of S", self._auc(self._strength), "0.66 to 0.74 on GSM8K"),
            *(
                (f"AUC of S_{w}", self._auc(self._windowed(w)), papers.get(w, ""))
                for w in (10, 20, 50, 100)
            ),
            ("AUC of the highest entropy", self._auc(entropy), ""),
            ("AUC of length", self._auc([len(each) for each in self._signals]), ""),
            ("Spearman, S with being right", spearman, "negative"),
            ("Median D_t, whose ceiling is 0.693", f"{divergence:.3f}", ""),
        ]

    def buckets(self) -> list[Cell]:
        groups = np.array_split(np.argsort(self._strength, kind="stable"), 5)
        return [
            (f"Accuracy in fifth {n} by S", self._accuracy(group), "falls" if n > 1 else "highest")
            for n, group in enumerate(groups, 1)
        ]

    def timing(self) -> list[Cell]:
        whole = np.array([each.peak_position for each in self._summaries])
        opening = np.array([summarise(each[:WINDOW]).peak_position for each in self._signals])
        cells = []
        for early, late in _SWEEP:
            before, after = ("46%", "14%") if early == 0.25 else ("", "")
            cells.append((f"Accuracy, peak before {early}", self._accuracy(whole < early), before))
            cells.append((f"Accuracy, peak after {late}", self._accuracy(whole > late), after))
        within = f"Within the first {WINDOW} steps"
        cells.append((f"{within}, before 0.25", self._accuracy(opening < 0.25), "higher"))
        cells.append((f"{within}, after 0.5", self._accuracy(opening > 0.5), "lower"))
        return cells

    def at_the_peak(self) -> list[Cell]:
        """The margin's drop and the turnover at the peak, unless that is the first step."""
        later = np.array([each.peak > 0 for each in self._summaries])
        drops = np.nan_to_num([each.margin_drop for each in self._summaries], posinf=0, neginf=0)
        turnover = [each.peak_turnover for each in self._summaries]
        mean, right, wrong = self._outcomes.mean, later & ~self._wrong, later & self._wrong
        return [
            ("Margin drop, right", f"{mean(drops, right)}", "larger"),
            ("Margin drop, wrong", f"{mean(drops, wrong)}", "smaller"),
            ("Turnover, right", f"{mean(turnover, right)}", "smaller"),
            ("Turnover, wrong", f"{mean(turnover, wrong)}", "larger"),
        ]

    def ablations(self) -> list[Cell]:
        def peaks(runs: Sequence[Sequence[Signal]], weight: float) -> list[float]:
            # At the ceiling, what is left of a difference is rounding.
            return [round(max(s.divergence + weight * s.entropy for s in e), 9) for e in runs]

        cells = [
            (f"AUC with λ = {weight}", self._auc(peaks(self._signals, weight)), paper)
            for weight, paper in ((0, "about 0.52"), (0.5, ""), (2, ""))
        ]
        for k, paper in ((2, "weaker"), (5, "weaker"), (10, ""), (20, "as with 50")):
            cut = [measure(Step(e.chosen, e.top[:k]) for e in run.steps) for run in self._runs]
            cells.append((f"AUC with k = {k}", self._auc(peaks(cut, 1)), paper))
        return cells

    def failure_classes(self) -> list[Cell]:
        early = self._windowed(20)
        is_stable = self._strength <= np.quantile(self._strength, 0.2)
        collapses = ~is_stable & (early >= np.quantile(early, 0.8))
        classes = {
            "Stable but wrong": is_stable,
            "Early collapse": collapses,
            "Dynamically unstable": ~is_stable & ~collapses,
        }
        return [(n, share_of(each[self._wrong]), "") for n, each in classes.items()]


_SECTIONS = {
    "Strength": RunMeasures.strength,
    "Five buckets": RunMeasures.buckets,
    "Early and late peaks": RunMeasures.timing,
    "At the peak": RunMeasures.at_the_peak,
    "Ablations": RunMeasures.ablations,
    "Classes of wrong answers": RunMeasures.failure_classes,
}


def describe_runs(runs: Runs) -> str:
    measured = {name: RunMeasures(each) for name, each in runs.items() if each}
    if not measured:
        raise FalterError("No answer was complete. Raise --problems, or choose a larger model.")
    decodings = ({"sample": "Sampled"}.get(name, name.capitalize()) for name in measured)
    header = ["Measure", *decodings, "The paper"]
    return "\n\n".join(
        f"## {title}\n\n{side_by_side(header, map(section, measured.values()))}"
        for title, section in _SECTIONS.items()
    )


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    name: Annotated[
        Literal["gsm8k", "humanevalplus", "hotpotqa", "reclor"], typer.Option("--set")
    ] = "gsm8k",
    file: Annotated[Path | None, typer.Option(help="Your own copy of HotpotQA or ReClor.")] = None,
    problems: Count = 300,
    ray: Ray = "",
) -> None:
    """The experiments of arXiv 2602.02863, beside its figures. Code is run in a sandbox."""
    if name == "humanevalplus":
        stubs = load_problems(name, data, problems)
        with open_workers(flags, ray) as workers:
            runs, count = code_runs(Corpus(workers, name, stubs).build(observes=False)), len(stubs)
    else:
        questions = load_questions(name, data, file, problems)
        with open_workers(flags, ray) as workers:
            runs, count = question_runs(workers, questions), len(questions)
    facts = f"{workers.subject.model}, {count} problems of {name}. {INTERVALS}"
    publish("Instability", facts, describe_runs(runs))
