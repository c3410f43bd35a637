import io
from dataclasses import replace
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from falter.project.results import FileResult
from falter.project.source_file import SourceFile
from falter.report import markdown
from falter.report.convert import report_results
from falter.report.gaps import gaps
from falter.report.terminal import print_report
from falter.result import Result
from falter_anchors.findings.finding import Finding, Related, quote
from falter_anchors.positions import Edit, Span
from tests.scripted import assessed, draft

HOSTILE = ["[x](command:quit)", "` ![x](http://x) `", "``\n\n<img src=x>", "```\n[x](y)", "`"]
HOSTILE += ["\\`<http://x>`", "a `b`` [x](y) `", "<img src=x> `\\` [x](y)"]


@pytest.mark.parametrize("text", HOSTILE)
def test_a_hover_makes_no_markup_of_code(text):
    words = ("a ", quote(text.encode()), " b")
    related = (Related(Span(0, 1), words),)
    finding = Finding("crash", "warning", Span(0, 1), 0.5, "T", words, related=related)
    about = replace(assessed(draft("return 1")), not_run=text, not_tested=text)
    for page in (
        markdown.hover(finding, 0.5, False, True, True, [1]),
        markdown.notes("", [], True, [text, f"It gives `{text}`."]),
        markdown.notes(text, gaps(about), True),
    ):
        html = MarkdownIt().render(page)
        assert "<a " not in html and "<img" not in html


def test_code_in_plain_sentences_stays_code():
    page = markdown.notes("", [], True, ["Healed: `f(a_b, *c)` gives `[1]`, in *a_b*."])
    assert MarkdownIt().render(page) == (
        "<p>Healed: <code>f(a_b, *c)</code> gives <code>[1]</code>, in *a_b*.</p>\n"
    )


def test_carets_line_up_after_tabs_and_wide_characters_and_escapes_are_inert():
    written = draft('return "漢😀[red]" + missing', 'def f():\n\t"""\x1b[2J"""\n')
    edit = Edit(written.task.span, written.text)
    result = Result("f", Span(0, written.span.end), edit, assessment=assessed(written))
    file = SourceFile.of(Path("a.py"), written.task.source)
    console = Console(file=io.StringIO(), soft_wrap=True)
    print_report(console, report_results(FileResult(file, written.source, [result], "m")))
    output = console.file.getvalue()
    assert "\x1b" not in output
    assert (
        ' 3 |     return "漢😀[red]" + missing\n   |                          ^^^^^^^\n' in output
    )
