from falter_anchors.behaviour import Outcome
from tests.anchors.findings.cases import CODE, LAST, marked, raised, trial, value

CRASH = raised("IndexError")


def test_a_crash_in_a_risky_function_marks_the_line_that_raised():
    ((text, finding),) = marked(trial(crash=CRASH), warns=True).items()
    assert (text, finding.code, finding.severity) == ("first = xs[0]", "crash", "warning")
    assert finding.message == "This code crashes. `f([], 1)` raises `IndexError`."


def test_one_exception_on_a_made_up_input_is_silent():
    assert marked(trial(crash=CRASH)) == {}


def test_code_that_had_to_be_stopped_is_noted_whatever_its_risk():
    finding = marked(trial(crash=Outcome("stopped", "too slow", "", line=LAST)))["return first + n"]
    assert (finding.severity, finding.title) == ("information", "This code does not return")


def test_it_gives_way_to_a_failed_example_unless_that_is_silenced():
    both = trial(("f([1], 1)", "3", value("2", meets=False)), crash=CRASH)
    assert [each.code for each in marked(both, warns=True).values()] == ["failed-example"]
    silenced = marked(both, code=f"{CODE}  # falter: ignore[failed-example]", warns=True)
    assert [each.code for each in silenced.values()] == ["crash"]
