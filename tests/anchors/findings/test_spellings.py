import pytest

from falter_anchors.evidence import Evidence, Version
from falter_anchors.trace.doubt import find_doubts
from tests.scripted import body, find_all

HEAD = 'def first(xs, n):\n    """Doc."""\n'


def has_spike(code, other=None):
    draft = body(code, HEAD)
    (doubt,) = find_doubts(draft)
    evidence = Evidence(near_misses=(Version(body(other, HEAD), doubt),) if other else ())
    return "instability-spike" in [each.code for each in find_all(draft, evidence)]


@pytest.mark.parametrize(
    "code",
    [
        'return xs.split«(",|(\'»")',
        'return« ""| \'»',
        'return« "| f»a" + n',
        'return« f| "»"a{n}"',
        'return xs.find«(r|(\'»"a")',
        'return« """| "»a"""',
        'raise ValueError«("|(f»no {n}")',
        'raise ValueError("no " + str(«n|xs»))',
        'msg = "«Bad|No» list"\nraise ValueError(msg)',
        'xs.logger.info("saw %s",« n| xs»)',
        "return« (| n»n + 1)",
        "return« (| n»n, xs)",
        "if« (| n»n > 1):\n    n = 0",
        "return max«(n|(\n», 1)",
        "return max(n, 1«,|)»)",
        "total« =|:» 0",
        "total«:| =» int = 0",
        "return« None|\n»",
        "return first(xs, n«=|)»n)",
        "return first(xs«,|=» n)",
    ],
)
def test_another_spelling_of_a_token_is_silent(code):
    assert not has_spike(code)


@pytest.mark.parametrize(
    "code",
    [
        'return xs.split«(",|(\';»")',
        'return xs.split«("|(»,")',
        'return xs.split("a« b|b»")',
        'return« "| b»a"',
        "return« (| n»n + 1) * 2",
        "return (n«,|)»)",
        "return max(n, 1«)|,»",
        "return« None| n»",
        "return first(xs, n«=|)»1)",
        'raise« ValueError| TypeError»("no")',
        "raise ValueError(«n|xs»)",
        "return xs[1«]|:»",
    ],
)
def test_a_token_that_may_mean_something_else_is_reported(code):
    assert has_spike(code)


@pytest.mark.parametrize(
    ("code", "other", "is_reported"),
    [
        ("if« n| not» not in xs:\n    n = 0", "if not n in xs:", False),
        ("if« n| not» in xs:\n    n = 0", "if not n in xs:", True),
        ("return« n| not» is not None", "return not (n is None)", False),
        ("return« n| (», xs", "return (n, xs)", False),
        ("return« n| (» + 1", "return (", False),
        ("return max(n, 1«)|,»", "return max(n, 1,)", False),
        ("return max(n, 1«)|,»", "return max(n, 1, 2)", True),
        ("return« {| dict»}", "return dict()", False),
        ("return first(«xs|n».n)", "return first(n=xs.n)", False),
        ("return first(«xs|n»)", "return first(n=xs)", True),
    ],
)
def test_a_finished_line_shows_whether_it_is_the_same_statement(code, other, is_reported):
    assert has_spike(code, other) == is_reported
