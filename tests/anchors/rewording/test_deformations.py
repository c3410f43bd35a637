"""Two traces, aligned by their anchors."""

import pytest

from falter_anchors.rewording.alignment import is_same_code
from falter_anchors.rewording.deformations import deform_code, deform_reasoning
from tests.scripted import HEAD, body, trace

LOOP = "best = xs[0]\nfor x in xs:\n    if x > best:\n        best = x\nreturn best"


def code(text, head=HEAD):
    return body(text, head, opening="")


def deformed(before, after):
    found = deform_code(code(before), code(after))
    return found.kind, [(each.how, (each.clean or each.perturbed).text) for each in found.shifts]


def test_names_comments_messages_and_quotes_are_no_deformation():
    one = code("total = xs + ['a']\nif n:\n    raise ValueError('no')\nreturn total")
    other = code(
        '# Add.\nresult = ys + ["a"]\nif n:\n    raise ValueError("never")\nreturn result',
        HEAD.replace("xs", "ys"),
    )
    assert is_same_code(one, other) and deform_code(one, other).shifts == ()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("a = 1\nb = 2\nreturn a", "a = 1\nb = 2\nreturn b"),
        ("return xs - n", "return n - xs"),
        ("return 'a\\nb'", "return 'a\\nc'"),
        ("return 'a\\nb'", "return 'c\\nb'"),
        ("for x in xs:\n    n += 1\n    return n", "for x in xs:\n    n += 1\nreturn n"),
        ("from math import floor\nreturn floor(n)", "from math import ceil\nreturn ceil(n)"),
    ],
)
def test_small_differences_count_and_have_an_anchor(one, other):
    assert not is_same_code(code(one), code(other))
    assert deform_code(code(one), code(other)).main.place.anchor.kind == "return"


def test_a_loop_that_becomes_a_sort_is_a_branching():
    found = deform_code(code(LOOP), code("return sorted(xs)[-1]"))
    assert found.kind == "branching"
    assert (found.main.how, found.main.clean.text) == ("vanished", "for x in xs")
    assert found.main.near.text == "return sorted(xs)[-1]"


def test_a_new_guard_is_a_lengthening_and_a_lost_one_a_simplification():
    guarded = "if not xs:\n    return 0\nreturn xs[0]"
    guard = ["if not xs", "return 0"]
    assert deformed("return xs[0]", guarded) == ("lengthening", [("appeared", e) for e in guard])
    assert deformed(guarded, "return xs[0]") == ("simplification", [("vanished", e) for e in guard])


def test_a_change_or_a_move_within_the_plan_is_stable():
    assert deformed(LOOP, LOOP.replace(">", ">=")) == ("stable", [("changed", "if x > best")])
    kind, shifts = deformed("a = 1\nb = 2\nreturn a + b", "b = 2\na = 1\nreturn a + b")
    assert kind == "stable" and [how for how, _ in shifts] == ["moved"]


PLAN = " Loop over the numbers and keep the best one seen so far."


@pytest.mark.parametrize(
    ("plan", "kind", "shifts"),
    [
        (PLAN.replace("Loop", "Looping"), "stable", []),
        (PLAN + " Then look at it once more.", "lengthening", [("moved", "transition")]),
        (" Loop and keep the best.", "simplification", [("moved", "transition")]),
        (
            PLAN.replace("Loop over", "Instead sort"),
            "branching",
            [("vanished", "strategy"), ("appeared", "strategy")],
        ),
        (
            " Loop over the«  a| b| c| d» numbers and keep the best one« e| f| g| h» far."
            + " ." * 9,
            "branching",
            [("moved", "transition")],
        ),
    ],
)
def test_reasoning_is_classed_by_its_forks_and_its_length(plan, kind, shifts):
    found = deform_reasoning((trace(PLAN), code(LOOP)), (trace(plan), code(LOOP)))
    assert (found.kind, [(each.how, each.kind) for each in found.shifts]) == (kind, shifts)
