"""Hands out a study's or a check's items to the workers of a Ray cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from falter.calibration.workers import Item, Work, Worker
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.profiles import subject_of
from falter.settings import Settings
from falter_anchors.risk.profile import Subject

_LARGEST_CHUNK = 16  # items; a worker's death costs one chunk
_RETRIES = 3
_USUAL_THREADS = 4
_Result = TypeVar("_Result")
_holder = BackendHolder()  # in a worker: Ray keeps the process, and so the model, between tasks


def _do_chunk(
    work: Work[Item], settings: Settings, items: Sequence[Item]
) -> list[tuple[str, bytes]]:
    return list(work(Worker(settings, _holder, Monitor()), items))


def _do_call(function: Callable[..., _Result], settings: Settings, *arguments: object) -> _Result:
    return function(Worker(settings, _holder, Monitor()), *arguments)


def _identify(worker: Worker) -> Subject:
    return subject_of(worker.backend)


class Cluster:
    """A chunk's results arrive together or not at all, so a retry can repeat none of them."""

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
        """On one worker, whose `Station` comes before the arguments."""
        result: _Result = self._get(self._start(_do_call, function, self._settings, *arguments))
        return result

    def run(self, work: Work[Item], items: Sequence[Item]) -> Iterator[tuple[str, bytes]]:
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
