"""An editor for studies: a real client of the language server, which counts the CPU time."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psutil
from lsprotocol import types
from pygls.lsp.client import LanguageClient

from falter.settings import Settings

# What VS Code declares, as far as it changes the server's work.
_CAPABILITIES = types.ClientCapabilities(
    types.WorkspaceClientCapabilities(True, types.WorkspaceEditClientCapabilities(True)),
    types.TextDocumentClientCapabilities(
        hover=types.HoverClientCapabilities(content_format=[types.MarkupKind.Markdown]),
        code_action=types.CodeActionClientCapabilities(
            code_action_literal_support=types.ClientCodeActionLiteralOptions(
                types.ClientCodeActionKindOptions([types.CodeActionKind.QuickFix])
            )
        ),
        publish_diagnostics=types.PublishDiagnosticsClientCapabilities(
            related_information=True, version_support=True, code_description_support=True
        ),
    ),
    experimental={"falter": True},
)


class EditorClient(LanguageClient):
    def __init__(self) -> None:
        super().__init__("falter-study", "1")
        extras = (f"falter/{each}" for each in ("status", "stream", "heat"))
        for method in (*extras, types.WINDOW_SHOW_MESSAGE, types.WINDOW_LOG_MESSAGE):
            self.feature(method)(lambda params: None)

    def cpu_seconds(self, with_worker: bool) -> float:
        assert self._server
        server = psutil.Process(self._server.pid)
        processes = [server, *(server.children() if with_worker else ())]
        return sum(sum(each.cpu_times()[:2]) for each in processes)

    @asynccontextmanager
    async def connected(self, settings: Settings) -> AsyncIterator[None]:
        """From the answer to `initialize` on."""
        await self.start_io(sys.executable, "-P", "-m", "falter", "serve")
        options = settings.model_dump(exclude_defaults=True)
        await self.initialize_async(
            types.InitializeParams(_CAPABILITIES, initialization_options=options)
        )
        try:
            yield
        finally:
            await self.shutdown_async(None)
            self.exit(None)
            await self.stop()  # type: ignore[no-untyped-call]
