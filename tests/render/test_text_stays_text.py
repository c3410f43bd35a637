import io

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from falter.jobs.report import Report, report_file
from falter.jobs.results import Edit, Written
from falter.render import markdown
from falter.render.gaps import gaps
from falter.render.terminal import print_report
from falter_anchors.findings.finding import Finding, quote
from falter_anchors.positions import Span
from tests.scripted import assessed, draft

HOSTILE = ["[x](command:quit)", "` ![x](http://x) `", "``\n\n<img src=x>", "```\n[x](y)", "`"]


@pytest.mark.parametrize("text", HOSTILE)
def test_a_hover_makes_no_markup_of_code(text):
    finding = Finding("c", "warning", Span(0, 1), 0.5, "T", ("a ", quote(text.encode()), " b"))
    for page in (
        markdown.hover(finding, 0.5, False, True, True),
        markdown.notes(text, gaps(text, text), True),
    ):
        html = MarkdownIt().render(page)
        assert "<a " not in html and "<img" not in html


def test_carets_line_up_after_tabs_and_wide_characters_and_escapes_are_inert():
    written = draft('return "漢😀[red]" + missing', 'def f():\n\t"""\x1b[2J"""\n')
    result = Written(
        "f",
        Edit(written.task.span, written.text),
        Span(0, written.span.end),
        None,
        assessed(written),
        False,
        written.trace,
    )
    console = Console(file=io.StringIO(), soft_wrap=True)
    print_report(
        console,
        Report(model="m", calibrated=False, files=[report_file("a.py", written.source, [result])]),
    )
    output = console.file.getvalue()
    assert "\x1b" not in output
    assert (
        ' 3 |     return "漢😀[red]" + missing\n   |                          ^^^^^^^\n' in output
    )
