"""Which of a project's files its tests get, and the copy of them that the sandbox sees."""

import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import xxhash

from falter.errors import FalterError
from falter.git import WorkTree, repository_of
from falter.sandbox.ignored import is_too_wide

MOST_FILES, MOST_BYTES, MOST_FILE_BYTES = 20_000, 200 * 10**6, 20 * 10**6
_IGNORED, _PRIVATE = "git ignores", "is private"
_NOT_THE_PROJECTS = ("__pycache__", "node_modules", "site-packages")
_VERSION_MODULE = re.compile(r"_*(scm_)?version_*\.py")  # which a build tool writes
_VERSION_STAND_IN = """\
__version__ = version = "0.0.0"
__version_tuple__ = version_tuple = (0, 0, 0)
__commit_id__ = commit_id = None
"""


@dataclass
class Listing:
    """Names are relative, with slashes."""

    files: dict[str, Path] = field(default_factory=dict)
    withheld: dict[str, str] = field(default_factory=dict)  # completes "it needs NAME, which ..."


def list_files(root: Path, named: Path, only: list[Path] | None = None) -> Listing:
    """The files in `root`, or in `only` some parts of it. The `named` file is never withheld."""
    top = repository_of(root)
    top = None if top and is_too_wide(top) else top
    with_rules = [e for e in (root, *root.parents) if (e / ".gitignore").is_file()]
    rules = top or next((e for e in reversed(with_rules) if not is_too_wide(e)), root)
    ignored = WorkTree(rules, personal=True).ignored(root)
    if not ignored.isdisjoint((root, *root.parents)):
        raise FalterError(f"git ignores {root}, so its tests stay out. Run `git init` there.")
    listing = Listing()
    for path, why in _walk(sorted(root.iterdir()) if only is None else only, ignored, bool(top)):
        if why:
            listing.withheld[path.relative_to(root).as_posix()] = why
        else:
            listing.files[path.relative_to(root).as_posix()] = path
        if len(listing.files) > MOST_FILES:
            raise _too_large(root, f"{MOST_FILES:,} files")
    if named.is_relative_to(root) and named.is_file():
        listing.files[named.relative_to(root).as_posix()] = named
    return listing


def _walk(paths: list[Path], ignored: set[Path], has_git: bool) -> Iterator[tuple[Path, str]]:
    for path in paths:
        try:
            status = path.lstat()
            is_folder = stat.S_ISDIR(status.st_mode)
            inside = sorted(path.iterdir()) if is_folder and path not in ignored else []
        except OSError:
            yield path, "cannot be read"
            continue
        names = {each.name for each in inside}
        if path.name in _NOT_THE_PROJECTS or names & {"pyvenv.cfg", "conda-meta"}:
            continue
        if path in ignored:
            yield path, _IGNORED
        elif path.name == ".git" or (path.name.startswith(".") and not has_git):
            yield path, _PRIVATE
        elif is_folder:
            nested = WorkTree(path, personal=True).ignored() if ".git" in names else set()
            rules = ignored | nested if nested else ignored
            yield from _walk(inside, rules, has_git)
        elif status.st_size > MOST_FILE_BYTES:
            yield path, f"is over {MOST_FILE_BYTES // 10**6} MB"
        elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            yield path, ""


def _too_large(root: Path, limit: str) -> FalterError:
    return FalterError(
        f"{root} has over {limit}, which is too much to copy for its tests. "
        "Have git ignore what they do not need."
    )


class ProjectCopy:
    """A link is copied as a link, so in the sandbox it leads only to what is there anyway."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.digest = 0  # changes when any file does
        self._stamps: dict[str, tuple[int, ...]] = {}

    def refresh(self, root: Path, listing: Listing) -> None:
        stamps: dict[str, tuple[int, ...]] = {}
        for name, path in listing.files.items():
            with suppress(OSError):
                status = path.lstat()
                stamps[name] = (status.st_size, status.st_ino, status.st_ctime_ns)
        if sum(each[0] for each in stamps.values()) > MOST_BYTES:
            raise _too_large(root, f"{MOST_BYTES // 10**6} MB")
        versions = [e for e in listing.withheld if _VERSION_MODULE.fullmatch(e.rpartition("/")[2])]
        stamps = dict.fromkeys(versions, ()) | stamps
        for name, stamp in self._stamps.items():
            if stamps.get(name) != stamp:
                self._remove(self.folder / name)
        for name, stamp in stamps.items():
            if self._stamps.get(name) != stamp:
                with suppress(OSError):
                    self._add(listing.files.get(name), self.folder / name)
        self._stamps = stamps
        self.digest = xxhash.xxh3_64_intdigest(ascii(stamps).encode())

    def read(self, name: str) -> bytes:
        """Empty for a file that is not in the copy. The name may come from the sandbox."""
        path = self.folder / name
        with suppress(OSError):
            if name in self._stamps and path.resolve().is_relative_to(self.folder):
                return path.read_bytes()
        return b""

    def _add(self, path: Path | None, target: Path) -> None:
        if target.resolve() != target:  # never write through a link
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        if path is None:
            target.write_text(_VERSION_STAND_IN)
        elif path.is_symlink():
            target.symlink_to(os.path.relpath(path.resolve(), path.parent))
        else:
            shutil.copyfile(path, target)
            target.chmod(0o755 if os.access(path, os.X_OK) else 0o644)

    def _remove(self, target: Path) -> None:
        with suppress(OSError):
            if target.parent.resolve() == target.parent:
                target.unlink()
                while (target := target.parent) != self.folder:
                    target.rmdir()  # an empty folder would be imported as a package
