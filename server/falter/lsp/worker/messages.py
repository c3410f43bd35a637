"""What the language server and its worker say to each other: one JSON object a line."""

import json
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from falter.inspection import Inspection
from falter.models.backend import Stage
from falter.project.notebook import Frame
from falter.result import Result
from falter.settings import Settings
from falter.text import whole_characters
from falter_anchors.positions import Edit, Span

OPENING = b'{"job":'  # of every message
BAD_REQUEST = 65  # the worker's exit status, for a request that it cannot read


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    job: int = 0  # the number that the supervisor gave the request

    def line(self) -> bytes:
        """Encodes it. Bytes stay exact. pydantic would refuse half a surrogate pair in a string."""
        text = json.dumps(self.model_dump(mode="json"), ensure_ascii=False, separators=(",", ":"))
        return whole_characters(text).encode() + b"\n"


class KnownFunction(NamedTuple):
    """A function that needs no reading, if it still has this key and lies in this span."""

    span: Span
    key: str | None  # none for code that the model wrote itself


class WorkRequest(_Message):
    """Offsets, here and in every reply, count in `source`: the frame is the worker's affair."""

    kind: Literal["request"] = "request"
    verb: str  # its name in the table
    settings: Settings
    source: bytes
    language: str  # its name in LSP
    is_cell: bool = False  # of a notebook
    frame: Frame = Frame()
    path: bytes = b""  # of the document, if it is a file
    offset: int = 0
    hint: bytes = b""
    opening: bytes = b""  # the line to go on from
    may_download: bool = False
    spans: tuple[Span, ...] = ()  # to check
    known: tuple[KnownFunction, ...] = ()
    again: tuple[Span, ...] = ()  # functions to read even if a cache has their results
    rewording: tuple[Edit, ...] = ()  # that caused a flip


class Cancel(_Message):
    kind: Literal["cancel"] = "cancel"


class Status(_Message):
    kind: Literal["status"] = "status"
    stage: Stage
    message: str
    fraction: float | None = None


class Stream(_Message):
    kind: Literal["stream"] = "stream"
    text: bytes


class ResultMessage(_Message):
    """Before the job's end, it holds findings that may yet change, or one of several functions."""

    kind: Literal["result"] = "result"
    result: Result
    model: str
    key: str = ""  # of a reading, once all its evidence is in
    origin: str = ""  # "written", "read", or the name of another verb that marks code
    runnable: str = ""  # "tests" or "examples", if the function has some


class Done(_Message):
    kind: Literal["done"] = "done"
    last: ResultMessage | None = None
    inspection: Inspection | None = None


class Failed(_Message):
    kind: Literal["failed"] = "failed"
    cause: Literal["failure", "slip", "download"] = "failure"
    message: str


Reply = Status | Stream | ResultMessage | Done | Failed
REQUESTS: TypeAdapter[WorkRequest | Cancel] = TypeAdapter(
    Annotated[WorkRequest | Cancel, Field(discriminator="kind")]
)
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")])
