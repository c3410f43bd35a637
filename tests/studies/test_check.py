import ast

import pytest

from falter.studies.check import sections
from falter.studies.check.rewriting import refactored, with_new_rule
from falter.studies.check.rows import Mark, Row
from falter.targets import functions_in
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task

SOURCE = b'''def f(n: int, m: int):
    """A fee."""
    if n < 0 and m:
        return -1
    rate = 2 if n > m else 3
    return rate * n
'''
LEAD, CHANGE = Mark("unexpected-code", "information", True), Mark("changed-behaviour", "warning", 1)


def rewritten(rewrite):
    syntax = parse(SOURCE)
    return rewrite(body_task(syntax, functions_in(syntax)[0]))


def loaded(source):
    exec(source, names := {})
    return names["f"]


def test_a_refactoring_is_other_code_that_behaves_alike():
    source = rewritten(refactored)
    assert ast.dump(ast.parse(source)) != ast.dump(ast.parse(SOURCE))
    calls = [(n, m) for n in range(-2, 3) for m in range(-2, 3)]
    assert [loaded(source)(*e) for e in calls] == [loaded(SOURCE)(*e) for e in calls]


def test_a_new_rule_is_in_the_code_and_the_docstring():
    function = loaded(rewritten(with_new_rule))
    assert "Raises ValueError if `n` is 13" in function.__doc__ and function(12, 0) == 24
    with pytest.raises(ValueError, match="not allowed"):
        function(13, 0)


def test_a_function_that_cannot_be_read_is_a_missed_bug_and_no_silent_sound_one():
    page = sections.faults([Row(True, 4, 1, 1, 2, marks=(LEAD,)), Row(True)])
    assert "| Falter | 1/2 " in page and "| A random line | 12.5% " in page
    page = sections.sound([Row(False, 4, marks=(LEAD,)), Row(False)])
    assert "| With any finding | 1/1 " in page and "| With a Warning or an Error | 0/1 " in page


def test_a_changed_behaviour_does_not_count_for_a_new_function():
    rows = [Row(True, 4, 1, run_marks=marks) for marks in ((CHANGE,), (CHANGE, LEAD))]
    page = sections.planted(["a", "b"], rows)
    assert "separating input | 2/2 " in page and "question on the bug's line | 1/2 " in page
