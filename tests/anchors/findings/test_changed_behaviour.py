from dataclasses import replace

import pytest

from falter_anchors.behaviour import Call
from falter_anchors.evidence import Change, Evidence, Separation, Witness
from tests.anchors.findings.cases import CODE, FIRST, LAST, judged, raised, trial, value
from tests.scripted import body

RAN = {"visited": frozenset({FIRST, LAST})}
BEFORE = body(CODE.replace("+", "-"), opening="")


def found(now, also=()):
    witness = now and Witness(Call("f([1], 1)"), now, value("0", **RAN))
    change = Change(BEFORE, Separation(witness), also)
    return judged(Evidence(trial=trial(), change=change))[1]


def test_it_gives_both_results_on_the_expression_that_changed():
    finding = found(value("2", **RAN))["first + n"]
    assert finding.message.endswith("gave `0`, and now gives `2`; before, it had `first - n`.")


@pytest.mark.parametrize(
    ("now", "also", "severity"),
    [
        (value("2"), (), "warning"),
        (value("2"), ("docstring",), "information"),
        (raised("TypeError"), ("docstring",), "warning"),
        (raised("TypeError"), ("name",), "information"),
    ],
)
def test_only_a_new_crash_or_an_unannounced_change_is_a_warning(now, also, severity):
    assert [each.severity for each in found(replace(now, **RAN), also).values()] == [severity]


def test_without_a_difference_it_is_silent():
    assert found(None) == {}
