"""Awkward files just work, with the real 135M model."""

import ast
import stat
from dataclasses import replace

import numpy as np
import pytest

from falter import Falter, FalterError, Settings, targets
from falter.evidence.job import Job
from falter.evidence.writer import writer_for
from falter.models.backend import Monitor
from falter.operations import generate_file
from falter.project.source_file import SourceFile
from falter.report.convert import report_results
from falter.verbs.generate import read_ahead
from falter_anchors.syntax.recovery import parse
from tests.projects import project_with
from tests.servers import MODEL

STUB = 'def add(a, b):\n    """Return the sum of a and b."""\n    pass\n'
METHOD = "class A:\n" + "".join(
    f"    {line}\n" for line in STUB.replace("(a", "(self, a").splitlines()
)


@pytest.fixture
def fill(engine, tmp_path):
    def run(content, line=None, **settings):
        path = tmp_path / "a.py"
        path.write_bytes(content)
        outcome = generate_file(
            project_with(engine, evidence="trace", **settings), path, line, True
        )
        outcome.save()
        return path.read_bytes(), report_results(outcome).files[0].functions

    return run


@pytest.mark.parametrize(
    "content",
    [
        STUB.replace("\n", "\r\n").encode(),
        STUB.encode("utf-8-sig"),
        f"# coding: latin-1\nNAME = 'caf\xe9'\n{STUB}".encode("latin-1"),
        f"# caf\xe9, coding=cp1252\r\n{STUB}".encode("cp1252"),
        METHOD.replace("    ", "\t").encode(),
        f"NOTE = '😀 漢字'\n{STUB}".encode(),
        f"x = 1  # \f \u2028\n\f\n{STUB}\f\n".encode(),
        f"x = (1,\n\n{STUB}\ndef broken(:\n".encode(),
        f"import functools\n\n@functools.cache\nasync {STUB}".encode(),
        (
            METHOD.replace("class A", "def outer()").replace("self, ", "") + "    return add\n"
        ).encode(),
        STUB.rstrip().encode(),
    ],
    ids=[
        "crlf",
        "bom",
        "latin-1",
        "cp1252",
        "tabs",
        "emoji",
        "form feeds",
        "broken",
        "async",
        "nested",
        "no newline",
    ],
)
def test_only_the_placeholder_changes(fill, content):
    result, (function,) = fill(content)
    assert result == content.replace(b"pass", b"return a + b")
    assert function.name == "add"


def test_every_stub_is_filled_and_reported_in_the_final_text(fill):
    result, functions = fill(f"{STUB}\n\n{METHOD}\n\n{STUB.replace('add', 'plus')}".encode())
    nodes = [n for n in ast.walk(ast.parse(result)) if isinstance(n, ast.FunctionDef)]
    assert b"pass" not in result
    assert [(f.start_line, f.end_line) for f in functions] == sorted(
        (n.lineno, n.end_lineno) for n in nodes
    )


def test_one_stub_that_is_too_long_does_not_stop_the_others(fill):
    result, (long, short) = fill(f'def f():\n    """{"word " * 9000}"""\n\n{STUB}'.encode())
    assert long.risk is None and "never cuts the task" in long.skipped
    assert short.risk is not None and b"pass" not in result


def test_a_comment_gets_its_code(fill):
    result, (function,) = fill(b"# A function that returns the square of n\n\nprint(1)\n", 1)
    assert function.name == ast.parse(result).body[0].name
    assert result.endswith(b"\n\nprint(1)\n")


@pytest.mark.parametrize("style", ["chat", "base"])
def test_reasoning_is_in_the_trace_and_not_in_the_file(fill, engine, monkeypatch, style):
    monkeypatch.setattr(engine, "capabilities", replace(engine.capabilities, style=style))
    result, (function,) = fill(STUB.encode(), mode="reasoning")
    assert len(function.reasoning) > 20 and b"Plan" not in result
    assert function.reasoning.splitlines()[1].encode() not in result and function.risk is not None
    # Without its chat template, this small model's code depends on the processor's rounding.
    assert style == "base" or b"a + b" in result


def test_a_model_that_answers_with_a_placeholder_is_asked_again(fill):
    result, _ = fill(b'def nothing():\n    """Do nothing. The body is just pass."""\n', 1)
    assert not isinstance(ast.parse(result).body[0].body[-1], ast.Pass)
    assert len(ast.parse(result).body[0].body) > 1


def test_the_python_api_writes_through_a_link_and_keeps_the_mode(tmp_path):
    real, link = tmp_path / "real.py", tmp_path / "link.py"
    real.write_text(STUB)
    real.chmod(0o751)
    link.symlink_to(real)
    with Falter(Settings(model=MODEL)) as falter:
        report = falter.generate(link, write=True)
        assert real.read_text() == report.files[0].text != STUB
        assert falter.regenerate(link, 3, choose=1).files[0].text != real.read_text()
    assert link.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o751
    assert sorted(each.name for each in tmp_path.iterdir()) == ["link.py", "real.py"]


def test_a_file_that_changed_meanwhile_is_left_alone(tmp_path):
    path = tmp_path / "a.py"
    path.write_text(STUB)
    file = SourceFile.read(path)
    path.write_text("mine = 1\n")
    with pytest.raises(FalterError, match="was changed while"):
        file.write(b"theirs = 1\n")
    assert path.read_text() == "mine = 1\n" and list(tmp_path.iterdir()) == [path]


def test_code_that_the_encoding_cannot_hold_is_not_written(tmp_path):
    path = tmp_path / "a.py"
    path.write_bytes(b"# coding: latin-1\n")
    with pytest.raises(FalterError, match="Convert it to UTF-8"):
        SourceFile.read(path).write("x = '漢'".encode())
    assert path.read_bytes() == b"# coding: latin-1\n"


def test_reading_ahead_leaves_the_next_prompt_in_the_cache(engine):
    syntax = parse(f"{STUB}\n\n{METHOD}".encode())
    task = targets.require_task(syntax, len(syntax.source) - 5)
    prompt = writer_for(job := Job(engine, Settings(), Monitor(), syntax), task).prompt
    tokens = np.array(engine.vocabulary.encode(prompt).tokens)
    engine.forget()
    read_ahead(job, len(STUB))
    assert engine.runner.cached(tokens) == len(tokens)
