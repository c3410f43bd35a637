"""Fits a model's digit probes, and measures them on what they have not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from falter.calibration.digits.snippets import Snippet, training_snippets
from falter.calibration.digits.states import SnippetStates, read_snippets
from falter.calibration.statistics import Estimate, ProblemBootstrap, Sample, share_of, wilson
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.models.local.runner import Floats, Integers
from falter.verbs.inspect.brewing import DIGITS, Brewing
from falter.verbs.inspect.probes import Accuracy, DigitProbes, ProbeRecord, ProbeWeights

_WEIGHT_DECAY = 0.1  # the paper's
_STEPS = 40
_HELD_OUT_EVERY = 5  # snippets
_FEWEST = 10
_SHOWN_LAYERS = 8


def fit_weights(states: Floats, digits: Integers) -> ProbeWeights:
    """Fits a softmax regression for each layer of [question, layer, hidden]."""
    slopes, biases = zip(*(_fit(each, digits) for each in states.swapaxes(0, 1)), strict=True)
    return ProbeWeights(np.stack(slopes), np.stack(biases))


def _fit(states: Floats, digits: Integers) -> tuple[NDArray[np.float16], Floats]:
    """Fits one layer. The paper's loss is convex, so L-BFGS stands in for its Adam."""
    mean, spread = states.mean(axis=0), np.maximum(states.std(axis=0), 1e-4)
    inputs = np.column_stack([(states - mean) / spread, np.ones(len(states), np.float32)])
    wanted = np.eye(DIGITS, dtype=np.float32)[digits]

    def loss(flat: Sample) -> tuple[float, Sample]:
        logs = log_softmax(inputs @ flat.reshape(-1, DIGITS).astype(np.float32), axis=1)
        slope = (inputs.T @ (np.exp(logs) - wanted)).ravel() / len(inputs)
        penalty = _WEIGHT_DECAY / 2 * float(flat @ flat)
        return penalty - float((logs * wanted).sum()) / len(inputs), slope + _WEIGHT_DECAY * flat

    start, options = np.zeros(inputs.shape[1] * DIGITS), {"maxiter": _STEPS, "maxcor": 5}
    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    fitted = fitted.reshape(-1, DIGITS)
    slopes = (fitted[:-1] / spread[:, None]).astype(np.float16)
    return slopes, (fitted[-1] - mean @ slopes.astype(np.float64)).astype(np.float32)


@dataclass(frozen=True)
class ProbeQuestions:
    """The questions about some snippets. Each field has one entry for each question."""

    snippets: list[str]
    states: Floats
    digits: Integers
    is_answered: NDArray[np.bool_]  # by the model itself

    @classmethod
    def of(cls, read: Sequence[tuple[Snippet, SnippetStates]]) -> "ProbeQuestions":
        digits = np.array([digit for snippet, _ in read for digit in snippet.digits.values()])
        return cls(
            [snippet.id for snippet, _ in read for _ in snippet.digits],
            np.concatenate([each.states for _, each in read]),
            digits,
            np.concatenate([each.answers for _, each in read]) == digits.astype(str),
        )

    @property
    def guessing(self) -> float:
        return max(Counter(self.digits.tolist()).values()) / len(self.digits)

    def accuracies(self, weights: ProbeWeights) -> list[Estimate]:
        """Each layer's accuracy. Questions about one snippet are resampled together."""
        right = weights.read(self.states).argmax(axis=2) == self.digits[:, None]
        return list(map(ProblemBootstrap(self.snippets, self.is_answered).mean, right.T))


@dataclass(frozen=True)
class DigitFit:
    probes: DigitProbes
    shuffled: ProbeWeights  # the control: fitted on the same states, with the digits shuffled
    report: str


