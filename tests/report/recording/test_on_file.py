"""With the real model."""

import pytest

from falter.errors import FalterError
from falter.operations import trace_file
from falter.report.page import render_page
from falter.report.recording.build import record_file
from tests.projects import project_with
from tests.recorded import text_at

DOUBLE = 'def double(number):\n    """Return twice the given number."""\n'
HALF = "def half(n):\n    return n / 2\n"


@pytest.fixture
def recorded(engine, tmp_path):
    def run(text, line=None, stresses=False, name="a.py"):
        path = tmp_path / name
        path.write_text(text)
        project = project_with(engine, evidence="trace", max_tokens=16)
        result = record_file(*trace_file(project, path, line, stresses))
        assert path.read_text() == text
        return result

    return run


def test_a_comment_is_answered_and_a_documented_function_is_read(recorded):
    (written,) = recorded("# Print the numbers from 1 to 3\n", 1).functions
    assert written.is_generated and written.run.lines[0].startswith("# Print")
    assert len(written.run.lines) > 1
    source = "/** Half. */\nfunction half(n) {\n  return n / 2;\n}\n"
    (read,) = recorded(source, 1, name="a.js").functions
    assert not read.is_generated and read.run.lines == tuple(source.splitlines())


def test_variants_mark_their_own_words_and_a_function_without_any_is_still_read(recorded):
    recording = recorded(DOUBLE + "\n\ndef one():\n    return 1\n", stresses=True)
    double, one = recording.functions
    assert one.run.tokens and "nothing to reword" in one.not_stressed
    assert len(double.variants) >= 6
    for variant, report in zip(double.variants, double.report.stress.variants, strict=True):
        changed = [each.text for change in report.changes for each in change.replacements]
        assert sorted(text_at(variant.run, each) for each in variant.new_words) == sorted(changed)
        if report.operator == "rename":
            assert {text_at(double.clean, each) for each in variant.old_words} == {"number"}
    assert render_page(recording).count('<details class="variant"') == len(double.variants)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("x = 1\n", None, "no function to report on"),
        ("x = 1\n" + HALF, 1, "no function or comment at line 1. There is a function at line 2"),
        (HALF, 9, "has no line 9"),
    ],
)
def test_a_place_with_nothing_to_show_is_refused(recorded, text, line, message):
    with pytest.raises(FalterError, match=message):
        recorded(text, line)
