"""Files that a released Falter stored still open, and nothing in them is lost.

Each folder in `released` is named after the commit that wrote its files. They never change.
"""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors import safe_open

from falter.lsp.consent import Consent
from falter.profiles.file import read_profile, write_profile
from falter.project.baseline import Baseline
from falter.report.recording.file import read_recording, write_recording
from falter.verbs.inspect.probes import find_probes

FIRST = Path(__file__).parent / "released" / "ba775e3"


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_DATA", str(tmp_path))
    return tmp_path


def leaves(value, place=()):
    """Every value with its place, so that a later format may add fields but lose none."""
    if isinstance(value, dict | list) and value:
        for key, each in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(each, (*place, key))
    else:
        yield place, json.dumps(value)


def lost(name, written):
    return set(leaves(json.loads((FIRST / name).read_bytes()))) - set(leaves(json.loads(written)))


def test_a_baseline_knows_its_finding_and_keeps_its_note(tmp_path):
    shop = Path(shutil.copy(FIRST / "shop.py.txt", tmp_path / "shop.py"))
    baseline = Baseline(Path(shutil.copy(FIRST / "falter-baseline", tmp_path / ".falter-baseline")))
    entry = baseline.entry(shop, "total", "undefined-name", shop.read_text().splitlines()[2])
    assert len(baseline) == 1 and baseline.knows(entry)
    baseline.accept(entry)
    baseline.save()
    assert baseline.path.read_text() == (FIRST / "falter-baseline").read_text()
    assert '"note": "set by the host"' in baseline.path.read_text()


def test_a_saved_trace():
    recording = read_recording(FIRST / "trace.json")
    assert [each.code for each in recording.functions[0].report.findings] == ["undefined-name"]
    assert lost("trace.json", write_recording(recording)) == set()


def test_a_profile(tmp_path):
    profile = read_profile(FIRST / "profile.json")
    assert profile.subject.model == "HuggingFaceTB/SmolLM2-135M-Instruct"
    write_profile(profile, tmp_path / "again.json")
    assert lost("profile.json", (tmp_path / "again.json").read_bytes()) == set()


def test_consent_covers_its_folder_and_no_other(data):
    shutil.copy(FIRST / "consent.json", data)
    consent = Consent(put=None)
    assert consent.was_given(Path("/home/me/shop"))
    assert not consent.was_given(Path("/home/me"))


def test_digit_probes_are_found_by_their_weights(data, monkeypatch):
    weights, own = "1c48f3e8950d32ef85900ca903f98711", data / "probes"
    own.mkdir()
    shutil.copy(FIRST / "probes.safetensors", own / f"{weights}.safetensors")
    monkeypatch.setattr("falter.verbs.inspect.probes.SHIPPED", data)  # which has none
    probes = find_probes(SimpleNamespace(weights=weights, name="135M"))
    assert probes.weights.slopes.shape == (30, 576, 10)
    with safe_open(FIRST / "probes.safetensors", "np") as file:
        assert all(np.array_equal(file.get_tensor(n), e) for n, e in vars(probes.weights).items())
        stored = json.loads(file.metadata()["record"])
    assert set(leaves(stored)) <= set(leaves(probes.record.model_dump(mode="json")))