def fit_probes(workers: Workers, count: int, calls: Sequence[Snippet]) -> DigitFit:
    """Fits probes on `count` generated snippets, and also measures them on the real `calls`."""
    if count < _FEWEST:
        raise FalterError(f"Probes need at least {_FEWEST} snippets, and far more to be of use.")
    snippets = training_snippets(count)
    read = list(zip(snippets, read_snippets(workers, snippets, decodes=False), strict=True))
    real = list(zip(calls, read_snippets(workers, calls, decodes=True), strict=True))
    workers.monitor.status("loading", "Fitting")
    training = ProbeQuestions.of([each for n, each in enumerate(read) if n % _HELD_OUT_EVERY])
    held_out = ProbeQuestions.of(read[::_HELD_OUT_EVERY])
    weights = fit_weights(training.states, training.digits)
    shuffled = fit_weights(training.states, np.random.default_rng(0).permutation(training.digits))

    accuracies, transfer = held_out.accuracies(weights), _Transfer(weights, real)
    size, guessing = len(held_out.digits), held_out.guessing
    record = ProbeRecord(
        model=workers.subject.model,
        weights=workers.subject.weights,
        by_layer=tuple(
            Accuracy(count=size, share=each.value, low=each.low, guessing=guessing)
            for each in accuracies
        ),
        plain=transfer.accuracy("value"),
        derived=transfer.accuracy("length", "last digit"),
        index_auroc=None if np.isnan(transfer.auroc.value) else astuple(transfer.auroc),
    )
    control = held_out.accuracies(shuffled)
    shown = np.unique(np.linspace(0, len(control) - 1, _SHOWN_LAYERS + 1).round().astype(int))
    rows = [[str(n), f"{accuracies[n]:.0%}", f"{control[n]:.0%}"] for n in shown]
    probes = DigitProbes(weights, record)
    report = (
        f"## Probes\n\nFitted on {len(training.digits)} questions, and measured on {size} about "
        f"other snippets. The model itself answers {held_out.is_answered.mean():.0%} of those, and "
        f"the commonest digit gets {guessing:.0%}. {probes.trusted.sum()} of {len(control)} layers "
        f"beat that; with shuffled labels, {sum(each.low > guessing for each in control)} do.\n\n"
        f"{table(['Layer', 'Held-out accuracy', 'With shuffled labels'], rows)}\n\n"
        f"{transfer.describe()}"
    )
    return DigitFit(probes, shuffled, report)


class _Transfer:
    """Measures the late probes together, on real calls."""

    def __init__(
        self, weights: ProbeWeights, real: Sequence[tuple[Snippet, SnippetStates]]
    ) -> None:
        self._calls = [snippet for snippet, _ in real]
        brewings = [Brewing(weights.read(each.states[-1]), each.decoded) for _, each in real]
        truths = np.array([each.answer for each in self._calls])
        self._read = np.array([b.probed[b.tail].mean(axis=0).argmax() for b in brewings]) == truths
        self._answered = np.array([each.answers[-1] for _, each in real]) == truths.astype(str)
        functions = [each.id.rpartition("-")[0] for each in self._calls]
        outcomes = ProblemBootstrap(functions, ~self._answered)
        self.auroc = outcomes.auroc([-each.resolution_index for each in brewings])

    def accuracy(self, *kinds: str) -> Accuracy | None:
        own = [each.family in kinds for each in self._calls]
        if not (count := sum(own)):
            return None
        digits = Counter(each.answer for each in self._calls if each.family in kinds)
        right = int(self._read[own].sum())
        low = wilson(right, count).low
        guessing = max(digits.values()) / count
        return Accuracy(count=count, share=right / count, low=low, guessing=guessing)

    def describe(self) -> str:
        rows = []
        for kind in dict.fromkeys(each.family for each in self._calls):
            own, accuracy = [each.family == kind for each in self._calls], self.accuracy(kind)
            assert accuracy
            shares = share_of(self._read[own]), share_of(self._answered[own])
            rows.append([kind.capitalize(), *shares, f"{accuracy.guessing:.0%}"])
        header = ["Digit of the result", "The late probes read it", "The model answers it"]
        return (
            f"## Transfer to real code\n\n{len(self._calls)} calls of short MBPP functions.\n\n"
            f"{table([*header, 'Commonest digit'], rows)}\n\n"
            f"There the resolution index tells right answers from wrong with AUROC {self.auroc}."
        )
