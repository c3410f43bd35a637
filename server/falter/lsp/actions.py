"""What the user can do here, as code actions. Nothing here waits for a model."""

import re
from collections.abc import Iterator
from typing import Any

from lsprotocol import types

from falter import targets
from falter.lsp import views
from falter.lsp.client import Client
from falter.lsp.document import Document
from falter.lsp.edits import workspace_edit
from falter.lsp.marks import Mark
from falter.lsp.verbs import VERBS
from falter_anchors.findings.finding import plain
from falter_anchors.positions import Edit, Span, encode
from falter_anchors.syntax.nesting import find_nesting
from falter_anchors.syntax.python.language import PYTHON

_FIX, _REWRITE = types.CodeActionKind.QuickFix, types.CodeActionKind.RefactorRewrite
_NAMES_NO_VALUE = re.compile(rb"\s*(@|(import|from|class|def|async def|global|nonlocal|del)\b)")


def _command(
    title: str, name: str, document: Document, offset: int | None, /, **more: object
) -> types.Command:
    argument = {"uri": document.uri, **more}
    if offset is not None:
        argument["position"] = document.now.plain_position(offset)
    return types.Command(title, f"falter.{name}", arguments=[argument])


def offered(client: Client, document: Document, params: types.CodeActionParams) -> list[Any]:
    """The actions at a place. Unasked, it leaves out those that would light the bulb everywhere."""
    if document.is_left_alone():
        return []
    span, only = document.now.span(params.range), params.context.only
    found: list[Any] = []

    def is_wanted(kind: types.CodeActionKind) -> bool:
        asked = (getattr(each, "value", each) for each in only or ("",))
        return any(not each or f"{kind.value}.".startswith(f"{each}.") for each in asked)

    for mark in document.shown() if is_wanted(_FIX) else ():
        if mark.finding.span.start <= span.end and span.start <= mark.finding.span.end:
            found += [_quick_fix(client, document, mark, *each) for each in fixes(document, mark)]
    if is_wanted(_REWRITE):
        commands = [*_generation(document, span.start)]
        if params.context.trigger_kind != types.CodeActionTriggerKind.Automatic:
            commands += [*_checks(document, span), *_experiments(document, span.start)]
        found += [
            types.CodeAction(e.title, _REWRITE, command=e) if client.takes_action_literals else e
            for e in commands
        ]
    return found


def _quick_fix(
    client: Client, document: Document, mark: Mark, title: str, deed: Edit | types.Command
) -> object:
    if not client.takes_action_literals:
        if isinstance(deed, Edit):
            return _command(
                title, "fix", document, mark.finding.span.start, id=mark.id, title=title
            )
        return deed
    action = {
        "title": title,
        "kind": _FIX,
        "diagnostics": [views.diagnostic(client, document, mark)],
    }
    if isinstance(deed, Edit):
        return action | {"edit": workspace_edit(client, document, deed)}
    return action | {"command": deed}


def _generation(document: Document, offset: int) -> Iterator[types.Command]:
    part, shift = document.now.parts.at(offset)
    if task := targets.find_task(part.syntax, offset - shift):
        is_body = task.extent == "body"
        title = f"Generate the body of {task.name}" if is_body else "Generate code for this comment"
        yield _command(title, "generate", document, offset)


def _checks(document: Document, selected: Span) -> Iterator[types.Command]:
    now, span = document.now, document.now.trimmed(selected)
    if document.reason_to_skip() or not now.has_code():
        return
    touched = (each for each in now.functions() if each.span.overlaps(span))
    if span.start < span.end and any(not each.is_stub for each in touched):
        where = now.plain_range(span)
        yield _command("Check the selection", "check", document, span.start, range=where)
    elif (function := now.outermost_at(span.start)) and not function.is_stub:
        yield _command(f"Check {function.name}", "check", document, span.start)
        if document.language.can_run:
            title = f"Check {function.name}, and run it"
            yield _command(title, "check", document, span.start, run=True)
    whole = "notebook" if document.cells else "file"
    yield _command(f"Check this {whole}", "check", document, None)


def _experiments(document: Document, offset: int) -> Iterator[types.Command]:
    function = document.now.outermost_at(offset)
    if function and not function.is_stub:
        yield _command(f"Show the trace of {function.name}", "report", document, offset)
    is_python = document.language.name == PYTHON.name
    for name, verb in VERBS.items():
        if function and verb.action and (is_python or not verb.is_python_only):
            yield _command(verb.action.format(function.name), name, document, offset)
    if is_python and _is_on_value(document, offset):
        yield _command("Does the model follow this value?", "inspect", document, offset)


def _is_on_value(document: Document, offset: int) -> bool:
    """Whether a variable or a call is there. The job says if there is nothing to ask after all."""
    now = document.now
    line, function = now.lines.around(offset), now.function_at(offset)
    if _NAMES_NO_VALUE.match(line.of(now.source)) or (function and function.head.holds(offset)):
        return False
    part, shift = now.parts.at(offset)
    roles = part.syntax.roles("names")
    return any(
        each.start_byte <= offset - shift <= each.end_byte
        and (not roles.has(each, "label") or part.excerpt.startswith(b"(", each.end_byte))
        for each in roles["name"]
    )


def fixes(document: Document, mark: Mark) -> Iterator[tuple[str, Edit | types.Command]]:
    """A finding's quick fixes, each with its title."""
    finding = mark.finding
    offset, function = finding.span.start, document.now.function_at(finding.span.start)

    def command(title: str, name: str, **more: object) -> tuple[str, types.Command]:
        return title, _command(title, name, document, offset, **more)

    for each in finding.fixes:
        title = plain(each.title)
        # A test goes into another file, which is read only once the user has chosen.
        with_test = _command(title, "fix", document, offset, id=mark.id, title=title)
        yield title, with_test if each.test else each.edit
    if finding.opening and function:
        yield command(f"Go on from `{finding.opening}`", "regenerate", opening=finding.opening)
    elif finding.code == "unexpected-code":
        yield command("Let the model finish this line", "finishLine")
    if finding.rewording:
        yield command("Why did this flip?", "inspect", code=finding.code)
    if function and not function.is_stub:
        yield command("Regenerate from here", "regenerate")
    if any(each.id == mark.placed.id for each in document.marks.results):
        yield command("Show trace", "report")
    yield command("Dismiss this warning", "dismiss", code=finding.code)
    if note := _ignoring(document, offset, finding.code):
        yield f"Ignore {finding.code} on this line", note


def _ignoring(document: Document, offset: int, code: str) -> Edit | None:
    """The edit that adds an ignore comment, which cannot go in a string or after a backslash."""
    now, language = document.now, document.language
    end = now.lines.around(offset).end
    part, shift = now.parts.at(offset)
    if find_nesting(part.syntax).in_string(end - shift) or now.source.endswith(b"\\", 0, end):
        return None
    gap = b" " if language.has_braces else b"  "
    return Edit(Span(end, end), gap + language.comment + encode(f" falter: ignore[{code}]"))
