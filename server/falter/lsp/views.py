"""A document, as diagnostics, hovers, lenses and actions. Nothing here waits for a model."""

from pathlib import Path

from lsprotocol import types

import falter_anchors.findings
from falter.jobs import targets
from falter.lsp.document import Document
from falter.lsp.marks import Mark
from falter.render import markdown
from falter.render.gaps import gaps
from falter_anchors.positions import Span
from falter_anchors.syntax.nesting import find_nesting

_PAGES = Path(falter_anchors.findings.__file__).parent
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
    "information": types.DiagnosticSeverity.Information,
}


def diagnostic(document: Document, mark: Mark) -> types.Diagnostic:
    finding = mark.finding
    page = _PAGES / f"{finding.code.replace('-', '_')}.md"
    return types.Diagnostic(
        range=document.now.range(finding.span),
        message=finding.message,
        severity=_SEVERITIES[finding.severity],
        code=finding.code,
        code_description=types.CodeDescription(page.as_uri()),
        source="falter",
    )


def hover(
    document: Document, position: types.Position, as_markdown: bool, with_message: bool
) -> types.Hover | None:
    offset = document.now.offset(position)
    kind = types.MarkupKind.Markdown if as_markdown else types.MarkupKind.PlainText
    for mark in document.shown():
        if mark.finding.span.touches(offset):
            about = mark.passage.proposal
            text = markdown.hover(
                mark.finding, about.risk, about.calibrated, as_markdown, with_message
            )
            return types.Hover(
                types.MarkupContent(kind, text), document.now.range(mark.finding.span)
            )
    for passage in document.marks.passages:
        about = passage.proposal
        missing = gaps(about.not_compared, about.not_run)
        has_notes = about.reasoning or missing
        function = document.now.function_at(passage.span.start) if has_notes else None
        if function and function.head.holds(offset):
            text = markdown.notes(about.reasoning, missing, as_markdown)
            return types.Hover(types.MarkupContent(kind, text), document.now.range(function.head))
    return None


def _command(title: str, name: str, document: Document, offset: int, **more: str) -> types.Command:
    line, character = document.now.lines.position(offset)
    position = {"line": line, "character": character}
    return types.Command(
        title, f"falter.{name}", arguments=[{"uri": document.uri, "position": position, **more}]
    )


def lenses(document: Document) -> list[types.CodeLens]:
    if targets.is_declaration_file(document.uri):
        return []
    found = []
    for function in document.now.functions:
        where = document.now.range(function.name_span)
        if function.is_stub:
            found.append(
                types.CodeLens(
                    where, _command("Generate", "generate", document, function.head.start)
                )
            )
        elif any(
            function.span.covers(token.span)
            and document.now.function_at(token.span.start) == function
            for token in document.marks.tokens
        ):
            count = sum(function.span.covers(mark.finding.span) for mark in document.shown())
            passages = (
                each for each in document.marks.passages if function.span.overlaps(each.span)
            )
            note = "; could not be run" if any(each.proposal.not_run for each in passages) else ""
            title = f"Regenerate ({count or 'no'} finding{'' if count == 1 else 's'}{note})"
            found.append(
                types.CodeLens(where, _command(title, "regenerate", document, function.head.start))
            )
    return found


def actions(document: Document, selected: types.Range) -> list[types.CodeAction]:
    if targets.is_declaration_file(document.uri):
        return []
    start, end = document.now.offset(selected.start), document.now.offset(selected.end)
    found = []
    for mark in document.shown():
        if mark.finding.span.start <= end and start <= mark.finding.span.end:
            found += _fixes(document, mark)
    rewrite = types.CodeActionKind.RefactorRewrite
    if task := targets.find_task(document.now.syntax, start):
        is_body = task.extent == "body"
        title = f"Generate the body of {task.name}" if is_body else "Generate code for this comment"
        found.append(
            types.CodeAction(title, rewrite, command=_command(title, "generate", document, start))
        )
    return found


def _fixes(document: Document, mark: Mark) -> list[types.CodeAction]:
    offset, code = mark.finding.span.start, mark.finding.code
    commands = [_command("Dismiss this warning", "dismiss", document, offset, code=code)]
    if document.now.function_at(offset):
        commands.insert(0, _command("Regenerate from here", "regenerate", document, offset))
    fixes = [types.CodeAction(each.title, command=each) for each in commands]

    end = document.now.lines.around(offset).end
    # A comment cannot go inside a string, or after a backslash.
    in_string = find_nesting(document.now.syntax).in_string(end)
    if not in_string and not document.now.source.endswith(b"\\", 0, end):
        note = types.TextEdit(document.now.range(Span(end, end)), f"  # falter: ignore[{code}]")
        fixes.append(
            types.CodeAction(f"Ignore {code} on this line", edit=versioned(document, note))
        )
    for fix in fixes:
        fix.kind, fix.diagnostics = types.CodeActionKind.QuickFix, [diagnostic(document, mark)]
    return fixes


def versioned(document: Document, edit: types.TextEdit) -> types.WorkspaceEdit:
    """A client refuses this edit if the document has changed since."""
    name = types.OptionalVersionedTextDocumentIdentifier(uri=document.uri, version=document.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(name, [edit])])


def heat(document: Document) -> list[dict[str, object]]:
    return [
        {"range": document.now.range(token.span), "heat": round(1 - token.probability, 3)}
        for token in document.marks.tokens
    ]
