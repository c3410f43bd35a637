import ast
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from falter_anchors.behaviour import Call
from falter_anchors.calls.examples import find_examples
from falter_anchors.calls.inputs import Input, domain_test, make_inputs
from falter_anchors.calls.scopes import Neighbours


def inputs(text: str, *examples: str, seed: int = 0) -> list[Input]:
    """For the last function in the text."""
    source = textwrap.dedent(text).encode()
    calls = [Call(each, expected="0") for each in examples]
    return make_inputs(source, source.rindex(b"def "), calls, seed=seed)


def arguments(found: list[Input], origin: str) -> list[list]:
    calls = [ast.parse(each.call.code).body[0].value for each in found if each.origin == origin]
    assert calls
    return [[ast.literal_eval(each) for each in call.args] for call in calls]


def results(text: str, origin: str, most: int = 32) -> list:
    names: dict = {"__name__": __name__}
    exec(textwrap.dedent(text), names)
    found = [each for each in inputs(text) if each.origin == origin][:most]
    assert found
    return [eval(each.call.code, names) for each in found]


def test_examples_come_first_and_the_rest_are_distinct():
    found = inputs("def f(xs, k): ...", "f([3, 1, 2], k=7)")
    assert found[0] == Input(Call("f([3, 1, 2], 7)"), "example")
    assert len({each.call for each in found}) == 32
    assert {each.origin for each in found} == {"example", "varied", "edge"}
    assert ([], 7) in map(tuple, arguments(found, "edge"))


@pytest.mark.parametrize(
    ("examples", "rule"),
    [
        (["f(3, 8)", "f(5, 6)"], lambda a, b: 0 < a <= b),
        (["f([1, 4, 9], 4)", "f([2, 3, 5, 8], 1)"], lambda a, b: a == sorted(a)),
        (["f([5, 1, 4], 3)"], lambda a, b: b == len(a) and min(a) > 0),
        (["f([5, 1], [2, 7])", "f([1], [3])"], lambda a, b: len(a) == len(b) > 0),
        (["f([[1, 2, 3], [4, 0, 6]], 9)"], lambda a, b: len({len(row) for row in a}) == 1),
        (["f([[1, 2], [4, 0]], 9)"], lambda a, b: all(len(row) == len(a) for row in a)),
        (["f('1011', '10')"], lambda a, b: set(a + b) <= set("01")),
        (["f('(a)()', 1)"], lambda a, b: a.count("(") == a.count(")")),
        (["f('2024-01-15', 99)"], lambda a, b: re.fullmatch(r"\d+-\d+-\d+", a)),
        (["f([('a', 1), ('b', 2)], 9)"], lambda a, b: all(k.isalpha() and v > 0 for k, v in a)),
        (["f({'id': 1, 'tag': 'x'}, 1)"], lambda a, b: set(a) == {"id", "tag"}),
    ],
)
def test_variations_keep_what_the_examples_share(examples, rule):
    for seed in range(3):
        varied = arguments(inputs("def f(a, b): ...", *examples, seed=seed), "varied")
        assert len(varied) > 12
        assert [each for each in varied if not rule(*each)] == []


def test_variations_bring_ties_and_disorder_and_the_examples_signs():
    lists = [xs for (xs,) in arguments(inputs("def f(xs): ...", "f([-1, 2, 3])"), "varied")]
    assert any(len(set(xs)) < len(xs) for xs in lists)
    assert any(xs != sorted(xs) for xs in lists)
    assert any(min(xs) < -1 for xs in lists)


@pytest.mark.parametrize(
    ("hint", "words", "rule"),
    [
        ("list[int]", "Given a non-empty list of positive integers.", lambda x: min(x) > 0),
        ("list[int]", "Searches in a sorted list.", lambda x: x == sorted(x)),
        ("list[int]", "Takes a list of distinct numbers.", lambda x: len(set(x)) == len(x)),
        ("str", "Reads a binary string.", lambda x: set(x) <= set("01")),
    ],
)
def test_the_docstring_s_words_are_heeded(hint, words, rule):
    found = inputs(f'def f(x: {hint}):\n    "{words}"')
    assert all(rule(x) for (x,) in arguments(found, "hinted"))


def test_quoted_words_are_tried_but_withheld_examples_are_not():
    found = inputs('''
        def f(text: str):
            """Counts "needle".

            >>> f("secret")
            0

            f("hidden") -> 0
            """
    ''')
    codes = " ".join(each.call.code for each in found)
    assert "needle" in codes and "secret" not in codes and "hidden" not in codes


def test_examples_of_two_types_are_not_mixed():
    found = inputs("def f(xs): ...", "f([2, 1])", "f([])", "f(['b', 'a'])")
    assert all(len(set(map(type, xs))) < 2 for (xs,) in arguments(found, "varied"))


def test_a_shrunken_call_can_be_checked_against_the_domain():
    is_valid = domain_test(b"def f(xs, n): ...", 0, [Call("f([5, 1, 4], 3)")])
    assert is_valid(Call("f([1, 1], 2)"))
    assert not is_valid(Call("f([1, 1], 3)")) and not is_valid(Call("f([0, 1], 2)"))


