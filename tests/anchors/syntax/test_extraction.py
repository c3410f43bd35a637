"""However a model wraps and indents its code, the file gets the same."""

import textwrap

import pytest

from falter import targets
from falter_anchors.syntax.boundary import StopRule
from falter_anchors.syntax.recovery import parse
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft
from falter_anchors.trace.signals import find_spikes
from tests.polyglot import each_language
from tests.scripted import HEAD, draft, filled, find_all, task_of, trace

BODIES = [
    "if xs:\n    return sum(xs)\nreturn 0",
    "n = 0\nfor x in xs:\n    # add\n    if x:\n        n += x\nreturn n",
    "# start\nn = len(xs)\nreturn n",
]
PLACES = {"top": "", "method": "class A:\n", "nested": "class A:\n    def g(self):\n"}


def indented(text, depth, unit="    "):
    return textwrap.indent(text, "    " * depth).replace("    ", unit)


def streamed(task, output):
    """The draft of a model that is stopped by the rule."""
    rule, written, steps = StopRule(task, 0), task.kept + task.lead, []
    for step in trace(output).steps:
        steps.append(step)
        if rule(written := written + step.chosen.text):
            break
    result = make_draft(task, Trace(tuple(steps), "end"))
    for token in result.tokens:
        shown = token.span.of(result.source).strip()
        assert shown in (token.step.chosen.text.strip(), b"")
    assert b"".join(each.span.of(result.source) for each in result.tokens).split() == (
        result.text.removesuffix(task.tail).split()
    )
    return result


@pytest.mark.parametrize("body", BODIES, ids=range(3))
@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("unit", ["  ", "   ", "\t"], ids=["two", "three", "tab"])
@pytest.mark.parametrize("tops_up", [False, True])
def test_a_body_indented_by_four_takes_the_files_depths(body, place, unit, tops_up):
    depth = PLACES[place].count("\n")
    head = PLACES[place].replace("    ", unit) + indented('def f(xs):\n    "Doc."\n', depth, unit)
    task = task_of(head)
    # The prompt ends with the file's indentation, which the model may add to or not.
    extra = " " * (4 * (depth + 1) - len(task.indent.expandtabs(4))) * tops_up
    output = (
        extra + indented(body, depth + 1).lstrip() + "\n\n" + indented("def h():\n    1", depth)
    )
    assert streamed(task, output).source.decode() == f"{head}{indented(body, depth + 1, unit)}\n"


@pytest.mark.parametrize("body", BODIES, ids=range(3))
def test_a_body_that_is_shallower_than_the_files_is_not_cut_short(body):
    head = f'def f(xs):\n{" " * 8}"Doc."\n'
    written = streamed(task_of(head), indented(body, 1).lstrip() + "\nprint(1)")
    assert written.source.decode() == f"{head}{indented(body, 1, ' ' * 8)}\n"


def test_a_string_keeps_its_lines_and_a_continued_line_its_alignment():
    output = '  s = """\n    a\nb"""\n    return g(s,\n             1)'
    assert filled(output, "def f():\n  pass\n") == (
        'def f():\n  s = """\n    a\nb"""\n  return g(s,\n           1)\n'
    )


def test_a_stray_space_before_the_first_line_moves_no_other():
    assert filled(" n = 1\n    return n") == HEAD + "    n = 1\n    return n\n"


WRAPPERS = [
    ("<think>\nSo ```x``` it's\nthis.\n</think>\n\n", ""),
    ("```python\n", "\n```\nThat is all."),
    ("\n```\n", "\n```"),
    ("<think></think>\nHere is the code:\n\n```py\n", "<|im_end|>\n<|im_start|>user"),
    ("<think>a</think>\n", "\n<\uff5cend\u2581of\u2581sentence\uff5c>"),
]


@pytest.mark.parametrize(("before", "after"), WRAPPERS, ids=range(5))
@pytest.mark.parametrize("depth", [0, 1, 2])
def test_what_wraps_the_code_is_dropped(before, after, depth):
    head = 'class A:\n\tdef f(xs):\n\t\t"Doc."\n'
    written = streamed(task_of(head), before + indented(BODIES[1], depth) + after)
    assert written.source.decode() == head + indented(BODIES[1], 2, "\t") + "\n"


def test_the_signature_is_not_repeated_after_a_fence():
    again = (
        '```python\ndef f(\n    xs: list, n,\n):\n    """Doc.\n\n    More."""\n    return n\n```'
    )
    assert streamed(task_of(HEAD), again).source.decode() == HEAD + "    return n\n"


@each_language
@pytest.mark.parametrize("repeats", [False, True])
def test_code_with_braces_is_unwrapped_and_shifted(sample, repeats):
    code = f"{sample.head} {{\n{indented(sample.body, 1)}\n}}" if repeats else sample.body
    task = targets.require_task(sample.read(source := sample.file("")), source.index("total"))
    written = streamed(task, f"<think>It's {{ easy.</think>\n```{task.language.name}\n{code}\n```")
    assert written.source.decode() == sample.file(sample.body)


@pytest.mark.parametrize("extra", ["", "  "])
def test_a_two_space_file_with_braces_stays_so(extra):
    syntax = parse(b"function f(a) {\n}\n", targets.language_of(".js"))
    output = extra + "let n = a\n        .size;\n    if (n) {\n        go();\n    }\n}"
    assert streamed(targets.require_task(syntax, 0), output).source == (
        b"function f(a) {\n  let n = a\n      .size;\n  if (n) {\n    go();\n  }\n}\n"
    )


def test_regenerating_drops_a_think_block_too():
    source = b"def f(n):\n  if n:\n    n = 1\n  return n\n"
    task = targets.require_rest(parse(source), source.index(b"return"))
    assert streamed(task, "<think>a</think>\n\nreturn -n").source == source.replace(b"n n", b"n -n")


@pytest.mark.parametrize("output", ["<think>\nreturn n", "```\n\nThis adds them.", "```\nIt adds."])
def test_a_thought_that_never_ends_and_prose_are_no_code(output):
    assert draft(output).is_empty


def test_doubt_in_a_thought_is_no_finding():
    written = draft("<think>a b c «d|e» «1|2»</think>\nassert xs is not None\nreturn n")
    assert written.is_whole and not find_spikes([e.signal for e in written.tokens])
    assert not find_all(written)


def test_an_end_marker_is_dropped_from_the_end_of_a_comment():
    assert filled("return n  # done<|im_end|>") == HEAD + "    return n  # done\n"
