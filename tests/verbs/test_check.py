"""Reading, with the real model and the shipped profile."""

from dataclasses import replace

import pytest

from falter.errors import FalterError
from falter.targets import functions_in
from falter.verbs.check import check, finish_line
from tests.jobs import job_on

SOUND = '''def largest(xs):
    """Return the largest number in xs.

    >>> largest([1, 5, 2])
    5
    >>> largest([3, -1])
    3
    """
    best = xs[0]
    for x in xs:
        if x > best:
            best = x
    return best
'''
FAULTY = SOUND.replace("best = x\n", "best = xs\n")


def each_tier(engine, source, **options):
    with job_on(source, engine, **options) as job:
        return list(check(job, functions_in(job.syntax)[0]))


@pytest.fixture
def checked(engine):
    return lambda source, **options: each_tier(engine, source, **options)[-1]


def fixed(source, fix):
    return fix.edit.apply(source.encode()).decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_fault_is_found_and_its_fix_restores_the_code(checked, newline):
    sound, faulty = (each.replace("\n", newline) for each in (SOUND, FAULTY))
    good, bad = checked(sound), checked(faulty)
    assert good.assessment.findings == () and good.assessment.risk < bad.assessment.risk
    assert bad.edit.apply(faulty.encode()) == faulty.encode()
    assert (bad.assessment.tier, bad.calibrated) == ("trace", False)
    (finding,) = bad.assessment.findings
    assert finding.code == "unexpected-code" and fixed(faulty, finding.fixes[0]) == sound


def test_each_tier_has_a_result_and_the_examples_confirm_the_fix(engine):
    faulty = SOUND.replace(" > ", " < ")
    results = each_tier(engine, faulty, evidence="execution")
    tiers = [(each.assessment.tier, each.is_final) for each in results]
    assert tiers == [("trace", False), ("agreement", False), ("execution", True)]
    (finding,) = results[-1].assessment.findings
    assert finding.code == "failed-example"
    assert finding.span.of(faulty.encode()) == b"x < best"
    assert fixed(faulty, finding.fixes[0]) == SOUND


def test_the_quick_fix_finishes_the_line(engine):
    (result,) = finish_line(job_on(FAULTY, engine), FAULTY.index("best = xs\n"))
    assert result.edit.apply(FAULTY.encode()).decode() == SOUND


def test_another_language_is_read_but_not_run_or_called_calibrated(checked):
    source = "// The sum.\nconst add = (a, b) => {\n  const sum = a + b\n  return summ\n}\n"
    written = checked(source, name="a.js", evidence="execution")
    riskiest = max(written.assessment.lines, key=lambda each: each.risk)
    assert riskiest.span.of(source.encode()).strip() == b"return summ"
    assert not written.calibrated and "this is JavaScript" in written.assessment.not_run


@pytest.mark.parametrize("line", ["return (a +* a)", "if a:\n    return 1", "g(a=1, 2)", "break"])
def test_a_syntax_error_is_a_finding(checked, line):
    (finding,) = checked(f"def f(a):\n    a += 1\n    {line}\n").assessment.findings
    assert finding.code == "syntax-error"


@pytest.mark.parametrize("line", ['return f"{a["k"]}"', "type Pair = tuple[a, a]"])
def test_syntax_that_is_newer_than_the_interpreter_is_read(checked, line):
    findings = checked(f"def f(a):\n    {line}\n").assessment.findings
    assert {each.code for each in findings} <= {"unexpected-code"}


def test_a_fix_never_splits_a_character(checked):
    source = 'def f(ä, ö):\n    """\n    >>> f(1, 2)\n    4\n    >>> f(1, 3)\n    6\n    """\n'
    written = checked(f"{source}    return 2 * ä\n", evidence="execution")
    (fix,) = written.assessment.findings[0].fixes
    assert "ö" in fix.edit.text.decode()


def test_a_function_longer_than_the_window_is_skipped(checked):
    assert "has room for" in checked("def f(a):\n" + "    a += 1\n" * 2000).skipped


def test_a_server_that_cannot_score_is_a_clear_error(checked, engine, monkeypatch):
    monkeypatch.setattr(engine, "capabilities", replace(engine.capabilities, scores_text=False))
    with pytest.raises(FalterError, match=r"cannot score text.*--backend local"):
        checked(SOUND)
