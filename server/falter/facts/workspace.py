"""Where a file's imports are looked for: its project's folders, and its environment's packages."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from falter.errors import FalterError
from falter.git import repository_of
from falter.sandbox.ignored import is_too_wide
from falter.sandbox.interpreters import Interpreter, project_interpreter
from falter.sandbox.sources import import_base, project_of

_NEWEST = (3, 14)


@dataclass(frozen=True)
class Workspace:
    """What an analyser is started for. Files with equal workspaces share one."""

    folder: Path | None  # holds the file. None for an unsaved buffer, or a file in the home folder
    roots: tuple[Path, ...]  # as on `sys.path`
    packages: tuple[Path, ...]
    version: tuple[int, ...]  # of Python
    # Installing a package changes its folder's time, and the next analyser then sees it.
    installed: tuple[int, ...] = field(init=False)

    def __post_init__(self) -> None:
        times = tuple(each.stat().st_mtime_ns for each in self.packages if each.is_dir())
        object.__setattr__(self, "installed", times)


def workspace_of(path: Path | None, source: str, interpreter_choice: str) -> Workspace:
    """`path` has its links resolved."""
    # Less is known without packages, but nothing false. Falter's own may be of other versions.
    packages: tuple[Path, ...] = ()
    version: tuple[int, ...] = _NEWEST
    with suppress(FalterError):
        if interpreter := project_interpreter(path, interpreter_choice):
            packages, version = _packages_of(interpreter), _version_of(interpreter)
    if path is None or not os.access(path.parent, os.X_OK):
        return Workspace(None, (), packages, version)
    project = project_of(path)
    base = import_base(path, project, source)
    if any(map(path.is_relative_to, packages)):
        return Workspace(base / path.relative_to(base).parts[0], (), packages, version)
    folder = project if project and base.is_relative_to(project) else base
    roots = [base, *([project / "src", project] if project else [])]
    roots += _editable(packages, repository_of(path.parent) or folder)
    if is_too_wide(folder):
        package = base / path.relative_to(base).parts[0]
        return Workspace(None if package == path else package, (base,), packages, version)
    real = (each for each in dict.fromkeys(roots) if each.is_dir() and each.resolve() == each)
    return Workspace(folder, tuple(e for e in real if e == base or _is_root(e)), packages, version)


def _is_root(folder: Path) -> bool:
    return not (folder / "__init__.py").exists()


def _packages_of(interpreter: Interpreter) -> tuple[Path, ...]:
    libraries = interpreter.libraries if interpreter.has_system_packages else ()
    system = (e for each in libraries for e in sorted(each.glob("python3*/*-packages")))
    return (*interpreter.packages, *system)


def _version_of(interpreter: Interpreter) -> tuple[int, ...]:
    names = [interpreter.executable.name, *(each.parent.name for each in interpreter.packages)]
    found = re.search(r"python3\.(\d+)", " ".join(names))
    return (3, int(found[1])) if found else _NEWEST


def _editable(packages: tuple[Path, ...], repository: Path) -> list[Path]:
    """The repository's other packages that are installed in place, as in a monorepo."""
    found = []
    for file in (e for each in packages for e in sorted(each.glob("*.pth")) if e.is_file()):
        with suppress(OSError, ValueError):
            lines = filter(os.path.isabs, file.read_text("utf-8").splitlines())
            found += [Path(each).resolve() for each in lines]
    return [e for e in found if e.is_relative_to(repository) and not is_too_wide(repository)]
