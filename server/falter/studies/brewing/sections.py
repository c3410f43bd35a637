"""The trials as tables, beside the paper's figures."""

from collections.abc import Callable, Sequence

from falter.calibration.digits.families import FAMILIES
from falter.calibration.statistics import ProblemBootstrap, mean, share, share_of
from falter.calibration.tables import table
from falter.inspection import BrewingOutcome
from falter.studies.brewing.trials import BLENDS, OFFSETS, SKIPS, BrewingTrial, Trajectory

_OTHERS: tuple[BrewingOutcome, ...] = ("overprocessed", "misresolved", "unresolved", "no brewing")
_DEPTHS = ("Shallow", "Middle", "Deep")
_PAPER = dict(zip([*FAMILIES, "All"], (70.8, 26.2, 59.2, 27.7, 35.5, 28.0, 41.5), strict=True))


def describe(trials: Sequence[BrewingTrial]) -> str:
    groups = {name: [each for each in trials if each.family == name] for name in FAMILIES}
    groups["All"] = list(trials)
    depths = {name: [each for each in trials if each.size == n] for n, name in enumerate(_DEPTHS)}
    return "\n\n".join(
        [
            "## Outcomes by family and depth",
            "Every layer's probe counts, as in the paper. Tasks without brewing are left out of "
            "the share resolved. The paper's figures are for Qwen2.5-Coder-7B; "
            "its 0.5B and 1.5B resolve 18.9% and 25.7% of all.",
            _outcomes(groups | depths),
            "## Resolved, by depth",
            "Depth is the family's size: calls, steps, tests or turns. The paper's function calls "
            "fall from 61.1% to 17.1% to 2.5%.",
            _by_depth(groups),
            "## Layers",
            _layers(trials),
            "## Causal checks",
            _checks(trials),
        ]
    )


def _resolved(courses: Sequence[Trajectory]) -> str:
    return share_of(each.outcome == "resolved" for each in courses if each.outcome != "no brewing")


def _outcomes(groups: dict[str, list[BrewingTrial]]) -> str:
    rows = [
        [
            name,
            f"{sum(each.is_right for each in own)}/{len(own)}",
            _resolved([each.course for each in own]),
            f"{_PAPER[name]}%" if name in _PAPER else "",
            *(str(sum(each.course.outcome == kind for each in own)) for kind in _OTHERS),
        ]
        for name, own in groups.items()
    ]
    others = (each.capitalize() for each in _OTHERS)
    return table(["Tasks", "Right answers", "Resolved", "Paper", *others], rows)


def _by_depth(groups: dict[str, list[BrewingTrial]]) -> str:
    rows = [
        [name, *(_resolved([e.course for e in own if e.size == size]) for size in range(3))]
        for name, own in groups.items()
    ]
    return table(["Family", *_DEPTHS], rows)


def _layers(trials: Sequence[BrewingTrial]) -> str:
    def column(courses: list[Trajectory]) -> dict[str, str]:
        def depth(values: list[int]) -> str:
            shares = [each / trials[0].layers for each in values]
            return mean(shares, ".0%") if len(values) > 1 else "too few to tell"

        probes = [e.first_probe for e in courses if e.first_probe is not None]
        joints = [each.first_joint for each in courses if each.first_joint is not None]
        spans = [each.duration for each in courses if each.duration is not None]
        brewed = [each for each in courses if each.outcome != "no brewing"]
        outcomes = ProblemBootstrap.of_cases([each.outcome == "resolved" for each in brewed])
        return {
            "Tasks with a first probe-correct layer (FPCL)": share(len(probes), len(courses)),
            "Tasks with a first joint-correct layer (FJC)": share(len(spans), len(courses)),
            "FPCL, as a share of the depth": depth(probes),
            "FJC, as a share of the depth": depth(joints),
            "Brewing duration, as a share of the depth": depth(spans),
            "Resolved": _resolved(courses),
            "AUROC of the resolution index for Resolved": format(
                outcomes.auroc([each.index for each in brewed])
            ),
        }

    columns = {
        "Every probe": column([each.course for each in trials]),
        "Those that beat guessing": column([each.trusted for each in trials]),
        "With shuffled labels": column([each.control for each in trials]),
    }
    paper = ["", "", "", "", "24% to 42%", "41.5%", "0.85"]
    rows = zip(columns["Every probe"], *(e.values() for e in columns.values()), paper, strict=True)
    return table(["Measure", *columns, "Paper"], rows)


def _checks(trials: Sequence[BrewingTrial]) -> str:
    def right(
        check: Callable[[BrewingTrial], dict[int, bool]], key: int, *kinds: BrewingOutcome
    ) -> str:
        own = [check(each) for each in trials if each.course.outcome in kinds]
        return share_of(each[key] for each in own if key in each)

    def wrong_blends(trial: BrewingTrial) -> dict[int, bool]:
        return {} if trial.is_right else trial.blended  # a right answer needs no rescue

    decoded = [
        [f"{offset:+}", right(lambda each: each.decoded, offset, "resolved", "overprocessed")]
        for offset in OFFSETS
    ]
    rescues = [
        [
            f"Overprocessed: the FJC state, {skip} layers later",
            right(lambda each: each.skipped, skip, "overprocessed"),
            right(lambda each: each.skipped, skip, "resolved"),
            "rescues 2% to 29%",
        ]
        for skip in SKIPS
    ] + [
        [
            f"Unresolved: 0.3 of the FPCL state, at layer L-{back}",
            right(wrong_blends, back, "unresolved"),
            right(lambda each: each.blended, back, "resolved"),
            "rescues 22% to 38%, keeps 84% to 100%" if back == BLENDS[0] else "",
        ]
        for back in BLENDS
    ]
    return (
        f"{table(['Layers from the FJC', 'Its state decodes to the right digit'], decoded)}\n\n"
        "At the FJC itself that holds by definition.\n\n"
        f"{table(['Change', 'Wrong answers rescued', 'Resolved answers kept', 'Paper'], rescues)}"
    )
