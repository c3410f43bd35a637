import ast
import json

import pytest

from falter.calibration.corpus.archive import pack_traces
from falter.calibration.reading.faults import planted
from falter.calibration.reading.fitting import fit_reading, rows_of
from falter.calibration.reading.readings import PrefixReuse, _unpack, read_specimens
from falter.calibration.reading.sources import Specimen
from falter.models.backend import Monitor, Prompt
from falter.profiles.file import read_profile, write_profile
from falter.studies.check.figures import Assessor, describe_faults, describe_mature
from falter.targets import functions_in
from falter_anchors.syntax.recovery import parse
from falter_anchors.syntax.task import body_task
from falter_anchors.trace.draft import given_draft
from tests.scripted_reading import ALERT

SOUND = b"""def f(xs, n):
    if xs and n > 0:
        n += abs(xs[n])
        xs.pop()
    return n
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
        (b"return n", b"return xs"),
    ]:
        assert SOUND.replace(old, new) in faulty


def test_a_missing_line_is_blamed_on_both_neighbours():
    specimen = Specimen("f", ".py", 0, SOUND, ())
    assert specimen.faulty_rows(SOUND.replace(b"        xs.pop()\n", b"")) == {2, 3}
    assert specimen.faulty_rows(SOUND.replace(b"> 0", b"< 0")) == {1}
    assert specimen.faulty_rows(SOUND) == set()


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
        return Specimen(name, ".py", 0, text.format(sign).encode(), (text.format(wrong).encode(),))

    pairs = [
        ("sum", "+", "%"),
        ("product", "*", "-"),
        ("difference", "-", "&"),
        ("ratio", "/", "^"),
    ]
    reads = read_specimens(workers, "tiny", [specimen(*each) for each in pairs])
    write_profile(fit_reading(rows_of(reads), ALERT.subject, "four"), tmp_path / "p.json")
    assessor = Assessor(read_profile(tmp_path / "p.json"), "balanced")
    page = describe_faults(assessor, reads)
    assert "| Falter | 4/4 = " in page and "| A random line | 50.0% " in page
    assert "| 4 | 16 | " in describe_mature(assessor, reads)


def test_a_stored_swap_with_a_span_and_a_text_of_its_own_is_read():
    swap = {"span": [4, 7], "text": "ICU=", "row": 1, "surprise": None}
    record = {"version": 1, "tiers": {0: [{"reading": {"swaps": [swap]}, "trial": None}]}}
    stored, _ = _unpack(json.dumps(record).encode() + b"\n" + pack_traces({}))
    assert stored.tiers[0][0].reading.swaps[0].edit == ((4, 7), b" %")
