"""Runs coroutines on a clock that jumps ahead instead of waiting."""

from __future__ import annotations

import asyncio
import inspect
import selectors
from typing import Any


class _Selector(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout: float | None = None) -> Any:
        self.now += timeout or 0
        return super().select(None if timeout is None else 0)


class _Loop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._clock = _Selector()
        super().__init__(self._clock)

    def time(self) -> float:
        return self._clock.now


def settle(value: Any, most_items: int) -> Any:
    """A coroutine's result, or an iterator over an asynchronous generator's first items."""
    loop = _Loop()
    try:
        return loop.run_until_complete(_settle(value, most_items))
    finally:
        loop.close()


async def _settle(value: Any, most_items: int) -> Any:
    while inspect.iscoroutine(value):
        value = await value
    if not inspect.isasyncgen(value):
        return value
    items = []
    async for item in value:
        items.append(item)
        if len(items) == most_items:
            break
    return iter(items)
