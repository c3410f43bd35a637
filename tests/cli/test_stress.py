"""`falter stress`, as it prints and asks. The model's answers are scripted."""

import io
import json

import pytest
from rich.console import Console

from falter.cli import asking, running, stress
from falter.cli.app import app
from falter.models.connect import BackendHolder
from tests.verbs.stress.swayed import STUB, when


class Keyboard(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def falter(tmp_path, monkeypatch, capsys):
    (tmp_path / "a.py").write_text(STUB)
    monkeypatch.chdir(tmp_path)

    def run(*words, typed=None, other="return xs[-1]"):
        monkeypatch.setattr(BackendHolder, "get", lambda *_: when("biggest", other))
        out = Console(force_terminal=typed is not None, color_system=None, soft_wrap=True)
        for module in (asking, running, stress):
            monkeypatch.setattr(module, "out", out)
        monkeypatch.setattr("sys.stdin", io.StringIO() if typed is None else Keyboard(typed))
        app(["stress", "a.py", "--variants", "2", *words], standalone_mode=False)
        return capsys.readouterr(), (tmp_path / "a.py").read_text()

    return run


def test_it_shows_each_rewording_and_what_was_skipped(falter):
    (out, err), text = falter(other="return '\x1b[2J[red]'")
    assert "information[deformed-anchor]" in out and "\x1b" not in out and "[red]" in out
    assert "  synonym     other code  largest → biggest\n" in out
    assert "  Skipped number: the docstring has no number to respell." in out
    assert "--evidence execution" in err and text == STUB


@pytest.mark.parametrize(
    ("flags", "typed", "is_saved"),
    [(["--write"], "1\n", True), ([], "1\n", False), (["--write"], "", False)],
)
def test_an_answer_is_saved_only_with_write(falter, flags, typed, is_saved):
    (out, err), text = falter("--evidence", "execution", *flags, typed=typed)
    assert "[open-question]" in out and "in another. Which is right?" in out
    assert ("Your answer" in out, "add --write" in err) == (bool(flags), not flags)
    assert (">>> f([" in text, "Wrote a.py" in err, text != STUB) == (is_saved,) * 3
    assert "best" not in text


def test_json_carries_the_question_and_asks_nothing(falter):
    (out, _), text = falter("--evidence", "execution", "--format", "json", typed="1\n")
    (function,) = json.loads(out)["files"][0]["functions"]
    assert function["stress"]["variants"][0]["verdict"] == "differs"
    assert len(function["stress"]["question"]["answers"]) == 2 and text == STUB
