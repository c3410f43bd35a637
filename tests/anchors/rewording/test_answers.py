"""An answer becomes a doctest, whatever the docstring looks like."""

import ast
import doctest
import warnings
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from falter_anchors.behaviour import Call, Outcome
from falter_anchors.calls.examples import find_examples
from falter_anchors.positions import apply_edits
from falter_anchors.rewording.answers import add_doctest, doctest_of
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task

DOCSTRINGS = [
    *('"""One line."""', "'''One line.'''", '"One line."', "'It\\'s \"so\"'", 'r"a\\d"', '""""""'),
    *('r"""A \\d\n@"""', 'u"""Two\n\n@lines.\n@"""', '"""Ends in \\\\"""', '"""Goes on \\\n@"""'),
    *('f"{x}"', '"a" "b"', '"""a""" """b"""', '"""\n@>>> f(1)\n@1\n@"""', '"""Odd \\d é\\n"""', ""),
]
LAYOUTS = [
    "def f(x):\n@{}\n@return x\n",
    "def f(x):  # note\n@{}  # more\n@return x",
    "def f(x): {}; return x\n",
]


def with_answer(source, call, outcome):
    syntax = parse(source.encode())
    task = body_task(syntax, find_definitions(syntax)[0])
    lines = doctest_of(task, call, outcome)
    return lines and apply_edits(syntax.source, [add_doctest(task, lines)]).decode()


def value(text):
    return Outcome("value", text, text)


def run_doctests(source):
    names = {"__name__": "m"}
    with warnings.catch_warnings(action="ignore"):
        exec(source, names)
    test = doctest.DocTestParser().get_doctest(names["f"].__doc__ or "", names, "f", None, 0)
    return tuple(doctest.DocTestRunner().run(test)), names["f"]


@settings(max_examples=50)
@given(
    st.sampled_from(DOCSTRINGS),
    st.sampled_from(LAYOUTS),
    st.sampled_from(["    ", "\t", "  "]),
    st.sampled_from(["\n", "\r\n"]),
    st.lists(st.sampled_from(['"', "'", '"""', "'''", "\\", "\n", "\t", "é", "\0", ">>> ", "#"])),
)
def test_the_file_still_parses_and_doctest_finds_the_answer(doc, layout, indent, newline, parts):
    if not doc:
        layout = layout.replace("{}; ", "{}")
    if layout.startswith("def f(x): {") and ">>>" in doc:
        indent = "    "
    source = layout.format(doc).replace("@", indent).replace("\n", newline)
    text = repr("".join(parts))
    (_, before), old = run_doctests(source)
    new = with_answer(source, Call(f"f({text})"), value(text))
    result, function = run_doctests(new)
    assert result == (0, before + 1) and function(5) == 5
    assert function.__doc__.startswith((old.__doc__ or "").rstrip())
    assert "\n" not in new.replace(newline, "")


def test_it_reads_well_and_falter_finds_it_too():
    new = with_answer('def f(x):\n    """Doc."""\n', Call("f(1)"), value("2"))
    assert new == 'def f(x):\n    """Doc.\n\n    >>> f(1)\n    2\n    """\n'
    assert find_examples(new.encode(), 0) == [Call("f(1)", expected="2")]


@pytest.mark.parametrize(
    ("code", "outcome"),
    [
        ("return None", value("None")),
        ("return set('abcdef')", value("{'f', 'a', 'c', 'b', 'e', 'd'}")),
        ("raise ValueError('a\\nb')", Outcome("raised", "ValueError: a\nb", "", "ValueError")),
    ],
)
def test_results_that_print_unsteadily_or_not_at_all(code, outcome):
    new = with_answer(f"def f(x):\n    {code}\n", Call("f(y)", ("if 1:\n    y = 1",)), outcome)
    assert run_doctests(new)[0] == (0, 2) and ast.parse(new)


@pytest.mark.parametrize("text", ["[1, 2, …", "<A object>", "None, x becomes [1]", "yields [1]"])
def test_a_result_that_is_no_literal_gets_no_doctest(text):
    assert with_answer("def f(x):\n    return x\n", Call("f(1)"), value(text)) is None


def test_a_function_that_prints_too_gets_no_doctest():
    noisy = replace(value("1"), effects="prints 'a'")
    assert with_answer("def f(x):\n    return x\n", Call("f(1)"), noisy) is None


def test_a_coroutines_doctest_awaits_it():
    new = with_answer("async def f(x):\n    return x\n", Call("f(1)"), value("1"))
    assert run_doctests(new)[0] == (0, 2)
