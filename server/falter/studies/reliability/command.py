"""Whether the risks and warnings are right, on problems that no profile was fitted on."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from falter.calibration.corpus.building import Corpus
from falter.calibration.corpus.solving import GREEDY, SAMPLE
from falter.calibration.data import load_problems
from falter.calibration.fitting.rows import CaseRow
from falter.calibration.fitting.tiers import cross_probe, fit_tiers, with_scores
from falter.calibration.generating import fit_rows
from falter.cli.measuring import FIT_PROBLEMS, INTERVALS, Count, Data, open_workers, publish
from falter.cli.options import Ray, with_settings
from falter.errors import FalterError
from falter.profiles import GENERIC, choose_profile
from falter.profiles.file import read_profile
from falter.studies.reliability import plots, sections
from falter.studies.reliability.groups import CaseGroups, score_case
from falter_anchors.evidence import Tier
from falter_anchors.risk.estimate import FUNCTION, LINE
from falter_anchors.risk.profile import TierModel


def _fit_again(rows: list[CaseRow], has_states: bool) -> dict[str, dict[Tier, TierModel]]:
    """Fits the same rows with and without anchors, whatever the profile was fitted on."""
    anchored = {name for name, each in [*FUNCTION.items(), *LINE.items()] if each.uses_anchors}
    rows = cross_probe(rows)[2] if has_states else rows
    return {
        "fitted again": fit_tiers(rows, has_states),
        "fitted again, without anchors": fit_tiers(rows, has_states, anchored),
    }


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
        subject = workers.subject
        profile = choose_profile(subject, workers.settings).profile
        corpus = Corpus(workers, "humanevalplus", chosen).build()
        answers = [score_case(e, profile) for e in corpus.cases() if e.kind in (GREEDY, SAMPLE)]
        if not answers:
            raise FalterError("No answer was complete. Raise --problems, or choose a larger model.")
        fits = {"without probes": profile.tiers}
        probes = profile.probes if all(each.row.states for each in answers) else None
        if probes:
            fits = {"as it is": probes.tiers, **fits}
            scored = partial(with_scores, function=probes.function, line=probes.line)
            answers = [replace(each, row=scored(each.row)) for each in answers]
        if for_fitting:
            fits |= _fit_again(fit_rows(workers, for_fitting)[1], bool(probes))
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
        f"{subject.model} ({subject.quantisation}), {len(chosen)} problems of HumanEval with the "
        f"HumanEval+ tests. The profile is for {profile.subject.model}, fitted on "
        f"{profile.fitted_on}. {INTERVALS}"
    )
    publish("Reliability", facts, *(f"## {title}\n\n{body}" for title, body in parts.items()))
    if plot:
        plots.draw(groups, f"{subject.model} on HumanEval+", plot)
