"""A study's results item by item, in a file small enough to commit and to go on from elsewhere."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from pydantic import BaseModel

from falter.errors import FalterError

Row = TypeVar("Row", bound=BaseModel)


class KeptRows(Generic[Row]):
    """JSON Lines: what was measured, and then one row for each `id`."""

    def __init__(self, path: Path | None, kind: type[Row], subject: str) -> None:
        self._path, self._heading = path, _Heading(subject=subject).model_dump_json()
        self._rows: dict[str, Row] = {}
        if path is None or not path.exists():
            return
        try:
            heading, *lines = path.read_text("utf-8").splitlines()
            self._take([kind.model_validate_json(line) for line in lines])
        except (OSError, ValueError) as error:
            raise FalterError(f"{path} holds no rows of this study. Name another file.") from error
        if heading != self._heading:
            raise FalterError(f"{path} holds no rows of {subject}. Name another file.")

    def __contains__(self, name: str) -> bool:
        return name in self._rows

    def __getitem__(self, name: str) -> Row:
        return self._rows[name]

    def add(self, rows: Sequence[Row]) -> None:
        self._take(rows)
        if self._path and rows:
            lines = [self._heading, *(each.model_dump_json() for each in self._rows.values())]
            self._path.write_text("".join(f"{line}\n" for line in lines), "utf-8")

    def _take(self, rows: Sequence[Any]) -> None:
        self._rows |= {each.id: each for each in rows}


class _Heading(BaseModel):
    subject: str
