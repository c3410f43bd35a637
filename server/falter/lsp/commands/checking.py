"""`falter.check`, and the quick fix `falter.finishLine`."""

from contextlib import suppress

from falter.errors import FalterError
from falter.lsp.commands.argument import Argument
from falter.lsp.commands.reading import Closed, Reading
from falter.lsp.commands.runner import Runner, Token, order_for
from falter.lsp.document import Document
from falter.lsp.faults import first_lost_line, mark_syntax_error
from falter.lsp.offers import apply_in
from falter.lsp.progress import report_progress
from falter.lsp.session import Session
from falter_anchors.positions import Span

_MOST_NAMED = 3  # of the skipped functions; the log has all
_UNREAD = "<unread>"  # the name of code that does not parse


async def check(runner: Runner, argument: Argument, token: Token) -> object:
    session = runner.session
    document = session.documents.require(argument.uri)
    documents = [document] if argument.has_place else document.cells or [document]
    reasons = {each: each.reason_to_skip() for each in documents}
    skipped = [("<module>", f"It is {reason}.") for reason in reasons.values() if reason]
    if all(reasons.values()):
        session.show(f"Falter does not check this file: it is {reasons[document]}.")
        return _answer(0, 0, skipped)
    readings = [
        Reading(runner, each, each.now, _spans(each, argument), is_asked_for=True)
        for each in documents
        if not reasons[each] and any(each.now.functions())
    ]
    if readings:
        settings = await session.settings_for_job(document.uri)
        async with report_progress(session, token) as report:
            for reading in readings:
                with suppress(Closed):
                    await reading.run(settings, report)
    functions = sum(len(each.passages) for each in readings)
    for each in documents:
        if not reasons[each] and (reason := _why_not_all(session, each)):
            skipped.append((_UNREAD, reason))
    read = {number for each in readings for number in each.passages}
    findings = sum(
        mark.passage.id in read or mark.passage.proposal.origin == "parsed"
        for each in documents
        for mark in each.shown()
    )
    skipped += [(each.name, each.reason) for reading in readings for each in reading.skipped]
    for name, reason in skipped:
        session.log(f"Skipped {name}: {reason}")
    if session.documents.holds(document):
        session.show(_in_words(functions, findings, skipped))
    return _answer(functions, findings, skipped)


def _why_not_all(session: Session, document: Document) -> str | None:
    mark_syntax_error(document)
    session.publish(document)
    for mark in document.marks.findings:
        if mark.passage.proposal.origin == "parsed":
            line = document.now.lines.line_of(mark.finding.span.start) + 1
            return f"Line {line} does not parse, so some code may be unread. Correct it first."
    lost = first_lost_line(document)
    return f"Falter cannot parse line {lost}, so a function may be left out." if lost else None


def _spans(document: Document, argument: Argument) -> list[Span] | None:
    """The selection, or else the function at the cursor, or else everything."""
    now = document.now
    if selection := argument.selection_in(now):
        return [selection]
    function = now.outermost_at(argument.offset_in(now.lines)) if argument.has_place else None
    if function and function.is_stub:
        raise FalterError(f"{function.name} has no code to check yet. Generate its body first.")
    return [function.head] if function else None


def _answer(functions: int, findings: int, skipped: list[tuple[str, str]]) -> object:
    left_out = [{"name": name, "reason": reason} for name, reason in skipped]
    return {"functions": functions, "findings": findings, "skipped": left_out}


def _in_words(functions: int, findings: int, skipped: list[tuple[str, str]]) -> str:
    if not (functions or skipped):
        return "There is no function with code here, and Falter checks only functions."
    found = f"{findings or 'no'} finding{'s' * (findings != 1)}"
    checked = f"Checked {functions} function{'s' * (functions != 1)}: {found}."
    sentences = [checked] if functions else []
    sentences += [
        reason if name == _UNREAD else f"Skipped {name}: {reason}"
        for name, reason in skipped[:_MOST_NAMED]
    ]
    more = len(skipped) - _MOST_NAMED
    return " ".join([*sentences, f"The log names {more} more."] if more > 0 else sentences)


async def finish_line(runner: Runner, argument: Argument, token: Token) -> object:
    session = runner.session
    document = session.documents.require(argument.uri)
    snapshot = document.now
    offset = argument.offset_in(snapshot.lines)
    if snapshot.function_at(offset) is None:
        raise FalterError("That line is not in a function. Choose a line of a function.")
    settings = await session.settings(document.uri)
    done = await runner.ask(order_for("finish", settings, document, snapshot, offset=offset), token)
    await apply_in(session, document, snapshot, done.proposals[0].edit, "finish the line")
    return {"applied": True}
