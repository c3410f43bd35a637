"""cut-off: the model was stopped before the code ended."""

from falter_anchors.findings.finding import Finding
from falter_anchors.trace.draft import Draft

_REASONS = {
    "out of tokens": "The model ran out of tokens. Regenerate from here, or raise max_tokens.",
    "repeating": "The model kept repeating these lines. Regenerate, or reword the docstring.",
}


def find(draft: Draft) -> list[Finding]:
    if draft.ending == "complete":
        return []
    line = draft.syntax.lines.around(draft.span.end)._replace(end=draft.span.end)
    reason = (_REASONS[draft.ending],)
    return [
        Finding("cut-off", "error", draft.visible(line), 1.0, "This code is unfinished", reason)
    ]
