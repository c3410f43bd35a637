"""A copy of the project's modules that a file can reach by importing.

The sandbox sees this copy and never the project's folder. So `.env`, `.git` and data stay out of
reach without a list of what is secret, even where the project's folder is the home folder.
"""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_SUFFIXES = (".py", ".pyc", ".so")
_MOST_FILES = 10_000
_MOST_FILE_BYTES = 1 << 26
_IMPORT = re.compile(r"\bfrom[ \t]+(\w+)[\w.]*[ \t]+import\b|\bimport[ \t]+([\w., \t]+)")
_RELATIVE_IMPORT = re.compile(r"^\s*from[ \t]+(\.+)", re.MULTILINE)
_UNTITLED = "candidate"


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
    def __init__(self, path: Path | None, folder: Path, readable: Sequence[Path]) -> None:
        self._path, self._folder, self._readable = path, folder, readable
        self._copies: dict[Path, _Copy] = {}

    def refresh(self, source: str, examples: str) -> Module:
        """Brings the copy up to date with the disk, for the file when it holds `source`."""
        if self._path is None:
            return Module(_UNTITLED, self._folder / f"{_UNTITLED}.py", self._folder)
        project = _project_of(self._path)
        base = _import_base(self._path, project, source)
        relative = self._path.relative_to(base)
        parts = [part for part in relative.with_suffix("").parts if part != "__init__"]
        is_alone = len(relative.parts) == 1
        if is_alone and not (parts and _is_free(parts[0])):
            parts, relative = [_UNTITLED], Path(f"{_UNTITLED}.py")
        parts = [part.replace(".", "_") for part in parts]
        if any(base.is_relative_to(each) for each in self._readable):
            return Module(".".join(parts), self._path, base / parts[0])  # an installed package
        roots = [base, *([project, project / "src"] if project else [])]
        wanted = _imports(source) | _imports(examples) | (set() if is_alone else {parts[0]})
        self._copy_reachable(wanted, roots, project)
        return Module(".".join(parts), self._folder / relative, self._folder)

    def _copy_reachable(self, wanted: set[str], roots: list[Path], project: Path | None) -> None:
        stale, self._copies = self._copies, {}
        seen: set[str] = set()
        while wanted:
            name = wanted.pop()
            seen.add(name)
            for root, file in _files_of(name, roots, project):
                if len(self._copies) >= _MOST_FILES:
                    break
                target = self._folder / file.relative_to(root)
                with suppress(OSError):
                    self._copies[target] = copy = _copy(file, target, stale.get(target))
                    wanted |= copy.imports - seen
        for target in stale.keys() - self._copies.keys():
            target.unlink(missing_ok=True)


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
    """Top-level names. Text that only looks like an import costs a look-up, and no more."""
    names = set()
    for package, listed in _IMPORT.findall(text):
        names.update(re.findall(r"(?:^|,)\s*(\w+)", package or listed))
    return {name for name in names if _is_free(name)}


def _is_free(name: str) -> bool:
    return name not in sys.stdlib_module_names and name != "__main__" and len(name) < 200


def _files_of(name: str, roots: list[Path], project: Path | None) -> Iterator[tuple[Path, Path]]:
    """The files of a top-level module or package, each with the root that it was found under."""
    if (found := _locate(name, roots, project)) is None:
        return
    if found.is_file():
        yield found.parent, found
        return
    for folder, folders, files in os.walk(found):
        folders[:] = [each for each in folders if each.isidentifier() and each != "node_modules"]
        if "pyvenv.cfg" in files:
            folders.clear()
        for each in files:
            if each.endswith(_SUFFIXES) and not each.startswith("."):
                file = Path(folder, each)
                if _is_real(file) and file.is_file():
                    yield found.parent, file


def _locate(name: str, roots: list[Path], project: Path | None) -> Path | None:
    with suppress(OSError):
        for root in roots:
            if _is_package(root / name) and _is_real(root / name):
                return root / name
            if (root / f"{name}.py").is_file() and _is_real(root / f"{name}.py"):
                return root / f"{name}.py"
        # Without `__init__.py`, a folder in the home folder is just the user's folder.
        for root in roots:
            if (root / name).is_dir() and _is_real(root / name) and not _is_too_wide(root):
                return root / name
        for marker in sorted(project.glob(f"[!.]*/{name}/__init__.py")) if project else ():
            if _is_real(marker):
                return marker.parent
    return None


def _project_of(path: Path) -> Path | None:
    for folder in path.parents:
        if _is_too_wide(folder):
            break
        if any(os.path.lexists(folder / marker) for marker in _MARKERS):
            return folder
    return None


def _import_base(path: Path, project: Path | None, source: str) -> Path:
    """The folder that would be on `sys.path` when the file is imported."""
    # A relative import shows that the folders above are packages, even without `__init__.py`.
    levels = max(map(len, _RELATIVE_IMPORT.findall(source)), default=0)
    base = path.parent
    while not _is_too_wide(base) and "." not in base.name:
        is_inside_a_package = project and base != project and _is_package(base.parent)
        if not (levels > 0 or _is_package(base) or is_inside_a_package):
            break
        base, levels = base.parent, levels - 1
    return base


def _is_package(folder: Path) -> bool:
    return os.access(folder / "__init__.py", os.R_OK)


def _is_real(path: Path) -> bool:
    return path.resolve() == path


def _is_too_wide(folder: Path) -> bool:
    return Path.home().resolve().is_relative_to(folder)
