from falter_anchors.behaviour import Outcome
from falter_anchors.findings.finding import plain
from tests.anchors.findings.cases import marked, raised, trial, value

PASSES = ("f([1], 1)", "2", value("2", meets=True))


def test_the_shortest_failing_example_is_shown_on_the_likeliest_line():
    longer = ("f([1, 2, 3], 1)", "7", value("2", meets=False))
    found = marked(trial(PASSES, longer, ("f([1], 2)", "2", value("3", meets=False))))
    ((text, finding),) = found.items()
    assert (text, finding.code, finding.severity) == ("return first + n", "failed-example", "error")
    assert finding.message == "An example fails. `f([1], 2)` gives `3`, but the docstring says `2`."
    assert plain(finding.evidence[-1]) == "2 of 3 examples fail."


def test_an_example_that_raises_marks_the_line_that_raised():
    assert [*marked(trial(("f([], 1)", "1", raised("IndexError", meets=False))))] == [
        "first = xs[0]"
    ]


def test_examples_that_pass_or_are_only_slow_are_silent():
    slow = ("f([1], 9)", "10", Outcome("stopped", "too slow", "", meets=False))
    assert marked(trial(PASSES, slow)) == {}
