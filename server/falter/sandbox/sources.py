"""A copy of the project's modules that a file can reach by importing.

The sandbox sees this copy and never the project's folder. So `.env` and `.git` stay out of reach
without a list of what is secret, even where the project's folder is the home folder. The only data
in the copy is what git tracks inside a package.
A module that git ignores is replaced by a stand-in, which says so when it is imported.
"""

import os
import re
import shutil
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from pathlib import Path

from falter.git import WorkTree, repository_of
from falter.sandbox.ignored import Ignored, is_too_wide
from falter.sandbox.interpreters import Interpreter

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_SUFFIXES = (".py", ".pyc", ".so")
_MOST_FILES = 10_000
_MOST_FILE_BYTES = 1 << 26
_MOST_DATA_BYTES = 20 * 10**6  # of one package
_IMPORT = re.compile(r"\bfrom[ \t]+(\w+)[\w.]*[ \t]+import\b|\bimport[ \t]+([\w., \t]+)")
_RELATIVE_IMPORT = re.compile(r"^\s*from[ \t]+(\.+)", re.MULTILINE)
_UNTITLED = "candidate"
_STAND_IN = "from falter_guest.ignored import stand_in\nstand_in(globals())\n"


@dataclass(frozen=True)
class Module:
    name: str
    file: Path  # as the sandbox sees it
    own: Path  # modules under this folder are the project's


@dataclass(frozen=True)
class _Copy:
    stamp: tuple[int, int, int]
    imports: set[str]


class Sources:
    def __init__(self, path: Path | None, folder: Path, interpreter: Interpreter) -> None:
        self._path, self._folder = path, folder
        self._is_installed = bool(path and interpreter.has_installed(path))
        self._ignored = Ignored(path or folder)
        self._copies: dict[Path, _Copy] = {}
        self._stand_ins: set[Path] = set()
        self._data_of = cache(_data_of)  # git is slow to ask

    @property
    def project(self) -> Path | None:
        """The folder that the sandbox must not see."""
        if self._path is None or self._is_installed:
            return None
        return repository_of(self._path.parent) or project_of(self._path)

    def refresh(self, source: str, examples: str) -> Module:
        """Brings the copy up to date with the disk, for the file when it holds `source`."""
        if self._path is None:
            return Module(_UNTITLED, self._folder / f"{_UNTITLED}.py", self._folder)
        project = project_of(self._path)
        base = import_base(self._path, project, source)
        relative = self._path.relative_to(base)
        parts = [part for part in relative.with_suffix("").parts if part != "__init__"]
        is_alone = len(relative.parts) == 1
        if is_alone and not (parts and _is_free(parts[0])):
            parts, relative = [_UNTITLED], Path(f"{_UNTITLED}.py")
        parts = [part.replace(".", "_") for part in parts]
        if self._is_installed:
            return Module(".".join(parts), self._path, base / parts[0])
        roots = [base, *([project, project / "src"] if project else [])]
        wanted = _imports(source) | _imports(examples) | (set() if is_alone else {parts[0]})
        self._copy_reachable(wanted, roots, project)
        return Module(".".join(parts), self._folder / relative, self._folder)

    def _copy_reachable(self, wanted: set[str], roots: list[Path], project: Path | None) -> None:
        stale, self._copies = self._copies, {}
        seen: set[str] = set()
        withheld: dict[Path, Path] = {}
        while wanted:
            name = wanted.pop()
            seen.add(name)
            if (found := _locate(name, roots, project, self._ignored)) is None:
                continue
            copied, left_out = self._sort(found)
            for file in copied[: _MOST_FILES - len(self._copies)]:
                target = self._folder / file.relative_to(found.parent)
                with suppress(OSError):
                    self._copies[target] = copy = _copy(file, target, stale.get(target))
                    wanted |= copy.imports - seen
            for file in left_out[:_MOST_FILES]:
                withheld[self._folder / _source_of(file).relative_to(found.parent)] = file
        stand_ins = withheld.keys() - self._copies.keys()
        for target in {*stale, *self._stand_ins} - {*self._copies, *stand_ins}:
            target.unlink(missing_ok=True)
        for target in stand_ins - self._stand_ins:
            with suppress(OSError):
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_text(_STAND_IN if withheld[target].stat().st_size else "")
        self._stand_ins = stand_ins

    def _sort(self, found: Path) -> tuple[list[Path], list[Path]]:
        """The files of a module or package to copy, and those that need a stand-in."""
        files = list(_files_of(found))
        modules = [each for each in files if not _is_cache(each)]
        ignored = self._ignored.among(modules, found)
        kept = {each for each in modules if each not in ignored}
        # Bytecode tells no more than the source that it matches, and spares compiling that.
        caches = [each for each in files if _is_cache(each) and _source_of(each) in kept]
        # One stand-in does for a whole package, unless its `__init__.py` is empty.
        shut = {e.parent for e in ignored if e.name == "__init__.py" and e.stat().st_size}
        left_out = [e for e in ignored if shut.isdisjoint(e.parents[e.name == "__init__.py" :])]
        return [*sorted(kept), *filter(_is_fresh, caches), *self._data_of(found)], sorted(left_out)


