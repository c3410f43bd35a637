"""Results by line and column: what the Python API returns and `--format json` prints."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from falter.project.results import SkippedFile
from falter.project.source_file import NotebookCell
from falter.result import AnchorShift, Verdict
from falter_anchors.assessment import Spike, Tally
from falter_anchors.evidence import Tier
from falter_anchors.findings.finding import Severity
from falter_anchors.trace.signals import Timing


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Placed(_Record):
    """Lines and columns count from 1, columns in code points. Ends are exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int


class RelatedReport(_Placed):
    message: str


class NewTestReport(_Record):
    path: str
    beside: str  # the test that it follows
    imports: list[str]
    setup: list[str]
    call: str
    expected: str  # an expression: the value, or the exception's class
    raises: bool


class FixReport(_Placed):
    title: str
    text: str  # replaces what lies there
    test: NewTestReport | None = None


class FindingReport(_Placed):
    code: str
    severity: Severity
    risk: float
    anchor: str | None
    message: str
    notes: list[str]
    related: list[RelatedReport] = []
    fixes: list[FixReport] = []


class WithdrawnReport(_Placed):
    message: str
    reason: str


class CandidateReport(_Record):
    summary: str
    is_better: bool  # than the code that was there
    risk: float
    grounds: list[str]
    diff: str
    follows_hint: bool = False  # written for the hint, and not known to be better


class LineReport(_Record):
    line: int
    risk: float


class SignalReport(_Record):
    strength: float
    window_strength: float
    peak_position: float
    timing: Timing
    margin_drop: float
    peak_turnover: float
    early_entropy: float
    early_differential: float


class ReplacementReport(_Placed):
    text: str


class ChangeReport(_Record):
    old: str
    new: str
    replacements: list[ReplacementReport]  # several for a renaming


class VariantReport(_Record):
    operator: str
    family: str
    changes: list[ChangeReport]
    narrowed: bool  # a part of another variant's changes, which is enough for its effect
    code: str
    verdict: Verdict
    deformation: str
    anchors: list[AnchorShift]
    reasoning_deformation: str | None
    reasoning_anchors: list[AnchorShift]


class LeftOutReport(_Record):
    operators: list[str]
    reason: str


class AnswerReport(_Record):
    result: str
    raises: bool
    versions: int  # how many of them give it
    doctest: ReplacementReport | None  # none if the result cannot be written as one


class QuestionReport(_Record):
    call: str
    setup: list[str]
    answers: list[AnswerReport]


class StressReport(_Record):
    code: str  # the body that the model writes from the docstring as it stands
    is_shown: bool  # whether the file's `text` holds that body, up to renaming
    variants: list[VariantReport]
    skipped: list[LeftOutReport]
    question: QuestionReport | None

    @property
    def verdicts(self) -> list[Verdict]:
        return [each.verdict for each in self.variants if not each.narrowed]


class FunctionReport(_Record):
    name: str
    start_line: int
    end_line: int
    risk: float | None
    lines: list[LineReport] = []
    findings: list[FindingReport] = []
    skipped: str | None = None
    evidence: Tier | None = None
    tests: Tally | None = None
    examples: Tally | None = None
    not_read: str | None = None
    not_compared: str | None = None
    not_tested: str | None = None
    not_resolved: str | None = None
    not_run: str | None = None
    not_diffed: str | None = None
    withdrawn: list[WithdrawnReport] = []
    signals: SignalReport | None = None
    spikes: list[Spike] = []
    reasoning: str | None = None
    grounds: list[str] = []
    candidates: list[CandidateReport] = []
    stress: StressReport | None = None
    removed: str | None = None  # the placeholder that generated code replaced
    prompt: str | None = None  # what the model saw, where that is asked for


class FileReport(_Record):
    path: str
    text: str
    functions: list[FunctionReport]
    cell: NotebookCell | None = None  # in a notebook, whose text and lines are then the cell's


class Report(_Record):
    version: Literal[1] = 1
    model: str
    calibrated: bool
    files: list[FileReport]
    skipped: list[SkippedFile] = []
    complete: bool = True  # false if Falter itself failed on a file or a function
