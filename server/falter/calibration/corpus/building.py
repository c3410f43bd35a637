"""Builds the corpus stage by stage. Each stage keeps its results, and so can be resumed."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import TRACES
from falter.calibration.corpus.behaviours import Behaviours, observe
from falter.calibration.corpus.cases import Case, cases_of, planted_case
from falter.calibration.corpus.labels import MOST_CHANGED, Labels, Solved, label, passes
from falter.calibration.corpus.solving import BRANCH, GREEDY, solve
from falter.calibration.data import Problem, SetName
from falter.calibration.rounds import in_rounds
from falter.calibration.statistics import share, share_of
from falter.calibration.store import Codec, ItemStore, Record, json_codec
from falter.calibration.tables import table
from falter.calibration.workers import Workers, one_by_one
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.sandbox.box import why_unavailable
from falter_anchors.positions import decode
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft, given_draft, make_draft
from falter_anchors.trace.mutations import mutations_of

# Raise a stage's number, and those after it, with any change in what it would give.
_VERSIONS = {"traces": 1, "labels": 1, "behaviours": 1, "planted": 1}
_PLANTED_EVERY = 3  # problems; reading costs about as much as writing
_TRIES = 5


class Corpus:
    def __init__(
        self, workers: Workers, name: SetName, problems: Sequence[Problem], first_only: bool = False
    ) -> None:
        """`first_only` leaves out the samples and branches, which take two thirds of the time."""
        if reason := why_unavailable():
            raise FalterError(f"The corpus is labelled by running its tests. {reason}")
        self.name, self.problems, self._workers = name, problems, workers
        self._solve = in_rounds(partial(solve, first_only=first_only))

        def store(stage: str, codec: Codec[Record]) -> ItemStore[Record]:
            kind = "first-answers" if first_only else "corpus"
            return workers.store(codec, kind, name, f"{stage}-{_VERSIONS[stage]}")

        self.traces, self._planted = store("traces", TRACES), store("planted", TRACES)
        self._labels = store("labels", json_codec(Labels))
        self._behaviours = store("behaviours", json_codec(Behaviours))

    def build(self, plants: bool = False, observes: bool = True) -> "Corpus":
        for problem in self.problems:
            if problem.id not in self.traces:
                for store in (self._labels, self._behaviours, self._planted):
                    store.discard(problem.id)  # it is about answers that are gone
        self._workers.run(f"Solving {self.name}", self._solve, self.problems, self.traces)
        self._run_stage("Running the tests", label, self.problems, self._labels)
        if observes:
            self._run_stage("Trying inputs", observe, self.problems, self._behaviours)
        if plants:
            right = [each for each in self.problems[::_PLANTED_EVERY] if self.passes(each)]
            self._run_stage("Planting faults", plant, right, self._planted)
        return self

    def _run_stage(
        self,
        doing: str,
        stage: Callable[[Worker, Solved], Record],
        problems: Sequence[Problem],
        store: ItemStore[Record],
    ) -> None:
        lacking = [
            Solved(each, {n: e.text for n, e in self.drafts(each).items() if e.is_whole})
            for each in problems
            if each.id not in store
        ]
        self._workers.run(doing, one_by_one(stage), lacking, store)

    def drafts(self, problem: Problem) -> dict[str, Draft]:
        return _drafts(problem, self.traces[problem.id])

    def labels(self, problem: Problem) -> Labels:
        return self._labels[problem.id]

    def passes(self, problem: Problem) -> bool:
        first = self.labels(problem).labels.get(GREEDY)
        return first is not None and first.passes

    def cases(self) -> Iterator[Case]:
        """Yields the complete functions that parse, of problems whose tests can be passed."""
        monitor = self._workers.monitor
        for number, problem in enumerate(self.problems):
            monitor.status("loading", f"Measuring {self.name}", number / len(self.problems))
            labels = self.labels(problem)
            if not labels.is_sound or GREEDY not in labels.labels:
                continue
            behaviours = self._behaviours[problem.id]
            yield from cases_of(problem.id, self.drafts(problem), labels, behaviours)
            if problem.id in self._planted:
                for row, draft in _drafts(problem, self._planted[problem.id]).items():
                    if draft.is_whole:
                        yield planted_case(problem.id, int(row), draft)

    def summary(self) -> str:
        everything = [self.labels(each) for each in self.problems]
        kept = [each.labels for each in everything if each.is_sound and GREEDY in each.labels]
        answers = [each[name] for each in kept for name in each if not name.startswith(BRANCH)]
        wrong = [each for each in answers if not each.passes]
        sources = Counter(each.repair.source for each in wrong if each.repair)
        count = len(self.problems)
        unfinished = [GREEDY not in each.labels for each in everything]
        unsound = [not each.is_sound and GREEDY in each.labels for each in everything]
        origins = ", ".join(f"{source}: {n}" for source, n in sources.most_common())
        rows = {
            "Left out: the first answer is cut off, empty or does not parse": share_of(unfinished),
            "Left out: the reference fails the tests too": share_of(unsound),
            "First answers that pass, of the rest": share_of(each[GREEDY].passes for each in kept),
            "First answers and samples that are wrong": share(len(wrong), len(answers)),
            f"Wrong ones with a repair of at most {MOST_CHANGED} lines": share(
                sources.total(), len(wrong)
            ),
            "Where those repairs came from": origins or "none",
        }
        return table([f"{count} problems of {self.name}", "Result (95% interval)"], rows.items())


def _drafts(problem: Problem, traces: dict[str, Trace]) -> dict[str, Draft]:
    task = problem.task()[1]
    return {name: make_draft(task, trace) for name, trace in traces.items()}


def plant(worker: Worker, item: Solved) -> dict[str, Trace]:
    """The trace of the first answer with a fault that the tests catch, named by the fault's row."""
    draft = item.drafts()[GREEDY]
    edits = mutations_of(draft) if worker.backend.capabilities.scores_text else []
    for edit in random.Random(item.id).sample(edits, min(_TRIES, len(edits))):
        faulty = given_draft(draft.task, edit.text)
        if faulty.is_whole and not passes(worker.sandbox, item.problem, faulty.source):
            writer = worker.writer(item.problem)
            text = decode(edit.text.removeprefix(writer.task.lead)) + "\n"
            return {str(edit.row): worker.backend.score(writer.prompt, text, Monitor())}
    return {}
