"""`falter check`, as a user, a hook and a workflow run it."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from falter.cli.app import run
from falter.models import connect
from falter.report.schema import Report
from falter.result import skipped
from tests.models.remote.stand_in import StandIn
from tests.projects import commit, function, git, notebook, project, write  # noqa: F401
from tests.servers import MODEL
from tests.verbs.test_check import FAULTY

ROOT = Path(__file__).parents[2]
BAD, GOOD = function("f", "missing"), function("g")
pytestmark = pytest.mark.usefixtures("project")


@pytest.fixture
def check(engine, monkeypatch, capsys):
    """In this process, so that the model is loaded once."""
    real = connect.open_backend

    def open_backend(settings, monitor):
        is_ours = (settings.model, settings.backend) == (MODEL, "local")
        return engine if is_ours else real(settings, monitor)

    monkeypatch.setattr(connect, "open_backend", open_backend)
    monkeypatch.setattr(engine, "close", lambda: None)

    def call(*words):
        monkeypatch.setattr(sys, "argv", ["falter", "check", "--model", MODEL, *words])
        with pytest.raises(SystemExit) as stop:
            run()
        out, err = capsys.readouterr()
        return SimpleNamespace(status=stop.value.code, out=out, err=err)

    return call


def test_findings_go_to_stdout_and_set_the_status(check):
    write({"a.py": BAD + GOOD, "b.py": b"\0"})
    done = check()
    assert done.status == 1 and "Checking 1 of 2: f in a.py" in done.err
    assert "--> a.py:2:12" in done.out and "def g" not in done.out
    assert "\nskipped b.py: binary\nChecked 2 functions in 1 file: 1 warning." in done.out
    assert [check("--fail-on", e).status for e in ("information", "error", "never")] == [1, 0, 0]
    assert check("a.py:g").status == 0 and "cache" not in check("a.py:g", "--no-cache").out

    report = Report.model_validate_json(check("--format", "json").out)
    assert [each.evidence for each in report.files[0].functions] == ["trace", "trace"]
    assert (report.model, report.files[0].text, len(report.skipped)) == (MODEL, BAD + GOOD, 1)


def test_the_fix_in_sarif_mends_a_planted_fault_and_names_it_from_the_top(check):
    commit({"src/a.py": FAULTY})
    os.chdir("src")
    (run,) = json.loads(check("--format", "sarif", "--sensitivity", "thorough").out)["runs"]
    (change,) = run["results"][0]["fixes"][0]["artifactChanges"]
    (edit,) = change["replacements"]
    region = edit["deletedRegion"]
    line = FAULTY.split("\n")[region["startLine"] - 1]
    before, after = line[: region["startColumn"] - 1], line[region["endColumn"] - 1 :]
    assert (before + edit["insertedContent"]["text"] + after).strip() == "best = x"
    assert change["artifactLocation"]["uri"] == "src/a.py"


def test_the_baseline_at_the_top_applies_in_any_folder(check):
    commit({"src/a.py": BAD})
    os.chdir("src")
    assert check("--update-baseline").status == 0 and Path("../.falter-baseline").exists()
    assert (done := check()).status == 0 and "The baseline hides 1." in done.out
    assert check("--baseline", "none").status == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["a.py", "no\n::error::x.py"], "Cannot read no\ufffd::error::x.py"),
        (["a.py", "a.py:9"], "has no line 9"),
        (["--diff", "HEAD"], "not in a git repository"),
        (["--baseline", "nowhere"], "There is no baseline"),
        (["--model", "./nowhere"], "There is no model"),
        (["--ray", "auto", "--evidence", "execution"], "Leave out --ray"),
    ],
)
def test_bad_input_is_one_error_and_no_result(check, words, message):
    write({"a.py": BAD})
    done = check("--format", "json", *words)
    assert (done.status, done.out) == (2, "") and message in done.err.splitlines()[-1]


def test_a_server_that_cannot_score_text_is_one_error(check):
    write({"a.py": BAD + GOOD})
    with closing(StandIn("llamacpp")) as server:
        done = check("--backend", "llamacpp", "--url", server.url, "--model", "tiny")
    assert (done.status, done.out, done.err.count("cannot score text")) == (2, "", 1)


def test_the_hook_and_the_workflow_run_as_written(check):
    commit({"old.py": BAD})
    git("update-ref", "refs/remotes/origin/main", "HEAD")
    commit({"--new.py": BAD})
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    done = check(*hook["entry"].split()[2:], *hook["args"], "--new.py")
    assert done.status == 1 and "--> --new.py:2:12" in done.out

    workflow = yaml.safe_load((ROOT / "examples/github-workflow.yml").read_text())
    (step,) = (each for each in workflow["jobs"]["check"]["steps"] if each.get("name") == "Check")
    done = check(*shlex.split(step["run"].replace("$BASE", "main").replace("$MODEL", MODEL))[2:])
    assert done.status == 1
    assert re.findall(r"^::warning .*file=(.*?),", done.out, re.MULTILINE) == ["--new.py"]


def test_an_unchanged_project_needs_neither_the_model_nor_its_libraries(check):
    write({"a.py": BAD, "pyproject.toml": '[tool.falter]\nsensitivity = "quiet"\n'})
    check()
    command = [sys.executable, "-X", "importtime", "-m", "falter", "check", "--model", MODEL]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 1 and "(1 from the cache)" in done.stdout and "typer" in imported
    assert not imported & {"torch", "numba", "transformers", "scipy", "falter.verbs"}
    write({"pyproject.toml": ""})
    assert "from the cache" not in check().out


def test_broken_code_is_an_error_in_every_format_and_a_notebook_names_its_cell(check):
    write({"a.py": "x = = 1\n", "b.ipynb": (saved := notebook("## Title", "x = 1\ny = = 2"))})
    line = next(n for n, each in enumerate(saved.split("\n"), 1) if "= = 2" in each)
    text, as_json, sarif, github = (
        check("--format", each) for each in ("text", "json", "sarif", "github")
    )
    assert {each.status for each in (text, as_json, sarif, github)} == {1}
    assert "--> a.py:1:1" in text.out and "--> b.ipynb:cell 2:2:1" in text.out
    assert "in 2 files: 2 errors." in text.out
    plain, cell = Report.model_validate_json(as_json.out).files
    assert plain.functions[0].findings[0].severity == "error" and cell.cell.number == 2
    results = json.loads(sarif.out)["runs"][0]["results"]
    regions = [each["locations"][0]["physicalLocation"]["region"] for each in results]
    assert [each["startLine"] for each in regions] == [1, line]
    assert results[1]["message"]["text"].startswith("Cell 2, line 2: ")
    places = re.findall(r"^::error .*file=(.*?),line=(\d+)", github.out, re.MULTILINE)
    assert places == [("a.py", "1"), ("b.ipynb", str(line))]


def test_what_could_not_be_read_never_passes_in_silence(check, monkeypatch):
    def failing(job, function):
        if function.name == "g":
            raise RecursionError("too deep")
        yield skipped(function.name, function.span, "Not read.")

    write({"a.py": GOOD, "b.py": b"\0"})
    assert (named := check("b.py")).status == 2 and "b.py (binary)" in named.err
    monkeypatch.setattr("falter.verbs.check.check", failing)
    done = check("--format", "github", "--fail-on", "never")
    assert done.status == 2 and "incomplete" in done.err
    assert re.findall(r"^::notice .*file=(\w+)", done.out, re.MULTILINE) == ["a", "b"]
    assert not Report.model_validate_json(check("--format", "json").out).complete
