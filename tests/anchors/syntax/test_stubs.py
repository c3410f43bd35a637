import pytest

from falter import targets
from falter.errors import FalterError
from falter_anchors.syntax.recovery import parse


def stubs(source):
    return [each.name for each in targets.find_stubs(parse(source.encode()))]


@pytest.mark.parametrize(
    "body",
    [
        "",
        "pass",
        "...",
        '"""Doc."""',
        "raise NotImplementedError",
        '"d"\n    raise NotImplementedError("x")',
        "# todo",
    ],
)
def test_empty_bodies_are_stubs(body):
    assert stubs(f"def f():\n    {body}\n") == ["f"]


@pytest.mark.parametrize(
    "source",
    [
        "def f():\n    return None",
        "def f():\n    raise ValueError",
        "def f():\n    pass\n    x = 1",
        "class A:\n    @abc.abstractmethod\n    def f(self): ...",
        "class A:\n    @property\n    @abstractmethod\n    def f(self): ...",
        "@typing.overload\ndef f(x: int): ...",
        "class A(Base, typing.Protocol[T]):\n    def f(self): ...",
        "class A:\n    pass",
        'text = """\ndef f():\n    pass\n"""\nx = (',
        'def f():\n    """Doc."""\n    return (1 +\n',
        "def f():\n    x = = 1\n",
        "def f():\n    def wrapper(*a)\n        return 1\n    return wrapper\n",
    ],
)
def test_these_are_not(source):
    assert stubs(source) == []


@pytest.mark.parametrize(
    "broken",
    [
        "x = (1,\n",
        "def g(:\n    return 1\n",
        "def g():\n    if x\n        y = [\n",
        "class :\n",
        's = "abc\n',
        "x = 1 +* 2\n",
    ],
)
def test_a_syntax_error_elsewhere_hides_no_stub(broken):
    assert stubs(f'def a():\n    pass\n\n{broken}\ndef f():\n    """Doc."""\n\n{broken}') == [
        "a",
        "f",
    ]


def test_a_broken_method_hides_no_sibling():
    source = "class A:\n    def g(self):\n        return foo(\n\n    def f(self):\n        pass\n"
    (stub,) = targets.find_stubs(parse(source.encode()))
    assert (stub.name, stub.parents[0].name) == ("f", "A")


def test_a_broken_body_can_be_regenerated_whole():
    source = b"def f(n):\n    n = 1\n    n = (n +\n    return n\n\ndef g():\n    return 2\n"
    task = targets.require_rest(parse(source), source.index(b"(n +"))
    assert task.span.of(source) == b"\n    n = (n +\n    return n"


@pytest.mark.parametrize(
    "line", ["#!/usr/bin/env python", "# coding: latin-1", "x = 1  # note", "#", ""]
)
def test_lines_that_ask_for_nothing(line):
    with pytest.raises(
        FalterError, match=r"no stub or comment at line 1\. The stubs are at line 2"
    ):
        targets.require_task(parse(f"{line}\ndef f(): ...\n".encode()), 0)
