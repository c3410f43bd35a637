import pytest

from falter.errors import FalterError
from falter.evidence.strategies.solving import MOST_TURNS, solve
from falter.evidence.strategies.topics import CALLS, Example, Subtask, Topic
from falter.models.backend import Monitor
from falter.studies.strategies.topics import ARITHMETIC, NAMES
from tests.evidence.strategies.scripts import Scripted

QUESTION = "What is six sevens?"


@pytest.fixture
def solved(box):
    def run(strategy, *turns, **options):
        run.model = Scripted({QUESTION: turns}, **options)
        ((_, solution),) = solve(run.model, strategy, ARITHMETIC, [QUESTION], Monitor(), box)
        return solution

    return run


def step(code):
    return f" Work.\n```python\n{code}\n```\nOutput: made up\n"


@pytest.mark.parametrize("example", [*ARITHMETIC.examples, *CALLS.examples])
@pytest.mark.parametrize("strategy", NAMES)
def test_every_worked_example_is_true_and_can_be_read_back(solved, example, strategy):
    text, turns = example.solution(strategy), []
    while "\nOutput: " in text:
        turn, _, rest = text.partition("\nOutput: ")
        turns, text = [*turns, turn], rest.partition("\n")[2]
    solution = solved(strategy, *turns, text)
    assert (solution.answer, solution.text) == (
        example.subtasks[-1].output,
        example.solution(strategy),
    )


def test_a_run_ends_at_its_answer(solved):
    solution = solved("cot", " 6 * 7 = 42.\nAnswer: 42\n\nQuestion: And 9 more?\nAnswer: 51")
    assert solution.answer == "42" and "9 more" not in solution.text
    assert solved("direct", " 42\nor 43").answer == "42"


def test_reasoning_without_an_answer_is_asked_for_one(solved):
    assert solved("cot", " It is 42.\n\nQuestion: Next", " 42").text == " It is 42.\nAnswer: 42"


def test_a_run_that_is_cut_off_has_no_answer(solved):
    solution = solved("cot", " 1" * 500)
    assert (solution.answer, solution.failure) == ("", "it ran out of tokens")


@pytest.mark.parametrize(
    ("code", "answer", "failure"),
    [
        ("print('so')\nprint(6 * 7)", "42", ""),
        ("print(42)\n1 / 0", "", "ZeroDivisionError"),
        ("x = 42", "", "it printed nothing"),
        ("print(", "", "SyntaxError"),
    ],
)
def test_a_program_answers_with_its_last_line(solved, code, answer, failure):
    solution = solved("pal", f"{code}\n```\nThat prints 7.")
    assert solution.answer == answer and failure in solution.failure


def test_steps_see_real_output_and_earlier_names_and_may_mend_an_error(solved):
    turns = step("a = 6\nprint(a)"), step("print(b)"), step("print(a * 7)"), "Answer: 42\n"
    solution = solved("sbsc", *turns)
    assert solution.answer == "42" and "made up" not in solution.text
    assert [line for line in solution.text.split("\n") if line.startswith("Output")] == [
        "Output: 6",
        "Output: NameError: name 'b' is not defined",
        "Output: 42",
    ]


def test_an_answer_after_a_crash_does_not_count(solved):
    assert solved("sbsc", step("print(b)"), "Answer: 42\n").answer == ""


def test_steps_end_at_the_limit_or_at_a_repeat(solved):
    endless = [step(f"print({n})") for n in range(MOST_TURNS)]
    assert solved("sbsc", *endless, " 7").text.endswith("Output: 7\nAnswer: 7")
    assert solved("sbsc", endless[1], endless[1], " 1").answer == "1"


def test_questions_share_batches_and_keep_their_places(box):
    turns = {
        "first?": [step("print(1)"), step("print(2)"), "Answer: 2"],
        "second?": [step("print(3)"), "Answer: 3"],
    }
    model = Scripted(turns)
    found = dict(solve(model, "sbsc", ARITHMETIC, list(turns), Monitor(), box))
    assert {n: each.answer for n, each in found.items()} == {0: "2", 1: "3"}
    assert list(map(len, model.batches)) == [2, 2, 1]


def test_a_base_model_gets_the_instruction_as_text(solved):
    solved("direct", " 42", style="base")
    ((prompt,),) = solved.model.batches
    assert prompt.instruction is None and prompt.text.startswith("Answer each question")


def test_a_question_that_does_not_fit_is_not_asked(solved):
    assert "too long" in solved("cot", window=50).failure and not solved.model.batches


def test_no_program_runs_without_a_sandbox():
    with pytest.raises(FalterError, match="runs code"):
        list(solve(Scripted({}), "pal", ARITHMETIC, [QUESTION], Monitor()))


@pytest.mark.parametrize("strategy", NAMES)
def test_a_real_model_follows_each_format(engine, box, strategy):
    add = Subtask("Add.", "total = 1 + 4", "total", "5")
    sums = Topic("sums", (Example("What is 1 + 4?", "1 + 4 = 5.", (add,)),))
    ((_, solution),) = solve(engine, strategy, sums, ["What is 2 + 2?"], Monitor(), box)
    assert solution.answer == "4", solution
