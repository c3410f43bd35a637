"""pyproject.toml declares exactly what is imported, and constraints.txt pins it."""

import ast
import re
import sys
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
OWN = {"falter", "falter_anchors", "tests"}
DISTRIBUTIONS = {"yaml": "pyyaml", "markdown_it": "markdown-it-py"}  # where the names differ
# A language names its grammar as "module:function", and imports it on first use.
GRAMMAR = re.compile(r"(tree_sitter_\w+):\w+")


def modules_in(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        match node:
            case ast.Import(names):
                yield from (each.name for each in names)
            case ast.ImportFrom(module, level=0):
                yield module
            case ast.Constant(str(text)) if grammar := GRAMMAR.fullmatch(text):
                yield grammar[1]


def imported(*folders):
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    tops = {module.partition(".")[0] for file in files for module in modules_in(file)}
    others = tops - OWN - sys.stdlib_module_names
    return {canonicalize_name(DISTRIBUTIONS.get(each, each)) for each in others}


def names(requirements):
    return {canonicalize_name(Requirement(each).name) for each in requirements}


EXTRAS = {extra: names(each) for extra, each in PROJECT["optional-dependencies"].items()}
FOR_TESTS = EXTRAS.pop("dev")
FOR_USERS = names(PROJECT["dependencies"]).union(*EXTRAS.values())


def test_users_install_exactly_what_the_source_imports():
    # transformers imports accelerate, but does not require it.
    # pytest is imported only inside a sandbox, from the project's own environment.
    assert imported("server", "anchors") - {"pytest"} | {"accelerate"} == FOR_USERS


def test_what_the_tests_import_is_declared():
    assert imported("tests") - FOR_USERS - FOR_TESTS == set()


def test_all_that_users_install_is_pinned_and_no_pin_is_left_over():
    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pinned = names(line for line in lines if not line.startswith("#"))
    assert pinned - FOR_TESTS == FOR_USERS
