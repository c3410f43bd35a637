"""The stress job, on scripted answers in the real sandbox, and on the real model."""

import pytest

from falter import targets
from falter.errors import Cancelled, FalterError
from falter.evidence.queue import RequestQueue
from falter.models.backend import Monitor, Prompt, Request
from falter.operations import own_questions, stress_file
from falter.report.convert import report_results
from falter.verbs.stress import stressable
from falter.verbs.stress.variants import longer_than
from falter_anchors.findings.finding import plain
from falter_anchors.positions import apply_edits
from falter_anchors.syntax.recovery import parse
from tests.projects import project_with
from tests.verbs.stress.swayed import LOOP, STUB, Swayed, stressed, when

RUN = {"evidence": "execution"}
LAST = "return xs[-1]"


def marked(written, source):
    text = written.edit.apply(source.encode())
    return [
        (each.code, each.span.of(text).decode(), [r.span.of(text).decode() for r in each.related])
        for each in written.assessment.findings
        if each.code != "open-question"
    ]


def test_a_change_of_behaviour_marks_the_anchor_and_links_the_word():
    result = stressed(when("biggest", LAST), count=2, **RUN)
    assert marked(result, STUB) == [("fragile-wording", "for x in xs", ["largest"])]
    _, finding = result.assessment.findings
    assert (finding.severity, finding.anchor) == ("warning", "loop")
    assert plain(finding.reason).startswith(
        "With `biggest` for `largest`, this loop becomes `return xs[-1]`, and `f(["
    )
    xs = eval(result.stress.question.call.code[1:])
    assert len(xs) == 2 and finding.message.endswith(f"gives `{xs[-1]}`, not `{max(xs)}`.")
    assert b'"""The biggest."""' in apply_edits(STUB.encode(), finding.rewording)


def test_where_few_rewordings_change_anything_there_is_at_most_a_note():
    assert stressed(when("biggest", LAST)).assessment.findings == ()
    result = stressed(when("biggest", LAST), **RUN)
    assert 0 < result.stress.verdicts.count("differs") < 4
    _, finding = result.assessment.findings
    assert (finding.code, finding.severity) == ("fragile-wording", "information")


@pytest.mark.parametrize("guard", ["if not xs:\n        return 0\n    ", "xs = list(xs)\n    "])
@pytest.mark.parametrize("is_new", [True, False])
def test_the_line_that_changed_the_result_is_blamed_and_no_harmless_one(guard, is_new):
    usual, other = guard * (not is_new) + LOOP, guard * is_new + LOOP.replace("xs[0]", "0")
    result = stressed(when("biggest", other, usual), count=1, **RUN)
    (finding,) = (each for each in result.assessment.findings if each.code == "fragile-wording")
    assert "`best = 0`" in finding.message and "`f([-1])` gives `0`" in finding.message
    assert finding.fixes[0].edit.text.strip() == other.encode()


def test_in_the_users_own_stub_the_finding_sits_on_the_word():
    result = stressed(when("biggest", LAST), count=1, fills_stub=False)
    assert result.edit.apply(STUB.encode()) == STUB.encode()
    assert marked(result, STUB) == [("deformed-anchor", "largest", ["largest"])]
    (finding,) = result.assessment.findings
    assert finding.severity == "information" and "the model's `for x in xs`" in finding.message


@pytest.mark.parametrize(
    ("own", "place"),
    [
        (LOOP.replace("best", "top"), "for x in xs"),
        (LOOP.replace("max(best, x)", "max(x, best)"), "for x in xs"),
        (LOOP.replace("max", "min"), "largest"),
        ("return max(xs)", "largest"),
    ],
)
def test_the_users_code_is_marked_only_where_the_finding_is_true_of_it(own, place):
    source = f"{STUB}    {own}\n"
    result = stressed(when("biggest", LAST), source, count=1, **RUN)
    assert result.edit.apply(source.encode()).decode() == source
    assert marked(result, source) == [("fragile-wording", place, ["largest"])]
    notes = " ".join(map(plain, result.assessment.findings[-1].evidence))
    assert ("your code is neither. Yours gives" in notes) == ("top" not in own)


def test_variants_that_behave_alike_raise_nothing():
    result = stressed(when("biggest", "return sorted(xs)[-1]"), count=1, **RUN)
    assert [each.verdict for each in result.stress.rewordings] == ["alike"]
    assert result.assessment.findings == () and result.stress.question is None


def test_without_consent_nothing_is_run_and_other_names_raise_nothing(monkeypatch):
    monkeypatch.setattr("falter.sandbox.box.Sandbox.run", None)
    renamed = LOOP.replace("xs", "items").replace("best", "xs")
    result = stressed(when("(items", renamed))
    assert len(result.stress.rewordings) == 8 and {
        each.verdict for each in result.stress.rewordings
    } == {"same"}
    assert result.assessment.findings == ()


