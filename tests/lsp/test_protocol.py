"""The real server and the real 135M model, through a real client."""

import ast
import asyncio
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from tests.lsp.editor import command_of, start_editor

pytestmark = [pytest.mark.model, pytest.mark.asyncio(loop_scope="module")]

# The model wavers between 'aeiou' and 'aeiouAEIOU' here.
VOWELS = 'def count_vowels(text):\n    """Count the vowels in text, using a loop."""\n'
SLOW = 'def table():\n    """Return a dict from each of the 50 US states to its capital."""\n'


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "numpy.py").write_text("raise SystemExit('the project stood in for a library')")
    async with start_editor(
        folder, inlineCompletion=True, maxTokens=90, repairTokens=150
    ) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(shared):
    return await shared.start_afresh()


async def generated(editor, uri, text=VOWELS):
    editor.open(uri, text)
    assert await editor.command("generate", uri, editor.at(uri, "def ")) == {"applied": True}
    return await editor.settled(uri)


def spike(diagnostics):
    return next(each for each in diagnostics if each.code == "instability-spike")


def argument_of(action):
    return command_of(action)["arguments"][0]


async def test_a_lens_generates_and_the_fragile_part_is_marked(editor, uri):
    document = editor.open(uri, VOWELS + "\n\ndef done():\n    return 1\n")
    (lens,) = await editor.text_document_code_lens_async(types.CodeLensParams(document))
    assert lens.command.title == "Generate"
    await editor.workspace_execute_command_async(
        types.ExecuteCommandParams(lens.command.command, lens.command.arguments)
    )
    assert len(editor.edits) == 1
    assert len(ast.parse(editor.texts[uri]).body[0].body) > 1
    found = spike(await editor.settled(uri))
    assert (found.source, found.severity) == ("falter", types.DiagnosticSeverity.Warning)
    assert f"in place of `{editor.text_in(uri, found.range)}`" in found.message
    page = Path(url2pathname(urlparse(found.code_description.href).path))
    assert page.read_text().startswith("# instability-spike")
    assert "edge case" in (await editor.hover(uri, found.range.start)).contents.value

    streams = [params for name, params in editor.extras if name == "stream"]
    assert len(streams) > 10 and streams[-1].done
    assert editor.edits[0].new_text.startswith(streams[5].text)
    assert [p.state for name, p in editor.extras if name == "status"][-2:] == ["writing", "ready"]
    heat = [params for name, params in editor.extras if name == "heat"][-1]
    assert max(token.heat for token in heat.tokens) > 0.4
    reports = list(editor.progress_reports.values())[-1]
    assert (reports[0].kind, reports[-1].kind) == ("begin", "end")


async def test_a_plain_client_gets_the_whole_hover_and_no_extras(tmp_path, uri):
    async with start_editor(tmp_path, extras=False) as editor:
        found = spike(await generated(editor, uri))
        hover = await editor.hover(uri, found.range.start)
        assert hover.contents.value.startswith("**This value may be wrong**\n\nThe model nearly")
        assert editor.extras == []

        # The page is a file, which goes when the server does. An inspection's answer is a message.
        editor.type(uri, types.Position(0, 0), "x = 3\n")
        await editor.command("inspect", uri, types.Position(0, 0))
        assert editor.messages[-1].message.startswith("Does the model follow")
        answer = await editor.command("report", uri)
        (shown,) = editor.shown_documents
        assert shown.external and shown.uri == answer["page"]
        page = Path(url2pathname(urlparse(shown.uri).path))
        assert all(each in page.read_text() for each in ("count_vowels", "Does the model follow"))
        assert page.parent.stat().st_mode & 0o077 == 0
    assert not page.parent.exists()


