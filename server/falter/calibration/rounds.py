"""Runs many tasks side by side, each of which asks the model in rounds."""

import math
from collections.abc import Callable
from typing import TypeVar

from falter.calibration.cluster import BatchWork, Item, Worker
from falter.evidence.queue import Rounds, interleave
from falter.models.backend import Monitor

_Value = TypeVar("_Value")


def in_rounds(
    task: Callable[[Worker, Item], Rounds[_Value]], at_once: float = math.inf
) -> BatchWork[Item, _Value]:
    """The work of running `task` for each item."""
    return lambda worker, items: interleave(
        worker.backend, Monitor(), ((each.id, task(worker, each)) for each in items), at_once
    )
