from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence
from falter_anchors.risk.estimate import Risk
from tests.scripted import body

WAYS = "return|if|for|while|try|total|xs|assert|import|with|from|def|del|raise"


def found(code, warns=True):
    draft = body(code, opening="")
    risk = Risk(0.9, warns, (), ("the function is long",))
    return draft, list(assess(draft, Evidence(), risk).findings)


def test_a_risky_function_in_which_no_line_stands_out_gets_its_name_marked():
    draft, (finding,) = found(f"«{WAYS}» n")
    assert (finding.code, finding.severity, finding.risk) == ("uncertain-approach", "warning", 0.9)
    assert finding.span.of(draft.source) == b"f"
    assert "unsure how to begin" in finding.message
    assert finding.evidence[-1] == ("What counted most: the function is long.",)


def test_doubt_over_how_to_begin_is_silent_at_a_low_risk():
    assert found(f"«{WAYS}» n", warns=False)[1] == []


def test_doubt_over_the_first_variables_name_is_not_given_as_the_reason():
    _, (finding,) = found("«total|result|acc|s|out|res|count|ans|value|a|b|c|d|e» = 0")
    assert "No single line stands out" in finding.message


def test_a_comment_before_the_code_does_not_hide_the_doubt():
    _, (finding,) = found(f"# First of all, begin\n«{WAYS}» n")
    assert "unsure how to begin" in finding.message
