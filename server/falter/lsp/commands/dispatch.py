"""From a command's name to its job."""

from collections.abc import Awaitable, Callable
from functools import partial

from lsprotocol import types

from falter.errors import FalterError
from falter.lsp.actions import fixes
from falter.lsp.commands import checking, completing, inspecting, stressing
from falter.lsp.commands.argument import Argument
from falter.lsp.commands.background import Background
from falter.lsp.commands.reporting import Pages
from falter.lsp.commands.runner import Runner, Token
from falter.lsp.commands.writing import Writing
from falter.lsp.document import Document
from falter.lsp.offers import apply_in
from falter.lsp.session import Session
from falter_anchors.positions import Edit

_Handler = Callable[[Argument, Token], Awaitable[object]]


class Commands:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._runner = runner = Runner(session)
        self._pages, writing = Pages(runner), Writing(runner)
        self.background = Background(runner)
        self._handlers: dict[str, _Handler] = {
            "falter.generate": partial(writing.write, "generate"),
            "falter.regenerate": partial(writing.write, "regenerate"),
            "falter.apply": writing.apply,
            "falter.check": partial(checking.check, runner),
            "falter.finishLine": partial(checking.finish_line, runner),
            "falter.stress": partial(stressing.stress, runner),
            "falter.verbs.inspect": partial(inspecting.inspect, runner, self._pages),
            "falter.report": self._pages.report,
            "falter.locate": self._pages.locate,
            "falter.fix": self._fix,
            "falter.dismiss": self._dismiss,
        }

    async def execute(self, params: types.ExecuteCommandParams) -> object:
        if params.command == "falter.cancel":
            self._cancel()
            return None
        argument = Argument.of(params)
        with self._runner.cancellable():
            return await self._handlers[params.command](argument, params.work_done_token)

    async def complete(
        self, document: Document, position: types.Position
    ) -> list[types.InlineCompletionItem]:
        return await completing.complete(self._runner, document, position)

    def close(self) -> None:
        self.background.cancel()
        self._session.supervisor.stop()
        self._pages.close()

    def _cancel(self) -> None:
        self.background.cancel()
        for task in self._runner.asked_for:
            task.cancel()

    async def _fix(self, argument: Argument, token: Token) -> object:
        """For a client whose code actions cannot hold an edit."""
        document = self._session.documents.require(argument.uri)
        for mark in document.shown():
            edit = (
                dict(fixes(document, mark)).get(argument.title or "")
                if mark.id == argument.id
                else None
            )
            if isinstance(edit, Edit):
                await apply_in(self._session, document, document.now, edit, "quick fix")
                return {"applied": True}
        raise FalterError("That fix is no longer on offer. Ask for the code actions again.")

    async def _dismiss(self, argument: Argument, token: Token) -> None:
        document = self._session.documents.require(argument.uri)
        offset = argument.offset_in(document.now.lines)
        # Also its hidden twins, since checking and stress may have found the same.
        for mark in document.marks.findings:
            if mark.finding.span.touches(offset) and argument.code in (None, mark.finding.code):
                document.dismiss(mark)
        self._session.publish(document)
        self._session.refresh_lenses()
