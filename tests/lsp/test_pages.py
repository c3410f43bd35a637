"""The page of traces and plots, and the way back from it to the code."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.lsp.consent import YES

pytestmark = pytest.mark.asyncio(loop_scope="session")

TAGS = 'def wrap(n):\n    size = 3\n    return "😀</script><b>" * size\n'
TOP = types.Position(0, 0)


async def test_a_trace_is_made_if_need_be_and_its_lines_follow_the_code(editor, uri):
    editor.open(uri, TAGS)
    await editor.choose((await editor.actions(uri, "wrap"))["Show the trace of wrap"])
    assert "</script><b>" not in editor.pages()[-1].html

    editor.type(uri, TOP, "\n" * 10)
    editor.extras.clear()
    page = await editor.command("report", uri)
    html = editor.pages()[-1].html
    assert 'data-line="13"' in html and 'data-line="3"' not in html
    assert editor.statuses() == []  # the model was not asked again

    on_page = editor.at(uri, "* size")
    editor.type(uri, TOP, "import os\n")
    place = await editor.command("locate", uri, on_page, id=page["id"])
    assert types.Position(**place["range"]["start"]) == editor.at(uri, "* size")
    with pytest.raises(JsonRpcException, match="out of date"):
        await editor.command("locate", uri, on_page, id=0)


async def test_code_for_a_comment_has_a_trace_too(editor, uri):
    editor.configure(evidence="trace")
    editor.open(uri, "# Print the number 7.\n")
    await editor.command("generate", uri, TOP)
    await editor.command("report", uri, TOP)
    assert 'data-line="2"' in editor.pages()[-1].html


async def test_a_value_is_asked_about_where_there_is_one(editor, uri):
    title = "Does the model follow this value?"
    editor.open(uri, "import os\n" + TAGS + "def stub(): ...\n")
    for place in ("os", "wrap", "3", "script"):
        assert title not in await editor.actions(uri, place)
    answer = await editor.choose((await editor.actions(uri, "size"))[title])
    assert (answer["kind"], answer["line"], answer["truth"]) == ("value", 3, None)
    assert answer["answer"].startswith("Cannot tell.") and "index" not in answer["answer"]
    html, offer = editor.pages()[-1].html, editor.offers()[-1]
    assert html.index("Cannot tell.") < html.index("The resolution index runs from 0 to 1")
    editor.answer = YES
    assert (await editor.accept(offer))["truth"] == 3
    with pytest.raises(JsonRpcException, match="binds and returns nothing"):
        await editor.command("inspect", uri, TOP)
    with pytest.raises(JsonRpcException, match="no trace to show"):
        await editor.command("report", uri, editor.at(uri, "stub"))
    editor.configure(backend="ollama")  # refused before any server is asked
    with pytest.raises(JsonRpcException, match="Set the backend to local"):
        await editor.command("inspect", uri, editor.at(uri, "size"))


async def test_a_trace_shows_the_function_as_it_was_read_when_lines_above_have_gone(editor, uri):
    editor.open(uri, "\n" * 10 + TAGS)
    await editor.command("check", uri)
    editor.edit(uri, types.Range(TOP, editor.at(uri, "(n)")), "def renamed")
    await editor.command("report", uri)
    html = editor.pages()[-1].html
    assert 'data-line="3"' in html and 'data-line="13"' not in html
    assert "wrap" in html and "renamed" not in html
