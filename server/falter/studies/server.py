"""Whether a server reads code as the local engine does, and what the reading costs there."""

import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from falter.calibration.reading.sources import library_specimens
from falter.calibration.reading.specimens import Specimen, Version
from falter.calibration.statistics import estimate, mean, ratio, share, share_of
from falter.calibration.tables import table
from falter.cli.measuring import publish
from falter.cli.options import with_settings
from falter.cli.progress import show_progress
from falter.cli.running import err
from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.reader import read_body, reader_for
from falter.models.backend import Backend, Monitor, Request
from falter.models.connect import open_backend
from falter.result import Result, final
from falter.settings import Settings, refuse, resolve_settings
from falter.verbs.check import check
from falter_anchors.positions import Span
from falter_anchors.trace import Step, Trace


@dataclass(frozen=True)
class _Comparison:
    served: Result
    local: Result
    traces: tuple[Trace, Trace]
    reading_seconds: float
    writing_seconds: float
    written_tokens: int

    @property
    def steps(self) -> list[tuple[Step, Step]]:
        """The two traces' steps in pairs, or none unless both split the text alike."""
        served, local = (each.steps for each in self.traces)
        alike = [step.chosen.text for step in served] == [step.chosen.text for step in local]
        return list(zip(served, local, strict=True)) if alike else []


def compare_with_local(
    server: Backend,
    local: Backend,
    settings: Settings,
    specimens: Sequence[Specimen],
    monitor: Monitor,
) -> str:
    """Reads each specimen's versions with both backends, and tabulates how they differ."""
    # A fitted profile serves only one of the two, and would hide what the numbers do.
    settings = settings.model_copy(update={"profile": "generic"})
    versions = [(specimen, each) for specimen in specimens for each in specimen.versions]
    pairs = []
    for index, (specimen, version) in enumerate(versions):
        monitor.status("loading", "Reading with both", index / len(versions))
        if pair := _measure(server, local, settings, specimen, version):
            pairs.append(pair)
    if not any(pair.steps for pair in pairs):
        raise FalterError(
            f"{server.name} and {local.name} split no function into the same tokens. "
            "Give --model the model that the server's file was made from."
        )
    return _summary(pairs)


def _measure(
    server: Backend, local: Backend, settings: Settings, specimen: Specimen, version: Version
) -> _Comparison | None:
    syntax, function = specimen.function_of(version)
    if function is None:
        return None
    jobs = [Job(each, settings, Monitor(), syntax) for each in (server, local)]
    served, own = (final(check(each, function)) for each in jobs)
    if served.skipped or own.skipped:
        return None
    # The check has left the prompt in the server's cache, so only the tokens after it are timed.
    reader = reader_for(jobs[0], function)
    start = time.perf_counter()
    read = read_body(reader).trace
    middle = time.perf_counter()
    [trace] = server.generate([Request(reader.prompt, len(read.steps))], Monitor())
    times = middle - start, time.perf_counter() - middle
    traces = read, read_body(reader_for(jobs[1], function)).trace
    return _Comparison(served, own, traces, *times, len(trace.steps))


def _findings(written: Result) -> set[tuple[str, Span]]:
    return {(finding.code, finding.span) for finding in written.assessment.findings}


def _summary(pairs: Sequence[_Comparison]) -> str:
    alike = [pair.steps for pair in pairs if pair.steps]
    counts = [len(steps) for steps in alike]
    gaps = [[abs(a.chosen.logprob - b.chosen.logprob) for a, b in steps] for steps in alike]
    same_top = [sum(a.top[0].text == b.top[0].text for a, b in steps) for steps in alike]
    risks = [abs(pair.served.assessment.risk - pair.local.assessment.risk) for pair in pairs]
    findings = [(_findings(pair.served), _findings(pair.local)) for pair in pairs]
    shared, either = sum(len(a & b) for a, b in findings), sum(len(a | b) for a, b in findings)
    cost = estimate(
        lambda reading, read, writing, written: (
            reading.sum() / read.sum() * written.sum() / writing.sum()
        ),
        [pair.reading_seconds for pair in pairs],
        [len(pair.traces[0].steps) for pair in pairs],
        [pair.writing_seconds for pair in pairs],
        [pair.written_tokens for pair in pairs],
    )
    rows = {
        "Functions with the same tokens": share(len(alike), len(pairs)),
        "Mean difference in a token's log-probability": ratio(list(map(sum, gaps)), counts, ".3f"),
        "Largest such difference": f"{max(map(max, gaps)):.2f}",
        "Same top token": ratio(same_top, counts, ".1%"),
        "Mean difference in a function's risk": mean(risks, ".3f"),
        "Functions with the same findings": share_of(a == b for a, b in findings),
        "Findings of either that both have": share(shared, either),
        "Time to read a token, against writing one": cost,
    }.items()
    return f"{table(['Measure', 'Result (95% interval)'], rows)}\n\nOver {sum(counts):,} tokens."


@with_settings
def command(
    flags: dict[str, Any],
    functions: Annotated[int, typer.Option(min=1, help="Each is read with a fault too.")] = 15,
) -> None:
    """Whether a server's only model reads code as --model does in the local engine."""
    settings = resolve_settings(None, flags, refuse)
    if settings.backend == "local":
        raise FalterError("This study measures a server. Name it with --backend and --url.")
    here = settings.model_copy(update={"backend": "local", "url": ""})
    with (
        show_progress(err) as monitor,
        closing(open_backend(settings.model_copy(update={"model": ""}), monitor)) as served,
        closing(open_backend(here, monitor)) as local,
    ):
        body = compare_with_local(served, local, settings, library_specimens(functions), monitor)
    facts = (
        f"{served.name} on the server, against {local.name} in {local.quantisation}. Both check "
        f"{functions} functions of Python libraries, as they are and with a planted fault, with "
        "the generic profile."
    )
    publish("A server against the local engine", facts, body)
