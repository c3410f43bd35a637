"""`falter report`. A model that does not exist shows that none is loaded."""

import json
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

from falter.cli.app import app
from falter.errors import FalterError
from falter.report.recording.file import read_recording
from tests.recorded import VERSION_1
from tests.servers import MODEL, model_folder, program

SOURCE = '''\
def double(number):
    """Return twice the given number."""


def three():
    x = 3
    return x
'''


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "a.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)


def without_model(words):
    command = ["report", *words.split(), "--model", "./missing"]
    return CliRunner().invoke(app, command, catch_exceptions=False)


def test_a_file_is_written_read_inspected_saved_and_opened_again():
    model_folder()
    words = "report a.py -o a.html --save a.json --inspect 7 --format json --max-tokens 16"
    command = [program("falter"), *words.split(), "--model", MODEL]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and "Wrote a.html." in done.stderr, done.stderr
    assert Path("a.py").read_text() == SOURCE
    (file,) = json.loads(done.stdout)["files"]
    assert [(each["name"], each["evidence"]) for each in file["functions"]] == [
        ("double", "trace"),
        ("three", "trace"),
    ]
    recording = read_recording(Path("a.json"))
    assert [each.is_generated for each in recording.functions] == [True, False]
    (inspection,) = recording.inspections
    assert inspection.line > 7 and file["text"].split("\n")[inspection.line - 1] == "    return x"

    without_model("a.json -o again.html")
    assert Path("again.html").read_bytes() == Path("a.html").read_bytes()
    assert {each.name for each in Path().iterdir()} == {"a.py", "a.html", "a.json", "again.html"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.py", "No output was given"),
        ("a.py -o a.py", "is the input"),
        ("a.py -o link.html", "is the input"),
        ("a.py --save hard.json", "is the input"),
        ("a.py -o b.py", r"ends in \.html"),
        ("a.py -o none/a.html", "folder of none/a.html does not exist"),
        ("a.py -o folder.html", "is not a file"),
        ("a.py -o locked.html", "read-only"),
        ("a.py -o loop.html", "Cannot write loop.html"),
        ("a.py -o a.html --inspect 3", "binds and returns nothing"),
        ("b.py -o a.html", "Cannot read b.py"),
        ("saved.json -o a.html --stress", "is a saved trace"),
        ("saved.json:3 -o a.html", "is a saved trace"),
    ],
)
def test_bad_input_is_refused_before_the_model_loads(words, message):
    Path("link.html").symlink_to("a.py")
    Path("loop.html").symlink_to("loop.html")
    Path("hard.json").hardlink_to("a.py")
    Path("folder.html").mkdir()
    Path("locked.html").touch(0o444)
    Path("saved.json").write_bytes(VERSION_1.read_bytes())
    before = set(Path().iterdir())
    with pytest.raises(FalterError, match=message):
        without_model(words)
    assert set(Path().iterdir()) == before and Path("a.py").read_text() == SOURCE


def test_saving_replaces_no_json_of_the_users():
    Path("package.json").write_text('{"name": "mine"}')
    with pytest.raises(FalterError, match="is no saved trace"):
        without_model("a.py -o a.html --save package.json")
