"""What is kept of a problem's runs: the traces, and what only the sandbox can tell."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ConfigDict

from falter.calibration.corpus.archive import pack_traces, unpack_traces
from falter.models.backend import Prompt
from falter.verbs.stress.variants import Generation, reworded_task
from falter_anchors.rewording.changes import Perturbation
from falter_anchors.syntax.task import Task
from falter_anchors.trace import Trace
from falter_anchors.trace.draft import make_draft


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Condition(_Stored):
    perturbation: Perturbation | None = None
    reasons: bool = False
    is_told: bool = False  # that the docstring may have been perturbed


class ConditionRun(_Stored):
    condition: Condition
    traces: bytes
    passes: bool = False
    samples: tuple[bool, ...] = ()  # whether each passes
    differs: bool | None = None  # from the clean code, when both were run

    def attempt(self, clean: Task) -> Generation:
        """Its prompt is not kept."""
        traces, perturbation = unpack_traces(self.traces), self.condition.perturbation
        task = reworded_task(clean, perturbation) if perturbation else clean
        return Generation(Prompt(""), make_draft(task, traces["code"]), traces.get("plan"))


class ProblemRuns(_Stored):
    version: Literal[1] = 1
    results: tuple[ConditionRun, ...]


def packed(attempt: Generation) -> bytes:
    """Without hidden states, which would be most of it."""
    traces: Mapping[str, Trace | None] = {"code": attempt.draft.trace, "plan": attempt.reasoning}
    return pack_traces(
        {
            name: replace(trace, steps=tuple(replace(step, states=None) for step in trace.steps))
            for name, trace in traces.items()
            if trace
        }
    )
