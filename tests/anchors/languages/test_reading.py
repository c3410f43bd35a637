import re

import pytest

from falter_anchors.evidence import Evidence
from falter_anchors.positions import Span
from falter_anchors.risk.estimate import measure_features
from falter_anchors.trace.anchors import anchor_at, code_anchors
from falter_anchors.trace.code_lines import code_lines
from falter_anchors.trace.doubt import find_doubts, fingerprint
from tests.polyglot import SAMPLES, each_language
from tests.scripted import find_all

JS = SAMPLES["js"]


def texts(draft):
    return [line.span.of(draft.source).decode() for line in code_lines(draft)]


@each_language
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_reading_changes_nothing_and_finds_the_lines(sample, newline):
    source = sample.file(sample.body).replace("\n", newline)
    draft = sample.reading(source)
    assert draft.source.decode() == source
    assert draft.text.replace(b"\r\n", b"\n").startswith(draft.task.lead)
    assert (draft.function.name, draft.is_whole, find_all(draft)) == ("total", True, [])
    wanted = [line.strip(" {") for line in sample.body.split("\n") if line.strip(" }")]
    assert texts(draft) == wanted
    lines = code_lines(draft)
    assert [each.anchor for each in lines] == ["binding", "loop", "branch", "binding", "return"]
    assert [each.depth for each in lines] == [0, 0, 1, 2, 0]


@each_language
def test_closing_braces_count_with_the_line_before(sample):
    draft = sample.reading(sample.file(sample.body))
    written = b"".join(draft.tokens[n].step.chosen.text for n in code_lines(draft)[3].steps)
    assert written.count(b"}") == 2


@each_language
def test_names_are_bound(sample):
    draft = sample.reading(sample.file(sample.body))
    uses = draft.names.uses(draft.span)
    assert {name.text for name in uses if draft.names.is_new(name)} - {b"_"} == {b"sum", b"x"}
    assert all(draft.names.binding_of(name) for name in uses)
    assert measure_features(draft, Evidence())[0]["unused_parameter"] == 0


@each_language
def test_names_that_the_file_does_not_show_are_no_finding(sample):
    assert find_all(sample.draft(sample.simple)) == []


@each_language
def test_a_fingerprint_ignores_new_names_and_comments_but_no_operator(sample):
    def shape(body):
        draft = sample.draft(body)
        return fingerprint(draft, draft.span), [line.shape for line in code_lines(draft)]

    assert shape(sample.body) == shape("/* so */\n" + sample.body.replace("sum", "acc") + " // ok")
    assert shape(sample.body)[0] != shape(sample.body.replace("> 0", ">= 0"))[0]


@each_language
def test_doubt_over_an_operator_marks_its_expression(sample):
    draft = sample.draft(sample.body.replace(" > 0", "« >| >=» 0"))
    (finding,) = find_all(draft)
    assert (finding.code, finding.anchor) == ("instability-spike", "branch")
    assert finding.span.of(draft.source) == b"x > 0"


@each_language
@pytest.mark.parametrize("note", ["// falter: ignore", "/* falter: ignore[instability-spike] */"])
def test_a_comment_silences_its_line(sample, note):
    lines = sample.body.replace(" > 0", "« >| >=» 0").split("\n")
    lines[2] += f" {note}"
    assert find_all(sample.draft("\n".join(lines))) == []


@each_language
def test_doubt_over_a_new_name_a_comment_or_a_brace_is_none(sample):
    lines = re.sub(r"\bx\b", "«x|n»", sample.body, count=1).split("\n")
    lines[2] = lines[2].replace(" {", "« {|\n» /* the« good| bad» ones */")
    assert find_doubts(sample.draft("\n".join(lines))) == []


def test_javascript_semicolons_and_messages_change_nothing():
    body = 'let a = 1«;|\n»\nlet b = f(a«)|);»\nif (b) throw new Error("«bad|no»")\nreturn a'
    draft = JS.draft("use(xs);\n" + body)
    assert find_doubts(draft) == []
    plain, marked = JS.draft(JS.body.replace(";", "")), JS.draft(JS.body)
    assert fingerprint(plain, plain.span) == fingerprint(marked, marked.span)


def test_else_is_a_line_without_its_braces():
    draft = JS.draft(
        "if (a) {\n    b();\n} else if (c) {\n    xs.map((x) => {\n        d();\n    });\n}"
    )
    assert texts(draft) == ["if (a)", "b();", "else if (c)", "xs.map((x) =>", "d();"]
    call = draft.source.index(b"d();")
    assert anchor_at(code_anchors(draft), Span(call, call + 3)).kind == "call"


@pytest.mark.parametrize(
    ("key", "call"),
    [("js", "total(xs);"), ("tsx", "this.total(xs);"), ("go", "total(xs)"),
     ("rust", "Self::total(xs);"), ("java", "total(xs);")],
)  # fmt: skip
def test_a_call_of_the_function_itself_is_a_recursion(key, call):
    assert [each.kind for each in code_anchors(SAMPLES[key].draft(call))] == ["recursion"]


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("const total = (a) => a + 1;\n", "a + 1"),
        ("const total = (a) =>\n  a + 1\n", "a + 1"),
        ("function total(a) { return a + 1 }\n", "return a + 1"),
        ("function total(a, g = () => 1) { // why\n\n  return a;\n\n} // total\n", "return a;"),
    ],
)
def test_short_functions_are_read_in_place(source, line):
    draft = JS.reading(source)
    assert (draft.source.decode(), draft.function.name, draft.error) == (source, "total", None)
    assert (texts(draft), code_lines(draft)[0].anchor) == ([line], "return")
