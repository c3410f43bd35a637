"""A lens that is pinned to a place: for work that is under way, or code that waits for the user."""

import time
from dataclasses import dataclass, field

from falter.lsp.marks import new_id
from falter_anchors.positions import Span


@dataclass(eq=False)
class Pin:
    span: Span | None  # it moves with edits; none for the whole document
    command: str
    words: str
    started: float | None = None  # of work, whose lens takes the place of the function's others
    id: int = field(default_factory=new_id)

    @property
    def title(self) -> str:
        if self.started is None:
            return self.words
        return f"Stop ({self.words}, {time.monotonic() - self.started:.0f} s)"
