"""What a keystroke and a check of one function cost, in a short file and in a long one.

The code is from Python's own library. The long file has the short one in its middle, and the same
lines are typed and the same functions checked in both.
"""

import ast
import asyncio
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from lsprotocol import types

from falter.calibration.statistics import mean, ratio
from falter.calibration.tables import table
from falter.cli.measuring import Count, measuring_locally, publish
from falter.cli.options import with_settings
from falter.evidence.job import Job
from falter.models.backend import Backend, Monitor
from falter.models.connect import BackendHolder
from falter.project.keys import function_key
from falter.result import final
from falter.settings import Settings
from falter.studies.shared.editor import EditorClient
from falter.targets import functions_in
from falter.verbs.check import check
from falter_anchors.positions import Lines, Span
from falter_anchors.syntax.recovery import parse

_SHORT = ("fileinput", "bisect", "colorsys")
_ABOVE = ("configparser", "pprint", "shlex", "cmd", "gzip", "glob")
_BELOW = ("argparse", "bdb", "calendar", "tempfile")
_NAME = types.TextDocumentIdentifier("untitled:study")
_AUTOMATIC = types.CodeActionContext([], trigger_kind=types.CodeActionTriggerKind.Automatic)


@dataclass
class _Costs:
    """CPU seconds, one for each function."""

    keystroke: list[float] = field(default_factory=list)
    check: list[float] = field(default_factory=list)
    outside: list[float] = field(default_factory=list)
    keystrokes: int = 0
    checked: int = 0
    findings: int = 0


