"""Fits a model's digit probes, and measures them on what they have not seen."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from threadpoolctl import threadpool_limits

from falter.calibration.digits.snippets import Snippet, training_snippets
from falter.calibration.digits.states import SnippetStates, read_snippets
from falter.calibration.digits.transfer import RealReading, Transfer, describe_judge
from falter.calibration.fitting.regression import fold_of
from falter.calibration.statistics import Estimate, ProblemBootstrap, Sample
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.models.local.runner import Floats, Integers
from falter.verbs.inspect.brewing import DIGITS
from falter.verbs.inspect.probes import Accuracy, DigitProbes, ProbeRecord, ProbeWeights

_WEIGHT_DECAY = 0.1  # the paper's
_STEPS = 40
_HELD_OUT_EVERY = 5  # snippets
_FEWEST = 10
_SHOWN_LAYERS = 8
_Read = tuple[Snippet, SnippetStates]


def fit_weights(states: Floats, digits: Integers) -> ProbeWeights:
    """Fits a softmax regression for each layer of [question, layer, hidden]."""
    # NumPy and SciPy each bring a pool of threads, and the two would spin against each other.
    with threadpool_limits(1, "blas"):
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
    def of(cls, read: Sequence[_Read]) -> "ProbeQuestions":
        digits = np.array([digit for snippet, _ in read for digit in snippet.digits.values()])
        return cls(
            [snippet.id for snippet, _ in read for _ in snippet.digits],
            np.concatenate([each.states for _, each in read]),
            digits,
            np.concatenate([each.are_right for _, each in read]),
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


def fit_probes(workers: Workers, count: int, asked: Sequence[Snippet] = ()) -> DigitFit:
    """Fits probes on `count` generated snippets, and on what is `asked` about real code."""
    if count < _FEWEST:
        raise FalterError(f"Probes need at least {_FEWEST} snippets, and far more to be of use.")
    snippets = training_snippets(count)
    read = list(zip(snippets, read_snippets(workers, snippets, decodes=False), strict=True))
    real = list(zip(asked, read_snippets(workers, asked, decodes=True), strict=True))
    workers.monitor.status("loading", "Fitting")
    generated = [each for n, each in enumerate(read) if n % _HELD_OUT_EVERY]
    training = ProbeQuestions.of([*generated, *_single_digits(real)])
    held_out = ProbeQuestions.of(read[::_HELD_OUT_EVERY])
    weights = fit_weights(training.states, training.digits)
    shuffled = fit_weights(training.states, np.random.default_rng(0).permutation(training.digits))

    accuracies, transfer = held_out.accuracies(weights), Transfer([*_cross_fitted(generated, real)])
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
        judge=transfer.judge(),
    )
    control = held_out.accuracies(shuffled)
    shown = np.unique(np.linspace(0, len(control) - 1, _SHOWN_LAYERS + 1).round().astype(int))
    rows = [[str(n), f"{accuracies[n]:.0%}", f"{control[n]:.0%}"] for n in shown]
    probes = DigitProbes(weights, record)
    report = (
        f"## Probes\n\nFitted on {len(training.digits)} questions, and measured on {size} about "
        f"other generated snippets. The model itself answers {held_out.is_answered.mean():.0%} of "
        f"those, and the commonest digit gets {guessing:.0%}. {probes.trusted.sum()} of "
        f"{len(control)} layers beat that; with shuffled labels, "
        f"{sum(each.low > guessing for each in control)} do.\n\n"
        f"{table(['Layer', 'Held-out accuracy', 'With shuffled labels'], rows)}"
    )
    if real:
        report += (
            f"\n\n## Real code\n\n{len(real)} questions, each read by probes that were not fitted "
            f"on its function. {describe_judge(record.judge)}\n\n{transfer.describe()}"
        )
    return DigitFit(probes, shuffled, report)


def _cross_fitted(generated: Sequence[_Read], real: Sequence[_Read]) -> Iterator[RealReading]:
    for fold in {fold_of(snippet.function) for snippet, _ in real}:
        others = [each for each in real if fold_of(each[0].function) != fold]
        training = ProbeQuestions.of([*generated, *_single_digits(others)])
        weights = fit_weights(training.states, training.digits)
        own = (each for each in real if fold_of(each[0].function) == fold)
        yield from (RealReading.of(*each, weights) for each in own)


def _single_digits(real: Sequence[_Read]) -> list[_Read]:
    return [each for each in real if 0 <= each[0].answer < DIGITS]
