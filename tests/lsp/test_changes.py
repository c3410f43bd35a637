from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from falter.jobs.messages import Proposal
from falter.jobs.results import Edit
from falter.lsp.changes import follow, narrow
from falter.lsp.document import Document
from falter_anchors.positions import Span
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
    proposal = Proposal(edit=Edit(written.task.span, written.text), findings=find_all(written))
    document = Document("untitled:1", 1, HEAD, "utf-16")
    document.expect(written.source, document.marks.with_proposal(1, proposal, 0))
    document.change(None, written.source.decode())
    top = types.Range(types.Position(0, 0), types.Position(0, 0))
    document.change(top, "import os\n")
    assert [mark.finding.code for mark in document.shown()] == ["undefined-name"]
    document.change(top, "import math\n")
    assert document.shown() == []


def landed():
    """A document with code that has one finding, and the same code's proposal without it."""
    written = draft("assert xs is not None\n    return n +« 1| 2»")
    head, edit = written.function.head, Edit(written.task.span, written.text)
    early = Proposal(edit=edit, head=head, findings=find_all(written))
    document = Document("untitled:1", 1, HEAD, "utf-16")
    document.expect(written.source, document.marks.with_proposal(1, early, 0))
    return document, written.source.decode(), early, Proposal(edit=edit, head=head)


def test_later_evidence_withdraws_a_finding_even_before_the_edit_is_echoed():
    document, text, _, later = landed()
    document.revise(1, later)
    document.change(None, text)
    assert document.shown() == [] and document.marks.passages


def test_later_evidence_follows_moved_code_and_keeps_a_dismissal():
    document, text, early, _ = landed()
    document.change(None, text)
    document.change(None, "import os\n" + text)
    document.revise(1, early)
    (mark,) = document.shown()
    assert mark.finding.span.of(document.now.source) == b"1"
    document.dismiss(mark)
    document.revise(1, early)
    assert document.shown() == []


def test_later_evidence_is_dropped_once_the_docstring_was_edited():
    document, text, _, later = landed()
    document.change(None, text)
    document.change(None, text.replace("Doc.", "Other."))
    document.revise(1, later)
    assert len(document.shown()) == 1
