import pytest

from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.sandbox.box import why_unavailable
from falter.studies.reach import functions_of, measure_reach

SHAPES = """
from typing import overload

from .units import SCALE

@overload
def area(side: int) -> int: ...
def area(side: float) -> float:
    def inner(): ...
    return side * side * SCALE

class Square:
    def __init__(self, side: int):
        self.side = side

    def draw(self):
        raise NotImplementedError
"""


@pytest.fixture
def package(tmp_path, monkeypatch) -> str:
    folder = tmp_path / "little_shapes"
    folder.mkdir()
    (folder / "__init__.py").write_text("")
    (folder / "units.py").write_text("SCALE = 2\n")
    (folder / "shapes.py").write_text(SHAPES)
    monkeypatch.syspath_prepend(tmp_path)
    return folder.name


def test_overloads_and_inner_functions_are_not_counted(package):
    assert len(functions_of(package)) == 3


def test_a_missing_package_is_refused_by_name():
    with pytest.raises(FalterError, match="no_such_package"):
        functions_of("no_such_package")


def test_the_study_says_what_runs_and_why_the_rest_does_not(package):
    if reason := why_unavailable():
        pytest.skip(reason)
    facts, body = measure_reach([package], 10, Monitor())
    assert package in facts
    assert f"| {package} | 3 | 3/3 = 100.0%" in body and "| 2/3 = 66.7%" in body
    assert "| Refused the inputs on purpose | 1 |" in body
    assert "these packages, 2 functions" in body
