"""Makes a model's profile from its own solutions to MBPP."""

from collections.abc import Sequence
from dataclasses import replace

from falter.calibration.corpus.building import Corpus
from falter.calibration.data import Problem
from falter.calibration.fitting.rows import CaseRow, row_of
from falter.calibration.fitting.tiers import fit_profile
from falter.calibration.tables import table
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.settings import Settings
from falter_anchors.risk.profile import Profile, Subject

GENERIC_SUBJECT = Subject("any model", "", "any", "any")


def require_direct(settings: Settings) -> None:
    if settings.mode != "direct":
        raise FalterError("Profiles are fitted on code that is written directly. Leave out --mode.")


def fit_rows(workers: Workers, problems: Sequence[Problem]) -> tuple[Corpus, list[CaseRow]]:
    require_direct(workers.settings)
    corpus = Corpus(workers, "mbppplus", problems).build(plants=True)
    return corpus, [row_of(case) for case in corpus.cases()]


def calibrate(workers: Workers, problems: Sequence[Problem]) -> tuple[Profile, str]:
    """Fits the profile, and describes what it gave on problems that were held out of the fit."""
    corpus, rows = fit_rows(workers, problems)
    workers.monitor.status("loading", "Fitting")
    profile = fit_profile(rows, workers.subject, f"{len(problems)} problems of MBPP+")
    return profile, f"{corpus.summary()}\n\n{describe(profile)}"


def fit_generic(rows: dict[str, list[CaseRow]]) -> Profile:
    """Fits one profile on several models' rows, without probes."""
    pooled = [replace(row, states=None) for each in rows.values() for row in each]
    return fit_profile(pooled, GENERIC_SUBJECT, f"MBPP+, as solved by {', '.join(rows)}")


def describe(profile: Profile) -> str:
    tiers = profile.probes.tiers if profile.probes else profile.tiers
    rows = [
        [
            tier,
            name,
            f"{each.risk:.2f}",
            "no warnings" if each.precision is None else f"{each.precision:.0%}",
            f"{each.recall:.0%}",
            f"{each.false_alarms:.0%}",
        ]
        for tier, model in tiers.items()
        for name, each in model.thresholds.items()
    ]
    header = ["Evidence", "Sensitivity", "Warns from", "Precision"]
    header += ["Wrong ones warned of", "Correct ones"]
    words = (
        "On first answers, with risks from five-fold cross-validation. The thresholds "
        "were chosen on these same risks, so expect a little less on other code."
    )
    return f"{words}\n\n{table(header, rows)}"
