"""One labelled function of the corpus, with the evidence that Falter would have on it."""

from collections.abc import Iterator
from dataclasses import dataclass

from falter.calibration.corpus.behaviours import Behaviours, ObservedCalls, View
from falter.calibration.corpus.labels import Label, Labels, NearestRepair
from falter.calibration.corpus.solving import BRANCH, GREEDY, SAMPLE
from falter.evidence.alternatives import versions_of
from falter.evidence.runner import with_behaviour
from falter_anchors.behaviour import CouldNotRun
from falter_anchors.evidence import Behaviour, Evidence, Version
from falter_anchors.trace.draft import Draft

PLANTED = "planted"


@dataclass(frozen=True)
class Case:
    problem: str
    kind: str  # greedy, sample, branch or planted
    draft: Draft
    label: Label
    agreement: Evidence
    execution: dict[View, Evidence]


def cases_of(
    problem: str, drafts: dict[str, Draft], labels: Labels, behaviours: Behaviours
) -> Iterator[Case]:
    """Yields a case for each distinct version. A sample's evidence is the other answers."""
    greedy, names = drafts[GREEDY], {draft: name for name, draft in drafts.items()}
    samples, branches = (
        [drafts[name] for name in sorted(drafts) if name.startswith(kind)]
        for kind in (SAMPLE, BRANCH)
    )
    first = Evidence(versions_of(greedy, samples, branches))

    def executed(draft: Draft, evidence: Evidence, seen: ObservedCalls) -> Evidence:
        def look_up(each: Draft) -> Behaviour | CouldNotRun:
            return seen.versions.get(names[each], CouldNotRun("it is unfinished"))

        return with_behaviour(draft, evidence, seen.calls, look_up)

    texts = set()
    for draft in (greedy, *samples, *branches):
        if not draft.is_whole or draft.text in texts:
            continue
        texts.add(draft.text)
        kind, evidence = names[draft].split()[0], Evidence()
        if kind == GREEDY:
            evidence = first
        elif kind == SAMPLE:
            evidence = Evidence(
                (Version(greedy), *(e for e in first.samples if e.draft is not draft))
            )
        views = behaviours.views if kind != BRANCH else {}
        execution = {view: executed(draft, evidence, seen) for view, seen in views.items()}
        yield Case(problem, kind, draft, labels.labels[names[draft]], evidence, execution)


def planted_case(problem: str, row: int, draft: Draft) -> Case:
    label = Label(passes=False, repair=NearestRepair(source="edit", rows=[row], size=1))
    return Case(problem, PLANTED, draft, label, Evidence(), {})
