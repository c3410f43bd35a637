import pytest

from falter_anchors.behaviour import Call, CouldNotRun
from tests.sandbox.running import one, run


def test_no_other_top_level_statement_runs(box):
    source = """
        import math, no_such_package
        raise SystemExit
        x = input()
        SCALE = 2
        def helper(x): return math.sqrt(x) * SCALE
        def f(x: no_such_package.Number): return helper(x)
        print(f(int(input())))
        if __name__ == "__main__":
            SCALE = 3
    """
    assert one(box, source, Call("f(x)", ("x = 4",))).text == "4.0"


def test_statements_that_build_a_needed_value_run(box):
    source = """
        TABLE = {}
        for n in range(2):
            TABLE[n] = n
        TABLE.update({2: 2})
        def register(function): TABLE[3] = function()
        @register
        def three(): return 3
        def fill(): TABLE[4] = 4
        fill()
        def f(): return sum(TABLE.values())
        def main(): TABLE[5] = f()
        main()
    """
    assert one(box, source).text == "10"


def test_a_method_has_its_class_bases_and_decorators(box):
    source = """
        from __future__ import annotations
        import functools
        from dataclasses import dataclass
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from no_such_package import Number
        try:
            from no_such_package import double
        except ImportError:
            def double(x): return 2 * x
        class Base:
            def one(self): return 1
        @dataclass(frozen=True)
        class C(Base):
            n: Number
            @functools.cache
            def f(self) -> Number: return double(self.n) + self.one()
    """
    assert one(box, source, "C(2).f()").text == "5"


def test_star_imports_and_dispatch(box):
    source = """
        from math import *
        from functools import singledispatch
        @singledispatch
        def size(x): return 0
        @size.register
        def _(x: float): return floor(x)
        def f(): return size(pi)
    """
    assert one(box, source).text == "3"


def test_the_chosen_one_of_two_definitions_runs(box):
    assert one(box, "def f(): return 1\ndef f(): return 2").text == "1"


@pytest.mark.parametrize(
    "rest",
    [
        "if __name__ == '__main__':\n    LIMIT = 1",
        "def start():\n    global LIMIT\n    LIMIT = 1",
        "LIMIT = = 1",
    ],
)
def test_a_name_that_slicing_lost_is_no_evidence(box, rest):
    assert one(box, f"def f(): return LIMIT\n{rest}").kind == "blocked"


@pytest.mark.parametrize("broken", ["def g():\n", "def g(:\n    pass\n", "def g():\n    (1\n"])
def test_broken_code_elsewhere_does_not_matter(box, broken):
    for source in (
        f"{broken}\ndef f(x): return x or g()\n",
        f"def f(x): return x or g()\n{broken}",
    ):
        assert [each.kind for each in run(box, source, "f(1)", "f(0)")] == ["value", "blocked"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def g():\n    def f(): pass", "nested"),
        ("def f():\n    return )", "does not parse"),
        ("X = 1 / 0\ndef f(): return X", "ZeroDivisionError"),
        ("X = input()\ndef f(): return X", "reads input"),
        ("if False:\n    def f(): pass", "condition"),
    ],
)
def test_what_cannot_be_run_says_why(box, source, reason):
    result = run(box, source, "f()")
    assert isinstance(result, CouldNotRun)
    assert reason in result.reason


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_ends_and_a_byte_order_mark(box, end):
    source = end.join(["\ufeff# é\x0c\u2028", "", "def f(", "):", "    return 'é'"]).encode()
    (outcome,) = box.run(source, source.index(b"):"), [Call("f()")])
    assert (outcome.text, outcome.line) == ("'é'", 4)
