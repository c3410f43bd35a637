"""How soon the language server answers, and what signals and anchors cost."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from lsprotocol import types

from falter.calibration.data import Problem, load_problems
from falter.calibration.statistics import estimate, ratio_of_pairs
from falter.calibration.tables import table
from falter.cli.measuring import Count, Data, measuring_locally, publish
from falter.cli.options import with_settings
from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.writer import Writer, writer_for
from falter.models.backend import Monitor
from falter.models.local.load import load_engine
from falter.settings import Settings
from falter.studies.shared.editor import EditorClient
from falter_anchors.evidence import Evidence
from falter_anchors.positions import Lines
from falter_anchors.trace.draft import make_draft

_BETWEEN_HOVERS = 0.03  # seconds


def measure_latency(
    settings: Settings, problems: Sequence[Problem], monitor: Monitor, launches: int = 15
) -> tuple[str, str]:
    with closing(load_engine(settings, monitor)) as engine:
        facts = f"{engine.name} ({engine.runner.description}), {len(problems)} HumanEval stubs."
        tasks = (each.task() for each in problems)
        costs = [_cost(writer_for(Job(engine, settings, monitor, s), task)) for s, task in tasks]
    monitor.status("loading", "Timing the language server")
    starts = [asyncio.run(_launch(settings)) for _ in range(launches)]
    hovers, answered = asyncio.run(_hover_while_writing(settings, problems))
    start, share = estimate(np.median, starts), ratio_of_pairs(costs, form=".2%")
    hover = estimate(lambda times: np.percentile(times, 95) * 1000, hovers, form=".1f")
    counts = f"{len(hovers)} ({answered} on findings)"
    rows = [
        [f"Launch to the answer to `initialize`, median of {launches}", f"{start} s"],
        ["The slowest of those", f"{max(starts):.2f} s"],
        [f"Hover during writing, 95th percentile of {counts}", f"{hover} ms"],
        ["Signals, anchors, findings and the stop rule, as a share of generation time", share],
    ]
    return facts, table(["Measure", "Result (95% interval)"], rows)


def _cost(writer: Writer) -> tuple[float, float]:
    """Seconds of analysis, and seconds in all."""
    request, ladder, analysis = writer.request(), Ladder(writer), []

    def timed_stop(written: bytes) -> bool:
        before = time.perf_counter()
        verdict = request.stop(written)
        analysis.append(time.perf_counter() - before)
        return verdict

    start = time.perf_counter()
    (trace,) = writer.backend.generate([replace(request, stop=timed_stop)], Monitor())
    written = time.perf_counter()
    ladder.result(make_draft(writer.task, trace), Evidence())
    end = time.perf_counter()
    return sum(analysis) + end - written, end - start


async def _launch(settings: Settings) -> float:
    start = time.perf_counter()
    async with EditorClient().connected(settings):
        return time.perf_counter() - start


async def _hover_while_writing(
    settings: Settings, problems: Sequence[Problem]
) -> tuple[list[float], int]:
    """Hovers over the latest finding while the next function is written."""
    client = EditorClient()
    spot = types.HoverParams(types.TextDocumentIdentifier("untitled:0"), types.Position(0, 0))

    @client.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params: types.ApplyWorkspaceEditParams) -> types.ApplyWorkspaceEditResult:
        for change in params.edit.document_changes or []:
            assert isinstance(change, types.TextDocumentEdit)
            (edit,) = change.edits
            assert isinstance(edit, types.TextEdit)
            name = types.VersionedTextDocumentIdentifier(2, change.text_document.uri)
            echo = types.TextDocumentContentChangePartial(edit.range, edit.new_text)
            client.text_document_did_change(types.DidChangeTextDocumentParams(name, [echo]))
        return types.ApplyWorkspaceEditResult(applied=True)

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def diagnostics(params: types.PublishDiagnosticsParams) -> None:
        if params.diagnostics:
            spot.text_document.uri, spot.position = params.uri, params.diagnostics[0].range.start

    async with client.connected(settings):
        client.initialized(types.InitializedParams())
        times, answered = [], 0
        # The first function is not timed: the model loads during it.
        for number, problem in enumerate([problems[-1], *problems]):
            uri = f"untitled:{number}"
            item = types.TextDocumentItem(uri, "python", 1, problem.stub)
            client.text_document_did_open(types.DidOpenTextDocumentParams(item))
            line = Lines(problem.stub.encode()).line_of(problem.task()[1].start)
            argument = {"uri": uri, "position": {"line": line, "character": 0}}
            command = types.ExecuteCommandParams("falter.generate", [argument])
            job = asyncio.ensure_future(client.workspace_execute_command_async(command))
            while number and not job.done():
                start = time.perf_counter()
                answered += await client.text_document_hover_async(spot) is not None
                times.append(time.perf_counter() - start)
                await asyncio.sleep(_BETWEEN_HOVERS)
            await job
    return times, answered


@with_settings
def command(flags: dict[str, Any], data: Data = None, problems: Count = 6) -> None:
    """How soon the language server answers, and what the analysis costs."""
    with measuring_locally(flags) as (settings, monitor):
        facts, body = measure_latency(settings, load_problems("humaneval", data, problems), monitor)
    publish("Latency", facts, body)
