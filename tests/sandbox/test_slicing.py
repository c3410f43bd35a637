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


UNWRITTEN = "it needs `g`, which is not written yet"


@pytest.mark.parametrize(
    "stub", ["", "pass", "...", "'Doc.'", "'Doc.'; pass", "raise NotImplementedError('soon')"]
)
def test_a_call_that_enters_a_stub_is_blocked(box, stub):
    caught = "def f(x):\n    try: return x or g(x) + 1\n    except: return 0"
    method = f"class C:\n    def g(self):\n        {stub}\n    def f(self): return self.g() + 1"
    spared, entered = run(box, f"def g(x):\n    {stub}\n{caught}", "f(1)", "f(0)")
    assert spared.text == "1"
    for outcome in (entered, one(box, method, "C().f()")):
        assert (outcome.kind, outcome.text) == ("blocked", UNWRITTEN)


def test_a_constant_made_by_a_stub_cannot_be_loaded(box):
    assert run(box, "def g(): pass\nX = g()\ndef f(): return X + 1", "f()").reason == UNWRITTEN


def test_an_empty_init_or_an_unwritten_repr_is_no_obstacle(box):
    source = """
        class C:
            def __init__(self): pass
            def __repr__(self): ...
            def f(self, x):
                def nothing(): pass
                return nothing() or (self if x else self.items)
    """
    assert [each.kind for each in run(box, source, "C().f(1)", "C().f(0)")] == ["value", "blocked"]


MAIN = "if __name__ == '__main__':\n    "
THIRD = """
import decimal, sys
from decimal import Decimal, getcontext, setcontext
RATE, TABLE = 0, {}
def f(): return str(Decimal(1) / 3 + RATE + len(TABLE))[: sys.maxsize]
"""


@pytest.mark.parametrize(
    ("rest", "meets"),
    [
        ("getcontext().prec = 3", None),
        ("context = decimal.getcontext()\ncontext.prec = 3", None),
        ("setcontext(decimal.Context(prec=3))", None),
        ("if True:\n    setcontext(decimal.Context(prec=3))", None),
        (f"def main(): getcontext().prec = 3\n{MAIN}main()", None),
        (f"def setup():\n    global RATE\n    RATE = 1\n{MAIN}setup()", None),
        ("class C:\n    def setup(self):\n        global RATE\n        RATE += 1", None),
        (f"def setup(): TABLE[1] = 1\n{MAIN}setup()", None),
        (f"{MAIN}RATE = 1", None),
        ("print(f(), getcontext().add(1, 2))\nassert f()\nf()", False),
        (f"def main():\n    RATE = f()\n    print(RATE)\n{MAIN}sys.exit(main())", False),
        (f"{MAIN}import doctest\n    doctest.testmod()", False),
        ("import logging\nlogging.basicConfig()", False),
        ("def other():\n    global OTHER\n    OTHER = RATE", False),
    ],
)
def test_a_mismatch_is_unknown_if_dropped_code_may_explain_it(box, rest, meets):
    assert one(box, THIRD + rest, Call("f()", expected="'0.333'")).meets is meets


def test_an_exception_that_dropped_code_may_explain_is_no_evidence(box):
    source = "RATE = 0\ndef setup():\n    global RATE\n    RATE = 2\ndef f(): return 1 / RATE"
    assert one(box, source).kind == "blocked"


def test_the_functions_own_settings_leave_no_doubt(box):
    source = """
        from decimal import *
        def f():
            global CALLS
            CALLS = getcontext().prec = 3
            return CALLS
        print(f())
        f()
    """
    assert one(box, source, Call("f()", expected="4")).meets is False
