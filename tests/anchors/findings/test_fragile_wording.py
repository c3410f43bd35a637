from falter_anchors.behaviour import Call
from falter_anchors.evidence import Witness
from tests.anchors.findings.cases import raised, reworded, value


def witness(other):
    return Witness(Call("f([1], 0)"), value("[]"), other)


def test_the_changed_anchor_is_marked_with_the_call_that_tells_the_two_apart():
    text, finding = reworded(witness(value("[1]")))
    assert (text, finding.code, finding.severity) == ("if n > 0", "fragile-wording", "warning")
    assert finding.message == (
        "The behaviour hinges on the wording. With `Text` for `Doc`, this condition becomes "
        "`if n >= 0`, and `f([1], 0)` gives `[1]`, not `[]`."
    )


def test_a_version_that_raises_is_set_against_the_result():
    _, finding = reworded(witness(raised("KeyError")))
    assert finding.message.endswith("raises `KeyError`, where it gives `[]` otherwise.")


def test_it_is_only_a_note_where_the_examples_side_with_the_code():
    assert reworded(witness(value("[1]")), is_settled=True)[1].severity == "information"
