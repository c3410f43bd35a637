"""The brewing and perturbation studies, and the fitting of digit probes."""

import re
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from falter.calibration.data import Problem
from falter.calibration.digits.families import FAMILIES
from falter.calibration.digits.fitting import fit_weights
from falter.calibration.digits.real import exercises, functions_in, real_snippets
from falter.calibration.digits.snippets import tasks, training_snippets
from falter.calibration.digits.transfer import RealReading, Transfer
from falter.calibration.workers import Workers
from falter.cli.app import app
from falter.models.backend import Monitor
from falter.models.connect import BackendHolder
from falter.models.local.inspector import Inspector
from falter.sandbox.box import Sandbox
from falter.settings import Settings
from falter.studies.mpd.diagnoses import (
    PairDiagnosis,
    PromptPair,
    RestoringLayers,
    diagnose,
    programs,
)
from falter.studies.mpd.repairs import measure_repairs
from falter.studies.mpd.sections import describe
from falter.studies.shared.added_signal import Case, describe_gain
from falter.studies.shared.rows import StudyRows
from falter.verbs.inspect.probes import read_probes, write_probes
from falter.verbs.inspect.verdict import DOUBTS, Judge
from falter_anchors.risk.profile import Formula
from falter_anchors.trace.draft import make_draft
from tests.calibration.conftest import write_set
from tests.random_models import byte_level, save_model
from tests.scripted import trace


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny") / "model"
    return str(save_model(folder, "gpt2", byte_level(), n_layer=6))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("FALTER_DATA", str(tmp_path))
    calls = ["assert f(3) == 3", "assert f('ab') == 'ab'", "assert f(47) == 47"]
    row = {"task_id": 2, "text": "Echo.", "code": "def f(x): return x", "test_setup_code": ""}
    write_set(tmp_path, "mbpp", [row | {"test_list": calls}])
    return tmp_path


def test_every_configuration_gives_its_answer_when_run_and_training_is_apart():
    found = tasks(27 * len(FAMILIES), "evaluation")
    check = "names = {{}}\nexec({!r}, names)\nassert names[{!r}] == {}"
    program = "\n".join(check.format(each.code, each.variable, each.answer) for each in found)
    with Sandbox() as sandbox:
        assert sandbox.passes(program) and not sandbox.passes(check.format("x = 1", "x", 2))
    assert {each.answer for each in found} == set(range(10))
    assert not {each.code for each in found} & {each.code for each in training_snippets(60)}


def test_probes_read_a_planted_digit_and_on_shuffled_labels_score_at_chance():
    random = np.random.default_rng(0)
    digits = random.integers(10, size=1400)
    states = random.normal(size=(1400, 2, 40)).astype(np.float32)
    states[:, 1] += random.normal(size=(10, 40))[digits] + 300  # real states lie far from zero

    def accuracy(labels):
        weights = fit_weights(states[:400], labels)
        return (weights.read(states[400:]).argmax(axis=2) == digits[400:, None]).mean(axis=0)

    empty, planted = accuracy(digits[:400])
    assert planted > 0.95 and empty == pytest.approx(0.1, abs=0.035)
    shuffled = np.mean([accuracy(random.permutation(digits[:400])) for _ in range(12)], axis=0)
    assert shuffled == pytest.approx([0.1, 0.1], abs=0.06)


def test_real_code_is_asked_what_inspect_would_ask_and_the_sandbox_answers(folder):
    source = '''def f(xs: list[int]) -> str:
    """
    >>> f([5, 7])
    'abab'
    """
    n = 0
    n += sum(xs)
    return "ab" * len(xs)
def g(x: int):
    y = str(x) * 2
    w = -1 - abs(x)
    z = 1 // (x - x)
'''
    found = real_snippets([*functions_in("a", source.encode())], 9, Monitor())
    own = sorted((each.family, each.answer) for each in found if each.function == "a:1")
    assert own == [("length", 4), ("value", 12)]
    others = {each.family: each.other for each in found if each.function == "a:9"}
    assert others["length"] is None and int(others["value"]) < 0
    assert [each.answer for each in real_snippets(exercises("fit", folder), 9, Monitor())] == [3]


def test_the_judge_learns_from_a_doubt_that_tells_and_nothing_from_noise():
    def judge(noise):
        random = np.random.default_rng(0)
        readings = [
            RealReading(
                str(n), "value", 1, n % 2 == 0, False, 0, dict.fromkeys(DOUBTS, 0.0) | doubt
            )
            for n in range(200)
            for doubt in [{"unsure": n % 2 + noise * random.normal()}]
        ]
        return Transfer(readings).judge()

    sharp = judge(0.1)
    assert sharp.accuracy == 1 and sharp.chance_right({"unsure": 0}) > 0.9
    assert judge(100).accuracy == pytest.approx(0.5, abs=0.1)


