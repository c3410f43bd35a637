"""A real LSP client over stdio, with a text buffer like an editor's."""

import ast
import asyncio
import os
import re
import sys
from contextlib import asynccontextmanager, suppress

import psutil
import pytest_lsp
from lsprotocol import types
from pytest_lsp.client import register_lsp_features

from tests.scripted import WARY
from tests.servers import MODEL

PATIENCE = 120  # seconds; the first request may have to compile the kernels


class Editor(pytest_lsp.LanguageClient):
    def __init__(self):
        super().__init__()
        self.texts, self.versions, self.edits, self.extras = {}, {}, [], []
        self.other_edits = {}
        self.read_only, self.keystrokes = False, []
        self.questions, self.answer = [], None
        self.notebooks = {}  # by cell
        self.news = asyncio.Event()

    def index(self, uri, position):
        lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|$)", self.texts[uri])
        before = lines[position.line].encode("utf-16-le")[: 2 * position.character]
        return len("".join(lines[: position.line])) + len(before.decode("utf-16-le"))

    def position(self, uri, index):
        *above, line = re.split(r"\r\n|\r|\n", self.texts[uri][:index])
        return types.Position(len(above), len(line.encode("utf-16-le")) // 2)

    def at(self, uri, marker):
        return self.position(uri, self.texts[uri].index(marker))

    def text_in(self, uri, where):
        return self.texts[uri][self.index(uri, where.start) : self.index(uri, where.end)]

    def range_of(self, uri, marker):
        end = self.texts[uri].index(marker) + len(marker)
        return types.Range(self.at(uri, marker), self.position(uri, end))

    def configure(self, **settings):
        self.set_configuration(settings, section="falter")
        self.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    def _item(self, uri, text, language="python"):
        self.texts[uri], self.versions[uri] = text, 1
        return types.TextDocumentItem(uri, language, 1, text)

    def open(self, uri, text, language="python"):
        item = self._item(uri, text, language)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return types.TextDocumentIdentifier(uri)

    def save(self, uri):
        name = types.TextDocumentIdentifier(uri)
        self.text_document_did_save(types.DidSaveTextDocumentParams(name))

    def open_notebook(self, path, *texts):
        """Returns the cells' URIs."""
        uris = [f"vscode-notebook-cell:{path}#{number}" for number in range(len(texts))]
        cells = [types.NotebookCell(types.NotebookCellKind.Code, each) for each in uris]
        notebook = types.NotebookDocument(path.as_uri(), "jupyter-notebook", 1, cells)
        self.notebooks |= dict.fromkeys(uris, notebook.uri)
        items = list(map(self._item, uris, texts))
        self.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))
        return uris

    def change_cells(self, uri, **changes):
        name = types.VersionedNotebookDocumentIdentifier(2, self.notebooks[uri])
        event = types.NotebookDocumentChangeEvent(
            cells=types.NotebookDocumentCellChanges(**changes)
        )
        self.notebook_document_did_change(types.DidChangeNotebookDocumentParams(name, event))

    def edit(self, uri, where, new):
        text = self.texts[uri]
        start, end = (
            (self.index(uri, where.start), self.index(uri, where.end)) if where else (0, len(text))
        )
        self.texts[uri] = text[:start] + new + text[end:]
        self.versions[uri] += 1
        change = types.TextDocumentContentChangeWholeDocument(new)
        if where:
            change = types.TextDocumentContentChangePartial(where, new)
        name = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        if uri in self.notebooks:
            content = types.NotebookDocumentCellContentChanges(name, [change])
            self.change_cells(uri, text_content=[content])
        else:
            self.text_document_did_change(types.DidChangeTextDocumentParams(name, [change]))

    def type(self, uri, position, new):
        self.edit(uri, types.Range(position, position), new)

    def command(self, name, uri=None, position=None, **more):
        argument = {"uri": uri, "position": position, **more}
        params = types.ExecuteCommandParams(f"falter.{name}", [argument])
        return asyncio.ensure_future(
            asyncio.wait_for(self.workspace_execute_command_async(params), PATIENCE)
        )

    async def start_afresh(self):
        """Forgets an earlier test. What it left on its way arrives before the server's answer."""
        await self.command("cancel")
        for log in (self.edits, self.extras, self.messages, self.questions):
            log.clear()
        self.read_only, self.answer = False, None
        return self

    async def settled(self, uri):
        """The document's diagnostics, once the server has seen every change so far."""
        await self.hover(uri, types.Position(0, 0))
        return list(self.diagnostics.get(uri, []))

    async def hover(self, uri, position):
        params = types.HoverParams(types.TextDocumentIdentifier(uri), position)
        return await asyncio.wait_for(self.text_document_hover_async(params), PATIENCE)

    async def actions(self, uri, where, trigger=None):
        """By title. `where` is a range, or some text whose start is meant."""
        where = types.Range(*[self.at(uri, where)] * 2) if isinstance(where, str) else where
        context = types.CodeActionContext([], trigger_kind=trigger)
        params = types.CodeActionParams(types.TextDocumentIdentifier(uri), where, context)
        return {each.title: each for each in await self.text_document_code_action_async(params)}

    async def choose(self, action):
        """Carries out a code action."""
        if getattr(action, "edit", None):
            (change,) = action.edit.document_changes
            uri, (edit,) = change.text_document.uri, change.edits
            assert change.text_document.version == self.versions[uri]
            return self.edit(uri, edit.range, edit.new_text)
        command = command_of(action)
        return await self.command(command["command"].split(".")[1], **command["arguments"][0])

    async def lenses(self, uri):
        params = types.CodeLensParams(types.TextDocumentIdentifier(uri))
        return [each.command.title for each in await self.text_document_code_lens_async(params)]

    def statuses(self):
        return [params.message for name, params in self.extras if name == "status"]

    def pages(self):
        return [params for name, params in self.extras if name == "page"]

    def offers(self):
        return [params for name, params in self.extras if name == "offer"]

    async def accept(self, offer):
        argument = offer.argument._asdict()
        if place := argument.get("position"):
            argument["position"] = place._asdict()
        return await self.command(offer.command.split(".")[1], **argument)

    async def click(self, uri, title):
        """Runs the first lens whose title starts so."""
        params = types.CodeLensParams(types.TextDocumentIdentifier(uri))
        lenses = (each.command for each in await self.text_document_code_lens_async(params))
        lens = next(each for each in lenses if each.title.startswith(title))
        return await self.command(lens.command.split(".")[1], **lens.arguments[0])

    def close(self, uri):
        name = types.TextDocumentIdentifier(uri)
        self.text_document_did_close(types.DidCloseTextDocumentParams(name))

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self.news.clear()
                with suppress(TimeoutError):  # diagnostics and messages are no news
                    await asyncio.wait_for(self.news.wait(), 0.1)

    async def writing(self):
        start = len(self.extras)
        await self.until(
            lambda: any(name == "stream" and not p.done for name, p in self.extras[start:])
        )

    def workers(self):
        return psutil.Process(self._server.pid).children()


