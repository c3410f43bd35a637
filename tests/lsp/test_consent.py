"""A yes from before Falter ran tests covers code, and covers tests only after a new yes."""

import json

import pytest

from falter.lsp.consent import NO, YES, Consent


@pytest.mark.parametrize("answer", [YES, NO])
async def test_an_older_yes_is_asked_about_again(tmp_path, monkeypatch, answer):
    monkeypatch.setenv("FALTER_DATA", str(tmp_path))
    (tmp_path / "consent.json").write_text(json.dumps({"version": 2, "folders": [str(tmp_path)]}))
    questions = []

    async def reply(question, yes, no):
        questions.append(question)
        return answer == yes

    consent = Consent(reply)
    await consent.ask(tmp_path, None)
    assert questions == [] and not consent.was_given(tmp_path, tmp_path)
    for _ in range(2):
        await consent.ask(tmp_path, tmp_path)
    (question,) = questions
    assert "the tests in" in question and "data files" in question
    restarted = Consent(put=None)
    assert restarted.was_given(tmp_path)
    assert restarted.was_given(tmp_path, tmp_path) == (answer == YES)
    assert not restarted.was_given(tmp_path, tmp_path.parent)
