from falter_anchors.behaviour import Call
from falter_anchors.evidence import Evidence, OpenQuestion, Witness
from falter_anchors.positions import Edit, Span
from falter_anchors.trace.swaps import Swap
from tests.anchors.findings.cases import CODE, LAST, judged, trial, value
from tests.scripted import body

SOURCE = body(CODE, opening="").source
SWAP = Swap(Edit(Span(SOURCE.index(b"+"), SOURCE.index(b"+") + 1), b"-"), LAST, None)
QUESTION = OpenQuestion(Witness(Call("f([1], 1)"), value("2"), value("0")), SWAP, (None, None))


def test_it_asks_on_the_expression_and_each_answer_pins_its_result():
    finding = judged(Evidence(trial=trial(), question=QUESTION))[1]["first + n"]
    assert finding.message.endswith("and with `first - n` it gives `0`. Which is right?")
    for fix, result in zip(finding.fixes, (2, 0), strict=True):
        exec(fix.edit.apply(SOURCE), names := {})
        assert names["f"]([1], 1) == result
        assert f">>> f([1], 1)\n    {result}\n" in names["f"].__doc__


def test_it_gives_way_to_a_failed_example():
    failed = trial(("f([1], 2)", "2", value("3", meets=False)))
    findings = judged(Evidence(trial=failed, question=QUESTION))[0].findings
    assert [each.code for each in findings] == ["failed-example"]
