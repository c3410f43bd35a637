"""A study's results by item, from which its tables are made without a model."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from falter.calibration.cluster import BatchWork, Item
from falter.calibration.rows import RowFile
from falter.calibration.store import Record, json_codec
from falter.calibration.workers import Workers

_VERSION = 1  # of the cache; raise it with any change in what a row would hold
_SETTINGS = {"seed", "max_tokens", "context_tokens", "mode", "exact", "prompt_style"}


class StudyRows:
    """Takes rows from the file of `--rows` or the cache, and loads the model only for the rest."""

    def __init__(self, workers: Workers, path: Path | None = None) -> None:
        self.workers, settings = workers, workers.settings
        self.model = settings.model_name or workers.subject.model
        changed = settings.model_dump(include=_SETTINGS, exclude_defaults=True)
        words = (f"{name} {value}" for name, value in changed.items())
        self.file = RowFile(path, ", ".join([self.model, *words]), workers.on_cluster)

    def part(
        self,
        name: str,
        kind: type[Record],
        items: Sequence[Item],
        doing: str,
        work: BatchWork[Item, Record],
    ) -> list[Record]:
        return self.file.part(name, kind, items, partial(self.stream, name, kind, doing, work))

    def stream(
        self,
        name: str,
        kind: type[Record],
        doing: str,
        work: BatchWork[Item, Record],
        items: Sequence[Item],
    ) -> Iterator[tuple[str, Record]]:
        """The items' rows, from the cache or else from `work`."""
        store = self.workers.store(json_codec(kind), f"rows-{_VERSION}", name)
        return self.workers.stream(doing, work, items, store)
