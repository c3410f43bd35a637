"""`calibrate` and the studies, as a user runs them, on small sets of the test's own."""

import json
import os
import re
import subprocess

import pytest

from falter.errors import FalterError
from falter.studies.instability.runs import question_runs, row_of
from falter.studies.instability.sections import RunMeasures, describe_runs
from falter.studies.shared.questions import load_questions
from falter.studies.shared.rows import StudyRows
from tests.calibration.conftest import SMALL, TASKS, write_set
from tests.calibration.projects.shop import read, write
from tests.scripted import trace
from tests.servers import MODEL, program


@pytest.fixture
def falter(data, study_cache, tmp_path):
    def run(*words):
        env = os.environ | {"FALTER_CACHE": str(study_cache), "FALTER_DATA": str(tmp_path)}
        flags = ["--model", MODEL, "--max-tokens", str(SMALL.max_tokens)]
        flags += [] if {"generate", "projects", "context"} & set(words) else ["--data", data]
        flags += ["--seed", "1"]  # a corpus of its own, which no earlier test has built
        done = subprocess.run(
            [program("falter"), *words, *flags], env=env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done

    return run


def test_calibrate_makes_the_profile_that_reliability_then_measures(falter, tmp_path):
    done = falter("calibrate")
    assert re.search(r"Solving mbppplus: \d of 6, about \d+ s left", done.stderr)
    assert "| First answers that pass, of the rest | 3/6" in done.stdout
    (path,) = tmp_path.glob("profiles/*.json")
    assert len(json.loads(path.read_text())["probes"]["line"]["weights"]) == 576

    page = falter("study", "reliability", "--plot", tmp_path / "curves.png").stdout
    assert "fitted on 6 problems" in page and "6 first answers, of which 3 are wrong" in page
    assert "| trace | fitted again, without anchors |" in page and "| S alone | baseline |" in page
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    page = falter("study", "instability", "--set", "humanevalplus").stdout
    assert "| Right answers | 3/6 " in page


def test_a_profile_from_the_users_project_serves_there_and_changes_no_file(
    falter, tmp_path, with_pytest
):
    code = "".join(
        f'def {name}(a, b):\n    """{words}"""\n    c = {result}\n    return c\n\n\n'
        for name, words, result in TASKS
    )
    tests = "from sums import *\n" + "".join(
        f"def test_{a}_{name}(): assert {name}({a}, {b}) == {eval(result, {'a': a, 'b': b})}\n"
        for name, _, result in TASKS
        for a, b in ((7, 3), (9, 4))
    )
    files = {"pyproject.toml": "", "sums.py": code, "test_sums.py": tests}
    folder = write(tmp_path / "sums", files)
    before = read(folder)
    page = falter("calibrate", "--project", folder, "--interpreter", with_pytest).stdout
    assert "6 functions of 1 project" in page and read(folder) == before

    (folder / "sums.py").write_text(code.replace("    c = a + b\n    return c\n", "", 1))
    (stored,) = tmp_path.glob("profiles/*.json")
    assert json.loads(stored.read_text())["subject"]["activity"] == "project"
    report = json.loads(falter("generate", f"{folder}/sums.py:1", "--format", "json").stdout)
    assert report["calibrated"]


def test_the_study_of_projects_runs_every_part_on_a_real_package(falter, tmp_path):
    rows = tmp_path / "rows.jsonl"
    words = ["study", "projects", "--split", "fit", "--tasks", "1", "--repair-tokens", "150"]
    page = falter(*words, "--rows", rows).stdout
    assert re.findall("(?m)^## (.*)", page) == ["Writing", "Warnings", "Healing", "Time"]
    assert "pass on the true body: 1/1" in page
    row = {e["part"]: e["row"] for e in map(json.loads, rows.read_text().splitlines()[1:])}
    assert row["default"]["passes"] == row["healing-150"]["first"]["shown"] is False
    assert 0 < row["healing-150"]["further_tokens"] <= 150
    assert falter(*words, "--rows", rows).stdout == page  # the times too, so nothing ran again


def test_context_is_scored_on_some_tasks_and_counted_on_the_rest(falter, tmp_path):
    rows = tmp_path / "rows.jsonl"
    sizes = ["--tasks", "2", "--scored", "1", "--context-tokens", "300"]
    assert "paired over 1 tasks" in falter("study", "context", *sizes, "--rows", rows).stdout
    row = {e["part"]: e["row"] for e in map(json.loads, rows.read_text().splitlines()[1:])}
    assert row["context-scored"]["default"]["likelihood"] < 0
    assert row["context-shown"]["default"]["likelihood"] is None


def test_instability_tells_runs_with_a_late_spike_from_steady_ones():
    steady, shaky = (trace(text).steps for text in ("a b c d e f g h i", "a b c d« e| x| y» f"))
    runs = [row_of(str(n), shaky if n % 2 else steady, False, bool(n % 2)) for n in range(10)]
    runs.append(row_of("cut off", steady, False, True, is_cut_off=True))
    page = describe_runs(runs)
    assert RunMeasures(runs).early_lead.value == 1
    assert "| AUC of S | 1.00 (1.00 to 1.00) | 0.66 to 0.74" in page
    assert "| Accuracy, peak after 0.5 | 0/5 = " in page
    assert "| Accuracy in fifth 1 by S | 2/2 = " in page


def test_gsm8k_is_answered_greedily_and_by_sampling(workers, tmp_path):
    write_set(tmp_path, "gsm8k-test", [{"question": "What is 2 + 2?", "answer": "So\n#### 1,234"}])
    (question,) = load_questions("gsm8k", tmp_path, None, 5)
    assert question.is_answered_by("3 apples cost $1,234.00.") and not question.is_answered_by(
        "1234, 5"
    )
    runs = question_runs(StudyRows(workers), [question])
    assert [(each.is_sampled, each.is_wrong) for each in runs] == [(False, True), (True, True)]


@pytest.mark.parametrize(
    ("name", "row", "right", "wrong"),
    [
        (
            "hotpotqa",
            {"question": "Where?", "answer": "the Alps", "supporting_facts": [["T", 0]]}
            | {"context": [["T", ["Needed."]], ["U", ["Noise."]]]},
            "Not in Rome. Answer: Alps.",
            "Not the Alps. Answer: Rome",
        ),
        (
            "reclor",
            {"context": "Needed.", "question": "Which?", "answers": list("wxyz"), "label": 2},
            "A guess: the answer is C.",
            "B",
        ),
    ],
)
def test_a_users_own_copy_is_read_and_marked(tmp_path, name, row, right, wrong):
    (path := tmp_path / "own.json").write_text(json.dumps([row]))
    (question,) = load_questions(name, None, path, 5)
    assert "Needed." in question.text and "Noise." not in question.text
    assert question.is_answered_by(right) and not question.is_answered_by(wrong)
    path.write_text(json.dumps([{"question": "No answer"}]))
    with pytest.raises(FalterError, match=r"Cannot read .*own\.json"):
        load_questions(name, None, path, 5)
