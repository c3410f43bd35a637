import textwrap

import pytest

from falter_anchors.behaviour import Call
from falter_anchors.calls.examples import find_examples


def examples(docstring: str, head: str = "f(n)", above: str = "") -> list[Call]:
    body = textwrap.indent(textwrap.dedent(docstring), "    ")
    source = f'{above}def {head}:\n    """Does it.\n\n{body}\n    """\n'.encode()
    return find_examples(source, len(above))


def pairs(docstring: str, head: str = "f(n)") -> list[tuple[str, str | None]]:
    return [(each.code, each.expected) for each in examples(docstring, head)]


@pytest.mark.parametrize(
    "text",
    [
        ">>> f(3)\n6",
        ">>> f(3)\n    6",
        ">>> f(3)\n6  # twice three",
        ">>> f(3)\n6\nThat is twice three.",
        ">>> f(3) == 6",
        ">>> f(3) == 6\nTrue",
        ">>> 6 == f(3)",
        ">>> f(3)  # 6",
        ">>> f(3) => 6",
        ">>> f(3)\n# returns 6",
        ">>> assert f(3) == 6",
        "assert f(3) == 6, 'twice'",
        *(f"f(3) {link} 6" for link in ["=", "==", "=>", "==>", "->", "-->", "→", "➞", "⇒"]),
        *(f"f(3) {link} 6" for link in ["returns", "should return", "gives", "is", "must be"]),
        *(f"f(3) {link} 6" for link in ["#", "# =>", "# returns", "# Output:", "#returns"]),
        "f(3), should return 6",
        "f(3) => returns 6",
        "f(3)\n6",
        "f(3)\n  => 6",
        "print(f(3))  # 6",
        "- f(3) -> 6",
        "* f(3) -> 6",
        "2. f(3) -> 6",
        "For example, `f(3)` returns `6`.",
        "Example: f(3) = 6 because 3 is doubled",
        "f(3) = 6 (twice three)",
        "f(3) = 6 # twice three",
        "f(3) = 1 + 2 + 3 = 6",
        "f(3) = 3! = 6",
        "Input: 3\nOutput: 6",
        "Input: n = 3\nOutput: 6\nExplanation: twice three.",
        "Input:\n    n = 3\nOutput:\n    6",
        "Input: n = 3 / Output: 6",
        "For n = 3, the result should be 6.",
        "For n = 3 the output should be 6, since it is doubled.",
        "Given n=3, it returns 6",
        "Examples:\n3 -> 6",
        "The old version gave f(3) == 5. Now f(3) == 6.",
        "Before:\nf(3) == 5\nNow:\nf(3) == 6",
        "Says what was wrong with the old items:\nf(3) == 6",
        "f(3) == 6 because 3 was doubled",
    ],
)
def test_the_forms_that_people_write(text):
    assert pairs(text) == [("f(3)", "6")]


@pytest.mark.parametrize(
    "text",
    [
        "f(n) = f(n-1) + 1",
        "f(3) = f(2) + 1",
        "f(3) = 2 * f(2)",
        "f(3) = 3 + 3",
        "f(3) = 3!",
        "f(2) + f(3) = 10",
        "2 * f(3) = 12",
        "-f(3) = -6",
        "g(f(3)) == 7",
        "max(1, f(3)) == 7",
        "f(f(3)) == 12",
        "other.f(3) -> 6",
        "f(3) != 5",
        "f(3) >= 5",
        "f(3) is not 5",
        "f(3) should not return 5",
        "If f(3) = 5, something is amiss.",
        "It used to be that f(3) == 5",
        "The old version gave f(2) == 5",
        "The old version of this function\ngives f(2) == 5",
        "Old behaviour:\n\n    f(2) == 5\n    f(3) == 7",
        "Wrong:\nassert f(2) == 5",
        "The previous implementation:\nInput: 2\nOutput: 5",
        "In the legacy code, for n = 2, the result should be 5.",
        "It returned f(2) == 5",
        "f(2) returned 5",
        "f(2) was 5",
        "f(2) == 5 in the old version",
        "f(2) == 5, which is wrong",
        "f(2) == 5  # wrong!",
        "f(2) == 5 (before the fix)",
        "It isn't true that f(2) == 5",
        "Other implementations give f(2) == 5",
        "In NumPy, f(2) == 5",
        "f(3) -> 5 or 6",
        "f(3) -> 1,000",
        "f(3) -> 1, 2, 3",
        "f(3) -> 1.73...",
        "f(3) -> 1.7 (approximately)",
        "f(3) -> [1, 2, ...]",
        "f(3) -> 1/2",
        "f(3) -> 50%",
        "f(3) -> 2024-01-03",
        "f(3) returns 2 lists",
        "f(3)  # 3 is odd",
        "f(3) -> int",
        "f(3, 4) -> 6",
        "f() -> 6",
        "f(m=3) -> 6",
        "f(3) -> 6\nf(3) -> 7",
        ">>> f(3)",
        ">>> f(3, 4)\n6",
        ">>> f(3)  # doctest: +SKIP\n6",
        ">>> x = load()  # doctest: +SKIP\n>>> f(x)\n6",
        ">>> f(undefined)\n6",
        ">>> 1 + 1\n2",
        "Input: a whole number\nOutput: 6",
        "Input: m = 3\nOutput: 6",
        "If n = 3, return 6 times the rest.",
        "Digits are mapped so:\n3 -> 6",
    ],
)
def test_what_is_no_promise_is_passed_over(text):
    assert pairs(text) == []


