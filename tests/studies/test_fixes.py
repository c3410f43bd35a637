from falter.studies.fixes import Fixed, describe, fit

LINES = [{"long": 0, "late": 0}, {"long": 1, "late": 0}, {"long": 0, "late": 1}]


def cases(project, changed):
    return [Fixed(project, LINES, [n == changed for n in range(3)])] * 20


def test_the_fit_favours_the_form_that_fixes_change():
    weights = fit(cases("a", 1))
    assert weights["long"] > 0 > weights["late"]


def test_a_project_is_judged_by_the_others_alone():
    assert "the bug | 40/40 " in describe(cases("a", 1) + cases("b", 1))
    assert "the bug | 0/40 " in describe(cases("a", 1) + cases("b", 2))
