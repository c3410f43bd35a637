"""A real LSP client over stdio, with a text buffer like an editor's."""

import asyncio
import re
import sys
from contextlib import asynccontextmanager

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
        self.read_only = False
        self.questions, self.answer = [], None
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

    def open(self, uri, text):
        self.texts[uri], self.versions[uri] = text, 1
        item = types.TextDocumentItem(uri, "python", 1, text)
        self.text_document_did_open(types.DidOpenTextDocumentParams(item))
        return types.TextDocumentIdentifier(uri)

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
        self.text_document_did_change(types.DidChangeTextDocumentParams(name, [change]))

    def type(self, uri, position, new):
        self.edit(uri, types.Range(position, position), new)

    def command(self, name, uri=None, position=None, **more):
        argument = {"uri": uri, "position": position, **more}
        params = types.ExecuteCommandParams(f"falter.{name}", [argument])
        return asyncio.ensure_future(
            asyncio.wait_for(self.workspace_execute_command_async(params), PATIENCE)
        )

    async def settled(self, uri):
        """The document's diagnostics, once the server has seen every change so far."""
        await self.hover(uri, types.Position(0, 0))
        return list(self.diagnostics.get(uri, []))

    async def hover(self, uri, position):
        params = types.HoverParams(types.TextDocumentIdentifier(uri), position)
        return await asyncio.wait_for(self.text_document_hover_async(params), PATIENCE)

    async def until(self, condition):
        async with asyncio.timeout(PATIENCE):
            while not condition():
                self.news.clear()
                await self.news.wait()

    async def writing(self):
        start = len(self.extras)
        await self.until(
            lambda: any(name == "stream" and not p.done for name, p in self.extras[start:])
        )

    def workers(self):
        return psutil.Process(self._server.pid).children()


def _listen(editor):
    register_lsp_features(editor)

    @editor.feature(types.WORKSPACE_APPLY_EDIT)
    def apply(params):
        (change,) = params.edit.document_changes
        uri = change.text_document.uri
        if editor.read_only or change.text_document.version != editor.versions[uri]:
            return types.ApplyWorkspaceEditResult(applied=False)
        (edit,) = change.edits  # one edit is one undo step
        editor.edits.append(edit)
        editor.edit(uri, edit.range, edit.new_text)
        return types.ApplyWorkspaceEditResult(applied=True)

    @editor.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
    def ask(params):
        editor.questions.append(params.message)
        return next((each for each in params.actions if each.title == editor.answer), None)

    editor.feature(types.WORKSPACE_CODE_LENS_REFRESH)(lambda params: None)

    def recorder(name):
        def record(params):
            editor.extras.append((name, params))
            editor.news.set()

        return record

    for name in ("status", "stream", "heat"):
        editor.feature(f"falter/{name}")(recorder(name))


@asynccontextmanager
async def start_editor(folder, extras=True, **options):
    editor = Editor()
    _listen(editor)
    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    capabilities.experimental = {"falter": extras}
    await editor.start_io(sys.executable, "-P", "-m", "falter", "serve", cwd=folder)
    options = {"model": MODEL, "device": "cpu", "evidence": "trace", "profile": str(WARY)} | options
    await editor.initialize_session(
        types.InitializeParams(capabilities, initialization_options=options)
    )
    try:
        yield editor
    finally:
        await asyncio.wait_for(editor.shutdown_session(), PATIENCE)
        await editor.stop()
