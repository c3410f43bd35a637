"""What an analyser is certain of: a use that cannot work, whatever the input."""

from dataclasses import dataclass
from typing import Literal

from falter_anchors.positions import Span

# "argument": a keyword that the callee lacks, one too many, or one that is left out.
# "await": a coroutine is used as if it were its result.
FlawKind = Literal["name", "import", "attribute", "argument", "await"]


@dataclass(frozen=True)
class Flaw:
    kind: FlawKind
    span: Span  # the name that does not exist, or else the argument or call at fault
    name: str  # empty for an argument without one
    owner: str = ""  # the type, module or callee that lacks it
    is_left_out: bool = False  # the callee requires this argument
    replacement: str = ""  # for the span; it has been seen to resolve
