import pytest

from falter_anchors.trace.anchors import align_spikes, code_anchors, reasoning_anchors
from tests.scripted import assessed, body, trace


def anchors(code, **options):
    draft = body(code, opening="", **options)
    return [(each.kind, each.span.of(draft.source).decode()) for each in code_anchors(draft)]


def test_every_kind_of_code_anchor():
    assert anchors("""
        def inner(k):
            yield k
        total = 0
        for x in xs:  # each
            if x > n:
                total += f(x, 0)
        try:
            print(total)
        except OSError:
            raise
        return total
    """) == [
        ("signature", "def inner(k)"),
        ("return", "yield k"),
        ("binding", "total = 0"),
        ("loop", "for x in xs"),
        ("branch", "if x > n"),
        ("binding", "total += f(x, 0)"),
        ("recursion", "f(x, 0)"),
        ("exception", "try"),
        ("call", "print(total)"),
        ("exception", "except OSError"),
        ("exception", "raise"),
        ("return", "return total"),
    ]


@pytest.mark.parametrize(
    ("code", "kinds"),
    [
        ("for i in range(len(", ["loop", "call", "call"]),
        ("for i", ["loop"]),
        ("while n >", ["loop"]),
        ("if xs[0", ["branch"]),
        ("total = max(1,", ["binding", "call"]),
        ("return [x for x in", ["return", "loop"]),
        ('name = "abc', ["binding"]),
    ],
)
def test_unfinished_code_has_its_anchors(code, kinds):
    assert [kind for kind, _ in anchors(code, stop="length")] == kinds


def test_each_token_maps_to_its_node_in_unfinished_code():
    draft = body("for i in range(len(", opening="", stop="length")
    nodes = [draft.node_of(token) for token in draft.tokens]
    assert [node.text for node in nodes] == [b"for", b"i", b"in", b"range", b"(", b"len", b"("]
    assert nodes[1].parent.type == "for_statement"


def test_reasoning_anchors_fall_into_the_three_families():
    plan = trace("Sort them, keep a total, and then sort again.")
    draft = body("total = sum(sorted(xs))\nunused = 0\nreturn total", opening="")
    found = reasoning_anchors(plan, draft)
    assert [(each.kind, each.family, each.steps.start) for each in found] == [
        ("strategy", "algorithmic", 0),
        ("mention", "symbolic", 5),
        ("transition", "transition", len(plan.steps)),
    ]
    shown = assessed(draft, reasoning=plan).trace.anchors[: len(found)]
    assert [(each.kind, each.first) for each in shown] == [(e.kind, e.steps.start) for e in found]


def test_a_spike_is_aligned_with_the_anchor_that_it_lies_in():
    draft = body("total = 0\nwhile« n| xs»:\n    n -= 1\n    total += n\nreturn total + 1 + 2 + 3")
    (spike,) = assessed(draft).spikes
    assert (spike.anchor, spike.family, spike.aligned) == ("loop", "algorithmic", True)
    (alignment,) = align_spikes([each.signal for each in draft.tokens], code_anchors(draft))
    assert alignment.distance == pytest.approx(1 / len(draft.tokens))
