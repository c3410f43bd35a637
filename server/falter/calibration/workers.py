"""Runs the items of a study that are not done yet, in this process or on a Ray cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Protocol, TypeVar

import xxhash

from falter.calibration.data import Problem
from falter.calibration.store import ItemStore
from falter.evidence.job import Job
from falter.evidence.writer import Writer, writer_for
from falter.models.backend import Backend, Monitor
from falter.models.cache import cache_folder
from falter.models.connect import BackendHolder
from falter.profiles import key_of, subject_of
from falter.project.progress import duration
from falter.settings import Settings
from falter_anchors.risk.profile import Subject
from falter_anchors.syntax.tree import Syntax

_STEADY_AFTER = 3  # items; before that, an estimate would mostly measure loading


class Named(Protocol):
    @property
    def id(self) -> str: ...


Item = TypeVar("Item", bound=Named)


@dataclass(frozen=True)
class Worker:
    """What a piece of work has, wherever it runs."""

    settings: Settings
    holder: BackendHolder
    monitor: Monitor

    @property
    def backend(self) -> Backend:
        return self.holder.get(self.settings, self.monitor)

    def job(self, syntax: Syntax) -> Job:
        return Job(self.backend, self.settings, Monitor(), syntax)

    def writer(self, problem: Problem, reasons: bool = False) -> Writer:
        syntax, task = problem.task()
        return writer_for(self.job(syntax), task, reasons=reasons)


# Yields each item's id and result, in any order. Ray needs it to be a module-level function.
Work = Callable[[Worker, Sequence[Item]], Iterator[tuple[str, bytes]]]


class Workers:
    def __init__(self, settings: Settings, monitor: Monitor, ray_address: str = "") -> None:
        self.settings, self.monitor = settings, monitor
        self._worker = Worker(settings, BackendHolder(), monitor)
        self._subject: Subject | None = None
        self._cluster = None
        if ray_address:
            from falter.calibration.cluster import Cluster

            self._cluster = Cluster(ray_address, settings)

    @property
    def subject(self) -> Subject:
        if self._subject is None:
            cluster = self._cluster
            self._subject = cluster.subject() if cluster else subject_of(self._worker.backend)
        return self._subject

    def store(self, *names: str) -> ItemStore:
        """For this model, and the settings that change what it writes."""
        chosen = self.settings.model_dump_json(
            include={"seed", "max_tokens", "context_tokens", "mode"}
        )
        key = xxhash.xxh3_64_hexdigest(
            f"{key_of(self.subject)} {self.subject.quantisation} {chosen}".encode()
        )
        return ItemStore(cache_folder().joinpath("studies", key, *names))

    def run(self, doing: str, work: Work[Item], items: Sequence[Item], store: ItemStore) -> None:
        todo = [each for each in items if each.id not in store]
        if not todo:
            return
        done, start = len(items) - len(todo), time.monotonic()
        self.monitor.status("loading", f"{doing}: {done} of {len(items)}")
        results = self._cluster.run(work, todo) if self._cluster else work(self._worker, todo)
        with closing(results):  # type: ignore[type-var]
            for count, (name, data) in enumerate(results, 1):
                store.put(name, data)
                left = (time.monotonic() - start) / count * (len(todo) - count)
                rest = (
                    f", about {duration(left)} left" if _STEADY_AFTER <= count < len(todo) else ""
                )
                self.monitor.status("loading", f"{doing}: {done + count} of {len(items)}{rest}")

    def close(self) -> None:
        self._worker.holder.close()
        if self._cluster:
            self._cluster.close()
