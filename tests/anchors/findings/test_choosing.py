"""An ignored finding hides no other."""

from tests.scripted import body, find_all
from tests.scripted_reading import findings_of, read

IGNORE = "  # falter: ignore[undefined-name]"


def quoted(draft, findings):
    return [(each.code, each.span.of(draft.source).decode()) for each in findings]


def test_it_takes_no_place_among_the_three():
    draft = body(f"print(a, b, c){IGNORE}\nreturn d, e, g, h")
    assert [name for _, name in quoted(draft, find_all(draft))] == ["d", "e", "g"]


def test_it_is_no_seen_failure_that_doubts_give_way_to():
    code = "n = n +« 1| 2»\nreturn injected"
    assert [each.code for each in find_all(body(code))] == ["undefined-name"]
    assert [each.code for each in find_all(body(code + IGNORE))] == ["instability-spike"]


def test_it_is_no_repeat_of_a_finding_in_the_same_place():
    code = "n += 1\nreturn n« -| +» injected"
    assert [each.code for each in findings_of(read(code))] == ["undefined-name"]
    assert [each.code for each in findings_of(read(code + IGNORE))] == ["unexpected-code"]


def test_doubt_over_an_ignored_name_is_not_said_again():
    assert findings_of(read("n += 1\nreturn« injected| n»" + IGNORE)) == ()


def test_behind_the_oddest_line_comes_the_next_but_only_if_that_is_odd_itself():
    def rows(code):
        draft = read(code)
        return [draft.syntax.lines.line_of(each.span.start) for each in findings_of(draft)]

    lines = ["n += 1", "n = n« -| +» 1", "return n« <| >» 0"]
    (first,) = rows("\n".join(lines))
    lines[first - 2] += "  # falter: ignore"
    assert rows("\n".join(lines)) == [7 - first]
    assert rows(f"n += 1\n{lines[first - 2]}\nreturn n") == []
