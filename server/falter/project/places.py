"""What a user can name: a folder, a file, lines of a file, or a function in it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from falter.errors import FalterError

# A column after the line is allowed, since editors and compilers give one.
_LINES = re.compile(r"(.+?):(-?\d{1,18})(?:-(\d{1,18})|:\d+)?", re.DOTALL)
_NAME = re.compile(r"(.+?)::?([\w$#.]+)", re.DOTALL)


@dataclass(frozen=True)
class Place:
    path: Path
    lines: tuple[int, int] | None = None  # the first and the last, counted from 1
    name: str = ""  # of a function or a class

    @property
    def is_whole(self) -> bool:
        return self.lines is None and not self.name


def parse_place(text: str | os.PathLike[str]) -> Place:
    """Parses PATH, FILE:LINE, FILE:FIRST-LAST or FILE:NAME, and refuses a missing path."""
    text = os.fspath(text)
    if not text:
        raise FalterError("An empty path was given. Name a file or a folder.")
    place = _split(text)
    try:
        place.path.stat()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or "it is not a valid name"
        raise FalterError(f"Cannot read {place.path}: {reason}. Check the path.") from error
    if not place.is_whole and place.path.is_dir():
        raise FalterError(f"{place.path} is a folder. Give a line or a name only with a file.")
    return place


def split_target(text: str) -> tuple[Path, int | None]:
    """Parses FILE or FILE:LINE, for the commands that work on one file."""
    place = _split(text)
    first, last = place.lines or (None, None)
    if place.name or first != last:
        raise FalterError(
            f"Only check takes a range or a name. Give a line, as in {place.path}:12."
        )
    return place.path, first


def _split(text: str) -> Place:
    if os.path.lexists(text):  # a file that really has such a name wins
        return Place(Path(text))
    if match := _LINES.fullmatch(text):
        first, last = int(match[2]), int(match[3] or match[2])
        if last < first:
            raise FalterError(f"The lines of {text} run backwards. Write {last}-{first}.")
        return Place(Path(match[1]), (first, last))
    if (match := _NAME.fullmatch(text)) and os.path.lexists(match[1]):
        return Place(Path(match[1]), name=match[2])
    return Place(Path(text))
