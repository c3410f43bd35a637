"""Runs the items of a study that are not done yet, in this process or on a Ray cluster."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial

import xxhash

from falter.cache import cache_folder
from falter.calibration.cluster import BatchWork, Cluster, Item, Worker
from falter.calibration.store import Codec, ItemStore, Record
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.profiles import key_of, subject_of
from falter.settings import Settings
from falter.text import duration
from falter_anchors.risk.profile import Subject

_STEADY_AFTER = 3  # items; before that, an estimate would mostly measure loading


class Workers:
    def __init__(self, settings: Settings, monitor: Monitor, ray_address: str = "") -> None:
        self.settings, self.monitor, self.on_cluster = settings, monitor, bool(ray_address)
        self.local = Worker(settings, BackendHolder(), monitor)
        self._subject: Subject | None = None
        self._cluster = Cluster(ray_address, settings) if ray_address else None

    @property
    def subject(self) -> Subject:
        if self._subject is None:
            cluster = self._cluster
            self._subject = cluster.subject() if cluster else subject_of(self.local.backend)
        return self._subject

    def store(self, codec: Codec[Record], *names: str) -> ItemStore[Record]:
        """The named store of this model, under the settings that change what it writes."""
        chosen = self.settings.model_dump_json(
            include={"seed", "max_tokens", "context_tokens", "mode"}
        )
        key = xxhash.xxh3_64_hexdigest(
            f"{key_of(self.subject)} {self.subject.quantisation} {chosen}".encode()
        )
        return ItemStore(cache_folder().joinpath("studies", key, *names), codec)

    def run(
        self,
        doing: str,
        work: BatchWork[Item, Record],
        items: Sequence[Item],
        store: ItemStore[Record],
    ) -> None:
        """Has `work` do the items that the store lacks, and keeps each result as it comes."""
        for _ in self._finish(doing, work, items, store):
            pass

    def _finish(
        self,
        doing: str,
        work: BatchWork[Item, Record],
        items: Sequence[Item],
        store: ItemStore[Record],
    ) -> Iterator[str]:
        """Yields each item's id, as soon as the store has it."""
        todo = []
        for each in items:
            if each.id in store:
                yield each.id
            else:
                todo.append(each)
        if not todo:
            return
        done, start = len(items) - len(todo), time.monotonic()
        self.monitor.status("loading", f"{doing}: {done} of {len(items)}")
        packing = partial(_packed, work, store.codec.pack)
        results = self._cluster.run(packing, todo) if self._cluster else packing(self.local, todo)
        with closing(results):  # type: ignore[type-var]
            for count, (name, data) in enumerate(results, 1):
                store.put(name, data)
                left = (time.monotonic() - start) / count * (len(todo) - count)
                is_steady = _STEADY_AFTER <= count < len(todo)
                rest = f", about {duration(left)} left" if is_steady else ""
                self.monitor.status("loading", f"{doing}: {done + count} of {len(items)}{rest}")
                yield name

    def stream(
        self,
        doing: str,
        work: BatchWork[Item, Record],
        items: Sequence[Item],
        store: ItemStore[Record],
    ) -> Iterator[tuple[str, Record]]:
        """As `run`, and yields each item's id and result as they come."""
        return ((e, store[e]) for e in self._finish(doing, work, items, store))

    def map(
        self,
        doing: str,
        function: Callable[[Worker, Item], Record],
        items: Sequence[Item],
        store: ItemStore[Record],
    ) -> list[Record]:
        """Each item's result: from the store, or else from `function`."""
        self.run(doing, one_by_one(function), items, store)
        return [store[each.id] for each in items]

    def close(self) -> None:
        self.local.holder.close()
        if self._cluster:
            self._cluster.close()


def one_by_one(function: Callable[[Worker, Item], Record]) -> BatchWork[Item, Record]:
    return lambda worker, items: ((each.id, function(worker, each)) for each in items)


def _packed(
    work: BatchWork[Item, Record],
    pack: Callable[[Record], bytes],
    worker: Worker,
    items: Sequence[Item],
) -> Iterator[tuple[str, bytes]]:
    with worker.sandbox:
        for name, record in work(worker, items):
            yield name, pack(record)
