"""Edits that were made for an earlier version of a document, and how they land safely."""

from dataclasses import dataclass, field, replace

from lsprotocol import types

from falter.errors import FalterError
from falter.jobs import targets
from falter.jobs.messages import Proposal, Verb
from falter.lsp import views
from falter.lsp.document import Document, Snapshot
from falter.lsp.marks import new_id
from falter.lsp.session import Session
from falter_anchors.positions import Span, decode, readable
from falter_anchors.task import Task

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
        return cls(verb, document, document.now, offset, _task(verb, document.now, offset))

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
        span = Span(task.span.start + shift, task.span.end + shift)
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

    def placed(self, session: Session) -> tuple[types.TextEdit, bytes, int]:
        """The edit for the document as it is now, the text that results, and the shift."""
        document, edit = self.target.document, self.proposal.edit
        is_open = session.documents.get(document.uri) is document
        shift = self.target.shift() if is_open else None
        if shift is None:
            session.log(f"Not applied to {self.target.task.name}:{readable(edit.text)}")
            raise FalterError(
                f"{self.target.task.name} was {'edited' if is_open else 'closed'} in the meantime, "
                "so Falter changed nothing. The code is in the log; or run the command again."
            )
        span = Span(edit.span.start + shift, edit.span.end + shift)
        result = replace(edit, span=span).apply(document.now.source)
        return types.TextEdit(document.now.range(span), decode(edit.text)), result, shift

    async def apply(self, session: Session) -> None:
        """As one edit, and so as one undo step."""
        document = self.target.document
        reason = None
        for _ in range(_ATTEMPTS):
            edit, result, shift = self.placed(session)
            version = document.version
            document.expect(result, document.marks.with_proposal(self.id, self.proposal, shift))
            change = views.versioned(document, edit)
            label = f"Falter: {self.target.verb}"
            answer = await session.server.workspace_apply_edit_async(
                types.ApplyWorkspaceEditParams(change, label)
            )
            if answer.applied:
                return
            reason = answer.failure_reason
            if document.version == version:
                break
        session.log(f"Not applied to {self.target.task.name}:{readable(self.proposal.edit.text)}")
        raise FalterError(
            f"The editor refused the edit{f' ({reason})' if reason else ''}. If the file is "
            "read-only, make it writable. The code is in the log."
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
            if session.documents.get(document.uri) is document:
                session.publish(document)
        session.refresh_lenses()
