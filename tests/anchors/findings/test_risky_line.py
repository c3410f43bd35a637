from falter_anchors.assessment import assess
from falter_anchors.evidence import Evidence
from falter_anchors.risk.estimate import LineRisk, Risk
from falter_anchors.trace.code_lines import code_lines
from tests.scripted import body

CODE = "for x in xs:  # each\n    n += x\nreturn n"


def marked(*blames):
    draft = body(CODE, opening="")
    lines = tuple(
        LineRisk(line, 0.8 * blame, blame, ("other samples lack this line",))
        for line, blame in zip(code_lines(draft), blames, strict=True)
    )
    findings = assess(draft, Evidence(), Risk(0.8, True, lines)).findings
    return {each.span.of(draft.source): each for each in findings}


def test_the_line_that_stands_out_is_marked_without_its_colon_or_comment():
    finding = marked(0.5, 0.4, 0.1)[b"for x in xs"]
    assert (finding.code, finding.anchor, finding.risk) == ("risky-line", "loop", 0.4)
    assert finding.message.endswith("stands out: other samples lack this line.")


def test_a_second_line_needs_more_blame_than_the_first():
    assert list(marked(0.5, 0.4, 0.1)) == [b"for x in xs"]
    assert list(marked(0.1, 0.7, 0.9)) == [b"n += x", b"return n"]


def test_where_none_stands_out_the_function_is_marked():
    assert list(marked(0.2, 0.2, 0.2)) == [b"f"]
