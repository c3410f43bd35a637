"""A yes from before Falter ran tests covers code, and covers tests only after a new yes."""

import json
from types import SimpleNamespace

import pytest

from falter.lsp.consent import NO, YES, Consent


@pytest.mark.parametrize("answer", [YES, NO])
async def test_an_older_yes_is_asked_about_again(tmp_path, monkeypatch, answer):
    monkeypatch.setenv("FALTER_DATA", str(tmp_path))
    (tmp_path / "consent.json").write_text(json.dumps({"version": 2, "folders": [str(tmp_path)]}))
    questions = []

    async def reply(question):
        questions.append(question.message)
        return SimpleNamespace(title=answer)

    consent = Consent(SimpleNamespace(window_show_message_request_async=reply))
    await consent.ask(tmp_path, None)
    assert questions == [] and not consent.was_given(tmp_path, tmp_path)
    for _ in range(2):
        await consent.ask(tmp_path, tmp_path)
    (question,) = questions
    assert "the tests in" in question and "data files" in question
    restarted = Consent(server=None)
    assert restarted.was_given(tmp_path)
    assert restarted.was_given(tmp_path, tmp_path) == (answer == YES)
    assert not restarted.was_given(tmp_path, tmp_path.parent)
