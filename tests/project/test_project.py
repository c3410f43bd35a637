"""What holds for every verb, since all go through one project."""

import io
import tracemalloc
from collections import Counter
from pathlib import Path

import pytest

from falter.errors import FalterError
from falter.evidence import job
from falter.operations import check_paths, generate_file, trace_file
from falter.project import project as project_module
from falter.project.places import parse_place, split_target
from tests.project.test_run import Ran
from tests.projects import commit, function, notebook, project_with, write
from tests.servers import MODEL

STUB = 'def add(a, b):\n    """Return the sum of a and b."""\n'


@pytest.fixture
def openings(monkeypatch, project):
    """How often each file of the project has been opened."""
    counts, real = Counter(), io.open

    def counting(file, *arguments, **options):
        if not isinstance(file, int) and Path(file).absolute().parent == project:
            counts[Path(file).name] += 1
        return real(file, *arguments, **options)

    monkeypatch.setattr(io, "open", counting)
    return counts


@pytest.mark.parametrize("diff", [None, "HEAD"])
def test_a_check_reads_each_file_once_whether_or_not_results_are_kept(engine, openings, diff):
    commit({"a.py": function("f"), "same.py": function("g")})
    write({"a.py": function("f", "1"), "new.ipynb": notebook(function("h"))})
    for backend in (engine, None):
        openings.clear()
        assert Ran(backend, "a.py:f", "same.py:1", ".", diff=diff).summary.functions >= 2
        assert openings == {"a.py": 1, "same.py": 1, "new.ipynb": 1}


def test_a_report_reads_its_file_once(engine, openings):
    write({"a.py": "def three():\n    x = 3\n    return x\n"})
    openings.clear()
    _, inspections = trace_file(project_with(engine, model=MODEL), Path("a.py"), None, False, [3])
    assert len(inspections) == 1 and openings == {"a.py": 1}


def test_each_file_has_one_sandbox(engine, monkeypatch):
    made, real = [], job.Sandbox
    monkeypatch.setattr(job, "Sandbox", lambda path, *rest: made.append(path.name) or real(path))
    write({"a.py": function("f") + function("g"), "b.ipynb": notebook(*map(function, "hi"))})
    assert Ran(engine).read == [*"fghi"]
    write({"c.py": STUB + STUB.replace("add", "plus")})
    generate_file(project_with(engine, evidence="trace", max_tokens=8), Path("c.py"), None, False)
    assert made == ["a.py", "b.ipynb", "c.py"]


def test_the_texts_of_a_large_project_wait_outside_memory(monkeypatch):
    monkeypatch.setattr(project_module, "_PLANS_IN_MEMORY", 1000)
    text = function("f") + f'DATA = "{"x" * 200_000}"\n'
    write({f"a{n}.py": text for n in range(20)})
    project = project_with(None)
    with project.plan([parse_place("a0.py")]):
        pass  # so that what is loaded on first use is not counted
    tracemalloc.start()
    try:
        with project.plan([parse_place(".")]) as plans:
            assert [each.file.source == text.encode() for each in plans] == [True] * 20
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 10 * len(text)


def test_a_bad_place_is_refused_before_the_model_is_even_looked_for():
    write({"a.py": function("f"), "b.py": function("g")})
    run = check_paths(project_with(None, model="./nowhere"), ["a.py", "b.py:h"])
    with pytest.raises(FalterError, match="called h"):
        next(run.files())


def test_a_command_on_one_file_takes_only_a_line():
    write({"a.py": "", "b.py:1": ""})
    targets = [split_target(each) for each in ("a.py", "a.py:3", "a.py:3:7", "b.py:1")]
    assert [(str(path), line) for path, line in targets] == [
        *[("a.py", None), ("a.py", 3), ("a.py", 3), ("b.py:1", None)]
    ]
    for each in ("a.py:1-2", "a.py:f"):
        with pytest.raises(FalterError, match=r"as in a\.py:12"):
            split_target(each)