def _data_of(package: Path) -> list[Path]:
    """The files in a package that git tracks, other than code and hidden ones. Smallest first."""
    top, sizes = repository_of(package), dict[Path, int]()
    if top is None or is_too_wide(top) or top == package or not _is_package(package):
        return []
    for file in WorkTree(top).tracked(package):
        is_hidden = any(each.startswith(".") for each in file.relative_to(package).parts)
        if not (is_hidden or file.name.endswith(_SUFFIXES)) and _is_real(file) and file.is_file():
            sizes[file] = file.stat().st_size
    files = sorted(sizes, key=lambda each: (sizes[each], each))
    totals = accumulate(sizes[each] for each in files)
    return [each for each, total in zip(files, totals, strict=True) if total <= _MOST_DATA_BYTES]


def _source_of(file: Path) -> Path:
    """Where the source of a compiled module would be."""
    folder = file.parent.parent if file.parent.name == "__pycache__" else file.parent
    return file if file.suffix == ".py" else folder / f"{file.name.partition('.')[0]}.py"


def _is_cache(file: Path) -> bool:
    return file.suffix == ".pyc" and (
        file.parent.name == "__pycache__" or _source_of(file).exists()
    )


def _is_fresh(cache: Path) -> bool:
    """Whether bytecode matches its source. PEP 552's header has flags, the time and the size."""
    with suppress(OSError, struct.error), cache.open("rb") as bytecode:
        source = _source_of(cache).stat()
        return bytecode.read(16)[4:] == struct.pack("<3I", 0, int(source.st_mtime), source.st_size)
    return False


def _copy(file: Path, target: Path, earlier: _Copy | None) -> _Copy:
    status = file.stat()
    stamp = (status.st_ino, status.st_ctime_ns, status.st_size)
    if earlier and earlier.stamp == stamp:
        return earlier
    if status.st_size > _MOST_FILE_BYTES:
        raise OSError("too large")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(file, target)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))  # keeps its bytecode valid
    text = target.read_text("utf-8", "replace") if file.suffix == ".py" else ""
    return _Copy(stamp, _imports(text))


def _imports(text: str) -> set[str]:
    """The top-level names that `text` imports. A false match costs only a look-up."""
    names = set()
    for package, listed in _IMPORT.findall(text):
        names.update(re.findall(r"(?:^|,)\s*(\w+)", package or listed))
    return {name for name in names if _is_free(name)}


def _is_free(name: str) -> bool:
    return name not in sys.stdlib_module_names and name != "__main__" and len(name) < 200


def _files_of(found: Path) -> Iterator[Path]:
    """The files of a top-level module or package."""
    if found.is_file():
        yield found
        return
    for folder, folders, files in os.walk(found):
        folders[:] = [each for each in folders if each.isidentifier() and each != "node_modules"]
        if "pyvenv.cfg" in files:
            folders.clear()
        for each in files:
            if each.endswith(_SUFFIXES) and not each.startswith("."):
                file = Path(folder, each)
                if _is_real(file) and file.is_file():
                    yield file


def _locate(name: str, roots: list[Path], project: Path | None, ignored: Ignored) -> Path | None:
    with suppress(OSError):
        for root in roots:
            if _is_package(root / name) and _is_real(root / name):
                return root / name
            if (root / f"{name}.py").is_file() and _is_real(root / f"{name}.py"):
                return root / f"{name}.py"
        # Without `__init__.py`, a folder in the home folder is just the user's folder.
        for root in roots:
            if (root / name).is_dir() and _is_real(root / name) and not is_too_wide(root):
                return root / name
        markers = sorted(project.glob(f"[!.]*/{name}/__init__.py")) if project else []
        if real := list(filter(_is_real, markers)):
            return min(real, key=ignored.holds).parent  # the package, before a build's copy of it
    return None


def project_of(path: Path) -> Path | None:
    for folder in path.parents:
        if is_too_wide(folder):
            break
        if any(os.path.lexists(folder / marker) for marker in _MARKERS):
            return folder
    return None


def import_base(path: Path, project: Path | None, source: str) -> Path:
    """The folder that would be on `sys.path` when the file is imported."""
    # A relative import shows that the folders above are packages, even without `__init__.py`.
    levels = max(map(len, _RELATIVE_IMPORT.findall(source)), default=0)
    base = path.parent
    while not is_too_wide(base) and "." not in base.name:
        is_inside_a_package = project and base != project and _is_package(base.parent)
        if not (levels > 0 or _is_package(base) or is_inside_a_package):
            break
        base, levels = base.parent, levels - 1
    return _above_namespaces(path, base, project, source)


def _above_namespaces(path: Path, base: Path, project: Path | None, source: str) -> Path:
    """Moves `base` above any namespace package, which has no `__init__.py` to show itself."""
    for folder in base.parents:
        parts = path.relative_to(folder).with_suffix("").parts
        if not parts[0].isidentifier() or is_too_wide(folder / parts[0]):
            break
        if folder.name in ("site-packages", "dist-packages"):
            return folder
        if project and not folder.is_relative_to(project):
            break
        # It imports itself by that name, or would otherwise hide a standard module.
        by_name = (
            rf"\b(from|import)\s+{re.escape(parts[0])}(\.|\s+import\s+){re.escape(parts[1])}\b"
        )
        is_shadowing = folder == base.parent and len(parts) > 2 and not _is_free(parts[1])
        if is_shadowing or re.search(by_name, source):
            return folder
    return base


def _is_package(folder: Path) -> bool:
    return os.access(folder / "__init__.py", os.R_OK)


def _is_real(path: Path) -> bool:
    return path.resolve() == path
