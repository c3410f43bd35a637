"""The files of the commits that the working tree is compared with."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from falter import git
from falter.errors import FalterError
from falter.sandbox.suite.files import MOST_BYTES, MOST_FILE_BYTES

_DEEPEN = "`git fetch --unshallow`, or `fetch-depth: 0` for actions/checkout"
_OF_PYTHON = re.compile(r"([^./][^/]*/)*[^./][^/]*\.(pyi?|toml|cfg|ini)")  # and not hidden


class Revision:
    """The files where HEAD left the named revision, so that later work there is no change."""

    def __init__(self, root: Path, name: str, warn: Callable[[str], None]) -> None:
        self.root = root
        self._is_shallow = self._line("rev-parse", "--is-shallow-repository") == "true"
        self.blobs: defaultdict[str, set[str]] = defaultdict(set)  # by path from the root
        self.first: dict[str, str] = {}  # those of one commit, where a merge has several
        for commit in self._bases(re.sub(r"(?<=[^.])\.\.\.?(HEAD)?$", "", name), warn):
            files = git.files_of(root, commit)
            if not self.first:
                self.first, self._first_commit = files, commit
            for path, blob in files.items():
                self.blobs[path].add(blob)

    def at_hand(self) -> dict[str, str]:
        """The first commit's files, less those that a partial clone lacks."""
        absent = git.absent_from(self.root, self._first_commit) if self.first else set()
        return {path: blob for path, blob in self.first.items() if blob not in absent}

    def read(self, blob: str) -> bytes | None:
        done = git.ask(self.root, "cat-file", "blob", blob)
        return None if done.returncode else done.stdout

    def _bases(self, name: str, warn: Callable[[str], None]) -> list[str]:
        named, head = self._commit(name), self._commit("HEAD")
        if name == "HEAD" and head is None:
            return []  # before the first commit, everything is new
        if named is None:
            if ".." in name:
                remedy = "Give one revision; it is compared with the files as they are now."
            elif self._is_shallow:
                remedy = f"This clone is shallow: fetch its history, with {_DEEPEN}."
            else:
                remedy = "Give a branch, tag or commit, such as HEAD or origin/main, or fetch it."
            raise FalterError(f"The repository {self.root} has no revision {name!r}. {remedy}")
        merged = [*filter(None, map(self._commit, self._being_merged()))]
        if name in ("HEAD", "@"):  # what git itself brought into the files is committed already
            return [named, *merged, *filter(None, map(self._commit, self._being_applied()))]
        # With several commits after the first, git takes them as merged.
        found = git.ask(self.root, "merge-base", "--all", named, head or named, *merged)
        if bases := found.stdout.decode().split():
            return bases
        remedy = f" This clone is shallow; use {_DEEPEN}." if self._is_shallow else ""
        warn(f"{name} and HEAD share no history here, so every difference counts.{remedy}")
        return [named]

    def _being_merged(self) -> list[str]:
        heads = self._state("MERGE_HEAD")
        if heads.is_file():
            return heads.read_text("ascii", "replace").split()
        # The pre-merge-commit hook runs before that file is written.
        return [each.removeprefix("GITHEAD_") for each in os.environ if each.startswith("GITHEAD_")]

    def _being_applied(self) -> Iterator[str]:
        yield from ("CHERRY_PICK_HEAD", "REVERT_HEAD^")
        if self._state("rebase-merge").is_dir() or self._state("rebase-apply").is_dir():
            yield "REBASE_HEAD"  # it can outlast the rebase

    def _state(self, name: str) -> Path:
        return self.root / self._line("rev-parse", "--git-path", name)

    def _line(self, *words: str) -> str:
        return os.fsdecode(git.require(self.root, *words)).removesuffix("\n")

    def _commit(self, name: str) -> str | None:
        if "\0" in name or name.startswith(("-", "^")):
            return None
        # In two steps, since a name such as `:/words` would swallow the ending.
        found = git.ask(self.root, "rev-parse", "--verify", "--quiet", name)
        if found.returncode == 0:
            peeled = found.stdout.decode().strip() + "^{commit}"
            found = git.ask(self.root, "rev-parse", "--verify", "--quiet", peeled)
        return None if found.returncode else found.stdout.decode().strip()


def python_among(files: Mapping[str, str]) -> dict[str, str]:
    """A commit's modules, with its projects' settings."""
    return {path: blob for path, blob in files.items() if _OF_PYTHON.fullmatch(path)}


def runnable_among(top: Path, files: Mapping[str, str]) -> dict[str, str]:
    """The same, with as many of the other files as tests may get, the smallest first."""
    found, room = python_among(files), MOST_BYTES
    others = [each for each in files if each not in found]
    for size, path in sorted(zip(git.sizes(top, [files[e] for e in others]), others, strict=True)):
        if size > MOST_FILE_BYTES or (room := room - size) < 0:
            break
        found[path] = files[path]
    return found


def export(top: Path, files: Mapping[str, str], folder: Path) -> None:
    """Writes some of a commit's files into `folder`, as a repository that tracks them."""
    git.require(folder, "init", "--quiet", "--template=")
    empty = git.require(folder, "hash-object", "--stdin").strip()
    # `git add` would run the user's filters, and only the names matter. git leaves out those of a
    # hostile tree, such as `..` and `.git`.
    entries = b"".join(b"100644 %s\t%s\0" % (empty, os.fsencode(each)) for each in files)
    strictly = ("-c", "core.protectHFS=true", "-c", "core.protectNTFS=true")
    git.require(folder, *strictly, "update-index", "-z", "--index-info", stdin=entries)
    names = os.fsdecode(git.require(folder, "ls-files", "-z")).split("\0")
    paths = [each for each in names if each in files]
    for path, content in zip(paths, git.contents(top, [files[e] for e in paths]), strict=True):
        if content is not None:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)


def is_blob(blob: str, content: bytes) -> bool:
    """Whether git would store `content` under that name."""
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    stored = b"blob %d\0" % len(content) + content
    return hashlib.new(algorithm, stored, usedforsecurity=False).hexdigest() == blob
