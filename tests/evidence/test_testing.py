"""The project's tests as evidence, with real pytest in the real sandbox."""

import pytest

from falter import targets
from falter.evidence.runner import VersionRunner
from falter.result import final
from falter.sandbox.suite import Suite
from falter.verbs.check import check
from falter.verbs.generate import generate
from falter_anchors.findings.finding import plain
from falter_anchors.positions import apply_edits
from falter_anchors.trace.draft import given_draft
from tests.evidence.shop import RIGHT, TESTS, Scripted, job_in, shop, task_in

pytestmark = pytest.mark.usefixtures("active_environment")


def generated(path, name, backend, **settings):
    with job_in(path, backend, **settings) as job:
        return final(generate(job, task_in(job, name)))


def checked(path):
    with job_in(path, Scripted("")) as job:
        found = [final(check(job, each)) for each in targets.functions_in(job.syntax)]
    return {each.name: each.assessment for each in found}


def test_a_failure_is_an_error_with_both_values_and_the_near_miss_as_its_fix(tmp_path):
    path = shop(tmp_path, fee="...")
    result = generated(path, "fee", Scripted(RIGHT["fee"].replace(" <= 7", " «<|<=» 7")))
    (finding,) = result.assessment.findings
    source = apply_edits(path.read_bytes(), [result.edit])
    assert (finding.severity, finding.span.of(source)) == ("error", b"days < 7")
    assert finding.message == (
        "A test fails. `test_a_week_is_free` fails at `assert fee(7) == 0`: "
        "it got `500`, and expected `0`."
    )
    assert plain(finding.evidence[-1]) == "1 of the 3 tests that reach this function fails."
    assert apply_edits(source, [finding.fixes[0].edit]) == shop(tmp_path).read_bytes()


def test_a_verdict_saves_the_samples_and_says_what_no_test_ran(tmp_path):
    backend = Scripted(RIGHT["fee"].replace(" 500", " «500|400»"))
    path = shop(tmp_path, TESTS.replace("def test_no_", "def no_"), fee="...")
    result = generated(path, "fee", backend)
    # The answer, and the one line that it nearly wrote.
    assert len(backend.requests) == 2 and result.assessment.tier == "execution"
    assert result.grounds == (
        "It passes the 2 tests that reach it, which run 2 of its 3 statements.",
        'No test runs `raise ValueError("days are negative")`.',
    )


def test_tests_count_where_the_function_cannot_be_called_alone(tmp_path):
    answer = "import random\n    return str(random.random() * 0 + len(cart._prices))"
    about = generated(shop(tmp_path, label="..."), "label", Scripted(answer)).assessment
    assert [each.code for each in about.findings] == ["failed-test"]
    assert not (about.not_run or about.not_tested)


def test_without_tests_the_other_evidence_is_left_and_one_line_says_so(tmp_path):
    about = generated(shop(tmp_path, "", fee="..."), "fee", Scripted(RIGHT["fee"])).assessment
    assert about.tier == "execution" and about.not_tested and not about.not_run


@pytest.mark.parametrize("off", [{"tests": False}, {"evidence": "agreement"}])
def test_no_test_runs_unless_both_settings_allow_it(tmp_path, monkeypatch, off):
    monkeypatch.delattr(Suite, "_with_version")
    about = generated(shop(tmp_path, fee="..."), "fee", Scripted("return 1"), **off).assessment
    assert "failed-test" not in [each.code for each in about.findings] and not about.not_tested


def test_inputs_start_from_the_calls_that_tests_make_and_that_are_not_refused(tmp_path):
    with job_in(shop(tmp_path), Scripted("")) as job:
        task = targets.require_rest(job.syntax, job.syntax.source.index(b"def fee"))
        calls = VersionRunner.of(job, given_draft(task, task.span.of(task.source))).calls
    assert [e.call.code for e in calls.inputs if e.origin == "example"] == ["fee(7)", "fee(30)"]


def test_a_check_blames_only_the_function_in_which_the_exception_arose(tmp_path):
    found = checked(shop(tmp_path, label="return {}[cart]"))
    blamed = [
        name for name, each in found.items() if any(e.code == "failed-test" for e in each.findings)
    ]
    assert blamed == ["label"]
    assert (
        found["__init__"].not_tested == "`test_receipt` fails, but nothing points at this function"
    )
