"""A perturbation, as edits to single words of the original source."""

from dataclasses import dataclass
from typing import Literal

from falter_anchors.positions import Edit, Span, apply_edits

Operator = Literal[
    "case", "swap", "key", "insert", "synonym", "inflection", "paraphrase", "rename", "number"
]
Family = Literal["character", "word", "sentence", "identifier", "number"]

# The first three families are those of arXiv 2604.12214, and the rest those of 2604.01639.
FAMILIES: dict[Family, tuple[Operator, ...]] = {
    "character": ("case", "swap", "key"),
    "word": ("insert", "synonym", "inflection"),
    "sentence": ("paraphrase",),
    "identifier": ("rename",),
    "number": ("number",),
}


@dataclass(frozen=True)
class WordChange:
    """The smallest part that can be left out. Either of the two texts may be empty."""

    old: str
    new: str
    replacements: tuple[Edit, ...]  # in order; a renaming has one for each mention

    @property
    def span(self) -> Span:
        return self.replacements[0].span


@dataclass(frozen=True)
class Perturbation:
    operator: Operator
    changes: tuple[WordChange, ...]

    @property
    def family(self) -> Family:
        return next(name for name, members in FAMILIES.items() if self.operator in members)

    @property
    def replacements(self) -> tuple[Edit, ...]:
        return tuple(sorted(each for change in self.changes for each in change.replacements))

    def apply(self, source: bytes) -> bytes:
        return apply_edits(source, self.replacements)
