import ast
from types import SimpleNamespace

import pytest

from falter.calibration.reading import real
from falter.calibration.reading.faults import planted
from falter.calibration.reading.fitting import describe, fit_reading, read_rows
from falter.calibration.reading.readings import PrefixReuse, read_specimens
from falter.calibration.reading.specimens import Specimen, Version
from falter.errors import FalterError
from falter.models.backend import Monitor, Prompt
from falter.profiles.file import read_profile, write_profile
from falter.settings import Settings
from falter.targets import functions_in
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.draft import given_draft
from falter_anchors.trace.surprises import find_surprises
from tests.projects import commit, git, project  # noqa: F401
from tests.scripted_reading import ALERT

SOUND = b"""def f(xs, n):
    if xs and n > 0:
        n += abs(xs[n])
        xs.pop()
    return round(n, 2)
"""


def test_every_kind_of_fault_is_planted_once_and_parses():
    syntax = parse(SOUND)
    task = body_task(syntax, functions_in(syntax)[0])
    faulty = list(planted(given_draft(task, task.span.of(SOUND)), "seed"))
    assert SOUND not in faulty and all(ast.parse(each) for each in faulty)
    for old, new in [
        (b"n > 0", b"n >= 0"),
        (b"xs and n > 0", b"xs"),
        (b"abs(xs[n])", b"xs[n]"),
        (b"xs[n]", b"xs[n + 1]"),
        (b"        xs.pop()\n", b""),
        (b"round(n,", b"round(xs,"),
        (b"(n, 2)", b"(n)"),
        (SOUND[SOUND.index(b"    if") : SOUND.index(b"    return")], b""),
    ]:
        assert SOUND.replace(old, new) in faulty


def test_a_missing_line_is_blamed_on_both_neighbours():
    sound = Version(SOUND, 0)
    assert sound.with_fault(SOUND.replace(b"        xs.pop()\n", b"")).faulty_rows == {2, 3}
    assert sound.with_fault(SOUND.replace(b"> 0", b"< 0")).faulty_rows == {1}


def test_a_twin_that_is_read_from_the_parting_has_the_same_trace(engine):
    prompt, quiet, backend = Prompt("def f(a, b):\n    "), Monitor(), PrefixReuse(engine)
    backend.score(prompt, "total = a + b\n    return total * a\n", quiet)
    twin = "total = a + b\n    return total * b\n"
    short, whole = backend.score(prompt, twin, quiet), engine.score(prompt, twin, quiet)
    assert short.overlap == whole.overlap and short.text == whole.text
    assert [each.chosen.logprob for each in short.steps] == pytest.approx(
        [each.chosen.logprob for each in whole.steps], abs=1e-4
    )


def test_a_fit_on_planted_faults_finds_them(workers, tmp_path):
    def specimen(name, sign, wrong):
        text = (
            f'def {name}(a, b):\n    """The {name} of a and b."""\n    c = a {{}} b\n    return c\n'
        )
        sound = Version(text.format(sign).encode(), 0)
        return Specimen(name, (sound, sound.with_fault(text.format(wrong).encode())))

    pairs = [
        ("sum", "+", "%"),
        ("product", "*", "-"),
        ("difference", "-", "&"),
        ("ratio", "/", "^"),
    ]
    found = read_rows(workers, "recent code", "tiny", [specimen(*e) for e in pairs])
    rows = [row for _, own in found for row in own]
    # A stored trace rounds its numbers, and each swap must still find its surprise.
    for _, reads in read_specimens(workers, "tiny", [specimen(*e) for e in pairs]):
        reading = reads[1].traced.reading
        surprises = {*find_surprises(reads[1].draft, reading.again)}
        assert surprises >= {each.surprise for each in reading.swaps} != set()
    write_profile(fit_reading(rows, ALERT.subject, "four"), tmp_path / "p.json")
    page = describe(read_profile(tmp_path / "p.json"), rows)
    assert "| Faults planted in recent code | 4/4 = 100.0% (51.0% to 100.0%) | 50.0% " in page


def test_a_real_bug_is_read_from_its_clone_among_the_modules_of_its_day(project, monkeypatch):  # noqa: F811
    buggy = "from limits import MOST\n\n\ndef f(n):\n    n += 1\n    return n < MOST\n"
    commit({"limits.py": "MOST = 3\n", "a.py": buggy})
    commit({"limits.py": "MOST = 4\n", "a.py": "\n" + buggy.replace("<", "<=")})
    row = {"source": project.name, "path": "a.py", "function": "f", "split": "fit"}
    row |= {"with_test": True, "start_line": 4, "end_line": 6, "bug_lines": [6]}
    row["commit"], row["buggy_blob"] = git("rev-parse", "HEAD", "HEAD^:a.py").split()
    monkeypatch.setattr(real, "read_rows", lambda *unused: [row])
    (specimen,) = real.real_bugs("fit", 5, project.parent)
    first, fixed = specimen.versions
    assert (first.faulty_rows, fixed.is_faulty) == ({5}, False) and b"<=" in fixed.source
    with specimen.job(SimpleNamespace(settings=Settings(), backend=None)) as job:
        assert "MOST = 3" in job.declared(specimen.function_of(first)[1])
    with pytest.raises(FalterError, match="no clone of"):
        real.real_bugs("fit", 5, project / "nowhere")
