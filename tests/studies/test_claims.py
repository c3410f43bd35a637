"""The verdict on a paper's claim, and the statistics under it."""

import math
import re
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

from falter.calibration.digits.transfer import RealReading
from falter.calibration.fitting.regression import fold_of, held_out_scores
from falter.calibration.rows import RowFile, all_at_once
from falter.calibration.statistics import Estimate, ProblemBootstrap, wilson_of
from falter.cli.app import app
from falter.studies import inspect
from falter.studies.inspect import VerdictRow
from falter.studies.mpd import claims as mpd
from falter.studies.mpd.diagnoses import PairDiagnosis
from falter.studies.shared.claims import ABOVE_CHANCE, Claim
from falter.studies.signals.command import describe
from falter.studies.signals.flags import describe_flags
from falter.studies.signals.rows import OPINIONS, SignalRow
from falter.studies.strategies import claims as strategies
from falter.studies.strategies.robustness import PairRow
from falter_anchors.risk.estimate import FUNCTION
from falter_anchors.risk.features import usable


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [
        (0.6, 0.8, "Reproduces"),
        (0.52, 0.62, "Reproduces, at another size"),
        (0.45, 0.6, "Not at that size"),
        (0.3, 0.45, "Does not"),
        (0.45, 0.7, "Cannot tell"),
        (1, 1, "Cannot tell"),
        (math.nan, math.nan, "Cannot tell"),
    ],
)
def test_a_verdict_follows_from_the_interval(low, high, verdict):
    ours = Estimate((low + high) / 2, low, high)
    assert Claim("", "", ours, "", ABOVE_CHANCE, (0.66, 0.74), "").verdict == verdict


def test_a_small_effect_that_is_seen_refutes_a_claim_of_none():
    def verdict(low, high):
        return Claim("", "", Estimate(0, low, high), "", (-0.1, 0.1), (0, 0), "", True).verdict

    assert (verdict(0.02, 0.08), verdict(-0.02, 0.08)) == ("Does not", "Reproduces")


