"""The gate for fast paths: how far their numbers are from float32's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
import typer
from scipy.special import log_softmax
from scipy.stats import spearmanr

from falter.calibration.data import load_problems
from falter.calibration.statistics import estimate, mean
from falter.calibration.tables import table
from falter.cli.measuring import Data, measuring_locally, publish
from falter.cli.options import with_settings
from falter.models.backend import Monitor
from falter.models.files import locate
from falter.models.local.devices import choose_device
from falter.models.local.engine import Engine
from falter.models.local.load import load_engine
from falter.models.local.runner import Floats
from falter.models.local.sampling import Distribution
from falter.settings import Settings
from falter_anchors.trace.signals import SignalStream

MOST_KL = 0.01
LEAST_SAME_TOP = 0.97
LEAST_CORRELATION = 0.98
_PASSAGE = 256  # tokens; intervals resample whole passages


@dataclass(frozen=True)
class Fidelity:
    """How a fast path compares with float32. Each array is [passage, token]."""

    divergence: Floats
    same_top: Floats
    exact_instability: Floats
    fast_instability: Floats

    @property
    def passes(self) -> bool:
        return bool(
            self.divergence.mean() <= MOST_KL
            and self.same_top.mean() >= LEAST_SAME_TOP
            and _correlation(self.exact_instability, self.fast_instability) >= LEAST_CORRELATION
        )

    def summary(self) -> str:
        correlation = estimate(
            _correlation, self.exact_instability, self.fast_instability, form=".4f"
        )
        rows = [
            ["Mean KL from float32", mean(self.divergence, ".5f"), f"at most {MOST_KL}"],
            ["Same top token", mean(self.same_top, ".1%"), f"at least {LEAST_SAME_TOP:.0%}"],
            ["Rank correlation of I_t", correlation, f"at least {LEAST_CORRELATION}"],
        ]
        outcome = "passes" if self.passes else "FAILS"
        verdict = f"Over {self.divergence.size:,} tokens, this path {outcome}."
        return table(["Measure", "Result (95% interval)", "Gate"], rows) + f"\n\n{verdict}"


def _correlation(first: Floats, second: Floats) -> float:
    return float(spearmanr(first.ravel(), second.ravel()).statistic)


def in_half_precision(engine: Engine, settings: Settings) -> Engine:
    import torch

    from falter.models.local.pooled import PooledRunner
    from falter.models.local.pretrained import read_model

    model = read_model(locate(engine.name, Monitor()), torch.float16).to(choose_device(settings))
    engine.runner = PooledRunner(model)
    return engine


def measure_fidelity(
    fast: Engine, exact: Engine, code: str, tokens: int, monitor: Monitor
) -> Fidelity:
    ids = exact.vocabulary.encode_plain(code)
    count = min(-(-tokens // _PASSAGE), len(ids) // _PASSAGE)
    passages = []
    for index in range(count):
        monitor.status("loading", "Comparing with float32", index / count)
        passages.append(list(_compare(fast, exact, ids[index * _PASSAGE :][:_PASSAGE])))
    return Fidelity(*np.array(passages).transpose(2, 0, 1))


def _compare(fast: Engine, exact: Engine, ids: Sequence[int]) -> Iterator[list[float]]:
    logits = [
        np.concatenate(list(each.read(list(ids), len(ids), Monitor()))) for each in (exact, fast)
    ]
    streams = (SignalStream(), SignalStream())
    for rows in zip(*logits, strict=True):
        p, q = (log_softmax(row.astype(float)) for row in rows)
        steps = [Distribution.of(row).step(0, exact.vocabulary) for row in rows]
        instability = [
            each.push(step).instability for each, step in zip(streams, steps, strict=True)
        ]
        yield [float(np.exp(p) @ (p - q)), float(p.argmax() == q.argmax()), *instability]


@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    tokens: Annotated[int, typer.Option(min=1)] = 5000,
    half: Annotated[
        bool, typer.Option("--half", help="Measure CUDA's float16 runner, even on a CPU.")
    ] = False,
) -> None:
    """Whether the fast path keeps the model's numbers. Exits with 1 if it does not."""
    with measuring_locally(flags | {"draft_model": "none"}) as (settings, monitor):
        code = "\n\n\n".join(each.solution for each in load_problems("mbpp", data, 400))
        fast = load_engine(settings, monitor)
        fast = in_half_precision(fast, settings) if half else fast
        exact = load_engine(settings.model_copy(update={"exact": True}), monitor)
        result = measure_fidelity(fast, exact, code, tokens, monitor)
    facts = f"{fast.name} ({fast.runner.description}), reading MBPP's reference solutions."
    publish("Fidelity", facts, result.summary())
    raise typer.Exit(0 if result.passes else 1)
