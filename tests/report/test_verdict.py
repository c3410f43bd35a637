import pytest

from falter.report.stress import conclusion
from falter.report.verdict import verdict
from falter_anchors.assessment import Assessment, Tally
from falter_anchors.findings.finding import Finding
from falter_anchors.findings.registry import RULES
from falter_anchors.positions import Span

RAN = {"tier": "execution", "tests": Tally(3, 3), "examples": Tally(0, 0)}


@pytest.mark.parametrize(
    ("codes", "about", "words"),
    [
        ([], {}, "no findings, not run"),
        ([], {"not_run": "it is random"}, "no findings, could not be run"),
        ([], RAN, "no findings, passes 3 tests"),
        ([], RAN | {"tests": Tally(2, 3)}, "no findings, passes 2 of 3 tests"),
        ([], RAN | {"tests": Tally(0, 0)}, "no findings, run without a test"),
        (["open-question"], RAN, "1 note, passes 3 tests"),
        (["risky-line"], {}, "1 warning, 61% likely to be wrong"),
        (["undefined-name"], {}, "1 warning"),
        (["failed-test", "undefined-name"], RAN, "fails a test, 1 warning"),
    ],
)
def test_a_verdict_agrees_with_the_findings(codes, about, words):
    findings = [Finding(each, RULES[each].severity, Span(0, 1), 0.5, "", ()) for each in codes]
    assert verdict(findings, Assessment(0.61, **about), True) == words


@pytest.mark.parametrize(
    ("verdicts", "start"),
    [
        (["same", "alike"], "The wording is safe"),
        (["same", "unknown"], "The wording may matter"),
        (["same", "unfinished"], "The wording may matter"),
        (["same", "alike", "differs"], "The wording mostly holds: of 3 rewordings, 1 changed"),
        (
            ["unknown", "differs"],
            "The wording matters: of 2 rewordings, 1 changed the behaviour, and 1",
        ),
    ],
)
def test_only_a_clean_stress_run_calls_the_wording_safe(verdicts, start):
    assert conclusion(verdicts).sentence.startswith(start)