async def test_findings_follow_edits_vanish_with_their_code_and_return_on_undo(editor, uri):
    found = spike(await generated(editor, uri))
    marked = editor.text_in(uri, found.range)
    editor.type(uri, types.Position(0, 0), "a = 1 #\fx\u2028y\nb = 2\n")
    editor.type(uri, types.Position(found.range.start.line + 2, 4), "名 = '😀'; ")
    moved = spike(await editor.settled(uri))
    assert (editor.text_in(uri, moved.range), moved.range.start.line) == (
        marked,
        found.range.start.line + 2,
    )

    editor.edit(uri, None, "import os\n" + editor.texts[uri] + "print(os)\n")
    moved = spike(await editor.settled(uri))
    assert editor.text_in(uri, moved.range) == marked
    before = editor.texts[uri]
    editor.edit(uri, moved.range, "'y'")
    assert all(each.message != found.message for each in await editor.settled(uri))
    editor.edit(uri, None, before)
    assert spike(await editor.settled(uri)).range == moved.range


async def test_the_quick_fix_previews_then_applies_a_different_version(editor, uri):
    found = spike(await generated(editor, uri, VOWELS))
    before = editor.texts[uri]
    argument = argument_of((await editor.actions(uri, found.range))["Regenerate from here"])
    offered = await editor.command("regenerate", **argument, preview=True)
    assert editor.texts[uri] == before
    texts = [before, *(each["text"] for each in offered["candidates"])]
    assert len(set(texts)) == len(texts) > 1

    editor.type(uri, types.Position(0, 0), "# moved\n")
    best = offered["candidates"][0]
    assert best["grounds"] and ("message" in offered) != best["isBetter"]
    added = [line[1:] for line in best["diff"].split("\n") if line.startswith("+")]
    assert added and set(added) <= set(best["text"].split("\n"))
    await editor.command("apply", uri, id=best["id"])
    assert editor.texts[uri] == "# moved\n" + best["text"]
    assert len(editor.edits) == 2
    with pytest.raises(JsonRpcException, match="in the meantime"):
        await editor.command("apply", uri, id=offered["candidates"][-1]["id"])


async def test_regenerate_keeps_the_code_before_the_anchor(editor, uri):
    kept = "def clamp(n, top):\r\n\tn = int(n)  # mine\r\n"
    editor.open(uri, kept + "\treturn missing\r\nx = 1\r\n")
    assert await editor.command("regenerate", uri, editor.at(uri, "return")) == {"applied": True}
    text = editor.texts[uri]
    assert text.startswith(kept) and text.endswith("\r\nx = 1\r\n") and "missing" not in text
    assert "\n" not in text.replace("\r\n", "") and "\n " not in text
    ast.parse(text)


async def test_a_warning_can_be_dismissed_or_ignored(editor, uri):
    found = spike(await generated(editor, uri))
    offered = await editor.actions(uri, found.range)
    (edit,) = offered["Ignore instability-spike on this line"].edit.document_changes[0].edits
    before = editor.texts[uri]
    editor.edit(uri, edit.range, edit.new_text)
    assert found not in await editor.settled(uri)
    editor.edit(uri, None, before)
    assert found in await editor.settled(uri)
    await editor.command("dismiss", **argument_of(offered["Dismiss this warning"]))
    assert found not in await editor.settled(uri)


async def test_typing_above_moves_the_edit(editor, uri):
    await generated(editor, uri)
    expected = editor.texts[uri]
    editor.edit(uri, None, VOWELS)
    job = editor.command("generate", uri, types.Position(0, 0))
    await editor.writing()
    editor.type(uri, types.Position(0, 0), "x = '😀'\n\n")
    await job
    assert editor.texts[uri] == "x = '😀'\n\n" + expected
    assert "aeiou" in editor.text_in(uri, spike(await editor.settled(uri)).range)


@pytest.mark.parametrize(
    ("line", "character", "typed"), [(1, 8, "x"), (2, 0, "    mine = 1\n"), (0, 0, "x = ")]
)
async def test_code_for_an_edited_function_is_offered_as_a_diff(
    editor, uri, line, character, typed
):
    editor.open(uri, VOWELS)
    job = editor.command("generate", uri, types.Position(0, 0))
    await editor.writing()
    editor.type(uri, types.Position(line, character), typed)
    with pytest.raises(JsonRpcException, match="edited in the meantime"):
        await job
    assert editor.edits == []
    assert editor.messages == [] and "Review the new code" in await editor.lenses(uri)
    (version,) = (await editor.accept(*editor.offers()))["candidates"]
    assert "aeiou" in version["newText"] and typed in version["text"]
    await editor.command("apply", uri, id=version["id"])
    assert editor.texts[uri] == version["text"]
    assert "Review the new code" not in await editor.lenses(uri)


