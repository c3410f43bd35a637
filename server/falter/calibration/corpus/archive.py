"""Named traces as one array file, which is read without unpickling."""

import io
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict

from falter.calibration.store import Codec
from falter_anchors.facts import Flaw
from falter_anchors.trace import Choice, Step, Stop, Trace

_LARGEST = float(np.finfo(np.float16).max)


class _TraceEntry(BaseModel):
    steps: int
    stop: Stop
    overlap: int
    taken_back: tuple[Flaw, ...] = ()
    missing: tuple[Flaw, ...] = ()


class _ArchiveIndex(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    version: int = 1
    traces: dict[str, _TraceEntry]
    tokens: list[tuple[bytes, int | None]]


def pack_traces(traces: Mapping[str, Trace]) -> bytes:
    steps = [step for trace in traces.values() for step in trace.steps]
    choices = [choice for step in steps for choice in (step.chosen, *step.top)]
    tokens: dict[tuple[bytes, int | None], int] = {}
    numbers = [tokens.setdefault((each.text, each.id), len(tokens)) for each in choices]
    # A fork shares its first states with the run that it came from.
    states = {id(step.states): step.states for step in steps if step.states is not None}
    rows = {key: row for row, key in enumerate(states)}
    entries = {
        name: _TraceEntry(
            steps=len(each.steps),
            stop=each.stop,
            overlap=each.overlap,
            taken_back=each.taken_back,
            missing=each.missing,
        )
        for name, each in traces.items()
    }
    index = _ArchiveIndex(traces=entries, tokens=list(tokens))
    np.savez(
        file := io.BytesIO(),
        index=np.frombuffer(index.model_dump_json().encode(), np.uint8),
        tokens=np.array(numbers, np.int32),
        logprobs=np.array([each.logprob for each in choices], np.float32),
        sizes=np.array([len(step.top) + 1 for step in steps], np.int32),
        rows=np.array([rows.get(id(step.states), -1) for step in steps], np.int32),
        states=np.clip(list(states.values()), -_LARGEST, _LARGEST).astype(np.float16),
    )
    return file.getvalue()


def unpack_traces(data: bytes) -> dict[str, Trace]:
    with np.load(io.BytesIO(data), allow_pickle=False) as file:
        index = _ArchiveIndex.model_validate_json(file["index"].tobytes())
        tokens = [index.tokens[number] for number in file["tokens"].tolist()]
        pairs = zip(tokens, file["logprobs"].tolist(), strict=True)
        choices = [Choice(text, logprob, token) for (text, token), logprob in pairs]
        states, sizes, rows = file["states"].astype(np.float32), file["sizes"], file["rows"]
    ends = np.cumsum(sizes).tolist()
    steps = [
        Step(
            choices[end - size],
            tuple(choices[end - size + 1 : end]),
            states[row] if row >= 0 else None,
        )
        for end, size, row in zip(ends, sizes.tolist(), rows.tolist(), strict=True)
    ]
    traces, start = {}, 0
    for name, entry in index.traces.items():
        own = tuple(steps[start : start + entry.steps])
        traces[name] = Trace(own, entry.stop, entry.overlap, entry.taken_back, entry.missing)
        start += entry.steps
    return traces


TRACES: Codec[dict[str, Trace]] = Codec(pack_traces, unpack_traces)


def without_states(trace: Trace) -> Trace:
    """Drops the hidden states, which would be most of what is stored."""
    return replace(trace, steps=tuple(replace(step, states=None) for step in trace.steps))
