"""From a model's text to the file's: where it ends, and how it is laid out."""

import ast
import weakref

import pytest

from falter import targets
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import cursor_task
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.draft import make_draft
from tests.scripted import HEAD, assessed, body, draft, filled, task_of, trace


@pytest.mark.parametrize(
    "after",
    [
        "\n```\nText",
        "\n\ndef f(xs, n):\n    pass",
        "\n\n# Test\nprint(f(1))",
        "<|im_end|>",
        "\n</think>",
    ],
)
def test_what_follows_the_block_is_left_out(after):
    assert filled("print(xs)" + after) == HEAD + "    print(xs)\n"


@pytest.mark.parametrize(
    "code",
    [
        'text = """\nflush left\n```\n"""\n    print(text)',
        "values = [\n1,\n2,\n]\n    print(values)",
        "if n:\n        return 1\n    return 2",
        "return (n +\n    1)",
        "return n + \\\n1",
        'return "a" \\\n        "b"',
        'return g(f"{xs["a"]}",\n        n)',
        'print("```")  # ``` too\n    print(n)',
    ],
)
def test_the_block_does_not_end_inside_a_statement(code):
    assert filled(code + "\nprint(1)") == f"{HEAD}    {code}\n"


def stopping_point(output, source=HEAD, marker="def f"):
    task = task_of(source, marker)
    rule, written = StopRule(task, 0), task.lead
    for each in trace(output).steps:
        written += each.chosen.text
        if rule(written):
            return written[len(task.lead) :].decode()
    return None


def test_the_rule_stops_at_the_first_sign_of_the_end():
    assert stopping_point("print(n)\n\nprint(2)") == "print(n)\n\nprint"
    assert stopping_point("return n\n    dead = 1") == "return n\n    "
    assert stopping_point("if n:\n        return n\n    print(n)") is None


def test_tabs_and_crlf_are_kept_though_the_model_uses_spaces():
    source = 'class A:\r\n\tdef f(self):\r\n\t\t"""Doc."""\r\n\t\tpass\r\n'
    result = filled("if self:\n            return 1\n\n        return 2", source)
    assert result == source.replace("pass", "if self:\r\n\t\t\treturn 1\r\n\r\n\t\treturn 2")


def test_two_space_files_stay_so():
    assert filled("if n:\n      n = 1\n  return n", "def f(n):\n  ...\n") == (
        "def f(n):\n  if n:\n    n = 1\n  return n\n"
    )


@pytest.mark.parametrize(
    ("stub", "expected"),
    [
        ("def f():", "def f():\n    return 1"),
        ("def f():\n\nx = 1\n", "def f():\n    return 1\n\nx = 1\n"),
        ("def f(): ...\n", "def f():\n    return 1\n"),
        ('def f(): "Doc."; pass\n', 'def f():\n    "Doc."\n    return 1\n'),
        ("def f():  # note\n    pass\n", "def f():  # note\n    return 1\n"),
        ("def f():\n    pass  # why\n", "def f():\n    # why\n    return 1\n"),
        ("def f():\n    # how\n    pass\n", "def f():\n    # how\n    return 1\n"),
        ("def f():\n    # how\n\n# next\n", "def f():\n    # how\n    return 1\n\n# next\n"),
        ("def f():\n    pass\n    # end\n", "def f():\n    return 1\n    # end\n"),
        ('def f():\n    raise NotImplementedError(\n  "TODO")\n', "def f():\n    return 1\n"),
        ("def f():\r    pass\rx = 1\r", "def f():\r    return 1\rx = 1\r"),
        ("\fdef f():\n    pass\n\f\n", "\fdef f():\n    return 1\n\f\n"),
        ("@a\nasync def f(\n  n,\n):\n  pass\n", "@a\nasync def f(\n  n,\n):\n  return 1\n"),
    ],
)
def test_only_the_placeholder_is_replaced(stub, expected):
    assert filled("return 1", stub) == expected


def test_a_comment_gets_one_paragraph():
    source = "# double a number\n\nprint(1)\n"
    output = "import os\n\ndef double(n):\n    n *= 2\n\n    return n\n\ndef more():\n    pass"
    assert filled(output, source, marker="# d") == (
        "# double a number\nimport os\n\ndef double(n):\n    n *= 2\n\n    return n\n\nprint(1)\n"
    )


def test_a_repeat_of_the_text_after_the_cursor_is_dropped():
    source = "def g(n):\n    n += 1\n    # halve it\n    return n\n"
    result = filled("n //= 2\n    return n\n", source, marker="# h")
    assert result == source.replace("it\n", "it\n    n //= 2\n")


def test_a_completion_carries_on_the_line():
    source = b"def g(n):\r\n\tif n"
    task = cursor_task(parse(source), len(source))
    assert make_draft(task, trace(" > 1:\n        n = 1\nx")).text == b" > 1:\r\n\t\tn = 1"


def test_regenerating_keeps_the_code_before_the_statement():
    source = b"def f(n):\r\n  if n:\n     n = max(1,\r\n  2)\r\n  return n  # old\r\nx = 1\r\n"
    task = targets.require_rest(parse(source), source.index(b"2)"))
    assert make_draft(task, trace("n = 0\n  return -n")).source == (
        b"def f(n):\r\n  if n:\r\n     n = 0\r\n  return -n\r\nx = 1\r\n"
    )


@pytest.mark.parametrize(
    "tail", ["for x in xs:\n        print(x,", "n = n + 1", "try:\n        n = 2\n    exc"]
)
def test_cut_off_code_goes_back_to_a_whole_statement(tail):
    written = draft("n = 1\n    " + tail, stop="length")
    assert written.source.decode() == HEAD + "    n = 1\n"
    assert written.ending == "out of tokens"


def test_endless_repetition_is_stopped_and_kept_once():
    output = "n = 0\n" + "    n += 1\n    n *= 2\n" * 30 + "    "
    assert stopping_point(output).count("n *= 2") == 4
    assert filled(output) == HEAD + "    n = 0\n    n += 1\n    n *= 2\n"


def test_control_characters_never_reach_the_file():
    source = filled('return "a\x00b\x1bc\rd"')
    assert ast.literal_eval(ast.parse(source).body[0].body[1].value) == "a?b?c d"


@pytest.mark.parametrize("output", ["pass", "# your code here\n    pass", "# nothing\n```", ""])
def test_a_placeholder_is_no_answer(output):
    assert draft(output).is_empty


def test_the_function_over_again_is_no_answer():
    assert draft("def f(xs, n):\n        return n\n").is_empty
    assert not draft("def g(n):\n        return n\n    return g").is_empty


def test_code_for_a_comment_takes_a_depth_that_fits():
    source = "def g(y):\n    y = 1\n# double y\n    return y\n"
    assert filled("y *= 2", source, marker="# d") == source.replace("e y\n", "e y\n    y *= 2\n")


def test_no_code_is_offered_where_none_can_stand():
    source = b"@cache\n# type the result\ndef g():\n    return 1\n"
    assert targets.find_task(parse(source), 8) is None
    assert targets.find_task(parse(source[7:]), 0)


def test_what_is_derived_from_a_draft_is_kept_as_long_as_the_draft_and_no_longer():
    written = body("return n +« 1| 2»")
    assessed(written)
    assert code_lines(written) is code_lines(written)
    reference = weakref.ref(written)
    del written
    assert reference() is None
