"""What is kept of a problem's runs: the traces, and what only the sandbox can tell."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from falter.calibration.corpus.archive import pack_traces, unpack_traces, without_states
from falter.models.backend import Prompt
from falter.verbs.stress.variants import Generation, reworded_task
from falter_anchors.rewording.changes import Perturbation
from falter_anchors.syntax.task import Task
from falter_anchors.trace.draft import make_draft


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")


class Condition(_Frozen):
    perturbation: Perturbation | None = None
    reasons: bool = False
    is_told: bool = False  # that the docstring may have been perturbed


class ConditionRun(_Frozen):
    condition: Condition
    traces: bytes
    passes: bool = False
    samples: tuple[bool, ...] = ()  # whether each passes
    differs: bool | None = None  # from the clean code, when both were run

    def attempt(self, clean: Task) -> Generation:
        """Rebuilds the generation, less its prompt, which is not kept."""
        traces, perturbation = unpack_traces(self.traces), self.condition.perturbation
        task = reworded_task(clean, perturbation) if perturbation else clean
        return Generation(Prompt(""), make_draft(task, traces["code"]), traces.get("plan"))


class ProblemRuns(_Frozen):
    version: Literal[1] = 1
    results: tuple[ConditionRun, ...]


def packed(attempt: Generation) -> bytes:
    traces = {"code": attempt.draft.trace, "plan": attempt.reasoning}
    return pack_traces({name: without_states(each) for name, each in traces.items() if each})
