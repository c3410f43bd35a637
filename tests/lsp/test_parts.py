"""What is worked out from the parts that an edit touches is what the whole text would give."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lsprotocol import types

from falter.errors import FalterError
from falter.lsp import actions, views
from falter.lsp.client import Client
from falter.lsp.document import REMEMBERED_CHANGES, Document
from falter.lsp.snapshot import Function
from falter.lsp.views import Display
from falter.result import Result
from falter_anchors.assessment import ScoredToken, ScoredTrace
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Edit, Lines, Span
from falter_anchors.syntax import tree
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.mistakes import first_error
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.syntax.recovery import parse
from tests.lsp.results import received
from tests.polyglot import SAMPLES

BLOCK = '''@wraps(x)
def f{0}(a):
    """Half
    of a."""
    return a / lost{0}

# A note.
class C{0}(Base):
    size = 1
    def first(self):
        pass

    @property
    def second(self):
        def inner(): return 2
        return inner()
    class Inner:
        a = 1
        def third(self): ...
if x:
    def g{0}(): return 1
else:
    y = 2
'''
PYTHON_TEXT = "import os\n" + "".join(map(BLOCK.format, range(4)))
TEXTS = {"python": (PYTHON_TEXT, PYTHON), "crlf": (PYTHON_TEXT.replace("\n", "\r\n"), PYTHON)} | {
    name: (each.of(*(each.function(each.body * (n % 2), f"f{n}") for n in range(8))), each.language)
    for name, each in SAMPLES.items()
}
TYPED = ["", "x", "\n", "    ", "(", '"""', "{", "}", "/*", "*/", "# ", "@d\n", "class K:\n"]
CLIENT = Client(takes_action_literals=True)


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("falter.lsp.parts._SHORTEST", 1)


def edit(document, start, end, text):
    document.change(document.now.range(Span(start, end)), text)


def after(document, marker, text):
    offset = document.now.source.index(marker.encode()) + len(marker)
    edit(document, offset, offset, text)


def assert_as_whole(document):
    now = document.now
    assert b"".join(each.text for each in now.parts.parts) == now.source
    whole = parse(now.source, now.language)
    expected = [Function.of(each, 0) for each in find_definitions(whole) if each.is_function]
    assert [*now.functions()] == expected


@pytest.mark.parametrize("name", TEXTS)
def test_after_edits_and_their_undoing_the_functions_are_those_of_the_whole(name):
    text, language = TEXTS[name]

    @settings(max_examples=15)
    @given(st.randoms(use_true_random=False))
    def run(chance):
        document, undoing = Document("untitled:1", 1, text, "utf-16", language), []
        assert len(document.now.parts.parts) > 6
        for _ in range(3):
            lines = document.now.lines
            line = lines.span(chance.randrange(len(lines)))
            start, end = chance.choice([line, (line.start,) * 2, (line.end,) * 2])
            typed = chance.choice(TYPED)
            undoing.append((start, start + len(typed), lines.source[start:end].decode()))
            edit(document, start, end, typed)
            document.now.parts  # noqa: B018
            source = document.now.source
            if not (language.parse(source).has_error or first_error(source, language, True)):
                assert_as_whole(document)
        for each in reversed(undoing):
            edit(document, *each)
            if chance.random() < 0.7:
                document.now.parts  # noqa: B018
        assert_as_whole(document)

    run()


def test_a_string_that_is_closed_far_below_hides_what_lies_between():
    text = "".join(f"def f{n}():\n    return {n}\n" for n in range(12))
    document = Document("untitled:1", 1, text, "utf-16")
    for marker in ("return 1\n", "return 9\n"):
        after(document, marker, '"""\n')
        names = [each.name for each in document.now.functions()]
    assert names == ["f0", "f1", "f10", "f11"]


@given(*[st.text("a\r\né", max_size=8).map(str.encode)] * 4)
def test_lines_follow_an_edit(before, old, rest, new):
    moved = Lines(before + old + rest).after(Span(len(before), len(before + old)), new)
    assert vars(moved) == vars(Lines(before + new + rest))


def checked(blocks):
    """Each function has been read, and those that use a lost name have a finding."""
    text = "import os\n" + "".join(map(BLOCK.format, range(blocks)))
    document = Document("untitled:1", 1, text, "utf-16")
    for each in [*document.now.functions()]:
        body = Span(each.head.end, each.span.end)
        lost = Span(text.find("lost", *body), body.end)
        found = [Finding("undefined-name", "warning", lost, 0.5, "T", ())] * (lost.start > 0)
        trace = ScoredTrace((ScoredToken(Span(body.end - 1, body.end), 0.5, "a", 1.0, 0.0, ()),))
        same = Edit(body, body.of(document.now.source))
        document.take(received("read", same, each.head, findings=found, trace=trace), document.now)
    return document, Display(document, CLIENT, json.dumps)


