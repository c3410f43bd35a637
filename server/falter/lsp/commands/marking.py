"""The commands that put findings on code as it stands, or take them off."""

import asyncio
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from falter.errors import FalterError
from falter.lsp.checks import CheckRun, DocumentClosed, first_lost_line, mark_syntax_error
from falter.lsp.commands import Invocation
from falter.lsp.document import Document
from falter.lsp.marks import Received
from falter.lsp.session import Session
from falter.lsp.views import count_findings
from falter.report.stress import VERDICTS
from falter.result import Result
from falter.text import counted
from falter_anchors.positions import Span

_MOST_NAMED = 3  # of the skipped functions; the log has all
_TESTS = "The model does not read test files, unless falter.testLeads is on."
_UNREAD = "<unread>"  # the name of code that does not parse


async def check(call: Invocation) -> object:
    session, document = call.session, call.document
    documents = [document] if call.argument.place else document.cells or [document]
    reasons = {each: each.reason_to_skip() for each in documents}
    skipped = [("<module>", f"It is {reason}.") for reason in reasons.values() if reason]
    wanted = [each for each in documents if not reasons[each]]
    if not wanted:
        session.show(f"Falter does not check this file: it is {reasons[document]}.")
        return _answer(0, 0, skipped)
    runs = [
        CheckRun(call.jobs, each, each.now, _spans(call), is_asked_for=True)
        for each in wanted
        if any(each.now.functions())
    ]
    if runs:
        settings = await session.settings_for_job(document.uri)
        async with call.jobs.progress(call.token) as report:
            for run in runs:
                with suppress(DocumentClosed):
                    await run.run(settings, report)
    skipped += [(_UNREAD, reason) for each in wanted if (reason := _why_not_all(session, each))]
    skipped += [each for run in runs for each in run.skipped]
    read = {number for run in runs for number in run.finished}
    marks = (mark for each in documents for mark in each.shown())
    findings = sum(each.placed.id in read or each.placed.origin == "parsed" for each in marks)
    for name, reason in skipped:
        session.log(f"Skipped {name}: {reason}")
    if session.documents.holds(document):
        results = (
            e.received.result for each in documents for e in each.marks.results if e.id in read
        )
        note = "" if all(each.is_read for each in results) else f" {_TESTS}"
        session.show(_in_words(len(read), findings, skipped) + note)
    return _answer(len(read), findings, skipped)


def _spans(call: Invocation) -> list[Span] | None:
    """The selection, or else the function at the cursor, or else none for everything."""
    if not call.argument.place:
        return None
    if selection := call.argument.selection_in(call.snapshot):
        return [selection]
    function = call.snapshot.outermost_at(call.offset)
    if function and function.is_stub:
        raise FalterError(f"{function.name} has no code to check yet. Generate its body first.")
    return [function.head] if function else None


def _why_not_all(session: Session, document: Document) -> str | None:
    """Marks the document's syntax error, and says why some of its code may be unread."""
    if line := mark_syntax_error(session, document):
        return f"Line {line} does not parse, so some code may be unread. Correct it first."
    lost = first_lost_line(document)
    return f"Falter cannot parse line {lost}, so a function may be left out." if lost else None


def _answer(functions: int, findings: int, skipped: list[tuple[str, str]]) -> object:
    left_out = [{"name": name, "reason": reason} for name, reason in skipped]
    return {"functions": functions, "findings": findings, "skipped": left_out}


def _in_words(functions: int, findings: int, skipped: list[tuple[str, str]]) -> str:
    if not (functions or skipped):
        return "There is no function with code here, and Falter checks only functions."
    checked = f"Checked {counted(functions, 'function')}: {count_findings(findings)}."
    sentences = [checked] if functions else []
    sentences += [
        reason if name == _UNREAD else f"Skipped {name}: {reason}"
        for name, reason in skipped[:_MOST_NAMED]
    ]
    more = len(skipped) - _MOST_NAMED
    return " ".join([*sentences, f"The log names {more} more."] if more > 0 else sentences)


async def mark(call: Invocation, conclude: Callable[[Result], str] | None = None) -> object:
    """Runs a verb on one function, and marks its findings. `conclude` words the message."""
    session, document, request = call.session, call.document, await call.request()
    last = (await call.run(request)).last
    assert last
    result = last.result
    if result.skipped:
        session.show(f"Skipped {result.name}: {result.skipped}")
        return {"findings": 0, "message": result.skipped}
    placed = document.take(Received(call.verb, result, request, last.model), call.snapshot)
    if placed is None:
        raise FalterError(f"{result.name} was edited in the meantime. Run the command again.")
    session.publish(document)
    session.refresh_lenses()
    findings = sum(each.placed.id == placed.id for each in document.shown())
    message = conclude(result) if conclude else f"{result.name}: {count_findings(findings)}."
    session.show(message)
    return {"findings": findings, "message": message}


async def stress(call: Invocation) -> object:
    def conclude(result: Result) -> str:
        assert result.stress
        left_out = result.stress.left_out
        counts = Counter(each.verdict for each in result.stress.rewordings if not each.is_narrowed)
        seen = "; ".join(f"{VERDICTS[each][0]}: {count}" for each, count in counts.most_common())
        sentences = [
            f"Stressed {result.name} with {counted(counts.total(), 'rewording')} ({seen})."
        ]
        for reason in dict.fromkeys(left_out.values()):
            operators = ", ".join(each for each in left_out if left_out[each] == reason)
            sentences.append(f"Skipped {operators}: {reason}.")
        if result.stress.question:
            sentences.append("Its name is marked with a question, which a quick fix answers.")
        return " ".join(sentences)

    return await mark(call, conclude)


async def dismiss(call: Invocation) -> None:
    """Hides the findings at a place, shown or not: checking and stress may have found the same."""
    document, offset = call.document, call.offset
    for each in document.marks.findings:
        if each.finding.span.touches(offset) and call.argument.code in (None, each.finding.code):
            document.dismiss(each)
    call.session.publish(document)
    call.session.refresh_lenses()


async def cancel(call: Invocation) -> None:
    """Stops every other command, and the background checks."""
    call.commands.background.cancel()
    for task in call.commands.running - {asyncio.current_task()}:
        task.cancel()
