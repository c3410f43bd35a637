"""Builds the corpus stage by stage. Each stage keeps its results, and so can be resumed."""

from collections import Counter
from collections.abc import Iterator, Sequence

from falter.calibration.corpus.archive import unpack_traces
from falter.calibration.corpus.behaviours import Behaviours, observe
from falter.calibration.corpus.cases import Case, cases_of, planted_case
from falter.calibration.corpus.labels import MOST_CHANGED, Labels, Solved, label
from falter.calibration.corpus.planting import plant
from falter.calibration.corpus.solving import BRANCH, GREEDY, solve, solve_once
from falter.calibration.data import Problem, SetName
from falter.calibration.tables import share, table
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.sandbox.box import why_unavailable
from falter_anchors.trace.draft import Draft, make_draft

# Raise a stage's number, and those after it, with any change in what it would give.
_VERSIONS = {"traces": 1, "labels": 1, "behaviours": 1, "planted": 1}
_PLANTED_EVERY = 3  # problems; reading costs about as much as writing


class Corpus:
    def __init__(
        self, workers: Workers, name: SetName, problems: Sequence[Problem], first_only: bool = False
    ) -> None:
        """First answers alone, without samples and branches, take about a third of the time."""
        if reason := why_unavailable():
            raise FalterError(f"The corpus is labelled by running its tests. {reason}")
        self.name, self.problems, self._workers = name, problems, workers
        self._solve = solve_once if first_only else solve
        self._stores = {
            stage: workers.store(
                "first-answers" if first_only else "corpus", name, f"{stage}-{version}"
            )
            for stage, version in _VERSIONS.items()
        }

    def build(self, plants: bool = False, observes: bool = True) -> "Corpus":
        run, stores = self._workers.run, self._stores
        for problem in self.problems:
            if problem.id not in stores["traces"]:
                for store in stores.values():
                    store.discard(problem.id)  # it is about answers that are gone
        run(f"Solving {self.name}", self._solve, self.problems, stores["traces"])
        run("Running the tests", label, self._lacking("labels"), stores["labels"])
        if observes:
            run("Trying inputs", observe, self._lacking("behaviours"), stores["behaviours"])
        if plants:
            right = [each for each in self.problems[::_PLANTED_EVERY] if self.passes(each)]
            run("Planting faults", plant, self._lacking("planted", right), stores["planted"])
        return self

    def _lacking(self, stage: str, among: Sequence[Problem] | None = None) -> list[Solved]:
        return [
            Solved(
                each, {n: draft.text for n, draft in self.drafts(each).items() if draft.is_whole}
            )
            for each in (self.problems if among is None else among)
            if each.id not in self._stores[stage]
        ]

    def drafts(self, problem: Problem, stage: str = "traces") -> dict[str, Draft]:
        task, traces = problem.task()[1], self._stores[stage].read(problem.id, unpack_traces)
        return {name: make_draft(task, trace) for name, trace in traces.items()}

    def packed(self, problem: Problem) -> bytes:
        return self._stores["traces"].read(problem.id, bytes)

    def labels(self, problem: Problem) -> Labels:
        return self._stores["labels"].read(problem.id, Labels.model_validate_json)

    def passes(self, problem: Problem) -> bool:
        first = self.labels(problem).labels.get(GREEDY)
        return first is not None and first.passes

    def cases(self) -> Iterator[Case]:
        """Functions that parse and are complete, of problems whose tests can be passed."""
        for number, problem in enumerate(self.problems):
            self._workers.monitor.status(
                "loading", f"Measuring {self.name}", number / len(self.problems)
            )
            labels = self.labels(problem)
            if not labels.is_sound or GREEDY not in labels.labels:
                continue
            behaviours = self._stores["behaviours"].read(problem.id, Behaviours.model_validate_json)
            yield from cases_of(problem.id, self.drafts(problem), labels, behaviours)
            if problem.id in self._stores["planted"]:
                for row, draft in self.drafts(problem, "planted").items():
                    if draft.is_whole:
                        yield planted_case(problem.id, int(row), draft)

    def summary(self) -> str:
        everything = [self.labels(each) for each in self.problems]
        kept = [each.labels for each in everything if each.is_sound and GREEDY in each.labels]
        answers = [each[name] for each in kept for name in each if not name.startswith(BRANCH)]
        wrong = [each for each in answers if not each.passes]
        sources = Counter(each.repair.source for each in wrong if each.repair)
        count = len(self.problems)
        rows = [
            [
                "Left out: the first answer is cut off, empty or does not parse",
                share(sum(GREEDY not in each.labels for each in everything), count),
            ],
            [
                "Left out: the reference fails the tests too",
                share(sum(not e.is_sound and GREEDY in e.labels for e in everything), count),
            ],
            [
                "First answers that pass, of the rest",
                share(sum(e[GREEDY].passes for e in kept), len(kept)),
            ],
            ["First answers and samples that are wrong", share(len(wrong), len(answers))],
            [
                f"Wrong ones with a repair of at most {MOST_CHANGED} lines",
                share(sources.total(), len(wrong)),
            ],
            [
                "Where those repairs came from",
                ", ".join(f"{s}: {n}" for s, n in sources.most_common()) or "none",
            ],
        ]
        return table([f"{count} problems of {self.name}", "Result (95% interval)"], rows)
