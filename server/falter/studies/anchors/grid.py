"""Solves each problem with and without reasoning, from its own words and from perturbed ones."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import partial

from xxhash import xxh3_64_hexdigest

from falter.calibration.cluster import Worker
from falter.calibration.corpus.labels import passes
from falter.calibration.data import Problem
from falter.calibration.statistics import share_of
from falter.calibration.store import json_codec
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.evidence.alternatives import TEMPERATURE
from falter.evidence.prompts import make_prompter
from falter.evidence.queue import RequestQueue
from falter.evidence.writer import Writer
from falter.models.backend import Monitor
from falter.studies.anchors import sections
from falter.studies.anchors.records import (
    Condition,
    ConditionRun,
    Observation,
    ProblemRuns,
    observe,
    packed,
)
from falter.verbs.stress.variants import Generation, paraphrase, reworded
from falter_anchors.rewording.changes import FAMILIES, Family, Perturbation
from falter_anchors.rewording.operators import Perturber
from falter_anchors.rewording.renaming import with_old_names
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

_TELLING = "The docstring may have typing errors or be reworded. Go by what it means."
_PARAPHRASES = 6  # tries
_SECTIONS = {
    "Passing": sections.passing,
    "Paired differences": sections.differences,
    "Spikes and anchors": sections.spikes,
    "Early uncertainty": sections.early_uncertainty,
    "Deformations": sections.deformations,
}


@dataclass(frozen=True)
class GridItem:
    id: str
    problem: Problem
    families: tuple[Family, ...]
    takes_one: bool  # only the first of those families that applies
    samples: int


def _solve(worker: Worker, item: GridItem) -> ProblemRuns:
    sandbox, solution = worker.sandbox, item.problem.solution
    # Tests that the reference fails here, say for want of a network, judge nothing.
    if solution and not passes(sandbox, item.problem, solution.encode()):
        return ProblemRuns(results=())
    batch = RequestQueue(worker.backend, Monitor())
    syntax, task = item.problem.task()
    job = worker.job(syntax)
    assert task.function
    seed = job.settings.seed
    perturbations = _perturb(batch, Perturber(syntax, task.function, seed), item, seed)
    conditions = [Condition(reasons=reasons) for reasons in (True, False)] + [
        Condition(perturbation=each, reasons=reasons, is_told=is_told)
        for each in perturbations
        for reasons in (True, False)
        for is_told in (False, True)
    ]
    attempts: dict[Condition, Generation] = {}
    samples: dict[Condition, list[Draft]] = {each: [] for each in conditions}

    def keep(condition: Condition, writer: Writer, draft: Draft) -> None:
        def sampled(trace: Trace) -> None:
            samples[condition].append(make_draft(writer.task, trace))

        attempts[condition] = Generation.of(writer, draft)
        for number in range(1, item.samples + 1):
            batch.submit(writer.request(None, TEMPERATURE, number), sampled)

    for each in conditions:
        hint = _TELLING if each.is_told else ""
        prompter = make_prompter(job, task, each.reasons, hint)
        asked = reworded(prompter, each.perturbation) if each.perturbation else prompter
        batch.write(job, asked, partial(keep, each))
    batch.run("")
    verdicts: dict[bytes, bool] = {}

    def is_right(condition: Condition, draft: Draft) -> bool:
        if not draft.is_whole:
            return False
        perturbation = condition.perturbation
        text = with_old_names(draft, perturbation) if perturbation else draft.text
        if text not in verdicts:
            verdicts[text] = passes(sandbox, item.problem, task.filled(text))
        return verdicts[text]

    results = (
        ConditionRun(
            condition=each,
            traces=packed(attempts[each]),
            passes=is_right(each, attempts[each].draft),
            samples=tuple(is_right(each, draft) for draft in samples[each]),
        )
        for each in conditions
    )
    return ProblemRuns(results=tuple(results))


def _perturb(
    batch: RequestQueue, perturber: Perturber, item: GridItem, seed: int
) -> list[Perturbation]:
    """Makes one perturbation for each family, by an operator drawn from it."""
    found: list[Perturbation | None] = []
    chance = random.Random(f"{seed} {item.id}")
    for family in item.families:
        if family != "sentence":
            operators = chance.sample(FAMILIES[family], len(FAMILIES[family]))
            found += perturber.some(1, tuple(operators))
        elif perturber.description:
            paraphrase(batch, perturber.description, _PARAPHRASES, seed, found.append)
            batch.run("")
        if item.takes_one and any(found):
            break
    return [each for each in found if each]


@dataclass(frozen=True)
class Design:
    families: tuple[Family, ...]
    rotates: bool
    samples: int

    def item(self, number: int, problem: Problem) -> GridItem:
        first = number % len(self.families) if self.rotates else 0
        families = self.families[first:] + self.families[:first]
        return GridItem(problem.id, problem, families, self.rotates, self.samples)

    @property
    def name(self) -> str:
        return "-".join([*self.families, "one" if self.rotates else "all", str(self.samples)])


def measure_paper(workers: Workers, sets: Mapping[str, Sequence[Problem]], design: Design) -> str:
    runs: list[Observation] = []
    sizes = []
    for name, problems in sets.items():
        # A user's copy of a set may hold other problems under the same names.
        own = [_digest(problems)] if name == "mhpp" else []
        names = ["anchors", name, *own, f"grid-1-{design.name}"]
        store = workers.store(json_codec(ProblemRuns), *names)
        items = [design.item(*each) for each in enumerate(problems)]
        stored = workers.map(f"Solving {name}", _solve, items, store)
        runs += [e for pair in zip(problems, stored, strict=True) for e in observe(name, *pair)]
        unsound = sum(not each.results for each in stored)
        sizes.append(
            f"{len(problems) - unsound} problems of {name}"
            + f" ({unsound} more left out, as the reference fails in the sandbox)" * bool(unsound)
        )
    if not runs:
        raise FalterError("No problem's tests can be passed in the sandbox. Raise --problems.")
    cut = share_of(not each.is_whole for each in runs)
    parts = [f"{' and '.join(sizes)}. Runs that are cut off, empty or broken, and so fail: {cut}."]
    parts += [f"## {title}\n\n{section(runs)}" for title, section in _SECTIONS.items()]
    return "\n\n".join(parts)


def _digest(problems: Sequence[Problem]) -> str:
    return xxh3_64_hexdigest(repr(sorted(map(astuple, problems))).encode())
