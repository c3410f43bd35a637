"""Finds a project's interpreter and packages by looking at files, never by running them.

A cloned repository controls its `.venv`, links and all. So a folder becomes readable only if,
with links resolved, it has the shape of a Python library.
"""

import os
import re
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from falter.errors import FalterError

_OLDEST = (3, 9)


@dataclass(frozen=True)
class Interpreter:
    executable: Path  # the base installation's, since a virtual environment only adds packages
    libraries: tuple[Path, ...]
    packages: tuple[Path, ...]
    has_system_packages: bool

    @property
    def readable(self) -> tuple[Path, ...]:
        return (*self.libraries, *self.packages, self.executable)

    def has_installed(self, path: Path) -> bool:
        """Whether the file is in its packages or standard library, and not merely beside them."""
        return any(map(path.is_relative_to, self.packages)) or any(
            re.match(r"(lib/)?python\d", path.relative_to(each).as_posix())
            for each in self.libraries
            if path.is_relative_to(each)
        )

    @property
    def is_falters_own(self) -> bool:
        try:
            return self == _inspect(Path(sys.executable))
        except FalterError:
            return False


def find_interpreter(path: Path | None, choice: str) -> Interpreter:
    return project_interpreter(path, choice) or _inspect(Path(sys.executable))


def project_interpreter(path: Path | None, choice: str) -> Interpreter | None:
    python = project_python(path, choice)
    return _inspect(python) if python else None


def project_python(path: Path | None, choice: str) -> Path | None:
    """The one that was chosen, lies above the file, or is active."""
    if choice:
        named = Path(shutil.which(choice) or choice).expanduser().absolute()
        return named / "bin/python" if named.is_dir() else named
    if path is None:
        return None
    places = [folder / name for folder in path.parents for name in (".venv", "venv")]
    places += [Path(os.environ[n]) for n in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.getenv(n)]
    return next(filter(os.path.lexists, (each / "bin/python" for each in places)), None)


def _inspect(python: Path) -> Interpreter:
    environment = python.parent.parent
    settings = _settings(environment / "pyvenv.cfg")
    executable = Path(os.path.realpath(python))
    if "home" in settings and not _standard_libraries(executable):  # a copy, not a link
        version = ".".join(settings.get("version", settings.get("version_info", "")).split(".")[:2])
        executable = Path(os.path.realpath(Path(settings["home"], f"python{version}")))
    standard = _standard_libraries(executable)
    if not standard:
        raise FalterError(
            f"{python} is not part of a Python installation. Choose the interpreter itself, "
            "not a script that starts it."
        )
    if all(_version(each) < _OLDEST for each in standard):
        raise FalterError(f"{python} is older than Python 3.9. Choose a newer interpreter.")
    prefix = executable.parent.parent
    # The whole of `lib`, since conda and pyenv keep shared libraries beside the standard one.
    libraries = {prefix if prefix.parent.name == "Versions" else each.parent for each in standard}
    found = environment.glob("lib*/python3*/site-packages") if settings else ()
    packages = {each.resolve() for each in found if each.resolve().name == "site-packages"}
    return Interpreter(
        executable,
        tuple(sorted(libraries)),
        tuple(sorted(packages)),
        not settings or settings.get("include-system-site-packages") == "true",
    )


def _standard_libraries(executable: Path) -> list[Path]:
    if not executable.name.lower().startswith("python") or not os.access(executable, os.X_OK):
        return []
    landmarks = executable.parent.parent.glob("lib*/python[23].*/os.py")
    folders = [each.parent for each in landmarks if each.parent.resolve() == each.parent]
    return [each for each in folders if not Path.home().resolve().is_relative_to(each.parent)]


def _version(library: Path) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", library.name)))


def _settings(file: Path) -> dict[str, str]:
    try:
        lines = file.read_text(errors="replace").splitlines() if file.is_file() else []
    except OSError:
        return {}
    return {key.strip(): value.strip() for key, _, value in (each.partition("=") for each in lines)}
