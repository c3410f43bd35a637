"""The commands that look inside the model, and those of the page that shows what they found."""

from lsprotocol import types

from falter.errors import Slip
from falter.inspection import Inspection
from falter.lsp.checks import CheckRun
from falter.lsp.commands import Invocation
from falter.lsp.pages import Inspected, latest_results
from falter.result import Result
from falter_anchors.positions import Lines, Span


async def inspect(call: Invocation) -> object:
    """Asks whether the model follows a value, or with a `code` why that finding flipped."""
    document, snapshot, pages = call.document, call.snapshot, call.commands.pages
    if call.argument.code:
        inspection, could_settle = await _flip(call), False
    else:
        request = await call.request()
        found = (await call.run(request)).inspection
        assert found
        inspection, could_settle = found, request.settings.evidence != "execution"
    function = snapshot.outermost_at(call.offset)
    subject = function.span if function else snapshot.lines.around(call.offset)
    pages.inspected = inspected = Inspected(document, snapshot, subject, inspection)
    if call.session.client.takes_extras:
        moved = inspected.within(document, document.now.whole)
        await pages.show(document, document.stretch(subject, snapshot), moved or [inspection])
        if could_settle:
            again = {"run": True, **call.place_now()}
            call.session.offer(inspection.answer, "Run It", "inspect", document.uri, **again)
    else:
        call.session.show(f"{inspection.question}\n{inspection.answer}\nShow the trace for more.")
    return inspection.model_dump(mode="json")


async def _flip(call: Invocation) -> Inspection:
    """Explains a flip in the text that was stressed, since any edit of the file may undo it."""
    offset = call.offset
    for mark in call.document.shown():
        stressed, finding = mark.placed.received, mark.finding
        is_meant = finding.code == call.argument.code and finding.span.touches(offset)
        if is_meant and stressed.request and finding.rewording:
            if stressed.request.settings.backend != "local":
                raise Slip(
                    "Only the local backend can look inside a model. Set the backend to local, "
                    "and stress the function again."
                )
            line = call.snapshot.lines.line_of(mark.subject.start) + 1
            own = {"verb": "flip", "offset": stressed.whole.start, "rewording": finding.rewording}
            inspection = (await call.run(stressed.request.model_copy(update=own))).inspection
            assert inspection
            return inspection.model_copy(update={"line": line})
    raise Slip("There is no finding of stress here any more. Stress the function again.")


async def report(call: Invocation) -> object:
    """Shows the trace of the function at the place, or else of all. Without one, it reads first."""
    session, document, now, pages = call.session, call.document, call.snapshot, call.commands.pages
    function = now.outermost_at(call.offset) if call.argument.place else None
    span = function.span if function else now.whole
    inspections = pages.inspected.within(document, span) if pages.inspected else []
    # Without a panel, this is the only way to an inspection's plot, and so should be quick.
    wants_trace = session.client.takes_extras or not inspections
    results = [each.received.result for each in latest_results(document, span)]
    if wants_trace and not (results and all(map(_has_trace, results))):
        if reason := document.reason_to_skip():
            raise Slip(f"There is no trace to show, since this file is {reason}.")
        settings = await call.settings()
        lacking = [
            e.span for e in latest_results(document, span) if not _has_trace(e.received.result)
        ]
        run = CheckRun(call.jobs, document, now, lacking or [span], True, needs_trace=True)
        async with call.progress() as on_status:
            await run.run(settings, on_status)
        span = document.stretch(span, now)
        if not (inspections or latest_results(document, span)):
            remedy = "Generate a function, or choose one that has code."
            why = next((reason for _, reason in run.skipped), remedy)
            raise Slip(f"There is no trace to show here. {why}")
    return await pages.show(document, span, inspections)


def _has_trace(result: Result) -> bool:
    """A result from the command line's cache has none."""
    return bool(result.assessment.trace.tokens or result.stress)


async def locate(call: Invocation) -> types.Location:
    """Finds a place of the latest page, which counts in UTF-16 and in the text as it was then."""
    shown, argument = call.commands.pages.shown, call.argument
    if shown is None or shown[0] != argument.id:
        raise Slip("That page is out of date. Show the trace again.")
    _, document, snapshot = shown
    offset = argument.offset_in(Lines(snapshot.source, "utf-16"))
    start = document.stretch(Span(offset, offset), snapshot).start
    return types.Location(document.uri, document.now.range(Span(start, start)))
