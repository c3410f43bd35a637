"""What the language server and its worker say to each other: one JSON object a line."""

from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from falter.models.backend import Stage
from falter.project.notebook import Frame
from falter.settings import Settings
from falter.verbs.inspect.results import Inspection
from falter_anchors.assessment import ScoredToken
from falter_anchors.findings.finding import Finding, Fix
from falter_anchors.positions import Edit, Span

Verb = Literal["generate", "regenerate", "complete", "check", "finish", "stress", "inspect", "flip"]
Origin = Literal["written", "read", "stressed", "parsed"]
OPENING = b'{"kind":'  # of every message
BAD_ORDER = 65  # the worker's exit status, for an order that it cannot read


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    def line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Skipped(NamedTuple):
    name: str
    span: Span
    reason: str


class Known(_Message):
    """A function that needs no reading, if it still has this key and lies in this span."""

    span: Span
    key: str | None  # none for code that the model wrote itself


class Order(_Message):
    """Offsets, here and in every reply, count in `source`: the frame is the worker's affair."""

    kind: Literal["order"] = "order"
    job: int = 0
    verb: Verb
    settings: Settings
    source: bytes
    language: str  # its name in LSP
    is_cell: bool = False  # of a notebook
    frame: Frame = Frame()
    path: bytes = b""  # of the document, if it is a file
    offset: int = 0
    hint: bytes = b""
    spans: tuple[Span, ...] = ()  # to check
    known: tuple[Known, ...] = ()
    rewording: tuple[Edit, ...] = ()  # that caused a flip


class Cancel(_Message):
    kind: Literal["cancel"] = "cancel"
    job: int


class Status(_Message):
    kind: Literal["status"] = "status"
    job: int
    stage: Stage
    message: str
    fraction: float | None


class Stream(_Message):
    kind: Literal["stream"] = "stream"
    job: int
    text: bytes


class Proposal(_Message):
    """An edit, and what is known of its code. Spans are in the text after the edit."""

    edit: Edit  # changes nothing, unless the code was written
    origin: Origin = "written"
    name: str = ""
    head: Span | None = None
    risk: float = 0.0
    calibrated: bool = False
    not_compared: str = ""
    not_run: str = ""
    findings: tuple[Finding, ...] = ()
    # The findings in reserve, by index, and the others that each gives way to.
    behind: dict[int, tuple[int, ...]] = {}
    rewordings: dict[int, tuple[Edit, ...]] = {}  # what caused a finding of stress, by its index
    order: Order | None = None  # of a stress test; the server adds it
    tokens: tuple[ScoredToken, ...] = ()  # the least likely first
    summary: str = ""
    reasoning: str = ""
    grounds: tuple[str, ...] = ()
    is_better: bool = True
    follows_hint: bool = False
    key: str = ""  # of a reading, once all its evidence is in
    recording: str = ""  # as JSON, which the server reads only to show it
    recorded_row: int = 0  # where the edit starts, as the recording counts lines

    @property
    def whole(self) -> Span:
        """From the signature on."""
        code = self.edit.new_span
        return Span(min(code.start, (self.head or code).start), code.end)


class Answer(_Message):
    words: str
    doctest: Fix | None


class Question(_Message):
    call: str
    answers: tuple[Answer, ...]


class Early(_Message):
    """A result before the job's end: with findings that may yet change, or one of several."""

    kind: Literal["early"] = "early"
    job: int
    proposal: Proposal


class Done(_Message):
    kind: Literal["done"] = "done"
    job: int = 0
    proposals: tuple[Proposal, ...] = ()
    objection: str = ""  # why the first proposal is not to be applied unseen, or there is none
    skipped: tuple[Skipped, ...] = ()
    question: Question | None = None
    inspection: Inspection | None = None


class Failed(_Message):
    kind: Literal["failed"] = "failed"
    job: int
    message: str


Reply = Status | Stream | Early | Done | Failed
ORDERS: TypeAdapter[Order | Cancel] = TypeAdapter(
    Annotated[Order | Cancel, Field(discriminator="kind")]
)
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")])
