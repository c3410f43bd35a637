import pickle

import pytest

from falter.report.recording.file import read_recording, write_recording
from falter_anchors.trace.signals import measure
from tests import scripted
from tests.recorded import recording_of, text_at


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_token_lies_on_its_own_text(line_end):
    source = ("SECRET = 1\n\n# Why.\n@cached\n" + scripted.HEAD).replace("\n", line_end)
    draft = scripted.body('s = "😀é\u2028"; t = «n|xs»\nreturn s, t', source)
    recording = recording_of(draft)
    run = recording.functions[0].run
    assert (run.first_line, run.lines[:3]) == (3, ("# Why.", "@cached", "def f(xs, n):"))
    words = [each for each in run.tokens if each.text != "\u2028"]
    assert [text_at(run, each.place) for each in words] == [each.text.strip() for each in words]
    assert b"SECRET" not in write_recording(recording)


def test_signals_alternatives_spikes_and_anchors_count_the_plan_first():
    plan = scripted.trace("Use a loop.")
    draft = scripted.body("for i in range(«n|len|xs»):\n    print(i)")
    (function,) = recording_of(draft, plan).functions
    run = function.run
    signals = measure(plan.steps) + measure(draft.trace.steps)
    assert [e.instability for e in run.tokens] == [round(e.instability, 3) for e in signals]
    assert "".join(each.text for each in run.tokens if each.place is None) == "Use a loop."
    (spike,) = run.spikes
    assert (run.tokens[spike].text, run.tokens[spike].probability) == ("n", 0.3)
    assert run.tokens[spike].others == (("len", 0.298), ("xs", 0.296))
    starts = {each.kind: run.tokens[each.first_step].text.strip() for each in run.anchors}
    assert (starts["strategy"], starts["loop"]) == ("loop", "for")


def test_a_recording_survives_a_pipe_and_a_file_whatever_the_names(tmp_path):
    draft = scripted.body("return «n|xs»")
    recording = recording_of(draft, path="caf\udce9.py")
    assert pickle.loads(pickle.dumps(recording)) == recording
    (tmp_path / "a.json").write_bytes(write_recording(recording))
    assert read_recording(tmp_path / "a.json") == recording
