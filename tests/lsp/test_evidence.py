"""Later tiers in the editor: consent, and findings that are revised after the code has landed."""

import asyncio

import pytest
from lsprotocol import types

from falter.lsp.consent import NO, YES
from tests.lsp.editor import start_editor

pytestmark = pytest.mark.model

# No function of that name would meet this example.
STUB = 'def add(a, b):\n    """Return the sum of a and b.\n\n    add(1, 2) => 77\n    """\n'
NEEDY = 'import absent\n\n\ndef add(a, b=absent.ONE):\n    """Return the sum of a and b."""\n'


async def generated(editor, path, text=STUB):
    uri = path.as_uri()
    editor.open(uri, text)
    await editor.command("generate", uri, editor.at(uri, "def "))
    return await editor.settled(uri)


async def test_code_is_run_only_after_one_yes(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTER_DATA", str(tmp_path / "data"))
    async with start_editor(tmp_path, evidence="execution", profile="") as editor:
        editor.answer = NO
        for name in ("a.py", "b.py"):
            found = await generated(editor, tmp_path / "no" / name)
            assert "failed-example" not in [each.code for each in found]
        assert len(editor.questions) == 1 and not (tmp_path / "data").exists()

        editor.answer = YES
        editor.edits.clear()
        editor.extras.clear()
        (found,) = await generated(editor, tmp_path / "a.py")
        assert (found.code, found.severity) == ("failed-example", types.DiagnosticSeverity.Error)
        hover = await editor.hover((tmp_path / "a.py").as_uri(), found.range.start)
        assert "likely" not in hover.contents.value  # a seen failure needs no probability
        # The code landed once, and was marked before it was run.
        news = [getattr(params, "message", name) for name, params in editor.extras]
        assert len(editor.edits) == 1 and news.index("heat") < news.index("Running add")
        uri = (tmp_path / "a.py").as_uri()
        editor.type(uri, editor.at(uri, "77"), "-74 + ")
        assert await editor.settled(uri) == []  # the example was corrected

    async with start_editor(tmp_path, evidence="execution") as editor:
        uri = (tmp_path / "b.py").as_uri()
        await generated(editor, tmp_path / "b.py", NEEDY)
        hover = await editor.hover(uri, editor.at(uri, "add"))
        assert editor.questions == []
        assert "could not be run" in hover.contents.value and "absent" in hover.contents.value

        # A new command overtakes the evidence of the one before, which is gathered afterwards.
        editor.extras.clear()
        uris = [(tmp_path / name).as_uri() for name in ("c.py", "d.py")]
        editor.open(uris[0], STUB)
        editor.open(uris[1], STUB.replace("add", "plus"))
        await asyncio.gather(*(editor.command("generate", e, editor.at(e, "def ")) for e in uris))
        news = [getattr(params, "message", name) for name, params in editor.extras]
        assert "Running add" in news[news.index("Writing plus") :]
        for each in uris:
            assert [found.code for found in await editor.settled(each)] == ["failed-example"]
