from falter.profiles.file import read_profile
from falter_anchors.behaviour import Outcome
from falter_anchors.evidence import Evidence
from falter_anchors.risk.branching import anchor_before, turns_from
from falter_anchors.risk.estimate import estimate_risk
from tests.scripted import WARY, body


def risk_of(draft):
    return estimate_risk(draft, Evidence(), read_profile(WARY), "balanced")


def best_turns(draft, failures=()):
    turns = sorted(turns_from(draft, risk_of(draft), failures), key=lambda each: -each.promise)
    return [each.choice.text for each in turns]


def test_it_rewinds_to_the_anchor_at_the_riskiest_line():
    draft = body("total = 0\nfor x in xs[«1|0»:]:\n    total += x\nreturn total")
    assert anchor_before(draft, risk_of(draft)).text.endswith(b"total = 0\n    ")


def test_a_turn_on_a_line_that_the_failing_example_never_ran_comes_last():
    draft = body("if n:\n    return «1|2»\nreturn «3|4»")
    assert best_turns(draft) == [b"2", b"4"]
    failure = Outcome("value", "3", "3", visited=frozenset({2, 3, 5}))
    assert best_turns(draft, [failure]) == [b"4", b"2"]


def test_no_turn_keeps_an_undefined_name():
    draft = body("return «helper|len»(xs) + «1|2»")
    (turn,) = turns_from(draft, risk_of(draft), [])
    assert turn.choice.text == b"len" and turn.avoids_name
