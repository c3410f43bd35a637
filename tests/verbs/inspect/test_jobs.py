"""Both questions, as a user asks them of the real model."""

import io
import json
import re
import subprocess
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from rich.console import Console

from falter.errors import FalterError
from falter.evidence.job import Job
from falter.models.backend import Monitor
from falter.models.files import DEFAULT_MODEL
from falter.models.local.inspector import Inspector
from falter.models.local.int8.program import Kind
from falter.operations import inspect_file
from falter.report.inspection import InspectionReport, print_inspection
from falter.settings import Settings
from falter.verbs.inspect import probes
from falter.verbs.inspect.brewing import Asker
from falter.verbs.inspect.flip import explain_flip
from falter.verbs.inspect.perturbation import Goal, amplification
from falter.verbs.inspect.runs import WordingRun, parting, renaming, require_function
from falter.verbs.inspect.value import inspect_value
from falter.verbs.inspect.verdict import Judge
from falter_anchors.positions import Edit, Span
from falter_anchors.risk.profile import Formula
from falter_anchors.syntax.recovery import parse
from tests.projects import project_with
from tests.servers import MODEL, program

SETTINGS = Settings(model=MODEL, max_tokens=10)
STUB = 'def combine(a, b):\n    """Return the sum of a and b."""\n'


@pytest.fixture
def inspect(engine, tmp_path):
    def run(source, line, *rewordings, **settings):
        (tmp_path / "a.py").write_text(source)
        project = project_with(engine, **SETTINGS.model_dump(exclude_unset=True) | settings)
        return inspect_file(project, tmp_path / "a.py", line, rewordings)[1]

    return run


def shown(inspection):
    console = Console(file=io.StringIO(), width=100, soft_wrap=True)
    print_inspection(console, "a.py", inspection)
    return console.file.getvalue()


