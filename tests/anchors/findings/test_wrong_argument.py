import pytest

from tests.anchors.findings.resolved import found_in


@pytest.mark.parametrize(
    ("code", "marked", "words", "fixes"),
    [
        ("cart.add('a', gift=1)", "gift", "takes no keyword `gift`.", []),
        ("cart.add()", "cart.add()", "needs an argument for `item`.", []),
        ("cart.add('a', 1, True)", "True", "has no parameter left for `True`.", []),
        (
            "cart.add('a', cnt=2)",
            "cnt",
            "takes no keyword `cnt`. Did you mean `count`?",
            ["cart.add('a', count=2)"],
        ),
    ],
)
def test_a_call_that_does_not_fit(code, marked, words, fixes):
    message = f"This call cannot work. `Cart.add` {words}"
    assert found_in(code) == [("wrong-argument", marked, message, *fixes)]


def test_types_are_not_judged():
    assert found_in("cart.add(1, count='a')") == []