def test_several_examples_share_a_line():
    assert pairs("f(1) = 2, f(2) = 4 and f(3) = 6.") == [(f"f({n})", f"{2 * n}") for n in (1, 2, 3)]


def test_values_may_span_lines_and_hold_anything():
    text = """
        f([1,
           2]) -> [[1],
                   [2]]
        f("a) -> 'b'") -> "c # d"
        f(true) -> false
        f(“é”) → “É”
    """
    assert pairs(text) == [
        ("f([1, 2])", "[[1], [2]]"),
        ("f(\"a) -> 'b'\")", "'c # d'"),
        ("f(True)", "False"),
        ("f('é')", "'É'"),
    ]


def test_named_arguments_are_put_in_the_signature_s_order():
    assert pairs("Input: b = [1], a = 2\nOutput: true", "f(a, b)") == [("f(2, [1])", "True")]
    assert pairs("For a = 1 and b = 2, return 3", "f(a, b=0)") == [("f(1, b=2)", "3")]
    assert pairs("If a = 0, return 1", "f(a, b)") == []


def test_hints_catch_lost_quotes():
    assert pairs("Input: 101\nOutput: 5", "f(bits: str)") == []
    assert pairs("f(5) -> 101", "f(n) -> str") == []
    assert pairs("f(5) -> 2, 1", "f(n) -> tuple[int, int]") == [("f(5)", "(2, 1)")]
    assert pairs('Says "Odd" or "Even".\nf(5) -> Odd') == [("f(5)", "'Odd'")]


def test_a_doctest_carries_the_statements_before_it():
    text = """
        >>> f([2, 1])
        >>> xs = [3,
        ...       1]
        >>> f(xs)
        >>> xs
        [1, 3]
    """
    assert examples(text) == [Call("xs", ("xs = [3,\n      1]", "f(xs)"), "[1, 3]")]


def test_calls_of_a_function_with_state_build_on_each_other():
    found = examples(">>> f()\n1\n>>> f()\n2", "f()")
    assert found == [Call("f()", (), "1"), Call("f()", ("f()",), "2")]


def test_an_exception_can_be_promised():
    traceback = "Traceback (most recent call last):\n  ...\nValueError"
    assert pairs(f">>> f(-1)\n{traceback}: no") == [("f(-1)", f"{traceback}: no")]
    assert pairs("f(-1) raises ValueError") == [("f(-1)", traceback)]


def test_printed_text_is_kept_whole():
    assert pairs(">>> print(f(2))\n2\nand more") == [("print(f(2))", "2\nand more")]


@pytest.mark.parametrize("escape", [r"\n", r"\\n"])
def test_an_escape_means_the_same_with_one_backslash_or_two(escape):
    assert pairs(f">>> f('a{escape}b')\n2") == [(r"f('a\nb')", "2")]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_methods_and_line_ends(line_end):
    text = '''# é
class Solution:
    def double(self, n):
        """Input: n = 3
        Output: 6"""
'''
    source = text.replace("\n", line_end).encode()
    assert find_examples(source, source.index(b"def")) == [Call("Solution().double(3)", (), "6")]


@pytest.mark.parametrize("source", [b"", b"def f(:", b"\xff\0", b"x = 1", b"def f(): pass"])
def test_a_file_without_examples_gives_none(source):
    assert find_examples(source, 0) == []
