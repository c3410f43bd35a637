"""The project as Falter meets it in a task: a stub for the function, and no hidden test."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from falter import git
from falter.calibration.projects.snapshots import files_in, projects_folder
from falter.calibration.projects.tasks import ProjectTask, qualified_name
from falter_anchors.syntax.definitions import find_definitions
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import Task
from falter_anchors.syntax.tree import Syntax


@dataclass(frozen=True)
class Place:
    folder: Path  # the project's top
    path: Path  # the file with the stub
    interpreter: str  # for the setting of that name
    _task: ProjectTask

    def task(self) -> tuple[Syntax, Task]:
        return self._task.blanked()


@contextmanager
def workspace(task: ProjectTask, root: Path | None = None) -> Iterator[Place]:
    """Sets up the task in its project's folder, which no other process uses meanwhile.

    A project always gets the same folder, so that what Falter learned of it holds. The folders lie
    in `root`, or else in FALTER_WORKSPACES, or else in the cache.
    """
    snapshot = task.origin.snapshot()
    root = root or Path(os.environ.get("FALTER_WORKSPACES") or projects_folder() / "workspaces")
    folder = root.resolve() / task.origin.key
    folder.mkdir(parents=True, exist_ok=True)
    names = [each for each in files_in(snapshot.folder) if not each.endswith(".pyc")]
    files = {name: (snapshot.folder / name).read_bytes() for name in names}
    files[task.path] = task.blanked()[0].source
    hidden = defaultdict(set)
    for path, name in map(place_of_test, task.hidden):
        hidden[path].add(name)
    files |= {path: without_functions(files[path], hidden[path]) for path in hidden}
    with FileLock(f"{folder}.lock"):
        _mirror(files, folder)
        if not (folder / ".git").exists():  # which marks the project's top
            git.require(folder, "init", "--quiet", "--template=")
        yield Place(folder, folder / task.path, snapshot.interpreter, task)


def place_of_test(test: str) -> tuple[str, str]:
    """The file and the qualified name in one of pytest's ids."""
    path, _, name = test.partition("::")
    return path, name.replace("::", ".")


def without_functions(source: bytes, names: Collection[str]) -> bytes:
    """Cuts out functions with their decorators. A class that loses all its methods gets `pass`."""
    syntax = parse(source)
    definitions = find_definitions(syntax)
    cut = [each for each in definitions if each.is_function and qualified_name(each) in names]
    starts = {each.span.start for each in cut}
    for each in reversed(cut):
        start = syntax.lines.around(each.span.start).start
        end = syntax.lines.around(each.span.end).end
        siblings = [one.start for one in each.parents[-1].statements] if each.parents else []
        if siblings and siblings[0] == each.span.start and starts.issuperset(siblings):
            source = source[: each.span.start] + b"pass" + source[end:]
        else:
            source = source[:start].rstrip() + source[end:]
    return source


def _mirror(files: dict[str, bytes], folder: Path) -> None:
    """Makes the folder hold just these files, and touches none that is already right."""
    for name in set(files_in(folder)) - files.keys():
        (folder / name).unlink()
    for name, content in files.items():
        path = folder / name
        if not path.is_file() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
