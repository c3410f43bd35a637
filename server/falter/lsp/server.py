"""The handlers. Whatever `initialize` does not need is imported after it has been answered."""

import asyncio
import gc
import json
import logging
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcParseError
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer
from pygls.protocol.language_server import lsp_method

from falter.errors import FalterError
from falter.lsp.transport import Json, Transport
from falter.lsp.verbs import VERBS
from falter.stdio import claim_streams, incoming
from falter.version import __version__

if TYPE_CHECKING:
    from falter.lsp.commands import Commands
    from falter.lsp.session import Session
    from falter.lsp.syncing import Syncing

_OBJECTS_PER_COLLECTION = 50_000


class Refusal(JsonRpcException):
    """A `FalterError`, on its way to the client."""

    CODE = types.LSPErrorCodes.RequestFailed.value


class _Protocol(Transport):
    _server: "Server"

    def unreadable(self, method: str, params: Any) -> None:
        with suppress(LookupError, TypeError):
            if method == types.TEXT_DOCUMENT_DID_CHANGE:
                self._server.syncing.lose(params["textDocument"]["uri"])
            elif method == types.NOTEBOOK_DOCUMENT_DID_CHANGE:
                self._server.syncing.lose(params["notebookDocument"]["uri"])

    @lsp_method(types.TEXT_DOCUMENT_DID_CHANGE)
    def lsp_text_document__did_change(self, params: types.DidChangeTextDocumentParams) -> None:
        self._server.syncing.change(params.text_document, params.content_changes)

    @lsp_method(types.NOTEBOOK_DOCUMENT_DID_CHANGE)
    def lsp_notebook_document__did_change(
        self, params: types.DidChangeNotebookDocumentParams
    ) -> None:
        self._server.syncing.change_notebook(params)

    # pygls runs a command in a task of its own, which `$/cancelRequest` does not reach.
    @lsp_method(types.WORKSPACE_EXECUTE_COMMAND)
    async def lsp_workspace__execute_command(self, params: types.ExecuteCommandParams) -> object:  # type: ignore[override]
        try:
            return await self._server.commands.execute(params)
        except FalterError as error:
            raise Refusal(str(error)) from None


class Server(LanguageServer):
    protocol: _Protocol

    def __init__(self, flags: Mapping[str, Any]) -> None:
        cells = types.NotebookDocumentFilterWithCells([types.NotebookCellLanguage("python")], "*")
        notebooks = types.NotebookDocumentSyncOptions([cells], save=True)
        super().__init__(
            "falter", __version__, notebook_document_sync=notebooks, protocol_cls=_Protocol
        )
        self.flags = flags
        self.options: object = None

    @cached_property
    def session(self) -> "Session":
        from falter.lsp.session import Session

        return Session(self, self.flags, self.options)

    @cached_property
    def commands(self) -> "Commands":
        from falter.lsp.commands import Commands

        return Commands(self.session)

    @cached_property
    def syncing(self) -> "Syncing":
        from falter.lsp.syncing import Syncing

        return Syncing(self.session, self.commands.background, self.commands.offers)


def _register(server: Server) -> None:
    for name in (name for name, verb in VERBS.items() if verb.handler):
        server.command(f"falter.{name}")(lambda *arguments: None)  # only to announce it

    @server.feature(types.INITIALIZE)
    def initialize(params: types.InitializeParams) -> None:
        server.options = params.initialization_options

    @server.feature(types.INITIALIZED)
    def initialized(params: types.InitializedParams) -> None:
        server.session.configure()
        server.session.set_status("ready", "Ready")

    passed_on: dict[str, Callable[[Any], object]] = {
        types.WORKSPACE_DID_CHANGE_CONFIGURATION: lambda e: server.session.configure(e.settings),
        types.SHUTDOWN: lambda e: server.commands.close(),
        types.TEXT_DOCUMENT_DID_OPEN: lambda e: server.syncing.open(e.text_document),
        types.TEXT_DOCUMENT_DID_SAVE: lambda e: server.syncing.save(e.text_document.uri),
        types.TEXT_DOCUMENT_DID_CLOSE: lambda e: server.session.close(e.text_document.uri),
        types.NOTEBOOK_DOCUMENT_DID_OPEN: lambda e: server.syncing.open_notebook(e),
        types.NOTEBOOK_DOCUMENT_DID_SAVE: lambda e: server.syncing.save(e.notebook_document.uri),
        types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda e: server.syncing.close_notebook(e),
    }
    for method, handler in passed_on.items():
        server.feature(method)(handler)

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    def hover(params: types.HoverParams) -> types.Hover | None:
        from falter.lsp import views

        document = server.session.documents.get(params.text_document.uri)
        as_markdown = server.session.client.prefers_markdown
        # VS Code puts the diagnostic's message in the same box already.
        with_message = not server.session.client.takes_extras
        return (
            views.hover(document, params.position, as_markdown, with_message) if document else None
        )

    @server.feature(types.TEXT_DOCUMENT_CODE_LENS)
    async def code_lens(params: types.CodeLensParams) -> Json:
        settings = await server.session.settings(params.text_document.uri)
        document = server.session.documents.get(params.text_document.uri)
        return server.session.lenses(document) if document and settings.code_lens else Json("[]")

    kinds = [types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite]

    @server.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions(kinds))
    def code_action(params: types.CodeActionParams) -> list[object]:
        from falter.lsp.actions import offered

        document = server.session.documents.get(params.text_document.uri)
        return offered(server.session.client, document, params) if document else []

    @server.feature(types.TEXT_DOCUMENT_INLINE_COMPLETION, types.InlineCompletionOptions())
    async def inline(params: types.InlineCompletionParams) -> list[types.InlineCompletionItem]:
        from falter.lsp.commands.writing import complete

        document = server.session.documents.get(params.text_document.uri)
        return await complete(server.commands, document, params.position) if document else []


def _is_unexpected(record: logging.LogRecord) -> bool:
    expected = Refusal | BrokenPipeError | json.JSONDecodeError
    return not (record.exc_info and isinstance(record.exc_info[1], expected))


async def _converse(server: Server) -> None:
    def complain(error: Exception, _: object) -> None:
        if isinstance(error, json.JSONDecodeError | UnicodeError | RecursionError):
            server.protocol.refuse(None, JsonRpcParseError("The message is not JSON."))

    server.protocol.set_writer(StdoutWriter(claim_streams()[1]))
    try:
        with suppress(asyncio.IncompleteReadError):
            await run_async(threading.Event(), incoming(), server.protocol, error_handler=complain)
    finally:
        if "commands" in vars(server):
            server.commands.close()


def serve(flags: Mapping[str, Any]) -> None:
    logging.basicConfig(level=logging.WARNING)
    logging.getLogger().handlers[0].addFilter(_is_unexpected)
    # A keystroke in a long file moves hundreds of marks. At Python's threshold that starts a
    # collection each time, and every so often one that walks all results.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    server = Server(flags)
    _register(server)
    asyncio.run(_converse(server))
