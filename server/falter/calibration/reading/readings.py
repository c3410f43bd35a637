"""Has a model read each version of each family, just as `check` does, and keeps the evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import xxhash
from pydantic import BaseModel, ConfigDict

from falter.calibration.corpus.archive import pack_traces, unpack_traces
from falter.calibration.reading.rereading import PrefixReuse
from falter.calibration.reading.sources import length_of
from falter.calibration.reading.specimens import Specimen
from falter.calibration.workers import Worker, Workers
from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import read_body, reader_for
from falter.models.backend import Monitor
from falter_anchors.evidence import Evidence, ReadingEvidence, Trial
from falter_anchors.syntax.task import body_task
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.reading import read_draft

_VERSION = 1  # raise it with any change in what the evidence would be


class _Gathered(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    reading: ReadingEvidence | None
    trial: Trial | None


class _Record(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    tiers: dict[int, list[_Gathered]]  # by version


@dataclass(frozen=True)
class _Order:
    specimen: Specimen
    runs_sound: bool

    @cached_property
    def id(self) -> str:
        """By content, since a package's code changes."""
        own = [self.specimen.function_of(each) for each in self.specimen.versions]
        texts = [function.span.of(syntax.source) for syntax, function in own if function]
        return f"{self.specimen.id}-{xxhash.xxh3_64_hexdigest(b''.join(texts))}"


@dataclass(frozen=True)
class ReadVersion:
    """One version of a function."""

    specimen: str
    draft: Draft
    tiers: list[Evidence]  # as far as they were gathered
    faulty_rows: set[int]  # none in the sound version
    lines: int


def _read(worker: Worker, orders: Sequence[_Order]) -> Iterator[tuple[str, bytes]]:
    for order in orders:
        backend, specimen = PrefixReuse(worker.backend), order.specimen
        traces: dict[str, Trace] = {}
        tiers = {}
        for number, source in enumerate(specimen.versions):
            syntax, function = specimen.function_of(source)
            runs = specimen.may_run and (number > 0 or order.runs_sound)
            chosen = worker.settings.model_copy(
                update={"evidence": "execution" if runs else "trace"}
            )
            if function is None:
                continue
            reader = reader_for(Job(backend, chosen, Monitor(), syntax), function)
            try:
                draft = read_body(reader)
            except TaskTooLong:
                continue
            traces[str(number)] = draft.trace
            with reader.job:
                gathered = Ladder(reader, "reading").gather(draft)
                tiers[number] = [_Gathered(reading=e.reading, trial=e.trial) for e, _ in gathered]
        yield (
            order.id,
            _Record(tiers=tiers).model_dump_json().encode() + b"\n" + pack_traces(traces),
        )


def _parse(data: bytes) -> tuple[_Record, dict[str, Trace]]:
    record, _, traces = data.partition(b"\n")
    return _Record.model_validate_json(record), unpack_traces(traces)


def read_specimens(
    workers: Workers, name: str, specimens: Sequence[Specimen], runs_sound: bool = False
) -> list[list[ReadVersion | None]]:
    """For each family, the sound version and then the faulty ones. None if it cannot be read."""
    orders = [_Order(each, runs_sound) for each in specimens]
    store = workers.store(f"reading-{_VERSION}", name)
    workers.run(f"Reading {name}", _read, orders, store)
    return [list(_versions(each.specimen, *store.read(each.id, _parse))) for each in orders]


def _versions(
    specimen: Specimen, record: _Record, traces: dict[str, Trace]
) -> Iterator[ReadVersion | None]:
    for number, source in enumerate(specimen.versions):
        syntax, function = specimen.function_of(source)
        if function is None or number not in record.tiers:
            yield None
            continue
        draft = read_draft(body_task(syntax, function), traces[str(number)])
        tiers = [Evidence(trial=each.trial, reading=each.reading) for each in record.tiers[number]]
        yield ReadVersion(
            specimen.id, draft, tiers, specimen.faulty_rows(source), length_of(syntax, function)
        )
