import pytest

from falter_anchors.trace import Trace
from falter_anchors.trace.surprises import find_surprises
from falter_anchors.trace.swaps import gain_of, to_read
from tests.scripted import step
from tests.scripted_reading import read, swaps_of


@pytest.mark.parametrize(
    ("code", "kind", "swapped"),
    [
        ("return xs« <| >» n", "operator", "return xs > n"),
        ("return xs[«1|0»]", "number", "return xs[0]"),
        ("return xs[n« -|]» 1]", "operator", "return xs[n]"),
        ("return range(n«)| +»", "ending", "return range(n + 1)"),
        ("return« min| max»(xs)", "name", "return max(xs)"),
        ("total = 1\nreturn« n| tot»", "variable", "total = 1\n    return total"),
        ("if« xs| not»: return 1", "variable", "if not xs: return 1"),
        ("return all(«xs|not»)", "variable", "return all(not xs)"),
        (
            "for n in xs:\n    n += 1«¶        |¶    »return n",
            "statement",
            "for n in xs:\n        n += 1\n    return n",
        ),
        ("a = 1\n«n|return» += 1\nreturn n", "statement", "a = 1\n    return n"),
    ],
)
def test_a_swap_is_the_smallest_change_that_follows_the_model(code, kind, swapped):
    draft = read(code)
    assert [each.kind for each in find_surprises(draft)] == [kind]
    (swap,) = swaps_of(draft)
    assert swap.applied(draft).text.strip().decode() == swapped


@pytest.mark.parametrize(
    "code", ["return n #« foo| bar»", "a = 1\n«total|result» = n\nreturn total", "return «'|\"»a'"]
)
def test_another_comment_name_or_quote_is_no_surprise(code):
    assert find_surprises(read(code)) == ()


def test_a_swap_that_cannot_parse_or_names_nothing_is_not_made():
    assert swaps_of(read("return« n| elephant»")) == ()
    assert swaps_of(read("return xs« <| if» n")) == ()


def test_the_gain_counts_only_the_code_that_follows():
    draft = read("return xs« <| >» n")
    (swap,) = swaps_of(draft)
    assert to_read(draft, swap) == ("return xs", " > n\n")
    again = Trace((step((" >", 0.9)), step((" n", 0.999 / 2)), step(("\n", 0.999))), "end")
    assert gain_of(draft, swap, again) == pytest.approx(-0.693, abs=1e-3)


def test_indentation_inside_brackets_is_no_surprise():
    assert find_surprises(read("return [n,«¶        |¶            »n]")) == ()
