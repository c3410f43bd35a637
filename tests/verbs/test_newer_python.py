"""Syntax that is newer than Falter's Python runs wherever the project's interpreter knows it."""

import os
import shutil
from pathlib import Path

import pytest

from falter.sandbox.box import Sandbox
from tests.evidence.test_doctests import evidence_of, module
from tests.sandbox.running import write

EXAMPLE = ">>> f(1)\n2"
SOURCES = [
    (12, module(EXAMPLE, "return x + 1", "type Count = int", head="x: Count")),
    (12, module(EXAMPLE, "return x + 1", head="x: T").replace("def f(", "def f[T: int](")),
    (
        12,
        module(EXAMPLE, "return Box(x).x", "class Box[T]:\n    def __init__(s, x: T): s.x = x + 1"),
    ),
    (12, module(EXAMPLE, 'return int(f"{ {"a": x}["a"] }") + 1')),
    (13, module(EXAMPLE, "return x + 1", head="x: T").replace("def f(", "def f[T = int](")),
    (14, module(EXAMPLE, 'return t"{x}".values[0] + 1')),
    (14, module(EXAMPLE, "try:\n    return x + 1\nexcept TypeError, ValueError:\n    return 0")),
]


def python(minors):
    """One of these versions: FALTER_TEST_PYTHON, or on the PATH, or pyenv's."""
    installed = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"), "versions")
    for name in (f"python3.{each}" for each in minors):
        places = [os.environ.get("FALTER_TEST_PYTHON"), shutil.which(name)]
        for place in filter(None, [*places, *installed.glob(f"*/bin/{name}")]):
            if (real := Path(place).resolve()).name == name and real.parent.name != "shims":
                return str(real)
    return pytest.skip(f"no Python from 3.{minors[0]} to 3.{minors[-1]} is installed")


@pytest.mark.parametrize(("minor", "source"), SOURCES)
def test_it_runs_on_an_interpreter_that_is_new_enough(minor, source):
    with Sandbox(interpreter=python(range(minor, 16))) as box:
        trial = evidence_of(box, source).trial
        assert (trial.own.passed, trial.own.failed, trial.crash) == (1, [], None)
        assert evidence_of(box, source.replace("+ 1", "+ 2")).trial.own.failed


def test_an_older_interpreter_does_not_run_it_and_says_why():
    with Sandbox(interpreter=python(range(9, 12))) as box:
        for _, source in SOURCES:
            evidence = evidence_of(box, source)
            assert evidence.trial is None and "newer than Python 3." in evidence.not_run


@pytest.mark.parametrize(
    "source",
    [module(EXAMPLE, "import new\nreturn new.X"), module(EXAMPLE, "return new.X", "import new")],
)
def test_nor_is_a_newer_sibling_a_failure(tmp_path, source):
    write(tmp_path, {"new.py": "type Count = int\nX = 2"})
    with Sandbox(tmp_path / "main.py", python(range(9, 12))) as box:
        assert (
            "new.py, whose line 1 does not parse in Python 3." in evidence_of(box, source).not_run
        )