async def test_code_for_a_file_that_was_closed_waits_for_it(editor, uri):
    editor.open(uri, VOWELS)
    job = editor.command("generate", uri, types.Position(0, 0))
    await editor.writing()
    editor.close(uri)
    with pytest.raises(JsonRpcException, match="closed in the meantime"):
        await job
    editor.open(uri, "import os\n" + VOWELS)
    (version,) = (await editor.click(uri, "Review the new code"))["candidates"]
    await editor.command("apply", uri, id=version["id"])
    assert editor.texts[uri].startswith("import os\n" + VOWELS)
    assert "aeiou" in editor.text_in(uri, spike(await editor.settled(uri)).range)


async def test_code_for_a_function_that_has_gone_brings_the_function_along(editor, uri):
    editor.open(uri, f"x = 1\n{VOWELS}")
    job = editor.command("generate", uri, types.Position(1, 0))
    await editor.writing()
    editor.edit(uri, editor.range_of(uri, f"\n{VOWELS}".rstrip()), "")
    with pytest.raises(JsonRpcException, match="edited in the meantime"):
        await job
    (version,) = (await editor.accept(*editor.offers()))["candidates"]
    assert ast.parse(version["text"]).body[1].name == "count_vowels"


async def test_two_comments_in_one_function_both_get_code(editor, uri):
    editor.open(
        uri, "def f(n):\n    # Print n.\n\n    n += 1\n    # Print twice n.\n\n    return n\n"
    )
    places = (editor.at(uri, each) for each in ("Print twice", "Print n"))
    await asyncio.gather(
        *(editor.command("generate", uri, e) for e in places), return_exceptions=True
    )
    assert len(editor.edits) + len(editor.offers()) + len(editor.messages) == 2


async def test_an_edit_is_sent_until_no_keystroke_crosses_it(editor, uri):
    editor.keystrokes = ["\n"] * 6
    assert spike(await generated(editor, uri)) and len(editor.edits) == 1


async def test_the_lens_reads_stop_and_a_second_click_starts_nothing(editor, uri):
    editor.open(uri, VOWELS)
    jobs = [editor.command("generate", uri, editor.at(uri, e)) for e in ("def", "Count")]
    assert await asyncio.gather(*jobs) == [{"applied": True}] * 2
    assert len(editor.edits) == 1 and editor.messages == []

    editor.open(uri := f"{uri}-slow", SLOW)
    job = editor.command("generate", uri, types.Position(0, 0))
    await editor.writing()
    assert (await editor.lenses(uri))[0].startswith("Stop (writing table: line ")
    await editor.click(uri, "Stop")
    with pytest.raises(JsonRpcException, match="ancel"):
        await job
    assert await editor.lenses(uri) == ["Generate"]


async def test_a_line_that_the_model_nearly_wrote_can_be_gone_on_from(editor, uri):
    rest = "    m = sum(xs)\n    return m / len(xs)\n"
    editor.open(uri, 'def mean(xs):\n    """The mean, or 0 for no numbers."""\n' + rest)
    await editor.command("regenerate", uri, editor.at(uri, "sum"), opening="if not xs:")
    exec(editor.texts[uri], names := {})
    assert '"""\n    if not xs:\n' in editor.texts[uri] and names["mean"]([1, 3]) == 2


async def test_two_requests_at_once_both_land(editor, uri):
    editor.open(uri, 'def double(n):\n    """Twice n."""\n\n\ndef halve(n):\n    """Half n."""\n')
    await asyncio.gather(
        *(editor.command("generate", uri, editor.at(uri, m)) for m in ("double", "halve"))
    )
    assert [len(each.body) > 1 for each in ast.parse(editor.texts[uri]).body] == [True, True]


