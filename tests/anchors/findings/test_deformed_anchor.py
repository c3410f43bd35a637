from falter_anchors.findings.finding import plain
from tests.anchors.findings.cases import reworded


def test_other_code_that_was_not_run_is_a_note_on_the_changed_anchor():
    text, finding = reworded()
    assert (text, finding.code, finding.severity) == ("if n > 0", "deformed-anchor", "information")
    assert finding.message.endswith("With `Text` for `Doc`, this condition becomes `if n >= 0`.")
    assert [plain(each.words) for each in finding.related] == ["Reworded: `Text` for `Doc`"]


def test_in_code_that_is_not_the_models_the_reworded_word_is_marked():
    text, finding = reworded(is_alike=False)
    assert text == "Doc" and "the model's `if n > 0` becomes" in finding.message
