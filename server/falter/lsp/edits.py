"""Applies an edit that was made for an earlier version of a document, if that is still safe."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.errors import FalterError, Slip
from falter.lsp.client import Client
from falter.lsp.document import Document
from falter.lsp.marks import Received, new_id
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.verbs import VERBS
from falter_anchors.positions import LINE_END, Edit, Span, decode, encode
from falter_anchors.syntax.task import Task

_KEYSTROKE = 1.0  # seconds, for a change to arrive that crossed an edit on its way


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

    @property
    def subject(self) -> Span:
        return Span(self.task.start, self.task.span.end)

    def shift(self) -> int | None:
        """How far the task has moved, or None if it is no longer the same task."""
        task, find = self.task, resolve_name(VERBS[self.verb].target)
        moved = self.document.follow(self.subject, self.snapshot)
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


class Unplaced(Slip):
    """Finished code that could not go into its document, and is to be offered as a diff."""

    def __init__(self, message: str, pending: "PendingEdit") -> None:
        super().__init__(message)
        self.pending = pending


@dataclass(frozen=True)
class PendingEdit:
    """An edit that is not yet in the document."""

    session: Session
    document: Document
    name: str  # of the function, for messages
    label: str  # of the undo step
    edit: Edit
    since: Snapshot  # in which the edit and its subject lie
    subject: Span  # the code that must still be as it was
    received: Received | None = None  # whose marks arrive with it
    find_shift: Callable[[], int | None] | None = None  # for a subject that depends on more
    id: int = field(default_factory=new_id)

    def _shift(self) -> int | None:
        """How far its place has moved. None if that was edited."""
        if self.find_shift:
            return self.find_shift()
        moved = self.document.follow(self.subject, self.since)
        return None if moved is None else moved.start - self.subject.start

    def placed(self) -> Edit:
        """The edit for the document as it is now."""
        if not self.session.documents.holds(self.document):
            raise Unplaced(f"The file of {self.name} was closed in the meantime.", self)
        if (shift := self._shift()) is None:
            raise Unplaced(f"{self.name} was edited in the meantime, so it is unchanged.", self)
        _require_unmasked(self.document, self.name, span := self.edit.span.shifted(shift))
        return Edit(span, self.edit.text)

    def reopened(self, document: Document) -> "PendingEdit":
        """The same edit, for a file that was closed and opened again, if its code is as it was."""
        self._catch_up(document)
        return self if self._shift() is None else self.rebased(document)

    def rebased(self, document: Document) -> "PendingEdit":
        """The same code for the text as it is now. If that was edited, the user must review it."""
        self._catch_up(document)
        old, edit, received = self.document, self.edit, self.received
        subject, shift = old.stretch(self.subject, self.since), self._shift()
        if shift is not None:
            edit = Edit(edit.span.shifted(shift), edit.text)
        elif (name := encode(self.name)) in subject.of(document.now.source) or (
            name not in self.subject.of(self.since.source)
        ):
            edit, received = Edit(old.stretch(edit.span, self.since), edit.text), None
        else:  # its function has gone, so the code brings that along
            whole = Edit(edit.span.shifted(-self.subject.start), edit.text)
            text = whole.apply(self.subject.of(self.since.source))
            end, gap = (
                document.now.lines.around(subject.start).end,
                LINE_END.search(self.since.source),
            )
            newline = gap[0] if gap else b"\n"
            edit, received = Edit(Span(end, end), 2 * newline + text + newline), None
            if not document.now.lines.around(end).of(document.now.source).strip():
                edit = edit._replace(text=text + newline)
        own = Span(min(subject.start, edit.span.start), max(subject.end, edit.span.end))
        return replace(
            self,
            document=document,
            edit=edit,
            since=document.now,
            subject=own,
            received=received,
            find_shift=None,
        )

    def _catch_up(self, document: Document) -> None:
        """Has a closed document follow the one that took its place, so that spans can too."""
        if document is not self.document:
            self.document.change(None, decode(document.now.source))

    async def apply(self) -> None:
        """Asks the client to apply it, as one edit and so as one undo step.

        A client refuses an edit that a keystroke has crossed, so it is sent until none does.
        """
        session, document = self.session, self.document
        require_edits(session)
        while True:
            edit, version = self.placed(), document.version
            if self.received:
                shift = edit.span.start - self.received.result.edit.span.start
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
            if not await self._changes(version):
                break
        reason = f" ({answer.failure_reason})" if answer.failure_reason else ""
        raise Unplaced(
            f"The editor refused to change {self.name}{reason}. If its file is read-only, make it "
            "writable.",
            self,
        )

    async def _changes(self, version: int) -> bool:
        """Whether the document leaves this version, or is closed, within a moment."""
        for _ in range(100):
            if self.document.version != version or not self.session.documents.holds(self.document):
                return True
            await asyncio.sleep(_KEYSTROKE / 100)
        return False


async def apply_in(
    session: Session, document: Document, since: Snapshot, edit: Edit, label: str
) -> None:
    """Applies an edit inside a function of an earlier snapshot, if that is still as it was."""
    function = since.outermost_at(edit.span.start)
    name, whole = (function.name, function.span) if function else ("The file", since.whole)
    subject = Span(min(whole.start, edit.span.start), max(whole.end, edit.span.end))
    await PendingEdit(session, document, name, label, edit, since, subject).apply()


def _require_unmasked(document: Document, name: str, span: Span) -> None:
    """Refuses IPython's lines: the model sees a mask there, and would write that mask back."""
    if span.of(document.code(document.now)) != span.of(document.now.source):
        raise Slip(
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
