"""The study of anchors: its statistics, its data sets, and the whole of it on scripted answers."""

import json
import re

import pytest

from falter.calibration.corpus.labels import passes
from falter.calibration.data import Problem, load_mhpp, load_problems
from falter.calibration.rows import RowFile
from falter.calibration.workers import Workers
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.sandbox.box import Sandbox
from falter.settings import Settings
from falter.studies.anchors.claims import claims
from falter.studies.anchors.gain import measure_gain
from falter.studies.anchors.grid import Design, measure_paper
from falter.studies.anchors.sections import pass_at, relative_degradation
from falter.studies.anchors.timing import measure_time
from falter.studies.shared.added_signal import cases_of, describe_gain, first_answers
from falter.studies.shared.rows import StudyRows
from tests.calibration.conftest import SMALL, write_set
from tests.verbs.stress.swayed import Swayed


def test_the_papers_measures_match_worked_examples():
    assert pass_at(2, [True, False, False, False]) == pytest.approx(0.5)
    assert relative_degradation([1] * 4, [1, 1, 1, 0]).startswith("25%")


def test_bigcodebench_is_judged_by_its_test_cases(tmp_path):
    test = "import unittest\nclass TestCases(unittest.TestCase):\n"
    test += "    def test(self):\n        self.assertEqual(f(), 1)\n"
    row = {"task_id": "B/0", "complete_prompt": 'def f():\n    """One."""\n', "test": test}
    row |= {"canonical_solution": "    return 1\n", "libs": "['json']"}
    write_set(tmp_path, "bigcodebench-stdlib", [row, row | {"libs": ["pandas"]}])
    (problem,) = load_problems("bigcodebench-stdlib", tmp_path)
    with Sandbox() as sandbox:
        assert passes(sandbox, problem, problem.solution.encode())
        assert not passes(sandbox, problem, problem.stub.encode())


def test_mhpp_is_judged_by_its_examples_unless_the_copy_has_tests(tmp_path):
    shown, bare = 'def f(n):\n    """Twice.\n    >>> f(2)\n    4\n    """', 'def f(n):\n    "No."'
    rows = [{"question": shown}, {"question": bare}, {"question": bare, "test": "assert f(1)"}]
    path = tmp_path / "MHPP.jsonl"
    path.write_text("\n".join(json.dumps(row | {"id": n}) for n, row in enumerate(rows)))
    assert [each.tests for each in load_mhpp(path)] == ["assert (f(2)) == 4", "assert f(1)"]
    path.write_text('{"prompt": 1}')
    with pytest.raises(FalterError, match="as MHPP"):
        load_mhpp(path)


def test_the_grid_finds_a_model_that_only_typing_slips_mislead(data, tmp_path, monkeypatch):
    def rule(prompt):
        is_clean = "Return the sum of" in prompt or "Return the product of" in prompt
        return f"c = a« {'+' if 'sum' in prompt else '*'}| %| /| &» b\n    return c" + (
            " + len(str(a))" * (not is_clean)
        )

    model = Swayed(rule)
    monkeypatch.setenv("FALTER_CACHE", str(tmp_path))
    monkeypatch.setattr(BackendHolder, "get", lambda *_: model)
    sets = {"humanevalplus": load_problems("humanevalplus", data)[:2]}
    design = Design(("character", "sentence"), False, 2)
    rows = tmp_path / "rows.jsonl"
    page = measure_paper(StudyRows(Workers(Settings(), Monitor()), rows), sets, design)
    assert "| humanevalplus | none |  | 2/2 = 100.0%" in page and "pass@2" in page
    assert "| character | yes | 0/2 = 0.0% (0.0% to 65.8%) | 100% (100% to 100%) |" in page
    assert "| Perturbed, less clean | -100.0%" in page
    assert "| Failures after lengthening | none to count | 4/4" in page
    assert sum("typing errors" in (each.instruction or "") for each in model.prompts) == 2 * 7

    monkeypatch.setattr(BackendHolder, "get", None)  # the rows are enough
    assert measure_paper(StudyRows(Workers(Settings(), Monitor()), rows), sets, design) == page
    ((sample, found),) = claims(RowFile(rows)).items()
    assert sample.startswith("On 2 problems of humanevalplus, 2 of them solved")
    assert {e.words: e.ours.value for e in found}["Reasoning neither helps nor hurts"] == 0


def test_the_gain_is_measured_on_the_corpus(workers, data):
    answers = first_answers(workers, load_problems("mbppplus", data))
    page = describe_gain("it", cases_of(answers, {e.problem.id: {"it": 0} for e in answers}))
    assert "for 6 of 6 complete first answers to MBPP+, of which 3 are wrong" in page


def test_deformations_add_to_the_risk_where_only_wrong_answers_deform(tmp_path, monkeypatch):
    stub, test = 'def f{}(a):\n    """Return the largest number."""\n', "assert f{}([1, 2]) == 2"
    problems = [
        Problem(str(n), stub.format(n), stub.format(n) + "    return max(a)\n", test.format(n))
        for n in range(20)
    ]

    def rule(prompt):
        if re.search(r"f\d\(", prompt):
            return "return max(a)"
        return "return min(a)" if "Return the largest number." in prompt else "return a[0] + 1"

    monkeypatch.setenv("FALTER_CACHE", str(tmp_path))
    monkeypatch.setattr(BackendHolder, "get", lambda *_: Swayed(rule))
    page = measure_gain(StudyRows(Workers(Settings(), Monitor())), problems, 1)
    assert "for 20 of 20 complete first answers to MBPP+, of which 10 are wrong" in page
    assert "| Deformations | 1.00 " in page


def test_the_time_is_set_against_one_generation(data, engine, monkeypatch):
    monkeypatch.setattr("falter.studies.anchors.timing.load_engine", lambda *_: engine)
    monkeypatch.setattr(engine, "close", lambda: None)
    page = measure_time(
        SMALL.model_copy(update={"evidence": "trace"}),
        load_problems("humaneval", data)[:1],
        Monitor(),
    )
    assert "1 complete HumanEval answers" in page and "| That, with narrowing |" in page
