"""Finds the source files in a folder."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from falter import targets
from falter.git import GitError, WorkTree, repository_of
from falter.project.notebook_file import is_notebook
from falter.project.results import SkippedFile, UnreadFile
from falter.skipping import why_foreign

_NEVER_CODE = {".git", ".hg", ".jj", ".svn", "__pycache__", ".ipynb_checkpoints"}
_MARKS = ("linguist-generated", "linguist-vendored")
_INNER = "another repository"


def walk(start: Path, warn: Callable[[str], None]) -> Iterator[Path | SkippedFile]:
    """Yields source files by name, a folder's own first. What git ignores is not mentioned."""
    real, here = Path(os.path.realpath(start)), Path.cwd()
    tree = WorkTree(repository_of(real) or (here if real.is_relative_to(here) else real))
    ignored: set[Path] = set()
    try:
        ignored = tree.ignored(real)
        if any(map(real.is_relative_to, ignored)):  # it was still asked for, so its own rules count
            tree = WorkTree(real)
            ignored = tree.ignored()
    except GitError as error:
        warn(f"{error} Until then, .gitignore and .gitattributes do not apply.")
    found = list(_entries(start, real, ignored))
    files = [real / each.relative_to(start) for each in found if isinstance(each, Path)]
    said: dict[tuple[Path, str], str] = {}
    with suppress(GitError):
        said = tree.attributes(files, *_MARKS)
    for each in found:
        if isinstance(each, SkippedFile):
            yield each
            continue
        path = real / each.relative_to(start)
        if mark := next((e for e in _MARKS if said.get((path, e)) in ("set", "true")), None):
            reason = f"{mark.removeprefix('linguist-')}, says .gitattributes"
            yield SkippedFile(path=str(each), reason=reason)
        elif os.path.lexists(path / ".git"):
            yield from walk(each, warn)
        else:
            yield each


def _entries(start: Path, top: Path, ignored: set[Path]) -> Iterator[Path | SkippedFile]:
    """Source files, and in a folder that is no repository, the repositories."""
    is_in_repository = repository_of(top) is not None
    pending = [(start, top)]
    while pending:
        shown, real = pending.pop()
        if real != top and os.path.lexists(real / ".git"):
            yield SkippedFile(path=str(shown), reason=_INNER) if is_in_repository else shown
            continue
        try:
            with os.scandir(real) as listing:
                names = sorted((e.name, e.is_dir(follow_symlinks=False)) for e in listing)
        except OSError as error:
            yield UnreadFile(path=str(shown), reason=f"cannot be read: {error.strerror}")
            continue
        folders = []
        for name, is_folder in names:
            path = real / name
            is_link = os.path.islink(path)  # noqa: PTH114 - this one never raises
            may_hold_code = is_folder or _is_source(name) or (is_link and os.path.isdir(path))  # noqa: PTH112
            if not may_hold_code or name in _NEVER_CODE or path in ignored:
                continue
            if is_link:  # it may loop, or lead from a cloned repository to the user's own files
                yield SkippedFile(path=str(shown / name), reason="a symbolic link")
            elif not is_folder:
                yield shown / name
            elif reason := why_foreign(path):
                yield SkippedFile(path=str(shown / name), reason=reason)
            else:
                folders.append((shown / name, path))
        pending += reversed(folders)


def _is_source(name: str) -> bool:
    is_code = targets.language_of(name) is not None and not targets.is_declaration_file(name)
    return is_code or is_notebook(name)
