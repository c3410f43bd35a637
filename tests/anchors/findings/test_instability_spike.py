import pytest

from falter_anchors.evidence import Evidence, Version
from falter_anchors.trace.doubt import find_doubts
from tests.scripted import body, expect, find_all


def test_doubt_over_a_loop_bound_marks_the_bound():
    (finding,) = expect("""
        for i in range(len(xs«)):|) -»
                     # ^^^^^^^ instability-spike
            print(i)
    """)
    assert (finding.anchor, finding.severity) == ("loop", "warning")
    assert finding.message == (
        "This loop may be wrong. The model nearly wrote something else in place of `len(xs)`."
    )
    assert (finding.fixes, finding.opening) == ((), "")


def test_doubt_over_an_operator_marks_its_expression():
    expect("""
        if xs and n« <| <=» len(xs):
                # ^^^^^^^^^^^ instability-spike
            print(n)
    """)


def test_a_piece_of_a_name_marks_the_whole_expression():
    expect("""
        return xs.«l|r»strip()
             # ^^^^^^^^^ instability-spike
    """)


def test_doubt_over_ending_a_line_marks_what_ends_there():
    draft = body("n = len(xs)«\n| -»print(n)")
    (finding,) = find_all(draft)
    assert finding.span.of(draft.source) == b"len(xs)"


def test_doubt_over_a_string_that_is_data_is_reported():
    expect("""
        return xs.split("«,|;»")
                      # ^^^ instability-spike
    """)


@pytest.mark.parametrize(
    "code",
    [
        "«total|result» = 0",
        "for« i| index» in xs:\n    n += 1",
        "return [1 for« x| item» in xs]",
        "n += 1  # add« one| two»",
        'raise ValueError("«empty|bad» list")',
        'print(f"«Got|Saw» {n}")',
        'return xs.get(«"|\'»a")',
        "return n« +|+» 1",
        "return max(1,« n|\n»)",
        "n += 1\n«return|for» n",
        "n += 1«\n|  #»return n",
        "return« is| isinstance»instance(n, int)",
    ],
)
def test_doubt_that_changes_nothing_is_silent(code):
    assert find_all(body(code)) == []


def test_doubt_in_the_first_tokens_is_never_a_squiggle_there():
    expect("return« n| xs» + 1 + 2 + 3 + 4", opening="")


def test_at_most_three_findings():
    code = "\n".join(f"n = max(n, 0, 0, «{each}|9»)" for each in range(6))
    assert len(find_all(body(code))) == 3


def test_an_ignore_comment_silences_its_own_code_only():
    assert find_all(body("return n +« 1| 2»  # falter: ignore[cut-off, instability-spike]")) == []
    assert len(find_all(body("return n +« 1| 2»  # falter: ignore[cut-off]"))) == 1


def with_branch(code, other):
    draft = body(code)
    (doubt,) = find_doubts(draft)
    return draft, find_all(draft, Evidence((Version(body(other), doubt),)))


def test_a_finished_rival_line_sharpens_the_message():
    draft, (finding,) = with_branch(
        "for i in range(len(xs«)):|) -»\n    print(i)", "for i in range(len(xs) - 1):"
    )
    assert finding.span.of(draft.source) == b"len(xs)"
    assert "`len(xs) - 1` instead of `len(xs)`" in finding.message
    (fix,) = finding.fixes
    assert fix.edit.apply(draft.source).endswith(b"in range(len(xs) - 1):\n        print(i)\n")


def test_a_rival_line_that_needs_other_code_after_it_is_an_opening_and_no_fix():
    (finding,) = with_branch("for x in« xs| range»:\n    n += x", "for x in range(n):")[1]
    assert finding.fixes and not finding.opening
    (finding,) = with_branch("m = n« +| if» 1\nreturn m", "m = n if xs else (")[1]
    assert (finding.fixes, finding.opening) == ((), "m = n if xs else (")


def test_a_long_line_is_quoted_whole():
    words = " + ".join(f"xs[{n}]" for n in range(12))
    (finding,) = with_branch(f"return {words}« +| -» n", f"return {words} - n")[1]
    assert f"`{words} - n` instead of `{words} + n`" in finding.message


@pytest.mark.parametrize(
    ("code", "other"),
    [
        ("return« n| (» * 2", "return (n * 2)"),
        ("return [«x|y» for x in xs]", "return [y for y in xs]"),
        ("n += 1\n«xs|n».sort()\nn.sort()", "n += 1\nn.sort()"),
    ],
)
def test_a_rival_line_that_means_the_same_withdraws_the_spike(code, other):
    assert "instability-spike" not in [each.code for each in with_branch(code, other)[1]]


def test_brackets_that_matter_do_not():
    (finding,) = with_branch("return« n| (» + 1 * 2", "return (n + 1) * 2")[1]
    assert finding.code == "instability-spike"


def test_a_spike_in_a_function_below_the_threshold_is_silent():
    assert find_all(body("return n +« 1| 2»"), None, "quiet") == []


def test_a_rival_that_leaves_the_expression_out_is_quoted_with_its_line():
    (finding,) = with_branch("n = list«(xs|()»)", "n = list()")[1]
    assert "`n = list()` instead of `n = list(xs)`" in finding.message
