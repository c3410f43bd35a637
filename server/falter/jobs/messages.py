"""What the language server and its worker say to each other: one JSON object a line."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from falter.jobs.results import Edit
from falter.models.backend import Stage
from falter.settings import Settings
from falter_anchors.assessment import ScoredToken
from falter_anchors.findings.finding import Finding
from falter_anchors.positions import Span

Verb = Literal["generate", "regenerate", "complete"]


class _Message(BaseModel):
    model_config = ConfigDict(frozen=True, ser_json_bytes="base64", val_json_bytes="base64")

    def line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Order(_Message):
    kind: Literal["order"] = "order"
    job: int
    verb: Verb
    settings: Settings
    source: bytes
    offset: int
    hint: bytes = b""
    path: bytes = b""  # of the document, if it is a file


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

    edit: Edit
    head: Span | None = None
    risk: float = 0.0
    calibrated: bool = False
    not_compared: str = ""
    not_run: str = ""
    findings: tuple[Finding, ...] = ()
    tokens: tuple[ScoredToken, ...] = ()
    summary: str = ""
    reasoning: str = ""


class Early(_Message):
    """The final edit, with findings that further evidence may change."""

    kind: Literal["early"] = "early"
    job: int
    proposal: Proposal


class Done(_Message):
    kind: Literal["done"] = "done"
    job: int
    proposals: list[Proposal]


class Failed(_Message):
    kind: Literal["failed"] = "failed"
    job: int
    message: str


Reply = Status | Stream | Early | Done | Failed
ORDERS: TypeAdapter[Order | Cancel] = TypeAdapter(
    Annotated[Order | Cancel, Field(discriminator="kind")]
)
REPLIES: TypeAdapter[Reply] = TypeAdapter(Annotated[Reply, Field(discriminator="kind")])
