"""What a project tells the runner of its doctests: pytest, doctestplus or xdoctest."""

import ast
import re
import tomllib
from collections.abc import Iterator, Mapping
from configparser import ConfigParser
from configparser import Error as ConfigError
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from falter_anchors.behaviour import TOLERANCE
from falter_anchors.calls.callee import Callee, last_name, statements
from falter_anchors.calls.literals import parse_file, read
from falter_anchors.calls.scopes import Neighbours

# In the order in which pytest looks for them.
_CONFIGS = (
    *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
    *("pyproject.toml", "tox.ini", "setup.cfg"),
)
_XDOCTEST_OPTIONS = re.compile(r"--xdoc(?:test)?-options[= ]+(\"[^\"]*\"|'[^']*'|\S+)")
_XDOCTEST_DIRECTIVE = re.compile(r"#\s*xdoc(test)?:")
_FLAG = re.compile(r"(?<![-\w])[A-Z][A-Z_\d]+")


@dataclass(frozen=True)
class DoctestConfig:
    flags: frozenset[str] = frozenset()  # XDOCTEST stands for that runner's own ways
    tolerance: tuple[float, float] = TOLERANCE
    # The names that fixtures give to examples, each with its import, or "" if it is not one.
    namespace: Mapping[str, str] = field(default_factory=dict)
    required: tuple[str, ...] = ()  # modules without which the examples are skipped


def config_of(callee: Callee, neighbours: Neighbours | None) -> DoctestConfig:
    options: dict[str, str] = {}
    namespace: dict[str, str] = {}
    for folder in neighbours.path.parents if neighbours else ():
        assert neighbours
        namespace = _namespace(neighbours.source(folder / "conftest.py")) | namespace
        found = (_options(folder / name, neighbours.source(folder / name)) for name in _CONFIGS)
        if options := next(filter(None, found), {}):
            break
    added = options.get("addopts", "")
    listed = [options.get(name, "") for name in ("doctest_optionflags", "xdoctest_options")]
    flags = set(_FLAG.findall(" ".join([*listed, *_XDOCTEST_OPTIONS.findall(added)])))
    if "--xdoc" in added or "xdoctest_options" in options:
        flags.add("XDOCTEST")
    if _XDOCTEST_DIRECTIVE.search(callee.text):
        flags.add("XDOCTEST")
    if _names(callee, _declared(callee, "__doctest_skip__")):
        flags.add("SKIP")
    return DoctestConfig(frozenset(flags), _tolerance(options), namespace, tuple(_required(callee)))


def _options(path: Path, source: bytes | None) -> dict[str, str]:
    """The options that a file gives a runner, if any. Lists are joined, as in an INI file."""
    found: dict[str, Any] = {}
    with suppress(ValueError, ConfigError, AttributeError, TypeError):  # the runner's to report
        text = (source or b"").decode("utf-8-sig")
        if path.suffix == ".toml":
            document = tomllib.loads(text)
            tools = document.get("tool", {}) if path.stem == "pyproject" else document
            found = {**tools.get("pytest", {}), **tools.get("pytest", {}).get("ini_options", {})}
            if "xdoctest" in tools:
                found["xdoctest_options"] = tools["xdoctest"].get("options", "")
        else:
            parser = ConfigParser(interpolation=None, strict=False)
            parser.read_string(text)
            section = "tool:pytest" if path.suffix == ".cfg" else "pytest"
            found = dict(parser[section]) if section in parser else {}
    return {
        name: " ".join(map(str, value)) if isinstance(value, list) else str(value)
        for name, value in found.items()
    }


def _tolerance(options: Mapping[str, str]) -> tuple[float, float]:
    with suppress(ValueError):
        relative = float(options.get("doctest_plus_rtol", TOLERANCE[0]))
        return relative, float(options.get("doctest_plus_atol", TOLERANCE[1]))
    return TOLERANCE


def _namespace(conftest: bytes | None) -> dict[str, str]:
    if not conftest or b"doctest_namespace" not in conftest:
        return {}
    nodes = list(ast.walk(parse_file(conftest)[1] or ast.Pass()))
    origins = dict(_imports(nodes))
    return {
        name: f"{origins[ast.unparse(value)]} as {name}" if ast.unparse(value) in origins else ""
        for name, value in _given(nodes)
        if name.isidentifier()
    }


def _imports(nodes: list[ast.AST]) -> Iterator[tuple[str, str]]:
    for node in nodes:
        match node:
            case ast.Import(aliases):
                yield from ((each.asname or each.name, f"import {each.name}") for each in aliases)
            case ast.ImportFrom(str(module), aliases, 0):
                for each in aliases:
                    yield each.asname or each.name, f"from {module} import {each.name}"


def _given(nodes: list[ast.AST]) -> Iterator[tuple[str, ast.expr]]:
    for node in nodes:
        match node:
            case ast.Assign([ast.Subscript(owner, ast.Constant(str(name)))], value):
                if last_name(owner).endswith("doctest_namespace"):
                    yield name, value
            case ast.Call(ast.Attribute(owner, "update"), arguments, keywords):
                if last_name(owner).endswith("doctest_namespace"):
                    yield from ((each.arg or "", each.value) for each in keywords)
                    for table in (each for each in arguments if isinstance(each, ast.Dict)):
                        names = (str(read(key)) if key else "" for key in table.keys)
                        yield from zip(names, table.values, strict=True)


def _declared(callee: Callee, variable: str) -> Any:
    for statement in statements(callee.module.body):
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if name == variable and value:
                    return read(value)
    return None


def _names(callee: Callee, patterns: object) -> bool:
    """Whether any of doctestplus's patterns names the function."""
    name = ".".join(filter(None, (callee.owner_name, callee.name)))
    listed = patterns if isinstance(patterns, list | tuple | set) else [patterns]
    return any(isinstance(each, str) and fnmatchcase(name, each) for each in listed)


def _required(callee: Callee) -> Iterator[str]:
    table = _declared(callee, "__doctest_requires__")
    for patterns, modules in table.items() if isinstance(table, dict) else ():
        if _names(callee, patterns) and isinstance(modules, list | tuple):
            yield from (re.split(r"[^\w.]", str(each))[0] for each in modules)
