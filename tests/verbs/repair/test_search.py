from itertools import count

from hypothesis import given
from hypothesis import strategies as st

from falter.models.backend import Prompt, Request
from falter.verbs.repair.search import RepairRequest, RepairVersion, Search
from falter_anchors.trace import Trace
from tests.scripted import draft, trace


def endless(tried):
    return (RepairRequest("sample", Request(Prompt(""), 400, seed=seed)) for seed in count())


@given(st.integers(0, 600), st.integers(1, 90))
def test_the_budget_is_never_overspent_and_little_is_left(budget, length):
    search = Search(
        [RepairVersion("original", draft("return 1\n"))], endless, lambda _: False, budget
    )
    steps = trace("return 2" + "+2" * 50).steps
    while requests := search.next_round():
        search.take([Trace(steps[: min(length, each.max_tokens)], "end") for each in requests])
    assert budget - 20 < search.spent <= budget


def test_it_ends_with_the_round_that_finds_a_version():
    first = RepairVersion("original", draft("return 1\n"))
    search = Search([first], endless, lambda each: b"2" in each.text, 10_000)
    search.take([trace("return 2\n") for _ in search.next_round()])
    assert search.next_round() == [] and len(search.tried) == 5
