"""The race: the same prompts, threads and number of output tokens, turn by turn."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import log_softmax

from falter.calibration.data import Problem
from falter.calibration.statistics import mean, ratio
from falter.calibration.tables import table
from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.settings import Settings
from falter.studies.speed.contenders import Lap, ProcessProxy, Tops, peak_memory
from falter.studies.speed.falter_contender import Stub, TimedAnswer

_AGAINST = ["Falter with findings, against the code alone from", "Times faster"]
_FIDELITY_TOKENS = 96
_PLAIN_STEPS = 20
_STREAM_BYTES = 1 << 30


@dataclass(frozen=True)
class RaceTimes:
    answers: list[TimedAnswer]  # Falter's
    laps: dict[str, list[Lap]]


def race(
    falter: ProcessProxy, rivals: dict[str, Any], stubs: Sequence[Stub], monitor: Monitor
) -> RaceTimes:
    results = RaceTimes([], {name: [] for name in ("Falter", *rivals)})
    for index, stub in enumerate(stubs):
        monitor.status("loading", "Racing", index / len(stubs))
        results.answers.append(answer := falter.answer(stub))
        results.laps["Falter"].append(answer.lap)
        names = list(rivals)
        for name in names[index % len(names) :] + names[: index % len(names)] if names else []:
            results.laps[name].append(rivals[name].lap(answer.prompt, answer.lap.tokens))
    return results


def describe(
    results: RaceTimes, contenders: dict[str, Any], settings: Settings, prompt: list[int]
) -> str:
    """Tabulates the race, and compares what each engine writes after `prompt` with float32."""
    laps, finished = results.laps, [each.with_findings for each in results.answers]
    memory = {name: peak_memory(each.pid) for name, each in contenders.items()}
    tops = {name: each.tops(prompt, _FIDELITY_TOKENS) for name, each in contenders.items()}
    fidelity = _fidelity(settings, prompt, tops)
    rows = [
        [
            name,
            mean([lap.first for lap in own]),
            mean([lap.total for lap in own]),
            ratio([lap.tokens - 1 for lap in own], [lap.total - lap.first for lap in own], ".1f"),
            f"{memory[name] / 1e9:.2f}",
            fidelity[name],
        ]
        for name, own in laps.items()
    ]
    header = ["Engine", "First token, s", "Function, s", "Tokens a second", "Peak memory, GB"]
    header.append(f"KL from float32, on {_FIDELITY_TOKENS} of its own tokens")
    speedups = [
        [name, ratio([lap.total for lap in laps[name]], finished)] for name in list(laps)[1:]
    ]
    tokens = sum(lap.tokens for lap in laps["Falter"])
    return "\n\n".join(
        [
            table(header, rows),
            f"Each engine wrote {tokens} tokens. With its findings, Falter took {mean(finished)} s "
            "a function.",
            *([table(_AGAINST, speedups)] if speedups else []),
        ]
    )


def by_stub(stubs: Sequence[Stub], results: RaceTimes) -> str:
    header = ["Stub", "Prompt, tokens", "Code, tokens", "With findings, s"]
    rows = [
        [
            f"`{stub.name}`",
            str(len(answer.prompt)),
            str(answer.lap.tokens),
            f"{answer.with_findings:.1f}",
            *(f"{laps[n].first:.1f}, {laps[n].total:.1f}" for laps in results.laps.values()),
        ]
        for n, (stub, answer) in enumerate(zip(stubs, results.answers, strict=True))
    ]
    return table([*header, *(f"{name}: first and last token, s" for name in results.laps)], rows)


def _fidelity(settings: Settings, prompt: list[int], tops: dict[str, Tops]) -> dict[str, str]:
    """Each engine's KL from float32, over its top 50 and the rest, as a server tells no more."""
    exact = load_engine(settings.model_copy(update={"exact": True}), Monitor())
    results = {}
    for name, steps in tops.items():
        tokens = prompt + [token for token, _ in steps[:-1]]
        truths = log_softmax(
            np.concatenate(list(exact.read(tokens, len(steps), Monitor()))), axis=1
        )
        divergences = []
        for truth, (_, top) in zip(truths, steps, strict=True):
            p, q = np.exp(truth[list(top)].astype(float)), np.exp(list(top.values()))
            p, q = (np.append(each, max(1 - each.sum(), 1e-6)) for each in (p, q))
            divergences.append(p @ np.log(p / np.maximum(q, 1e-30)))
        results[name] = mean(divergences, ".4f")
    return results


def bandwidth_share(falter: ProcessProxy, problem: Problem, threads: int, device: str) -> str:
    import torch

    torch.set_num_threads(threads)
    stream = torch.ones(_STREAM_BYTES // 4, device=device)
    rates = []
    for _ in range(8):
        start = time.perf_counter()
        stream.sum().item()
        rates.append(_STREAM_BYTES / (time.perf_counter() - start))
    times, weight_bytes = falter.plain_steps(falter.solve(problem, 2).prompt, _PLAIN_STEPS)
    shares = [weight_bytes / seconds / max(rates) for seconds in times]
    return (
        f"Memory reads at {max(rates) / 1e9:.1f} GB/s (the best of {len(rates)} passes). One "
        f"token at a time, with no guessing, Falter decodes {1 / np.mean(times):.1f} tokens a "
        f"second, which streams its weights at {mean(shares, '.0%')} of that."
    )