def test_the_command_prints_the_common_json_with_the_inspection(tmp_path):
    (tmp_path / "a.py").write_text("def f():\n    x = 3\n    return x + 4\n")
    words = ["inspect", "a.py:3", "--format", "json", "--evidence", "execution", "--model", MODEL]
    done = subprocess.run([program("falter"), *words], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["files"][0]["functions"][0]["name"] == "f"
    found = InspectionReport.model_validate_json(done.stdout).inspection
    assert (found.question, found.truth) == ("Does the model follow what `f()` returns?", 7)
    assert found.answer.startswith("Yes." if found.model_answer == "7" else "No.")
    assert {len(each.values) for plot in found.plots for each in plot.series} == {30}


def test_without_execution_the_answer_rests_on_the_index(inspect):
    found = inspect("xs = ['\x1b[31m[red]', 2]\n", 1)
    assert (found.truth, found.outcome, found.digit) == (None, None, "length")
    assert f"resolution index is {found.resolution_index:.2f}" in found.notes[0]
    assert found.probe_digits[0] is None and found.probe_digits[-1] is not None
    text = shown(found)
    assert "asked about the length" in text and "[red]" in text and "\x1b" not in text
    assert re.search(r"Decoded +(\d ){30}", text)


def test_a_truth_value_counts_by_name_as_by_digit(inspect, engine, monkeypatch):
    def naming(*arguments, ask=Asker.ask):  # as larger models do
        (reading,) = ask(*arguments)
        reading.logits[engine.vocabulary.encode_plain("True")] += 100
        return [reading]

    monkeypatch.setattr(Asker, "ask", naming)
    found = inspect("ok = 2 > 1\n", 1, evidence="execution")
    assert (found.digit, found.truth, found.model_answer) == ("truth value", 1, "1")
    assert found.answer.startswith("Yes.")


def test_an_answer_has_the_support_of_all_its_spellings_and_of_other_wordings(engine):
    asker = Asker(Inspector(engine, Monitor()))
    (true,), (one,), (seven,) = map(engine.vocabulary.encode_plain, ("True", "1", "7"))
    logits = np.full(len(asker.ask("x = 1", "x")[0].logits), -50, np.float32)
    logits[[true, one, seven]] = np.log([0.5, 0.3, 0.2])
    assert [asker.answer(logits, each) for each in ("truth value", "length")] == ["1", "True"]
    held, other = (asker.support(f"x = {n}", "x", logits, "truth value") for n in (1, 7))
    assert held[0] == other[0] == pytest.approx(0.8)
    assert len(held) == 4 and all(held[1:] > other[1:])


def test_an_inspection_does_the_work_of_at_most_five_forward_passes(engine, monkeypatch):
    """Counted in rows of weights, on the shortest prompt, where the ratio is at its worst."""
    work, run = [], type(engine.runner)._run

    def counting(self, batch, buffers, start, end):
        phases = self._packed.weights.program[start:end]
        rows = np.where(phases["kind"] == Kind.UNEMBED, len(batch.wanted), len(batch.tokens))
        work.append(int(rows @ (phases["depth"] * phases["panels"])))
        run(self, batch, buffers, start, end)

    own, judge = probes.find_probes(engine), Judge(formula=Formula(0, {}), count=1, accuracy=1)
    judging = replace(own, record=own.record.model_copy(update={"judge": judge}))
    monkeypatch.setattr("falter.verbs.inspect.value.find_probes", lambda _: judging)
    monkeypatch.setattr(type(engine.runner), "_run", counting)
    engine.forget()
    found = inspect_value(Job(engine, SETTINGS, Monitor(), parse(b"x = 3")), 0)
    assert found.chance_right == 0.5
    inspection = sum(work)
    engine.forget()
    list(engine.read(engine.vocabulary.encode_plain(f"\n{found.prompt}"), 1, Monitor()))
    assert 1 < inspection / (sum(work) - inspection) <= 5


def test_a_flip_shows_where_the_runs_part_and_that_no_early_patch_undoes_it(inspect):
    found = inspect(STUB, 1, ("sum", "product"))
    assert (found.original_line, found.reworded_line) == ("return a + b", "return a * b")
    assert found.first_divergence_layer is not None and 0 < found.amplification < 1
    patched = found.plots[2].series[0].values
    assert patched[0] < 0.5 and patched[22:] == (None,) * 8
    assert found.restoring_layers == () and "layers 0 to 21, does not undo" in found.notes[0]
    assert "Why does `combine` change when `sum` becomes `product`?" in shown(found)


def test_a_patch_that_brings_the_original_back_is_named(inspect, monkeypatch):
    monkeypatch.setattr("falter.verbs.inspect.perturbation._PATCHED_SHARE", 1)  # it is decided late
    found = inspect(STUB, 1, ("sum", "product"))
    assert found.restoring_layers[0] > 21 and found.restoring_layers[-1] == 29
    assert found.restores_body and found.flip_class == "localized"
    assert found.notes[0].endswith("to 29 brings the whole original back.")


def test_runs_that_do_not_part_say_so_even_under_a_new_name(engine):
    spans = [Span(*each.span()) for each in re.finditer(r"\bb\b", STUB)]
    replacements = [Edit(each, b"c") for each in spans]
    with pytest.raises(FalterError, match="The two runs do not part"):
        explain_flip(Job(engine, SETTINGS, Monitor(), parse(STUB.encode())), 0, replacements)


def test_runs_part_after_a_new_name_that_takes_more_tokens():
    def run(*texts):
        steps = [SimpleNamespace(chosen=SimpleNamespace(text=each, id=0)) for each in texts]
        return WordingRun([], SimpleNamespace(trace=SimpleNamespace(steps=steps)))

    syntax = parse(STUB.encode())
    renamed = renaming(syntax, require_function(syntax, 0), [Edit(Span(12, 13), b"my_a")])
    runs = run(b"return", b" a", b" +"), run(b"return", b" my", b"_a", b" -")
    assert parting(*runs, renamed) == (2, 3)


@pytest.mark.parametrize(
    ("source", "line", "rewordings", "settings", "message"),
    [
        ("x = 1\n", 1, [], {"backend": "ollama"}, "Set the backend to local"),
        ("pass\n", 1, [], {}, "binds and returns nothing"),
        ("x = 1\n", 1, [("a", "b")], {}, "Line 1 is not in a function"),
        (STUB, 1, [("product", "sum")], {}, "does not hold 'product'"),
        (STUB, 1, [("sum", '"""')], {}, "breaks the file's syntax"),
        (STUB, 1, [("the sum", "x"), ("sum of", "y")], {}, "not overlap"),
    ],
)
def test_bad_input_is_refused_before_the_model_loads(
    tmp_path, source, line, rewordings, settings, message
):
    (tmp_path / "a.py").write_text(source)
    with pytest.raises(FalterError, match=message):
        inspect_file(project_with(None, **settings), tmp_path / "a.py", line, rewordings)


def test_code_that_is_too_long_is_refused(inspect):
    with pytest.raises(FalterError, match="raise context_tokens from 5"):
        inspect("x = 1\n", 1, context_tokens=5)


def test_missing_and_damaged_probes_name_the_remedy(engine, tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_DATA", str(tmp_path))
    other = SimpleNamespace(name="mine", weights="abc")
    with pytest.raises(FalterError, match=r"no digit probes for mine.*--digit-probes"):
        probes.find_probes(other)
    shipped = probes.find_probes(engine)
    for change, message in (({"weights": "abc"}, None), ({"version": 2}, "format 2")):
        own = probes.DigitProbes(shipped.weights, shipped.record.model_copy(update=change))
        probes.write_probes(own, probes.own_path("abc"))
        if message is None:
            assert probes.find_probes(other).record == own.record
        else:
            with pytest.raises(FalterError, match=message):
                probes.find_probes(other)
    probes.own_path("abc").write_bytes(b"\x80\x04 not safetensors")
    with pytest.raises(FalterError, match="Delete that file"):
        probes.find_probes(other)


def test_the_default_model_has_probes_that_beat_guessing():
    shipped = map(probes.read_probes, probes.SHIPPED.glob("*.safetensors"))
    assert [each.trusted[-1] for each in shipped if each.record.model == DEFAULT_MODEL] == [True]


def test_amplification_counts_the_layers_at_which_the_relative_distance_grows():
    original = np.array([[1.0], [10.0], [100.0], [1000.0], [1000.0]])
    assert amplification(original, original + np.array([[1], [2], [30], [40], [50]])) == 0.5


def test_a_number_is_not_restored_by_a_longer_one():
    goal = Goal(b"12", 8, re.compile(rb"[.,]?\d"))
    texts = (b"1", b"12", b"12.", b"12.\n", b"12.5", b"120", b"3")
    assert [each for each in texts if goal.is_open(each)] == [b"1", b"12", b"12."]
    assert [each for each in texts[3:] if goal.is_met(each)] == [b"12.\n"]
