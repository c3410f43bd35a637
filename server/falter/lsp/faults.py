"""A document that does not parse. Recovery hides that from the jobs, so a check marks it here."""

from falter.lsp.document import Document
from falter.lsp.marks import Passage, new_id
from falter.lsp.worker.messages import Proposal
from falter.project.notebook import is_python, opening
from falter_anchors.findings.rules import syntax_error
from falter_anchors.positions import Edit, shared_start


def mark_syntax_error(document: Document) -> None:
    """Any edit may mend it, and so removes the mark."""
    now, language = document.now, document.language
    head, code = opening(now.source) if document.cells else b"", document.code(now)
    is_foreign = document.cells and not is_python(now.source)
    error = None if is_foreign else language.first_error(head + code, True)
    passage = None
    if error:
        line = now.lines.around(max(min(error.offset - len(head), len(code.rstrip())), 0))
        finding = syntax_error.at(now.trimmed(line), error, language)
        proposal = Proposal(
            edit=Edit(now.whole, now.source), origin="parsed", risk=1, findings=(finding,)
        )
        passage = Passage.of(new_id(), proposal, 0)
    document.marks = document.marks.with_syntax_error(passage)


def first_lost_line(document: Document) -> int | None:
    """From 1: where the grammar gave up, and recovery blanked out code outside a function."""
    for part, shift in () if document.cells else document.now.parts:
        if part.syntax.parsed.split() != part.excerpt.split():
            offset = shared_start(part.syntax.parsed, part.excerpt) + shift
            if not document.now.function_at(offset := max(offset, 0)):
                return document.now.lines.line_of(offset) + 1
    return None
