"""Which value is asked about, in what code, and what the truth is."""

import pytest

from falter.errors import FalterError
from falter.evidence.job import Job
from falter.models.backend import Monitor
from falter.settings import Settings
from falter.verbs.inspect.asking import make_question
from falter_anchors.syntax.recovery import parse

TOTAL = '''\
LIMIT, OTHER = 3, 4
UNUSED = 5

def total(xs: list[int]) -> int:
    """
    >>> total([1, 2, 4])
    6
    """
    even = 0
    for x in xs:
        if x % 2 == 0:
            even += x  # loop
    small = [x for x in xs if x < LIMIT]  # list
    return even  # return
'''


def ask(source, evidence="execution"):
    """At the mark `|`, or at the start of the last line."""
    source = source.rstrip("\n")
    before, mark, after = source.partition("|")
    offset = len(before.encode()) if mark else source.encode().rfind(b"\n") + 1
    syntax = parse((before + after).encode())
    with Job(None, Settings(evidence=evidence), Monitor(), syntax) as job:
        return make_question(job, offset)


def at(source, word):
    lines = [f"|{line}" if line.endswith(word) else line for line in source.split("\n")]
    return ask("\n".join(lines))


def test_the_model_sees_only_what_the_value_depends_on():
    question = at(TOTAL, "# list")
    code, variable = question.asked
    assert (question.digit, question.truth, variable) == ("length", 2, "n")
    assert code.endswith("    return small\nresult = total([1, 2, 4])\nn = len(result)")
    assert "LIMIT" in code and not any(word in code for word in ("UNUSED", ">>>", "#", "falter"))


def test_a_value_in_a_loop_is_the_one_after_it():
    question = at(TOTAL, "# loop")
    assert question.truth == 6 and question.excerpt.is_after_loop
    assert "small" not in question.asked[0]


@pytest.mark.parametrize(
    ("source", "digit", "truth"),
    [
        ("a = 6\nb = a * 7", "last digit", 2),
        ("a = -3", "last digit", 3),
        ("a = 'x' * 13", "last digit of the length", 3),
        ("a = 2 > 1", "truth value", 1),
        ("xs = [1]\nxs.append(2)", "length", 2),
        ("def fill(xs):\n    xs += [1, 2]\nys = []\nfill(ys)\nn = len(ys)", "value", 2),
        ("é = 1\né, |b = 2, 5", "value", 5),
        ("a = 4\nb = 1 + |a", "value", 4),
        ("xs, t = [7, 8, 9], 0\nwhile xs:\n    t += xs.|pop()", "value", 7),
        ("if __name__ == '__main__':\n    a = 3\n|    print('a', a + 1)\n    a = 9", "value", 4),
        (
            "def f(n):\n    if n < 2: return 1\n|    r = f(n - 1)\n    return n * r\nf(4)",
            "value",
            6,
        ),
        ("def f(n):\n    if n > 5:\n|        return 2\n    return 1\nf(1)\nf(8)", "value", 2),
        ("class A:\n    k = 3\n    def m(self):\n        v = self.k + 1", "value", 4),
    ],
)
def test_the_truth_comes_from_running_the_code(source, digit, truth):
    question = ask(source)
    assert (question.digit, question.truth) == (digit, truth)


@pytest.mark.parametrize(
    ("source", "digit"),
    [
        ("a = [1, 2]\nb = a", "length"),
        ("def f(s: str):\n    t = s + s", "length"),
        ("def f(n: int) -> bool:\n    return g(n)", "truth value"),
        ("def f(s: str):\n    ok = s.isdigit()", "truth value"),
        ("def f(s: str):\n    t = s.title()", "length"),
        ("a = mystery()", "value"),
    ],
)
def test_without_consent_nothing_runs_and_the_digit_is_guessed(source, digit, monkeypatch):
    monkeypatch.setattr("falter.sandbox.box.Sandbox.run", None)
    question = ask(source, "agreement")
    assert (question.digit, question.truth) == (digit, None)
    assert "nothing was run" in question.why_unknown


@pytest.mark.parametrize(
    ("source", "reason"),
    [("a = 1 // 0", "ZeroDivisionError"), ("if False:\n    a = 1", "does not reach line 2")],
)
def test_code_that_gives_no_value_is_asked_about_without_a_truth(source, reason):
    question = ask(source)
    assert question.truth is None and reason in question.why_unknown


@pytest.mark.parametrize(
    ("source", "evidence", "reason"),
    [
        ("a = 1\nimport os", "trace", "line 2: it binds and returns nothing"),
        ("a = 1\n# note", "trace", "binds and returns nothing"),
        ("a = (", "trace", "does not parse"),
        ("a = 1 / 3", "trace", "no digit can be derived"),
        ("a = abs(0.5)", "execution", "from a `float`"),
        ("def f():\n    yield 1\n    a = 1", "trace", "generator"),
        ("async def f():\n    a = 1", "trace", "async function"),
        ("def f():\n    def g():\n        a = 1", "trace", "`g` cannot be called from outside"),
        ("class A:\n    a = 1", "trace", "class's body"),
    ],
)
def test_a_value_that_cannot_be_asked_about_says_why(source, evidence, reason):
    with pytest.raises(FalterError, match=f"cannot ask about the value .*{reason}"):
        ask(source, evidence)


@pytest.mark.parametrize(
    ("source", "truth"),
    [
        ("a = [1]\nb = a\nb.append(2)\nn = len(a)", 2),
        ("def g(v):\n    v.append(1)\n    return 5\nxs = []\nr = g(xs)\nn = len(xs)", 1),
        ("def f(xs):\n    for x in xs:\n        |y = x + 1\n        if y: return 7\nf([1, 2])", 2),
        ("best = 0\nfor v in [1, 6, 2]:\n    if v > 5:\n        |best = v", 6),
    ],
)
def test_the_truth_survives_aliases_calls_and_early_returns(source, truth):
    assert ask(source).truth == truth


def test_a_line_in_a_loop_that_never_runs_is_not_reached():
    question = ask("best = 0\nfor v in [1, 2]:\n    if v > 5:\n        |best = v")
    assert question.truth is None and "does not reach line 4" in question.why_unknown


@pytest.mark.parametrize(
    "source", ['if __name__ == "__main__":\n    pass\nelse:\n    x = 1', "x = 1" + "+1" * 400]
)
def test_odd_code_gets_a_message(source):
    with pytest.raises(FalterError, match="line"):
        ask(source)
