"""Solves each problem with and without reasoning, from its own words and from perturbed ones."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from functools import cache, partial

from xxhash import xxh3_64_hexdigest

from falter.calibration.cluster import Worker
from falter.calibration.corpus.labels import passes
from falter.calibration.data import Problem
from falter.calibration.rounds import in_rounds
from falter.calibration.statistics import share_of
from falter.errors import FalterError
from falter.evidence.alternatives import TEMPERATURE
from falter.evidence.prompts import Prompter, make_prompter
from falter.evidence.queue import Rounds
from falter.evidence.writer import Writer
from falter.studies.anchors import sections
from falter.studies.anchors.records import Condition, Observation, Passing, Run, observe
from falter.studies.shared.rows import StudyRows
from falter.verbs.stress.variants import Generation, first_faithful, paraphrasing, reworded
from falter_anchors.rewording.changes import FAMILIES, Family, Perturbation
from falter_anchors.rewording.operators import Perturber
from falter_anchors.rewording.renaming import with_old_names
from falter_anchors.trace.draft import Draft, make_draft

PART = "anchors-"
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
class Design:
    families: tuple[Family, ...]
    rotates: bool  # a problem takes only the first family that applies, from its own turn on
    samples: int
    tells: bool = True

    @property
    def name(self) -> str:
        words = [*self.families, "one" if self.rotates else "all", str(self.samples)]
        return "-".join(words + ["told"] * self.tells)


@dataclass(frozen=True)
class _GridItem:
    data: str
    number: int
    problem: Problem

    @property
    def id(self) -> str:
        return self.problem.id


def _solve(design: Design, worker: Worker, item: _GridItem) -> Rounds[list[Observation]]:
    problem, seed = item.problem, worker.settings.seed
    # Tests that the reference fails here, say for want of a network, judge nothing.
    if problem.solution and not passes(worker.sandbox, problem, problem.solution.encode()):
        return []
    syntax, task = problem.task()
    job = worker.job(syntax)
    assert task.function
    perturbations = yield from _perturb(Perturber(syntax, task.function, seed), design, item, seed)
    conditions = [Condition(reasons=reasons) for reasons in (True, False)] + [
        Condition(each, reasons, is_told)
        for each in perturbations
        for reasons in (True, False)
        for is_told in (False, True)[: 1 + design.tells]
    ]

    def prompter_for(condition: Condition) -> Prompter:
        own = make_prompter(job, task, condition.reasons, _TELLING * condition.is_told)
        return reworded(own, condition.perturbation) if condition.perturbation else own

    prompters = {each: prompter_for(each) for each in conditions}
    planning = {key: each.plan_request(seed) for key, each in prompters.items() if key.reasons}
    plans = dict(zip(planning, (yield list(planning.values())), strict=True))
    writers = {key: Writer(job, each, plans.get(key)) for key, each in prompters.items()}
    tries = range(1 + design.samples)
    requests = [e.request(None, TEMPERATURE * bool(n), n) for e in writers.values() for n in tries]
    traces = iter((yield requests))
    judge = cache(partial(passes, worker.sandbox, problem))

    def is_right(perturbation: Perturbation | None, draft: Draft) -> bool:
        return draft.is_whole and judge(
            task.filled(with_old_names(draft, perturbation) if perturbation else draft.text)
        )

    runs: dict[Condition, Run] = {}
    for key, writer in writers.items():
        drafts = [make_draft(writer.task, next(traces)) for _ in tries]
        first, *samples = (is_right(key.perturbation, each) for each in drafts)
        runs[key] = Generation.of(writer, drafts[0]), Passing(first, tuple(samples))
    return [
        observe(item.data, item.id, key, run, runs[Condition(reasons=key.reasons)])
        for key, run in runs.items()
    ]


def _perturb(
    perturber: Perturber, design: Design, item: _GridItem, seed: int
) -> Rounds[list[Perturbation]]:
    """Makes one perturbation for each family, by an operator drawn from it."""
    found: list[Perturbation | None] = []
    chance = random.Random(f"{seed} {item.id}")
    turn = item.number % len(design.families) if design.rotates else 0
    for family in design.families[turn:] + design.families[:turn]:
        if family != "sentence":
            operators = chance.sample(FAMILIES[family], len(FAMILIES[family]))
            found += perturber.some(1, tuple(operators))
        elif description := perturber.description:
            traces = yield paraphrasing(description, _PARAPHRASES, seed)
            found.append(first_faithful(description, traces))
        if design.rotates and any(found):
            break
    return [each for each in found if each]


def measure_paper(rows: StudyRows, sets: Mapping[str, Sequence[Problem]], design: Design) -> str:
    runs: list[Observation] = []
    sizes, work = [], in_rounds(partial(_solve, design))
    for name, problems in sets.items():
        # A user's copy of a set may hold other problems under the same names.
        own = f"{name}-{_digest(problems)}" if name == "mhpp" else name
        items = [_GridItem(name, *each) for each in enumerate(problems)]
        part = f"{PART}{own}-{design.name}"
        found = rows.part(part, list[Observation], items, f"Solving {name}", work)
        runs += [run for each in found for run in each]
        unsound = found.count([])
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
