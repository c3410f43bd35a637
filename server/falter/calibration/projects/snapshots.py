"""Falter's own copy of a project, from which every workspace and test run starts."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from falter.models.cache import cache_folder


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
    """The plain files, without git's own. Links are left out, since they may lead anywhere."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if each != ".git"]
        paths = (Path(parent, name) for name in names if name != ".git")
        found += [each for each in paths if each.is_file() and not each.is_symlink()]
    return sorted(each.relative_to(folder).as_posix() for each in found)
