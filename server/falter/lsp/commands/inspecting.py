"""`falter.verbs.inspect`: does the model follow this value, and why did this flip?"""

from falter.errors import FalterError
from falter.lsp.commands.argument import Argument
from falter.lsp.commands.reporting import Inspected, Pages
from falter.lsp.commands.runner import Runner, Token, order_for
from falter.lsp.document import Document
from falter.lsp.worker.messages import Order
from falter.verbs.inspect.results import Inspection


async def inspect(runner: Runner, pages: Pages, argument: Argument, token: Token) -> object:
    session = runner.session
    document = session.documents.require(argument.uri)
    snapshot = document.now
    offset = argument.offset_in(snapshot.lines)
    if argument.code:
        inspection = await _flip(runner, document, offset, argument.code, token)
    else:
        settings = await session.settings_for_job(document.uri)
        order = order_for("inspect", settings, document, snapshot, offset=offset)
        inspection = await _ask(runner, order, token)
    function = snapshot.outermost_at(offset)
    subject = function.span if function else snapshot.lines.around(offset)
    pages.inspected = inspected = Inspected(document, snapshot, subject, inspection)
    if session.client.takes_extras:
        moved = inspected.within(document, document.now.whole)
        await pages.show(document, document.stretch(subject, snapshot), moved or [inspection])
    else:
        words = (inspection.question, inspection.answer, *inspection.notes)
        session.show("\n".join([*words, "Show the trace to see the plot."]))
    return inspection.model_dump(mode="json")


async def _ask(runner: Runner, order: Order, token: Token) -> Inspection:
    inspection = (await runner.ask(order, token)).inspection
    assert inspection
    return inspection


async def _flip(
    runner: Runner, document: Document, offset: int, code: str, token: Token
) -> Inspection:
    """In the text that was stressed: an edit anywhere in the file may undo the flip."""
    for mark in document.shown():
        stressed, finding = mark.passage.proposal, mark.finding
        if stressed.order and mark.cause and finding.code == code and finding.span.touches(offset):
            if stressed.order.settings.backend != "local":
                raise FalterError(
                    "Only the local backend can look inside a model. Set the backend to local, "
                    "and stress the function again."
                )
            line = document.now.lines.line_of(mark.subject.start) + 1
            details = {"verb": "flip", "offset": stressed.whole.start, "rewording": mark.cause}
            inspection = await _ask(runner, stressed.order.model_copy(update=details), token)
            return inspection.model_copy(update={"line": line})
    raise FalterError("There is no finding of stress here any more. Stress the function again.")
