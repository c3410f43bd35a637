"""A worker, and a Ray cluster of them that shares the items of a study or a check."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Protocol, TypeVar

from falter.calibration.data import Problem
from falter.calibration.store import Record
from falter.errors import FalterError
from falter.evidence.job import Job
from falter.evidence.writer import Writer, writer_for
from falter.models.backend import Backend, Monitor
from falter.models.connect import BackendHolder
from falter.models.local.inspector import Inspector
from falter.profiles import subject_of
from falter.sandbox.box import Sandbox
from falter.settings import Settings
from falter_anchors.risk.profile import Subject
from falter_anchors.syntax.tree import Syntax

_LARGEST_CHUNK = 16  # items; a worker's death costs one chunk
_RETRIES = 3
_USUAL_THREADS = 4
_Result = TypeVar("_Result")
_holder = BackendHolder()  # in a worker: Ray keeps the process, and so the model, between tasks


class Named(Protocol):
    @property
    def id(self) -> str: ...


Item = TypeVar("Item", bound=Named)


@dataclass(frozen=True)
class Worker:
    """The model and the sandbox that work is done with, in this process or on a Ray node."""

    settings: Settings
    holder: BackendHolder
    monitor: Monitor
    sandbox: Sandbox = field(default_factory=Sandbox)  # it starts only when code is run

    @property
    def backend(self) -> Backend:
        return self.holder.get(self.settings, self.monitor)

    @cached_property
    def inspector(self) -> Inspector:
        return Inspector(self.backend, self.monitor)

    def job(self, syntax: Syntax) -> Job:
        return Job(self.backend, self.settings, Monitor(), syntax)

    def writer(self, problem: Problem, reasons: bool = False) -> Writer:
        syntax, task = problem.task()
        return writer_for(self.job(syntax), task, reasons=reasons)


# Yields each item's id and result, in any order.
BatchWork = Callable[[Worker, Sequence[Item]], Iterator[tuple[str, Record]]]


def _do_chunk(
    work: BatchWork[Item, bytes], settings: Settings, items: Sequence[Item]
) -> list[tuple[str, bytes]]:
    return list(work(Worker(settings, _holder, Monitor()), items))


def _do_call(function: Callable[..., _Result], settings: Settings, *arguments: object) -> _Result:
    return function(Worker(settings, _holder, Monitor()), *arguments)


def _identify(worker: Worker) -> Subject:
    return subject_of(worker.backend)


class Cluster:
    """Hands out items in chunks, whose results arrive together, so that a retry repeats none."""

    def __init__(self, address: str, settings: Settings) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        try:
            import ray
        except ImportError as error:
            raise FalterError(
                "--ray needs Ray. Install Falter with its `ray` extra, here and on every node."
            ) from error
        self._ray: Any = ray
        try:
            self._ray.init(address, logging_level="error", log_to_driver=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise FalterError(
                f"No Ray cluster answers at {address}. Start one with `ray start --head`, and "
                "give the address that it prints."
            ) from error
        resources = self._ray.cluster_resources()
        nodes = [each["Resources"].get("CPU", 0) for each in self._ray.nodes() if each["Alive"]]
        threads = int(min(settings.threads or _USUAL_THREADS, max(nodes)))
        if not threads:
            self.close()
            raise FalterError(f"The Ray cluster at {address} has no processors. Add a node.")
        is_local = settings.backend == "local"
        gpus = int(is_local and settings.device != "cpu" and bool(resources.get("GPU")))
        self._settings = settings.model_copy(update={"threads": threads})
        self._workers = int(resources["GPU"] if gpus else resources["CPU"] // threads)
        # Without max_calls, Ray would end a GPU worker after each task.
        self._options = {
            "num_cpus": threads,
            "num_gpus": gpus,
            "max_retries": _RETRIES,
            "max_calls": 0,
        }

    def subject(self) -> Subject:
        return self.call(_identify)

    def call(self, function: Callable[..., _Result], *arguments: object) -> _Result:
        """Calls the function on one worker, which comes before the arguments."""
        result: _Result = self._get(self._start(_do_call, function, self._settings, *arguments))
        return result

    def run(
        self, work: BatchWork[Item, bytes], items: Sequence[Item]
    ) -> Iterator[tuple[str, bytes]]:
        size = min(_LARGEST_CHUNK, max(len(items) // (2 * self._workers), 1))
        chunks = (items[start : start + size] for start in range(0, len(items), size))
        running: list[Any] = []
        while True:
            # Only a few wait ahead, so that the cluster's memory never holds the whole study.
            for chunk in islice(chunks, 2 * self._workers - len(running)):
                running.append(self._start(_do_chunk, work, self._settings, chunk))
            if not running:
                return
            (done,), running = self._ray.wait(running)
            yield from self._get(done)

    def _start(self, function: Any, *arguments: Any) -> Any:
        return self._ray.remote(**self._options)(function).remote(*arguments)

    def _get(self, task: Any) -> Any:
        try:
            return self._ray.get(task)
        except self._ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            if isinstance(cause, FalterError):
                raise FalterError(f"On a Ray worker: {cause}") from error
            reason = (str(cause).strip().splitlines() or [type(cause).__name__])[-1][:200]
            raise FalterError(
                f"A Ray task failed ({reason}). Check that every node has this Falter and enough "
                "memory, and run the command again; it goes on where it stopped."
            ) from error

    def close(self) -> None:
        self._ray.shutdown()
