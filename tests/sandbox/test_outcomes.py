import pytest

from falter_anchors.behaviour import Call
from tests.sandbox.running import body, one, run

IDENTITY = """
    import collections, decimal
    class Point:
        def __init__(self, x): self.x = x
    def f(x): return x
"""


@pytest.mark.parametrize(
    ("first", "second", "are_alike"),
    [
        ("1", "1.0", True),
        ("0.1 + 0.2", "0.3", True),
        ("0.1 + 0.2 - 0.3", "0", True),
        ("{1: 2, 3: 4}", "{3: 4, 1: 2}", True),
        ("{8, 0}", "{0, 8}", True),
        ("collections.Counter('a')", "{'a': 1}", True),
        ("[Point(1)]", "[Point(1)]", True),
        ("lambda: 1", "lambda: 1", True),
        ("Point(1)", "Point(2)", False),
        ("[1]", "(1,)", False),
        ("'1'", "1", False),
        ("10**5000", "10**5000 + 1", False),
        ("decimal.Decimal(1)", "decimal.Decimal(2)", False),
        ("[0] * 999 + [1]", "[0] * 999 + [2]", False),
    ],
)
def test_keys_are_equal_for_what_a_caller_cannot_tell_apart(box, first, second, are_alike):
    a, b = run(box, IDENTITY, f"f({first})", f"f({second})")
    assert a.kind == b.kind == "value"
    assert (a.key == b.key) == are_alike
    assert "0x" not in a.text


def test_lines_are_the_files_and_count_from_zero(box):
    source = "import os\n\ndef f(x):\n    if x:\n        return 1 // (x - 1)\n    assert x"
    returned, crashed, refused = run(box, source, "f(2)", "f(1)", "f(0)")
    assert (returned.line, returned.visited) == (4, {3, 4})
    assert (crashed.line, crashed.error, crashed.is_deliberate) == (4, "ZeroDivisionError", False)
    assert (refused.line, refused.is_deliberate) == (5, True)


def test_exceptions_of_one_class_share_a_key(box):
    a, b = run(box, "def f(x): raise ValueError(x)", "f(1)", "f(2)")
    assert (a.kind, a.text, a.key) == ("raised", "ValueError: 1", b.key)


def test_endless_recursion_and_an_unknown_name_are_the_functions_fault(box):
    assert body(box, "return f()").error == "RecursionError"
    assert body(box, "return math.pi").error == "NameError"


def test_a_procedure_is_known_by_what_it_prints_and_changes(box):
    a, b = run(box, "def f(xs): print(len(xs)); xs.sort()", "f([2, 1])", "f([3, 1])")
    assert a.text == r"None, prints '2\n', argument 1 becomes [1, 2]"
    assert a.key != b.key


def test_a_method_is_known_by_its_receiver(box):
    source = "class C:\n    n = 0\n    def f(self, n):\n        self.n += n\n        return 1"
    a, b = run(box, source, "C().f(1)", Call("c.f(2)", ("c = C()",)))
    assert (a.text, b.text) == ("1, self becomes C(n=1)", "1, self becomes C(n=2)")
    assert a.key != b.key


def test_calls_do_not_see_each_others_changes(box):
    source = "SEEN = []\ndef f(xs=[]):\n    SEEN.append(1); xs.append(1)\n    return SEEN + xs"
    assert {each.text for each in run(box, source, "f()", "f()")} == {"[1, 1]"}


def test_generators_and_coroutines_are_run(box):
    assert body(box, "yield from (1, 2)").text == "yields [1, 2]"
    assert body(box, "while True: yield 1").kind == "value"
    assert body(box, "yield 1\nyield 1 / 0").error == "ZeroDivisionError"
    source = "import asyncio\nasync def f():\n    await asyncio.sleep(60)\n    return 1"
    assert [each.text for each in run(box, source, "f()", "await f()")] == ["1", "1"]
    assert one(box, "async def f():\n    yield 1").text == "yields [1]"


@pytest.mark.parametrize(
    "call",
    [Call("f(unknown)"), Call("f(1, 2)"), Call("f(1"), Call("f(1)", ("1 / 0",)), Call("f(1)[0]")],
)
def test_a_broken_example_is_not_the_functions_fault(box, call):
    assert one(box, IDENTITY, call).kind == "blocked"


TRACEBACK = "Traceback (most recent call last):\n  ...\n"


@pytest.mark.parametrize(
    ("code", "expected", "meets"),
    [
        ("return [1, 2]", "[1,2]", True),
        ("return [1, 2]", "[1, 3]", False),
        ("return [1, 2]", "(1, 2)", None),
        ("return [1, 2, 3]", "[1, ...]", True),
        ("return {2: 1, 1: 2}", "{1: 2, 2: 1}", True),
        ("return 'a'", '"a"', True),
        ("return 'Yes'", "Yes", True),
        ("return 'No'", "Yes", False),
        ("return 'sum'", "sum", True),
        ("return True", "true", True),
        ("return [False]", "[true]", False),
        ("return 1 / 3", "0.33", True),
        ("return 2 / 3", "0.66", None),
        ("return 0.54", "0.50", False),
        ("return 2.0", "2", True),
        ("return 6", "2 * 3", True),
        ("return 6", "2 * 4", False),
        ("return 1000", "1,000", None),
        ("return 6", "the product of both", None),
        ("return 6", "n * 2", None),
        ("return 6", "int", None),
        ("return 6", "", None),
        ("return None", "None", True),
        ("return None", "6", False),
        ("print('a  b')", "a b", True),
        ("print('a')", "b", False),
        ("print('a')\nreturn 1", "a\n1", True),
        ("print('debugging')\nreturn 1", "1", True),
        ("yield 1", "[1]", True),
        ("raise ValueError('no')", TRACEBACK + "ValueError: no", True),
        ("raise ValueError('other words')", TRACEBACK + "ValueError: no", None),
        ("raise KeyError", TRACEBACK + "ValueError: no", False),
        ("return 1", TRACEBACK + "ValueError: no", False),
        ("raise ValueError", "raises ValueError", True),
        ("raise ValueError", "1", False),
        ("raise ValueError", "an error", None),
    ],
)
def test_what_a_docstring_promises(box, code, expected, meets):
    outcome = body(box, code, expected)
    assert outcome.kind in ("value", "raised")
    assert outcome.meets is meets


def test_a_promise_may_name_the_modules_classes(box):
    assert one(box, IDENTITY, Call("f(Point(1))", expected="Point(1)")).meets


def test_an_example_has_more_steps_than_a_made_up_call(box):
    code = "for _ in range(60_000): pass"
    assert (body(box, code).kind, body(box, code, "None").meets) == ("stopped", True)


def test_trouble_with_the_promise_is_not_the_functions_fault(box):
    assert body(box, "return 1", "input()").kind == "blocked"