def test_calibrate_fits_the_probes_that_inspect_and_the_study_then_use(
    model, folder, data, monkeypatch
):
    def falter(*words):
        done = CliRunner().invoke(app, [*map(str, words), "--model", model], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    page = falter("calibrate", "--digit-probes", "--problems", 12, "--data", folder)
    (path,) = folder.glob("probes/*.safetensors")
    assert read_probes(path).weights.slopes.shape == (6, 32, 10) and "shuffled labels" in page
    (folder / "a.py").write_text("x = 3\n")
    assert "Does the model follow `x`?" in falter("inspect", f"{folder}/a.py:1")

    probes = read_probes(path)
    doubter = Judge(formula=Formula(3, {}), count=20, accuracy=0.7)
    write_probes(replace(probes, record=probes.record.model_copy(update={"judge": doubter})), path)
    (folder / "a.py").write_text("words = ['cat']\nw = words[0]\n")
    assert "Probably no." in falter("inspect", f"{folder}/a.py:1")
    unknown = " ".join(falter("inspect", f"{folder}/a.py:2").split())
    assert "Cannot tell. The model answers with no digit" in unknown and "may be right" in unknown
    page = falter("study", "inspect", "--tasks", 0, "--data", data)
    assert "| Questions, and their functions | 6, 6 |" in page
    assert "| The model follows the value | 0% " in page and "would be right | 100% " in page

    sizes = ["--problems", 12, "--fit-problems", 12, "--risk-problems", 0]
    page = falter("study", "brewing", *sizes, "--rows", rows := folder / "rows.jsonl")
    assert re.search(r"\| All \| \d+/12 \|.*\| 41.5% \|", page) and "## Causal checks" in page
    assert len(re.findall(r"\| \d+ \| [\d.]+ s \|", falter("study", "brewing", "--cost"))) == 3

    other = ["study", "mpd", "--set", "code", "--problems", 6, "--held-out", 0, "--rows", rows]
    diagnoses = falter(*other)
    monkeypatch.setattr(BackendHolder, "get", None)  # the rows are enough
    assert falter("study", "brewing", *sizes, "--rows", rows) == page
    assert falter(*other) == diagnoses
    page = CliRunner().invoke(app, ["study", "papers", "--rows", str(rows)]).stdout
    assert "On 12 generated programs" in page and "On 6 pairs of code" in page
    assert "## Not measured\n\n- Dynamic instability" in page


def test_a_changed_answer_is_diagnosed_and_a_stable_one_is_not(engine):
    inspector = Inspector(engine, Monitor())
    low, high = (f"\n{n}, {n + 1}, {n + 2}, {n + 3}, " for n in (1, 4))
    changed = diagnose(inspector, PromptPair("a", "Shifted", low, high, "5", True))
    stable = diagnose(inspector, PromptPair("b", "None", low, low, "5", True))
    assert (changed.original, changed.variant, changed.is_flip) == ("5", "8", True)
    assert changed.first_divergence is not None and len(changed.restoring.chances) == 22
    assert (stable.restoring, stable.first_divergence, stable.amplification) == (None, None, 0)
    page = describe([changed, stable])
    assert "| All | 2/2 = " in page and "| The model's class | too few to tell |" in page


def test_a_respelled_program_keeps_its_digits_so_that_no_answer_takes_another_base():
    respelled = [each for each in programs(180) if each.change == "Numbers respelled"]
    assert len(respelled) == 90
    assert all(re.findall(r"\d+", e.original) == re.findall(r"\d+", e.variant) for e in respelled)


def test_repairs_are_fitted_on_some_pairs_and_tried_on_others(model, folder):
    pairs = programs(6)
    assert all(each.original != each.variant for each in pairs)
    restoring = RestoringLayers(patching=(2,), attention=(), mlp=(), chances=(0.1, 0.3, 0.2, 0.0))
    found = PairDiagnosis(
        **{"change": "", "truth": "1", "original": "1", "variant": "2", "answer_tokens": [33]},
        **{"layers": 6, "first_divergence": 0, "amplification": 0, "restoring": restoring},
    )
    with closing(Workers(Settings(model=model, device="cpu"), Monitor())) as workers:
        page = measure_repairs(StudyRows(workers), "code", [(each, found) for each in pairs], 4)
    assert "Fitted on 2 changed answers, at layer 2 (fine-tuning: 0, 1, 2), and tried on 4" in page
    assert len(re.findall(r"\| [\w -]+ \| \d/4 = ", page)) == 3


def test_a_signal_that_knows_the_answer_improves_the_risk_model_and_noise_does_not():
    problem = Problem("f", 'def f(a):\n    """Echo."""\n', "", "")
    draft, wrong = make_draft(problem.task()[1], trace("return a")), [True, False] * 30

    def least_gain(values):
        cases = {str(n): Case.of(draft, wrong[n], {"it": e}) for n, e in enumerate(values)}
        page = describe_gain("it", cases)
        return float(re.search(r"\| [+-]\S+ \((\S+) to", page)[1])

    assert least_gain(map(float, wrong)) > 0.3
    assert least_gain(np.random.default_rng(0).random(60)) <= 0