def test_a_doctest_s_names_are_resolved():
    source = b'def f(xs):\n """\n >>> xs = [2, 1]\n >>> y = f(xs)\n >>> y\n 3\n """'
    assert make_inputs(source, 0, find_examples(source, 0))[0].call == Call("f([2, 1])")


@pytest.mark.parametrize(
    ("head", "check"),
    [
        ("x: 'List[Tuple[str, int]]'", "all(a.strip and b + 1 > b for a, b in x)"),
        ("x: dict[str, set[int]]", "all(type(v) is set for v in x.values())"),
        ("x: Optional[float]", "x is None or x > 0"),
        ("x: Literal['a', 2] | bytes", "x in ('a', 2) or type(x) is bytes"),
        ("x: Callable[[int, int], int]", "type(x(1, 2)) is int"),
        ("x: Iterator[str]", "type(next(x)) is str"),
        ("x: Path", "isinstance(x, Path)"),
        ("x: Colour", "x in Colour"),
        ("x: Points", "all(type(p.colour) is Colour for p in x)"),
        ("a: int, /, b=2.5, *c: str, d: bool, **e", "type(d) is bool and all(map(str.upper, c))"),
    ],
)
def test_hints_are_followed(head, check):
    text = f"""
        from dataclasses import dataclass
        from enum import Enum
        from pathlib import Path
        from typing import *
        class Colour(Enum):
            RED = 1
        @dataclass
        class Point:
            colour: Colour
            next: "Point | None" = None
        Points = Sequence[Point]
        def f({head}): return {check}
    """
    assert all(results(text, "hinted"))


@pytest.mark.parametrize(
    "method",
    [
        "def push(self, item: int): return [*self.items, item]",
        "def __peek(self): return self.items",
        "@property\n            def top(self): return self.items",
        "@classmethod\n            def of(cls, item: int): return cls([item])",
        "@staticmethod\n            def wrap(item: int): return [item]",
    ],
)
def test_a_receiver_is_built_from_the_constructor(method):
    text = f"""
        class Base:
            def __init__(self, items: list[int]): self.items = items
        class Stack(Base):
            {method}
    """
    assert all(results(text, "hinted"))


@pytest.mark.parametrize(
    "function",
    [
        "def f(a): return a.upper()",
        "def f(a): return [w.upper() for w in a]",
        "def f(a): return [x + y for x, y in a]",
        "def f(a): return sum(a.values())",
        "def f(a, g): return g(a - 1)",
        "def f(a, n): return [a[i] * 2 for i in range(n)]",
        "def f(a, b): return [a[i] - b[i] for i in range(len(a))]",
        "def f(m): return [m[i][i] - 1 for i in range(len(m))]",
        "def f(user): return user['age'] - 1",
    ],
)
def test_types_are_guessed_from_use(function):
    results(function, "guessed", most=3)  # the fourth is an edge


def test_classes_are_found_in_neighbouring_files(tmp_path):
    package = tmp_path / "shop"
    package.mkdir()
    (package / "__init__.py").write_text("from .goods import *")
    (package / "base.py").write_text("class Priced:\n def __init__(self, cents: int): ...")
    (package / "goods.py").write_text("from . import base\nclass Item(base.Priced): ...")
    source = b"if TYPE_CHECKING:\n from shop import Item\ndef f(item: 'Item'): ..."
    neighbours = Neighbours(package / "till.py", Path.read_bytes)
    (first,) = make_inputs(source, source.index(b"def"), (), 1, neighbours=neighbours)
    assert re.fullmatch(r"f\(Item\(\d+\)\)", first.call.code)
    assert (first.call.setup, first.origin) == (("from shop.goods import Item",), "hinted")


@pytest.mark.parametrize(
    ("hint", "check"),
    [
        ("Node", "hasattr(items, 'value')"),
        ("tuple[str, str, Any]", "len(items) == 3 and isinstance(items[1], str)"),
        ("Row", "set(items) == {'name', 'value'}"),
        ("dict[int, Any]", "all(type(key) is int for key, _ in items.items())"),
    ],
)
def test_a_name_does_not_reshape_a_hint_that_ends_in_any(hint, check):
    text = "from typing import Any, Protocol, TypedDict\n"
    for name, base in (("Node", "Protocol"), ("Row", "TypedDict")):
        text += f"class {name}({base}):\n    name: str\n    value: Any\n"
    text += f"def f(items: {hint}):\n    return {check}\n"
    exec(text, names := {"__name__": __name__})
    for each in inputs(text):
        exec("\n".join(each.call.setup), names)
        assert eval(each.call.code, names), each.call.code
    assert inputs(text)


def test_a_documented_type_counts_as_a_hint():
    found = inputs('def f(x):\n """Joins.\n\n x (list of str): what to join\n """')
    assert all(type(x[0]) is str for (x,) in arguments(found, "hinted"))


@pytest.mark.parametrize("text", ["def f(:", "def outer():\n    def inner(): ..."])
def test_what_cannot_be_called_gets_nothing(text):
    assert inputs(text) == []


def test_inputs_do_not_depend_on_the_process():
    script = (
        "from falter_anchors.calls.inputs import make_inputs as m;"
        "print(m(b'def f(a: set[str], b): return b[0], b.count(a)', 0, []))"
    )
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env={**os.environ, "PYTHONHASHSEED": seed}, timeout=60
        )
        for seed in "12"
    }
    assert len(outputs) == 1
