"""Reads a project's settings for pytest, without running anything."""

import configparser
import shlex
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath
from typing import Any

# In pytest's own order, each with the tables or the section that hold the settings.
CONFIG_FILES = {
    "pytest.toml": ("pytest",),
    ".pytest.toml": ("pytest",),
    "pytest.ini": ("pytest",),
    ".pytest.ini": ("pytest",),
    "pyproject.toml": ("tool.pytest.ini_options", "tool.pytest"),
    "tox.ini": ("pytest",),
    "setup.cfg": ("tool:pytest",),
}
_USUAL_NAMES = ("test_*.py", "*_test.py", "tests.py", "test.py")
_NOT_SEARCHED = (".*", "*.egg", "build", "dist", "venv")
# Of `addopts`, these say how tests are imported, set up or chosen. The rest only get in the way.
_WITH_VALUE = ("-p", "-m", "-W", "-o", "--import-mode", "--asyncio-mode", "--ds", "--deselect")
_FLAGS = ("--nomigrations", "--no-migrations", "--disable-plugin-autoload")
_IGNORING = ("--ignore", "--ignore-glob")


@dataclass(frozen=True)
class PytestConfig:
    options: tuple[str, ...]
    names: tuple[str, ...]
    folders: tuple[str, ...]
    ignored: tuple[str, ...]
    not_searched: tuple[str, ...]
    scripts: dict[str, str]  # the project's commands, each as "module:function"

    def test_files(self, files: list[str]) -> list[str]:
        found = [
            each
            for each in map(PurePosixPath, files)
            if each.suffix == ".py" and any(map(each.match, self.names))
            if not _is_under(each, self.ignored)
            if not any(fnmatch(part, e) for part in each.parts[:-1] for e in self.not_searched)
        ]
        return list(map(str, [each for each in found if _is_under(each, self.folders)] or found))


def read_config(read: Callable[[str], bytes]) -> PytestConfig:
    settings = _settings(read)
    options = list(_options(_words(settings.get("addopts"))))
    scripts = _table("pyproject.toml", read("pyproject.toml"), "project.scripts")
    return PytestConfig(
        options=tuple(word for each in options if each[0] not in _IGNORING for word in each),
        names=_words(settings.get("python_files")) or _USUAL_NAMES,
        folders=_words(settings.get("testpaths")),
        ignored=tuple(each[1] for each in options if each[0] in _IGNORING),
        not_searched=_words(settings.get("norecursedirs")) or _NOT_SEARCHED,
        scripts={name: str(each) for name, each in scripts.items() if "/" not in name},
    )


def has_settings(folder: Path) -> bool:
    with suppress(OSError):
        files = {name: folder / name for name in CONFIG_FILES if (folder / name).is_file()}
        return bool(_settings(lambda name: files[name].read_bytes() if name in files else b""))
    return False


def _settings(read: Callable[[str], bytes]) -> dict[str, Any]:
    tables = (_table(name, read(name), key) for name, keys in CONFIG_FILES.items() for key in keys)
    return next(filter(None, tables), {})


def _table(name: str, content: bytes, key: str) -> dict[str, Any]:
    with suppress(ValueError, LookupError, TypeError, configparser.Error):
        if name.endswith(".toml"):
            table = tomllib.loads(content.decode("utf-8-sig"))
            for part in key.split("."):
                table = table[part]
            return dict(table)
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(content.decode("utf-8-sig", "replace"))
        return dict(parser[key])
    return {}


def _words(value: object) -> tuple[str, ...]:
    with suppress(ValueError):
        words = value if isinstance(value, list) else shlex.split(str(value or ""))
        return tuple(str(each) for each in words if str(each).strip("./"))
    return ()


def _options(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for word, following in zip(words, (*words[1:], ""), strict=False):
        name, value = word.partition("=")[::2] if word[:2] == "--" else (word[:2], word[2:])
        if word in _FLAGS:
            yield (word,)
        elif name in (*_WITH_VALUE, *_IGNORING):
            yield name, value or following


def _is_under(file: PurePosixPath, patterns: tuple[str, ...]) -> bool:
    places = list(map(str, (file, *file.parents)))
    return any(fnmatch(place, str(PurePosixPath(each))) for each in patterns for place in places)
