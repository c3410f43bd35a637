"""Applies the answer to a question: its edit in the document, and its test in another file."""

from pathlib import Path

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.errors import FalterError
from falter.lsp.document import Document, path_of
from falter.lsp.edits import apply_in, require_edits, workspace_edit
from falter.lsp.marks import Mark
from falter.lsp.session import Session
from falter.project.answers import edits_for
from falter.project.source_file import SourceFile
from falter_anchors.calls.new_tests import NewTest
from falter_anchors.positions import Edit, decode, joined


async def apply_answer(
    session: Session, document: Document, mark: Mark, edit: Edit, test: NewTest
) -> None:
    require_edits(session)
    edits_for(test, _document_at(session, Path(test.path)).now.source)  # it may refuse
    if edit.text != edit.span.of(document.now.source):
        await apply_in(session, document, document.now, edit, "answer a question")
    tests = _document_at(session, Path(test.path))
    change = joined(tests.now.source, edits_for(test, tests.now.source))
    whole = workspace_edit(session.client, tests, change)
    if not session.documents.holds(tests):  # and so it has no version
        own = types.TextEdit(tests.now.range(change.span), decode(change.text))
        whole = types.WorkspaceEdit(changes={tests.uri: [own]})
    try:
        params = types.ApplyWorkspaceEditParams(whole, "Falter: add a test")
        answer = await session.server.workspace_apply_edit_async(params)
    except JsonRpcException:
        answer = types.ApplyWorkspaceEditResult(False)
    if answer and not answer.applied:
        raise FalterError(
            f"The editor refused to add the test to {test.path}. If that file is read-only, make "
            "it writable. Then check the function again."
        )
    session.hiding.dismiss(document, [e for e in document.marks.findings if e.id == mark.id])
    document.dismissed.add(mark.id)  # even if the edit is still on its way
    session.publish(document)
    session.show(f"Added a test to {Path(test.path).name}. Save that file to have it count.")


def _document_at(session: Session, path: Path) -> Document:
    """The editor's text of a file if it is open, which may be unsaved, and else the disk's."""
    for each in session.documents:
        if (own := path_of(each.uri)) and own.resolve() == path.resolve():
            return each
    text = decode(SourceFile.read(path).source)
    return Document(path.as_uri(), 0, text, session.documents.encoding)
