"""The state of one connection: settings, documents, and what the client is told."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from falter.errors import FalterError, Slip
from falter.lsp.client import Client
from falter.lsp.consent import Consent
from falter.lsp.document import Document, Documents, path_of
from falter.lsp.hiding import Hiding
from falter.lsp.supervisor import Supervisor
from falter.lsp.transport import Json, Transport
from falter.lsp.verbs import State
from falter.lsp.views import Display
from falter.sandbox.suite import Suite
from falter.settings import Settings, resolve_settings
from falter.text import without_command_links

_PATIENCE = 5  # seconds, for a client's answer about its settings


class Session:
    def __init__(self, server: LanguageServer, flags: Mapping[str, Any], options: object) -> None:
        assert isinstance(server.protocol, Transport)
        self.server, self._transport = server, server.protocol
        encoding = server.workspace.position_encoding
        self.documents = Documents(str(getattr(encoding, "value", encoding) or "utf-16"))
        self.supervisor = Supervisor(on_death=self.fail)
        self._flags = flags
        self._consent = Consent(self.ask)
        self.hiding = Hiding(self._complain)
        self._initial = _section(options)
        self._configured: dict[str, Any] = {}
        self._fetching: asyncio.Task[None] | None = None
        self._complaints: set[str] = set()
        self._status: tuple[State, str] | None = None
        self._displays: dict[Document, Display] = {}
        self.client = Client.of(server.client_capabilities)

    def configure(self, pushed: object = None) -> None:
        self._complaints.clear()
        if self.client.answers_configuration:
            self._fetching = asyncio.create_task(self._fetch_configuration(pushed))
        else:
            self._adopt(_section(pushed))

    async def _fetch_configuration(self, pushed: object) -> None:
        question = types.ConfigurationParams([types.ConfigurationItem(section="falter")])
        # Without an answer, the settings so far stay.
        with suppress(TimeoutError, JsonRpcException):
            answers = await asyncio.wait_for(
                self.server.workspace_configuration_async(question), _PATIENCE
            )
            self._adopt(_section(answers[0] if answers and answers[0] is not None else pushed))

    def _adopt(self, configured: dict[str, Any]) -> None:
        for name in self._configured.keys() - configured.keys():
            self._initial.pop(name, None)  # the user has cleared it
        self._configured = configured
        self._resolve(None)
        self.refresh_lenses()

    async def settings(self, uri: str) -> Settings:
        if self._fetching:
            await asyncio.shield(self._fetching)
        return self._resolve(self._folder_of(uri))

    async def settings_for_job(
        self, uri: str, may_ask: bool = True, runs: bool = False
    ) -> Settings:
        """The settings, without execution unless the user consents: a repository can set it.

        With `runs` the user has just asked for execution, so an earlier no does not count.
        """
        chosen = await self.settings(uri)
        settings = chosen.model_copy(update={"evidence": "execution"}) if runs else chosen
        if settings.evidence != "execution" or self._flags.get("evidence") == "execution":
            return settings
        folder, document = self._folder_of(uri), self.documents.get(uri)
        may_ask = may_ask and document is not None and document.language.can_run
        roots = [path for each in self.server.workspace.folders if (path := path_of(each))]
        root = next((each for each in roots if folder and folder.is_relative_to(each)), folder)
        path = path_of(document.home if document else uri)
        tests = _tests_folder(path, root) if settings.tests else None
        if may_ask:
            await self._consent.ask(root, tests, again=runs)
        if self._consent.was_given(root, tests):
            return settings
        if self._consent.was_given(root):
            return settings.model_copy(update={"tests": False})
        if runs and may_ask:
            raise Slip("Nothing was run.")
        is_refused = chosen.evidence == "execution"
        return chosen.model_copy(update={"evidence": "agreement"}) if is_refused else chosen

    def _folder_of(self, uri: str) -> Path | None:
        document = self.documents.get(uri)
        path, root = path_of(document.home if document else uri), self.server.workspace.root_path
        return path.parent if path else Path(root) if root else None

    def _resolve(self, project: Path | None) -> Settings:
        return resolve_settings(
            project, {**self._initial, **self._configured, **self._flags}, self._complain
        )

    def _complain(self, problem: str) -> None:
        self.warn_once(problem, f"{problem} Falter goes on without it.")

    def warn_once(self, topic: str, message: str) -> None:
        """Shows a warning once for each topic, until the settings change."""
        if topic not in self._complaints:
            self._complaints.add(topic)
            self.show(message, types.MessageType.Warning)

    def publish(self, document: Document) -> None:
        if not self.documents.holds(document):
            return
        self.hiding.judge(document)
        display, version = self._display(document), {"version": document.version}
        self._transport.notify_with(
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS,
            uri=document.uri,
            diagnostics=display.diagnostics(),
            **(version if self.client.takes_diagnostic_versions else {}),
        )
        if self.client.takes_extras and (heat := display.new_heat()):
            self.notify("heat", uri=document.uri, tokens=heat, **version)

    def lenses(self, document: Document) -> Json:
        return self._display(document).lenses()

    def _display(self, document: Document) -> Display:
        if document not in self._displays:
            self._displays[document] = Display(document, self.client, self._transport.encode)
        return self._displays[document]

    def close(self, uri: str) -> None:
        if document := self.documents.close(uri):
            self._displays.pop(document, None)
            self.server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    def refresh_lenses(self) -> None:
        if self.client.refreshes_lenses:
            self.server.workspace_code_lens_refresh(None)

    def notify(self, name: str, **params: object) -> None:
        """Sends a notification of Falter's own, if the client asked for those."""
        if self.client.takes_extras:
            self._transport.notify_with(f"falter/{name}", **params)

    def set_status(self, state: State, message: str) -> None:
        if (state, message) != self._status:
            self._status = (state, message)
            self.notify("status", state=state, message=without_command_links(message))

    def show(self, message: str, kind: types.MessageType = types.MessageType.Info) -> None:
        self.server.window_show_message(
            types.ShowMessageParams(kind, without_command_links(message))
        )

    def offer(self, message: str, title: str, verb: str, uri: str, **more: object) -> None:
        """Shows a message, with a button that runs a command where the client has those."""
        if not self.client.takes_extras:
            return self.show(message)
        words, argument = without_command_links(message), {"uri": uri, **more}
        self.notify(
            "offer", message=words, title=title, command=f"falter.{verb}", argument=argument
        )

    async def ask(self, message: str, yes: str, no: str) -> bool:
        """A question that is closed without an answer counts as a no."""
        question = types.ShowMessageRequestParams(
            types.MessageType.Warning,
            without_command_links(message),
            [types.MessageActionItem(yes), types.MessageActionItem(no)],
        )
        try:
            answer = await self.server.window_show_message_request_async(question)
        except JsonRpcException:
            return False
        return answer is not None and answer.title == yes

    def log(self, message: str) -> None:
        self.server.window_log_message(types.LogMessageParams(types.MessageType.Info, message))

    def explain(self, error: FalterError) -> None:
        """A slip gets a hint, and anything else is a failure."""
        (self.show if isinstance(error, Slip) else self.fail)(str(error))

    def fail(self, message: str) -> None:
        self.set_status("failed", message)
        self.show(message, types.MessageType.Error)


def _section(options: object) -> dict[str, Any]:
    """Falter's settings, which come bare, or under `falter` beside other servers' tables."""
    if isinstance(options, dict) and "falter" not in options:
        return {name: each for name, each in options.items() if not isinstance(each, dict)}
    own = options["falter"] if isinstance(options, dict) else None
    return dict(own) if isinstance(own, dict) else {}


def _tests_folder(path: Path | None, root: Path | None) -> Path | None:
    """The workspace's folder, unless the project whose tests would run starts above that."""
    project = Suite(path).root
    return project if project and root and not project.is_relative_to(root.resolve()) else root
