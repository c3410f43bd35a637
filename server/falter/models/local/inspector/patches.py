"""What can be changed in a run, and the protocol of whatever runs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from falter.models.local.runner import Floats, Integers

Component = Literal["block", "attention", "mlp"]  # a block's output is the residual stream

# Gets a branch's number and its logits, and returns its next token, or None to end it.
NextToken = Callable[[int, Floats], int | None]


@dataclass(frozen=True, eq=False)
class Patch:
    """At the prompt's last token, a part's output becomes `keep` times itself, plus `add`."""

    layer: int
    add: Floats | float = 0.0
    keep: float = 0.0
    part: Component = "block"
    lasts: bool = False  # also at every token that is written after it


def ablation(layer: int, part: Component) -> Patch:
    return Patch(layer, part=part, lasts=True)


UNPATCHED = Patch(0, keep=1.0)


class PatchRunner(Protocol):
    def branch(
        self, tokens: Integers, patches: Sequence[Patch], most: int, choose: NextToken
    ) -> None:
        """Runs one branch for each patch, as a batch, and asks `choose` at most `most` times."""

    def unembed(self, states: Floats) -> Floats:
        """The logits that each state would give as the last block's output."""
