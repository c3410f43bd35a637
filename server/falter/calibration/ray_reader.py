"""`falter check --ray`: a cluster's workers read the functions, and need none of the files."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from falter.calibration.cluster import Cluster, Worker
from falter.errors import FalterError
from falter.models.backend import Backend
from falter.project.identity import Identity
from falter.project.reading import LocalReader, Order, Reading
from falter.settings import Settings


def _reader_at(worker: Worker) -> LocalReader:
    def backend(settings: Settings) -> Backend:
        own = settings.model_copy(update={"threads": worker.settings.threads})
        return worker.holder.get(own, worker.monitor)

    return LocalReader(backend, worker.monitor)


def _identify(worker: Worker, settings: Settings) -> Identity:
    return _reader_at(worker).identify(settings)


def _read(worker: Worker, orders: Sequence[Order]) -> Iterator[tuple[str, bytes]]:
    reader = _reader_at(worker)
    for order in orders:
        yield order.id_in_place, reader.read(order).model_dump_json().encode()


class RayReader:
    """Results arrive in any order. Each is kept at once, and handed on when its turn comes."""

    def __init__(self, address: str, settings: Settings) -> None:
        if settings.evidence == "execution":
            raise FalterError(
                "Running code needs your project's files and packages, which a Ray worker lacks. "
                "Leave out --ray, or use --evidence agreement."
            )
        self._cluster = Cluster(address, settings)
        self._awaited: set[str] = set()
        self._arrived: dict[str, Reading] = {}
        self._arrivals: Iterator[None] = iter(())

    def identify(self, settings: Settings) -> Identity:
        return self._cluster.call(_identify, settings)

    def expect(self, orders: Iterable[Order], keep: Callable[[Order, Reading], None]) -> None:
        by_id = {order.id_in_place: order for order in orders}
        self._awaited = set(by_id)

        def arrivals() -> Iterator[None]:
            for name, data in self._cluster.run(_read, list(by_id.values())):
                self._awaited.remove(name)
                self._arrived[name] = Reading.model_validate_json(data)
                keep(by_id[name], self._arrived[name])
                yield

        self._arrivals = arrivals()

    def prepare(self, settings: Settings) -> None:
        pass

    def read(self, order: Order) -> Reading:
        while order.id_in_place in self._awaited:
            next(self._arrivals)
        if reading := self._arrived.pop(order.id_in_place, None):
            return reading
        ((_, data),) = self._cluster.run(_read, [order])  # its file has changed meanwhile
        return Reading.model_validate_json(data)

    def close(self) -> None:
        self._cluster.close()
