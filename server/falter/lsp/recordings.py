"""Recordings that were made at different times, as one for the document as it is now."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel

from falter.lsp.marks import Passage
from falter.lsp.snapshot import Snapshot
from falter.report.recording.records import RecordedFunction, Recording
from falter.verbs.inspect.results import Inspection
from falter_anchors.positions import Range

_LINE_FIELDS = ("line", "start_line", "first_line", "end_line")


def combine(
    name: str, snapshot: Snapshot, passages: Sequence[Passage], inspections: Sequence[Inspection]
) -> Recording:
    """Needs a passage or an inspection."""
    functions: list[RecordedFunction] = []
    models = [each.model for each in inspections]
    for passage in passages:
        own = Recording.model_validate_json(passage.proposal.recording)
        distance = snapshot.lines.line_of(passage.span.start) - passage.proposal.recorded_row
        functions += _moved(own.functions, distance)
        models.append(own.model)
    return Recording(
        model=", ".join(dict.fromkeys(models)),
        path=name,
        language=snapshot.language.name,
        functions=tuple(functions),
    ).with_inspections(inspections)


def _moved(value: Any, lines: int) -> Any:
    if not lines:
        return value
    if isinstance(value, Range):
        return value._replace(line=value.line + lines, end_line=value.end_line + lines)
    if isinstance(value, list | tuple):
        return type(value)(_moved(each, lines) for each in value)
    if isinstance(value, BaseModel):
        fields = {
            name: each + lines if name in _LINE_FIELDS else _moved(each, lines)
            for name, each in value
        }
        return value.model_copy(update=fields)
    return value
