"""A saved Jupyter notebook, as one Python file that is shown cell by cell."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from falter.errors import Unreadable
from falter.project.notebook import as_part, is_python, opening
from falter.project.skipping import LARGEST_FILE, TOO_LARGE
from falter.project.source_file import SourceFile
from falter.report.schema import CellReport
from falter_anchors.positions import LINE_END, Lines, encode
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.python.notebook import NOTEBOOK

LARGEST_NOTEBOOK = 100_000_000  # bytes, with its outputs
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"(\s*:)?')
_BETWEEN = b"pass\n"  # so that no cell can continue the one before


class OtherKernel(Exception):
    """The notebook is in the language that this names."""


@dataclass(frozen=True)
class Part:
    """A cell, or all of an ordinary file."""

    source: bytes  # as the user wrote it
    above: int = 0  # the lines before it in the file's `source`
    cell: CellReport | None = None


@dataclass(frozen=True)
class NotebookFile(SourceFile):
    cells: tuple[Part, ...]

    @property
    def language(self) -> Language:
        return NOTEBOOK

    @classmethod
    def read(cls, path: Path) -> "NotebookFile":
        """Raises `Unreadable`, or `OtherKernel`."""
        try:
            if not path.is_file():
                reason = "not a regular file"
            elif path.stat().st_size > LARGEST_NOTEBOOK:
                reason = f"larger than {LARGEST_NOTEBOOK // 10**6} MB; clear its outputs"
            elif len((file := cls.of(path, path.read_bytes())).source) > LARGEST_FILE:
                reason = f"its code is {TOO_LARGE}"
            else:
                return file
        except OSError as error:
            reason = f"cannot be read: {error.strerror}"
        except ValueError:
            reason = "not a notebook of format 4"
        raise Unreadable(f"Cannot read {path}: {reason}.", reason)

    @classmethod
    def of(cls, path: Path, stored: bytes) -> "NotebookFile":
        """Raises ValueError if it is no notebook of format 4."""
        try:
            notebook = json.loads(stored.decode("utf-8-sig"))
            if (language := _language(notebook.get("metadata", {}))) != "python":
                raise OtherKernel(language)
            code, cells, above = [], [], 0
            pairs = zip(notebook["cells"], _with_lines(stored)["cells"], strict=True)
            for number, (cell, places) in enumerate(pairs, 1):
                if cell["cell_type"] == "code" and _is_pythons(cell):
                    source, file_lines = _source(cell["source"], places["source"])
                    report = CellReport(number=number, file_lines=file_lines)
                    cells.append(Part(source, above + bool(opening(source)), report))
                    code.append(as_part(source) + _BETWEEN)
                    above += len(LINE_END.findall(code[-1]))
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("no notebook") from error
        return cls(path, stored, "utf-8", b"".join(code), tuple(cells))


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def parts_of(file: SourceFile) -> tuple[Part, ...]:
    return file.cells if isinstance(file, NotebookFile) else (Part(file.source),)


def part_at(file: SourceFile, line: int) -> int:
    """The number of the part that holds a line of `source`, counted from 1."""
    return sum(each.above < line for each in parts_of(file)) - 1


def is_foreign(part: Part) -> bool:
    return part.cell is not None and not is_python(part.source)


def _language(metadata: dict[str, Any]) -> str:
    named = metadata.get("kernelspec", {}).get("language")
    language = named or metadata.get("language_info", {}).get("name") or "python"
    return "python" if re.fullmatch(r"(?i)i?python\d?", language) else language


def _is_pythons(cell: dict[str, Any]) -> bool:
    """VS Code lets a cell have a language of its own."""
    language: str = cell.get("metadata", {}).get("vscode", {}).get("languageId", "python")
    return language == "python"


def _with_lines(stored: bytes) -> Any:
    """The same JSON, with the number of its line in place of each string but the keys."""
    lines = Lines(stored)
    return json.loads(
        _STRING.sub(lambda e: e[0] if e[1] else b"%d" % (lines.line_of(e.start()) + 1), stored)
    )


def _source(pieces: str | list[str], places: Any) -> tuple[bytes, list[int]]:
    """With the line of the file on which each of its own lines starts."""
    if isinstance(pieces, str):
        pieces, places = [pieces], [places]
    source = encode("".join(pieces))
    of_bytes = [
        line for piece, line in zip(pieces, places, strict=True) for _ in range(len(encode(piece)))
    ] or [1]
    starts = (0, *(each.end() for each in LINE_END.finditer(source)))
    return source, [of_bytes[min(start, len(of_bytes) - 1)] for start in starts]
