"""Which functions differ from a git revision.

Functions are compared, and not lines. So a deleted line counts, and a function that only moved,
or whose line ends changed, does not.
"""

import os
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from falter import targets
from falter.errors import FalterError
from falter.evidence.earlier import Earlier
from falter.git import repository_of
from falter.project.lineage import Lineage
from falter.project.notebook_file import NotebookFile, OtherKernel, is_notebook
from falter.project.outline import code_digest
from falter.project.places import Place
from falter.project.revision import Revision, is_blob
from falter.project.source_file import SourceFile
from falter.skipping import LARGEST_FILE, reason_to_skip, too_deep
from falter.targets import functions_in
from falter_anchors.positions import encode
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.tree import Syntax


class _Past:
    """One repository, as it was."""

    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self.lineage = Lineage(revision)
        self._of_deleted: dict[Language | bool, set[str]] = {}

    def functions(self, real: Path, file: SourceFile) -> set[str]:
        if blobs := self.blobs(real):
            return {code for blob in blobs for code in self._functions(blob, file, file.encoding)}
        # A new file may be an old one renamed, or a part of one.
        if (kind := _kind(real.name)) not in self._of_deleted:
            self._of_deleted[kind] = {
                code
                for name, blobs in self._deleted.items()
                if kind and _kind(name) == kind
                for blob in blobs
                for code in self._functions(blob, file, "utf-8")
            }
        return self._of_deleted[kind]

    @cached_property
    def _deleted(self) -> dict[str, set[str]]:
        root, blobs = self._revision.root, self._revision.blobs
        return {name: each for name, each in blobs.items() if not os.path.lexists(root / name)}

    def blobs(self, real: Path) -> set[str]:
        return self._revision.blobs.get(real.relative_to(self._revision.root).as_posix(), set())

    def _functions(self, blob: str, like: SourceFile, encoding: str) -> set[str]:
        """A blob's functions. Where it cannot be read there are none, so all count as new."""
        stored, language = self._revision.read(blob) or b"", like.language
        if isinstance(like, NotebookFile):
            try:
                source = NotebookFile.of(like.path, stored).source
            except (ValueError, OtherKernel):
                return set()
        else:
            source = encode(stored.decode(encoding, "replace").removeprefix("\ufeff"))
        if reason_to_skip("", source) or too_deep(source, language):
            return set()
        syntax = parse(source, language)
        return {code_digest(syntax, each) for each in functions_in(syntax)}


def _kind(name: str) -> Language | bool:
    return targets.language_of(Path(name).name) or is_notebook(name)


class Changes:
    """Compares each file with a revision of its own repository."""

    def __init__(self, revision: str, warn: Callable[[str], None], places: Sequence[Place]) -> None:
        """Refuses a place that is in no repository, or in one without the revision."""
        self._revision, self._warn = revision, warn
        self._pasts: dict[Path, _Past] = {}
        for each in places:
            self._past(Path(os.path.realpath(each.path)))

    def may_be_same(self, path: Path) -> bool:
        """Whether it is worth reading the file to ask `is_same`."""
        real = Path(os.path.realpath(path))
        is_tracked = real.is_file() and self._past(real).blobs(real)
        return bool(is_tracked) and real.stat().st_size <= 100 * LARGEST_FILE

    def is_same(self, path: Path, stored: bytes) -> bool:
        """Whether the file held these bytes before, line ends aside."""
        real = Path(os.path.realpath(path))
        versions = {stored, stored.replace(b"\r\n", b"\n")}  # as with core.autocrlf
        return any(is_blob(blob, e) for blob in self._past(real).blobs(real) for e in versions)

    def old_functions(self, file: SourceFile) -> set[str]:
        """The `code_digest` of each function that the file had."""
        real = Path(os.path.realpath(file.path))
        return self._past(real).functions(real, file)

    def earlier(self, path: Path, syntax: Syntax, function: Definition) -> Earlier | None:
        real = Path(os.path.realpath(path))
        lineage = self._past(real).lineage
        return lineage.earlier(real, syntax, function) if real.suffix == ".py" else None

    def close(self) -> None:
        for each in self._pasts.values():
            each.lineage.close()

    def _past(self, real: Path) -> _Past:
        root = repository_of(real)
        if root is None:
            raise FalterError(
                f"{real} is not in a git repository. Leave out --diff to check all of it."
            )
        if root not in self._pasts:
            self._pasts[root] = _Past(Revision(root, self._revision, self._warn))
        return self._pasts[root]
