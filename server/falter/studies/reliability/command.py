"""Whether the risks and warnings are right, on problems that no profile was fitted on."""

from collections.abc import Sequence
from dataclasses import replace

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.data import Problem
from falter.calibration.fitting.tiers import cross_probe, fit_tiers, with_scores
from falter.calibration.generating import fit_rows
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.profiles import GENERIC, choose_profile
from falter.profiles.file import read_profile
from falter.studies.reliability import sections
from falter.studies.reliability.groups import CaseGroups
from falter.studies.reliability.verdicts import score_case
from falter_anchors.evidence import Tier
from falter_anchors.risk.features import FUNCTION, LINE
from falter_anchors.risk.profile import TierModel


def measure_reliability(
    workers: Workers, problems: Sequence[Problem], fit_problems: Sequence[Problem]
) -> tuple[CaseGroups, str, str]:
    """The cases, a sentence of facts, and the tables. `fit_problems` are for the ablations."""
    profile = choose_profile(workers.subject, workers.settings).profile
    corpus = Corpus(workers, "humanevalplus", problems).build()
    answers = [
        score_case(case, profile) for case in corpus.cases() if case.kind in (GREEDY, SAMPLE)
    ]
    if not answers:
        raise FalterError("No answer was complete. Raise --problems, or choose a larger model.")
    fits: dict[str, dict[Tier, TierModel]] = {"without probes": profile.tiers}
    probes = profile.probes if all(each.row.states for each in answers) else None
    if probes:
        fits = {"as it is": probes.tiers, **fits}
        answers = [
            replace(e, row=with_scores(e.row, probes.function, probes.line)) for e in answers
        ]
    if fit_problems:
        rows = fit_rows(workers, fit_problems)[1]
        anchored = {
            n for table in (FUNCTION, LINE) for n, each in table.items() if each.uses_anchors
        }
        has_states = bool(probes)
        rows = cross_probe(rows)[2] if has_states else rows
        # Both are fitted on the same rows, whatever the profile was fitted on.
        fits["fitted again"] = fit_tiers(rows, has_states)
        fits["fitted again, without anchors"] = fit_tiers(rows, has_states, anchored)
    fits["generic"] = read_profile(GENERIC).tiers

    groups = CaseGroups(answers)
    parts = {
        "The corpus": corpus.summary(),
        "Each tier": sections.tiers(groups),
        "The warnings and errors that are shown": sections.warnings(groups),
        "Calibration": sections.calibration(groups),
        "What probes and anchors add": sections.variants(groups, fits),
        "Each signal alone: functions": sections.function_signals(groups),
        "Each signal alone: lines": sections.line_signals(groups),
    }
    facts = (
        f"{workers.subject.model} ({workers.subject.quantisation}), {len(problems)} problems of "
        f"HumanEval with the HumanEval+ tests. The profile is for {profile.subject.model}, fitted "
        f"on {profile.fitted_on}. Brackets hold 95% intervals."
    )
    return groups, facts, "\n\n".join(f"## {title}\n\n{body}" for title, body in parts.items())
