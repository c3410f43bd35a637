"""The copy of the project that tests may write to, which is put right before each run."""

from __future__ import annotations

import os
import shutil
import stat
import time
from pathlib import Path

_TICK_SECONDS = 0.011  # of the clock that stamps files, at its coarsest
_Stamp = tuple[int, int, int]


class Mirror:
    """Copies only what has changed on either side. No process can set a file's ctime back."""

    def __init__(self, original: Path, scratch: Path) -> None:
        self.original, self._scratch, self.root = original, scratch, scratch / "project"
        self._stamps: dict[str, tuple[_Stamp, _Stamp]] = {}
        self._has_copied = False

    def restore(self) -> None:
        self._scratch.chmod(0o700)
        for each in self._scratch.iterdir():
            if each != self.root:
                _remove(str(each))
        self._has_copied = False
        self._restore_folder(str(self.original), str(self.root))
        if self._has_copied:
            time.sleep(_TICK_SECONDS)  # so that a later write gets a later stamp

    def _restore_folder(self, original: str, copy: str) -> None:
        if not os.path.lexists(copy) or os.lstat(copy).st_mode != stat.S_IFDIR | 0o755:
            _remove(copy)
            os.mkdir(copy)
            os.chmod(copy, 0o755)
        wanted = {each.name: each for each in os.scandir(original)}
        present = set(os.listdir(copy))
        for name in present - wanted.keys():
            _remove(f"{copy}/{name}")
        for name, entry in wanted.items():
            target = f"{copy}/{name}"
            if entry.is_dir(follow_symlinks=False):
                self._restore_folder(entry.path, target)
            elif name not in present or self._stamps.get(target) != _stamps(entry.path, target):
                _remove(target)
                shutil.copy2(entry.path, target, follow_symlinks=False)
                self._stamps[target], self._has_copied = _stamps(entry.path, target), True


def _stamps(*paths: str) -> tuple[_Stamp, _Stamp]:
    first, second = ((e.st_ino, e.st_ctime_ns, e.st_size) for e in map(os.lstat, paths))
    return first, second


def _remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        os.chmod(path, 0o700)
        for name in os.listdir(path):
            _remove(f"{path}/{name}")
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)
