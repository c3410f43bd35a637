"""A sound function and its faulty twins."""

from dataclasses import dataclass
from difflib import SequenceMatcher

from falter import targets
from falter.targets import functions_in
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax


@dataclass(frozen=True)
class Specimen:
    id: str
    suffix: str  # of its language's files
    offset: int  # in the function's head, which is the same in every version
    sound: bytes  # a whole file
    faulty: tuple[bytes, ...]
    may_run: bool = False

    @property
    def versions(self) -> tuple[bytes, ...]:
        return (self.sound, *self.faulty)

    def function_of(self, source: bytes) -> tuple[Syntax, Definition | None]:
        language = targets.language_of(self.suffix)
        assert language
        syntax = parse(source, language)
        return syntax, next(iter(functions_in(syntax, Span(self.offset, self.offset))), None)

    def faulty_rows(self, source: bytes) -> set[int]:
        """Those that differ from the sound version. For a missing line, both neighbours."""
        own, sound = (
            [(row, line.rstrip()) for row, line in enumerate(each.split(b"\n")) if line.strip()]
            for each in (source, self.sound)
        )
        first, second = ([line for _, line in each] for each in (own, sound))
        rows: set[int] = set()
        for kind, start, end, _, _ in SequenceMatcher(None, first, second, False).get_opcodes():
            if kind != "equal":
                rows |= {row for row, _ in own[start:end] or own[max(start - 1, 0) : start + 1]}
        return rows