@pytest.mark.parametrize("how", ["request", "progress", "command"])
async def test_cancelling_changes_nothing(editor, uri, how):
    editor.open(uri, SLOW)
    argument = {"uri": uri, "position": {"line": 0, "character": 0}}
    params = types.ExecuteCommandParams("falter.generate", [argument])
    job = asyncio.ensure_future(
        editor.protocol.send_request_async("workspace/executeCommand", params, msg_id=uri)
    )
    await editor.writing()
    if how == "request":
        editor.cancel_request(types.CancelParams(uri))
    elif how == "progress":
        token = list(editor.progress_reports)[-1]
        editor.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token))
    else:
        await editor.command("cancel")
    with pytest.raises(JsonRpcException) as error:
        await job
    assert error.value.code == types.LSPErrorCodes.RequestCancelled
    await generated(editor, uri + "-next")
    assert editor.texts[uri] == SLOW and editor.messages == []


async def test_a_killed_model_is_reported_and_the_next_request_works(editor, uri):
    editor.open(uri, SLOW)
    job = editor.command("generate", uri, types.Position(0, 0))
    await editor.writing()
    (worker,) = editor.workers()
    worker.kill()
    with pytest.raises(JsonRpcException, match="was killed"):
        await job
    assert "was killed" in editor.messages[-1].message
    assert editor.texts[uri] == SLOW
    assert await generated(editor, uri + "-next")

    editor.messages.clear()
    editor.workers()[0].kill()  # while it is idle
    await editor.until(lambda: editor.messages)
    assert "was killed" in editor.messages[0].message
    assert [p.state for name, p in editor.extras if name == "status"][-1] == "failed"


async def test_bad_requests_say_why(editor, uri):
    editor.open(uri, "x = 1\n" + VOWELS)
    for name, arguments, message in [
        ("generate", (uri, types.Position(0, 0)), "no stub or comment at line 1"),
        ("regenerate", (uri, types.Position(0, 0)), "not in a function"),
        ("generate", ("untitled:closed", types.Position(0, 0)), "not open"),
        ("generate", (uri,), "The argument must be"),
        ("frobnicate", (), "no such command"),
    ]:
        with pytest.raises(JsonRpcException, match=message):
            await editor.command(name, *arguments)
    hints = [each.type == types.MessageType.Info for each in editor.messages]
    assert hints == [True, True, False, False, False]
    editor.read_only = True
    with pytest.raises(JsonRpcException, match="read-only"):
        await editor.command("generate", uri, types.Position(1, 0))
    assert await editor.settled(uri) == []


async def test_inline_completion_carries_on_the_line(editor, uri):
    document = editor.open(uri, 'def add(a, b):\n    """The sum of a and b."""\n    return a')
    context = types.InlineCompletionContext(types.InlineCompletionTriggerKind.Invoked)
    params = types.InlineCompletionParams(context, document, types.Position(2, 12))
    (item,) = await editor.text_document_inline_completion_async(params)
    assert item.insert_text == " + b"


async def test_settings_come_from_the_project_and_the_editor(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.falter]\nmax-tokens = 3\nurl = "http://x"\n')
    uri = (tmp_path / "a b.py").as_uri()
    async with start_editor(tmp_path, seed="many", idleSeconds=0.1) as editor:
        assert [each.code for each in await generated(editor, uri)] == ["cut-off"]
        assert [
            "seed cannot be" in m.message or "may not set url" in m.message for m in editor.messages
        ] == [True] * 2
        document = types.TextDocumentIdentifier(uri)
        context = types.InlineCompletionContext(types.InlineCompletionTriggerKind.Invoked)
        params = types.InlineCompletionParams(context, document, types.Position(3, 0))
        assert not await editor.text_document_inline_completion_async(params)  # off by default
        for worker in editor.workers():
            await asyncio.to_thread(worker.wait, 60)  # an idle worker exits

        editor.configure(maxTokens=60, mode="reasoning")
        await generated(editor, uri, 'def double(n):\n    """Twice n."""\n')
        assert "Plan" not in editor.texts[uri]
        assert "Plan:\n1." in (await editor.hover(uri, types.Position(0, 5))).contents.value
