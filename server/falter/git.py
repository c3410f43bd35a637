"""Asks git, without letting a repository run a program or reach the network.

Only commands that read stored objects or list names belong here. Those that read the content of
the working tree, such as `git diff` and `git status`, run whatever filters the repository names.
"""

import io
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from falter.errors import FalterError

# Set while a hook runs, and they would point every command at that one repository.
_OF_A_HOOK = ("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
# A partial clone would otherwise fetch what it lacks.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "LC_ALL": "C"}


class GitError(FalterError):
    """git cannot be run, or cannot read a repository."""


def repository_of(folder: Path) -> Path | None:
    """Finds the top of the working tree, also of a submodule or a linked one, without git."""
    folder = Path(os.path.realpath(folder))
    return next((e for e in (folder, *folder.parents) if os.path.lexists(e / ".git")), None)


def from_repository(path: str) -> str:
    """The path from the top of the working folder's repository, if the file lies in that."""
    root, real = repository_of(Path.cwd()), Path(os.path.realpath(path))
    return real.relative_to(root).as_posix() if root and real.is_relative_to(root) else path


def ask(top: Path, *words: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    env = {name: value for name, value in os.environ.items() if name not in _OF_A_HOOK}
    try:
        return subprocess.run(
            ["git", "-C", top, "-c", "core.fsmonitor=false", *words],
            input=stdin,
            capture_output=True,
            env=env | _OFFLINE,
        )
    except OSError as error:
        raise GitError(f"git cannot be run ({error.strerror}). Install it.") from error


def require(top: Path, *words: str, stdin: bytes = b"") -> bytes:
    done = ask(top, *words, stdin=stdin)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(
            f"git cannot read the repository {top} ({reason}). See what `git status` says there."
        )
    return done.stdout


def files_of(top: Path, commit: str) -> dict[str, str]:
    """The blob of each file, by its path. Links and submodules are left out."""
    listing = require(top, "ls-tree", "-r", "-z", "--full-tree", commit)
    entries = (each.partition(b"\t") for each in listing.split(b"\0") if each.startswith(b"100"))
    return {os.fsdecode(path): facts.split()[2].decode() for facts, _, path in entries}


def absent_from(top: Path, commit: str) -> set[str]:
    """The commit's blobs that a partial clone lacks. To ask for one can end git."""
    listing = require(top, "rev-list", "--objects", "--no-walk", "--missing=print", commit)
    return {each[1:].decode() for each in listing.split(b"\n") if each.startswith(b"?")}


def contents(top: Path, blobs: Sequence[str]) -> Iterator[bytes | None]:
    """Each blob's content, or None where a partial clone lacks it."""
    asked = "".join(f"{each}\n" for each in blobs).encode()
    answers = io.BytesIO(require(top, "cat-file", "--batch", stdin=asked))
    while header := answers.readline().split():
        yield answers.read(int(header[2]) + 1)[:-1] if header[1] == b"blob" else None


def sizes(top: Path, blobs: Sequence[str]) -> list[int]:
    asked = "".join(f"{each}\n" for each in blobs).encode()
    answers = require(top, "cat-file", "--batch-check=%(objectsize)", stdin=asked)
    return [int(each) if each.isdigit() else 0 for each in answers.splitlines()]


class WorkTree:
    """What git says of the files under `top`, which need not be a repository. Paths are real.

    With `personal`, the user's global ignore and attributes files count too.
    """

    def __init__(self, top: Path, *, personal: bool = False) -> None:
        self.top = top
        self._options = ["--literal-pathspecs"]
        for name in () if personal else ("excludesFile", "attributesFile"):
            self._options += ["-c", f"core.{name}={os.devnull}"]

    def ignored(self, within: Path | None = None) -> set[Path]:
        """The untracked files and folders that git ignores. A folder stands for all in it.

        Such a folder may hold `within`. Another repository below the top is not entered.
        """
        words = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        # With one path alone, git fails where a folder above that is ignored.
        paths = [] if within is None or within == self.top else [self._name(within), ".git"]
        return {self.top / name for name in self._list(*words, "--", *paths)}

    def would_ignore(self, absent: Sequence[Path]) -> set[Path]:
        """Those of some files that are not on disk which the rules would keep out."""
        names = b"".join(os.fsencode(f"./{self._name(each)}\0") for each in absent)
        # It takes no `--literal-pathspecs`, and ends with 1 if it ignores none.
        words = (*self._options[1:], "check-ignore", "--no-index", "-z", "--stdin")
        done = ask(self.top, *words, stdin=names)
        if done.returncode > 1:
            return set(absent)
        return {self.top / name for name in os.fsdecode(done.stdout).split("\0")[:-1]}

    def files(self) -> list[Path]:
        """Those that are tracked, and the others that git does not ignore."""
        names = self._list("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return [self.top / name for name in names]

    def tracked(self, within: Path) -> set[Path]:
        names = self._list("ls-files", "-z", "--cached", "--", self._name(within))
        return {self.top / name for name in names}

    def repositories(self) -> list[Path]:
        """The submodules and other repositories below the top, less the ignored ones."""
        staged = (each.partition("\t") for each in self._list("ls-files", "-z", "--stage"))
        names = [name for facts, _, name in staged if facts.startswith("160000")]
        others = self._list("ls-files", "-z", "--others", "--exclude-standard")
        names += [name for name in others if name.endswith("/")]
        return [self.top / name for name in names if os.path.lexists(self.top / name / ".git")]

    def not_checked_out(self) -> set[Path]:
        """What a sparse checkout leaves out, and the submodules that are empty."""
        rows = (each.partition("\t") for each in self._list("ls-files", "-z", "-t", "--stage"))
        paths = (
            self.top / name for facts, _, name in rows if facts[0] == "S" or facts[2:8] == "160000"
        )
        return {each for each in paths if not os.path.lexists(each / ".git")}

    def attributes(self, files: Sequence[Path], *names: str) -> dict[tuple[Path, str], str]:
        """The attributes by file and name: "set", "unset", "unspecified" or the value."""
        paths = b"".join(os.fsencode(self._name(each)) + b"\0" for each in files)
        rows = self._list("check-attr", "-z", "--stdin", *names, stdin=paths)
        triples = zip(rows[::3], rows[1::3], rows[2::3], strict=True)
        return {(self.top / path, name): value for path, name, value in triples}

    def _name(self, path: Path) -> str:
        return path.relative_to(self.top).as_posix()

    def _list(self, *words: str, stdin: bytes = b"") -> list[str]:
        words = (*self._options, f"--work-tree={self.top}", *words)
        if os.path.lexists(self.top / ".git"):
            listing = require(self.top, *words, stdin=stdin)
        else:  # an empty repository elsewhere makes git apply the folder's rules
            with tempfile.TemporaryDirectory(prefix="falter-git-") as empty:
                require(Path(empty), "init", "--quiet", "--bare", "--template=")
                listing = require(self.top, f"--git-dir={empty}", *words, stdin=stdin)
        return os.fsdecode(listing).split("\0")[:-1]
