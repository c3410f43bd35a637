"""The diagnoses as tables, beside the paper's figures."""

from collections import Counter
from collections.abc import Callable, Sequence

from scipy.stats import mannwhitneyu

from falter.calibration.statistics import Estimate, ProblemBootstrap, mean, share, share_of
from falter.calibration.tables import side_by_side, table
from falter.studies.mpd.diagnoses import PairDiagnosis, RestoringLayers
from falter.verbs.inspect.perturbation import classify

_Cells = list[tuple[str, str, str]]  # the measure, our figure, and the paper's
_Test = Callable[[PairDiagnosis], bool]
_FEWEST = 5  # pairs on each side, for a test or an AUROC to mean anything
_TOO_FEW = "too few to tell"
_KINDS: dict[str, _Test] = {
    "Changed answers": lambda each: each.is_changed,
    "Flips": lambda each: each.is_flip,
}


def describe(everything: Sequence[PairDiagnosis]) -> str:
    found = [each for each in everything if each.original]
    return "\n\n".join(
        [
            f"The model gave a number for {len(found)} of {len(everything)} originals, and only "
            "those count. A flip is a changed answer that was right. The paper's figures are for "
            "flips on GSM8K, on Mistral-7B, Llama-3-8B and Qwen2.5-7B in that order. Our sources "
            "do not say whether its flip rate is of all answers or of the right ones.",
            "## How often the answer changes",
            _rates(found),
            "## Where the runs part",
            _compared(found, _parting),
            _parting_by_change(found),
            "## Interventions",
            _compared(found, _interventions),
        ]
    )


def _by_change(found: list[PairDiagnosis]) -> dict[str, list[PairDiagnosis]]:
    return {c: [e for e in found if e.change == c] for c in sorted({e.change for e in found})}


def _rates(found: list[PairDiagnosis]) -> str:
    rows = [
        [
            name,
            share_of(each.was_right for each in own),
            *(share_of(map(test, own)) for test in _KINDS.values()),
            share_of(each.is_flip for each in own if each.was_right),
        ]
        for name, own in (_by_change(found) | {"All": found}).items()
    ]
    header = ["Change", "Original right", *_KINDS, "Flips, of the right ones"]
    return table(header, [*rows, ["Paper", "", "", *["45.1%, 33.5%, 28.8%"] * 2]])


def _compared(
    found: list[PairDiagnosis],
    measure: Callable[[list[PairDiagnosis], list[PairDiagnosis]], _Cells],
) -> str:
    """A column for changed answers, against the rest; and for flips, against right ones."""
    stable = [each for each in found if not each.is_changed]
    columns = [
        measure([each for each in found if each.is_changed], stable),
        measure([e for e in found if e.is_flip], [e for e in stable if e.was_right]),
    ]
    return side_by_side(["Measure", *_KINDS, "Paper"], columns)


def _parting(moved: list[PairDiagnosis], stable: list[PairDiagnosis]) -> _Cells:
    firsts = [_first_layers(moved), _first_layers(stable)]
    earlier = auroc = _TOO_FEW
    within = [_TOO_FEW] * 2
    if min(map(len, firsts)) >= _FEWEST:
        earlier = f"{mannwhitneyu(*firsts, alternative='less').pvalue:.3f}"
    if min(len(moved), len(stable)) >= _FEWEST:
        both = [*moved, *stable]
        outcomes = ProblemBootstrap.of_cases([each.is_changed for each in both])
        auroc = f"{outcomes.auroc([each.amplification for each in both])}"
        within = [*map(format, within_changes(both))]
    means = [_mean(each, ".1f") for each in firsts]
    return [
        ("Pairs, and stable pairs to compare with", f"{len(moved)} and {len(stable)}", ""),
        ("First divergence layer, where there is one", means[0], "9.1, 13.0, 17.2"),
        ("The same in the stable pairs", means[1], ""),
        ("p that it is no earlier (Mann-Whitney)", earlier, "below 0.05"),
        ("AUROC of an early divergence, within one kind of change", within[0], ""),
        ("AUROC of the CAI", auroc, "up to 0.679"),
        ("… within one kind of change", within[1], ""),
    ]


def _parting_by_change(found: list[PairDiagnosis]) -> str:
    rows = [
        [name, _mean(_first_layers(own), ".1f"), _mean([e.amplification for e in own], ".2f")]
        for name, own in _by_change(found).items()
    ]
    return table(["Change", "First divergence layer, where there is one", "CAI"], rows)


def _first_layers(pairs: Sequence[PairDiagnosis]) -> list[int]:
    return [each.first_divergence for each in pairs if each.first_divergence is not None]


def _mean(values: Sequence[float], form: str) -> str:
    return mean(values, form) if len(values) > 1 else _TOO_FEW


def within_changes(pairs: Sequence[PairDiagnosis]) -> tuple[Estimate, Estimate]:
    """The AUROCs of an early divergence and of the CAI, for a changed answer.

    The kind of change moves both measures and the flips, so pooled kinds can hide or fake a link.
    """
    outcomes = ProblemBootstrap.of_cases([each.is_changed for each in pairs])
    firsts = [e.layers if e.first_divergence is None else e.first_divergence for e in pairs]
    changes = [each.change for each in pairs]
    early = outcomes.auroc([-each for each in firsts], changes)
    return early, outcomes.auroc([each.amplification for each in pairs], changes)


def model_class(found: Sequence[RestoringLayers]) -> str:
    if len(found) < _FEWEST:
        return _TOO_FEW
    attention, mlp = sum(len(e.attention) for e in found), sum(len(e.mlp) for e in found)
    return classify(2 * sum(bool(each.patching) for each in found) >= len(found), attention, mlp)


def _interventions(moved: list[PairDiagnosis], stable: list[PairDiagnosis]) -> _Cells:
    found = [each.restoring for each in moved if each.restoring]
    patched = sum(bool(each.patching) for each in found)
    attention, mlp = sum(len(e.attention) for e in found), sum(len(e.mlp) for e in found)
    classes = Counter(classify(bool(e.patching), len(e.attention), len(e.mlp)) for e in found)
    ablations = f"attention {attention}, MLP {mlp}"
    return [
        ("Some patch restores it", share(patched, len(found)), "5.0%, 71.7%, 0%"),
        ("Some attention ablation does", share_of(each.attention for each in found), ""),
        ("Some MLP ablation does", share_of(each.mlp for each in found), ""),
        ("Restoring ablations in all", ablations, "attention, attention, MLP"),
        ("The model's class", model_class(found), "distributed, localized, entangled"),
        ("The pairs' classes", ", ".join(f"{n} {name}" for name, n in classes.most_common()), ""),
    ]
