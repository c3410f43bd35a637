"""What the tests cannot tell apart, with real tests in the sandbox and a scripted model."""

import subprocess
from pathlib import Path

import pytest

from falter.errors import FalterError
from falter.profiles.file import write_profile
from falter.project.answers import save_answers
from falter.result import final
from falter.targets import functions_in
from falter.verbs.check import check
from falter.verbs.generate import generate
from falter_anchors.findings.finding import plain
from tests.evidence.shop import Scripted, job_in, shop, task_in
from tests.scripted_reading import ALERT

pytestmark = pytest.mark.usefixtures("active_environment")

WEAK = """import shop


def test_fee():
    assert shop.fee(3) == 0
    assert shop.fee(30) == 500
"""
WRITTEN, EXPECTED = "return 0 if days < 7 else 500", "return 0 if days «<=|<» 7 else 500"


def checked(path, expected, name="fee"):
    write_profile(ALERT, profile := path.parent.parent / "alert.json")
    with job_in(path, Scripted(expected), profile=str(profile)) as job:
        (function,) = (each for each in functions_in(job.syntax) if each.name == name)
        return final(check(job, function)).assessment


def passes(folder, environment):
    command = [f"{environment}/bin/python", "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout.split("\n")[
        -2
    ]


@pytest.mark.parametrize(("answer", "code", "value"), [(0, "< 7", 500), (1, "<= 7", 0)])
def test_either_answer_leaves_a_test_that_passes(tmp_path, with_pytest, answer, code, value):
    path = shop(tmp_path, WEAK, fee=WRITTEN)
    (finding,) = checked(path, EXPECTED).findings
    assert (finding.code, finding.severity) == ("open-question", "information")
    assert finding.message == (
        "No test decides this. `fee(7)` gives `500`, and with `days <= 7` it gives `0`. "
        "Which is right?"
    )
    assert [plain(each.title) for each in finding.fixes] == [
        "It gives `500`: keep the code, and add a test",
        "It gives `0`: change to `days <= 7`, and add a test",
    ]
    list(save_answers(path, path.read_bytes(), [finding.fixes[answer]]))
    assert f"days {code} else" in path.read_text()
    assert f"    assert fee(7) == {value}\n" in (tmp_path / "test_shop.py").read_text()
    assert passes(tmp_path, with_pytest).startswith("2 passed")
    assert not checked(path, EXPECTED).findings


def test_an_answer_changes_nothing_if_its_test_has_lost_its_place(tmp_path):
    path = shop(tmp_path, WEAK, fee=WRITTEN)
    (finding,), source = checked(path, EXPECTED).findings, path.read_bytes()
    (tmp_path / "test_shop.py").write_text("")
    with pytest.raises(FalterError, match="no longer has test_fee"):
        list(save_answers(path, source, [finding.fixes[1]]))
    assert path.read_bytes() == source


def test_a_lead_that_a_test_rules_out_is_listed_as_withdrawn(tmp_path):
    path = shop(tmp_path, WEAK + "    assert shop.fee(7) == 500\n", fee=WRITTEN)
    assessment = checked(path, EXPECTED)
    (gone,) = assessment.withdrawn
    assert not assessment.findings and "`days <= 7`" in gone.message
    assert gone.reason == "its version fails `test_fee`"


def test_a_version_that_crashes_is_neither_asked_about_nor_offered(tmp_path):
    path = shop(tmp_path, WEAK, fee="return 500 if days * 1 > 7 else 0")
    (finding,) = checked(path, "return 500 if days * 1 > 7 else 0«//|§»days").findings
    assert finding.code == "unexpected-code" and not finding.fixes


def in_a_file(tmp_path, source):
    (path := Path(tmp_path, "a.py")).write_text(source)
    return path


TOTALS = '''def totals(sales: list[tuple[str, int]]) -> dict[str, int]:
    """The sum for each name."""
    found = dict.fromkeys([name for name, _ in sales], 0)
    for name, amount in sales:
        found[name] = amount
    return found
'''


def test_a_repeated_key_is_tried_and_the_answer_is_a_doctest(tmp_path):
    path = in_a_file(tmp_path, TOTALS)
    expected = TOTALS.split('"""\n    ')[-1].replace("] =", "] «+=|§»").rstrip()
    (finding,) = checked(path, expected, "totals").findings
    assert finding.code == "open-question" and "`found[name] += amount`" in finding.message
    fixed = finding.fixes[1].edit.apply(TOTALS.encode()).decode()
    assert ">>> totals([(" in fixed and "+= amount" in fixed


def test_a_lead_stays_where_no_call_reached_the_case(tmp_path):
    source = "def f(n: int):\n    return hash(str(n)) == 1 and n < 0\n"
    assessment = checked(in_a_file(tmp_path, source), "return hash(str(n)) == 1 and n «>|§» 0", "f")
    assert [each.code for each in assessment.findings] == ["unexpected-code"]


def test_a_lead_goes_where_the_versions_take_other_paths_and_agree(tmp_path):
    body = "if a < b:\n        return b\n    return a"
    path = in_a_file(tmp_path, f"def f(a: int, b: int):\n    {body}\n")
    assessment = checked(path, body.replace("<", "«<=|§»"), "f")
    assert not assessment.findings and "another path" in assessment.withdrawn[0].reason


def test_written_code_gets_the_same_question(tmp_path):
    path = shop(tmp_path, WEAK, fee="...")
    with job_in(path, Scripted(EXPECTED)) as job:
        findings = final(generate(job, task_in(job, "fee"))).assessment.findings
    (question,) = (each for each in findings if each.code == "open-question")
    assert "`fee(7)` gives `0`, and with `days < 7` it gives `500`" in question.message


def test_a_silenced_lead_does_not_come_back_as_a_question(tmp_path):
    path = shop(tmp_path, WEAK, fee=WRITTEN + "  # falter: ignore[unexpected-code]")
    assert not checked(path, EXPECTED + "  # falter: ignore[unexpected-code]").findings
