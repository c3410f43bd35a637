"""Fits the three repairs on some pairs, and tries them on others."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import xxhash
from numpy.typing import ArrayLike

from falter.calibration.cluster import Worker
from falter.calibration.statistics import Estimate, ProblemBootstrap, share_of
from falter.calibration.tables import table
from falter.calibration.workers import one_by_one
from falter.models.files import locate
from falter.models.local.devices import choose_device
from falter.models.local.inspector import Inspector
from falter.models.local.load import thread_count
from falter.studies.mpd.diagnoses import REPAIRS_PART, PairDiagnosis, PromptPair
from falter.studies.shared.rows import StudyRows

_TUNED_LAYERS = 3
NO_REPAIR = "No repair"
PAPER = {"Steering": "5.2% to 12.2%", "Fine-tuning": "11.3%", "Rank-one edit": "-1.1%"}
Agreeing = dict[str, list[bool]]  # for each repair, whether each held-out pair then agrees
Diagnosed = tuple[PromptPair, PairDiagnosis]


@dataclass(frozen=True)
class _RepairExperiment:
    examples: list[Diagnosed]
    held_out: list[Diagnosed]
    layers: list[int]  # the most implicated first

    @property
    def id(self) -> str:
        names = [[pair.id for pair, _ in each] for each in (self.examples, self.held_out)]
        return xxhash.xxh3_64_hexdigest(repr(names).encode())


def measure_repairs(kept: StudyRows, name: str, pairs: Sequence[Diagnosed], held_out: int) -> str:
    """Tests the repairs on the last `held_out` pairs, after a fit on up to half as many others."""
    examples = [each for each in pairs[:-held_out] if each[1].restoring][: max(held_out // 2, 1)]
    tested = [each for each in pairs[-held_out:] if each[1].original]
    if not (examples and tested):
        return "## Repairs\n\nThere is no changed answer to fit them on, or none to test them on."
    job = _RepairExperiment(examples, tested, _implicated([each for _, each in examples]))
    doing, work = "Fitting and trying the repairs", one_by_one(_fit_and_try)
    (agreeing,) = kept.part(REPAIRS_PART + name, Agreeing, [job], doing, work)
    results = {name: np.array(each) for name, each in agreeing.items()}
    before, was_right = results.pop(NO_REPAIR), np.array([each.was_right for _, each in tested])
    rows = [
        [
            name,
            share_of(after[~before]),
            share_of(after[~before & was_right]),
            share_of(~after[before]),
            f"{net_gain(before, after):+.0%}",
            PAPER[name],
        ]
        for name, after in results.items()
    ]
    header = ["Repair", "Changed answers restored", "Flips restored", "Stable answers broken"]
    return (
        f"## Repairs\n\nFitted on {len(examples)} changed answers, at layer {job.layers[0]} "
        f"(fine-tuning: {', '.join(map(str, sorted(job.layers)))}), and tried on {len(tested)} "
        f"other pairs in float32.\n\n{table([*header, 'Net, of all pairs', 'Paper'], rows)}"
    )


def net_gain(before: ArrayLike, after: ArrayLike) -> Estimate:
    """The answers that a repair restores less those that it breaks, as a share of all."""
    gains = np.asarray(after, int) - np.asarray(before, int)
    return ProblemBootstrap.of_cases([*(gains < 0)]).mean(gains)


def _implicated(diagnoses: list[PairDiagnosis]) -> list[int]:
    """The layers at which a patch restores most answers, or else makes them likeliest."""
    found = [each.restoring for each in diagnoses if each.restoring]
    chances = np.mean([each.chances for each in found], axis=0)
    counts = [sum(layer in each.patching for each in found) for layer in range(len(chances))]
    return sorted(range(len(chances)), key=lambda n: (-counts[n], -chances[n]))[:_TUNED_LAYERS]


def _number_tokens(inspector: Inspector, found: PairDiagnosis) -> list[int]:
    """The answer's tokens, less the one after the number, which is no part of the answer."""
    ends = accumulate(len(inspector.vocabulary.text(each)) for each in found.answer_tokens)
    count = sum(end <= len(found.original) for end in ends)
    return found.answer_tokens[: max(count, 1)]


def _fit_and_try(worker: Worker, job: _RepairExperiment) -> Agreeing:
    import torch

    from falter.models.local.pretrained import read_model
    from falter.studies.mpd.training import RepairExample, RepairTrainer, no_repair

    inspector, monitor, settings = worker.inspector, worker.monitor, worker.settings
    torch.set_num_threads(thread_count(settings))
    # Gradients need a copy in float32, whatever runs the model otherwise.
    model = read_model(locate(inspector.engine.name, monitor), torch.float32)
    trainer = RepairTrainer(model.to(choose_device(settings)), monitor.checkpoint, min(job.layers))
    examples, held_out = (
        [RepairExample(*pair.tokens(inspector), _number_tokens(inspector, e)) for pair, e in each]
        for each in (job.examples, job.held_out)
    )
    repairs = {
        NO_REPAIR: no_repair,
        "Steering": trainer.steering(examples, job.layers[0]),
        "Fine-tuning": trainer.adapter(examples, job.layers),
        "Rank-one edit": trainer.rank_one(examples, job.layers[0]),
    }
    return {name: [trainer.agrees(e, repair) for e in held_out] for name, repair in repairs.items()}
