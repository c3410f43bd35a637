from falter_anchors.behaviour import Call
from falter_anchors.evidence import Evidence, Opinion
from tests.anchors.findings.cases import CODE, LAST, judged, trial, value


def opinions(agrees=False, found=None):
    opinion = Opinion(Call("f([1], 1)"), value("2", line=LAST), "3", agrees, "directly")
    return Evidence(trial=found or trial(), opinions=(opinion,))


def codes(evidence, code=CODE):
    return [each.code for each in judged(evidence, code)[0].findings]


def test_another_answer_is_noted_on_the_line_that_returned():
    finding = judged(opinions())[1]["return first + n"]
    assert (finding.code, finding.severity) == ("second-opinion", "information")
    assert finding.message.endswith("gives `2`, and from the docstring the model expects `3`.")


def test_an_answer_that_agrees_or_cannot_be_compared_is_silent():
    assert codes(opinions(agrees=True)) == codes(opinions(agrees=None)) == []


def test_it_reports_the_risk_of_the_function_and_changes_no_risk():
    code = "first = head(xs)\nreturn first + n"
    (before, _), (after, found) = judged(Evidence(trial=trial()), code), judged(opinions(), code)
    assert (after.risk, after.lines) == (before.risk, before.lines)
    assert found["return first + n"].risk == found["head"].risk == after.risk


def test_it_shares_a_line_but_gives_way_to_a_failure_and_to_the_cap():
    assert codes(opinions(), "first = 1\nreturn a") == ["second-opinion", "undefined-name"]
    assert codes(opinions(), "first = 1\nreturn a + b + c") == ["undefined-name"] * 3
    failed = trial(("f([1], 2)", "2", value("3", meets=False)))
    assert codes(opinions(found=failed)) == ["failed-example"]
