"""Tasks from the user's own project, which is only ever read."""

import codecs
import hashlib
import io
import os
import re
import shutil
import tokenize
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from filelock import FileLock

from falter.calibration.projects.choosing import BODY_LINES, draw_tasks, in_reading_order
from falter.calibration.projects.running import compile_tests
from falter.calibration.projects.snapshots import LEFT_OUT, Snapshot, files_in, projects_folder
from falter.calibration.projects.tasks import ProjectTask
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.sandbox.ignored import Ignored, is_too_wide
from falter.sandbox.interpreters import find_interpreter

_MOST_MEGABYTES = 200  # each run of the tests copies them


@dataclass(frozen=True)
class OwnProject:
    folder: Path
    interpreter: str
    key: str

    @property
    def name(self) -> str:
        return self.folder.name

    def snapshot(self) -> Snapshot:
        return Snapshot(projects_folder() / "own" / self.key, self.interpreter, self.folder)


def tasks_in(
    folder: Path, interpreter: str, count: int, monitor: Monitor | None = None
) -> list[ProjectTask]:
    """Draws up to `count` tasks. It runs the project's tests, in isolation and on a copy.

    `interpreter` is the setting of that name, and may be empty.
    """
    monitor = monitor or Monitor()
    monitor.status("loading", f"Running the tests of {folder.resolve().name}")
    tasks = []
    for task in islice(draw_tasks(_copy(folder.resolve(), interpreter)), count):
        tasks.append(task)
        monitor.status("loading", "Finding tested functions", len(tasks) / count)
    if not tasks:
        raise FalterError(
            f"No function in {folder} can be a task. One needs a docstring, {BODY_LINES[0]} to "
            f"{BODY_LINES[-1]} lines of code, and two passing tests that notice when it is blanked."
        )
    return in_reading_order(tasks)


def _copy(folder: Path, choice: str) -> OwnProject:
    files = _read_project(folder)
    found = find_interpreter(folder / "tests", choice)
    python = str(
        found.packages[0].parents[2] / "bin/python" if found.packages else found.executable
    )
    family = f"own-{_digest(folder)}"
    project = OwnProject(folder, python, f"{family}-{_digest((python, files))}")
    snapshot = project.snapshot()
    snapshot.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(snapshot.folder.with_name(f"{family}.lock")):
        for earlier in projects_folder().glob(f"*/{family}-*/"):
            if earlier.name != project.key or earlier == snapshot.folder:
                shutil.rmtree(earlier)
        snapshot.folder.mkdir(mode=0o700)
        for name, content in files.items():
            (snapshot.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (snapshot.folder / name).write_bytes(content)
        compile_tests(snapshot)
    return project


def _read_project(folder: Path) -> dict[str, bytes]:
    """The files that git does not ignore."""
    if not folder.is_dir() or is_too_wide(folder):
        raise FalterError(f"{folder} is not a project's folder. Name the one that pytest runs in.")
    if projects_folder().resolve().is_relative_to(folder):
        raise FalterError(f"Falter's cache lies in {folder}. Set FALTER_CACHE to a folder outside.")
    paths = {name: folder / name for name in files_in(folder) if not LEFT_OUT.search(name)}
    ignored = Ignored(folder).among(list(paths.values()), folder)
    paths = {name: path for name, path in paths.items() if path not in ignored}
    try:
        if sum(path.stat().st_size for path in paths.values()) > _MOST_MEGABYTES * 1e6:
            raise FalterError(
                f"{folder} holds over {_MOST_MEGABYTES} MB that git does not ignore. "
                "Name a smaller folder, such as one package of it."
            )
        return {name: _as_utf8(name, path.read_bytes()) for name, path in paths.items()}
    except OSError as error:
        raise FalterError(
            f"Cannot read {error.filename}: {error.strerror}. Make it readable, or have git "
            "ignore it."
        ) from error


def _as_utf8(name: str, content: bytes) -> bytes:
    """Bodies are written in UTF-8, so the code that takes them must be too."""
    if not name.endswith(".py"):
        return content
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0]
        if encoding.startswith("utf-8"):
            return content.removeprefix(codecs.BOM_UTF8)
        return re.sub(
            r"(coding[:=]\s*)[-\w.]+", r"\1utf-8", content.decode(encoding), count=1
        ).encode()
    except (SyntaxError, UnicodeError):  # Python cannot read it either
        return content


def _digest(value: object) -> str:
    return hashlib.sha256(os.fsencode(repr(value))).hexdigest()[:12]
