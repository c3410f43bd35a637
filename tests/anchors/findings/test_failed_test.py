from falter_anchors.behaviour import Assertion, Call, Outcome, ProjectTest
from falter_anchors.evidence import Behaviour, Trial
from falter_anchors.findings.finding import plain
from tests.anchors.findings.cases import marked, raised, value

CHECK = "assert f(xs, 1) == wanted"


def after(*outcomes):
    tests = (ProjectTest(f"tests/a.py::TestF::test_f[{n}]", 4) for n in range(len(outcomes)))
    return marked(Trial(tuple(Call(e.id, test=e) for e in tests), (), Behaviour(outcomes, ())))


def test_long_values_are_shown_where_they_differ():
    values = (f"[{'0, ' * 40}{last}]" for last in (1, 2))
    failure = value("", meets=False, assertion=Assertion(CHECK, 6, *values))
    ((text, finding),) = after(value("", meets=True), failure).items()
    assert (text, finding.code, finding.severity) == ("return first + n", "failed-test", "error")
    assert plain(finding.reason) == (
        f"`test_f[1]` fails at `{CHECK}`: it got `…0, 0, 0, 0, 0, 1]`, "
        "and expected `…0, 0, 0, 0, 0, 2]`."
    )
    assert "The test is at `tests/a.py:7`." in map(plain, finding.evidence)


def test_an_exception_marks_the_line_that_raised():
    found = after(raised("IndexError", meets=False, assertion=Assertion(CHECK, 6)))
    assert plain(found["first = xs[0]"].reason) == f"`test_f[0]` raises `IndexError` at `{CHECK}`."


def test_a_test_that_was_stopped_is_only_a_warning():
    (finding,) = after(Outcome("stopped", "it ran out of time", "", meets=False)).values()
    assert finding.severity == "warning"


def test_tests_that_pass_or_need_the_outside_are_silent():
    assert after(value("", meets=True), Outcome("blocked", "it needs the network", "")) == {}
