"""Reading, with the real model and the shipped profile."""

from dataclasses import replace

import pytest

from falter import targets
from falter.errors import FalterError
from falter.models.backend import Monitor
from falter.settings import Settings
from falter.targets import functions_in
from falter.verbs.check import check, finish_line
from falter_anchors.syntax.recovery import parse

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


@pytest.fixture
def checked(engine):
    def run(source, monitor=None, name="a.py", **chosen):
        syntax = parse(source.encode(), targets.language_of(name))
        settings, function = Settings(**chosen).for_reading(), functions_in(syntax)[0]
        return check(engine, settings, monitor or Monitor(), syntax, function)

    return run


def fixed(source, fix):
    return (source.encode()[: fix.span.start] + fix.text + source.encode()[fix.span.end :]).decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_fault_is_found_and_its_fix_restores_the_code(checked, newline):
    sound, faulty = (each.replace("\n", newline) for each in (SOUND, FAULTY))
    good, bad = checked(sound), checked(faulty)
    assert good.assessment.findings == () and good.assessment.risk < bad.assessment.risk
    assert bad.edit.apply(faulty.encode()) == faulty.encode()
    assert (bad.assessment.tier, bad.calibrated) == ("trace", True)
    (finding,) = bad.assessment.findings
    assert finding.code == "unexpected-code" and fixed(faulty, finding.fixes[0]) == sound


def test_each_tier_is_heard_of_and_the_examples_confirm_the_fix(checked):
    class Listener(Monitor):
        def assessed(self, written):
            tiers.append(written.assessment.tier)

    tiers, faulty = [], SOUND.replace(" > ", " < ")
    (finding,) = checked(faulty, Listener(), evidence="execution").assessment.findings
    assert tiers == ["trace", "agreement"] and finding.code == "failed-example"
    assert finding.span.of(faulty.encode()) == b"x < best"
    assert fixed(faulty, finding.fixes[0]) == SOUND


def test_the_quick_fix_finishes_the_line(engine):
    syntax = parse(FAULTY.encode())
    edit = finish_line(engine, Settings(), Monitor(), syntax, FAULTY.index("best = xs\n"))
    assert edit.apply(FAULTY.encode()).decode() == SOUND


def test_another_language_is_read_but_not_run_or_called_calibrated(checked):
    source = "// The sum.\nconst add = (a, b) => {\n  const sum = a + b\n  return summ\n}\n"
    written = checked(source, name="a.js", evidence="execution")
    assert max(written.assessment.lines, key=written.assessment.lines.get) == 3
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
    assert "ö" in fix.text.decode()


def test_a_function_longer_than_the_window_is_skipped(checked):
    assert "has room for" in checked("def f(a):\n" + "    a += 1\n" * 2000).reason


def test_a_server_that_cannot_score_is_a_clear_error(checked, engine, monkeypatch):
    monkeypatch.setattr(engine, "capabilities", replace(engine.capabilities, scores_text=False))
    with pytest.raises(FalterError, match=r"cannot score text.*--backend local"):
        checked(SOUND)
