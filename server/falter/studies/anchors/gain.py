"""Whether deformations tell wrong code from right beyond what a profile already weighs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

from falter.calibration.cluster import Worker
from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY
from falter.calibration.data import Problem
from falter.calibration.fitting.regression import FOLDS, held_out_risks
from falter.calibration.fitting.rows import CaseRow, row_of
from falter.calibration.fitting.tiers import cross_probe
from falter.calibration.generating import require_direct
from falter.calibration.statistics import NOTHING, ProblemBootstrap
from falter.calibration.store import json_codec
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.evidence.prompts import make_prompter
from falter.evidence.queue import RequestQueue
from falter.evidence.runner import VersionRunner
from falter.evidence.writer import Writer
from falter.models.backend import Monitor, Prompt
from falter.studies.anchors.records import Condition, ConditionRun, ProblemRuns, packed
from falter.verbs.stress.comparing import with_run
from falter.verbs.stress.variants import Generation, Variant, longer_than, reworded
from falter_anchors.evidence import TIERS, Tier
from falter_anchors.rewording.alignment import keyed_anchors
from falter_anchors.rewording.changes import Operator, Perturbation
from falter_anchors.rewording.deformations import KINDS
from falter_anchors.rewording.operators import Perturber
from falter_anchors.risk.estimate import FUNCTION
from falter_anchors.risk.features import Values, usable
from falter_anchors.trace.draft import Draft, given_draft

# A few variants then cover a family each.
_OPERATORS: tuple[Operator, ...] = (
    *("synonym", "swap", "rename", "number", "inflection", "key", "insert", "case"),
)
_AT_ONCE = 3  # problems
_DIFFERS = "behaves differently"


@dataclass(frozen=True)
class VariantsItem:
    id: str
    problem: Problem
    text: bytes  # the corpus's first answer
    tokens: int
    variants: int


def write_variants(
    worker: Worker, items: Sequence[VariantsItem]
) -> Iterator[tuple[str, ProblemRuns]]:
    batch = RequestQueue(worker.backend, Monitor())
    for start in range(0, len(items), _AT_ONCE):
        chunk = [(item, _order(worker, batch, item)) for item in items[start : start + _AT_ONCE]]
        batch.run("")
        for item, attempts in chunk:
            clean = Generation(Prompt(""), given_draft(item.problem.task()[1], item.text))
            runner, runs = VersionRunner(clean.draft, worker.sandbox, worker.settings.seed), []
            for perturbation, attempt in attempts.items():
                variant, differs = Variant(perturbation, clean, attempt), None
                if runner.behaviour(clean.draft):
                    differs = with_run(runner, variant).verdict == "differs"
                own = Condition(perturbation=perturbation)
                runs.append(ConditionRun(condition=own, traces=packed(attempt), differs=differs))
            yield item.id, ProblemRuns(results=tuple(runs))


def _order(
    worker: Worker, batch: RequestQueue, item: VariantsItem
) -> dict[Perturbation, Generation]:
    """Queues the variants. The result is filled once the batch has run."""
    attempts: dict[Perturbation, Generation] = {}

    def keep(perturbation: Perturbation, writer: Writer, draft: Draft) -> None:
        attempts[perturbation] = Generation.of(writer, draft)

    syntax, task = item.problem.task()
    assert task.function
    job = worker.job(syntax)
    prompter = make_prompter(job, task)
    for each in Perturber(syntax, task.function, job.settings.seed).some(item.variants, _OPERATORS):
        batch.write(
            job, reworded(prompter, each), partial(keep, each), longer_than(lambda: item.tokens)
        )
    return attempts


def measure_gain(workers: Workers, problems: Sequence[Problem], variants: int) -> str:
    require_direct(workers.settings)
    corpus = Corpus(workers, "mbppplus", problems).build()
    cases = list(corpus.cases())
    first = {case.problem: case.draft for case in cases if case.kind == GREEDY}
    items = [
        VariantsItem(each.id, each, first[each.id].text, len(first[each.id].tokens), variants)
        for each in problems
        if each.id in first
    ]
    store = workers.store(json_codec(ProblemRuns), "anchors", "mbppplus", f"variants-1-{variants}")
    workers.run("Rewording mbppplus", write_variants, items, store)
    added = {each.id: deformation_values(first[each.id], store[each.id]) for each in items}
    rows = [row_of(case) for case in cases]
    has_states = all(row.states for row in rows) and any(row.wrong_lines for row in rows)
    rows = [row for row in (cross_probe(rows)[2] if has_states else rows) if row.kind == GREEDY]
    wrong = [row.is_wrong for row in rows]
    if len(set(wrong)) < 2:
        raise FalterError("A fit needs both right and wrong answers: raise --fit-problems.")
    outcomes = ProblemBootstrap([row.problem for row in rows], wrong)
    alone = [
        [name.capitalize(), f"{fmean(values):.2f}", f"{outcomes.auroc(values)}"]
        for name in next(iter(added.values()))
        if (values := [added[row.problem][name] for row in rows])
    ]
    header = ["Tier", "Functions", "AUROC without", "AUROC with", "Difference"]
    return "\n\n".join(
        [
            f"{len(rows)} first answers to {len(problems)} problems of mbppplus, {sum(wrong)} of "
            f"them wrong, with {variants} variants each. The function's formula is fitted "
            f"{'with' if has_states else 'without'} probes, in {FOLDS} folds.",
            table(header, [_compared(tier, rows, added, has_states) for tier in TIERS]),
            table(["Feature: the share of variants", "Mean", "AUROC alone"], alone),
        ]
    )


def deformation_values(clean: Draft, stored: ProblemRuns) -> Values:
    own = Generation(Prompt(""), clean)
    variants = [
        Variant(each.condition.perturbation, own, each.attempt(clean.task))
        for each in stored.results
        if each.condition.perturbation
    ]
    anchors = max(len(keyed_anchors(clean)), 1)
    shares: dict[str, Sequence[float]] = {
        "other code": [each.verdict != "same" for each in variants],
        "anchors shifted": [min(len(e.deformation.shifts) / anchors, 1) for e in variants],
        **{kind: [e.deformation.kind == kind for e in variants] for kind in KINDS[:-1]},
        _DIFFERS: [bool(each.differs) for each in stored.results],
    }
    return {name: fmean(values or [0]) for name, values in shares.items()}


def _compared(
    tier: Tier, rows: list[CaseRow], added: dict[str, Values], has_states: bool
) -> list[str]:
    is_run = tier == "execution"
    rows = [row for row in rows if not is_run or "shown" in row.executed]
    wrong = [row.is_wrong for row in rows]
    if len(set(wrong)) < 2:
        return [tier, str(len(rows)), *[NOTHING] * 3]
    values = [
        (row.executed["shown"] if is_run else row.features).function | added[row.problem]
        for row in rows
    ]
    names = [name for name in usable(FUNCTION, tier, has_states) if name in values[0]]
    more = [name for name in added[rows[0].problem] if is_run or name != _DIFFERS]
    problems = [row.problem for row in rows]
    without, within = (
        held_out_risks(each, values, wrong, problems) for each in (names, names + more)
    )
    cases = ProblemBootstrap(problems, wrong)
    gain = f"{cases.auroc_gain(within, without):+.3f}"
    return [tier, str(len(rows)), f"{cases.auroc(without)}", f"{cases.auroc(within)}", gain]
