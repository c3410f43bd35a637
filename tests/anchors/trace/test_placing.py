import pytest
from hypothesis import given
from hypothesis import strategies as st

from falter.project.keys import function_key
from falter.targets import functions_in
from falter_anchors.positions import readable
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace import Trace
from falter_anchors.trace.reading import read_draft, reading_context, reading_text
from tests.scripted import step

SOURCES = [
    'def f(a):\n    """Doc."""\n\n    # café\n    b = "漢"\n    return a + b\n',
    "class A:\r\n\tdef f(self):\r\n\t\tif self:\r\n\r\n\t\t\treturn 1\r\n\t\treturn 2",
    "def f(a):\r    b = a\r    return b\r",
    'def f(a): "Doc."; return a\n',
]


def task_of(source):
    syntax = parse(source.encode())
    return syntax, body_task(syntax, functions_in(syntax)[0])


@given(st.sampled_from(SOURCES), st.integers(1, 5), st.integers(0, 1))
def test_each_token_lies_on_its_own_text_and_the_file_is_as_it_was(source, size, overlap):
    _, task = task_of(source)
    text = b" " * overlap + reading_text(task).encode()
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    draft = read_draft(task, Trace(tuple(step((each, 0.5)) for each in pieces), "end", overlap))
    assert draft.source == source.encode() and draft.error is None
    for token, piece in zip(draft.tokens, pieces, strict=True):
        assert piece.strip() in token.span.of(draft.source).replace(b"\r\n", b"\n").replace(
            b"\r", b"\n"
        )
        assert "\ufffd" not in readable(token.span.of(draft.source))


def test_the_model_sees_the_function_and_the_heads_around_it():
    syntax, task = task_of(
        "import os\nclass A(B):\n    x = 1\n    @cache\n    def f(s):\n        g()\n"
    )
    assert reading_context(syntax, task).code == "class A(B):\n    @cache\n    def f(s):"


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        ("import os\n\n\nX = 2\ndef f(a):\n    return os.sep + a\n", True),
        ("def f(a):\n    return os.sep + a\n", False),
        ("import os\ndef f(a):\n    return os.sep + a  # falter: ignore\n", False),
        ("import os\ndef f(a):\n    return os.sep - a\n", False),
    ],
)
def test_the_key_changes_only_with_what_a_finding_depends_on(other, is_same):
    def key(source):
        syntax = parse(source.encode())
        return function_key(syntax, functions_in(syntax)[0])

    assert (key("import os\ndef f(a):\n    return os.sep + a\n") == key(other)) == is_same


def test_only_outermost_functions_with_code_are_read():
    source = b"""
def stub(): ...
class A(Protocol):
    def declared(self): ...
def outer():
    def inner():
        return 1
    return inner
"""
    assert [each.name for each in functions_in(parse(source))] == ["outer"]
