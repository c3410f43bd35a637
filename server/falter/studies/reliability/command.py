"""Whether the risks and warnings are right, on problems that no profile was fitted on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.data import Problem, load_problems
from falter.calibration.fitting.tiers import cross_probe, fit_tiers, with_scores
from falter.calibration.generating import fit_rows
from falter.calibration.workers import Workers
from falter.cli.measuring import FIT_PROBLEMS, Count, Data, open_workers, publish, study
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.profiles import GENERIC, choose_profile
from falter.profiles.file import read_profile
from falter.studies.reliability import plots, sections
from falter.studies.reliability.groups import CaseGroups, score_case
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


@study.command()
@with_settings
def command(
    flags: dict[str, Any],
    data: Data = None,
    problems: Count = 164,
    fit_problems: Annotated[
        int, typer.Option(min=0, help="For the fits without anchors; 0 leaves those out.")
    ] = FIT_PROBLEMS,
    plot: Annotated[Path | None, typer.Option(help="Also draw the curves, in this file.")] = None,
    ray: Ray = "",
) -> None:
    """Whether the risks and warnings are right. Runs the code, in a sandbox."""
    if plot:
        plots.require_plotting()
    chosen = load_problems("humanevalplus", data, problems)
    for_fitting = load_problems("mbppplus", data, fit_problems) if fit_problems else []
    with open_workers(flags, ray) as workers:
        groups, facts, body = measure_reliability(workers, chosen, for_fitting)
        title = f"{workers.subject.model} on HumanEval+"
    publish("Reliability", facts, body)
    if plot:
        plots.draw(groups, title, plot)
