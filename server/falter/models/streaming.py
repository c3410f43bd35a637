"""Keeps a backend busy with requests that arise from the answers to earlier ones."""

from collections.abc import Callable, Iterator

from falter.models.backend import Backend, Monitor, Request
from falter.models.local.engine import Engine
from falter_anchors.trace import Trace

_BATCH = 8


def stream(
    backend: Backend, supply: Callable[[], tuple[int, Request] | None], monitor: Monitor
) -> Iterator[tuple[int, Trace]]:
    """Ends when nothing is running, and `supply` has nothing."""
    if isinstance(backend, Engine):
        yield from backend.stream(supply, monitor)
        return
    while batch := dict(each for _ in range(_BATCH) if (each := supply())):
        yield from zip(batch, backend.generate(list(batch.values()), monitor), strict=True)
