"""`falter.stress`, and the question that it may leave for the user."""

from contextlib import suppress

from lsprotocol import types
from pygls.exceptions import JsonRpcException

from falter.errors import FalterError
from falter.lsp.commands.argument import Argument
from falter.lsp.commands.runner import Runner, Token, order_for
from falter.lsp.document import Document
from falter.lsp.offers import apply_in
from falter.lsp.session import Session
from falter.lsp.snapshot import Snapshot
from falter.lsp.worker.messages import Question
from falter.text import without_command_links
from falter_anchors.positions import Edit

NEITHER = "Neither"


async def stress(runner: Runner, argument: Argument, token: Token) -> object:
    session = runner.session
    document = session.documents.require(argument.uri)
    snapshot = document.now
    offset = argument.offset_in(snapshot.lines)
    settings = await session.settings_for_job(document.uri)
    order = order_for("stress", settings, document, snapshot, offset=offset)
    done = await runner.ask(order, token)
    if done.skipped:
        (skipped,) = done.skipped
        session.show(f"Skipped {skipped.name}: {skipped.reason}")
        return {"findings": 0, "message": skipped.reason}
    (proposal,) = done.proposals
    passage = document.take(proposal.model_copy(update={"order": order}), snapshot)
    if passage is None:
        raise FalterError(f"{proposal.name} was edited in the meantime. Run the command again.")
    session.publish(document)
    session.refresh_lenses()
    message = f"Stressed {proposal.name} with {proposal.summary}"
    session.show(message)
    if done.question and any(each.doctest for each in done.question.answers):
        # The command ends now, since the question may stay unanswered for good.
        runner.spawn(_ask(session, document, snapshot, done.question))
    findings = sum(mark.passage.id == passage.id for mark in document.shown())
    return {"findings": findings, "message": message}


async def _ask(session: Session, document: Document, since: Snapshot, question: Question) -> None:
    answers = {
        f"{n}. {without_command_links(each.words)}": each
        for n, each in enumerate(question.answers, 1)
    }
    params = types.ShowMessageRequestParams(
        types.MessageType.Info,
        without_command_links(
            f"The model's versions disagree on `{' '.join(question.call.splitlines())}`. "
            "Which is right? Falter adds your answer to the docstring, as a doctest."
        ),
        [types.MessageActionItem(title) for title in (*answers, NEITHER)],
    )
    chosen = None
    with suppress(JsonRpcException):
        chosen = await session.server.window_show_message_request_async(params)
    if chosen is None or chosen.title not in answers:
        return
    if fix := answers[chosen.title].doctest:
        await apply_in(session, document, since, Edit(fix.span, fix.text), "add a doctest")
    else:
        session.show("That result cannot be written as a doctest. Say it in the docstring's words.")
