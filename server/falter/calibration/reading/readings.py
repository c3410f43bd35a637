"""Has a model read each version of each specimen, just as `check` does, and keeps the evidence."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from typing import Any, Literal

import xxhash
from pydantic import BaseModel, ConfigDict

from falter.calibration.cluster import Worker
from falter.calibration.corpus.archive import pack_traces, unpack_traces, without_states
from falter.calibration.reading.sources import Specimen, length_of
from falter.calibration.store import Codec
from falter.calibration.workers import Workers
from falter.evidence.job import Job
from falter.evidence.ladder import Ladder
from falter.evidence.prompts import TaskTooLong
from falter.evidence.reader import read_body, reader_for
from falter.models.backend import Backend, Monitor, Prompt, Supply
from falter_anchors.evidence import Evidence, ReadingEvidence, Trial
from falter_anchors.positions import shared_start
from falter_anchors.syntax.task import body_task
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import Draft
from falter_anchors.trace.reading import read_draft

_VERSION = 1  # raise it with any change in what the evidence would be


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

    reading: ReadingEvidence | None
    trial: Trial | None


class _StoredTiers(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: Literal[1] = 1
    tiers: dict[int, list[_Gathered]]  # by version


_Readings = tuple[_StoredTiers, dict[str, Trace]]  # both by the version's number


@dataclass(frozen=True)
class ReadVersion:
    """One version of a function."""

    specimen: str
    draft: Draft
    tiers: list[Evidence]  # as far as they were gathered
    faulty_rows: set[int]  # none in the sound version
    lines: int


def _read(runs_sound: bool, worker: Worker, specimen: Specimen) -> _Readings:
    backend, traces, tiers = PrefixReuse(worker.backend), {}, {}
    for number, source in enumerate(specimen.versions):
        syntax, function = specimen.function_of(source)
        if function is None:
            continue
        runs = specimen.may_run and (number > 0 or runs_sound)
        settings = worker.settings.model_copy(update={"evidence": "execution" if runs else "trace"})
        reader = reader_for(Job(backend, settings, Monitor(), syntax), function)
        try:
            draft = read_body(reader)
        except TaskTooLong:
            continue
        traces[str(number)] = draft.trace
        with reader.job:
            gathered = Ladder(reader, "reading").gather(draft)
            tiers[number] = [_Gathered(reading=e.reading, trial=e.trial) for e, _ in gathered]
    return _StoredTiers(tiers=tiers), traces


def _pack(readings: _Readings) -> bytes:
    return readings[0].model_dump_json().encode() + b"\n" + pack_traces(readings[1])


def _unpack(data: bytes) -> _Readings:
    record, _, traces = data.partition(b"\n")
    current = json.dumps(json.loads(record, object_hook=_with_edit))
    return _StoredTiers.model_validate_json(current), unpack_traces(traces)


def _with_edit(fields: dict[str, Any]) -> dict[str, Any]:
    """Gives a stored swap its `edit`, if it has the span and the text as two fields."""
    is_flat_swap = {"span", "text", "surprise"} <= fields.keys()
    return fields | {"edit": [fields["span"], fields["text"]]} if is_flat_swap else fields


def read_specimens(
    workers: Workers, name: str, specimens: Sequence[Specimen], runs_sound: bool = False
) -> list[list[ReadVersion | None]]:
    """For each specimen, the sound version and then the faulty ones. None if it cannot be read."""
    store = workers.store(Codec(_pack, _unpack), f"reading-{_VERSION}", name)
    keyed = [replace(each, id=f"{each.id}-{_digest(each)}") for each in specimens]
    readings = workers.map(f"Reading {name}", partial(_read, runs_sound), keyed, store)
    return [list(_versions(each, *own)) for each, own in zip(specimens, readings, strict=True)]


def _digest(specimen: Specimen) -> str:
    """A digest of the functions' text, since a package's code changes under the same name."""
    own = map(specimen.function_of, specimen.versions)
    texts = [function.span.of(syntax.source) for syntax, function in own if function]
    return xxhash.xxh3_64_hexdigest(b"".join(texts))


def _versions(
    specimen: Specimen, record: _StoredTiers, traces: dict[str, Trace]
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
