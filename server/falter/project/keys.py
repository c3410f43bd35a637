"""The key of a reading: two readings with the same key give the same result."""

from dataclasses import replace

import xxhash

from falter.evidence.context.used import UsedDeclarations
from falter.facts import Facts
from falter.settings import Settings
from falter_anchors.positions import Span
from falter_anchors.syntax.definitions import Definition
from falter_anchors.syntax.names import names_of
from falter_anchors.syntax.task import body_task
from falter_anchors.syntax.tree import Syntax
from falter_anchors.trace.reading import reading_context

# Every other setting counts, so that a new one cannot be forgotten.
_IMMATERIAL = {
    *("threads", "draft_model", "timeout_seconds", "idle_seconds", "watch"),
    *("code_lens", "inline_completion", "check_on_save", "check_on_paste"),
    "test_leads",  # `declared_key` says whether the function is read
}


def digest(*parts: bytes | str | int) -> str:
    whole = xxhash.xxh3_128()
    for part in parts:
        data = part if isinstance(part, bytes) else str(part).encode("utf-8", "surrogatepass")
        whole.update(b"%d:" % len(data) + data)
    return whole.hexdigest()


def reading_key(settings: Settings, function: str) -> str:
    """A digest of the settings that matter, and of a `function_key`."""
    # Reading tries its alternatives within the trace tier, so `auto` adds nothing.
    evidence = "trace" if settings.evidence == "auto" else settings.evidence
    interpreter = settings.interpreter if evidence == "execution" else ""
    others = settings.model_dump_json(exclude=_IMMATERIAL | {"evidence", "interpreter"})
    return digest(evidence, interpreter, others, function)


def function_key(syntax: Syntax, function: Definition) -> str:
    """A digest of what a result without execution depends on in the function itself.

    It stays the same when the function moves to other lines, or to another file.
    """
    task, lines = body_task(syntax, function), whole_span(syntax, function)
    own = Span(task.start, max(task.span.end, lines.end)).of(syntax.source)
    undefined = sorted({syntax.text(each) for each in names_of(syntax).undefined(task.span)})
    seen = reading_context(syntax, task).code
    # Offsets, and comments that silence a finding, depend on the whole lines.
    column = function.start - lines.start
    return digest(syntax.language.name, seen, own, column, lines.of(syntax.source), *undefined)


def declared_key(declarations: UsedDeclarations | None, function: Definition) -> str:
    """A digest of what the model is shown of other code. Without that, it reads nothing."""
    return digest(declarations.of(function)) if declarations else "not read"


def flaw_key(facts: Facts, syntax: Syntax, function: Definition) -> str:
    """A digest of the function's flaws, and of the names that a fix could take. Empty for none."""
    body = Span(function.head.end, function.code_end)
    parts = [
        repr((replace(each, span=each.span.shifted(-body.start)), names))
        for each in facts.flaws(syntax.source, body)
        if each.kind != "name"
        for names in [facts.names_at(syntax.source, each.span.start) if each.name else ()]
    ]
    return digest(*parts) if parts else ""


def whole_span(syntax: Syntax, function: Definition) -> Span:
    """From the start of the function's first line to the end of its last."""
    first, last = map(syntax.lines.around, (function.start, function.span.end))
    return Span(first.start, last.end)
