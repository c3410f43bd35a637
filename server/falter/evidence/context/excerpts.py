"""What a prompt may show, and how the chosen excerpts are laid out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from falter.evidence.context.recipes import Kind

Section = Literal["outline", "code", "calls", "tests"]


class Passage(NamedTuple):
    """Some lines. Excerpts that need the same passage, such as a class's head, share it."""

    section: Section
    file: str  # empty for the task's own
    order: tuple[int, ...]
    text: str


@dataclass(frozen=True, eq=False)
class Excerpt:
    kind: Kind | None  # None for what every recipe shows: imports, and the class around the task
    value: float
    passages: tuple[Passage, ...]  # its own comes last
    subject: object = None  # of the excerpts with one subject, only the longest is shown

    @property
    def size(self) -> int:
        return sum(len(each.text) + 1 for each in self.passages)


def choose(ranked: Iterable[Excerpt], characters: int) -> list[Excerpt]:
    """Takes each excerpt in turn that still has room."""
    chosen: dict[object, Excerpt] = {}
    shown: set[Passage] = set()
    for each in ranked:
        earlier = chosen.get(each.subject or each)
        if earlier and earlier.size >= each.size:
            continue
        cost = sum(len(passage.text) + 1 for passage in each.passages if passage not in shown)
        cost -= len(earlier.passages[-1].text) if earlier else 0
        if cost <= characters:
            characters -= cost
            chosen[each.subject or each] = each
            shown.update(each.passages)
    return list(chosen.values())


def lay_out_section(passages: Sequence[Passage], section: Section, comment: str) -> str:
    """The passages in their order, under their files' names. The task's own file comes last."""
    own = sorted({e for e in passages if e.section == section}, key=lambda e: (not e.file, e))
    blocks: list[str] = []
    for file, group in groupby(own, key=lambda each: each.file):
        name = file or ("This file" if blocks else "")
        title = f"{comment} {name}\n" if name and section != "tests" else ""
        blocks.append(title + "".join(f"{each.text}\n" for each in group))
    return "\n".join(blocks)