def measure_file_length(
    settings: Settings,
    monitor: Monitor,
    functions: int = 20,
    lengths: tuple[int, int] = (500, 5000),
    marks_all: bool = True,
) -> tuple[str, str]:
    """Times both files. Without `marks_all`, only the sampled functions are checked beforehand."""
    short = _code(_SHORT, lengths[0])
    above = _code(_ABOVE, (lengths[1] - len(short)) // 2)
    long = [*above, *short, *_code(_BELOW, lengths[1] - len(short) - len(above))]
    rows = _typed_rows(short)
    rows = rows[:: max(len(rows) // functions, 1)][:functions]
    files = [(short, rows), (long, [each + len(above) for each in rows])]
    costs = []
    for lines, own in files:
        monitor.status("loading", f"Timing a file of {len(lines):,} lines")
        costs.append(asyncio.run(_in_editor(settings, lines, own, marks_all)))
    with closing(BackendHolder()) as holder:
        backend = holder.get(settings, monitor)
        for (lines, own), cost in zip(files, costs, strict=True):
            cost.outside = [*_outside_model(backend, settings, lines, own)]
        name = backend.name
    first, second = costs
    facts = (
        f"{name}, {len(rows)} functions, {first.keystrokes} keystrokes. During those, the files "
        f"had {first.checked} and {second.checked} checked functions, with {first.findings} and "
        f"{second.findings} findings at the end."
    )
    measures = [
        ("A keystroke, with its diagnostics, heat, lenses and actions", "keystroke", ".1f"),
        ("Checking one function after an edit, in server and worker", "check", ".0f"),
        ("The analysis alone, without the model", "outside", ".0f"),
    ]
    body = []
    for title, key, form in measures:
        small, large = ([1000 * seconds for seconds in getattr(e, key)] for e in costs)
        body.append([title, mean(small, form), mean(large, form), ratio(large, small)])
    header = ["CPU time, ms (95% interval)", *(f"{len(e):,} lines" for e, _ in files), "Ratio"]
    return facts, table(header, body)


def _code(modules: Sequence[str], length: int) -> list[str]:
    """The modules' top-level statements, as far as they fit."""
    lines: list[str] = []
    for name in modules:
        text = Path(sysconfig.get_path("stdlib"), f"{name}.py").read_text("utf-8")
        own, ends = text.split("\n"), [each.end_lineno or 0 for each in ast.parse(text).body]
        for start, end in pairwise([0, *ends]):
            if len(lines) + end - start <= length:
                lines += own[start:end]
    return lines


def _typed_rows(lines: Sequence[str]) -> list[int]:
    """In each function, the longest statement that has a line to itself."""
    syntax, rows = parse(_text(lines).encode()), []
    for function in functions_in(syntax):
        alone = [e for e in function.statements if syntax.lines.around(e.start).end == e.end]
        if alone:
            rows.append(syntax.lines.line_of(max(alone, key=lambda e: e.end - e.start).start))
    return rows


def _text(lines: Sequence[str]) -> str:
    return "\n".join(lines) + "\n"


async def _in_editor(
    settings: Settings, lines: Sequence[str], rows: Sequence[int], marks_all: bool
) -> _Costs:
    editor, costs = EditorClient(), _Costs()

    @editor.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def count(params: types.PublishDiagnosticsParams) -> None:
        costs.findings = len(params.diagnostics)

    async def check_at(row: int | None) -> Any:
        position = None if row is None else {"line": row, "character": 0}
        command = types.ExecuteCommandParams(
            "falter.check", [{"uri": _NAME.uri, "position": position}]
        )
        return await editor.workspace_execute_command_async(command)

    async with editor.connected(settings):
        editor.initialized(types.InitializedParams())
        item = types.TextDocumentItem(_NAME.uri, "python", 0, _text(lines))
        editor.text_document_did_open(types.DidOpenTextDocumentParams(item))
        costs.checked = (await check_at(None if marks_all else rows[-1]))["functions"]
        end = types.Position(len(lines), 0)
        for row in rows:
            await _press(editor, end, end, "#")  # so that nothing is known of this text
            before = editor.cpu_seconds(with_worker=True)
            await check_at(row)
            costs.check.append(editor.cpu_seconds(with_worker=True) - before)
        costs.checked = costs.checked if marks_all else len(rows)
        for row in rows:
            before = editor.cpu_seconds(with_worker=False)
            keystrokes = await _retype(editor, row, lines[row])
            costs.keystroke.append((editor.cpu_seconds(with_worker=False) - before) / keystrokes)
            costs.keystrokes += keystrokes
    return costs


async def _retype(editor: EditorClient, row: int, line: str) -> int:
    """Presses Enter after the line, types it again, and undoes that. Returns how many keys."""
    code, start = line.lstrip(), types.Position(row, len(line))
    column = len(line) - len(code)
    await _press(editor, start, start, "\n" + line[:column])
    for offset, character in enumerate(code, column):
        here = types.Position(row + 1, offset)
        await _press(editor, here, here, character)
    await _press(editor, start, types.Position(row + 1, len(line)), "")
    return len(code) + 2


async def _press(
    editor: EditorClient, start: types.Position, end: types.Position, text: str
) -> None:
    """An editor waits for a pause before it asks. Here each key is followed by every request."""
    change = types.TextDocumentContentChangePartial(types.Range(start, end), text)
    name = types.VersionedTextDocumentIdentifier(1, _NAME.uri)
    editor.text_document_did_change(types.DidChangeTextDocumentParams(name, [change]))
    typing = types.InlineCompletionContext(types.InlineCompletionTriggerKind.Automatic)
    await editor.text_document_inline_completion_async(
        types.InlineCompletionParams(typing, _NAME, start)
    )
    await editor.text_document_code_action_async(
        types.CodeActionParams(_NAME, types.Range(start, start), _AUTOMATIC)
    )
    await editor.text_document_code_lens_async(types.CodeLensParams(_NAME))


class _Timed:
    """A backend that adds up the time that it takes to score."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self.seconds = backend, 0.0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def score(self, *arguments: Any) -> Any:
        start = time.process_time()
        trace = self._backend.score(*arguments)
        self.seconds += time.process_time() - start
        return trace


def _outside_model(
    backend: Backend, settings: Settings, lines: Sequence[str], rows: Sequence[int]
) -> Iterator[float]:
    """Times each check less the model. The first is not counted, since it loads the queries."""
    for number, row in enumerate([rows[-1], *rows]):
        source, timed = (_text(lines) + "#" * number).encode(), _Timed(backend)
        offset = Lines(source).span(row).end
        start = time.process_time()
        syntax = parse(source)
        (function,) = functions_in(syntax, Span(offset, offset))
        function_key(syntax, function)
        final(check(Job(cast(Backend, timed), settings, Monitor(), syntax), function))
        if number:
            yield time.process_time() - start - timed.seconds


@with_settings
def command(
    flags: dict[str, Any],
    functions: Count = 20,
    check_all: Annotated[bool, typer.Option(help="Check every function before typing.")] = True,
) -> None:
    """What a keystroke and a check of one function cost, in 500 lines and in 5,000."""
    with measuring_locally(flags) as (settings, monitor):
        facts, body = measure_file_length(settings, monitor, functions, marks_all=check_all)
    publish("File length", facts, body)