def test_a_difference_resamples_its_two_groups_together():
    first = [n % 2 == 0 for n in range(40)]
    values = [n // 2 + is_first for n, is_first in enumerate(first)]  # pairs that differ by one
    outcomes = ProblemBootstrap([str(n // 2) for n in range(40)], first)
    gap = outcomes.difference(values, first, [not each for each in first])
    assert (gap.low, gap.value, gap.high) == pytest.approx((1, 1, 1))
    assert math.isnan(outcomes.difference(values, first, False).value)
    assert math.isnan(wilson_of([]).value)


def test_strata_keep_the_kind_of_a_case_from_passing_for_a_signal():
    wrong, kinds = [1, 1, 1, 0, 1, 0, 0, 0], [*"aaaabbbb"]
    outcomes, scores = ProblemBootstrap.of_cases(wrong), [each == "a" for each in kinds]
    assert (outcomes.auroc(scores).value, outcomes.auroc(scores, kinds).value) == (0.75, 0.5)


def test_a_feature_that_knows_nothing_scores_at_chance_where_folds_differ_in_their_odds():
    projects = [str(n // 10) for n in range(120)]
    wrong = [n % 10 < 2 * fold_of(each) + 1 for n, each in enumerate(projects)]
    scores = held_out_scores(["one"], [{"one": 1.0}] * 120, wrong, projects)
    assert ProblemBootstrap(projects, wrong).auroc(scores).value == 0.5


def test_the_page_of_claims_needs_rows_and_creates_no_file(tmp_path):
    done = CliRunner().invoke(app, ["study", "papers", "--rows", str(tmp_path / "none.jsonl")])
    assert "Name another file" in str(done.exception) and not [*tmp_path.iterdir()]


def test_a_signal_that_knows_the_label_gains_and_flags_are_counted_by_label():
    def row(n):
        is_wrong = n % 2 == 0
        added = {"Telling": {"a": float(is_wrong)}, OPINIONS: {"disputed": 1.0} if n < 4 else {}}
        read, run = ("unknown",), ("differs" if is_wrong else "alike",)
        known = dict.fromkeys(usable(FUNCTION, "execution" if n < 50 else "trace", False), 1.0)
        return SignalRow(f"project {n // 4}", is_wrong, False, known, added, read, run)

    rows = [*map(row, range(60)), SignalRow("unfinished")]
    page, report = ("\n".join(describe(rows, split)) for split in ("fit", "report"))
    assert "Of the 60 whole ones, 30 are wrong" in page
    assert "| Telling | 1.00 (1.00 to 1.00) |" in page
    assert "| Second opinions | too few to tell |  |  |  | 50 | 25 | 4 |" in page
    lines = {line.split(" | ")[0]: line for line in page.splitlines()}
    assert lines["| Without execution: `deformed-anchor`"].endswith("| +0 (+0 to +0) |")
    assert lines["| … `fragile-wording`, at the bar"].endswith("| +100 (+100 to +100) |")
    assert lines["| … `fragile-wording`, at the bar"] in report
    assert "Telling" not in report and "the best" not in report


def test_a_bar_is_chosen_where_the_number_of_changed_variants_tells():
    def row(n):
        changed = 5 if n % 2 else 2
        read = ("unknown",) * changed + ("same",) * (8 - changed)
        return SignalRow(f"project {n // 4}", bool(n % 2), read=read, run=read)

    page = describe_flags([*map(row, range(60))], "fit")
    assert re.search(r"any one .* \+0 \(", page)
    assert re.search(r"the best: 3 of 8 .* \+100 \(", page)


def kept_as(path, parts):
    file = RowFile(path, "small")
    for name, rows in parts.items():
        items = [SimpleNamespace(id=str(n)) for n in range(len(rows))]
        file.part(name, type(rows[0]), items, all_at_once(lambda _, rows=rows: rows))
    return file


def test_a_flip_rate_is_judged_of_all_answers_and_of_the_right_ones(tmp_path):
    def pair(original, variant):
        return PairDiagnosis(
            change="Renamed",
            truth="1",
            original=original,
            variant=variant,
            answer_tokens=[],
            layers=4,
            first_divergence=1,
            amplification=0.5,
            restoring=None,
        )

    pairs = [pair("1", "2"), *[pair("1", "1")] * 2, *[pair("3", "3")] * 17, pair("", "")] * 10
    (found,) = mpd.claims(kept_as(tmp_path / "rows", {f"{mpd.PART}code": pairs})).values()
    assert [each.ours.value for each in found[:2]] == pytest.approx([1 / 20, 1 / 3])
    assert [each.verdict for each in found[:2]] == ["Does not", "Reproduces"]


def test_no_gain_does_not_reproduce_while_a_strategy_may_prevent_every_break(tmp_path):
    def pairs(broken):
        return [PairRow(str(n), "Names", True, n not in broken, 0, 9) for n in range(80)]

    broken = {"cot": range(3), "pal": range(20), "sbsc": range(3, 8)}
    parts = {strategies.PART + name: pairs(each) for name, each in broken.items()}
    (found,) = strategies.claims(kept_as(tmp_path / "rows", parts)).values()
    assert [each.verdict for each in found[-2:]] == ["Reproduces", "Cannot tell"]


def test_inspect_is_scored_on_the_chances_that_a_user_sees():
    def row(n, truth, is_right, chance, no_number=0):
        doubts = {"unsure": 1 - chance, "no number": no_number}
        return VerdictRow(RealReading(str(n), "value", truth, is_right, True, 0.5, doubts), chance)

    rows = [row(n, 3, n < 10, 0.9 if n < 10 else 0.1) for n in range(20)]
    rows += [row(20, -1, False, 0.8), row(21, -1, True, 0.05, no_number=1)]
    page = inspect.describe({"Set": rows})
    assert "| Questions that get a chance | 21 |" in page and "| … its AUROC | 1.00 " in page
    assert "is then right | 95.2% " in page and "is no natural number | 0/1 " in page
