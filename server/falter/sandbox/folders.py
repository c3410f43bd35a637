"""A sandbox's temporary folder, which a later sandbox removes if its process could not."""

import os
import shutil
import sys
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_PREFIX = "falter-sandbox-"


class Folder:
    """A folder that is locked while its process lives. Process ids would not do: they are reused,
    and differ between containers that share the temporary folder."""

    def __init__(self) -> None:
        _remove_stale()
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
        descriptor = os.open(self.path, os.O_RDONLY)
        self.remove = weakref.finalize(self, _remove, self.path, descriptor)
        with suppress(OSError):  # where locks do not work, no folder is ever found stale
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        self.sources = self.path / "sources"
        self.sources.mkdir()


def _remove(path: Path, descriptor: int) -> None:
    shutil.rmtree(path, ignore_errors=True)
    os.close(descriptor)


def _remove_stale() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                # A folder without `sources` may be about to be locked.
                if os.fstat(descriptor).st_uid == os.getuid() and (folder / "sources").exists():
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder, ignore_errors=True)
            finally:
                os.close(descriptor)
