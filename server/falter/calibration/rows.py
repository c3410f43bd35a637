"""The file of `--rows`: small results that can be committed, so that a run goes on elsewhere.

It is JSON Lines. The first line names what was measured and on what machine. Each other one is an
item's row, which names its machine if that was another.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from falter.calibration.cluster import Item
from falter.calibration.store import Record
from falter.calibration.tables import hardware
from falter.errors import FalterError

Measure = Callable[[list[Item]], Iterable[tuple[str, Record]]]


class _Heading(BaseModel):
    subject: str
    machine: str = "an unnamed machine"


class _Line(BaseModel):
    part: str
    id: str
    row: Any
    machine: str = ""


class RowFile:
    """Without a path, it keeps nothing. Without a subject, it takes the file's."""

    def __init__(self, path: Path | None, subject: str = "", on_cluster: bool = False) -> None:
        self._path, self._here = path, hardware(on_cluster)
        self._heading = _Heading(subject=subject, machine=self._here)
        self._lines: dict[tuple[str, str], _Line] = {}
        self.machines: set[str] = set()  # of the rows that were given out
        if path is None or (subject and not path.exists()):
            self._append(self._heading)
            return
        try:
            first, *rest = path.read_bytes().splitlines()
            self._heading = _Heading.model_validate_json(first)
            self._lines = {(e.part, e.id): e for e in map(_Line.model_validate_json, rest)}
        except (OSError, ValueError) as error:
            raise FalterError(f"{path} holds no rows of Falter's. Name another file.") from error
        if subject and self.subject != subject:
            raise FalterError(
                f"{path} holds rows of {self.subject}, and this is {subject}. Name another file, "
                "or delete that one to measure anew."
            )

    @property
    def subject(self) -> str:
        return self._heading.subject

    def part(
        self, name: str, kind: type[Record], items: Sequence[Item], measure: Measure[Item, Record]
    ) -> list[Record]:
        """Each item's row. `measure` gets those that the file lacks, and yields them by id."""
        adapter = TypeAdapter(kind)
        machine = "" if self._here == self._heading.machine else self._here
        if lacking := [each for each in items if (name, each.id) not in self._lines]:
            for key, found in measure(lacking):
                row = adapter.dump_python(found, mode="json", exclude_defaults=True)
                self._lines[name, key] = _Line(part=name, id=key, row=row, machine=machine)
                self._append(self._lines[name, key])
        return [self._give(adapter, self._lines[name, each.id]) for each in items]

    def starting(self, start: str, kind: type[Record]) -> dict[str, list[Record]]:
        """The rows of each part whose name has that start, by the rest of its name."""
        adapter, found = TypeAdapter(kind), dict[str, list[Record]]()
        for (name, _), line in sorted(self._lines.items()):
            if name.startswith(start):
                found.setdefault(name.removeprefix(start), []).append(self._give(adapter, line))
        return found

    def _give(self, adapter: TypeAdapter[Record], line: _Line) -> Record:
        self.machines.add(line.machine or self._heading.machine)
        return adapter.validate_python(line.row)

    def _append(self, line: BaseModel) -> None:
        if self._path is None:
            return
        try:
            with self._path.open("ab") as file:
                file.write(line.model_dump_json(exclude_defaults=True).encode() + b"\n")
        except OSError as error:
            raise FalterError(
                f"Cannot write to {self._path}: {error.strerror}. Name another file."
            ) from error


def all_at_once(measure: Callable[[list[Item]], Iterable[Record]]) -> Measure[Item, Record]:
    """For a function that gives its rows in the items' order."""
    return lambda items: zip((each.id for each in items), measure(items), strict=True)
