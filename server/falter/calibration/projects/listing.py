"""The shipped list of releases and tasks, one file a project. It holds places, and no code."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from falter.atomic import write_atomically
from falter.calibration.projects.releases import Release, Split
from falter.calibration.projects.tasks import ProjectTask

SHIPPED = Path(__file__).with_name("shipped")


@dataclass(frozen=True)
class _ListedTask:
    path: str
    name: str
    shown: str  # numbers of the listing's tests, with spaces between
    hidden: str


@dataclass(frozen=True)
class _Listing:
    release: Release
    tasks: tuple[_ListedTask, ...] = ()
    tests: dict[str, list[str]] | None = None  # by file, or by file and class


def load_releases(folder: Path = SHIPPED) -> list[Release]:
    return [each.release for each in _listings(folder)]


def load_tasks(split: Split, folder: Path = SHIPPED) -> list[ProjectTask]:
    """The tasks of one side, by project and file. Nothing is fetched until one is used."""
    tasks = []
    for listing in _listings(folder):
        tests = [f"{at}::{name}" for at, names in (listing.tests or {}).items() for name in names]
        for task in listing.tasks if listing.release.split == split else ():
            shown, hidden = (
                tuple(sorted(tests[int(number)] for number in half.split()))
                for half in (task.shown, task.hidden)
            )
            tasks.append(ProjectTask(listing.release, task.path, task.name, shown, hidden))
    return tasks


def save_tasks(release: Release, tasks: Sequence[ProjectTask], folder: Path = SHIPPED) -> None:
    used = {test for task in tasks for test in (*task.shown, *task.hidden)}
    numbers: dict[str, str] = {}
    tests: dict[str, list[str]] = {}
    for at, _, name in sorted(test.rpartition("::") for test in used):
        numbers[f"{at}::{name}"] = str(len(numbers))
        tests.setdefault(at, []).append(name)

    def numbered(half: Sequence[str]) -> str:
        return " ".join(numbers[test] for test in half)

    listed = (_ListedTask(e.path, e.name, numbered(e.shown), numbered(e.hidden)) for e in tasks)
    text = TypeAdapter(_Listing).dump_json(_Listing(release, tuple(listed), tests), indent=1)
    write_atomically(folder / f"{release.name}.json", text + b"\n")


def _listings(folder: Path) -> list[_Listing]:
    read = TypeAdapter(_Listing).validate_json
    return [read(path.read_bytes()) for path in sorted(folder.glob("*.json"))]
