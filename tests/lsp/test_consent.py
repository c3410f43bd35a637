"""A yes from before Falter ran tests covers code, and covers tests only after a new yes."""

import asyncio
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


async def test_a_question_that_was_given_up_on_is_asked_again(tmp_path):
    answers = [asyncio.Future(), asyncio.Future()]
    answers[1].set_result(False)
    consent = Consent(lambda *question: answers.pop(0))
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(consent.ask(tmp_path, None), 0.01)
    await consent.ask(tmp_path, None)
    assert answers == []
