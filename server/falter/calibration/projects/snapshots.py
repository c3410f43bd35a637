"""Falter's own copy of a project, from which every workspace and test run starts."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from falter.cache import cache_folder

# What a build leaves may hold a second copy of the code. And a snapshot has nothing to ignore.
LEFT_OUT = re.compile(r"^build/|\.egg-info/|\.pyc$|(^|/)\.gitignore$")
_MARKS_AN_ENVIRONMENT = {"pyvenv.cfg", "conda-meta"}


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    interpreter: str
    seen_at: Path = Path("/project")  # where tests see it, which an editable install relies on


class Origin(Protocol):
    """Where a project comes from."""

    @property
    def name(self) -> str: ...

    @property
    def key(self) -> str:
        """A folder's name, which changes with the project's content."""

    def snapshot(self) -> Snapshot: ...


def projects_folder() -> Path:
    return cache_folder().absolute() / "projects"


def files_in(folder: Path) -> list[str]:
    """The plain files, without git's, environments, and links, which may lead anywhere."""
    found = []
    for parent, folders, names in os.walk(folder):
        if parent != str(folder) and _MARKS_AN_ENVIRONMENT.intersection(names + folders):
            folders.clear()
            continue
        folders[:] = [each for each in folders if each != ".git"]
        paths = (Path(parent, name) for name in names if name != ".git")
        found += [each for each in paths if each.is_file() and not each.is_symlink()]
    return sorted(each.relative_to(folder).as_posix() for each in found)
