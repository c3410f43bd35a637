"""The file of `--rows`: small results that can be committed, so that a run goes on elsewhere.

It is JSON Lines. The first line names what was measured, and each other one is an item's row.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from falter.calibration.cluster import Item
from falter.calibration.store import Record
from falter.errors import FalterError

Measure = Callable[[list[Item]], Iterable[tuple[str, Record]]]


class _Heading(BaseModel):
    subject: str


class _Line(BaseModel):
    part: str
    id: str
    row: Any


class RowFile:
    """Without a path, it keeps nothing. Without a subject, it takes the file's."""

    def __init__(self, path: Path | None, subject: str = "") -> None:
        self.subject, self._path, self._rows = subject, path, dict[tuple[str, str], Any]()
        if path is None or (subject and not path.exists()):
            self._append(_Heading(subject=subject))
            return
        try:
            first, *rest = path.read_bytes().splitlines()
            named = _Heading.model_validate_json(first).subject
            self._rows = {(e.part, e.id): e.row for e in map(_Line.model_validate_json, rest)}
        except (OSError, ValueError) as error:
            raise FalterError(f"{path} holds no rows of Falter's. Name another file.") from error
        self.subject = named
        if subject and named != subject:
            raise FalterError(
                f"{path} holds rows of {named}, and this is {subject}. Name another file, or "
                "delete that one to measure anew."
            )

    def part(
        self, name: str, kind: type[Record], items: Sequence[Item], measure: Measure[Item, Record]
    ) -> list[Record]:
        """Each item's row. `measure` gets those that the file lacks, and yields them by id."""
        adapter = TypeAdapter(kind)
        if lacking := [each for each in items if (name, each.id) not in self._rows]:
            for key, found in measure(lacking):
                self._rows[name, key] = adapter.dump_python(
                    found, mode="json", exclude_defaults=True
                )
                self._append(_Line(part=name, id=key, row=self._rows[name, key]))
        return [adapter.validate_python(self._rows[name, each.id]) for each in items]

    def starting(self, start: str, kind: type[Record]) -> dict[str, list[Record]]:
        """The rows of each part whose name has that start, by the rest of its name."""
        adapter, found = TypeAdapter(kind), dict[str, list[Record]]()
        for (name, _), row in sorted(self._rows.items()):
            if name.startswith(start):
                found.setdefault(name.removeprefix(start), []).append(adapter.validate_python(row))
        return found

    def _append(self, line: BaseModel) -> None:
        if self._path is None:
            return
        try:
            with self._path.open("ab") as file:
                file.write(line.model_dump_json().encode() + b"\n")
        except OSError as error:
            raise FalterError(
                f"Cannot write to {self._path}: {error.strerror}. Name another file."
            ) from error


def all_at_once(measure: Callable[[list[Item]], Iterable[Record]]) -> Measure[Item, Record]:
    """For a function that gives its rows in the items' order."""
    return lambda items: zip((each.id for each in items), measure(items), strict=True)
