from collections.abc import Callable

import pytest

from falter_anchors.behaviour import Call
from falter_anchors.calls.inputs import make_inputs
from falter_anchors.calls.shrinking import size, smaller


def least(code: str, differs: Callable[..., bool]) -> str:
    call = Call(code)
    while step := next((c for c in smaller(call) if eval(c.code, {"f": differs})), None):
        call = step
    return call.code


@pytest.mark.parametrize(
    ("code", "differs", "expected"),
    [
        ("f(1000)", lambda n: n > 16, "f(17)"),
        ("f(-7.25)", lambda x: x < 0, "f(-1.0)"),
        ("f([9, 4, 7, 4, 8])", lambda xs: len(set(xs)) < len(xs), "f([1, 1])"),
        ("f('héllo World')", lambda s: s != s.lower(), "f('W')"),
        ("f([5, 8, 2], n=3)", lambda xs, n: n == len(xs) and 8 in xs, "f([8], n=1)"),
        ("f({'a': 3, 'b': -4})", lambda d: any(v < 0 for v in d.values()), "f({'b': -1})"),
        ("f([[1, 2], [3, 4]])", lambda m: len(m) > 1, "f([[], []])"),
        ("f([('ab', 5), ('c', 7)])", lambda ps: any(n > 5 for _, n in ps), "f([('', 6)])"),
    ],
)
def test_shrinking_ends_at_a_small_witness(code, differs, expected):
    assert least(code, differs) == expected


def test_a_receiver_shrinks_too_and_the_setup_stays():
    found = smaller(Call("Stack([1, 2]).push(x, lambda y: y + 5)", ("x = 1",), "3"))
    assert found[0] == Call("Stack([]).push(x, lambda y: y + 5)", ("x = 1",))


@pytest.mark.parametrize("code", ["f()", "f(0, '', None)", "f(x)", "f(", ""])
def test_some_calls_cannot_shrink(code):
    assert smaller(Call(code)) == []


def test_every_candidate_is_smaller_and_of_the_same_types():
    def types(call: Call) -> list[type]:
        return eval(call.code, {"f": lambda *values: list(map(type, values))})

    source = b"def f(a: list[float], b: dict[str, set[int]], c: tuple[int, str], d: bool): ..."
    for each in make_inputs(source, 0, (), count=12):
        found = smaller(each.call)
        assert 0 < len(found) == len(set(found)) <= 24
        assert found == sorted(found, key=size)
        assert all(size(c) < size(each.call) and types(c) == types(each.call) for c in found)
