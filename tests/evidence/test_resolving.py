from dataclasses import replace

import pytest

from falter import targets
from falter.evidence.resolving import judged_swap, with_facts
from falter.facts import analyser, pool
from falter.report.gaps import gaps
from falter.verbs.generate import generate
from falter_anchors.evidence import Evidence, Version
from falter_anchors.risk.estimate import measure_features
from falter_anchors.trace.doubt import find_doubts
from falter_anchors.trace.draft import make_draft
from tests.evidence.forking import Forking
from tests.jobs import job_on
from tests.scripted import body, find_all, trace
from tests.scripted_reading import findings_of, read, swaps_of

HEAD = 'def f(text: str, n: int):\n    """Doc."""\n'
JOB = job_on(HEAD, None)


def results(answer, **settings):
    with job_on(HEAD, Forking({answer: 1}), **settings) as job:
        return list(generate(job, targets.require_task(job.syntax, 0)))


@pytest.mark.parametrize("evidence", ["trace", "auto", "agreement"])
def test_every_result_has_the_flaw(evidence):
    for each in results("return text.uper()\n", evidence=evidence):
        assert "missing-member" in [finding.code for finding in each.assessment.findings]


def test_without_the_analyser_the_code_is_kept_and_one_line_says_why(monkeypatch):
    monkeypatch.setattr(pool, "POOL", pool.AnalyserPool())
    monkeypatch.setattr(analyser, "find_ty_bin", lambda: "/nowhere/ty")
    result = results("return text.uper()\n")[-1]
    ((words, reason),) = gaps(result.assessment)
    assert b"text.uper()" in result.edit.text
    assert "looked up" in words and "cannot start" in reason and "falter doctor" in reason


def test_flaws_are_features_of_the_function_and_of_their_line():
    draft = body("n += 1\nreturn text.uper()", HEAD, "")
    same, worse = body("return text.uper()", HEAD, ""), body("return n.size", HEAD, "")
    evidence = with_facts(JOB, draft, Evidence((Version(same), Version(worse))))
    function, lines = measure_features(draft, evidence)
    assert (function["flaw"], function["others_flawed"]) == (1, 0.5)
    assert [each["flaw"] for each in lines] == [0, 1]


@pytest.mark.parametrize(("rival", "is_quoted"), [("lower", True), ("downcase", False)])
def test_a_near_miss_that_does_not_resolve_is_not_quoted(rival, is_quoted):
    draft = body(f"return text.«upper|{rival}»()", HEAD, "assert n is not None\n")
    (doubt,) = find_doubts(draft)
    written = draft.trace.text.decode().replace("upper", rival)
    miss = Version(make_draft(draft.task, trace(written)), doubt)
    found = find_all(draft, with_facts(JOB, draft, Evidence(near_misses=(miss,))))
    assert any(rival in each.message for each in found) == is_quoted


@pytest.mark.parametrize(
    ("rival", "findings", "fixes"), [("lower", 1, 1), ("low", 0, 0), ("downcase", 0, 0)]
)
def test_a_swap_that_does_not_resolve_is_no_fix_and_no_lead(rival, findings, fixes):
    draft = read(f"text = text.lower()\nreturn text.«upper|{rival}»()", HEAD)
    found = findings_of(draft, tuple(judged_swap(JOB, draft, each) for each in swaps_of(draft)))
    assert (len(found), sum(len(each.fixes) for each in found)) == (findings, fixes)


def test_a_finished_line_with_a_wrong_call_is_dropped():
    draft = read("return text.«split|upper»(',')", HEAD)
    (swap,) = swaps_of(draft)
    assert not judged_swap(JOB, draft, swap).is_idle
    assert judged_swap(JOB, draft, replace(swap, is_finished=True)).is_idle
