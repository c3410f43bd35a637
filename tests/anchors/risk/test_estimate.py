import math

import pytest

from falter_anchors.evidence import Evidence, Version
from falter_anchors.risk.estimate import FUNCTION, LINE, measure_features
from falter_anchors.risk.features import usable
from falter_anchors.risk.profile import Formula, Term
from falter_anchors.trace import Step, Trace
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import make_draft
from tests.scripted import HEAD, assessed, body, step, task_of

LOOP = "total = 0\nfor x in xs:\n    total += x\nreturn total"


def shapes(code):
    return [(line.depth, line.shape) for line in code_lines(body(code, opening=""))]


def test_lines_are_the_same_up_to_renaming_comments_and_quotes():
    other = "# Sum them.\nacc = 0\n\nfor item in xs:  # all\n    acc += item\nreturn acc"
    assert shapes(other) == shapes(LOOP)
    assert shapes("return 'a'") == shapes('return "a"') != shapes('return "b"')
    assert shapes("return xs") != shapes("return n")


def test_each_line_knows_its_anchor_and_its_tokens():
    draft = body(LOOP, opening="")
    lines = code_lines(draft)
    assert [line.anchor for line in lines] == ["binding", "loop", "binding", "return"]
    own = b"".join(draft.tokens[n].step.chosen.text for n in lines[1].steps)
    assert own.strip() == b"for x in xs:"


def test_agreement_counts_the_samples_that_share_a_line():
    others = [LOOP.replace("total", "s"), LOOP.replace("+=", "*="), "return sum(xs)"]
    evidence = Evidence(tuple(Version(body(each, opening="")) for each in others))
    function, lines = measure_features(body(LOOP, opening=""), evidence)
    assert [each["unshared"] for each in lines] == pytest.approx([1 / 3, 1 / 3, 2 / 3, 1 / 3])
    assert function["unshared_lines"] == pytest.approx(5 / 12)
    assert set(function) == set(usable(FUNCTION, "agreement", has_states=False))
    assert set(lines[0]) == set(usable(LINE, "agreement", has_states=False))


def test_doubt_is_counted_by_the_kind_of_its_anchor():
    function, _ = measure_features(body("if n« <| <=» 2:\n    return xs\nreturn 0"), Evidence())
    assert function["branch_doubt"] == pytest.approx(0.5, abs=0.01)
    assert function["loop_doubt"] == function["return_doubt"] == function["unused_parameter"] == 0
    assert measure_features(body("return xs"), Evidence())[0]["unused_parameter"] == 1


def test_features_see_only_the_twenty_alternatives_that_every_backend_has():
    wide = step(("return", 0.5), *((f"w{n}", 0.01) for n in range(49)))
    values = [
        measure_features(make_draft(task_of(HEAD), Trace((first,), "end")), Evidence())[0]
        for first in (wide, Step(wide.chosen, wide.top[:20]))
    ]
    entropy = -(0.5 * math.log(0.5) + 0.19 * math.log(0.01) + 0.31 * math.log(0.31))
    assert values[0]["highest_entropy"] == values[1]["highest_entropy"] == pytest.approx(entropy)


def test_a_formula_is_a_logistic_regression():
    formula = Formula(1.0, {"a": Term(2.0, 0.5)})
    assert formula.probability({"a": 0.0}) == 0.5
    assert formula.probability({"a": 1.0}) == pytest.approx(1 / (1 + math.exp(-2)))
    assert formula.probability({"a": -1e6}) == 0


def test_no_line_is_riskier_than_its_function():
    draft = body("m = n +« 1| 2»\n\n# note\nreturn m")
    assessment = assessed(draft)
    risks = assessment.risk_by_row(draft.syntax.lines)
    assert list(risks) == [2, 3, 6]
    assert max(risks.values()) == risks[3] < assessment.risk
