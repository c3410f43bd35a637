"""The lens says only what is true, and findings outlast the window that showed them."""

import subprocess

import pytest
from lsprotocol import types

from falter.lsp.consent import NO, YES
from tests.lsp.editor import start_editor
from tests.projects import project  # noqa: F401
from tests.servers import MODEL

pytestmark = [pytest.mark.model, pytest.mark.usefixtures("project")]

DOUBLE = 'def double(n):\n    """Twice n.\n\n    >>> double(2)\n    4\n    """\n    return n + 3\n'
LOST = "def f():\n    return one + two\n\n\ndef g():\n    return three\n"
STALE = "Changed since the check: check again"


async def marked(editor, uri, count):
    await editor.until(lambda: len(editor.diagnostics.get(uri, ())) == count)
    return [editor.text_in(uri, each.range) for each in await editor.settled(uri)]


def used_the_model(editor):
    return any(each.startswith(("Loading", "Reading")) for each in editor.statuses())


async def test_a_no_is_said_and_an_edit_is_no_all_clear(tmp_path):
    uri = (tmp_path / "a.py").as_uri()
    async with start_editor(tmp_path, evidence="execution", profile="") as editor:
        editor.open(uri, DOUBLE)
        editor.answer = NO
        for _ in range(2):
            await editor.command("check", uri)
            assert editor.offers()[-1].message.endswith("not run. Nothing was run.")
        assert len(editor.questions) == 1 and "Run the examples" in await editor.lenses(uri)

        editor.answer = YES
        await editor.accept(editor.offers()[-1])
        for place, typed in (("Twice", "Simply "), ("n + 3", "1 + "), (None, "    print(n)\n")):
            assert (await editor.lenses(uri))[0] == "Fails an example"
            editor.type(uri, editor.at(uri, place) if place else types.Position(7, 0), typed)
            assert (await editor.lenses(uri))[0] == STALE
            await editor.click(uri, STALE)


async def test_a_reading_does_not_erase_what_a_run_showed(tmp_path):
    uri, passing = (
        (tmp_path / "a.py").as_uri(),
        DOUBLE.replace("double", "twice").replace("+ 3", "* 2"),
    )
    async with start_editor(tmp_path, profile="") as editor:
        editor.open(uri, f"{DOUBLE}\n\n{passing}")
        editor.answer = YES
        await editor.command("check", uri, run=True)
        assert "No findings, passes 1 example" in await editor.lenses(uri)
        editor.type(uri, types.Position(0, 0), "import os\n")
        for place in (None, editor.at(uri, "n + 3")):
            assert (await editor.command("check", uri, place))["findings"] == 1
            assert (await editor.lenses(uri))[0] == "Fails an example"
        assert "No findings, passed 1 example in an earlier run" in await editor.lenses(uri)


async def test_findings_and_dismissals_are_back_without_the_model(tmp_path):
    uri = (tmp_path / "a.py").as_uri()
    async with start_editor(tmp_path, profile="") as editor:
        editor.open(uri, f"{LOST}\n\n{DOUBLE}")
        await editor.command("check", uri)
        await editor.command("dismiss", uri, editor.at(uri, "one"))
        editor.answer = YES
        await editor.click(uri, "Run the examples")
        shown = await marked(editor, uri, 3)
    async with start_editor(tmp_path, profile="") as editor:
        editor.open(uri, f"import os\n{LOST.replace('three', 'four')}\n\n{DOUBLE}")
        assert await marked(editor, uri, 2) == [shown[0], shown[2]] and shown[0] == "two"
        assert "Fails an example" in await editor.lenses(uri)
        await editor.click(uri, "Show 1 dismissed")
        assert (await marked(editor, uri, 3))[0] == "one" and not used_the_model(editor)


async def test_the_editor_and_the_command_line_share_the_cache_and_the_baseline(tmp_path):
    def check(*flags):
        words = ["falter", "check", "a.py", "--model", MODEL, "--device", "cpu", *flags]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True).stdout

    path = tmp_path / "a.py"
    path.write_text(LOST.partition("\n\n")[0])
    check("--update-baseline")
    path.write_text(LOST)
    assert "1 warning. The baseline hides 2." in check()
    async with start_editor(tmp_path, profile="") as editor:
        editor.open(uri := path.as_uri(), LOST)
        assert await marked(editor, uri, 1) == ["three"] and not used_the_model(editor)
        assert (await editor.lenses(uri))[0] == "No new findings, not run"

        await editor.command("report", uri, editor.at(uri, "three"))  # which needs a trace
        assert used_the_model(editor) and "data-tokens" in editor.pages()[-1].html
        editor.edit(uri, None, text := LOST.replace("three", "four"))
        await editor.command("check", uri)
    path.write_text(text)
    assert "(2 from the cache): 1 warning" in check()
