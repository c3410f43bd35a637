"""The execution tier, on scripted traces and in the real sandbox."""

import pytest

from falter import targets
from falter.evidence.runner import VersionRunner
from falter_anchors.evidence import Evidence, Version
from falter_anchors.findings.finding import plain
from falter_anchors.risk.estimate import FUNCTION, LINE, measure_features
from falter_anchors.risk.features import usable
from falter_anchors.syntax.recovery import parse
from falter_anchors.trace.doubt import find_doubts
from falter_anchors.trace.draft import make_draft
from tests.scripted import assessed, body, task_of, trace

OPENING = "count = len(xs)\n"


@pytest.fixture
def tried(box):
    def run(code, branch=None, doc="Doc.", samples=(), sensitivity="balanced"):
        head = f'def f(xs: list[int]):\n    """{doc}"""\n'
        draft = body(code, head, OPENING)
        versions = [Version(body(each, head, OPENING)) for each in samples]
        versions += [Version(body(branch, head, OPENING), *find_doubts(draft))] if branch else []
        evidence = VersionRunner(draft, box).try_out(Evidence(tuple(versions)))
        run.features = measure_features(draft, evidence)
        run.marked = lambda finding: finding.span.of(draft.source).decode()
        return assessed(draft, evidence, sensitivity)

    return run


@pytest.mark.parametrize("doc", ["\n    >>> f([1, 2])\n    3\n    ", "f([1, 2]) => 3"])
def test_a_failed_example_is_an_error_at_any_sensitivity(tried, doc):
    (finding,) = tried("return max(xs)", doc=doc, sensitivity="quiet").findings
    assert (finding.code, finding.severity) == ("failed-example", "error")
    assert finding.message == "An example fails. `f([1, 2])` gives `2`, but the docstring says `3`."
    assert tried("return sum(xs)", doc=doc).findings == ()


def test_an_example_that_raises_marks_the_line_that_raised(tried):
    (finding,) = tried("last = xs[count]\nreturn last", doc="f([1, 2]) => 2").findings
    assert tried.marked(finding) == "last = xs[count]" and "raises `IndexError" in finding.message


def test_a_branch_that_passes_the_example_is_named(tried):
    (finding,) = tried("return« max| sum»(xs)", "return sum(xs)", "f([1, 2]) => 3").findings
    assert tried.marked(finding) == "max"
    assert plain(finding.evidence[0]) == (
        "The model nearly wrote `sum` instead of `max`. That version passes the examples."
    )


def test_a_spike_whose_branch_differs_gets_the_smallest_input_that_shows_it(tried):
    code = "return [x for x in xs if x« >| >=» 0]"
    (finding,) = tried(code, "return [x for x in xs if x >= 0]").findings
    assert finding.code == "instability-spike"
    assert (
        plain(finding.evidence[0]) == "On `f([0])` this version gives `[]`; the other gives `[0]`."
    )


def test_a_spike_whose_branch_behaves_alike_is_withdrawn(tried):
    assert tried("return count« ==| <» 0").findings
    assert tried("return count« ==| <» 0", "return count < 1").findings == ()


def test_a_line_of_the_users_own_that_raises_is_the_one_marked(box):
    source = b'def f(xs):\n    """f([1]) => 1"""\n    last = xs[9]\n    return 0\n'
    draft = make_draft(targets.require_rest(parse(source), len(source) - 2), trace("return last"))
    (finding,) = assessed(draft, VersionRunner(draft, box).try_out(Evidence())).findings
    assert finding.span.of(draft.source) == b"last = xs[9]"


def test_code_for_one_comment_is_not_blamed_for_its_unfinished_function(box):
    source = 'def f(x):\n    """f(2) => 5"""\n    x = int(x)\n    # Double x.\n\n    # Add one.\n'
    draft = make_draft(task_of(source, "# Double"), trace("y = x * 2"))
    assessment = assessed(draft, VersionRunner(draft, box).try_out(Evidence()))
    assert assessment.findings == () and "may not be written yet" in assessment.not_run


def test_a_crash_is_shrunk_and_is_no_error(tried):
    assert tried("return xs[count]").findings == ()  # the risk is low, and the input was made up
    (finding,) = tried("total = 1« +| -» count\nreturn xs[total]").findings
    assert (finding.code, finding.severity) == ("crash", "warning")
    assert tried.marked(finding) == "return xs[total]"
    assert "`f([0])` raises `IndexError" in finding.message


def test_an_exception_on_purpose_is_no_crash(tried):
    tried("if count > 1:\n    raise ValueError(count)\nreturn xs")
    assert tried.features[0]["crashes"] == 0


def test_code_that_has_to_be_stopped_is_reported(tried):
    (finding,) = tried("while True:\n    count += 1").findings
    assert finding.message.startswith("This code does not return. `f(")


@pytest.mark.parametrize(
    "code",
    [
        "exit(1)",
        "import sys\nsys.exit('no')",
        "import argparse\nargparse.ArgumentParser().error('no')",
        "import sys\nreturn list(sys.stdin) if count else exit()",
        "import os\nreturn os._exit(1) if count else 0",
        "import getpass\nreturn getpass.getpass() if count else 0",
        "return input() if count else 0",
    ],
)
def test_reading_input_and_exiting_are_no_crash(tried, code):
    assert tried(code).findings == ()
    assert tried.features[0]["crashes"] == tried.features[0]["stopped"] == 0


def test_an_exit_in_place_of_a_promised_value_fails_the_example(tried):
    (finding,) = tried("exit(1)", doc="f([1]) => 1").findings
    assert "raises `SystemExit: 1`" in finding.message


@pytest.mark.parametrize(
    "code",
    [
        "import random\nreturn random.choice(xs)",
        "import no_such_package\nreturn no_such_package.g(xs)",
        "return open('/etc/hostname').read()",
        "return input()",
    ],
)
def test_code_that_cannot_be_run_gives_no_finding(tried, code):
    assessment = tried(code, doc="f([1, 2]) => 3")
    assert assessment.not_run and assessment.findings == () and assessment.tier == "trace"


def test_versions_are_grouped_by_behaviour_and_failing_ones_get_no_vote(tried):
    agreeing, doc = ["return sum(xs)", "return sum(sorted(xs))"], "f([2, 2]) => 4"
    tried("return xs[0] * count", doc=doc, samples=agreeing)
    function, lines = tried.features
    assert function["outvoted"] > 0.5 and [each["better_lacks"] for each in lines] == [0, 1]
    assert set(function) == set(usable(FUNCTION, "execution", has_states=False))
    assert set(lines[0]) == set(usable(LINE, "execution", has_states=False))
    tried("return sum(xs)", doc=doc, samples=["return count", "return len(xs)"])
    assert [tried.features[0][name] for name in ("outvoted", "others_fail")] == [0, 1]
