"""A saved Jupyter notebook, as one Python file that is shown cell by cell."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from falter.errors import Unreadable
from falter.project.notebook import as_part, opening
from falter.project.source_file import FilePart, NotebookCell, SourceFile
from falter.skipping import LARGEST_FILE, TOO_LARGE
from falter_anchors.positions import LINE_END, Lines, encode
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.python.language import NOTEBOOK

LARGEST_NOTEBOOK = 100_000_000  # bytes, with its outputs
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"(\s*:)?')
_BETWEEN = b"pass\n"  # so that no cell can continue the one before


class OtherKernel(Exception):
    """The notebook is in the language that this names."""


@dataclass(frozen=True)
class NotebookFile(SourceFile):
    cells: tuple[FilePart, ...]

    @property
    def language(self) -> Language:
        return NOTEBOOK

    @property
    def parts(self) -> tuple[FilePart, ...]:
        return self.cells

    @classmethod
    def read(cls, path: Path, stored: bytes | None = None) -> "NotebookFile":
        """Reads it as for any source file, but may also raise `OtherKernel`."""
        try:
            if not path.is_file():
                reason = "not a regular file"
            elif path.stat().st_size > LARGEST_NOTEBOOK:
                reason = f"larger than {LARGEST_NOTEBOOK // 10**6} MB; clear its outputs"
            elif len((file := cls.of(path, stored or path.read_bytes())).source) > LARGEST_FILE:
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
        """Joins the cells' code. Raises ValueError if it is no notebook of format 4."""
        try:
            notebook = json.loads(stored.decode("utf-8-sig"))
            if (language := _language(notebook.get("metadata", {}))) != "python":
                raise OtherKernel(language)
            code, cells = bytearray(), []
            pairs = zip(notebook["cells"], _with_lines(stored)["cells"], strict=True)
            for number, (cell, places) in enumerate(pairs, 1):
                if cell["cell_type"] == "code" and _is_pythons(cell):
                    source, file_lines = _source(cell["source"], places["source"])
                    own = NotebookCell(number=number, file_lines=file_lines)
                    cells.append(FilePart(source, len(code) + len(opening(source)), own))
                    code += as_part(source) + _BETWEEN
        except (LookupError, TypeError, AttributeError, RecursionError) as error:
            raise ValueError("no notebook") from error
        return cls(path, stored, "utf-8", bytes(code), tuple(cells))


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def _language(metadata: dict[str, Any]) -> str:
    named = metadata.get("kernelspec", {}).get("language")
    language = named or metadata.get("language_info", {}).get("name") or "python"
    return "python" if re.fullmatch(r"(?i)i?python\d?", language) else language


def _is_pythons(cell: dict[str, Any]) -> bool:
    """Whether a cell is in Python. VS Code lets each have a language of its own."""
    language: str = cell.get("metadata", {}).get("vscode", {}).get("languageId", "python")
    return language == "python"


def _with_lines(stored: bytes) -> Any:
    """The same JSON, with the number of its line in place of each string but the keys."""
    lines = Lines(stored)
    return json.loads(
        _STRING.sub(lambda e: e[0] if e[1] else b"%d" % (lines.line_of(e.start()) + 1), stored)
    )


def _source(pieces: str | list[str], places: Any) -> tuple[bytes, list[int]]:
    """A cell's text, and the line of the file on which each of its own lines starts."""
    if isinstance(pieces, str):
        pieces, places = [pieces], [places]
    source = encode("".join(pieces))
    of_bytes = [
        line for piece, line in zip(pieces, places, strict=True) for _ in range(len(encode(piece)))
    ] or [1]
    starts = (0, *(each.end() for each in LINE_END.finditer(source)))
    return source, [of_bytes[min(start, len(of_bytes) - 1)] for start in starts]
