"""Recordings for tests: a saved one, and those of scripted traces."""

from pathlib import Path

from falter.report.recording.build import record
from falter.result import Result
from falter_anchors.positions import Edit, Lines, Span
from tests import scripted

# Saved by the first release, from the 135M model. Never write it again: it stands for users' files.
VERSION_1 = Path(__file__).parent / "report" / "recording" / "version-1.json"


def recording_of(draft, reasoning=None, path="a.py", model="scripted", prompt=""):
    function = draft.function
    written = Result(
        name=function.name,
        edit=Edit(draft.task.span, draft.text),
        span=Span(function.head.start, function.code_end),
        head=function.head,
        prompt=prompt,
        assessment=scripted.assessed(draft, reasoning=reasoning),
    )
    return record(Lines(draft.source), draft.task.language, [written], model=model, path=path)


def text_at(run, place):
    assert place.line == place.end_line
    return run.lines[place.line - run.first_line][place.column - 1 : place.end_column - 1]
