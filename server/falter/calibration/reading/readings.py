"""Has a model read each version of each specimen as `check` does, and keeps that for a fit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from pydantic import BaseModel, ConfigDict

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import pack_traces, unpack_traces, without_states
from falter.calibration.reading.specimens import Specimen, Version, length_of
from falter.calibration.store import Codec
from falter.calibration.workers import Workers, one_by_one
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import read_again, read_body, reader_for, try_swaps
from falter.evidence.repairing import with_repairs
from falter.evidence.resolving import with_facts
from falter.evidence.runner import VersionRunner
from falter.models.backend import Backend, Monitor, Prompt, Supply
from falter_anchors.evidence import Evidence, ReadingEvidence, Trial
from falter_anchors.facts import Flaw
from falter_anchors.positions import shared_start
from falter_anchors.syntax.task import body_task
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.reading import read_draft
from falter_anchors.trace.swaps import Swap

VERSION = 2  # raise it with any change in what the evidence would be


class PrefixReuse(Backend):
    """A backend that reads a twin only from where the two part. Its traces lack hidden states."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self.name, self.weights = backend.name, backend.weights
        self.quantisation, self.capabilities = backend.quantisation, backend.capabilities
        self._seen: dict[Prompt, dict[str, Trace]] = {}

    def count_tokens(self, prompt: Prompt) -> int:
        return self._backend.count_tokens(prompt)

    def stream(self, supply: Supply, monitor: Monitor) -> Iterator[tuple[int, Trace]]:
        return self._backend.stream(supply, monitor)

    def score(self, prompt: Prompt, text: str, monitor: Monitor) -> Trace:
        seen = self._seen.setdefault(prompt, {})
        if text not in seen:
            first = next(iter(seen.values()), None)
            trace = first and self._from_parting(first, prompt, text, monitor)
            trace = trace or self._backend.score(prompt, text, monitor)
            seen[text] = without_states(trace)
        return seen[text]

    def _from_parting(
        self, old: Trace, prompt: Prompt, text: str, monitor: Monitor
    ) -> Trace | None:
        same = shared_start(old.text[old.overlap :], text.encode())
        starts = accumulate((len(step.chosen.text) for step in old.steps), initial=-old.overlap)
        # Tokenizers cut before a space and a word, whatever follows.
        cuts = [
            (index, start)
            for index, (step, start) in enumerate(zip(old.steps, starts, strict=False))
            if 0 < start < same - 1
            and step.chosen.text[:1] == b" "
            and step.chosen.text[1:2].isalpha()
        ]
        if not cuts:
            return None
        index, start = cuts[-1]
        before, rest = text.encode()[:start].decode(), text.encode()[start:].decode()
        new = self._backend.score(replace(prompt, text=prompt.text + before), rest, monitor)
        return None if new.overlap else replace(old, steps=old.steps[:index] + new.steps)

    def close(self) -> None:
        self._seen.clear()


class _Gathered(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    swaps: tuple[Swap, ...]
    flaws: tuple[Flaw, ...]
    tested: tuple[Swap, ...]  # the swaps, once the code has been run
    trial: Trial | None


class _Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    versions: dict[int, _Gathered]


_Readings = tuple[_Stored, dict[str, Trace]]  # both by the version's number


@dataclass(frozen=True)
class ReadVersion:
    specimen: Specimen
    version: Version
    draft: Draft
    traced: Evidence
    executed: Evidence  # the same, where the code is not run
    lines: int


def _read(worker: Worker, specimen: Specimen) -> _Readings:
    traces, gathered = {}, {}
    with specimen.job(worker) as job:
        job.backend = PrefixReuse(job.backend)
        for number, version in enumerate(specimen.versions):
            syntax, function = specimen.function_of(version)
            if function is None:
                continue
            reader = reader_for(job.on(syntax), function)
            try:
                draft = read_body(reader)
            except TaskTooLong:
                continue
            traces[str(number)], again = draft.trace, read_again(reader, draft)
            traces |= {f"{number} again": again.trace} if again else {}
            swaps = try_swaps(reader, draft, again)
            evidence = with_facts(job, draft, Evidence(reading=ReadingEvidence(swaps, again=again)))
            runner = VersionRunner.of(reader.job, draft)
            run = with_repairs(runner, runner.try_out(evidence))
            assert run.reading
            gathered[number] = _Gathered(
                swaps=swaps, flaws=evidence.flaws, tested=run.reading.swaps, trial=run.trial
            )
    return _Stored(versions=gathered), traces


def _pack(readings: _Readings) -> bytes:
    return readings[0].model_dump_json().encode() + b"\n" + pack_traces(readings[1])


def _unpack(data: bytes) -> _Readings:
    record, _, traces = data.partition(b"\n")
    return _Stored.model_validate_json(record), unpack_traces(traces)


def read_specimens(
    workers: Workers, name: str, specimens: Sequence[Specimen]
) -> Iterator[tuple[str, list[ReadVersion]]]:
    """Yields each specimen's id, with every version of it that could be read."""
    store = workers.store(Codec(_pack, _unpack), f"reading-{VERSION}", name)
    by_id = {each.id: each for each in specimens}
    for key, own in workers.stream(f"Reading {name}", one_by_one(_read), specimens, store):
        yield key, [*_versions(by_id[key], *own)]


def _versions(
    specimen: Specimen, record: _Stored, traces: dict[str, Trace]
) -> Iterator[ReadVersion]:
    for number, own in record.versions.items():
        syntax, function = specimen.function_of(version := specimen.versions[number])
        assert function
        task, second = body_task(syntax, function), traces.get(f"{number} again")
        reading = ReadingEvidence(own.swaps, again=read_draft(task, second) if second else None)
        traced = Evidence(flaws=own.flaws, reading=reading)
        executed = replace(traced, trial=own.trial, reading=replace(reading, swaps=own.tested))
        draft = read_draft(task, traces[str(number)])
        yield ReadVersion(specimen, version, draft, traced, executed, length_of(syntax, function))
