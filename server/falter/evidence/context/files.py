"""The other files of a task's project that a prompt may draw on."""

import os
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from falter.sandbox.ignored import Ignored, is_too_wide
from falter.skipping import reason_to_skip, too_deep, why_foreign
from falter.targets import language_of
from falter_anchors.positions import encode
from falter_anchors.syntax.encoding import encoding_of
from falter_anchors.syntax.language import Language
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.symbols import Symbol, code_in, names_in, on_one_line, symbols_of
from falter_anchors.syntax.tree import Syntax, span_of

_MARKERS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "package.json", "go.mod", "Cargo.toml"),
    *("pom.xml", "build.gradle", "build.gradle.kts", ".git"),
)
_TEST_FOLDERS = {"test", "tests", "testing", "__tests__", "spec"}
_TEST_FILE = re.compile(r"^(tests?|conftest)[_.]|[_.](tests?|spec)\.|\w(Tests?|IT)\.java$")
_PYTHON_TEST = re.compile(r"test_.*|.*_test|tests?|conftest")
# These bound the work in a monorepo. The nearest files come first.
_MOST_ENTRIES = 30_000
_MOST_FILES = 3_000
_MOST_SEARCHED_BYTES = 24_000_000
_MOST_PARSED_BYTES = 500_000
_LARGEST_FILE_BYTES = 200_000


class ProjectFiles:
    """Files of the task's language, without its own, ignored ones and symbolic links."""

    def __init__(self, path: Path, language: Language) -> None:
        """Raises `GitError` if git cannot tell what it ignores."""
        path = Path(os.path.abspath(path))  # noqa: PTH100 - links are not to be followed
        marked = next(filter(_is_marked, _folders_around(path)), None)
        self.is_project = marked is not None
        self.root = Path(os.path.realpath(marked or _above_packages(path, language)))
        self.own, self.language = Path(os.path.realpath(path)), language
        self.paths: list[Path] = []
        self.forget()
        if self.own.is_relative_to(self.root) and not is_too_wide(self.root):
            found = list(self._walk())
            ignored = Ignored(self.own).among(found, self.root)
            self.paths = [each for each in found if each not in ignored]

    def forget(self) -> None:
        """Starts anew on the limits of reading and parsing."""
        self._read: dict[Path, bytes] = {}
        self._parsed: dict[Path, ParsedFile | None] = {}
        self._searched_bytes = self._parsed_bytes = 0

    def _walk(self) -> Iterator[Path]:
        family = self.language.family or self.language.name
        between = [each for each in self.own.parents if each.is_relative_to(self.root)]
        pending, entries, files = deque(between), 0, 0
        while pending and entries < _MOST_ENTRIES and files < _MOST_FILES:
            folder = pending.popleft()
            listing: list[os.DirEntry[str]] = []
            with suppress(OSError), os.scandir(folder) as scanning:
                listing = [each for _, each in zip(range(_MOST_ENTRIES), scanning, strict=False)]
            entries += len(listing)
            for entry in sorted(listing, key=lambda each: each.name):
                if entry.name.startswith((".", "__pycache__")):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    path = folder / entry.name
                    if path not in between and self._may_enter(path):
                        (pending.appendleft if entry.name in _TEST_FOLDERS else pending.append)(
                            path
                        )
                elif entry.is_file(follow_symlinks=False) and files < _MOST_FILES:
                    other = language_of(entry.name)
                    is_own = folder == self.own.parent and entry.name == self.own.name
                    if other and (other.family or other.name) == family and not is_own:
                        files += 1
                        yield folder / entry.name

    def _may_enter(self, folder: Path) -> bool:
        if why_foreign(folder) or os.path.lexists(folder / ".git"):
            return False
        # Without a project, a folder beside the file may hold anything.
        return self.is_project or folder.name in _TEST_FOLDERS or is_package(folder, self.language)

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def is_test(self, path: Path) -> bool:
        return _is_test(path, self.root)

    def stored(self, path: Path) -> bytes:
        """The bytes to search in. Empty if the file is too large, or enough have been read."""
        if path not in self._read:
            self._read[path] = b""
            with suppress(OSError):
                size = path.stat().st_size
                if size <= min(_LARGEST_FILE_BYTES, _MOST_SEARCHED_BYTES - self._searched_bytes):
                    self._read[path] = path.read_bytes()
                    self._searched_bytes += size
        return self._read[path]

    def parsed(self, path: Path) -> "ParsedFile | None":
        """None if the file is not fit to show, or enough have been parsed."""
        if path not in self._parsed:
            stored = self.stored(path)
            is_wanted = 0 < len(stored) <= _MOST_PARSED_BYTES - self._parsed_bytes
            self._parsed_bytes += len(stored) * is_wanted
            self._parsed[path] = _parse(path.name, stored) if is_wanted else None
        return self._parsed[path]