def test_a_renamed_parameter_still_takes_its_keyword():
    source = STUB.replace("xs:", "*, xs:").replace("The largest.", "")
    result = stressed(when("items", "return max(items)"), source, **RUN)
    assert [(e.perturbation.operator, e.verdict) for e in result.stress.rewordings] == [
        ("rename", "alike")
    ]


def test_code_that_cannot_be_run_gets_the_lesser_finding():
    usual = "import absent_package\n    return absent_package.top(xs)"
    assessment = stressed(when("biggest", LAST, usual), count=1, **RUN).assessment
    assert [each.code for each in assessment.findings] == ["deformed-anchor"]
    assert "absent_package" in assessment.not_run


@pytest.mark.parametrize("needed", [1, 2])
def test_a_change_is_narrowed_to_the_fewest_words(needed):
    source = STUB.replace("The largest.", " ".join(f"#{n} the largest." for n in range(60)))
    first = stressed(when("biggest", LAST), source, count=1).stress.rewordings[0].perturbation
    assert len(first.changes) == 6
    wanted = first.changes[1::3][:needed]
    cues = [source[each.span.start - 8 : each.span.start] + "biggest" for each in wanted]
    model = Swayed(lambda prompt: LAST if all(each in prompt for each in cues) else LOOP)
    result = stressed(model, source, count=1)
    (finding,) = result.assessment.findings
    assert [each.span for each in finding.related] == [each.span for each in wanted]
    assert [each.is_narrowed for each in result.stress.rewordings] == [False, True]


def test_a_paraphrase_is_a_variant_if_it_keeps_the_meaning():
    source = STUB.replace("The largest", "Find the largest element")
    for words, count in (("Return the biggest item.", 1), ("Find the smallest element.", 0)):
        result = stressed(Swayed(lambda prompt: LOOP, words), source)
        operators = [each.perturbation.operator for each in result.stress.rewordings]
        assert (len(operators), operators.count("paraphrase")) == (8, count)
        assert ("paraphrase" in result.stress.left_out) == (not count)


def test_a_version_that_fails_an_example_needs_no_question():
    source = STUB.replace(".", ". f([2, 1]) => 2")
    result = stressed(when("biggest", LAST), source, count=1, **RUN)
    (finding,) = result.assessment.findings
    assert (finding.severity, finding.fixes, result.stress.question) == ("information", (), None)


def test_reasoning_is_compared_too():
    (variant,) = stressed(when("biggest", LAST), count=1, mode="reasoning").stress.rewordings
    assert (variant.reasoning_deformation, variant.deformation) == ("branching", "simplification")
    assert ("appeared", "sort") in [(each.how, each.after) for each in variant.reasoning_shifts]


def test_a_long_files_context_is_the_same_for_every_variant():
    source = "".join(f"def g{n}(a):\n    return a\n" for n in range(120))
    source += "def user(xs):\n    return f(xs)\n" + STUB  # which gives the name away
    result = stressed(model := when("biggest", LAST), source, **RUN)
    assert (
        len({each.instruction for each in model.prompts}) == 1
        and "rename" in result.stress.left_out
    )
    assert marked(result, source)[0][2] == ["largest"]


def test_a_docstring_on_the_line_of_the_head_is_followed_where_it_moves():
    source = 'def f(xs): "The largest."\r\n'
    for fills_stub in (True, False):
        result = stressed(when("biggest", LAST), source, count=1, fills_stub=fills_stub)
        assert marked(result, source)[0][2] == ["largest"]


@pytest.mark.parametrize(
    "source",
    [
        "def f(xs: list[int]):\n",
        "def f(xs: list[int]): return xs[0]",
        "def f(xs: list[int]):\n    return xs +* 2\n",
        "class A:\n    @staticmethod\n    def f(xs: list[int]):\n        return [xs]\n",
    ],
)
def test_without_a_docstring_a_renaming_still_applies(source):
    inner = "\n        " if source.startswith("class") else "\n    "
    model = when("items", "return items[-1]", LOOP.replace("\n    ", inner))
    result = stressed(model, source, fills_stub=False, **RUN)
    assert [r for _, _, r in marked(result, source) if r] == [["xs"]]
    assert next(iter(result.stress.left_out.values())) == "there is no docstring"
    assert result.stress.question


def test_a_finding_can_be_silenced():
    source = STUB.replace("):", "):  # falter: ignore[deformed-anchor]")
    assert stressed(when("biggest", LAST), source, count=1).assessment.findings == ()


