"""Checking, when asked for and in the background, with the real model."""

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.lsp.consent import YES

pytestmark = pytest.mark.asyncio(loop_scope="session")

SOUND = "def largest(xs):\n    best = xs[0]\n    for x in xs:\n        if x > best:\n"
SOUND += "            best = x\n    return best\n"
FAULTY = SOUND.replace("best = x\n", "best = xs\n")
TOP = types.Position(0, 0)


def function(name, body="return n + missing"):
    return f"def {name}(n):\n    m = n\n    {body}\n\n\n"


def read(editor):
    """The functions that the model has started to read, in order."""
    return [each.split()[1] for each in editor.statuses() if each.startswith("Reading")]


async def idle(editor, uri, findings):
    await editor.until(
        lambda: (
            len(editor.diagnostics.get(uri, ())) == findings and editor.statuses()[-1:] == ["Ready"]
        )
    )


async def test_a_finding_has_fixes_that_move_with_it(editor, uri):
    editor.open(uri, FAULTY)
    answer = await editor.choose((await editor.actions(uri, "best"))["Check largest"])
    assert answer == {"functions": 1, "findings": 1, "skipped": []} and editor.edits == []
    assert editor.messages[-1].message == "Checked largest: 1 note, not run."
    assert await editor.lenses(uri) == ["1 note, not run", "Regenerate", "Show trace"]

    editor.type(uri, TOP, "# 😀\n")
    (found,) = await editor.settled(uri)
    assert (found.code, found.range.start.line) == ("unexpected-code", 5)
    assert "to its version" in (await editor.hover(uri, found.range.start)).contents.value
    for title in ("Change to", "Let the model finish this line"):
        offered = await editor.actions(uri, found.range, types.CodeActionTriggerKind.Automatic)
        assert "Check largest" not in offered
        await editor.choose(next(offered[each] for each in offered if each.startswith(title)))
        assert editor.texts[uri] == "# 😀\n" + SOUND and await editor.settled(uri) == []
        editor.edit(uri, None, "# 😀\n" + FAULTY)


async def test_a_selection_a_file_and_a_dismissal_that_lasts(editor, uri):
    editor.open(uri, "".join(map(function, "fgh")) + "def stub(): ...\n")
    selected = types.Range(editor.at(uri, "m = n"), editor.at(uri, "def h"))
    await editor.choose((await editor.actions(uri, selected))["Check the selection"])
    first, second = await editor.settled(uri)
    assert read(editor) == ["f", "g"]
    await editor.choose((await editor.actions(uri, first.range))["Dismiss this warning"])

    editor.extras.clear()
    await editor.choose((await editor.actions(uri, "def f"))["Check this file"])
    found = [each for each in await editor.settled(uri) if each.code == "undefined-name"]
    assert len(found) == 2 and found[0] == second
    news = [getattr(params, "message", name) for name, params in editor.extras]
    assert news.index("heat") < news.index("Reading h (3 of 3) 67%")  # function by function
    with pytest.raises(JsonRpcException, match="no code to check"):
        await editor.command("check", uri, editor.at(uri, "stub"))


async def test_what_is_not_worth_reading_is_named(editor, uri):
    for name, text, words in [
        ("a.py", "# @generated\n" + FAULTY, "it is generated"),
        ("b.js", "function f(a){return a}" * 100, "it is minified"),
        ("c.py", "x = 1\n", "no function with code"),
    ]:
        editor.open(uri + name, text, "plaintext")
        assert (await editor.command("check", uri + name, TOP))["functions"] == 0
        assert words in editor.messages[-1].message
    assert read(editor) == []


async def test_code_that_does_not_parse_is_no_all_clear(editor, uri):
    for name, text, line in [
        ("a.py", "def f(n)\n    return n\n", 0),
        ("b.py", "def f(n):\n    return n\nprint(end='t', f)\n", 2),
        ("c.js", "<<<<<<< HEAD\nlet a = 1;\n=======\nlet a = 2;\n>>>>>>> b\n", 0),
    ]:
        editor.open(own := uri + name, text, "plaintext")
        answer = await editor.command("check", own)
        assert (
            answer["findings"] and f"Line {line + 1} does not parse" in editor.messages[-1].message
        )
        (found,) = (each for each in await editor.settled(own) if each.code == "syntax-error")
        assert (found.severity, found.range.start.line) == (types.DiagnosticSeverity.Error, line)
    editor.edit(own, None, "let a = 1;\n")
    assert await editor.settled(own) == []


async def test_a_dismissed_finding_hides_no_other(editor, uri):
    editor.open(uri, "def f():\n    return [one, two, three, four]\n")
    await editor.command("check", uri)
    first, *_ = found = await editor.settled(uri)
    await editor.command("dismiss", uri, first.range.start)
    names = [editor.text_in(uri, each.range) for each in await editor.settled(uri)]
    assert len(found) == 3 and names == ["two", "three", "four"]


async def test_saving_reads_only_what_has_changed_and_gives_way(editor, uri):
    editor.open(uri, "".join(map(function, "fgh")))
    editor.save(uri)  # off by default
    await editor.settled(uri)
    editor.open(other := uri + "-other", function("asked"))
    await editor.command("check", other)
    assert read(editor) == ["asked"]

    editor.configure(checkOnSave=True)
    editor.extras.clear()
    editor.save(uri)
    await editor.until(lambda: "f" in read(editor))
    await editor.command("check", other)
    assert len(editor.diagnostics.get(uri, ())) < 3
    await idle(editor, uri, 3)
    assert read(editor)[-1] == "h" and "asked" in read(editor)

    editor.extras.clear()
    editor.configure(checkOnSave=True, codeLens=False)  # which changes no result
    editor.type(uri, TOP, "import os\n")
    editor.edit(uri, editor.range_of(uri, function("g").strip()), function("g", "return lost"))
    editor.save(uri)
    await editor.until(lambda: read(editor))
    await idle(editor, uri, 3)
    assert read(editor) == ["g"] and len(editor.messages) == 2  # from the two commands


async def test_a_paste_is_read_but_runs_nothing_and_asks_nothing(editor, tmp_path):
    uri, doubled = (tmp_path / "a.py").as_uri(), '"""\n    >>> g(1)\n    2\n    """\n    return n'
    editor.configure(checkOnPaste=True, evidence="execution")
    editor.open(uri, function("f"))
    editor.type(uri, TOP, f"def g(n):\n    {doubled}\n\n\n")
    await editor.until(lambda: read(editor) and editor.statuses()[-1] == "Ready")
    assert read(editor) == ["g"] and editor.questions == [] and "Running g" not in editor.statuses()

    editor.answer = YES
    await editor.command("check", uri, TOP)
    assert [each.code for each in await editor.settled(uri)] == ["failed-example"]


async def test_a_failure_in_the_background_pops_up_once(editor, uri):
    editor.configure(checkOnSave=True, url="unused")  # refused, since the backend is local
    editor.open(uri, function("f"))
    for count in (1, 2):
        editor.save(uri)
        await editor.until(lambda n=count: sum("failed" in e for e in editor.statuses()) == n)
    await editor.settled(uri)
    (message,) = editor.messages
    assert "in the background failed. A URL was given" in message.message