def command_of(action):
    # lsprotocol reads an action that has a command as a bare command, and makes a string of it.
    return ast.literal_eval(action.command)


def _listen(editor):
    register_lsp_features(editor)

    @editor.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params):
        if params.edit.changes:  # of a file that is not open
            editor.other_edits.update(params.edit.changes)
            return types.ApplyWorkspaceEditResult(applied=True)
        (change,) = params.edit.document_changes
        uri = change.text_document.uri
        if editor.keystrokes:  # one crosses the edit, and reaches the server after the refusal
            typed = (uri, types.Position(0, 0), editor.keystrokes.pop())
            asyncio.get_running_loop().call_later(0.05, editor.type, *typed)
            return types.ApplyWorkspaceEditResult(applied=False)
        if editor.read_only or change.text_document.version != editor.versions[uri]:
            return types.ApplyWorkspaceEditResult(applied=False)
        (edit,) = change.edits  # one edit is one undo step
        editor.edits.append(edit)
        editor.edit(uri, edit.range, edit.new_text)
        editor.news.set()
        return types.ApplyWorkspaceEditResult(applied=True)

    @editor.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
    def ask(params):
        editor.questions.append(params.message)
        chosen = (e for e in params.actions if editor.answer and e.title.startswith(editor.answer))
        return next(chosen, None)

    editor.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: None)

    def recorder(name):
        def record(params):
            editor.extras.append((name, params))
            editor.news.set()

        return record

    for name in ("status", "stream", "heat", "page", "offer"):
        editor.feature(f"falter/{name}")(recorder(name))


@asynccontextmanager
async def start_editor(folder, extras=True, cache=None, **options):
    editor = Editor()
    _listen(editor)
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    capabilities.experimental = {"falter": extras}
    env = os.environ | ({"FALTER_CACHE": str(cache)} if cache else {})
    await editor.start_io(sys.executable, "-P", "-m", "falter", "serve", cwd=folder, env=env)
    options = {"model": MODEL, "device": "cpu", "evidence": "trace", "profile": str(WARY)} | options
    await editor.initialize_session(
        types.InitializeParams(capabilities, initialization_options=options)
    )
    try:
        yield editor
    finally:
        await asyncio.wait_for(editor.shutdown_session(), PATIENCE)
        await editor.stop()