def test_a_silenced_finding_takes_no_others_place():
    def lines_marked(body):
        source = f"{STUB}    {body}\n"
        (finding,) = stressed(model, source, count=2).assessment.findings
        return source.encode()[: finding.span.start].count(b"\n")

    def answer(prompt):
        if "biggest" in prompt:
            return LOOP.replace("in xs", "in xs[1:]")
        return LOOP.replace("return best", "return [best]") if "items" in prompt else LOOP

    model, lines = Swayed(answer), LOOP.split("\n")
    first = lines_marked(LOOP)
    lines[first - STUB.count("\n")] += "  # falter: ignore"
    assert lines_marked("\n".join(lines)) != first


def test_what_cannot_be_stressed_says_why():
    assert stressed(when("", LOOP), "def f(): ...").skipped.startswith(
        "There is nothing to reword: there is no docstring, and no parameter can be renamed"
    )
    cut = stressed(when("", LOOP), max_tokens=5)
    assert "Raise max_tokens" in cut.skipped
    with pytest.raises(FalterError, match="this is JavaScript"):
        stressable(parse(b"function f() {}", targets.language_of("a.js")))


def on_file(path, model, line=None, monitor=None, **settings):
    return stress_file(project_with(model, monitor, **settings), path, line, count=1)


def test_answers_go_into_the_users_text_and_the_models_code_does_not(tmp_path):
    source = "\n\n".join([STUB, "def bare(): ...\n", STUB.replace("f(", "g(")])
    (path := tmp_path / "a.py").write_text(source)
    result = on_file(path, when("biggest", LAST), **RUN)
    (file,) = report_results(result).files
    assert [(e.name, bool(e.stress)) for e in file.functions] == [("f", 1), ("bare", 0), ("g", 1)]
    assert path.read_text() == source and file.text.count("for x in xs") == 2
    last = file.functions[2]
    assert file.text.split("\n")[last.findings[-1].line - 1] == "    for x in xs:"
    question, (_, asked) = last.stress.question, own_questions(result)
    doctest = f'.\n\n    >>> {question.call}\n    {question.answers[1].result}\n    """\n'
    answered = asked.fixes[1].edit.apply(source.encode()).decode()
    assert answered == source.removesuffix('."""\n') + doctest


def test_bad_targets_are_refused_before_a_model_is_loaded(tmp_path):
    (path := tmp_path / "a.py").write_text(f"x = 1\n{STUB}")
    with pytest.raises(FalterError, match=r"Line 1 is not in a function.*at line 2"):
        on_file(path, None, 1)
    path.write_text("from typing import overload\n@overload\ndef f(x): ...\n")
    with pytest.raises(FalterError, match="no function to stress"):
        on_file(path, None)


@pytest.mark.parametrize("patience", [0, 30, 60])
def test_cancelling_leaves_the_file_as_it_was(tmp_path, patience):
    class Impatient(Monitor):
        left = patience

        def checkpoint(self):
            self.left -= 1
            if self.left < 0:
                raise Cancelled

    (path := tmp_path / "a.py").write_text(STUB)
    with pytest.raises(Cancelled):
        on_file(path, when("", LOOP), monitor=Impatient(), **RUN)
    assert path.read_text() == STUB


def test_a_variant_that_runs_on_is_cut_off(engine):
    queue, traces = RequestQueue(engine, Monitor()), []
    queue.submit(Request(Prompt("1, 2, 3, 4,"), 400), traces.append, longer_than(lambda: 2))
    queue.run("")
    assert (len(traces[0].steps), traces[0].stop) == (37, "length")


def test_what_follows_from_an_answer_goes_before_what_waits(engine, monkeypatch):
    monkeypatch.setattr("falter.models.local.engine.MOST_ROWS", 1)
    queue, order = RequestQueue(engine, Monitor()), []

    def submit(name, *following):
        def then(trace):
            order.append(name)
            for each in following:
                submit(each)

        queue.submit(Request(Prompt("1, 2,"), 1), then)

    submit("plan", "code", "more code")
    submit("other")
    queue.run("")
    assert order == ["plan", "code", "more code", "other"]


def test_the_real_model_writes_each_variant_as_it_would_alone(engine):
    source = 'def add(x, y):\n    """Return the sum of x and y."""\n'
    result = stressed(engine, source, count=3, max_tokens=20)
    assert result.edit.text.strip() == b"return x + y" and result.calibrated
    variant = result.stress.rewordings[0]
    reworded = variant.perturbation.apply(source.encode()).decode()
    alone = stressed(engine, reworded, count=1, max_tokens=20)
    assert alone.stress.clean == variant.contrast.listing != result.stress.clean
