"""A function as it was in the revision that a check compares with."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from falter_anchors.trace.draft import Draft


@dataclass(frozen=True)
class Earlier:
    draft: Draft  # its body, in the file as that was
    path: Path  # of that file, in a copy of the revision's modules
    text_of: Callable[[Path], bytes]  # what a present file held then; empty if it is new
    is_moved: bool  # from another file
    names_in_new_tests: Callable[[], set[str]]  # of the repository's new and edited tests
