"""Cells, which see what the other cells define."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.lsp.consent import YES

SETUP = "%matplotlib inline\nfiles = !ls\nRATE = 2"
SCALE = 'def scale(n):\n    """\n    >>> scale(1)\n    3\n    """\n    return n * RATE'


@pytest.mark.asyncio(loop_scope="session")
async def test_names_come_and_go_with_other_cells(editor, tmp_path):
    texts = (SETUP, "def f(n):\n    return display(RATE * later(n)) + lost", "def later(n): ...")
    _, cell, last = editor.open_notebook(tmp_path / "a.ipynb", *texts)
    assert (await editor.command("check", last))["functions"] == 1  # the whole notebook
    (found,) = await editor.settled(cell)
    assert (found.code, editor.text_in(cell, found.range)) == ("undefined-name", "lost")
    editor.type(last, types.Position(0, 0), "lost = 1\n")
    assert "undefined-name" not in [each.code for each in await editor.settled(cell)]
    gone = types.NotebookDocumentCellChangeStructure(
        types.NotebookCellArrayChange(2, 1), did_close=[types.TextDocumentIdentifier(last)]
    )
    editor.change_cells(cell, structure=gone)
    assert await editor.settled(cell) == [found]

    editor.configure(checkOnSave=True)
    editor.edit(cell, found.range, "gone")
    saved = types.NotebookDocumentIdentifier(editor.notebooks[cell])
    editor.notebook_document_did_save(types.DidSaveNotebookDocumentParams(saved))
    await editor.until(lambda: any("gone" in each.message for each in editor.diagnostics[cell]))


@pytest.mark.asyncio(loop_scope="session")
async def test_a_cell_is_written_run_and_inspected(editor, tmp_path):
    stub = '%time x = RATE + 1\ndef add(a, b):\n    """Return the sum of a and b."""'
    _, first, second = editor.open_notebook(tmp_path / "b.ipynb", SETUP, stub, SCALE)
    editor.configure(evidence="trace")
    await editor.command("generate", first, editor.at(first, "def"))
    assert editor.texts[first] == stub + "\n    return a + b"

    editor.configure(evidence="execution")
    editor.answer = YES
    await editor.command("check", second, types.Position(0, 0))
    (found,) = await editor.settled(second)
    assert (found.code, found.range.start.line) == ("failed-example", 5)
    answer = await editor.command("inspect", second, editor.at(second, "return"))
    assert (answer["truth"], answer["line"]) == (2, 6)
    assert 'data-line="6"' in editor.pages()[-1].html


@pytest.mark.asyncio(loop_scope="session")
async def test_a_function_with_magics_is_not_rewritten(editor, tmp_path):
    text = "def total(xs):\n    !echo start\n    return sum(xs)"
    (cell,) = editor.open_notebook(tmp_path / "c.ipynb", text)
    with pytest.raises(JsonRpcException, match="has IPython lines"):
        await editor.command("regenerate", cell, types.Position(0, 0))
    assert editor.texts[cell] == text
