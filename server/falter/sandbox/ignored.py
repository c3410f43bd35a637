"""Which files around the one that the user named must stay out, because git ignores them."""

from collections.abc import Sequence
from pathlib import Path

from falter.git import WorkTree, repository_of


class Ignored:
    """Asks git what it ignores. `GitError` where it cannot tell, so nothing gets in unasked."""

    def __init__(self, named: Path) -> None:
        self._named = named
        self._known: dict[Path, bool] = {}

    def among(self, files: Sequence[Path], within: Path) -> set[Path]:
        """Those of `files` that are ignored. The paths are real, and `within` holds them all."""
        listings: dict[Path, set[Path]] = {}
        tops: dict[Path, list[Path]] = {}
        for file in files:
            if file in self._known:
                continue
            if file.parent not in tops:
                tops[file.parent] = self._tops(file.parent)
            for top in tops[file.parent]:
                if top not in listings:
                    part = within if within.is_relative_to(top) else None
                    listings[top] = WorkTree(top, personal=True).ignored(part)
            self._known[file] = file != self._named and any(
                not listings[top].isdisjoint((file, *file.parents)) for top in tops[file.parent]
            )
        return {file for file in files if self._known[file]}

    def holds(self, file: Path) -> bool:
        return bool(self.among([file], file))

    def read(self, file: Path) -> bytes:
        """Reads a file, and treats an ignored one as missing."""
        real = file.resolve(strict=True)
        if self.holds(real):
            raise FileNotFoundError(file)
        return real.read_bytes()

    def _tops(self, folder: Path) -> list[Path]:
        """The trees whose rules count: the folder's own, and those out to the named file's."""
        if {"site-packages", "dist-packages"} & set(folder.parts) & set(self._named.parts):
            return []  # the interpreter's environment
        tops = []
        while top := repository_of(folder):
            tops.append(top)
            if self._named.is_relative_to(top) or top == top.parent:
                return tops
            folder = top.parent
        # A download, or a project before `git init`, still says what is private.
        with_rules = [each for each in (folder, *folder.parents) if (each / ".gitignore").is_file()]
        return tops + [each for each in with_rules if not is_too_wide(each)][-1:]


def is_too_wide(folder: Path) -> bool:
    """Whether it is the home folder or one above it, which are nobody's project."""
    return Path.home().resolve().is_relative_to(folder)
