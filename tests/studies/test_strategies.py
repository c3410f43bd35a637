import json
import re

import pytest
from typer.testing import CliRunner

from falter.calibration.data import load_problems
from falter.cli.app import app
from falter.errors import FalterError
from falter.evidence.strategies.solving import Solution
from falter.studies.shared.pairs import QuestionPair
from falter.studies.shared.questions import DatasetQuestion
from falter.studies.shared.rows import StudyRows
from falter.studies.strategies.claims import claims
from falter.studies.strategies.opinions import measure_opinions
from falter.studies.strategies.robustness import measure_robustness
from tests.servers import MODEL


def test_drops_and_breaks_are_counted_by_pair(workers, tmp_path, monkeypatch):
    def question(text, answer):
        return DatasetQuestion(text, "gsm8k", text, answer)

    pairs = [
        QuestionPair("numbers", question(f"o{n}", "1"), question(f"v{n}", "2"), 2) for n in range(4)
    ]

    def said(originals, variants):
        texts = [f"{kind}{n}" for kind in "ov" for n in range(4)]
        answers = [each.strip("-") for each in originals + variants]
        return {t: Solution(a, "", "", 1) for t, a in zip(texts, answers, strict=True)}

    found = {"cot": said("1110", "21-2"), "pal": said("1100", "2200"), "sbsc": said("1111", "0000")}
    monkeypatch.setattr("falter.studies.strategies.robustness.solutions_to", lambda *_: found)
    rows = StudyRows(workers, tmp_path / "rows.jsonl")
    measure_robustness(rows, ["sbsc"], pairs)
    page = measure_robustness(rows, ["cot", "pal"], pairs)
    own = claims(rows.file)["On 4 pairs of word problems"]
    assert [each.ours.value for each in own] == [0.5, 0, 1, -0.5, 0.5]
    assert re.search(r"Drop, in points \| 25.0 .*\| 0.0 \(0.0 to 0.0\) \| CoT 1.3", page)
    assert re.search(r"then wrong \| 2/4 .*\| 0/4 ", page)
    assert "| Wrong, then right | 1/4 " in page and "| No answer | 1/8 " in page
    assert "| Broke | CoT, PAL | 2, 0 | 0.500 | 0.500 |" in page


def test_opinions_are_held_against_the_reference_and_the_code(workers, data, monkeypatch):
    """The model writes `a + b` for both, which is wrong for `plus`."""

    def opinions(rows, strategies, topic, questions):
        truth = {"add": lambda a, b: a + b, "plus": lambda a, b: a - b}
        values = {e: eval(re.search("what does (.*) return", e)[1], truth) for e in questions}
        return {
            strategy: {e: Solution(str(value + error), "", "", 1) for e, value in values.items()}
            for strategy, error in (("direct", 0), ("cot", 1000))
        }

    monkeypatch.setattr("falter.studies.strategies.opinions.solutions_to", opinions)
    problems = [e for e in load_problems("mbppplus", data) if re.match("def (add|plus)", e.stub)]
    page = measure_opinions(StudyRows(workers), ["direct", "cot"], problems)
    assert re.search(r"match the reference solution \| 4/4 .*\| 0/4 ", page)
    assert re.search(r"Correct first answers that it disputes \| 0/1 .*\| 1/1 ", page)
    assert re.search(r"first answers: disagreement alone \| 1.000 .*\| 0.500 ", page)


def test_the_command_reads_a_users_file_and_resumes(workers, tmp_path, monkeypatch):
    row = {"original_question": "What is 2 + 2?", "original_answer": "#### 4"}
    row |= {"question": "What is 1 + 1?", "answer": "#### 77"}
    (path := tmp_path / "own.jsonl").write_text(json.dumps(row))
    words = ["study", "strategies", "--file", str(path), "--strategy", "direct", "--model", MODEL]
    page = CliRunner().invoke(app, words, catch_exceptions=False).stdout
    assert "1 pairs from GSM-Symbolic" in page and "then wrong | 1/1 " in page
    monkeypatch.setattr("falter.studies.strategies.answers.solve", None)
    assert CliRunner().invoke(app, words, catch_exceptions=False).stdout == page
    path.write_text("")
    with pytest.raises(FalterError, match="no pair"):
        CliRunner().invoke(app, words, catch_exceptions=False)
