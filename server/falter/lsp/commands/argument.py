"""The one argument that every command takes."""

from lsprotocol import types
from pydantic import BaseModel, Field, ValidationError

from falter.errors import FalterError
from falter.lsp.snapshot import Snapshot
from falter_anchors.positions import Lines, Span

_USAGE = 'The argument must be {"uri": ..., "position": {"line": ..., "character": ...}}.'


class _Position(BaseModel):
    line: int = Field(ge=0)
    character: int = Field(ge=0)

    def offset_in(self, lines: Lines) -> int:
        return lines.offset(self.line, self.character)


class _Range(BaseModel):
    start: _Position
    end: _Position | None = None


class Argument(BaseModel):
    uri: str
    position: _Position | None = None
    range: _Range | None = None
    hint: str | None = None
    preview: bool = False
    id: int | None = None
    code: str | None = None
    title: str | None = None

    @classmethod
    def of(cls, params: types.ExecuteCommandParams) -> "Argument":
        try:
            return cls.model_validate((params.arguments or [None])[0])
        except ValidationError as error:
            raise FalterError(_USAGE) from error

    @property
    def has_place(self) -> bool:
        return bool(self.position or self.range)

    def offset_in(self, lines: Lines) -> int:
        position = self.position or (self.range.start if self.range else None)
        if position is None:
            raise FalterError(_USAGE)
        return position.offset_in(lines)

    def selection_in(self, snapshot: Snapshot) -> Span | None:
        if self.range is None or self.range.end is None:
            return None
        ends = (self.range.start, self.range.end)
        span = Span(*sorted(each.offset_in(snapshot.lines) for each in ends))
        return snapshot.trimmed(span) if span.start < span.end else None
