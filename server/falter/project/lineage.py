"""Finds the function that a changed one was: under its name, or renamed, or in another file."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from falter.errors import Unreadable
from falter.evidence.context.files import is_test_file
from falter.evidence.earlier import Earlier
from falter.git import WorkTree
from falter.project.outline import full_name
from falter.project.revision import Revision, export, is_blob, runnable_among
from falter.project.source_file import SourceFile
from falter.sandbox.ignored import Ignored
from falter.skipping import reason_to_skip, too_deep
from falter.targets import functions_in
from falter_anchors.positions import Span, readable
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import WORD, Syntax
from falter_anchors.trace.draft import given_draft

# How alike two bodies must be, by their words, for one to have become the other.
_MOVED, _RENAMED = 0.4, 0.75
_Old = tuple[SourceFile, Definition]


class Lineage:
    """One repository's earlier revision. Its files are copied out when they are first needed."""

    def __init__(self, revision: Revision) -> None:
        self._revision, self._root = revision, revision.root
        self._cleaning = ExitStack()

    def close(self) -> None:
        self._cleaning.close()

    @cached_property
    def _folder(self) -> Path:
        temporary = TemporaryDirectory(prefix="falter-earlier-", ignore_cleanup_errors=True)
        folder = Path(self._cleaning.enter_context(temporary)).resolve()
        files = self._revision.at_hand()
        # What git ignores now stays out of the sandbox, though it was committed once.
        paths = [self._root / name for name in files]
        gone = [each for each in paths if not os.path.lexists(each)]
        ignored = Ignored(self._root).among(paths, self._root)
        ignored |= WorkTree(self._root, personal=True).would_ignore(gone)
        kept = {name: blob for name, blob in files.items() if self._root / name not in ignored}
        export(self._root, runnable_among(self._root, kept), folder)
        return folder

    def earlier(self, real: Path, syntax: Syntax, function: Definition) -> Earlier | None:
        def likeness(old: _Old) -> float:
            own, theirs = _words(syntax, function), _words(old[0].syntax, old[1])
            return SequenceMatcher(None, own, theirs, autojunk=False).ratio()

        def is_likely(old: _Old) -> bool:
            return likeness(old) >= (_MOVED if old[1].name == function.name else _RENAMED)

        name, file = full_name(function), _open(self._folder / real.relative_to(self._root))
        same = [(file, e) for e in file.functions if full_name(e) == name] if file else []
        # Functions of one name, such as a getter and a setter, are told apart by their order.
        twins = [each for each in functions_in(syntax) if full_name(each) == name]
        if len(same) == len(twins) and function in twins:
            same = [same[twins.index(function)]]
        elif same:
            same = [each for each in same if likeness(each) >= _RENAMED]
        found = max(same or filter(is_likely, self._gone), key=likeness, default=None)
        if found is None:
            return None
        task = body_task(found[0].syntax, found[1])
        draft, is_moved = given_draft(task, task.span.of(task.source)), not same
        is_moved &= not (file and found[0].path == file.path)
        return Earlier(draft, found[0].path, self._text_of, is_moved, lambda: self._in_new_tests)

    @cached_property
    def _in_new_tests(self) -> set[str]:
        found = set[bytes]()
        for path in filter(is_test_file, WorkTree(self._root).files()):
            name = path.relative_to(self._root).as_posix()
            if self._text_of(path) != _stored(path) and (now := _open(path)):
                old = _open(self._folder / name)
                known = [_words(old.syntax, each) for each in old.functions] if old else []
                own = (_words(now.syntax, each) for each in now.functions)
                found.update(word for words in own if words not in known for word in words)
        return set(map(readable, found))

    def _text_of(self, path: Path) -> bytes:
        with suppress(OSError, ValueError):
            real = Path(os.path.realpath(path))
            return (self._folder / real.relative_to(self._root)).read_bytes()
        return b""

    @cached_property
    def _gone(self) -> list[_Old]:
        return [each for name in self._revision.first for each in self._gone_from(name)]

    def _gone_from(self, name: str) -> Iterator[_Old]:
        """The functions that a file had, and has no longer."""
        now = _open(self._root / name)
        if now and is_blob(self._revision.first[name], now.stored):
            return
        if old := _open(self._folder / name):
            kept = set(map(full_name, now.functions)) if now else set()
            yield from ((old, each) for each in old.functions if full_name(each) not in kept)


def _stored(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def _open(path: Path) -> SourceFile | None:
    with suppress(Unreadable):
        if path.suffix == ".py":
            file = SourceFile.read(path)
            is_unfit = reason_to_skip("", file.source) or too_deep(file.source, file.language)
            return None if is_unfit else file
    return None


def _words(syntax: Syntax, function: Definition) -> list[bytes]:
    start = function.statements[0].start if function.statements else function.code_end
    return WORD.findall(Span(start, function.code_end).of(syntax.source))
