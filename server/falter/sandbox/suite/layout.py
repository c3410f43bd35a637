"""Where a file's project starts, where its tests lie, and from where its modules are imported."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from falter.git import repository_of
from falter.sandbox.ignored import is_too_wide
from falter.sandbox.interpreters import Interpreter
from falter.sandbox.sources import import_base, project_of
from falter.sandbox.suite.config import PytestConfig, has_settings, read_config
from falter.sandbox.suite.files import Listing, ProjectCopy, list_files

_TEST_FOLDERS = ("tests", "test")
_SIBLINGS = ".siblings"  # in the copy: the repository's other packages that are installed editable
_MOST_SEARCHED = 2000  # folders
_QUOTED_PATH = re.compile(r"""['"](/[^'"]+)['"]""")


@dataclass(frozen=True)
class Layout:
    """Names are those in the copy."""

    file: str
    module: str
    paths: list[str]  # to import from
    test_files: list[str]
    conftests: list[str]
    withheld: dict[str, str]
    config: PytestConfig


def root_of(path: Path) -> Path | None:
    """The innermost project around the file that has tests, or settings for them. Without any
    project, the folder that the file is imported from, if tests lie there."""
    nearest = project_of(path)
    if nearest is None:
        base = import_base(path, None, "")
        is_tested = any(_is_about_tests(each.name) for each in _loose_parts(base, path))
        return base if is_tested and not is_too_wide(base) else None
    top = repository_of(nearest) or nearest
    # pytest starts where its settings are, and so do the fixtures that every test gets.
    around = (
        e for e in (nearest, *nearest.parents) if e.is_relative_to(top) and not is_too_wide(e)
    )
    if configured := next(filter(has_settings, around), None):
        return configured
    project: Path | None = nearest
    while project and project.is_relative_to(top):
        if has_tests(project):
            return project
        project = project_of(project)
    return nearest


def lay_out(
    root: Path, path: Path, source: str, interpreter: Interpreter, copy: ProjectCopy
) -> Layout:
    """Also brings the copy up to date."""
    project = project_of(path)
    listing = list_files(root, path, None if project else _loose_parts(root, path))
    own = list(listing.files)
    base = import_base(path, project, source)
    base = base if base.is_relative_to(root) else root
    editable = list(_editable_folders(interpreter))
    folders = [base, *(each for each in editable if each.is_relative_to(root)), root / "src", root]
    paths = [each.relative_to(root).as_posix() for each in folders if each.is_dir()]
    if top := repository_of(root):
        others = [e for e in editable if e.is_relative_to(top) and not e.is_relative_to(root)]
        others = [each for each in others if not root.is_relative_to(each)]
        paths += [_add_sibling(listing, each, path, top) for each in others]
    copy.refresh(root, listing)
    config = read_config(copy.read)
    parts = path.relative_to(base).with_suffix("").parts
    return Layout(
        file=path.relative_to(root).as_posix(),
        module=".".join(each for each in parts if each != "__init__"),
        paths=list(dict.fromkeys(paths)),
        test_files=config.test_files(own),
        conftests=[each for each in own if each.rpartition("/")[2] == "conftest.py"],
        withheld=listing.withheld,
        config=config,
    )


def _loose_parts(base: Path, path: Path) -> list[Path]:
    """A folder that is no project may hold anything, so only its modules and tests are taken."""
    folders = {base / each for each in (*_TEST_FOLDERS, path.relative_to(base).parts[0])}
    return sorted({*base.glob("*.py"), *filter(Path.is_dir, folders)})


def _is_about_tests(name: str) -> bool:
    return name in _TEST_FOLDERS or bool(re.fullmatch(r"(tests?(_.*)?|.*_test)\.py", name))


def has_tests(project: Path) -> bool:
    for _, (_, folders, files) in zip(range(_MOST_SEARCHED), os.walk(project), strict=False):
        if any(map(_is_about_tests, (*folders, *files))):
            return True
        folders[:] = [each for each in folders if each[0] != "." and "pyvenv.cfg" not in files]
    return False


def _editable_folders(interpreter: Interpreter) -> Iterator[Path]:
    """What editable installs put on the import path, by a `.pth` file or by setuptools' finder."""
    for packages in interpreter.packages:
        with suppress(OSError, ValueError):
            for file in sorted(packages.glob("*.pth")):
                lines = file.read_text(errors="replace").splitlines() if file.is_file() else []
                folders = (Path(each).resolve() for each in lines if each.startswith("/"))
                yield from filter(Path.is_dir, folders)
            for file in sorted(filter(Path.is_file, packages.glob("__editable__*finder.py"))):
                named = _QUOTED_PATH.findall(file.read_text(errors="replace"))
                yield from (Path(each).resolve().parent for each in named if Path(each).exists())


def _add_sibling(listing: Listing, folder: Path, named: Path, top: Path) -> str:
    name = f"{_SIBLINGS}/{folder.relative_to(top).as_posix()}"
    theirs = list_files(top, named, [folder])
    prefix = f"{folder.relative_to(top).as_posix()}/"
    listing.files |= {
        f"{_SIBLINGS}/{k}": v for k, v in theirs.files.items() if k.startswith(prefix)
    }
    listing.withheld |= {f"{_SIBLINGS}/{each}": why for each, why in theirs.withheld.items()}
    return name
