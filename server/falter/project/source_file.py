"""Reads and writes a user's file without changing anything else about it."""

import codecs
import os
import stat
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict

from falter.errors import FalterError, Unreadable
from falter.project.saving import respell, save
from falter.skipping import LARGEST_FILE, TOO_LARGE, past_limit
from falter.targets import functions_in, language_of
from falter_anchors.positions import Lines, Span, decode, encode
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.encoding import encoding_of
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.python.language import PYTHON
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax

_AFTER_FAILURE = "The file is unchanged."


class NotebookCell(BaseModel):
    model_config = ConfigDict(frozen=True)

    number: int  # from 1, among all of the notebook's cells
    file_lines: list[int]  # for each line of the cell, the line of the saved file that holds it

    def file_line(self, line: int) -> int:
        return self.file_lines[min(line, len(self.file_lines)) - 1]


class FilePart(NamedTuple):
    """A notebook's cell, or all of an ordinary file."""

    source: bytes  # as the user wrote it
    start: int = 0  # in the file's `source`
    cell: NotebookCell | None = None

    def inward(self, span: Span) -> Span:
        """A span of the file, as one of this part. What lies outside goes to the nearer end."""
        return Span(*(min(max(each - self.start, 0), len(self.source)) for each in span))


@dataclass(frozen=True)
class SourceFile:
    path: Path
    stored: bytes  # as it lies on disk
    encoding: str
    source: bytes  # as UTF-8, without a byte order mark

    @property
    def language(self) -> Language:
        return _language(self.path)

    @cached_property
    def syntax(self) -> Syntax:
        return parse(self.source, self.language)

    @cached_property
    def functions(self) -> list[Definition]:
        """Those that a check reads."""
        return functions_in(self.syntax)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.source)

    @property
    def parts(self) -> tuple[FilePart, ...]:
        return (FilePart(self.source),)

    def part_at(self, offset: int) -> int:
        """The number of the part that holds an offset of `source`."""
        return sum(each.start <= offset for each in self.parts) - 1

    def offset_of(self, line: int) -> int:
        """Where a line starts, counted from 1 as the user gave it."""
        lines = self.lines
        count = len(lines) - (lines.span(len(lines) - 1).start == len(self.source))
        if not 1 <= line <= count:
            raise FalterError(f"{self.path} has no line {line}. Choose a line from 1 to {count}.")
        return lines.span(line - 1).start

    @classmethod
    def read(cls, path: Path, stored: bytes | None = None) -> "SourceFile":
        """Reads the file, unless the caller has done so into `stored`. Raises `Unreadable`."""
        return cls.of(path, _read_bytes(path, stored))

    @classmethod
    def of(cls, path: Path, stored: bytes) -> "SourceFile":
        language = _language(path)
        if b"\0" in stored:
            is_wide = stored.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            raise Unreadable(
                f"{path} is a binary file, or UTF-16, which Falter does not read. "
                f"Give a {language.title} source file, saved as UTF-8.",
                "UTF-16 or UTF-32; save it as UTF-8" if is_wide else "binary",
            )
        try:
            encoding = encoding_of(stored, language)
            return cls(path, stored, encoding, encode(stored.decode(encoding)))
        except (SyntaxError, ValueError, LookupError) as error:
            reason, remedy = "not UTF-8 text", "Save it as UTF-8"
            if language.has_coding_line:
                reason = "not text in the encoding that it declares, or else UTF-8"
                remedy += ", or give it a first line such as `# coding: latin-1`"
            raise Unreadable(f"{path} is {reason}. {remedy}.", reason) from error

    def require_writable(self) -> None:
        # The mode is checked too, since the superuser may write to a file marked read-only.
        target = self.path.resolve()
        if not (target.stat().st_mode & 0o222 and os.access(target, os.W_OK)):
            raise FalterError(f"{self.path} is read-only. Make it writable, or leave out --write.")
        if not os.access(target.parent, os.W_OK):
            raise FalterError(
                f"The folder of {self.path} is read-only, so the file cannot be replaced safely. "
                "Make the folder writable, or leave out --write."
            )

    def write(self, source: bytes) -> None:
        """Gives the file this text, or leaves it as it is."""
        try:
            data = respell(self.stored, decode(source), self.encoding)
        except UnicodeEncodeError as error:
            raise FalterError(
                f"The new code holds {error.object[error.start]!r}, which {self.path}'s encoding "
                f"({self.encoding}) lacks. {_AFTER_FAILURE} Convert it to UTF-8, and try again."
            ) from error
        try:
            save(self.path, self.stored, data)
        except OSError as error:
            raise FalterError(
                f"Cannot write {self.path}: {error.strerror}. {_AFTER_FAILURE} "
                "Check its folder's space and permissions."
            ) from error


def _read_bytes(path: Path, stored: bytes | None) -> bytes:
    try:
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise Unreadable(
                f"{path} is not a file. Give the path of one source file.", "not a regular file"
            )
        if facts.st_size > LARGEST_FILE:
            raise past_limit(str(path), TOO_LARGE)
        return path.read_bytes() if stored is None else stored
    except OSError as error:
        raise Unreadable(
            f"Cannot read {path}: {error.strerror}. Check the path.",
            f"cannot be read: {error.strerror}",
        ) from error


def _language(path: Path) -> Language:
    # Scripts often have no suffix.
    return language_of(path.name) or PYTHON