class ParsedFile:
    def __init__(self, syntax: Syntax) -> None:
        self.syntax = syntax

    @cached_property
    def symbols(self) -> list[Symbol]:
        return symbols_of(self.syntax)

    @cached_property
    def import_lines(self) -> list[tuple[int, str, list[str]]]:
        """Where each of the file's imports starts, its text, and the names that it brings."""
        syntax, found = self.syntax, dict[str, tuple[int, str, list[str]]]()
        spans = [each.span for each in self.symbols if each.definition]
        for node in syntax.roles("structure")["import"]:
            if not any(each.holds(node.start_byte) for each in spans):
                text = code_in(syntax, span_of(node)).strip()
                if not (syntax.language.has_braces or "#" in text or "\\" in text):
                    text = on_one_line(text)
                names = sorted(names_in(text.rpartition("import ")[2]) - {"as"})
                found.setdefault(text, (node.start_byte, text, names))
        return list(found.values())

    @cached_property
    def imports(self) -> list[tuple[str, str]]:
        """Each imported module, with a name that is taken from it, or "" for all."""
        pairs = ((each["module"], each.get("name")) for each in self.syntax.matches("imports"))
        text = self.syntax.text
        return [
            (
                text(module).decode(errors="replace"),
                text(name).decode(errors="replace") if name else "",
            )
            for module, name in pairs
        ]


@lru_cache(maxsize=96)
def _parse(name: str, stored: bytes) -> ParsedFile | None:
    language = language_of(name)
    if language is None or reason_to_skip(name, stored):
        return None
    try:
        source = encode(stored.decode(encoding_of(stored, language)))
    except (SyntaxError, ValueError, LookupError):
        return None
    return None if too_deep(source, language) else ParsedFile(parse(source, language))


def is_test_file(path: Path) -> bool:
    """Whether it surely holds tests, by its name or by a folder below its project's top."""
    path = Path(os.path.abspath(path))  # noqa: PTH100 - links are not to be followed
    root = next(filter(_is_marked, _folders_around(path)), path.parent)
    folders = path.parts[len(root.parts) : -1]
    # In Python a `spec` specifies something, and a package's `testing` is for its users.
    if path.suffix == ".py":
        is_in_tests = folders[:1] == ("testing",) or not {"test", "tests"}.isdisjoint(folders)
        return is_in_tests or bool(_PYTHON_TEST.fullmatch(path.stem))
    return _is_test(path, root)


def _is_test(path: Path, root: Path) -> bool:
    folders = path.parts[len(root.parts) : -1]
    return bool(_TEST_FILE.search(path.name)) or not _TEST_FOLDERS.isdisjoint(folders)


def _folders_around(path: Path) -> Iterator[Path]:
    return (each for each in path.parents if not is_too_wide(Path(os.path.realpath(each))))


def _is_marked(folder: Path) -> bool:
    return any(os.path.lexists(folder / each) for each in _MARKERS)


def is_package(folder: Path, language: Language) -> bool:
    names = (stem + language.suffixes[0] for stem in language.index_stems)
    return any(os.path.lexists(folder / each) for each in names)


def _above_packages(path: Path, language: Language) -> Path:
    folders = list(_folders_around(path)) or [path.parent]
    return next((each for each in folders if not is_package(each, language)), folders[-1])
