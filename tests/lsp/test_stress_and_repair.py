"""Stress, regeneration and healing in the editor, with the real model."""

from contextlib import closing

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.lsp.consent import YES
from falter.verbs.regenerate import NONE_BETTER
from tests.lsp.editor import start_editor
from tests.models.remote.stand_in import StandIn

pytestmark = pytest.mark.asyncio(loop_scope="session")

# The model writes this very body, and other arithmetic for most rewordings.
HALF = 'def f(n: int):\n    """Return half."""\n    return n // 2\n'
TOP = types.Position(0, 0)


async def test_a_finding_links_to_its_word_and_says_why_it_flipped(editor, uri):
    editor.open(uri, HALF)
    answer = await editor.choose((await editor.actions(uri, "n //"))["Stress the wording of f"])
    assert answer["findings"] == 1 and "The wording may matter: " in answer["message"]
    editor.type(uri, TOP, "x = '😀'\n")
    (found,) = await editor.settled(uri)
    assert (found.code, found.range.start.line) == ("deformed-anchor", 3)
    related = found.related_information[0]
    assert editor.text_in(uri, related.location.range) in "Return half."
    hover = await editor.hover(uri, related.location.range.start)
    assert f"Line 3: {related.message}" in hover.contents.value

    flip = await editor.choose((await editor.actions(uri, found.range))["Why did this flip?"])
    assert flip["original_line"] == "return n // 2" != flip["reworded_line"]
    assert "Why does" in editor.pages()[-1].html
    assert editor.texts[uri].endswith(HALF) and editor.questions == []


class Touchy(StandIn):
    """It counts the numbers, unless a rewording has changed that word."""

    def answer(self, path, body):
        lost = "how many" in str(body) and "how many numbers" not in str(body)
        self.script = f"\n    return {'sum' if lost else 'len'}(xs)\n"
        return super().answer(path, body)


async def test_below_the_bar_nothing_is_marked_but_running_is_offered(tmp_path):
    text = 'def f(xs: list[int]):\n    """Say how many numbers the list holds."""\n'
    text += "    return len(xs)\n"
    with closing(Touchy("ollama")) as server:
        options = {"backend": "ollama", "url": server.url, "model": "tiny"}
        async with start_editor(tmp_path, **options) as editor:
            editor.open(uri := (tmp_path / "a.py").as_uri(), text)
            await editor.command("stress", uri, TOP)
            (offer,) = editor.offers()
            assert "The wording mostly holds" in offer.message and offer.title == "Run Them"
            assert await editor.settled(uri) == [] and editor.questions == []

            editor.answer = YES
            await editor.accept(offer)
            found = {each.code: each.severity for each in await editor.settled(uri)}
            assert found["fragile-wording"] == types.DiagnosticSeverity.Information
            assert editor.offers() == [offer]


async def test_the_answer_to_its_question_becomes_a_doctest(editor, tmp_path):
    editor.configure(evidence="execution")
    editor.answer = (YES,)
    editor.open(uri := (tmp_path / "a.py").as_uri(), HALF)
    await editor.command("stress", uri, TOP)
    (asked,) = (each for each in await editor.settled(uri) if each.code == "open-question")
    actions = await editor.actions(uri, asked.range)
    await editor.choose(next(each for title, each in actions.items() if "add a doctest" in title))
    call = asked.message.split("`")[1]
    names = {}
    exec(editor.texts[uri], names)
    assert f">>> {call}\n    {eval(call, names)}\n" in editor.texts[uri]
    assert await editor.settled(uri) == []  # they were about the old docstring


async def test_in_a_project_with_tests_the_answer_goes_among_them(editor, tmp_path, with_pytest):
    tests = "from a import f\n\n\ndef test_f():\n    f(4)\n"
    for name, text in {"pyproject.toml": "", "a.py": HALF, "test_a.py": tests}.items():
        (tmp_path / name).write_text(text)
    editor.configure(evidence="execution", interpreter=with_pytest)
    editor.answer = (YES,)
    editor.open(uri := (tmp_path / "a.py").as_uri(), HALF)
    await editor.command("stress", uri, TOP)
    (asked,) = (each for each in await editor.settled(uri) if each.code == "open-question")
    actions = await editor.actions(uri, asked.range)
    await editor.choose(next(each for title, each in actions.items() if "add a test" in title))
    (edit,) = editor.other_edits[(tmp_path / "test_a.py").as_uri()]
    assert edit.range.start == types.Position(4, 8) and editor.texts[uri] == HALF
    assert f"    assert {asked.message.split('`')[1]} == " in edit.new_text
    assert asked not in await editor.settled(uri)


async def test_stress_says_what_it_cannot_do_and_can_be_cancelled(editor, uri):
    editor.open(uri, text := f"x = 1\ndef bare(): ...\n{HALF}")
    with pytest.raises(JsonRpcException, match="not in a function"):
        await editor.command("stress", uri, TOP)
    await editor.command("stress", uri, editor.at(uri, "bare"))
    assert "nothing to reword" in editor.messages[-1].message
    editor.extras.clear()
    job = editor.command("stress", uri, editor.at(uri, "half"))
    await editor.until(editor.statuses)
    await editor.command("cancel")
    with pytest.raises(JsonRpcException):
        await job
    assert editor.texts[uri] == text and await editor.settled(uri) == []


async def test_regenerate_changes_nothing_if_nothing_is_better(editor, tmp_path):
    text = 'def f(n):\n    """\n    >>> f(3)\n    8191\n    """\n    return n * 2730 + 1\n'
    editor.configure(evidence="execution")
    editor.answer = YES
    editor.open(uri := (tmp_path / "a.py").as_uri(), text)
    assert not (await editor.command("regenerate", uri, TOP))["applied"]
    assert editor.texts[uri] == text and editor.messages[-1].message == NONE_BETTER


async def test_the_functions_hover_says_what_healing_did(editor, tmp_path):
    stub = 'def add(a, b):\n    """Return the sum of a and b.\n\n    add(1, 2) => 77\n    """\n'
    editor.configure(evidence="execution", heal=True)
    editor.answer = YES
    editor.open(uri := (tmp_path / "a.py").as_uri(), stub)
    await editor.command("generate", uri, TOP)
    hover = await editor.hover(uri, editor.at(uri, "add"))
    assert "healed:" in hover.contents.value.lower() and len(editor.edits) == 1
