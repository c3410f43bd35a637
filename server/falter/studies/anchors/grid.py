"""Solves each problem with and without reasoning, from its own words and from perturbed ones."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from falter.calibration.corpus.labels import passes
from falter.calibration.data import Problem
from falter.calibration.workers import Worker
from falter.evidence.alternatives import TEMPERATURE
from falter.evidence.prompts import make_prompter
from falter.evidence.queue import RequestQueue
from falter.evidence.writer import Writer
from falter.models.backend import Monitor
from falter.sandbox.box import Sandbox
from falter.studies.anchors.records import Condition, ConditionRun, ProblemRuns, packed
from falter.verbs.stress.variants import Generation, paraphrase, reworded
from falter_anchors.rewording.changes import FAMILIES, Family, Perturbation
from falter_anchors.rewording.operators import Perturber
from falter_anchors.rewording.renaming import with_old_names
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, make_draft

_TELLING = "The docstring may have typing errors or be reworded. Go by what it means."
_PARAPHRASES = 6  # tries


@dataclass(frozen=True)
class GridItem:
    problem: Problem
    families: tuple[Family, ...]
    takes_one: bool  # only the first of those families that applies
    samples: int

    @property
    def id(self) -> str:
        return self.problem.id


def solve_grid(worker: Worker, items: Sequence[GridItem]) -> Iterator[tuple[str, bytes]]:
    with Sandbox() as sandbox:
        for item in items:
            problem = item.problem
            # Tests that the reference fails here, say for want of a network, judge nothing.
            is_sound = not problem.solution or passes(sandbox, problem, problem.solution.encode())
            results = _solve(worker, sandbox, item) if is_sound else ()
            yield item.id, ProblemRuns(results=results).model_dump_json().encode()


def _solve(worker: Worker, sandbox: Sandbox, item: GridItem) -> tuple[ConditionRun, ...]:
    batch = RequestQueue(worker.backend, Monitor())
    syntax, task = item.problem.task()
    job = worker.job(syntax)
    assert task.function
    perturbations = _perturb(
        batch, Perturber(syntax, task.function, job.settings.seed), item, job.settings.seed
    )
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
        for seed in range(1, item.samples + 1):
            batch.submit(writer.request(None, TEMPERATURE, seed), sampled)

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

    return tuple(
        ConditionRun(
            condition=each,
            traces=packed(attempts[each]),
            passes=is_right(each, attempts[each].draft),
            samples=tuple(is_right(each, draft) for draft in samples[each]),
        )
        for each in conditions
    )


def _perturb(
    batch: RequestQueue, perturber: Perturber, item: GridItem, seed: int
) -> list[Perturbation]:
    """For each family, one by an operator drawn from it."""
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