def keystroke(document, display, marker, text):
    after(document, marker, text)
    here = document.now.range(Span(*[document.now.source.index(marker.encode())] * 2))
    name, context = types.TextDocumentIdentifier(document.uri), types.CodeActionContext([])
    actions.offered(CLIENT, document, types.CodeActionParams(name, here, context))
    return display.diagnostics(), display.lenses(), display.new_heat()


def test_a_keystroke_parses_as_much_in_a_long_file_as_in_a_short_one(monkeypatch):
    parsed, start = [], tree.Syntax.__init__
    monkeypatch.setattr(
        tree.Syntax, "__init__", lambda *given: parsed.append(len(given[1])) or start(*given)
    )
    totals = []
    for blocks in (3, 30):
        document, display = checked(blocks)
        keystroke(document, display, "def f1(a):", " ")
        parsed.clear()
        for text in ("\n    ", "(", "x", f"{blocks:02}"):
            keystroke(document, display, "def g1(): return 1", text)
        totals.append(sum(parsed))
    assert 0 < totals[1] <= 1.2 * totals[0]


def test_what_stays_encoded_is_never_out_of_date():
    document, display = checked(3)
    heat = None
    for marker, text, count in [
        ("import os", ", sys", 3),
        ("sys", "\n\n", 3),
        ("return a ", " ", 3),
        ("def f1", "é", 3),
        ("    y = 2\n", "lost2 = 1\n", 2),
        ("def g1(): ", "lost1 = 1; ", 2),  # only a local name
        ("def f0(a):", "  # falter: ignore", 1),
        ("def first(self):\n", "        go()\n", 1),
        ("sys", "\nfrom x import *", 0),
    ]:
        found, shown, new = keystroke(document, display, marker, text)
        fresh, heat = Display(document, CLIENT, json.dumps), new or heat
        assert (found, shown, heat) == (fresh.diagnostics(), fresh.lenses(), fresh.new_heat())
        assert len(json.loads(found)) == count
    assert display.new_heat() is None


def test_nothing_is_kept_for_each_keystroke_without_end():
    document = Document("untitled:1", 1, "a = 1\nb = 2\n", "utf-16")
    first, name = document.now, Span(0, 1)
    for number in range(REMEMBERED_CHANGES + 1):
        recent = document.now
        edit(document, 10, 11, str(3 + number % 7))
    assert len(document._changes) == REMEMBERED_CHANGES
    assert document.follow(name, recent) == name and document.follow(name, first) is None
    assert document.stretch(name, first) == document.now.whole


def test_a_stub_has_a_lens_until_it_has_code():
    text = "def solve(event):\n    pass\nclass Shape:\n    def reset(self):\n        ...\n"
    document = Document("untitled:1", 1, text, "utf-16")
    display = Display(document, CLIENT, json.dumps)

    def rows():
        return [each["range"]["start"]["line"] for each in json.loads(display.lenses())]

    assert rows() == [0, 3]
    after(document, "    pass\n", "    return event\n")
    assert rows() == [4]


def test_a_file_past_the_limits_is_left_alone_until_it_is_within_them():
    document = Document("untitled:1", 1, 'def f(a):\n    """Half."""\nx = 1\n', "utf-16")
    assert not document.is_left_alone()
    after(document, "x = ", deep := "(\n" * 400)
    assert (
        document.is_left_alone() and views.hover(document, types.Position(0, 0), True, True) is None
    )
    with pytest.raises(FalterError, match="past Falter's limits"):
        document.now.syntax  # noqa: B018
    document.change(None, document.now.source.decode().replace(deep, ""))
    assert len(json.loads(Display(document, CLIENT, json.dumps).lenses())) == 1


def test_a_keystroke_never_compares_or_hashes_a_result(monkeypatch):
    document, display = checked(3)
    for name in ("__eq__", "__hash__"):
        monkeypatch.setattr(Result, name, lambda *given: pytest.fail("a whole result was read"))
    for each in document.marks.results[:2] * 2:
        document.take(replace(each.received, result=replace(each.received.result)), document.now)
        found, _, _ = keystroke(document, display, "def g2(): return 1", " ")
        assert len(json.loads(found)) == 3
