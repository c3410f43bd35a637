"""Edits that were made for an earlier version of a document, and how they land safely."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter import targets
from falter.errors import FalterError
from falter.lsp import views
from falter.lsp.changes import shifted
from falter.lsp.document import Document
from falter.lsp.marks import new_id
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.worker.messages import Proposal, Verb
from falter_anchors.positions import Edit, Span, readable
from falter_anchors.syntax.task import Task

_ATTEMPTS = 3  # a keystroke can be on its way while the edit is


@dataclass(frozen=True)
class Target:
    """Where a job writes, in the snapshot that it was given."""

    verb: Verb
    document: Document
    snapshot: Snapshot
    offset: int
    task: Task

    @classmethod
    def at(cls, verb: Verb, document: Document, offset: int) -> "Target":
        task = _task(verb, document.now, offset)
        _require_unmasked(document, task.name, task.span)
        return cls(verb, document, document.now, offset, task)

    def shift(self) -> int | None:
        """How far the task has moved, or None if it is no longer the same task."""
        task = self.task
        moved = self.document.follow(Span(task.start, task.span.end), self.snapshot)
        if moved is None:
            return None
        shift = moved.start - task.start
        # Text typed nearby can change the task too: a first statement, or quotes around it all.
        try:
            now = _task(self.verb, self.document.now, min(self.offset, task.span.end) + shift)
        except FalterError:
            return None
        span = shifted(task.span, shift)
        return shift if (now.span, now.lead, now.kept) == (span, task.lead, task.kept) else None


def _task(verb: Verb, snapshot: Snapshot, offset: int) -> Task:
    if verb == "regenerate":
        return targets.require_rest(snapshot.syntax, offset)
    return targets.require_task(snapshot.syntax, offset)


@dataclass(frozen=True)
class Offer:
    target: Target
    proposal: Proposal
    id: int = field(default_factory=new_id)

    def placed(self, session: Session) -> Edit:
        """The edit for the document as it is now."""
        target = self.target
        return _placed(session, target.document, target.task.name, self.proposal.edit, target.shift)

    async def apply(self, session: Session) -> None:
        document = self.target.document

        def place() -> Edit:
            edit = self.placed(session)
            shift = edit.span.start - self.proposal.edit.span.start
            marks = document.marks.with_proposal(self.id, self.proposal, shift)
            document.expect(edit.apply(document.now.source), marks)
            return edit

        await _send(session, document, self.target.task.name, self.target.verb, place)


async def apply_in(
    session: Session, document: Document, since: Snapshot, edit: Edit, label: str
) -> None:
    """An edit inside a function of an earlier snapshot, if that function is still as it was."""
    function = since.outermost_at(edit.span.start)
    name, whole = (function.name, function.span) if function else ("The file", since.whole)
    subject = Span(min(whole.start, edit.span.start), max(whole.end, edit.span.end))

    def shift() -> int | None:
        moved = document.follow(subject, since)
        return None if moved is None else moved.start - subject.start

    place = partial(_placed, session, document, name, edit, shift)
    await _send(session, document, name, label, place)


def _placed(
    session: Session,
    document: Document,
    name: str,
    edit: Edit,
    find_shift: Callable[[], int | None],
) -> Edit:
    is_open = session.documents.holds(document)
    shift = find_shift() if is_open else None
    if shift is None:
        session.log(f"Not applied to {name}:{readable(edit.text)}")
        raise FalterError(
            f"{name} was {'edited' if is_open else 'closed'} in the meantime, "
            "so Falter changed nothing. The code is in the log; or run the command again."
        )
    _require_unmasked(document, name, shifted(edit.span, shift))
    return Edit(shifted(edit.span, shift), edit.text)


def _require_unmasked(document: Document, name: str, span: Span) -> None:
    """The model sees a mask in place of IPython's lines, and would write that mask back."""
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


async def _send(
    session: Session, document: Document, name: str, label: str, place: Callable[[], Edit]
) -> None:
    """As one edit, and so as one undo step."""
    require_edits(session)
    for _ in range(_ATTEMPTS):
        edit, version = place(), document.version
        params = types.ApplyWorkspaceEditParams(
            views.workspace_edit(session.client, document, edit), f"Falter: {label}"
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
    session.log(f"Not applied to {name}:{readable(edit.text)}")
    reason = f" ({answer.failure_reason})" if answer.failure_reason else ""
    raise FalterError(
        f"The editor refused the edit{reason}. If the file is read-only, make it writable. "
        "The code is in the log."
    )


class Landing:
    """Applies a job's code once it is written, and revises its findings as evidence arrives."""

    def __init__(self, session: Session, target: Target) -> None:
        self._session, self.target = session, target
        self.offer: Offer | None = None  # once it is applied

    async def land(self, proposal: Proposal) -> None:
        session, document = self._session, self.target.document
        if self.offer is None:
            offer = Offer(self.target, proposal)
            await offer.apply(session)
            self.offer = offer
        elif proposal.edit == self.offer.proposal.edit:  # a server may not write the same twice
            document.revise(self.offer.id, proposal)
            session.publish(document)
        session.refresh_lenses()
