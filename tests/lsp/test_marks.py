from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from falter.lsp.document import Document
from falter.lsp.snapshot import follow, narrow, stretch
from falter_anchors.findings.choosing import Candidate
from falter_anchors.findings.finding import Finding, Fix, Related
from falter_anchors.positions import Edit, Span
from tests.lsp.results import received
from tests.scripted import HEAD, draft, find_all

texts = st.text("ab \n", max_size=24).map(str.encode)


@given(texts, texts, st.data())
def test_a_span_that_survives_a_change_holds_the_same_text(source, new, data):
    ends = st.lists(st.integers(0, len(source)), min_size=2, max_size=2).map(sorted)
    replaced, watched = Span(*data.draw(ends)), Span(*data.draw(ends))
    after = source[: replaced.start] + new + source[replaced.end :]
    moved = follow(watched, narrow(source, replaced, new))
    if moved:
        assert moved.of(after) == watched.of(source)
    else:
        assert replaced.start <= watched.end and watched.start <= replaced.end


def test_an_undefined_name_goes_once_it_is_imported():
    written = draft("return math.pi")
    result = received("written", Edit(written.task.span, written.text), findings=find_all(written))
    document = Document("untitled:1", 1, HEAD, "utf-16")
    document.remember_marks(written.source, document.marks.with_written(1, result, 0))
    document.change(None, written.source.decode())
    top = types.Range(types.Position(0, 0), types.Position(0, 0))
    document.change(top, "import os\n")
    assert [mark.finding.code for mark in document.shown()] == ["undefined-name"]
    document.change(top, "import math\n")
    assert document.shown() == []


def landed():
    """A document with code that has one finding, and the same code's result without it."""
    written = draft("assert xs is not None\n    return n +« 1| 2»")
    head, edit = written.function.head, Edit(written.task.span, written.text)
    early = received("written", edit, head, findings=find_all(written))
    document = Document("untitled:1", 1, HEAD, "utf-16")
    document.remember_marks(written.source, document.marks.with_written(1, early, 0))
    return document, written.source.decode(), early, received("written", edit, head)


def test_later_evidence_withdraws_a_finding_even_before_the_edit_is_echoed():
    document, text, _, later = landed()
    document.revise(1, later)
    document.change(None, text)
    assert document.shown() == [] and document.marks.results


def test_later_evidence_follows_moved_code_and_keeps_a_dismissal():
    document, text, early, _ = landed()
    document.change(None, text)
    document.change(None, "import os\n" + text)
    document.revise(1, early)
    (mark,) = document.shown()
    assert mark.finding.span.of(document.now.source) == b"1"
    document.dismissed.add(mark.id)
    document.revise(1, early)
    assert document.shown() == []


def test_later_evidence_is_dropped_once_the_docstring_was_edited():
    document, text, _, later = landed()
    document.change(None, text)
    document.change(None, text.replace("Doc.", "Other."))
    document.revise(1, later)
    assert len(document.shown()) == 1


@given(texts, texts, st.data())
def test_a_stretched_span_keeps_all_its_text_that_is_left(source, new, data):
    ends = st.lists(st.integers(0, len(source)), min_size=2, max_size=2).map(sorted)
    replaced, watched = Span(*data.draw(ends)), Span(*data.draw(ends))
    after = source[: replaced.start] + new + source[replaced.end :]
    now = stretch(watched, Edit(replaced, new))
    assert 0 <= now.start <= now.end <= len(after)
    assert now.of(after).startswith(source[watched.start : min(watched.end, replaced.start)])
    assert now.of(after).endswith(source[max(watched.start, replaced.end) : watched.end])


TWO = 'def f(a):\n    """Half."""\n    b = a\n    return b / 3\n\n\ndef g():\n    return 1\n'


def span(marker):
    return Span(TWO.index(marker), TWO.index(marker) + len(marker))


def result(origin="read", code="unexpected-code"):
    related = (Related(span("Half"), ("here",)),)
    fixes = (Fix(("Fix",), Edit(span("b = a"), b"b = 2")),)
    rewording = (Edit(span("Half"), b"Part"),) if origin == "stress" else ()
    finding = Finding(code, "warning", span("3"), 0.5, "T", (), None, (), related, fixes, rewording)
    body = span("\n    b = a\n    return b / 3")
    edit = Edit(body, body.of(TWO.encode()))
    return received(origin, edit, span("def f(a):"), findings=(finding,) if code else ())


def read(*results):
    document = Document("untitled:1", 1, TWO, "utf-16")
    for each in results:
        assert document.take(each, document.now)
    return document


def test_related_places_and_fixes_move_and_go_when_their_own_text_is_edited():
    document = read(result())
    document.change(None, text := "import os\n" + TWO)
    (mark,) = document.shown()
    edits = (each.edit for each in mark.finding.fixes)
    places = [each.span.of(text.encode()) for each in (*mark.finding.related, *edits)]
    assert places == [b"Half", b"b = a"]
    document.change(None, text.replace("b = a", "b = -a"))
    (mark,) = document.shown()
    assert mark.finding.fixes == () and len(mark.finding.related) == 1


def test_a_result_for_code_that_was_edited_meanwhile_is_dropped():
    document = read()
    before = document.now
    document.change(None, TWO.replace("Half", "Third"))
    assert document.take(result(), before) is None and document.shown() == []


def test_a_dismissal_outlasts_a_result_without_the_finding():
    document = read(result(), result())
    (mark,) = document.shown()
    document.dismissed.add(mark.id)
    for each in (result(code=None), result()):
        document.take(each, document.now)
    assert document.shown() == [] and len(document.marks.results) == 1


def test_stress_and_checking_keep_each_others_findings():
    stressed = result("stress", "fragile-wording")
    document = read(result(), stressed, result(), stressed)
    document.change(None, "import os\n" + TWO)
    first, second = document.shown()
    assert (first.finding.code, second.finding.code) == ("fragile-wording", "unexpected-code")
    assert first.finding.rewording and not second.finding.rewording


def test_undo_keeps_a_result_that_came_after_the_edit():
    document = read(result(code=None))
    document.change(None, TWO.replace("return 1", "return 2"))
    document.take(result(), document.now)
    document.change(None, TWO)
    assert len(document.shown()) == 1 and len(document.marks.results) == 1


def test_a_paste_is_a_large_block_that_is_new():
    document = read()

    def pasted(text):
        before = document.now
        document.change(None, text)
        return [each.of(document.now.source) for each in document.pasted(before)]

    block = "def h():\n    c = 1\n    return c"
    assert pasted(TWO + "x = 1\n") == []
    more = f"{block}\n{TWO}x = 1\n"
    assert pasted(more) == [block.encode()]
    assert pasted("") == [] and pasted(more) == []  # undo
    document.exempt_from_paste(own := (more + block.replace("h", "k")).encode())
    assert pasted(own.decode()) == []


def test_a_finding_in_reserve_waits_for_a_dismissal_even_if_it_is_graver():
    first = Finding("risky-line", "warning", span("b / 3"), 0.5, "T", ())
    second = Finding("crash", "error", span("3"), 0.5, "T", ())
    body = span("\n    b = a\n    return b / 3")
    candidates = (Candidate(first), Candidate(second, behind=(0,)))
    edit = Edit(body, body.of(TWO.encode()))
    document = read(received("read", edit, findings=(first,), candidates=candidates))
    (mark,) = document.shown()
    assert mark.finding == first
    document.dismissed.add(mark.id)
    assert [each.finding for each in document.shown()] == [second]
