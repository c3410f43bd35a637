from dataclasses import replace

from falter_anchors.findings.finding import plain
from falter_anchors.positions import Edit
from falter_anchors.trace.surprises import find_surprises
from falter_anchors.trace.swaps import Swap
from tests.scripted_reading import findings_of, read, swaps_of

LOOP = """
    for x in xs:
        if x« <| >» n:
            n = x
    return n
"""


def test_it_marks_the_expression_and_offers_the_models_version():
    draft = read(LOOP)
    (finding,) = findings_of(draft)
    assert (finding.code, finding.anchor) == ("unexpected-code", "branch")
    assert finding.span.of(draft.source) == b"x < n"
    assert (
        finding.message == "This condition may be wrong. The model expected `x > n`, not `x < n`."
    )
    (fix,) = finding.fixes
    assert b"if x > n:" in fix.edit.apply(draft.source)


def test_it_says_when_the_following_code_agrees():
    draft = read(LOOP)
    (finding,) = findings_of(draft, swaps_of(draft, gain=3))
    assert "The code that follows fits its version better." in map(plain, finding.evidence)


def test_a_lead_alone_is_information():
    assert [each.severity for each in findings_of(read(LOOP))] == ["information"]


def test_a_version_that_the_following_code_speaks_against_is_no_lead():
    draft = read(LOOP)
    assert findings_of(draft, swaps_of(draft, gain=-5)) == ()


def test_a_line_that_does_not_fit_is_named_whole_and_is_no_fix():
    draft = read("«return|if» xs[0]")
    (surprise,) = find_surprises(draft)
    edit = Edit(draft.visible(draft.span), b"if not xs:")
    swap = Swap(edit, surprise.row, surprise, is_finished=True, is_partial=True)
    (finding,) = findings_of(draft, (swap,))
    assert finding.fixes == () and finding.message.endswith("expected `if not xs:` at this point.")
    assert finding.opening == "if not xs:"


def test_a_swap_that_was_ruled_out_withdraws_it():
    draft = read(LOOP)
    assert findings_of(draft, tuple(replace(e, is_idle=True) for e in swaps_of(draft))) == ()


def test_a_line_in_excess_is_named():
    (finding,) = findings_of(read("a = 1\n«n|return» += 1\nreturn n"))
    assert finding.message.endswith("The model expected no `n += 1` here.")


def test_code_that_is_odd_all_over_is_silent():
    assert findings_of(read("\n".join(["n = n« +| -» 1"] * 5))) == ()


def test_code_without_a_surprise_is_silent():
    assert findings_of(read("return sorted(xs)[n]")) == ()


def test_what_may_be_only_the_start_of_a_name_is_never_shown():
    assert findings_of(read("xs.«append|ext»(n)\nreturn xs")) == ()
