"""Healing against a project's tests, with real pytest and a scripted model."""

import pytest

from falter import targets
from falter.result import final
from falter.verbs.generate import generate
from falter.verbs.regenerate import regenerate
from tests.evidence.shop import RIGHT, TESTS, Scripted, job_in, shop, task_in

pytestmark = pytest.mark.usefixtures("active_environment")
SEES_TESTS, SEES_FAILURE = "assert fee(7) == 0", "expected 0, but got 500"
NEARLY = RIGHT["fee"].replace("<= 7", "< 3")


def healed(folder, backend, name="fee", tests=TESTS):
    with job_in(shop(folder, tests, **{name: "..."}), backend, heal=True, watch=False) as job:
        result = final(generate(job, task_in(job, name)))
    return result.edit.text.decode().strip(), result


def test_the_model_sees_the_tests_and_then_how_its_nearest_version_fails(tmp_path):
    backend = Scripted("return days", {SEES_TESTS: NEARLY, SEES_FAILURE: RIGHT["fee"]})
    code, result = healed(tmp_path, backend)
    assert code == RIGHT["fee"] and not result.calibrated
    assert result.grounds[0].startswith("Healed: in the first version, `test_later_costs` fails")
    assert "It passes the 3 tests that reach it, which run all of it." in result.grounds
    first, *later = (each.prompt for each in backend.requests)
    shared = first.text.partition("def fee")[0]
    assert all(e.instruction == first.instruction and e.text.startswith(shared) for e in later[:2])


def test_a_right_answer_costs_nothing_more_and_only_a_healed_one_is_called_chosen(tmp_path):
    _, first = healed(tmp_path, backend := Scripted(RIGHT["fee"]))
    assert len(backend.requests) == 1
    _, later = healed(tmp_path, Scripted("return days", {SEES_TESTS: RIGHT["fee"]}))
    assert later.edit == first.edit and "chosen for passing" in later.grounds[-1]
    assert "chosen" not in "".join(first.grounds)


def test_a_version_that_knows_the_tests_values_is_refused(tmp_path):
    cheat = RIGHT["fee"].replace("0 if days <= 7 else 500", "500 if days == 30 else 0")
    code, result = healed(tmp_path, Scripted("return days", {SEES_TESTS: cheat}))
    assert code == "return days" and result.grounds[0].startswith("Not healed")


def test_a_version_that_passes_more_is_taken_and_keeps_its_error(tmp_path):
    tests = TESTS + "\n\ndef test_red():\n    assert fee(1) is None\n"
    code, result = healed(
        tmp_path, Scripted("return days", {"must pass": RIGHT["fee"]}), tests=tests
    )
    assert code == RIGHT["fee"] and result.grounds[0].startswith("Partly healed")
    assert [each.code for each in result.assessment.findings] == ["failed-test"]


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("fee", {"ValueError": "TypeError", "days are negative": "no", "500": "100"}),
        ("label", {"._prices": ".prices"}),
    ],
)
def test_what_a_test_or_the_analyser_spells_out_is_mended_without_tokens(tmp_path, name, changes):
    answer = RIGHT[name]
    for right, wrong in changes.items():
        answer = answer.replace(right, wrong)
    code, _ = healed(tmp_path, backend := Scripted(answer), name)
    assert code == RIGHT[name] and len(backend.requests) == 1


def test_regenerating_uses_the_tests_too(tmp_path):
    with job_in(shop(tmp_path, fee=NEARLY), Scripted(NEARLY, {SEES_TESTS: RIGHT["fee"]})) as job:
        result = final(
            regenerate(job, targets.require_rest(job.syntax, job.syntax.source.index(b"def fee")))
        )
    assert result.is_better and result.edit.text.decode().strip() == RIGHT["fee"]
    assert "It passes the 3 tests that reach it (now: 2), which run all of it." in result.grounds
