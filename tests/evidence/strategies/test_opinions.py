import pytest

from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.runner import VersionRunner
from falter.evidence.strategies.opinions import agrees, with_opinions, worth_asking
from falter.models.backend import Monitor
from falter.settings import Settings
from falter_anchors.behaviour import Outcome
from falter_anchors.evidence import Evidence
from tests.evidence.strategies.scripts import Scripted
from tests.scripted import assessed, body

HEAD = 'def f(xs: list[int]):\n    """Count the items."""\n'


@pytest.fixture
def second():
    def run(code, model, strategy="direct", head=HEAD):
        run.draft = draft = body(code, head, "secret = 1\n")
        settings = Settings(evidence="execution", second_opinion=strategy)
        with Job(model, settings, Monitor(), draft.syntax) as job:
            run.evidence = evidence = VersionRunner.of(job, draft).try_out(Evidence())
            run.before = assessed(draft, evidence)
            return assessed(draft, with_opinions(job, draft, evidence))

    return run


def saying(text):
    return Scripted({"f(": [text, text]})


@pytest.mark.parametrize(
    ("answer", "shown", "verdict"),
    [
        ("45.0", "45", True),
        ('"a b".', "'a b'", True),
        ("a b", "'a b'", True),
        ("true", "True", True),
        ("{2:1, 1:0}", "{1: 0, 2: 1}", True),
        ("3.14", "3.14159", True),
        ("[1, 2]", "yields [1, 2]", True),
        ("3.15", "3.14159", False),
        ("[2, 1]", "[1, 2]", False),
        ("False", "0.5", False),
        ("(1, 2)", "[1, 2]", None),
        ("...", "3", None),
        ("about three or so", "3", None),
        ("len('ab')", "3", None),
        ("", "3", None),
        ("3", "Point(x=3)", None),
        ("[1]", "None, argument 1 becomes [1]", None),
    ],
)
def test_answers_are_compared_by_value(answer, shown, verdict):
    assert agrees(answer, Outcome("value", shown, shown)) is verdict


@pytest.mark.parametrize(("strategy", "text"), [("direct", " 99"), ("pal", "print(9 * 11)\n```")])
def test_another_answer_is_noted_on_the_line_that_returned(second, strategy, text):
    model = saying(text)
    assessment = second("return len(xs)", model, strategy)
    (finding,) = assessment.findings
    assert (finding.code, finding.severity) == ("second-opinion", "information")
    assert finding.span.of(second.draft.source) == b"return len(xs)"
    assert finding.message.endswith("and from the docstring the model expects `99`.")
    assert (assessment.risk, assessment.lines) == (second.before.risk, second.before.lines)
    (batch,) = model.batches
    assert all("Count the items" in each.text and "secret" not in each.text for each in batch)


def test_agreement_prose_and_an_ignore_comment_are_silent(second):
    assert second("return 7", saying(" 7.0")).findings == ()
    assert second("return 7", saying(" it depends")).findings == ()
    assert second("return 7  # falter: ignore[second-opinion]", saying(" 8")).findings == ()


def test_a_seen_failure_comes_first_and_examples_are_not_asked_again(second):
    head = HEAD.replace("items.", "items: f([4, 5]) => 2")
    (finding,) = second("return 7", saying(" 8"), head=head).findings
    assert finding.code == "failed-example"
    trial = second.evidence.trial
    asked = [trial.inputs[n].call.code for n in worth_asking(second.draft, trial)]
    assert len(asked) == 2 and "f([4, 5])" not in asked


@pytest.mark.parametrize(
    ("code", "head"), [("return 7", "def f(xs: list[int]):\n"), ("xs.sort()", HEAD)]
)
def test_nothing_is_asked_without_a_docstring_or_a_result(second, code, head):
    model = saying(" 8")
    assert second(code, model, head=head).findings == () and not model.batches


def test_a_failing_model_does_not_cost_the_code(second):
    class Gone(Scripted):
        def stream(self, supply, monitor):
            raise FalterError("The server is gone.")

    assert "The server is gone" in second("return 7", Gone({})).not_compared
