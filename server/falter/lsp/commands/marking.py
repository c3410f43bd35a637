"""The commands that put findings on code as it stands, or take them off."""

from collections.abc import Callable
from contextlib import suppress

from falter.errors import FalterError, Slip
from falter.lsp.checks import CheckRun, DocumentClosed, first_lost_line, mark_syntax_error
from falter.lsp.commands import Invocation
from falter.lsp.document import Document
from falter.lsp.marks import Received
from falter.lsp.session import Session
from falter.report.stress import conclusion
from falter.report.verdict import count_findings, verdict
from falter.result import Result
from falter.text import counted
from falter_anchors.findings.finding import Finding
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
    is_refused = False
    if runs:
        settings = await call.settings()
        is_wanted = (await session.settings(document.uri)).evidence == "execution"
        is_refused = is_wanted and settings.evidence != "execution" and document.language.can_run
        async with call.progress() as report:
            for run in runs:
                with suppress(DocumentClosed):
                    await run.run(settings, report)
    skipped += [(_UNREAD, reason) for each in wanted if (reason := _why_not_all(session, each))]
    skipped += [each for run in runs for each in run.skipped]
    ended = {number for run in runs for number in run.finished}
    placed = [e for each in documents for e in each.marks.results if e.id in ended and e.whole]
    read = {each.id for each in placed}
    if edited := len(ended - read):
        skipped.append((counted(edited, "function"), "Edited meanwhile."))
    marks = (mark for each in documents for mark in each.shown())
    findings = [e.finding for e in marks if e.placed.id in read or e.placed.origin == "parsed"]
    for name, reason in skipped:
        session.log(f"Skipped {name}: {reason}")
    if session.documents.holds(document):
        results = [each.received.result for each in placed]
        hidden = sum(e.placed.id in read for each in documents for e in each.hidden())
        message = _in_words(results, findings, hidden, skipped)
        if is_refused and read:
            words = f"{message} Nothing was run."
            session.offer(words, "Run It", "check", document.uri, run=True, **call.place_now())
        else:
            session.show(message)
    return _answer(len(read), len(findings), skipped)


def _spans(call: Invocation) -> list[Span] | None:
    """The selection, or else the function at the cursor, or else none for everything."""
    if not call.argument.place:
        return None
    if selection := call.argument.selection_in(call.snapshot):
        return [selection]
    function = call.snapshot.outermost_at(call.offset)
    if function and function.is_stub:
        raise Slip(f"{function.name} has no code to check yet. Generate its body first.")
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


def _in_words(
    results: list[Result], findings: list[Finding], hidden: int, skipped: list[tuple[str, str]]
) -> str:
    if not (results or skipped):
        return "There is no function with code here, and Falter checks only functions."
    sentences, none = [], "no new findings" if hidden else "no findings"
    if len(results) == 1:
        (only,) = results
        sentences.append(f"Checked {only.name}: {verdict(findings, only.assessment, False, none)}.")
        # Only why it was not run is worth a message. The hover on its name has the rest.
        reason = only.assessment.not_run or only.assessment.not_tested
        sentences += [f"{reason[0].upper()}{reason[1:]}."] if reason else []
    elif results:
        found = counted(len(findings), "finding") if findings else none
        sentences.append(f"Checked {counted(len(results), 'function')}: {found}.")
        if count := sum(bool(each.assessment.not_run) for each in results):
            sentences.append(f"{count} could not be run; the hover on its name says why.")
    if not all(each.is_read for each in results):
        sentences.append(_TESTS)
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
    placed = document.take(Received.of(last, request), call.snapshot)
    if placed is None:
        raise Slip(f"{result.name} was edited in the meantime. Run the command again.")
    session.publish(document)
    session.refresh_lenses()
    findings = [each.finding for each in document.shown() if each.placed.id == placed.id]
    plain = f"{result.name}: {count_findings(findings) or 'no findings'}."
    message = conclude(result) if conclude else plain
    is_open = result.stress and "unknown" in result.stress.verdicts
    if is_open and request.settings.evidence != "execution":
        session.offer(message, "Run Them", call.verb, document.uri, run=True, **call.place_now())
    else:
        session.show(message)
    return {"findings": len(findings), "message": message}


async def stress(call: Invocation) -> object:
    def conclude(result: Result) -> str:
        assert result.stress
        sentences = [f"Stressed {result.name}.", conclusion(result.stress.verdicts).sentence]
        if result.stress.question:
            sentences.append("Its name is marked with a question, which a quick fix answers.")
        if count := len(result.stress.left_out):
            kinds = counted(count, "kind")
            sentences.append(f"{kinds} of rewording did not apply; the trace says why.")
        return " ".join(sentences)

    return await mark(call, conclude)


async def dismiss(call: Invocation) -> None:
    """Hides the findings at a place, shown or not: checking and stress may have found the same."""
    document, offset = call.document, call.offset
    marks = (each for each in document.marks.findings if each.finding.span.touches(offset))
    meant = (each for each in marks if call.argument.code in (None, each.finding.code))
    call.session.hiding.dismiss(document, meant)
    call.session.publish(document)
    call.session.refresh_lenses()


async def restore(call: Invocation) -> None:
    """Shows the dismissed findings of the function at a place again."""
    document, function = call.document, call.snapshot.function_at(call.offset)
    span = function.span if function else call.snapshot.whole
    meant = (each for each in document.hidden() if span.touches(each.finding.span.start))
    call.session.hiding.restore(document, meant)
    call.session.publish(document)
    call.session.refresh_lenses()


async def cancel(call: Invocation) -> None:
    """Stops the work of one lens, or else every other command and the background checks."""
    number = None
    with suppress(FalterError):  # it needs no argument
        number = call.argument.id
    if number is None:
        call.commands.background.cancel()
    for other, task in call.commands.running.items():
        if other is not call and number in (None, other.pin and other.pin.id):
            task.cancel()
