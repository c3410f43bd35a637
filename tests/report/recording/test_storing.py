import json

import pytest

from falter.errors import FalterError
from falter.report.recording.file import read_recording
from tests.recorded import VERSION_1, text_at


def test_version_1_still_opens():
    recording = read_recording(VERSION_1)
    stressed, plain = recording.functions
    assert (stressed.report.name, plain.report.name) == ("largest_gap", "total")
    assert text_at(stressed.run, stressed.run.tokens[0].place) == "widest"
    (variant,) = stressed.variants
    assert text_at(variant.run, variant.new_words[0]) == "input_values"
    assert len(recording.inspections[0].plots[0].series[0].values) == 30


@pytest.mark.parametrize(
    ("keys", "value", "message"),
    [
        (["version"], 2, "newer Falter, in format 2.*Upgrade"),
        (["version"], "1", "damaged: it has no version"),
        (["format"], None, "not a saved trace"),
        (["functions", 0, "run", "spikes"], [999], "at functions.0.run, an anchor or a spike"),
        (["functions", 0, "run", "tokens", 3, "probability"], 2, "tokens.3.probability, input"),
        (["functions", 0, "report", "risk"], float("nan"), "is not JSON"),
        (["functions", 0, "variants"], [], "variants are not those of its report"),
        (["functions", 0, "clean"], None, "needs both"),
    ],
)
def test_a_changed_file_is_refused_with_the_reason(tmp_path, keys, value, message):
    data = part = json.loads(VERSION_1.read_text())
    for key in keys[:-1]:
        part = part[key]
    part[keys[-1]] = value
    (tmp_path / "a.json").write_text(json.dumps(data))
    with pytest.raises(FalterError, match=message):
        read_recording(tmp_path / "a.json")


@pytest.mark.parametrize(
    "data", [b"", VERSION_1.read_bytes()[:900], b"\xff\xfe\xfd", b"[" * 100_000], ids=len
)
def test_what_is_not_json_is_called_damaged(tmp_path, data):
    (tmp_path / "a.json").write_bytes(data)
    with pytest.raises(FalterError, match=r"damaged.*Save it again"):
        read_recording(tmp_path / "a.json")


def test_a_missing_file_and_a_folder_are_named(tmp_path):
    with pytest.raises(FalterError, match=r"Cannot read .*a\.json"):
        read_recording(tmp_path / "a.json")
    with pytest.raises(FalterError, match="is not a file"):
        read_recording(tmp_path)
