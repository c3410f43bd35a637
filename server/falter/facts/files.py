"""The Python files that a workspace's imports can reach, and what has changed in them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from falter.facts.workspace import Workspace
from falter.sandbox.ignored import is_too_wide
from falter_anchors.positions import readable

Stamp = tuple[int, int, int]
_MOST_FILES = 50_000
_MOST_BYTES = 1 << 21
_SKIPPED = ("__pycache__", "node_modules")
_SUFFIXES = (".py", ".pyi")


class Modules:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._texts: dict[str, str] = {}
        self.stamps = _stamps(workspace)

    def refresh(self) -> list[tuple[str, bool, bool]]:
        """Each file that has changed since, and whether it was there, and is there now."""
        old, self.stamps = self.stamps, _stamps(self._workspace)
        changed = sorted({name for name, _ in old.items() ^ self.stamps.items()})
        for name in changed:
            self._texts.pop(name, None)
        return [(name, name in old, name in self.stamps) for name in changed]

    def texts(self) -> Iterator[tuple[str, str]]:
        for name in self.stamps:
            if name not in self._texts:
                self._texts[name] = read(Path(name))
            yield name, self._texts[name]


def read(file: Path) -> str:
    with suppress(OSError):
        if file.is_file():  # and no pipe
            with file.open("rb") as opened:
                return readable(opened.read(_MOST_BYTES))
    return ""


def _stamps(workspace: Workspace) -> dict[str, Stamp]:
    folders = {*workspace.roots, *([workspace.folder] if workspace.folder else [])}
    wide = {each for each in folders if is_too_wide(each)}
    pending = [each for each in folders if (folders - wide).isdisjoint(each.parents)]
    found: dict[str, Stamp] = {}
    for folder in sorted(pending):
        found.update(stamps_under(folder, is_deep=folder not in wide))
    return found


def stamps_under(top: Path, is_deep: bool = True) -> dict[str, Stamp]:
    found: dict[str, Stamp] = {}
    pending = [str(top)]
    while pending and len(found) < _MOST_FILES:
        entries: list[os.DirEntry[str]] = []
        with suppress(OSError):
            entries = list(os.scandir(pending.pop()))
        for entry in entries:
            with suppress(OSError):
                if entry.name.endswith(_SUFFIXES) and entry.is_file():
                    status = entry.stat()
                    found[entry.path] = (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
                elif is_deep and _may_hold_modules(entry):
                    pending.append(entry.path)
    return found


def _may_hold_modules(entry: os.DirEntry[str]) -> bool:
    return (
        entry.is_dir(follow_symlinks=False)
        and not entry.name.startswith(".")
        and entry.name not in _SKIPPED
        and not Path(entry.path, "pyvenv.cfg").exists()
    )
