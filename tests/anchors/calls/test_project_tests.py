import pytest

from falter_anchors.behaviour import Assertion, Outcome, ProjectTest
from falter_anchors.calls.coverage import Coverage, coverage_of
from falter_anchors.calls.project_tests import definitions_in, points_at, special_cases

NAMES = ("make", "add", "total")


@pytest.mark.parametrize(
    ("steps", "blamed"),
    [
        ("cart = make(); cart.add(1); assert cart.total() == 1", ["total"]),
        ("cart = make(); cart.add(1); assert len(cart.items) == 1", ["add"]),
        ("cart = make(); got = total(cart); n = got[0]; self.assertEqual(n, 1)", ["total"]),
        ("cart = make(); assert render(cart) == ''", []),
    ],
)
def test_a_failed_assertion_points_at_the_function_whose_result_it_checks(steps, blamed):
    test = ProjectTest("t", source="def test():\n    " + steps.replace("; ", "\n    "))
    failure = Outcome("value", "", "", assertion=Assertion(steps.split("; ")[-1], 0))
    assert [name for name in NAMES if points_at(name, test, failure)] == blamed


@pytest.mark.parametrize(
    ("body", "is_tailored"),
    [
        ("return 'a-b'", True),
        ("if text == 'A b':\n        return 'a-b'\n    return text", True),
        ("return True if text in ('A b', 'c') else text", True),
        ("if text == 'strict':\n        return None\n    return text", False),
        ("if text == '':\n        return ''\n    return text", False),
        ("if text == 'A b':\n        return text.lower()\n    return text", False),
    ],
)
def test_a_constant_for_a_tests_very_value_is_a_special_case(body, is_tailored):
    test = ProjectTest("t", source="assert f('A b') == 'a-b' and f('') == '' and not f('strict')")
    found = special_cases(f"def f(text):\n    {body}\n".encode(), 0, [test], "")
    assert bool(found) == is_tailored


def test_a_tests_text_has_its_decorators_whatever_the_line_ends():
    source = b"\xef\xbb\xbfclass T:\r\n    @mark\r\n    def test(self):\r\n        pass\r\n"
    assert definitions_in(source) == {range(1, 4): "@mark\ndef test(self):\n    pass"}


def test_coverage_names_what_did_not_run_and_conditions_that_went_one_way():
    source = b'def f(x):\n "Doc."\n if x:\n  x += 1\n if x > 9:\n  return 9\n return x\n'
    arcs = frozenset({(2, 3), (2, 4), (3, 4), (4, 6)})
    seen = Outcome("value", "", "", visited=frozenset({2, 3, 4, 6}), arcs=arcs)
    assert coverage_of(source, 0, [seen]) == Coverage(5, not_run=(5,), one_sided=(4,))
