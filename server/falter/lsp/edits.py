"""Applies an edit that was made for an earlier version of a document, if that is still safe."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pkgutil import resolve_name

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.errors import FalterError
from falter.lsp.client import Client
from falter.lsp.document import Document
from falter.lsp.marks import Received, new_id
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.verbs import VERBS
from falter_anchors.positions import Edit, Span, decode, readable
from falter_anchors.syntax.task import Task

_ATTEMPTS = 3  # a keystroke can be on its way while the edit is


@dataclass(frozen=True)
class EditSite:
    """Where a job writes, in the snapshot that it was given."""

    verb: str
    document: Document
    snapshot: Snapshot
    offset: int
    task: Task

    @classmethod
    def at(cls, verb: str, document: Document, offset: int) -> "EditSite":
        task = resolve_name(VERBS[verb].target)(document.now.syntax, offset)
        _require_unmasked(document, task.name, task.span)
        return cls(verb, document, document.now, min(offset, task.span.end), task)

    def shift(self) -> int | None:
        """How far the task has moved, or None if it is no longer the same task."""
        task, find = self.task, resolve_name(VERBS[self.verb].target)
        moved = self.document.follow(Span(task.start, task.span.end), self.snapshot)
        if moved is None:
            return None
        shift = moved.start - task.start
        # Text typed nearby can change the task too: a first statement, or quotes around it all.
        try:
            now = find(self.document.now.syntax, self.offset + shift)
        except FalterError:
            return None
        span = task.span.shifted(shift)
        return shift if (now.span, now.lead, now.kept) == (span, task.lead, task.kept) else None


@dataclass(frozen=True)
class PendingEdit:
    """An edit that is not yet in the document."""

    session: Session
    document: Document
    name: str  # of the function, for messages
    label: str  # of the undo step
    edit: Edit
    find_shift: Callable[[], int | None]  # how far its place has moved; none if that was edited
    received: Received | None = None  # whose marks arrive with it
    id: int = field(default_factory=new_id)

    def placed(self) -> Edit:
        """The edit for the document as it is now."""
        is_open = self.session.documents.holds(self.document)
        shift = self.find_shift() if is_open else None
        if shift is None:
            raise self._not_applied(
                f"{self.name} was {'edited' if is_open else 'closed'} in the meantime, "
                "so Falter changed nothing. The code is in the log; or run the command again."
            )
        _require_unmasked(self.document, self.name, span := self.edit.span.shifted(shift))
        return Edit(span, self.edit.text)

    async def apply(self) -> None:
        """Asks the client to apply it, as one edit and so as one undo step."""
        session, document = self.session, self.document
        require_edits(session)
        for _ in range(_ATTEMPTS):
            edit, version = self.placed(), document.version
            if self.received:
                shift = edit.span.start - self.edit.span.start
                marks = document.marks.with_written(self.id, self.received, shift)
                document.remember_marks(edit.apply(document.now.source), marks)
            params = types.ApplyWorkspaceEditParams(
                workspace_edit(session.client, document, edit), f"Falter: {self.label}"
            )
            try:
                answer = await session.server.workspace_apply_edit_async(params)
            except JsonRpcException as error:
                answer = types.ApplyWorkspaceEditResult(False, error.message)
                break
            if answer is None or answer.applied:  # some clients only acknowledge
                return
            if document.version == version:
                break
        reason = f" ({answer.failure_reason})" if answer.failure_reason else ""
        raise self._not_applied(
            f"The editor refused the edit{reason}. If the file is read-only, make it writable. "
            "The code is in the log."
        )

    def _not_applied(self, message: str) -> FalterError:
        self.session.log(f"Not applied to {self.name}:{readable(self.edit.text)}")
        return FalterError(message)


async def apply_in(
    session: Session, document: Document, since: Snapshot, edit: Edit, label: str
) -> None:
    """Applies an edit inside a function of an earlier snapshot, if that is still as it was."""
    function = since.outermost_at(edit.span.start)
    name, whole = (function.name, function.span) if function else ("The file", since.whole)
    subject = Span(min(whole.start, edit.span.start), max(whole.end, edit.span.end))

    def shift() -> int | None:
        moved = document.follow(subject, since)
        return None if moved is None else moved.start - subject.start

    await PendingEdit(session, document, name, label, edit, shift).apply()


def _require_unmasked(document: Document, name: str, span: Span) -> None:
    """Refuses IPython's lines: the model sees a mask there, and would write that mask back."""
    if span.of(document.code(document.now)) != span.of(document.now.source):
        raise FalterError(
            f"{name} has IPython lines (% or !) in the part that would be rewritten, so Falter "
            "changed nothing. Start from a line below them."
        )


def require_edits(session: Session) -> None:
    if not session.client.applies_edits:
        raise FalterError(
            "This editor takes no edits from a language server (workspace.applyEdit). "
            "Use `falter generate --write` in a terminal."
        )


def workspace_edit(client: Client, document: Document, edit: Edit) -> types.WorkspaceEdit:
    """The edit in LSP's form. With its version, a client refuses it if the text has changed."""
    document.exempt_from_paste(edit.apply(document.now.source))
    change = types.TextEdit(document.now.range(edit.span), decode(edit.text))
    if not client.takes_versioned_edits:
        return types.WorkspaceEdit(changes={document.uri: [change]})
    name = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(name, [change])])
