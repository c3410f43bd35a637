"""Figures with their intervals, as Markdown."""

import platform
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import psutil
from numpy.typing import ArrayLike, NDArray
from scipy.stats import binomtest, rankdata

RESAMPLES = 2000
Sample = NDArray[np.float64]


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def share(count: int, total: int) -> str:
    """With a 95% Wilson interval."""
    if not total:
        return "none to count"
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count}/{total} = {count / total:.1%} ({low:.1%} to {high:.1%})"


def estimate(statistic: Callable[..., float], *paired: ArrayLike, form: str = ".2f") -> str:
    """With a 95% bootstrap interval over the paired items."""
    samples = [np.asarray(each, float) for each in paired]
    picks = np.random.default_rng(0).integers(len(samples[0]), size=(RESAMPLES, len(samples[0])))
    values = [statistic(*(sample[pick] for sample in samples)) for pick in picks]
    low, high = np.nanpercentile(values, [2.5, 97.5])
    return f"{statistic(*samples):{form}} ({low:{form}} to {high:{form}})"


def mean(values: ArrayLike, form: str = ".2f") -> str:
    return estimate(np.mean, values, form=form)


def ratio(above: ArrayLike, below: ArrayLike, form: str = ".2f") -> str:
    """Of the totals."""
    return estimate(lambda a, b: float(a.sum() / b.sum()), above, below, form=form)


def ratio_of_pairs(pairs: Sequence[tuple[float, float]], form: str = ".2f") -> str:
    return ratio([pair[0] for pair in pairs], [pair[1] for pair in pairs], form)


def auroc_gain(wrong: ArrayLike, better: Sequence[float], plain: Sequence[float]) -> str:
    """Both are scored on the same resamples."""

    def gain(is_wrong: Sample, first: Sample, second: Sample) -> float:
        pairs = is_wrong.sum() * (len(is_wrong) - is_wrong.sum())
        return float((rankdata(first) - rankdata(second)) @ is_wrong / pairs) if pairs else np.nan

    return estimate(gain, wrong, better, plain, form="+.3f")


def hardware() -> str:
    name = platform.processor() or platform.machine()
    if (info := Path("/proc/cpuinfo")).exists():
        facts = dict(re.findall(r"^(model name|model)\s*: (.*)$", info.read_text(), re.MULTILINE))
        name = f"{facts.get('model name', name)} (model {facts.get('model', 'unknown')})"
    memory = psutil.virtual_memory().total / 2**30
    return f"{name}, {psutil.cpu_count()} cores, {memory:.0f} GiB"
